#include "compiler/pictures/Track.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace nnc::graph;
using llvm::divideCeilSigned;
using llvm::divideFloorSigned;

namespace nnc::pictures {
namespace {

using Result = std::optional<Track>;

/// Element j reads from j * stride - pad to `reach` beyond that.
Track slide(Track track, int64_t stride, int64_t pad, int64_t reach) {
  track.begin = divideCeilSigned(track.begin + pad, stride);
  track.end = divideFloorSigned(track.end - 1 + pad - reach, stride) + 1;
  track.scale(1, stride);
  return track;
}

template <class Op>
Result slideWindow(Op op, Track track, ArrayRef<int64_t> window) {
  int64_t side = track.axis - 2;
  if (side < 0)
    return track.axis == 0 ? Result(track) : std::nullopt;
  int64_t stride = op.getStrides()[side], pad = op.getPads()[side];
  int64_t reach = (window[side] - 1) * op.getDilations()[side];
  if (!std::is_same_v<Op, ConvTransposeOp>)
    return slide(track, stride, pad, reach);
  // Element i adds to those from i * stride - pad to `reach` beyond that.
  track.begin = (track.begin - 1) * stride - pad + reach + 1;
  track.end = track.end * stride - pad;
  track.scale(stride, 1);
  return track;
}

/// The side must still start an axis, which may take in or give up the axes after it.
Result reshape(ArrayRef<int64_t> from, ArrayRef<int64_t> to, Track track) {
  int64_t before = ShapedType::getNumElements(from.take_front(track.axis)), size = from[track.axis];
  for (auto [axis, newSize] : llvm::enumerate(to)) {
    if (newSize > 1 && ShapedType::getNumElements(to.take_front(axis)) == before) {
      track.axis = static_cast<int64_t>(axis);
      track.begin = divideCeilSigned(track.begin * newSize, size);
      track.end = divideFloorSigned(track.end * newSize, size);
      track.scale(newSize, size);
      return track;
    }
  }
  return std::nullopt;
}

/// Whether a tensor without a track is the same all along the axis that is `fromEnd` from its end.
bool isUniform(Value value, int64_t fromEnd) {
  if (fromEnd > rankOf(value) || shapeOf(value)[rankOf(value) - fromEnd] == 1)
    return true;
  if (auto constant = value.getDefiningOp<ConstantOp>())
    return constant.getValue().isSplat();
  Operation *op = value.getDefiningOp();
  return isa_and_present<BroadcastOp, ElementwiseOp>(op) &&
         llvm::all_of(op->getOperands(), [&](Value each) { return isUniform(each, fromEnd); });
}

/// For an op that pairs off its operands' elements along the side.
Result meet(Operation *op, const Tracks &tracks) {
  Value result = op->getResult(0);
  Result met;
  for (Value operand : op->getOperands()) {
    if (!tracks.contains(operand))
      continue;
    Track track = tracks.at(operand);
    int64_t size = shapeOf(operand)[track.axis];
    track.axis += rankOf(result) - rankOf(operand);
    if (size != shapeOf(result)[track.axis] || !met.value_or(track).movesAs(track))
      return std::nullopt;
    track.begin = std::max(track.begin, met.value_or(track).begin);
    track.end = std::min(track.end, met.value_or(track).end);
    met = track;
  }
  for (Value operand : op->getOperands())
    if (!tracks.contains(operand) && !isUniform(operand, rankOf(result) - met->axis))
      return std::nullopt;
  return met;
}

Result pad(PadOp op, Track track) {
  int64_t low = op.getLow()[track.axis], high = op.getHigh()[track.axis];
  if (op.getKind() == PadMode::Wrap && (low || high))
    return std::nullopt;
  // At the picture's own edge, the padding must not mirror what the tile's far edge has affected.
  if (op.getKind() == PadMode::Reflect &&
      (low >= track.end || shapeOf(op.getInput())[track.axis] - high <= track.begin))
    track.end = track.begin;
  return slide(track, 1, low, 0);
}

} // namespace

Result follow(Operation *op, const Tracks &tracks) {
  if (isa<ElementwiseOp, ConcatOp, BroadcastOp>(op))
    return meet(op, tracks);
  if (auto generate = dyn_cast<GenerateOp>(op))
    return followGenerate(generate, tracks);

  Value input = op->getOperand(0), result = op->getResult(0);
  if (llvm::any_of(op->getOperands().drop_front(), [&](Value v) { return tracks.contains(v); }))
    return std::nullopt;
  Track track = tracks.at(input);
  auto keepUnless = [&](bool mixes) { return mixes ? std::nullopt : Result(track); };
  return TypeSwitch<Operation *, Result>(op)
      .Case<ConvOp, ConvTransposeOp>([&](auto conv) {
        return slideWindow(conv, track, shapeOf(conv.getWeights()).drop_front(2));
      })
      .Case([&](PoolOp pool) { return slideWindow(pool, track, pool.getWindow()); })
      .Case<ReduceOp, NormalizeOp>(
          [&](auto rows) { return keepUnless(llvm::is_contained(rows.getAxes(), track.axis)); })
      .Case<ScanOp, SortOp>(
          [&](auto rows) { return keepUnless(static_cast<int64_t>(rows.getAxis()) == track.axis); })
      .Case([&](MatMulOp product) {
        int64_t fromEnd = rankOf(input) - track.axis;
        track.axis = rankOf(result) - fromEnd;
        return keepUnless(fromEnd == 1 || (fromEnd > 2 && !isUniform(product.getRhs(), fromEnd)));
      })
      .Case([&](TransposeOp transpose) {
        ArrayRef<int64_t> order = transpose.getPermutation();
        track.axis = llvm::find(order, track.axis) - order.begin();
        return track;
      })
      .Case([&](SliceOp slice) -> Result {
        int64_t step = slice.getSteps()[track.axis];
        return step > 0 ? slide(track, step, -slice.getStarts()[track.axis], 0) : Result();
      })
      .Case([&](ReshapeOp) { return reshape(shapeOf(input), shapeOf(result), track); })
      .Case([&](PadOp padding) { return pad(padding, track); })
      .Default(Result());
}

} // namespace nnc::pictures
