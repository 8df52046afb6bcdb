// The host's side of a comparison.
#include "compiler/driver/Lowering.h"
#include "compiler/pictures/Conversion.h"
#include "compiler/verify/Verify.h"
#include "dialects/graph/Builder.h"
#include "dialects/graph/Evaluate.h"
#include "passes/graph/Magnitudes.h"

using namespace mlir;

namespace nnc {
namespace {

bool computesInNarrowFloats(func::FuncOp function) {
  return llvm::any_of(function.getOps<graph::TensorOp>(), [](Operation *op) {
    Type element = elementTypeOf(op->getResult(0));
    return !isa<graph::ConstantOp>(op) && isa<FloatType>(element) && storageBits(element) < 32;
  });
}

/// Rounds every weight and activation of `function` to fp16. A scalar is neither.
void roundToHalves(func::FuncOp function) {
  SmallVector<Value> values(function.getArguments());
  for (Operation &op : function.front().without_terminator())
    values.push_back(op.getResult(0));
  OpBuilder builder(function.getContext());
  for (Value value : values) {
    if (!isa<Float32Type, Float64Type>(elementTypeOf(value)) || sizeOf(value) <= 1)
      continue;
    builder.setInsertionPointAfterValue(value);
    auto rounded = builder.create<graph::ReshapeOp>(
        value.getLoc(), tensorType(value).clone(builder.getF16Type()), value, shapeOf(value));
    value.replaceAllUsesExcept(rounded, rounded);
  }
}

class HostReference : public Reference {
public:
  HostReference(const Trial &trial, std::unique_ptr<OnnxModel> opened)
      : trial(trial), model(std::move(opened)),
        lowering(*model, trial.options, trial.options.imports.front()) {}

  llvm::Error run() {
    if (llvm::Error error = lowering.runThrough("import"))
      return error;
    function = lowering.getMain();
    isHalf = trial.options.fp16 || computesInNarrowFloats(function);
    fixSeed();
    for (auto [argument, input] : llvm::zip_equal(function.getArguments(), trial.inputs))
      inputs.emplace_back(tensorType(argument), input.bytes);
    std::optional<std::vector<HostTensor>> results = graph::evaluate(function, inputs);
    if (!results)
      return lowering.failure();
    outputs = std::move(*results);
    return llvm::Error::success();
  }

  Difference compare(size_t output, const Array &actual, const Array *expected) override {
    RankedTensorType type = outputs[output].getType();
    Difference result = differenceOf({type, actual.bytes},
                                     expected ? HostTensor(type, expected->bytes) : outputs[output],
                                     isPicture(output));
    if (result.isFloat)
      result.limit = isHalf ? kHalfLimit : kFloatLimit;
    if (isHalf && result.error > result.limit)
      result.limit = std::max(result.limit, 2 * roundingCost(output));
    return result;
  }

  double largest(size_t output) const override {
    const HostTensor &tensor = outputs[output];
    return isa<FloatType>(tensor.getType().getElementType()) ? graph::Magnitudes(tensor).largest
                                                             : 0;
  }

private:
  bool isPicture(size_t output) {
    return function.getResultAttr(output, pictures::kFormatAttribute) != nullptr;
  }

  void fixSeed() {
    IRRewriter rewriter(function.getContext());
    for (auto seed : llvm::make_early_inc_range(function.getOps<graph::SeedOp>())) {
      rewriter.setInsertionPoint(seed);
      Value words = graph::Builder(rewriter, seed.getLoc())
                        .integers({llvm::Lo_32(trial.seed), llvm::Hi_32(trial.seed), 0, 0},
                                  shapeOf(seed), elementTypeOf(seed));
      rewriter.replaceOp(seed, words);
    }
  }

  /// The error that fp16 storage alone causes. An overflow excuses nothing.
  double roundingCost(size_t output) {
    if (roundingCosts.empty()) {
      roundingCosts.resize(outputs.size());
      roundToHalves(function);
      bool overflows = false;
      auto watch = [&](Operation *op, const HostTensor &result) {
        if (!overflows && result.getType().getElementType().isF16() && !op->getOperands().empty() &&
            !op->getOperand(0).getDefiningOp<graph::ConstantOp>())
          overflows = llvm::any_of(result.toFloats(), [](double x) { return std::isinf(x); });
      };
      std::optional<std::vector<HostTensor>> rounded = graph::evaluate(function, inputs, watch);
      if (rounded && !overflows)
        for (auto [number, cost] : llvm::enumerate(roundingCosts))
          cost = differenceOf((*rounded)[number], outputs[number], isPicture(number)).error;
    }
    return roundingCosts[output];
  }

  const Trial &trial;
  std::unique_ptr<OnnxModel> model;
  Lowering lowering;
  func::FuncOp function;
  bool isHalf = false;
  std::vector<HostTensor> inputs, outputs;
  std::vector<double> roundingCosts;
};

} // namespace

llvm::Expected<std::unique_ptr<Reference>> Reference::evaluate(const Trial &trial) {
  llvm::Expected<std::unique_ptr<OnnxModel>> model = OnnxModel::open(trial.options.modelPath);
  if (!model)
    return model.takeError();
  auto reference = std::make_unique<HostReference>(trial, std::move(*model));
  if (llvm::Error error = reference->run())
    return error;
  return reference;
}

} // namespace nnc
