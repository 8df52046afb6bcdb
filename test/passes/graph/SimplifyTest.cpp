// Checks with the host evaluator that `simplify` does not change results.
#include "dialects/graph/Builder.h"
#include "dialects/graph/Evaluate.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "passes/graph/GraphPasses.h"

#include <filesystem>
#include <gtest/gtest.h>
#include <random>

using namespace mlir;

namespace nnc::graph {
namespace {

class Simplify : public testing::Test {
protected:
  Simplify() { context.loadDialect<GraphDialect>(); }

  int64_t between(int64_t low, int64_t high) { return low + int64_t(random() % (high - low + 1)); }

  HostTensor noise(RankedTensorType type) {
    std::vector<double> values(type.getNumElements());
    for (double &value : values)
      value = double(between(-1000, 1000)) / 500;
    HostTensor tensor(type);
    tensor.write(0, values);
    return tensor;
  }
  Value noise(ArrayRef<int64_t> shape) { return b.constant(noise(typeOf(shape))); }
  RankedTensorType typeOf(ArrayRef<int64_t> shape) {
    return RankedTensorType::get(shape, rewriter.getF32Type());
  }

  /// Starts a new function, which `input` and `finish` complete.
  void start() {
    function = func::FuncOp::create(b.location, "main", rewriter.getFunctionType({}, {}));
    rewriter.setInsertionPointToEnd(function->addEntryBlock());
  }
  Value input(ArrayRef<int64_t> shape) {
    return function->front().addArgument(typeOf(shape), b.location);
  }
  void finish(Value result) {
    rewriter.create<func::ReturnOp>(b.location, result);
    function->setType(
        rewriter.getFunctionType(function->front().getArgumentTypes(), result.getType()));
    expectSameResults(*function);
  }
  template <typename Op>
  size_t count() {
    return llvm::range_size(function->getOps<Op>());
  }

  void run(func::FuncOp target, std::unique_ptr<Pass> pass) {
    auto manager = PassManager::on<func::FuncOp>(&context);
    manager.addPass(std::move(pass));
    ASSERT_TRUE(succeeded(manager.run(target)));
  }

