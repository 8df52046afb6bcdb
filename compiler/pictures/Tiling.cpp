#include "compiler/pictures/Tiling.h"

#include "compiler/pictures/Conversion.h"
#include "compiler/pictures/Placement.h"
#include "compiler/pictures/Track.h"
#include "dialects/graph/Evaluate.h"

using namespace mlir;

namespace nnc::pictures {
namespace {

constexpr StringLiteral kNotConvolutional =
    "only a fully convolutional model can; compile for the whole picture instead";

LogicalResult refuse(Location location, const Twine &message, const Twine &note = "") {
  InFlightDiagnostic error = emitError(location) << "cannot run in tiles: " << message.str();
  if (!note.isTriviallyEmpty())
    error.attachNote() << note.str();
  return error;
}

SmallVector<Value> portsOf(func::FuncOp main) {
  SmallVector<Value> ports(main.getArguments());
  llvm::append_range(ports, main.front().back().getOperands());
  return ports;
}

/// The inputs that are pictures: those of -picture, and those of four axes that have an area.
Tracks trackInputs(func::FuncOp main, int side) {
  Tracks tracks;
  int64_t pixels = 0;
  for (BlockArgument input : main.getArguments()) {
    ArrayRef<int64_t> shape = shapeOf(input);
    bool isPicture = main.getArgAttr(input.getArgNumber(), kFormatAttribute) != nullptr;
    if (!isPicture && shape.size() != 4)
      continue;
    Axes axes(shape, isPicture ? std::optional(true) : std::nullopt);
    if (std::min(shape[axes.y], shape[axes.x]) < 2)
      continue;
    Track track = {.axis = side ? axes.x : axes.y};
    track.end = shape[track.axis];
    pixels = pixels ? pixels : track.end;
    track.scale(track.end, pixels);
    tracks[input] = track;
  }
  return tracks;
}

LogicalResult addSide(func::FuncOp main, int side, Tiling &tiling) {
  const char *name = side ? "width" : "height";
  Location whole = UnknownLoc::get(main.getContext());
  Tracks tracks = trackInputs(main, side);
  if (tracks.empty())
    return refuse(whole, "no input has the four axes of a picture");
  auto tooSmall = [&](Location location) {
    return refuse(location, Twine("the model sees across the tile's whole ") + name,
                  "give a larger tile with -shape");
  };

  for (Operation &op : main.front().without_terminator()) {
    if (llvm::none_of(op.getOperands(), [&](Value operand) { return tracks.contains(operand); }))
      continue;
    std::optional<Track> track = follow(&op, tracks);
    if (!track)
      return refuse(op.getLoc(),
                    Twine("this node depends on the picture's whole ") + name +
                        ", or on a pixel's place in it",
                    kNotConvolutional);
    track->begin = std::max<int64_t>(track->begin, 0);
    track->end = std::min(track->end, shapeOf(op.getResult(0))[track->axis]);
    if (track->begin >= track->end)
      return tooSmall(op.getLoc());
    tracks[op.getResult(0)] = *track;
  }

  // Tiles lie a multiple of this apart, so that every tensor moves by whole elements.
  int64_t alignment = 1;
  for (const Track &track : llvm::make_second_range(tracks))
    alignment = std::lcm(alignment, track.pixels);
  for (auto [index, port] : llvm::enumerate(portsOf(main))) {
    bool isOutput = index >= main.getNumArguments();
    if (!tracks.contains(port) && isOutput)
      return refuse(port.getLoc(), "this output does not depend on the picture");
    if (!tracks.contains(port))
      continue;
    const Track &track = tracks.at(port);
    int64_t step = alignment / track.pixels * track.elements;
    if (track.end - track.begin < step)
      return tooSmall(whole);
    if (storageBits(elementTypeOf(port)) < 8)
      return refuse(port.getLoc(), "this tensor's elements are smaller than a byte");
    tiling[index].emplace_back(track.axis, step, track.begin, track.end);
  }
  return success();
}

/// The nodes' constants of one element, in which any arithmetic on sizes has ended up.
std::vector<std::pair<Location, double>> scalarsOf(func::FuncOp main) {
  std::vector<std::pair<Location, double>> scalars;
  for (Operation &op : main.front())
    for (Value operand : op.getOperands())
      if (std::optional<HostTensor> data = graph::getConstant(operand); data && data->size() == 1)
        scalars.emplace_back(op.getLoc(), data->toFloats()[0]);
  return scalars;
}

} // namespace

FailureOr<Tiling> findTiling(func::FuncOp main) {
  Tiling tiling(main.getNumArguments() + main.getNumResults());
  if (failed(addSide(main, 0, tiling)) || failed(addSide(main, 1, tiling)))
    return failure();
  return tiling;
}

Shape grownByOneStep(ArrayRef<int64_t> shape, ArrayRef<format::TileAxis> axes) {
  Shape grown(shape);
  for (const format::TileAxis &axis : axes)
    grown[axis.axis()] += axis.step();
  return grown;
}

LogicalResult checkTilingAgainst(func::FuncOp main, const Tiling &tiling, func::FuncOp larger) {
  auto depends = [](Location location) {
    return refuse(location, "this node depends on the picture's size", kNotConvolutional);
  };
  FailureOr<Tiling> other = findTiling(larger);
  if (failed(other))
    return failure();
  for (auto [port, axes, largerPort, largerAxes] :
       llvm::zip_equal(portsOf(main), tiling, portsOf(larger), *other)) {
    auto sameStep = [](auto &a, auto &b) { return a.step() == b.step(); };
    if (ArrayRef(grownByOneStep(shapeOf(port), axes)) != shapeOf(largerPort) ||
        !std::ranges::equal(axes, largerAxes, sameStep))
      return depends(port.getLoc());
  }
  for (auto [mine, theirs] : llvm::zip(scalarsOf(main), scalarsOf(larger)))
    if (llvm::bit_cast<uint64_t>(mine.second) != llvm::bit_cast<uint64_t>(theirs.second))
      return depends(mine.first);
  return success();
}

} // namespace nnc::pictures
