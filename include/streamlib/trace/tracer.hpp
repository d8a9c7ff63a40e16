#pragma once

#include <initializer_list>

#include <streamlib/ir/program.hpp>
#include <streamlib/trace/audit.hpp>
#include <streamlib/trace/join.hpp>
#include <streamlib/trace/mistake.hpp>
#include <streamlib/trace/value.hpp>

namespace streamlib::detail {

/// An object that the tracer keeps until it ends.
struct Retired {
  void (*destroy)(Retired*);
};

/// Records what a kernel does. It runs a body once for every path through its branches and joins the paths, which is
/// why plain C++ locals are safe under traced conditions. A later run replays the start that it shares with the last.
class Tracer {
 public:
  /// `paths` is how many paths of about 150 operations the compiler's limits allow. A strict tracer stops constant
  /// evaluation at a mistake, so that the compiler shows where it is.
  constexpr Tracer(int paths, bool is_strict, const Audit* audit = nullptr)
      : audit_(audit), work_left_(paths * work_per_path), is_strict_(is_strict) {}
  constexpr ~Tracer() {
    for (Retired* object : retired_) object->destroy(object);
  }

  /// Whether a loop body or a function that it has met may hold a pointer.
  bool needs_audit = false;

  /// The nodes and the pool of `body()`.
  constexpr Draft trace(const auto& body) {
    Body top;
    body_ = &top;
    const List<int> code = explore(body);
    body_ = nullptr;
    if (mistake_ != Mistake::none) return {};
    return lay_out(code);
  }

  constexpr Value record(const Instruction& what, const Value* operands, int count) {
    for (int i = 0; i < count; ++i)
      if (operands[i].probe != nullptr) meet(*operands[i].probe);
    if (muted_ != 0) return {this, nullptr, 0, what.type};
    if (kind_of(what.op) == Kind::effect) begin_effect();
    Body& body = *body_;
    if (body.cursor == body.path.size) extend_path(what, operands, count);
    const int id = body.path.at[body.cursor++].node;
    if (id < 0 || graph_.nodes.at[id].op != what.op || (audit_ != nullptr && !repeats(id, what, operands)))
      note(Mistake::escaped_value);
    if (--work_left_ < 0) note(runs_ > 1 ? Mistake::too_many_paths : Mistake::too_large);
    return {this, nullptr, static_cast<std::uint64_t>(id), what.type};
  }
  constexpr Value record(const Instruction& what, std::initializer_list<Value> operands = {}) {
    return record(what, operands.begin(), static_cast<int>(operands.size()));
  }

  /// Which way this run goes at a traced condition.
  constexpr bool branch(Value condition) {
    if (muted_ != 0) return (++muted_branches_ & 1) != 0;  // Alternating ends any plain loop.
    const int id = static_cast<int>(condition.bits);
    if (const Node& node = graph_.nodes.at[id]; node.op == Op::logical_not) {
      condition.bits = node.in[0];
      return !branch(condition);
    }
    if (!is_next_branch(id)) {
      for (const Step& decided : decisions_) {
        int budget = max_comparisons;
        const bool is_same = graph_.is_same_value(decided.node, id, budget);
        work_left_ -= (max_comparisons - budget) / 3;
        if (is_same) return decided.is_taken;
      }
    }
    if (decisions_.size - body_->first_decision == max_branches) note(Mistake::plain_loop);
    record(instruction(Op::begin_if), {condition});
    if (muted_ != 0) return false;
    decisions_.push({id, body_->path.at[body_->cursor - 1].is_taken});
    return decisions_.at[decisions_.size - 1].is_taken;
  }

  /// Traces a body of its own: its paths add to the caller's instead of multiplying them. The body may change nothing
  /// of its caller's but `changed` and the bound variables, which each run finds as they were.
  constexpr void nested(const List<Value*>& changed, const auto& run) {
    const List<Value*> outputs = with_bound_variables(changed);
    if (muted_ != 0) return take_results(outputs, nullptr);
    const bool is_new = body_->cursor == body_->path.size;
    // A probe that was met in there must be met again on replay.
    if (is_new || inner_.at[~body_->path.at[body_->cursor].node].met_probe) {
      List<Value> before;
      for (const Value* output : outputs) before.push(*output);
      const Inner inner = explore_inner(outputs.size, [&] {
        for (int i = 0; i < outputs.size; ++i) *outputs.at[i] = before.at[i];
        audit_ == nullptr ? run() : run_watched(outputs, run);
        for (const Value* output : outputs) record(instruction(Op::yield, output->type), {*output});
      });
      if (is_new) body_->path.push({~inner_.size, false}), inner_.push(inner);
    }
    const Inner& inner = inner_.at[~body_->path.at[body_->cursor++].node];
    if (inner.has_effects) has_effects_ = true, ++effect_count_;
    take_results(outputs, muted_ != 0 ? nullptr : &inner);
  }

  /// The variables that stand in for an Out in the calls that are open. Any body or loop in there may assign them.
  List<Value*> bound_variables;