  void expectSameResults(func::FuncOp target) {
    run(target, createShapesPass());
    std::vector<HostTensor> inputs;
    for (Value argument : target.getArguments())
      inputs.push_back(noise(tensorType(argument)));
    std::vector<HostTensor> before = *evaluate(target, inputs);
    run(target, createSimplifyPass());
    std::vector<HostTensor> after = *evaluate(target, inputs);
    for (auto [expected, got] : llvm::zip_equal(before, after))
      for (auto [x, y] : llvm::zip_equal(expected.toFloats(), got.toFloats()))
        ASSERT_NEAR(x, y, 2e-5 * (1 + std::fabs(x))) << target.getName().str();
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  IRRewriter rewriter{&context};
  Builder b{rewriter, rewriter.getUnknownLoc()};
  OwningOpRef<func::FuncOp> function;
  std::mt19937 random;
};

TEST_F(Simplify, EveryLitCase) {
  for (const auto &file : std::filesystem::directory_iterator("passes/graph/simplify")) {
    auto module = parseSourceFile<ModuleOp>(file.path().string(), &context);
    ASSERT_TRUE(module);
    for (func::FuncOp target : module->getOps<func::FuncOp>())
      expectSameResults(target);
  }
}

TEST_F(Simplify, TransposedConvolutions) {
  for (int trial = 0; trial < 600; ++trial) {
    SCOPED_TRACE(trial);
    int64_t rank = between(1, 3), groups = between(1, 3), channels = groups * between(1, 2);
    Shape image{between(1, 2), channels}, window{channels, between(1, 3)};
    Shape perChannel(rank + 1, 1), strides, dilations, pads(2 * rank);
    perChannel[0] = groups * window[1];
    for (int64_t i = 0; i < rank; ++i) {
      image.push_back(between(1, 5 - rank));
      window.push_back(between(1, 6 - rank));
      strides.push_back(between(1, 5 - rank));
      dilations.push_back(trial % 2 == 0 ? 1 : between(1, 3));
      int64_t full = (image.back() - 1) * strides[i] + (window.back() - 1) * dilations[i] + 1;
      pads[i] = between(-2, full + 1);
      pads[i + rank] = std::min(between(-3, 3), full - pads[i] - 1);
    }
    start();
    bool isConstant = trial % 3 != 0;
    Value x = input(image), weights = isConstant ? noise(window) : input(window);
    Value y =
        b.add(b.convTranspose(x, weights, strides, dilations, pads, groups), noise(perChannel));
    finish(b.multiply(y, noise(perChannel)));
    ASSERT_EQ(count<ConvTransposeOp>(), 0U);
    ASSERT_EQ(count<ConvOp>(), 1U);
    ASSERT_LE(count<ElementwiseOp>(), isConstant ? 1U : 2U);
  }
}

TEST_F(Simplify, PadsAndCropsAroundWindows) {
  for (int trial = 0; trial < 600; ++trial) {
    SCOPED_TRACE(trial);
    start();
    Value x = b.map({input({1, 2, between(1, 4)})}, [](Scalar v) { return max(v, 0); });
    x = b.pad(x, nullptr, PadMode::Constant, {0, 0, between(0, 3)}, {0, 0, between(0, 3)});
    int64_t stride = between(1, 3), size = shapeOf(x)[2];
    if (trial % 2 == 0) {
      Shape pads{between(0, 4), between(0, 4)};
      int64_t dilation = between(1, 3);
      int64_t window = between(1, (size + pads[0] + pads[1] - 1) / dilation + 1);
      x = b.conv(x, noise({2, 2, window}), stride, dilation, pads, 1);
    } else {
      int64_t window = between(1, size), spare = window > 1;
      x = b.pool(x, trial % 4 == 1 ? Combiner::Max : Combiner::Mean, window, stride, 1,
                 {between(0, spare), 0}, between(0, spare), between(0, 1));
    }
    int64_t first = between(0, shapeOf(x)[2] - 1);
    finish(b.sliceAxis(x, 2, first, between(1, shapeOf(x)[2] - first)));
  }
}

TEST_F(Simplify, ChainsOfRemappings) {
  for (int trial = 0; trial < 600; ++trial) {
    SCOPED_TRACE(trial);
    start();
    Value x = input({2, 6, 1, 4});
    for (int step = 0; step < 7; ++step) {
      int64_t rank = rankOf(x), axis = between(0, rank - 1);
      Shape shape(shapeOf(x)), order = llvm::to_vector(llvm::seq(rank)), pads(rank, 0);
      llvm::shuffle(order.begin(), order.end(), random);
      llvm::shuffle(shape.begin(), shape.end(), random);
      pads[axis] = 2;
      int64_t size = shapeOf(x)[axis];
      switch (between(0, 11)) {
      case 0:
        x = b.add(x, noise(shapeOf(x).drop_front(axis)));
        break;
      case 1:
        x = b.multiply(x, b.reduce(x, Combiner::Mean, axis));
        break;
      case 2:
        x = b.pad(x, nullptr, PadMode::Edge, pads, pads);
        break;
      case 3:
        x = b.sliceAxis(x, axis, size - 1, (size + 1) / 2, -2);
        break;
      case 4:
        x = b.concat({x, noise(shapeOf(x))}, axis);
        break;
      case 5:
      case 6:
      case 7:
        x = b.reshape(x, shape);
        break;
      default:
        x = b.transpose(x, order);
      }
    }
    finish(x);
  }
}

/// TensorFlow's atrous convolution: channels last, padded, and cropped afterwards.
TEST_F(Simplify, SpaceToBatchAroundAConvolution) {
  for (int trial = 0; trial < 40; ++trial) {
    SCOPED_TRACE(trial);
    int64_t n = between(1, 2), c = between(2, 3), p = between(1, 3), q = between(2, 3);
    int64_t h = between(5, 6), w = between(4, 6);
    start();
    Value x = b.transpose(input({n, c, h * p - 2 * p - 1, w * q - 2 * q}), {0, 2, 3, 1});
    x = b.pad(x, nullptr, PadMode::Constant, {0, p, q, 0}, {0, p + 1, q, 0});
    x = b.transpose(b.reshape(x, {n, h, p, w, q, c}), {2, 4, 0, 1, 3, 5});
    x = b.transpose(b.reshape(x, {p * q * n, h, w, c}), {0, 3, 1, 2});
    x = b.conv(x, noise({4, c, 3, 3}), {1, 1}, {1, 1}, {0, 0, 0, 0}, 1);
    x = b.transpose(trial % 2 == 0 ? x : b.add(x, noise({4, 1, 1})), {0, 2, 3, 1});
    x = b.transpose(b.reshape(x, {p, q, n, h - 2, w - 2, 4}), {2, 3, 0, 4, 1, 5});
    x = b.reshape(x, {n, (h - 2) * p, (w - 2) * q, 4});
    finish(b.transpose(b.sliceAxis(x, 1, 0, (h - 2) * p - 1), {0, 3, 1, 2}));
    EXPECT_EQ(count<TransposeOp>() + count<ReshapeOp>() + count<PadOp>(), 0U);
    EXPECT_EQ((*function->getOps<ConvOp>().begin()).getDilations(), ArrayRef({p, q}));
  }
}

} // namespace
} // namespace nnc::graph
