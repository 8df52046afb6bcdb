// Groups ops into kernels. Concatenations become joins where they can, and stages take the ops
// after them. Then, from the last op back, each value that is still needed becomes a kernel, which
// takes in those of its producers that are cheaper to compute on the way than to store.
#include "dialects/graph/Evaluate.h"
#include "dialects/kernel/Remap.h"
#include "passes/kernel/KernelPasses.h"
#include "passes/kernel/fuse/Joins.h"
#include "passes/kernel/fuse/Stages.h"

using namespace mlir;

namespace nnc::kernel {

namespace {

/// The instructions for each element that a kernel may repeat from other kernels.
constexpr double kMostRepeated = 8;

/// Roughly, the instructions for one element of `op`'s result, and for `inner` within its body.
double repeats(Operation *inner) { return inner->getParentOfType<scf::ForOp>() ? 64 : 1; }
double instructionsOf(Operation *op) {
  if (op->getNumRegions() == 0)
    return isView(op) ? 0 : op->getNumOperands();
  double total = 0;
  op->getRegion(0).walk([&](Operation *inner) {
    if (!isa<arith::ConstantOp, graph::YieldOp>(inner))
      total += repeats(inner) * (isa<arith::ArithDialect>(inner->getDialect()) ? 1 : 6);
  });
  return total;
}

class Fuser : StageKernels {
public:
  Fuser(func::FuncOp function, const Profile &profile, StageKernels stages)
      : StageKernels(std::move(stages)), function(function), profile(profile),
        rewriter(function.getContext()) {}

  void run() {
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(function.front()))) {
      if (auto constant = dyn_cast<graph::ConstantOp>(op); constant && op.use_empty())
        isLiteral(&op) ? rewriter.eraseOp(&op) : graph::eraseConstant(rewriter, constant);
      else if (isa<graph::TensorOp, RescaleOp>(op) && op.use_empty())
        rewriter.eraseOp(&op);
      else if (isStage(&op) || isFusable(&op))
        makeKernel(&op);
    }
  }

private:
  static bool isFusable(Operation *op) {
    return isView(op) ||
           isa<graph::ElementwiseOp, graph::GenerateOp, graph::ConcatOp, graph::PadOp>(op);
  }

  /// How many elements of an operand a kernel reads, if it computes `count` of the user's result.
  double readsOf(OpOperand &use, double count) {
    Operation *user = use.getOwner();
    if (isa<graph::GenerateOp>(user)) {
      double reads = 0;
      user->walk([&](graph::ReadOp read) {
        reads += read.getInput() == use.getOperandNumber() ? repeats(read) : 0;
      });
      return count * reads;
    }
    if (!isStage(user))
      return count;
    // A tile shares each load among its rows or columns.
    double tile = user->hasAttr(graph::kHalfAttribute) && profile.matrix ? 64 : 16;
    return std::max(2 * real(sizeOf(use.get())), Problem{{user}}.flops() / 2 / tile);
  }

  /// Whether to compute `count` elements of `op` inside a kernel, rather than in one of its own.
  bool isWorthInlining(Operation *op, double count) const {
    if (isView(op) || isDequantizing(op))
      return true;
    double size = real(sizeOf(op->getResult(0)));
    return arithmeticMicroseconds(2 * (count - size) * instructionsOf(op), profile) <
           profile.dispatchMicroseconds +
               memoryMicroseconds(2 * size * bytesPerElement(op->getResult(0)), profile);
  }

  OpSet withProducers(OpSet ops, function_ref<bool(const OpSet &)> fits) {
    struct Demand {
      Operation *op = nullptr;
      double count = 0;
      bool isShared = false;
      /// Whether a concatenation lies between the op and the kernel's stage.
      bool isBehindConcat = false;
    };
    std::map<size_t, Demand, std::greater<>> waiting;
    auto demandOperands = [&](const Demand &user) {
      for (OpOperand &use : user.op->getOpOperands()) {
        Operation *op = use.get().getDefiningOp();
        if (!op || ops.contains(op) || owners.contains(op) || !isFusable(op))
          continue;
        Demand &demand = waiting[places[op]];
        demand = {op, demand.count + readsOf(use, user.count), demand.isShared || user.isShared,
                  demand.isBehindConcat || user.isBehindConcat || isa<graph::ConcatOp>(user.op)};
      }
    };
    for (Operation *op : ops)
      demandOperands({op, real(sizeOf(op->getResult(0)))});

    double repeatsLeft = kMostRepeated;
    while (!waiting.empty()) {
      Demand demand = waiting.extract(waiting.begin()).mapped();
      demand.isShared |=
          llvm::any_of(demand.op->getUsers(), [&](Operation *user) { return !ops.contains(user); });
      double repeated =
          demand.isShared && !isDequantizing(demand.op) ? instructionsOf(demand.op) : 0;
      if (repeated > repeatsLeft || llvm::any_of(demand.op->getUsers(), llvm::IsaPred<JoinOp>) ||
          (demand.isBehindConcat && isa<graph::ConcatOp>(demand.op)) ||
          !isWorthInlining(demand.op, demand.count))
        continue;
      ops.insert(demand.op);
      if (!fits(ops)) {
        ops.pop_back();
        continue;
      }
      repeatsLeft -= repeated;
      demandOperands(demand);
    }
    return ops;
  }

  /// Has `group` read `inputs` through one binding. Those that are not its `own` are copied.
  void bundle(GroupOp group, ArrayRef<Value> inputs, ArrayRef<Value> own) {
    rewriter.setInsertionPoint(group);
    auto parts = llvm::map_to_vector(inputs, [&](Value input) -> Value {
      return llvm::is_contained(own, input) ? input : createCopy(rewriter, input);
    });
    auto bundle = rewriter.create<BundleOp>(group.getLoc(), ValueRange(parts).getTypes(), parts);
    for (auto [input, part] : llvm::zip_equal(inputs, bundle.getResults()))
      group->replaceUsesOfWith(input, part);
  }

  void makeKernel(Operation *root) {
    OpSet core = kernels.lookup(root);
    core.insert(root);
    // Inputs that are too many at first may have one source, as the halves of a split do.
    OpSet ops = withProducers(core, [](const OpSet &each) { return each.size() <= kMostOps; });
    if (!fitsOneKernel(ops, profile))
      ops = withProducers(core, [&](const OpSet &each) { return fitsOneKernel(each, profile); });
    SmallVector<Value> own = ownInputsOf(ops, profile), bundled;
    // One op alone can read too many tensors, such as the model's inputs.
    if (!fitsBindings(ops, own, profile))
      bundled = llvm::filter_to_vector(inputsOf(ops), std::not_fn(isConstant));
    else if (!fitsBindings(ops, {}, profile))
      bundled = own;
    rewriter.setInsertionPointAfter(root);
    GroupOp group = outline(rewriter, root->getResult(0),
                            [&](Operation *op) { return ops.contains(op) || isLiteral(op); });
    rewriter.replaceOp(root, group);
    if (!bundled.empty())
      bundle(group, bundled, own);
  }

  func::FuncOp function;
  const Profile &profile;
  IRRewriter rewriter;
};

} // namespace

LogicalResult fuse(func::FuncOp function, Selector &selector) {
  joinConcats(function, selector.profile);
  Fuser(function, selector.profile, groupStages(function, selector)).run();
  return success();
}

} // namespace nnc::kernel
