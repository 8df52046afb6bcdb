// Computes the constants that kernels read: in the Winograd domain, and in their reading order.
#include "dialects/graph/Evaluate.h"
#include "dialects/kernel/Layout.h"
#include "passes/kernel/KernelPasses.h"
#include "llvm/Support/Parallel.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

/// The rows of G for F(2,3) and F(4,3). include/winograd.glsl has the matching B and A.
ArrayRef<std::array<double, 3>> winogradRows(uint64_t tile) {
  static constexpr std::array<double, 3> two[] = {
      {1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
  static constexpr std::array<double, 3> four[] = {{1. / 4, 0, 0},
                                                   {-1. / 6, -1. / 6, -1. / 6},
                                                   {-1. / 6, 1. / 6, -1. / 6},
                                                   {1. / 24, 1. / 12, 1. / 6},
                                                   {1. / 24, -1. / 12, 1. / 6},
                                                   {0, 0, 1}};
  return tile == 2 ? ArrayRef(two) : ArrayRef(four);
}

/// G g G^T for each filter g, as [point * output, input].
HostTensor toWinograd(const HostTensor &filters, WinogradWeightsOp op) {
  auto rows = winogradRows(op.getTile());
  auto side = static_cast<int64_t>(rows.size());
  int64_t outputs = filters.getShape()[0], inputs = filters.getShape()[1];
  int64_t pointStride = sizeOf(op) / (side * side);
  HostTensor result(tensorType(op));
  llvm::parallelFor(0, outputs, [&](size_t output) {
    auto o = static_cast<int64_t>(output);
    std::vector<double> g(inputs * 9), half(inputs * 3), u(inputs);
    filters.read(o * inputs * 9, g);
    for (auto [y, left] : llvm::enumerate(rows)) {
      for (int64_t i : llvm::seq(inputs))
        for (int64_t x : {0, 1, 2})
          half[3 * i + x] =
              left[0] * g[9 * i + x] + left[1] * g[9 * i + 3 + x] + left[2] * g[9 * i + 6 + x];
      for (auto [x, right] : llvm::enumerate(rows)) {
        for (int64_t i : llvm::seq(inputs))
          u[i] = right[0] * half[3 * i] + right[1] * half[3 * i + 1] + right[2] * half[3 * i + 2];
        result.write(static_cast<int64_t>(y * side + x) * pointStride + o * shapeOf(op)[1], u);
      }
    }
  });
  return result;
}

/// Where each element lies in a layout: at the start of its row, which is its index on the first
/// axis, plus its place in that row.
struct Places {
  std::vector<int64_t> starts, inRow;
};

Places placesIn(const Layout &layout, ArrayRef<int64_t> shape) {
  // A position is a sum of one term for each axis.
  SmallVector<std::vector<int64_t>> terms;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    Indices indices(shape.size());
    terms.emplace_back();
    for (int64_t index : llvm::seq(size)) {
      indices[axis] = index;
      terms.back().push_back(layout.positionOf(indices).getConstant());
    }
  }
  auto sums = [](ArrayRef<std::vector<int64_t>> axes) {
    std::vector<int64_t> all = {0};
    for (const std::vector<int64_t> &axis : axes) {
      std::vector<int64_t> longer;
      for (int64_t sum : all)
        for (int64_t term : axis)
          longer.push_back(sum + term);
      all = std::move(longer);
    }
    return all;
  };
  return {sums(ArrayRef(terms).take_front()), sums(ArrayRef(terms).drop_front())};
}

HostTensor reorder(const HostTensor &source, RankedTensorType type) {
  Layout layout(type);
  HostTensor result(RankedTensorType::get(layout.storedShape(), type.getElementType()));
  const char *from = source.getBytes().data();
  char *to = result.getMutableBytes().data();
  Places places = placesIn(layout, source.getShape());
  auto moveRow = [&](size_t row, auto moveElement) {
    size_t next = row * places.inRow.size();
    for (int64_t start = places.starts[row]; int64_t place : places.inRow)
      moveElement(next++, start + place);
  };
  auto moveBytes = [&]<size_t Size>() {
    llvm::parallelFor(0, places.starts.size(), [&](size_t row) {
      moveRow(row, [to, from](size_t a, size_t b) {
        std::memcpy(to + b * Size, from + a * Size, Size);
      });
    });
  };
  int64_t bits = storageBits(type.getElementType());
  switch (bits) {
  case 64:
    moveBytes.operator()<8>();
    break;
  case 32:
    moveBytes.operator()<4>();
    break;
  case 16:
    moveBytes.operator()<2>();
    break;
  case 8:
    moveBytes.operator()<1>();
    break;
  default:
    // Rows can share a byte, so one thread moves them all.
    for (size_t row : llvm::seq(places.starts.size()))
      moveRow(row, [&](size_t a, size_t b) {
        unsigned code =
            static_cast<uint8_t>(from[a * bits / 8]) >> (a * bits % 8) & ((1U << bits) - 1);
        to[b * bits / 8] = static_cast<char>(to[b * bits / 8] | code << (b * bits % 8));
      });
  }
  return result;
}

} // namespace

LogicalResult prepareWeights(func::FuncOp function, Selector &) {
  IRRewriter rewriter(function.getContext());
  for (PackOp pack : llvm::to_vector(function.getOps<PackOp>())) {
    auto winograd = pack.getInput().getDefiningOp<WinogradWeightsOp>();
    Value source = winograd ? winograd.getInput() : pack.getInput();
    std::optional<HostTensor> data = graph::getConstant(source);
    if (!data)
      return pack.emitOpError("needs a constant");
    if (winograd)
      data = toWinograd(*data, winograd);
    rewriter.setInsertionPoint(pack);
    rewriter.replaceOpWithNewOp<PackedOp>(pack, pack.getType(),
                                          reorder(*data, tensorType(pack)).toAttribute());
    if (winograd && winograd->use_empty())
      rewriter.eraseOp(winograd);
    if (source.use_empty())
      graph::eraseConstant(rewriter, source.getDefiningOp<graph::ConstantOp>());
  }
  return success();
}

} // namespace nnc::kernel
