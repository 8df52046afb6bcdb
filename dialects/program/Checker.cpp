// Proves that each dispatch reads just what its producers wrote, in whatever order the GPU runs the
// dispatches between two barriers. It replays the program's writes and reads, and takes no step or
// lifetime from the scheduler. A tensor is written once and overwritten once, and that news reaches
// each buffer that it is part of once, so the time is n log n.
#include "dialects/program/Program.h"

#include <map>

using namespace mlir;

namespace nnc::program {
namespace {

class Checker {
public:
  /// The dispatches between two barriers. Any write may come before any read.
  LogicalResult checkStep(ArrayRef<DispatchOp> dispatches) {
    ++step;
    for (DispatchOp dispatch : dispatches)
      if (failed(write(dispatch)))
        return failure();
    for (DispatchOp dispatch : dispatches)
      for (Value input : dispatch.getInputs())
        if (auto buffer = input.getDefiningOp<BufferOp>(); buffer && failed(read(dispatch, buffer)))
          return failure();
    return success();
  }

  LogicalResult checkOutputs(VariantOp variant) const {
    for (auto [number, type] : llvm::enumerate(variant.getType().getResults()))
      for (Address next{number, 0}; std::cmp_less(next.second, bytesOf(type));) {
        auto part = intact.find(next);
        if (part == intact.end())
          return variant.emitOpError("never writes output ") << number;
        next = rangeOf(part->second).second;
      }
    return success();
  }

private:
  /// An output's number, or the arena; and a byte offset.
  using Address = std::pair<uint64_t, uint64_t>;
  static constexpr uint64_t kArena = UINT64_MAX;

  struct Event {
    DispatchOp by;
    int64_t step = 0;
  };

  struct History {
    size_t partsWritten = 0;
    /// The write that made it whole, and the first that spoiled any of it.
    Event written, overwritten;
  };

  static std::pair<Address, Address> rangeOf(BufferOp buffer) {
    Address start = buffer.getSpace() == Space::Arena
                        ? Address(kArena, buffer.getPlace())
                        : Address(buffer.getPlace(), buffer.getOffset());
    return {start, {start.first, start.second + bytesOf(buffer.getResultTypes())}};
  }

  /// Visits `buffer`, and for as long as `visit` returns true, the buffers that it is part of.
  static void climb(Operation *buffer, function_ref<bool(Operation *)> visit) {
    for (SmallVector<Operation *> waiting = {buffer}; !waiting.empty();)
      if (Operation *next = waiting.pop_back_val(); visit(next))
        llvm::copy_if(next->getUsers(), std::back_inserter(waiting), llvm::IsaPred<BufferOp>);
  }

  static LogicalResult conflict(DispatchOp dispatch, StringRef problem, Event write) {
    InFlightDiagnostic error = dispatch.emitOpError(problem);
    error.attachNote(write.by.getLoc()) << "that write is here";
    return error;
  }

  LogicalResult write(DispatchOp dispatch) {
    auto buffer = dispatch.getOutput().getDefiningOp<BufferOp>();
    auto [start, end] = rangeOf(buffer);
    auto other = intact.lower_bound(start);
    if (other != intact.begin() && rangeOf(std::prev(other)->second).second > start)
      --other;
    for (; other != intact.end() && other->first < end; other = intact.erase(other)) {
      Event earlier = histories[other->second].written;
      if (earlier.step == step)
        return conflict(dispatch, "writes memory that another dispatch writes with no barrier",
                        earlier);
      if (buffer.getSpace() == Space::Output)
        return conflict(dispatch, "overwrites an output", earlier);
      climb(other->second, [&](Operation *whole) {
        Event &overwritten = histories[whole].overwritten;
        if (overwritten.by)
          return false;
        overwritten = {dispatch, step};
        return true;
      });
    }
    if (Event earlier = histories[buffer].written; earlier.by)
      return conflict(dispatch, "writes a tensor that has been written before", earlier);
    intact.try_emplace(start, buffer);
    climb(buffer, [&](Operation *whole) {
      History &history = histories[whole];
      if (++history.partsWritten < whole->getNumOperands())
        return false;
      history.written = {dispatch, step};
      return true;
    });
    return success();
  }

  LogicalResult read(DispatchOp dispatch, BufferOp buffer) const {
    if (buffer.getSpace() == Space::Input || buffer.getSpace() == Space::Seed)
      return success();
    History history = histories.lookup(buffer);
    for (Event write : {history.written, history.overwritten})
      if (write.step == step)
        return conflict(dispatch, "reads memory that a dispatch writes with no barrier", write);
    if (!history.written.by)
      return dispatch.emitOpError("reads a tensor before all of it is written");
    if (history.overwritten.by)
      return conflict(dispatch, "reads a tensor that has been overwritten", history.overwritten);
    return success();
  }

  int64_t step = 0;
  DenseMap<Operation *, History> histories;
  /// The tensors that memory holds now, by their start. None overlap.
  std::map<Address, BufferOp> intact;
};

} // namespace

LogicalResult VariantOp::verifyRegions() {
  Checker checker;
  SmallVector<DispatchOp> together;
  for (Operation &op : getBody().front()) {
    if (auto dispatch = dyn_cast<DispatchOp>(op))
      together.push_back(dispatch);
    if (isa<BarrierOp>(op) && failed(checker.checkStep(std::exchange(together, {}))))
      return failure();
  }
  return failure(failed(checker.checkStep(together)) || failed(checker.checkOutputs(*this)));
}

} // namespace nnc::program
