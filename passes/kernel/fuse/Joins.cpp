#include "passes/kernel/fuse/Joins.h"

#include "dialects/graph/Builder.h"
#include "dialects/kernel/Layout.h"
#include "passes/kernel/KernelPasses.h"
#include "passes/kernel/fuse/Bindings.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

/// A fused concatenation reads all its inputs and keeps one, so it must have few.
constexpr int64_t kMostChoices = 4;

struct Joiner {
  /// Whether a binding can start right after `part`.
  bool endsAligned(Value part) const {
    return sizeOf(part) * storageBits(elementTypeOf(part)) %
               (8 * std::max(profile.offsetAlignment, kVectorBytes)) ==
           0;
  }

  bool join(graph::ConcatOp concat) {
    RankedTensorType type = tensorType(concat);
    if (concat.getAxis() != 1 || type.getRank() < 4 || type.getDimSize(0) != 1 ||
        !isa<Float16Type, Float32Type>(type.getElementType()) || graph::isReturned(concat))
      return false;
    int64_t block = channelBlock(type.getElementType(), profile);
    llvm::SmallPtrSet<Operation *, 4> seen;
    for (auto [place, input] : llvm::enumerate(concat.getInputs())) {
      Operation *producer = input.getDefiningOp();
      bool isLast = place + 1 == concat.getNumOperands();
      if (!producer || isConstant(input) || !seen.insert(producer).second ||
          elementTypeOf(input) != type.getElementType() ||
          llvm::any_of(input.getUsers(), llvm::IsaPred<JoinOp>) ||
          (!isLast && (shapeOf(input)[1] % block != 0 || !endsAligned(input))))
        return false;
    }
    rewriter.setInsertionPoint(concat);
    rewriter.replaceOpWithNewOp<JoinOp>(concat, type, concat.getInputs());
    return true;
  }

  /// Joins the inputs in row-major order, if they follow each other there. Each is written anew.
  bool joinFlat(graph::ConcatOp concat) {
    RankedTensorType type = tensorType(concat);
    // A map that kernels read is better off with its channels in blocks.
    if ((type.getRank() >= 4 && !graph::isReturned(concat)) ||
        ShapedType::getNumElements(type.getShape().take_front(concat.getAxis())) != 1 ||
        !llvm::all_of(concat.getInputs().drop_back(),
                      [&](Value part) { return endsAligned(part); }) ||
        llvm::any_of(concat.getInputs(),
                     [&](Value part) { return elementTypeOf(part) != type.getElementType(); }))
      return false;
    auto parts = llvm::map_to_vector(concat.getInputs(), [&](Value part) -> Value {
      int64_t size = sizeOf(part);
      return rewriter.create<graph::ReshapeOp>(concat.getLoc(), type.clone(size), part, size);
    });
    rewriter.replaceOpWithNewOp<JoinOp>(concat, type, parts);
    return true;
  }

  /// Turns a concatenation of many inputs into a tree, of which a join may save the upper levels.
  void narrow(graph::ConcatOp concat) {
    auto most = static_cast<size_t>(std::min(kMostChoices, profile.storageBuffers - 1));
    rewriter.setInsertionPoint(concat);
    graph::Builder builder(rewriter, concat.getLoc());
    while (concat.getNumOperands() > most) {
      SmallVector<Value> inputs(concat.getInputs()), parts;
      for (size_t first = 0; first < inputs.size(); first += most)
        parts.push_back(builder.concat(ArrayRef(inputs).drop_front(first).take_front(most),
                                       static_cast<int64_t>(concat.getAxis())));
      concat.getInputsMutable().assign(parts);
      if (joinFlat(concat))
        return;
    }
  }

  IRRewriter rewriter;
  const Profile &profile;
};

} // namespace

void joinConcats(func::FuncOp function, const Profile &profile) {
  Joiner joiner{IRRewriter(function.getContext()), profile};
  for (graph::ConcatOp concat : llvm::make_early_inc_range(function.getOps<graph::ConcatOp>()))
    if (!joiner.join(concat))
      joiner.narrow(concat);
}

} // namespace nnc::kernel
