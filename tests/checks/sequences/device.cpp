// Runs actions through the library's public interface, and no other.
#include "device.hpp"

#include "launches.hpp"

namespace sequences {
namespace {

Cell to_cell(unsigned element) { return element; }
Cell to_cell(Tagged element) { return element.key | Cell{element.tag} << 32; }

template <class T>
std::vector<T> to_elements(const Cells& cells) {
  std::vector<T> elements;
  for (const Cell cell : cells) {
    if constexpr (std::is_same_v<T, Tagged>)
      elements.push_back({static_cast<unsigned>(cell), static_cast<std::uint16_t>(cell >> 32)});
    else
      elements.push_back(static_cast<unsigned>(cell));
  }
  return elements;
}

template <class T>
Cells to_cells(const T& elements) {
  Cells cells;
  for (const auto& element : elements) cells.push_back(to_cell(element));
  return cells;
}

template <class T>
AnyStream make_stream(const Action& action) {
  AnyStream stream;
  with_rank(action.numbers.size(), [&]<int Dim>() {
    stream = spread<Dim>(action.numbers, [&](auto... extents) {
      return action.verb == Verb::zeros ? Stream<T, Dim>(extents...)
                                        : Stream<T, Dim>(to_elements<T>(action.cells), extents...);
    });
  });
  return stream;
}

Cells launch(Variables& variables, const Action& action) {
  std::deque<unsigned> totals;
  std::vector<Bound> bound;
  for (const Launch& each : action.launches)
    call_by_name({variables, each, totals}, action.verb == Verb::iterate ? &bound : nullptr);
  if (bound.size() == 1) iterate(Steps{action.numbers[0], action.numbers[1]}, bound[0]);
  if (bound.size() == 2) iterate(Steps{action.numbers[0], action.numbers[1]}, bound[0], bound[1]);
  return to_cells(totals);
}

Cells use_source(Variables& variables, const Action& action) {
  Cells values;
  with(variables.find(action.from), [&]<class T, int Dim>(const View<T, Dim>&) {
    const View<const T, Dim> from = variables.input<T, Dim>(action.from);
    if (action.verb == Verb::clone) variables.slots[action.to.slot] = {from.clone(), {}};
    if (action.verb == Verb::copy) copy(from, variables.output<T, Dim>(action.to));
    if (action.verb == Verb::to_vector) values = to_cells(from.to_vector());
    if (action.verb == Verb::at)
      values = {to_cell(spread<Dim>(action.numbers, [&](auto... i) { return from.at(i...); }))};
    if constexpr (std::is_same_v<T, unsigned>)
      if (action.verb == Verb::sum) values = {reduce(from, Sum{})};
    if (action.verb != Verb::copy_to) return;
    std::vector<T> elements(from.size());
    from.copy_to(elements);
    values = to_cells(elements);
  });
  return values;
}

Cells run(Variables& variables, const Action& action) {
  Variables::Slot &to = variables.slots[action.to.slot], &from = variables.slots[action.from.slot];
  switch (action.verb) {
    case Verb::create:
    case Verb::zeros:
      to = {action.has_structs ? make_stream<Tagged>(action) : make_stream<unsigned>(action), {}};
      break;
    case Verb::keep_view:
      to = {{}, variables.find(action.from)};
      break;
    case Verb::move:
      to = std::exchange(from, {});
      break;
    case Verb::swap:
      std::swap(to, from);
      break;
    case Verb::destroy:
      to = {};
      break;
    case Verb::clear:
      std::get<Stream<unsigned>>(to.stream).clear();
      break;
    case Verb::fill:
    case Verb::copy_from:
      with(variables.find(action.to), [&]<class T, int Dim>(const View<T, Dim>& view) {
        const std::vector<T> elements = to_elements<T>(action.cells);
        action.verb == Verb::fill ? view.fill(elements[0]) : view.copy_from(elements);
      });
      break;
    case Verb::launch:
    case Verb::iterate:
      return launch(variables, action);
    case Verb::finish:
      default_device().finish();
      break;
    default:
      return use_source(variables, action);
  }
  return {};
}

}  // namespace

Runner make_runner() {
  return [variables = std::make_shared<Variables>()](const std::vector<Action>& actions) {
    Outcome outcome;
    try {
      for (const Action& action : actions) outcome.values = run(*variables, action);
    } catch (const Error& error) {
      outcome.error = error.what();
    }
    return outcome;
  };
}

std::string device_name() { return default_device().name(); }
bool is_cpu_back_end() { return default_device() == Device::cpu(); }

}  // namespace sequences
