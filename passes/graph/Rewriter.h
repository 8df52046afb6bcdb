// What the graph passes change the IR with.
#pragma once

#include "dialects/graph/Builder.h"
#include "dialects/graph/Evaluate.h"

namespace nnc::graph {

/// Builds the replacement of one op.
class Rewriter : public Builder {
public:
  /// New ops go before `op`, and take its location.
  Rewriter(mlir::RewriterBase &rewriter, mlir::Operation *op);

  /// A copy of `op` on other operands. `edit` may change its attributes.
  template <typename Op, typename Edit = std::identity>
  mlir::Value cloneWith(Op op, mlir::ValueRange operands, Edit edit = {}) {
    if (llvm::is_contained(operands, mlir::Value()))
      return nullptr;
    auto copy = mlir::cast<Op>(rewriter.clone(*op));
    copy->setOperands(operands);
    (void)edit(copy);
    return inferType(copy);
  }

  /// Makes the ops built from here on stand for the nodes of `op` too.
  void absorb(mlir::Operation *op);

  /// Replaces the op, and at once erases all that is left unused: old weights are freed, and use
  /// counts stay true. Fails if `value` could not be built.
  mlir::LogicalResult replace(mlir::Value value);

private:
  mlir::Value inferType(mlir::Operation *copy);

  mlir::Operation *target;
  /// The new ops lie between this one and `target`.
  mlir::Operation *previous;
};

/// Whether a rewrite may make a changed copy of `value`: it is a constant, and either small or
/// replaced by the copy.
bool isRewritableConstant(mlir::Value value);

/// Rewrites an op by `Rewriter::replace`, or fails before it has built anything.
template <typename Op>
using Rule = mlir::LogicalResult (*)(Op, Rewriter &);

template <typename Op>
void addRule(mlir::RewritePatternSet &patterns, Rule<Op> rule) {
  struct Pattern : mlir::OpRewritePattern<Op> {
    Pattern(mlir::MLIRContext *context, Rule<Op> rule)
        : mlir::OpRewritePattern<Op>(context), rule(rule) {}
    mlir::LogicalResult matchAndRewrite(Op op, mlir::PatternRewriter &base) const override {
      Rewriter rewriter(base, op);
      return rule(op, rewriter);
    }
    Rule<Op> rule;
  };
  patterns.add(std::make_unique<Pattern>(patterns.getContext(), rule));
}

template <typename... Ops>
void addRules(mlir::RewritePatternSet &patterns, Rule<Ops>... rules) {
  (addRule(patterns, rules), ...);
}

} // namespace nnc::graph
