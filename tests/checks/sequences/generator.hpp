// Makes a sequence from a seed, a few actions at a time. It asks the interpreter only for shapes, and for which streams
// a fault has touched, so a seed is one sequence on every device.
#pragma once
#include "random_launch.hpp"

namespace sequences {

using Actions = std::vector<Action>;

class Generator {
 public:
  Generator(std::uint64_t seed, const Interpreter& state) : pick_(seed, state), state_(state) {
    // A few sequences are large enough for several threads and tiles.
    constexpr int longest[2][4]{{300, 30, 11, 6}, {60'000, 300, 50, 18}};
    const int rank = pick_.one_in(4) ? 2 : pick_.between(1, 4);
    const bool is_large = pick_.one_in(40);
    const int most = longest[is_large][rank - 1];
    for (int axis = 0; axis < rank; ++axis) shape_.push_back(pick_.between(is_large ? most / 2 : 1, most));
  }

  Actions opening() {
    Actions actions;
    for (int slot = 0; slot < slot_count - 1; ++slot) actions.push_back(create(slot));
    return actions;
  }

  Actions next() {
    while (true) try {
        const int kind = pick_.roll(32);
        if (kind < 11) return {launch(Verb::launch, 1)};
        if (kind < 14) return {launch(Verb::iterate, pick_.between(1, 2))};
        if (kind < 15) return plain_loop();
        if (kind < 19) return {transfer()};
        if (kind < 22) return {read(pick_.view_of(pick_.slot()))};
        if (kind < 26) return visit_spoiled();
        if (kind < 27) return {create(pick_.roll(slot_count))};
        return change_variables();
      } catch (const NoFit&) {
      }
  }

  /// Some streams are left unread, since the library need never store those.
  Actions closing() {
    Actions actions;
    for (int slot = 0; slot < slot_count; ++slot)
      if (state_.slots[slot].buffer && !pick_.one_in(8)) actions.push_back({Verb::to_vector, {}, {slot}});
    actions.push_back({Verb::finish});
    return actions;
  }

 private:
  /// Most streams have one shape. The others hold it with margins or as a slice, or are lists.
  Action create(int slot) {
    Action action{pick_.one_in(8) ? Verb::zeros : Verb::create, {slot}, {}, shape_};
    const int kind = pick_.roll(10);
    for (int& extent : action.numbers) extent += kind < 2 ? pick_.roll(5) : 0;
    if (kind == 2 && shape_.size() < 4)
      action.numbers.insert(action.numbers.begin() + pick_.between(0, static_cast<int>(shape_.size())), 2);
    if (kind == 3) action.numbers = {pick_.one_in(3) ? 1 : pick_.between(2, 40)};
    action.has_structs = pick_.one_in(7);
    action.cells = pick_.cells(size_of(action.numbers), action.has_structs);
    return action;
  }

  Action launch(Verb verb, int kernels) {
    Action action{verb, {}, {}, {pick_.between(-3, 3), pick_.between(1, 9)}};
    const Operand lead = pick_.view_of(pick_.slot());
    while (kernels-- > 0) action.launches.push_back(random_launch(pick_, state_, lead, verb == Verb::iterate));
    require_known_result(state_, action.launches);
    // What a fault leaves is not known, so only one kernel takes a risk: on good streams, of sizes that stay.
    Launch& risky = action.launches[pick_.roll(static_cast<int>(action.launches.size()))];
    if (menu.at(risky.kernel).is_risky && are_clean(state_, action.launches) &&
        std::ranges::none_of(action.launches, appends))
      risky.number = pick_.roll(2);
    return action;
  }

  Action transfer() {
    const Operand to = pick_.view_of(pick_.slot());
    const Window window = state_.window(to);
    const bool has_structs = window.buffer->has_structs;
    if (pick_.one_in(4)) return {Verb::fill, to, {}, {}, pick_.cells(1, has_structs)};
    if (pick_.one_in(4)) return {Verb::copy_from, to, {}, {}, pick_.cells(window.size(), has_structs)};
    return {Verb::copy, to, pick_.of_shape(window.shape, has_structs, true)};
  }

  /// The time loop that people write first: a launch from one stream to another, perhaps more work, and a swap.
  Actions plain_loop() {
    const int now = pick_.slot(), next = pick_.slot();
    const Window &a = state_.slots[now], &b = state_.slots[next];
    if (a.buffer == b.buffer || a.shape != b.shape || a.buffer->has_structs || b.buffer->has_structs) throw NoFit{};
    if (a.can_reshape() != b.can_reshape()) throw NoFit{};
    for (const Window& slot : state_.slots)
      if (slot.buffer && !slot.is_good()) throw NoFit{};

    Actions body{{.verb = Verb::launch, .launches = {random_launch(pick_, state_, {now}, false)}}};
    Launch& step = body[0].launches[0];
    if (sets_domain(menu.at(step.kernel).roles.back()) && step.kernel != "tag") step.operands.back() = {next};
    for (int more = pick_.roll(3); more > 0; --more)
      body.push_back(pick_.one_in(2) ? transfer() : launch(Verb::launch, 1));
    body.push_back({Verb::swap, {now}, {next}});

    Actions loop;
    for (int round = pick_.between(2, 12); round > 0; --round)
      for (Action action : body) {
        for (Launch& each : action.launches) {
          if (appends(each)) throw NoFit{};
          each.number = menu.at(each.kernel).is_risky ? 0 : each.number + round;
        }
        loop.push_back(std::move(action));
      }
    return loop;
  }

  Action read(const Operand& from) {
    const Window window = state_.window(from);
    constexpr Verb verbs[]{Verb::to_vector, Verb::copy_to, Verb::at, Verb::sum};
    Action action{verbs[pick_.roll(window.buffer->has_structs ? 3 : 4)], {}, from};
    for (const int extent : window.shape) action.numbers.push_back(pick_.roll(extent));
    return action;
  }

  /// Reads a stream that a fault has touched, and perhaps replaces its elements first.
  Actions visit_spoiled() {
    const int slot = pick_.slot();
    const Window& window = state_.slots[slot];
    if (window.is_good()) throw NoFit{};
    const bool has_structs = window.buffer->has_structs;
    const Action look = read(pick_.view_of(slot));
    const auto source = [&] { return pick_.of_shape(window.shape, has_structs, true); };
    const int kind = pick_.roll(has_structs ? 4 : 6);
    if (kind == 0) return {look};
    if (kind == 1) return {{Verb::fill, {slot}, {}, {}, pick_.cells(1, has_structs)}, look};
    if (kind == 2) return {{Verb::copy_from, {slot}, {}, {}, pick_.cells(window.size(), has_structs)}, look};
    if (kind == 3) return {{Verb::copy, {slot}, source()}, look};
    const Launch store =
        kind == 4 ? Launch{"mask", {}, {source(), {slot}}} : Launch{"mix", {}, {source(), source(), {slot}}};
    return {{.verb = Verb::launch, .launches = {store}}, look};
  }

  Actions change_variables() {
    const int from = pick_.slot(), to = (from + pick_.between(1, slot_count - 1)) % slot_count;
    if (can_grow(state_.slots[from]) && pick_.one_in(8)) return {{Verb::clear, {from}}};
    switch (pick_.roll(8)) {
      case 0:
        return {{Verb::move, {to}, {from}}};
      case 1:
        return {{Verb::swap, {to}, {from}}};
      case 2:
        return {{Verb::destroy, {from}}};
      case 3:
        return {{Verb::keep_view, {to}, pick_.view_of(from)}};
      case 4:
        return {{Verb::finish}};
      case 5:
        return {{Verb::zeros, {to}, {}, {0}}};
    }
    const Action clone{Verb::clone, {to}, pick_.view_of(from)};
    const Window source = state_.window(clone.from);
    if (source.is_good()) return {clone};
    // The clone may throw, and must then leave a stream of the same shape in the variable.
    return {{Verb::zeros, {to}, {}, source.shape, {}, source.buffer->has_structs}, clone};
  }

  Picker pick_;
  const Interpreter& state_;
  Numbers shape_;
};

}  // namespace sequences
