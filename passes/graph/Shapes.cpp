// The `shapes` phase. Operands come before their users, so one sweep reaches the fixed point.
#include "passes/graph/GraphPasses.h"
#include "passes/graph/Rewriter.h"

using namespace mlir;

namespace nnc {
#define GEN_PASS_DEF_SHAPESPASS
#include "passes/graph/GraphPasses.h.inc"

namespace {
using namespace graph;

/// Drops the empty operands that do not decide the result.
void dropEmptyOperands(Operation *op, Rewriter &rewriter) {
  if (isa<ConcatOp>(op) && !isEmpty(op->getResult(0)))
    op->setOperands(llvm::filter_to_vector(op->getOperands(), std::not_fn(isEmpty)));
  // Every read of an empty input is out of range, so any data will do.
  if (isa<GenerateOp>(op))
    for (OpOperand &operand : op->getOpOperands())
      if (Value input = operand.get(); isEmpty(input))
        operand.set(rewriter.fill(0, Shape(shapeOf(input).size(), 1), elementTypeOf(input)));
}

LogicalResult resolve(TensorOp op, RewriterBase &base) {
  FailureOr<Shape> shape = op.inferShape();
  if (failed(shape))
    return failure();
  Value result = op->getResult(0);
  result.setType(cast<TensorType>(result.getType()).clone(*shape));
  if (isa<ConstantOp>(op))
    return success();
  Rewriter rewriter(base, op);
  dropEmptyOperands(op, rewriter);
  return rewriter.replace(rewriter.simplify(op));
}

struct ShapesPass : impl::ShapesPassBase<ShapesPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    for (BlockArgument argument : function.getArguments()) {
      auto type = dyn_cast<TensorType>(argument.getType());
      if (!type || !type.hasStaticShape()) {
        emitError(function.getLoc()) << "input " << argument.getArgNumber()
                                     << " needs a known shape, but is " << argument.getType();
        return signalPassFailure();
      }
    }

    eraseDeadOps(function);
    IRRewriter rewriter(function.getContext());
    for (TensorOp op : llvm::make_early_inc_range(function.getOps<TensorOp>()))
      if (failed(resolve(op, rewriter)))
        return signalPassFailure();
    eraseDeadOps(function);
    function.setType(rewriter.getFunctionType(function.getArgumentTypes(),
                                              function.front().getTerminator()->getOperandTypes()));
  }
};

} // namespace
} // namespace nnc
