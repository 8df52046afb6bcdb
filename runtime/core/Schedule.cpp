#include "runtime/core/Schedule.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace nnc::runtime {

using command::Barrier;
using enum Barrier::Stage;

/// A NaN in every float type that has one at all ones.
constexpr uint32_t poisonWord = 0xFFFFFFFF;

static double costOf(const format::Dispatch &dispatch) {
  return dispatch.estimated_us() > 0 ? dispatch.estimated_us() : 1;
}

/// Nothing writes between an input's end and that of its last vector, so once is enough.
static void poisonInputPadding(const Storage &storage) {
  for (size_t index = 0; index < storage.inputs.size(); ++index) {
    const TensorStorage &input = storage.inputs[index];
    for (const Range &range : {input.host, input.device})
      if (input.host && range.data())
        std::fill(range.data() + storage.program.variant.inputs[index].bytes,
                  range.data() + range.size, static_cast<std::byte>(poisonWord));
  }
}

Schedule::Schedule(const Storage &storage, const nnc_context_options &options, bool shared)
    : storage(storage), poison(options.poison), shared(shared) {
  const Variant &variant = storage.program.variant;
  if (poison)
    poisonInputPadding(storage);
  double total = 0;
  for (const format::Dispatch *dispatch : variant.dispatches)
    total += costOf(*dispatch);

  // The run's time is cut into equal shares, and a dispatch joins the one that holds its middle.
  double elapsed = 0, lastShare = 0;
  size_t index = 0;
  for (const format::Segment *segment : *variant.stored->segments()) {
    size_t first = index;
    for (const format::Dispatch *dispatch : *segment->dispatches()) {
      double share = std::floor((elapsed + costOf(*dispatch) / 2) / total * options.steps);
      if (index == first || share > lastShare)
        steps.push_back({index, index, index == first});
      steps.back().end = ++index;
      elapsed += costOf(*dispatch);
      lastShare = share;
    }
  }
  if (steps.empty())
    steps.push_back({});
}

Commands Schedule::runCommands(size_t step, InputPlace place) const {
  Commands commands;
  if (step == 0)
    addOpening(commands, place);
  addDispatches(commands, step, /*timing=*/std::nullopt);
  if (step + 1 == steps.size())
    addClosing(commands);
  return commands;
}

Commands Schedule::timedCommands(size_t step, Timing timing) const {
  Commands commands;
  if (shared)
    commands.emplace_back(Barrier{Application, Compute});
  commands.emplace_back(command::Timestamp{});
  addDispatches(commands, step, timing);
  if (timing == Timing::WholeRun)
    commands.emplace_back(command::Timestamp{});
  commands.emplace_back(Barrier{Compute, shared ? Host | Application : unsigned{Host}});
  return commands;
}

/// The last run needs no barrier here: the host has seen it finish.
void Schedule::addOpening(Commands &commands, InputPlace place) const {
  if (shared)
    commands.emplace_back(Barrier{Application, Compute | Transfer});
  size_t before = commands.size();
  if (poison) {
    if (storage.arena)
      commands.emplace_back(command::Fill{storage.arena, poisonWord});
    for (const TensorStorage &output : storage.outputs)
      commands.emplace_back(command::Fill{output.device, poisonWord});
  }
  for (const TensorStorage &input : storage.inputs)
    if (input.needsCopy() && (place == InputPlace::HostMemory || !input.device.data()))
      commands.emplace_back(command::Copy{input.host, input.device});
  if (commands.size() > before)
    commands.emplace_back(Barrier{Transfer, Compute});
}

/// Memory that is reused holds an old tensor's numbers, which would hide a lane that its new writer
/// leaves out. This serves the dispatches from `first` to the next barrier, and so hides no race.
void Schedule::addFreshPoison(Commands &commands, size_t first) const {
  const auto &dispatches = storage.program.variant.dispatches;
  commands.emplace_back(Barrier{Compute | Transfer, Transfer});
  for (size_t index = first;
       index < dispatches.size() && (index == first || !dispatches[index]->barrier()); ++index)
    for (const format::Binding *binding : *dispatches[index]->bindings())
      if (binding->written() && binding->space() == format::Space::Arena)
        commands.emplace_back(command::Fill{storage.resolve(*binding), poisonWord});
  commands.emplace_back(Barrier{Transfer, Compute});
}

void Schedule::addDispatches(Commands &commands, size_t step, std::optional<Timing> timing) const {
  bool timeEach = timing == Timing::EachDispatch;
  auto [begin, end, startsSegment] = steps[step];
  for (size_t index = begin; index < end; ++index) {
    const format::Dispatch &dispatch = *storage.program.variant.dispatches[index];
    if (index > 0 && (dispatch.barrier() || timeEach || (index == begin && startsSegment)))
      commands.emplace_back(Barrier{Compute, Compute});
    if (index > 0 && dispatch.barrier() && poison && !timing)
      addFreshPoison(commands, index);
    command::Dispatch bound = {storage.program.pipeline(dispatch), *dispatch.groups(), {}};
    for (const format::Binding *binding : *dispatch.bindings())
      bound.bindings.push_back(storage.resolve(*binding));
    commands.emplace_back(std::move(bound));
    if (timeEach)
      commands.emplace_back(command::Timestamp{});
  }
}

void Schedule::addClosing(Commands &commands) const {
  unsigned writers = poison ? Compute | Transfer : unsigned{Compute};
  bool copying = false;
  auto copy = [&](const Range &from, const Range &to) {
    if (!std::exchange(copying, true))
      commands.emplace_back(Barrier{writers, Transfer});
    commands.emplace_back(command::Copy{from, to});
    writers |= Transfer;
  };
  for (const TensorStorage &output : storage.outputs)
    if (output.needsCopy())
      copy(output.device, output.host);
  for (const TensorStorage &input : storage.inputs)
    if (input.source)
      copy(storage.outputs[*input.source].device, input.device);
  commands.emplace_back(Barrier{writers, shared ? Host | Application : unsigned{Host}});
}

} // namespace nnc::runtime
