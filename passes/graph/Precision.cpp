// The `precision` phase: carries out a HalfPlan.
#include "dialects/graph/Parts.h"
#include "passes/graph/GraphPasses.h"
#include "passes/graph/Rewriter.h"
#include "passes/graph/precision/HalfPlan.h"

using namespace mlir;

namespace nnc {
#define GEN_PASS_DEF_PRECISIONPASS
#include "passes/graph/GraphPasses.h.inc"

namespace {
using namespace graph;

/// Changes how an op's result is stored, unless the function returns it.
void setStorage(Operation *op, Type element) {
  Value result = op->getResult(0);
  if (isReturned(result))
    return;
  if (std::optional<HostTensor> data = getConstant(result)) {
    IRRewriter base(op->getContext());
    Rewriter rewriter(base, op);
    result.replaceAllUsesWith(rewriter.constant(data->convert(element)));
    eraseConstant(base, cast<ConstantOp>(op));
  } else {
    result.setType(RankedTensorType::get(shapeOf(result), element));
  }
}

struct PrecisionPass : impl::PrecisionPassBase<PrecisionPass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    mlir::Builder builder(function.getContext());
    for (TensorOp op : llvm::make_early_inc_range(function.getOps<TensorOp>()))
      if (elementTypeOf(op->getResult(0)).isF64())
        setStorage(op, builder.getF32Type());

    FailureOr<DenseSet<Operation *>> kept = findKeptOps();
    if (failed(kept))
      return signalPassFailure();
    auto isF16 = [](Value value) { return elementTypeOf(value).isF16(); };
    for (Operation &op : function.front())
      if (isa<ConvOp, MatMulOp>(op) && !kept->contains(&op) &&
          llvm::all_of(op.getOperands(), isF16))
        op.setAttr(kHalfAttribute, builder.getUnitAttr());
    if (!fp16)
      return;

    HalfPlan plan = planHalves(function, *kept);
    for (Operation *op : plan.products)
      op->setAttr(kHalfAttribute, builder.getUnitAttr());
    for (Operation *op : plan.tensors)
      setStorage(op, builder.getF16Type());
  }

  FailureOr<DenseSet<Operation *>> findKeptOps() {
    llvm::StringSet<> present = nodeNamesIn(getOperation());
    for (const std::string &name : keepFp32)
      if (!present.contains(name))
        return emitError(getOperation().getLoc())
               << "cannot keep '" << name << "' in fp32: " << kNoSuchNode;
    return opsOfNodes(getOperation(), {llvm::from_range, keepFp32});
  }
};

} // namespace
} // namespace nnc
