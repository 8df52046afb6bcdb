// Groups ops into kernels, in four steps:
//  1. Concatenations that memory planning can do become joins.
//  2. Each stage takes the elementwise ops and views after it, as far as they end in one value.
//  3. Two such kernels, or the three of an attention, merge where one family runs them for less.
//  4. From the last op back, each value that is still needed becomes a kernel, which takes in those
//     of its producers that are cheaper to compute on the way than to store.
#include "dialects/graph/Builder.h"
#include "dialects/graph/Evaluate.h"
#include "dialects/kernel/Layout.h"
#include "dialects/kernel/Remap.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "passes/kernel/KernelPasses.h"
#include "passes/kernel/families/Attention.h"

using namespace mlir;

namespace nnc::kernel {

bool needsOwnBinding(Type constant, const Profile &profile) {
  return Layout(cast<RankedTensorType>(constant)).bytes() > profile.bindingRangeBytes / 4;
}

bool isTable(Value constant) {
  return Layout(tensorType(constant)).bytes() >= 1 << 18 &&
         llvm::any_of(constant.getUsers(), llvm::IsaPred<graph::GenerateOp>);
}

namespace {

/// Bounds the size of a shader, and with it the time to compile one.
constexpr size_t kMostOps = 48;
/// A fused concatenation reads all its inputs and keeps one, so it must have few.
constexpr int64_t kMostChoices = 4;
/// The instructions for each element that a kernel may repeat from other kernels.
constexpr double kMostRepeated = 8;

using OpSet = llvm::SetVector<Operation *>;

double sizeOf(Value tensor) { return static_cast<double>(tensorType(tensor).getNumElements()); }

/// A constant that becomes a literal in the shader.
bool isLiteral(Operation *op) {
  return isa_and_nonnull<graph::ConstantOp>(op) && sizeOf(op->getResult(0)) == 1;
}

bool isConstant(Value value) { return value.getDefiningOp<graph::ConstantOp>() != nullptr; }

/// Work on constants that was not folded, as its result is larger. It is never stored.
bool isDequantizing(Operation *op) {
  return isa<graph::ElementwiseOp>(op) && llvm::all_of(op->getOperands(), isConstant);
}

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

class Fuser {
public:
  Fuser(func::FuncOp function, Selector &selector)
      : function(function), selector(selector), profile(selector.profile),
        rewriter(function.getContext()) {}

