#include "passes/kernel/fuse/Stages.h"

#include "dialects/kernel/Remap.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "passes/kernel/Route.h"
#include "passes/kernel/families/AttentionPattern.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

class StageGrouper : StageKernels {
public:
  StageGrouper(func::FuncOp function, Selector &selector)
      : function(function), selector(selector), profile(selector.profile),
        rewriter(function.getContext()) {}

  StageKernels run() && {
    for (auto [place, op] : llvm::enumerate(function.front()))
      places[&op] = place;
    // Where two stages meet, the later one takes the op, so that the earlier one delays nothing.
    SmallVector<Operation *> stages = stagesByDepth();
    for (Operation *stage : llvm::reverse(stages)) {
      if (owners.contains(stage))
        continue;
      takeEpilogue(stage);
      takeAttention(stage);
    }
    for (Operation *stage : stages)
      mergeWithProducer(stage);
    return {std::move(places), std::move(kernels), std::move(owners)};
  }

private:
  SmallVector<Operation *> stagesByDepth() {
    DenseMap<Operation *, int> depths;
    SmallVector<Operation *> stages;
    for (Operation &op : function.front()) {
      int depth = 0;
      for (Value operand : op.getOperands())
        depth = std::max(depth, depths.lookup(operand.getDefiningOp()));
      depths[&op] = depth + isStage(&op);
      if (isStage(&op))
        stages.push_back(&op);
    }
    std::ranges::stable_sort(stages, {}, [&](Operation *stage) { return depths[stage]; });
    return stages;
  }

  /// Whether `op` is a `generate` that reads the result of `ops`, a product and its epilogue, only
  /// among each four neighbouring columns. One thread holds those.
  static bool mixesLanes(Operation *op, const OpSet &ops) {
    auto generate = dyn_cast<graph::GenerateOp>(op);
    if (!generate || generate.getShape().take_back() != ArrayRef<int64_t>{4} ||
        !isa<graph::MatMulOp>(ops.front()) || shapeOf(ops.front()->getResult(0)).back() % 4 != 0 ||
        Attention::endingAt(ops.front()) ||
        llvm::any_of(ops, llvm::IsaPred<graph::TransposeOp, graph::SliceOp>))
      return false;
    auto staysInVector = [&](graph::ReadOp read) {
      APInt lane;
      return !ops.contains(op->getOperand(read.getInput()).getDefiningOp()) ||
             (llvm::equal(read.getIndices().drop_back(),
                          generate.getBody().getArguments().drop_back()) &&
              matchPattern(read.getIndices().back(), m_ConstantInt(&lane)) && lane.ult(4));
    };
    return !op->walk([&](graph::ReadOp read) {
                return staysInVector(read) ? WalkResult::advance() : WalkResult::interrupt();
              }).wasInterrupted();
  }

  /// Whether `op` looks up what a sort, the first of `ops`, has picked. The cache still holds that.
  static bool followsPicks(Operation *op, const OpSet &ops) {
    return !ops.empty() && isa<graph::SortOp>(ops.front()) &&
           llvm::all_of(op->getOpOperands(), [&](OpOperand &use) {
             return !ops.contains(use.get().getDefiningOp()) || readsInPlace(use);
           });
  }

  void takeEpilogue(Operation *stage) {
    OpSet ops, best;
    std::map<size_t, Operation *> waiting = {{places[stage], stage}};
    ArrayRef<int64_t> shape = shapeOf(stage->getResult(0));
    while (!waiting.empty() && ops.size() < kMostOps / 2) {
      Operation *op = waiting.extract(waiting.begin()).mapped();
      // A view moves every live value, so it must be the only way on.
      bool canFollow = isa<graph::ElementwiseOp>(op) || mixesLanes(op, ops) || followsPicks(op, ops)
                           ? shapeOf(op->getResult(0)) == shape
                           : isInvertibleView(op) && waiting.empty();
      if (op != stage && (!canFollow || owners.contains(op)))
        break;
      ops.insert(op);
      shape = shapeOf(op->getResult(0));
      // A view at the very end is better left to its reader, unless it leads to a fixed layout.
      bool endsWell = !isView(op) || llvm::any_of(op->getUsers(), llvm::IsaPred<JoinOp>) ||
                      llvm::all_of(op->getUsers(), llvm::IsaPred<func::ReturnOp>);
      if (op == stage || (waiting.empty() && endsWell && fitsOneKernel(ops, profile)))
        best = ops;
      for (Operation *user : op->getUsers())
        waiting.emplace(places[user], user);
    }
    for (Operation *op : best)
      owners[op] = best.back();
    kernels[best.back()] = std::move(best);
  }

