#include "dialects/graph/DeadOps.h"

#include "dialects/graph/BlobOwners.h"

using namespace mlir;

namespace nnc::graph {

void eraseConstant(RewriterBase &rewriter, ConstantOp constant) {
  Attribute data = constant.getValue();
  rewriter.eraseOp(constant);
  BlobOwners::get(rewriter.getContext()).release(data);
}

void eraseUnused(RewriterBase &rewriter, SetVector<Operation *> candidates) {
  while (!candidates.empty()) {
    Operation *op = candidates.pop_back_val();
    if (!isa<TensorOp>(op) || !op->use_empty())
      continue;
    for (Value operand : op->getOperands())
      if (Operation *source = operand.getDefiningOp())
        candidates.insert(source);
    if (auto constant = dyn_cast<ConstantOp>(op))
      eraseConstant(rewriter, constant);
    else
      rewriter.eraseOp(op);
  }
}

void eraseDeadOps(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  auto ops = llvm::make_pointer_range(function.front());
  eraseUnused(rewriter, {ops.begin(), ops.end()});
}

} // namespace nnc::graph