  constexpr List<Value*> with_bound_variables(const List<Value*>& values) const {
    List<Value*> all;
    for (Value* value : values) all.push(value);
    for (Value* value : bound_variables) all.push(value);
    return all;
  }

  /// Whether an effect is to happen. After one, the round of a loop of literals can no longer be dropped.
  constexpr bool begin_effect() {
    if (muted_ == 0) has_effects_ = true, ++effect_count_;
    return muted_ == 0;
  }

  /// Hands this tracer to a loop of literals. If nothing has had an effect yet, its round is dropped, not peeled.
  constexpr void meet(Probe& probe) {
    ++meeting_count_;
    Probe* member = &probe;
    do {
      if (member->found != nullptr) continue;
      member->found = this;
      member->is_muting = !has_effects_;
      if (member->is_muting && muted_++ == 0) muted_branches_ = 0;
    } while ((member = member->next) != &probe);
  }
  constexpr void unmute() { --muted_; }
  constexpr bool is_muted() const { return muted_ != 0; }

  constexpr bool may_be_negative(const Value& value) const {
    return muted_ == 0 && graph_.may_be_negative(static_cast<int>(value.bits));
  }

  /// The latest node of this path whose first operand is `value`, or -1.
  constexpr int latest_use(const Value& value) const {
    for (int k = muted_ == 0 ? body_->cursor : 0; k-- > 0;)
      if (const int id = body_->path.at[k].node;
          id >= 0 && graph_.nodes.at[id].count > 0 && graph_.nodes.at[id].in[0] == static_cast<int>(value.bits))
        return id;
    return -1;
  }
  constexpr bool depends(const Value& value, int node) const {
    return muted_ == 0 && value.tracer != nullptr && graph_.depends(static_cast<int>(value.bits), node);
  }

  /// Keeps an object that only a stale reference can reach. Using the value that this gives is a mistake.
  constexpr Value retire(Retired* object) {
    retired_.push(object);
    if (stale_ < 0) stale_ = graph_.add({instruction(Op::yield), 0, {}, false});
    return {this, nullptr, static_cast<std::uint64_t>(stale_), Type::none};
  }

  /// Where these words lie in the pool. Equal ones share a place.
  constexpr std::uint64_t intern(const List<std::uint64_t>& words) {
    for (int at = 0; at < pool_.size; at += 1 + static_cast<int>(pool_.at[at])) {
      int same = static_cast<int>(pool_.at[at]) == words.size ? 0 : -1;
      while (same >= 0 && same < words.size && pool_.at[at + 1 + same] == words.at[same]) ++same;
      if (same == words.size) return at;
    }
    pool_.push(words.size);
    for (const std::uint64_t word : words) pool_.push(word);
    return pool_.size - words.size - 1;
  }

  constexpr void note(Mistake mistake) {
    if (is_strict_) the_mistake_is_here();
    // A plain loop whose exit comes first adds one branch with every run.
    const bool is_chain = mistake == Mistake::too_many_paths && decisions_.size > 16 && runs_ < 2 * decisions_.size;
    if (mistake_ == Mistake::none) mistake_ = is_chain ? Mistake::plain_loop : mistake;
    ++muted_;
  }
  constexpr Mistake mistake() const { return mistake_; }

 private:
  static constexpr int max_branches = 64, max_comparisons = 24;
  // A unit of work is one replayed operation, which takes 30 to 50 of the million steps that Clang allows.
  static constexpr int work_per_path = 640, work_per_new_node = 3;

  struct Step {
    int node;  // Or the complement of a position in inner_.
    bool is_taken;
  };
  struct Body {
    List<Step> path;
    int cursor = 0;
    int first_decision = 0;
    bool had_effects = false;
  };
  struct Inner {
    int begin, end;  // In inner_code_; the yields come first.
    int output_count;
    bool met_probe, has_effects;
  };

  /// Whether a replay has come to where the last run branched on this condition, and so had found it undecided.
  constexpr bool is_next_branch(int condition) const {
    if (body_->cursor == body_->path.size) return false;
    const int id = body_->path.at[body_->cursor].node;
    return id >= 0 && graph_.nodes.at[id].op == Op::begin_if && graph_.nodes.at[id].in[0] == condition;
  }

  void run_watched(const List<Value*>& outputs, FunctionRef<void()> run) {
    if (!audit_->watch(outputs, std::as_bytes(std::span(body_, 1)), run)) note(Mistake::escaped_value);
  }

  /// Whether a replay does just what the node's first run did.
  constexpr bool repeats(int id, const Instruction& what, const Value* operands) const {
    const Node& node = graph_.nodes.at[id];
    for (int i = 0; i < node.count; ++i) {
      const Node& operand = graph_.nodes.at[node.in[i]];
      if (operands[i].tracer != nullptr ? node.in[i] != static_cast<int>(operands[i].bits)
                                        : operand.op != Op::constant || operand.immediate != operands[i].bits)
        return false;
    }
    return static_cast<const Instruction&>(node) == what;
  }

