// The evaluator is the reference for everything else, so it is checked against known values.
#include "dialects/graph/Evaluate.h"
#include "dialects/graph/Builder.h"

#include <cmath>
#include <gtest/gtest.h>
#include <numeric>

using namespace mlir;

namespace nnc::graph {
namespace {

using Floats = std::vector<double>;
using Integers = std::vector<int64_t>;

class Evaluate : public testing::Test {
protected:
  Evaluate() {
    context.loadDialect<GraphDialect>();
    module = ModuleOp::create(b.location);
    rewriter.setInsertionPointToEnd(module->getBody());
  }

  Value row(const Floats &values) { return b.floats(values, {1, 1, std::ssize(values)}, f32); }
  Value integers(const Integers &values, Type element) {
    return b.integers(values, std::ssize(values), element);
  }
  static Floats floatsOf(Value value) { return evaluateConstant(value)->toFloats(); }
  static Integers integersOf(Value value) { return evaluateConstant(value)->toIntegers(); }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  IRRewriter rewriter{&context};
  Builder b{rewriter, rewriter.getUnknownLoc()};
  OwningOpRef<ModuleOp> module;
  Type f32 = rewriter.getF32Type(), i32 = rewriter.getI32Type(), i64 = rewriter.getI64Type();
};

TEST_F(Evaluate, SixteenBitFloatsRoundAsApFloatDoes) {
  for (FloatType type : {rewriter.getF16Type(), rewriter.getBF16Type()}) {
    std::vector<uint16_t> bits(0x10000);
    std::iota(bits.begin(), bits.end(), 0);
    HostTensor all(RankedTensorType::get(std::ssize(bits), type),
                   {reinterpret_cast<char *>(bits.data()), bits.size() * 2});
    Floats values = all.toFloats();
    HostTensor one(RankedTensorType::get({}, type));
    for (size_t i = 0; i + 1 < values.size(); ++i) {
      APFloat exact(type.getFloatSemantics(), APInt(16, i));
      ASSERT_EQ(std::isnan(values[i]), exact.isNaN());
      if (exact.isNaN())
        continue;
      ASSERT_EQ(values[i], exact.convertToDouble());
      double tie = (values[i] + values[i + 1]) / 2;
      for (double x : {values[i], values[i] * 1.0003, tie, std::nextafter(tie, 0)}) {
        APFloat rounded(x);
        bool inexact = false;
        rounded.convert(type.getFloatSemantics(), APFloat::rmNearestTiesToEven, &inexact);
        one.write(0, ArrayRef(x));
        double got = one.toFloats()[0];
        ASSERT_TRUE(rounded.isNaN() ? std::isnan(got) : got == rounded.convertToDouble()) << x;
      }
    }
  }
}

TEST_F(Evaluate, NarrowTypesPackAndSurviveAnAttribute) {
  Value nibbles = integers({1, -2, 7}, rewriter.getI4Type());
  EXPECT_EQ(getConstant(nibbles)->getBytes(), ArrayRef<char>({'\xe1', '\x07'}));
  EXPECT_EQ(integersOf(b.sliceAxis(nibbles, 0, 2, 3, -1)), (Integers{7, -2, 1}));
  EXPECT_EQ(integersOf(integers({3, 0, 2, 1, 3}, rewriter.getIntegerType(2, false))),
            (Integers{3, 0, 2, 1, 3}));
  EXPECT_EQ(integersOf(integers({0, 5, 1}, rewriter.getI1Type())), (Integers{0, 1, 1}));
  EXPECT_EQ(floatsOf(b.floats({1.4, -INFINITY, NAN}, 3, Float4E2M1FNType::get(&context))),
            (Floats{1.5, -6, 0}));
  EXPECT_EQ(floatsOf(b.floats({17, 448}, 2, Float8E4M3FNType::get(&context))), (Floats{16, 448}));
}

TEST_F(Evaluate, AReshapeSharesItsBytesAndOutlivesItsSource) {
  Value source = b.floats(Floats(4096, 3), 4096, f32);
  const char *bytes = getConstant(source)->getBytes().data();
  Value square = b.reshape(source, {64, 64});
  eraseConstant(rewriter, source.getDefiningOp<ConstantOp>());
  EXPECT_EQ(getConstant(square)->getBytes().data(), bytes);
  EXPECT_EQ(floatsOf(square), Floats(4096, 3));
}

TEST_F(Evaluate, Windows) {
  EXPECT_EQ(floatsOf(b.conv(row({1, 2, 3, 4}), row({1, 1, 1}), 2, 1, {0, 1}, 1)), (Floats{6, 7}));
  EXPECT_EQ(floatsOf(b.convTranspose(row({1, 2, 3}), row({1, 1, 1}), 2, 1, {1, 1}, 1)),
            (Floats{1, 3, 2, 5, 3}));
  EXPECT_EQ(floatsOf(b.pool(row(Floats(9, 1)), Combiner::Mean, 7, 3, 1, {3, 3}, 1, true)),
            (Floats{4.F / 7, 1, 6.F / 7, 0.5}));
}

TEST_F(Evaluate, MatMulBroadcastsAndTransposes) {
  Value lhs = b.floats({1, 2, 3, 4}, {2, 1, 2}, f32), rhs = b.floats({5, 6, 7, 8}, {2, 2}, f32);
  EXPECT_EQ(floatsOf(b.matmul(lhs, rhs)), (Floats{19, 22, 43, 50}));
  EXPECT_EQ(floatsOf(b.matmul(lhs, rhs, true)), (Floats{17, 23, 39, 53}));
}

TEST_F(Evaluate, PadModes) {
  auto pad = [&](PadMode mode) {
    return floatsOf(b.pad(b.floats({1, 2, 3}, 3, f32), nullptr, mode, 3, 1));
  };
  EXPECT_EQ(pad(PadMode::Constant), (Floats{0, 0, 0, 1, 2, 3, 0}));
  EXPECT_EQ(pad(PadMode::Edge), (Floats{1, 1, 1, 1, 2, 3, 3}));
  EXPECT_EQ(pad(PadMode::Reflect), (Floats{2, 3, 2, 1, 2, 3, 2}));
  EXPECT_EQ(pad(PadMode::Wrap), (Floats{1, 2, 3, 1, 2, 3, 1}));
}

TEST_F(Evaluate, Lines) {
  EXPECT_EQ(floatsOf(b.normalize(row(Floats(4, -800)), Normalization::Softmax, 2)),
            Floats(4, 0.25));
  EXPECT_EQ(floatsOf(b.normalize(row({1, 5}), Normalization::Standard, 2)), (Floats{-1, 1}));
  EXPECT_EQ(floatsOf(b.scan(row({1, 2, 3}), Combiner::Sum, 2)), (Floats{1, 3, 6}));
  EXPECT_EQ(integersOf(b.sort(row({2, 9, 2, 1}), 2, 3, true)), (Integers{1, 0, 2}));
  EXPECT_TRUE(std::isnan(floatsOf(b.reduce(row({1, NAN, 2}), Combiner::Max, 2))[0]));
  EXPECT_EQ(floatsOf(b.scatter(b.floats({1, 2}, {1, 2, 1}, f32), b.integers({1, 1}, {1, 2, 1}, i32),
                               b.floats({3, 4}, {1, 2, 1}, f32), Combiner::Sum)),
            (Floats{1, 9}));
}

TEST_F(Evaluate, IntegerArithmeticNeverTraps) {
  Value x = integers({INT64_MIN, 7, -7}, i64), y = integers({-1, 0, 2}, i64);
  EXPECT_EQ(integersOf(b.map({x, y}, std::divides())), (Integers{INT64_MIN, 0, -3}));
  EXPECT_EQ(integersOf(b.map({x, y}, [](Scalar p, Scalar q) { return p << q; })),
            (Integers{0, 7, -28}));
  EXPECT_EQ(integersOf(b.convert(row({1e20, -1e20, NAN, -2.7}), i32)),
            (Integers{INT32_MAX, INT32_MIN, 0, -2}));
}

TEST_F(Evaluate, LoopBoundsMayDifferBetweenElements) {
  Value data = b.floats({1, 2, 4}, 3, f32);
  Value sums = b.generate(3, f32, [&](ArrayRef<Scalar> at) {
    return sum(at[0], 3, [&](Scalar i) { return read(data, checkedIndex(i, 3)); });
  });
  EXPECT_EQ(floatsOf(sums), (Floats{7, 6, 4}));
}

} // namespace
} // namespace nnc::graph