  /// If `firstStays`, the first stage also runs on its own, beside the merged kernel.
  bool isWorthMerging(const Stages &stages, bool firstStays = false) {
    const Candidate *merged = selector.best({stages});
    if (!merged || merged->forced)
      return merged != nullptr;
    if (!merged->isWelcome())
      return false;
    double apart = 0;
    for (Operation *stage : stages) {
      Route route = bestRoute(stage, selector);
      if (route.forced)
        return false;
      apart += route.microseconds;
      if (firstStays && stage == stages.front())
        apart -= std::max(route.microseconds - profile.dispatchMicroseconds, 0.0) / 2;
    }
    // Merging repeats work, and the estimate of a long kernel errs by more than the dispatch saved.
    double doubt = merged->why.reason == Explanation::Tuned
                       ? 0
                       : std::max(merged->microseconds / 10 - profile.dispatchMicroseconds, 0.0);
    return merged->microseconds + doubt < apart;
  }

  void takeAttention(Operation *stage) {
    std::optional<Attention> attention = Attention::endingAt(stage);
    if (!attention ||
        llvm::any_of(attention->ops, [&](Operation *op) { return owners.contains(op); }))
      return;
    Operation *root = owners[stage];
    OpSet ops = kernels[root];
    ops.insert_range(attention->ops);
    // Queries, keys and values are often views of one tensor, and then take one binding.
    for (Value input : inputsOf(ops))
      for (Operation *view = input.getDefiningOp(); view && isView(view) && !owners.contains(view);
           view = view->getOperand(0).getDefiningOp())
        ops.insert(view);
    if (!fitsOneKernel(ops, profile) ||
        !isWorthMerging({attention->scores, attention->softmax, stage}))
      return;
    for (Operation *op : attention->ops)
      owners[op] = root;
    kernels[root] = std::move(ops);
  }

  void mergeWithProducer(Operation *stage) {
    OpSet ops;
    OpOperand *use = &stage->getOpOperand(0);
    while (use->get().getDefiningOp<graph::ReshapeOp>() && use->get().hasOneUse() &&
           !owners.contains(use->get().getDefiningOp())) {
      ops.insert(use->get().getDefiningOp());
      use = &ops.back()->getOpOperand(0);
    }
    Operation *middle = use->get().getDefiningOp(), *root = owners[stage];
    if (!kernels.contains(middle))
      return;
    OpSet producer = kernels[middle];
    Operation *first = producer.front();
    // A normalised tensor that is also a residual is computed twice, and the other time nothing
    // waits for it.
    bool canRepeat =
        isa<graph::NormalizeOp>(first) && owners.contains(first->getOperand(0).getDefiningOp());
    ops.insert_range(llvm::concat<Operation *const>(producer, kernels[root]));
    if ((!middle->hasOneUse() && !canRepeat) || llvm::count_if(ops, isStage) != 2 ||
        !fitsOneKernel(ops, profile) || !isWorthMerging({first, stage}, !middle->hasOneUse()))
      return;
    if (middle->hasOneUse()) {
      kernels.erase(middle);
    } else {
      IRMapping copies;
      rewriter.setInsertionPointAfter(middle);
      for (Operation *op : producer) {
        ops.remove(op);
        ops.insert(rewriter.clone(*op, copies));
        owners[ops.back()] = root;
      }
      use->set(ops.back()->getResult(0));
      // The two now share their inputs, so neither can bundle those.
      if (!fitsOneKernel(ops, profile) || !fitsOneKernel(producer, profile))
        return use->set(middle->getResult(0));
    }
    kernels[root] = std::move(ops);
  }

  func::FuncOp function;
  Selector &selector;
  const Profile &profile;
  IRRewriter rewriter;
};

} // namespace

StageKernels groupStages(func::FuncOp function, Selector &selector) {
  return StageGrouper(function, selector).run();
}

} // namespace nnc::kernel