  void run() {
    for (Operation &op : llvm::make_early_inc_range(function.front()))
      if (auto concat = dyn_cast<graph::ConcatOp>(op))
        if (!join(concat))
          narrow(concat);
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

  /// The tensors that a kernel of `ops` reads from memory.
  static llvm::SetVector<Value> inputsOf(const OpSet &ops) {
    llvm::SetVector<Value> inputs;
    for (Operation *op : ops)
      for (Value operand : op->getOperands())
        if (!ops.contains(operand.getDefiningOp()) && !isLiteral(operand.getDefiningOp()))
          inputs.insert(operand);
    return inputs;
  }

  bool fitsOneKernel(const OpSet &ops) const {
    int64_t bindings = 1 + llvm::any_of(ops, canFault);
    bool hasSmallConstants = false;
    for (Value input : inputsOf(ops)) {
      bool shares =
          isConstant(input) && !needsOwnBinding(input.getType(), profile) && !isTable(input);
      hasSmallConstants |= shares;
      bindings += !shares;
    }
    return bindings + hasSmallConstants <= profile.storageBuffers && ops.size() <= kMostOps;
  }

  /// Whether a binding can start right after `part`.
  bool endsAligned(Value part) const {
    return tensorType(part).getNumElements() * storageBits(elementTypeOf(part)) %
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
      int64_t size = tensorType(part).getNumElements();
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

  void takeEpilogue(Operation *stage) {
    OpSet ops, best;
    std::map<size_t, Operation *> waiting = {{places[stage], stage}};
    ArrayRef<int64_t> shape = shapeOf(stage->getResult(0));
    while (!waiting.empty() && ops.size() < kMostOps / 2) {
      Operation *op = waiting.extract(waiting.begin()).mapped();
      // A view moves every live value, so it must be the only way on.
      bool canFollow = isa<graph::ElementwiseOp>(op) || mixesLanes(op, ops)
                           ? shapeOf(op->getResult(0)) == shape
                           : isInvertibleView(op) && waiting.empty();
      if (op != stage && (!canFollow || owners.contains(op)))
        break;
      ops.insert(op);
      shape = shapeOf(op->getResult(0));
      // A view at the very end is better left to its reader, unless it leads to a fixed layout.
      bool endsWell =
          !isView(op) || llvm::all_of(op->getUsers(), llvm::IsaPred<JoinOp, func::ReturnOp>);
      if (op == stage || (waiting.empty() && endsWell && fitsOneKernel(ops)))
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
    return merged->microseconds < apart;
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
    if (!fitsOneKernel(ops) || !isWorthMerging({attention->scores, attention->softmax, stage}))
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
        !fitsOneKernel(ops) || !isWorthMerging({first, stage}, !middle->hasOneUse()))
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
      if (!fitsOneKernel(ops))
        return use->set(middle->getResult(0));
    }
    kernels[root] = std::move(ops);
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
    return std::max(2 * sizeOf(use.get()), Problem{{user}}.flops() / 2 / tile);
  }

  /// Whether to compute `count` elements of `op` inside a kernel, rather than in one of its own.
  bool isWorthInlining(Operation *op, double count) const {
    if (isView(op) || isDequantizing(op))
      return true;
    double size = sizeOf(op->getResult(0));
    return arithmeticMicroseconds(2 * (count - size) * instructionsOf(op), profile) <
           profile.dispatchMicroseconds +
               memoryMicroseconds(2 * size * bytesPerElement(op->getResult(0)), profile);
  }

  void takeProducers(OpSet &ops) {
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
      demandOperands({op, sizeOf(op->getResult(0))});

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
      if (!fitsOneKernel(ops)) {
        ops.pop_back();
        continue;
      }
      repeatsLeft -= repeated;
      demandOperands(demand);
    }
  }

  /// For an op that alone reads too many tensors: copies them to where one binding covers them.
  void bundleInputs(GroupOp group) {
    rewriter.setInsertionPoint(group);
    SmallVector<OpOperand *> uses;
    SmallVector<Value> copies;
    for (OpOperand &use : group->getOpOperands()) {
      if (isConstant(use.get()))
        continue;
      uses.push_back(&use);
      copies.push_back(createCopy(rewriter, use.get()));
    }
    auto bundle = rewriter.create<BundleOp>(group.getLoc(), ValueRange(copies).getTypes(), copies);
    for (auto [use, part] : llvm::zip_equal(uses, bundle.getResults()))
      use->set(part);
  }

  void makeKernel(Operation *root) {
    OpSet ops = kernels.lookup(root);
    ops.insert(root);
    takeProducers(ops);
    bool needsBundle = !fitsOneKernel(ops);
    rewriter.setInsertionPointAfter(root);
    GroupOp group = outline(rewriter, root->getResult(0),
                            [&](Operation *op) { return ops.contains(op) || isLiteral(op); });
    rewriter.replaceOp(root, group);
    if (needsBundle)
      bundleInputs(group);
  }

  func::FuncOp function;
  Selector &selector;
  const Profile &profile;
  IRRewriter rewriter;
  DenseMap<Operation *, size_t> places;
  /// The ops of each kernel with stages, by the op whose result it stores; and the reverse.
  DenseMap<Operation *, OpSet> kernels;
  DenseMap<Operation *, Operation *> owners;
};

} // namespace

LogicalResult fuse(func::FuncOp function, Selector &selector) {
  Fuser(function, selector).run();
  return success();
}

} // namespace nnc::kernel