  constexpr void extend_path(const Instruction& what, const Value* operands, int count) {
    Node node{what, count, {}, false};
    for (int i = 0; i < count; ++i) {
      const Value& operand = operands[i];
      node.in[i] = operand.tracer != nullptr
                       ? static_cast<int>(operand.bits)
                       : graph_.add({{Op::constant, operand.type, 0, 0, 0, operand.bits}, 0, {}, false});
      if (node.in[i] == stale_) note(Mistake::stale_entry);
    }
    body_->path.push({graph_.add(node), true});
    work_left_ -= work_per_new_node;
  }

  /// Runs every path that starts as the current one does, and returns the code after that start, backwards.
  constexpr List<int> explore(const auto& run) {
    Body& body = *body_;
    const int start = body.path.size;
    // An audit replays each path at once, which skips its inner bodies. That shows what they changed on the heap.
    for (int replays = audit_ != nullptr ? 1 : 0, length = -1; replays >= 0 && muted_ == 0; --replays) {
      body.cursor = 0;
      decisions_.size = body.first_decision;
      has_effects_ = body.had_effects;
      ++runs_;
      run();
      if (length >= 0 && body.cursor != length) note(Mistake::escaped_value);
      length = body.cursor;
    }
    List<int> code;
    for (; body.path.size > start && muted_ == 0; --body.path.size) {
      Step& step = body.path.at[body.path.size - 1];
      const int id = step.node;
      if (id < 0) {
        const Inner& inner = inner_.at[~id];
        for (int k = inner.begin + inner.output_count; k < inner.end; ++k) graph_.prepend(code, inner_code_.at[k]);
      } else if (graph_.nodes.at[id].op != Op::begin_if) {
        graph_.prepend(code, id);
      } else {
        step.is_taken = false;
        const List<int> other = explore(run);
        if (muted_ == 0) join(graph_, id, code, other);
      }
    }
    return code;
  }

  constexpr Inner explore_inner(int output_count, const auto& run) {
    Body body{{}, 0, decisions_.size, has_effects_};
    Body* const outer = body_;
    const int meetings = meeting_count_, effects = effect_count_;
    body_ = &body;
    const List<int> code = explore(run);
    body_ = outer;
    decisions_.size = body.first_decision;
    has_effects_ = body.had_effects;
    const int begin = inner_code_.size;
    for (const int id : code) inner_code_.push(id), graph_.places.at[id] = Graph::nowhere;
    if (muted_ != 0) return {0, 0, 0, true, false};
    return {begin, inner_code_.size, output_count, meetings != meeting_count_, effects != effect_count_};
  }

  /// Every path ends with the same yields, so joining has left one of each.
  constexpr void take_results(const List<Value*>& outputs, const Inner* inner) {
    for (int i = 0; i < outputs.size; ++i) {
      Value& output = *outputs.at[i];
      output = {this, nullptr, 0, output.type};
      if (inner == nullptr) continue;
      output.bits = graph_.nodes.at[inner_code_.at[inner->begin + outputs.size - 1 - i]].in[0];
      if (const Node& node = graph_.nodes.at[output.bits]; node.op == Op::constant)
        output = {nullptr, nullptr, node.immediate, node.type};
    }
  }

  /// Constants go first, where every scope sees them.
  constexpr Draft lay_out(const List<int>& code) {
    Draft draft;
    draft.nodes.reserve(2 * code.size);
    List<int> moved_to(graph_.nodes.size, -1);
    for (int k = code.size; k-- > 0;) {
      const Node& node = graph_.nodes.at[code.at[k]];
      for (int i = 0; i < node.count; ++i) {
        if (graph_.nodes.at[node.in[i]].op != Op::constant) continue;
        moved_to.at[node.in[i]] = draft.nodes.size;
        draft.nodes.push(graph_.nodes.at[node.in[i]]);
      }
    }
    for (int k = code.size; k-- > 0;) {
      Node& node = graph_.nodes.at[code.at[k]];
      for (int i = 0; i < node.count; ++i) node.in[i] = moved_to.at[node.in[i]];
      moved_to.at[code.at[k]] = draft.nodes.size;
      draft.nodes.push(node);
    }
    draft.pool = static_cast<List<std::uint64_t>&&>(pool_);
    return draft;
  }

  const Audit* audit_;
  Graph graph_;
  List<Retired*> retired_;
  int stale_ = -1;
  List<std::uint64_t> pool_;
  Body* body_ = nullptr;
  List<Step> decisions_;  // The conditions on the current path, through all open bodies.
  List<Inner> inner_;
  List<int> inner_code_;
  bool has_effects_ = false;  // On the current path.
  int effect_count_ = 0, meeting_count_ = 0, runs_ = 0;
  int muted_ = 0, muted_branches_ = 0;
  int work_left_;
  bool is_strict_;
  Mistake mistake_ = Mistake::none;
};

}  // namespace streamlib::detail
