// Gives each kernel its choice. A 3x3 convolution may first become Winograd's three stages.
#include "dialects/kernel/Layout.h"
#include "passes/kernel/KernelPasses.h"
#include "passes/kernel/Route.h"
#include "passes/kernel/families/Geometry.h"
#include "passes/kernel/fuse/Bindings.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

/// With fewer channels than this, the transforms cost more than the product saves.
constexpr int64_t kFewestChannels = 16;
/// Larger weights cost download and start-up time: each microsecond per run must be worth a MiB.
constexpr double kMicrosecondsPerFileByte = 1.0 / (1 << 20);

StringRef winogradName(int64_t tile) { return tile == 4 ? "winograd.f43" : "winograd.f23"; }

/// One way to run a convolution in the Winograd domain, as ops beside it. They go with this object.
class WinogradForm {
public:
  WinogradForm(const Contraction &conv, int64_t tile) : conv(conv) {
    OpBuilder builder(conv.op);
    Location location = conv.op->getLoc();
    int64_t points = (tile + 2) * (tile + 2);
    int64_t inputs = roundUp(conv.inputs, 4), outputs = roundUp(conv.outputs, 4);
    // The transforms widen the range, so activations stay fp32 between them. F(4,3) also magnifies
    // the rounding of its weights.
    Type f32 = builder.getF32Type();
    auto domain = [&](int64_t channels) {
      return RankedTensorType::get(
          {conv.batch, points * channels, ceilDiv(conv.out[1], tile), ceilDiv(conv.out[0], tile)},
          f32);
    };
    bool half = tile == 2 && elementTypeOf(conv.weights()).isF16() &&
                conv.op->hasAttr(graph::kHalfAttribute);
    weights = builder.create<WinogradWeightsOp>(
        location,
        RankedTensorType::get({points * outputs, inputs, 1, 1}, half ? builder.getF16Type() : f32),
        conv.weights(), tile);
    input = builder.create<WinogradInputOp>(location, domain(inputs), conv.input(), tile,
                                            conv.pad[1], conv.pad[0]);
    product = builder.create<graph::ConvOp>(location, domain(outputs), input, weights,
                                            ArrayRef<int64_t>{1, 1}, ArrayRef<int64_t>{1, 1},
                                            ArrayRef<int64_t>{0, 0, 0, 0}, points);
    product->setAttr(kWinogradAttribute, builder.getUnitAttr());
    output =
        builder.create<WinogradOutputOp>(location, conv.op->getResult(0).getType(), product, tile);
  }
  WinogradForm(const WinogradForm &) = delete;
  WinogradForm &operator=(const WinogradForm &) = delete;
  ~WinogradForm() {
    if (output)
      for (Operation *op : {output.getOperation(), product.getOperation(), input.getOperation(),
                            weights.getOperation()})
        op->erase();
  }

  /// The better of running the stages apart and in one kernel.
  Route route(Selector &selector) {
    auto bytesOf = [](Value tensor) { return Layout(tensorType(tensor)).bytes(); };
    int64_t limit = selector.profile.bindingRangeBytes,
            domainBytes = std::max(bytesOf(input), bytesOf(product));
    Stages stages = {input, product, output};
    Route apart{0, false, static_cast<int64_t>(input.getTile())};
    if (4 * bytesOf(weights) > limit || domainBytes / 4 > graph::kMaxElements)
      return {};
    for (Operation *stage : stages) {
      const Candidate *best = domainBytes <= limit ? selector.best({{stage}}) : nullptr;
      apart.microseconds += best ? best->microseconds : INFINITY;
      apart.forced |= best && best->forced;
    }
    Route route = apart;
    if (const Candidate *fused = selector.best({stages}); fused && fused->isWelcome())
      route = std::min(route, {fused->microseconds, fused->forced, apart.winogradTile, true});
    route.microseconds +=
        kMicrosecondsPerFileByte * real(bytesOf(weights) - bytesOf(conv.weights()));
    return route;
  }

  /// Replaces the group around the convolution by one for each stage, or one for all.
  void replace(GroupOp group, bool isFused, const Explanation &why) {
    conv.op->getResult(0).replaceAllUsesWith(output);
    OpBuilder builder(group);
    DenseMap<Value, Value> outer;
    for (auto [argument, operand] : llvm::zip(group.getBody().getArguments(), group.getInputs()))
      outer[argument] = operand;
    outer[weights] = builder.create<WinogradWeightsOp>(weights.getLoc(), weights.getType(),
                                                       outer[conv.weights()], weights.getTile());
    Value last = yieldedBy(group.getBody().front());
    SmallVector<Value> roots = {input, product, last};
    for (Value root : ArrayRef(roots).take_back(isFused ? 1 : 3)) {
      GroupOp step = outline(
          builder, root, [&](Operation *op) { return !outer.contains(op->getResult(0)); },
          [&](Value value) { return outer[value]; });
      why.attachTo(step);
      outer[root] = step;
    }
    group.getResult().replaceAllUsesWith(outer[last]);
    group.erase();
    output = nullptr;
  }

private:
  const Contraction &conv;
  WinogradWeightsOp weights;
  WinogradInputOp input;
  graph::ConvOp product;
  WinogradOutputOp output;
};

/// Whether an output transform can bind the product, and all that the ops after `conv` read.
bool canBindProduct(GroupOp group, Operation *conv, const Profile &profile) {
  llvm::SetVector<Value> needed;
  needed.insert(yieldedBy(group.getBody().front()));
  SmallVector<Value> inputs;
  for (size_t next = 0; next < needed.size(); ++next)
    if (auto argument = dyn_cast<BlockArgument>(needed[next]))
      inputs.push_back(group.getOperand(argument.getArgNumber()));
    else if (Operation *op = needed[next].getDefiningOp(); op != conv)
      needed.insert_range(op->getOperands());
  auto bundle = llvm::filter_to_vector(
      inputs, [](Value input) { return input.getDefiningOp<BundleOp>() != nullptr; });
  int64_t productAndWritten = 2 + canFault(group);
  return productAndWritten + countBindings(inputs, bundle, profile) <= profile.storageBuffers;
}

void considerWinograd(GroupOp group, Selector &selector) {
  Stages stages = stagesOf(group.getBody().front());
  auto conv = stages.size() == 1 ? Contraction::of(stages[0]) : std::nullopt;
  Route route = conv ? bestRoute(conv->op, selector) : Route();
  if (!conv || !route.winogradTile ||
      (!route.isFused && !canBindProduct(group, conv->op, selector.profile)))
    return;
  selector.forcedInUse.insert(winogradName(route.winogradTile));
  const Candidate &single = *selector.best({stages});
  Explanation why{Explanation::Forced, single.choice.name};
  if (!route.forced) {
    why.reason =
        single.why.reason == Explanation::Tuned ? Explanation::Tuned : Explanation::Estimated;
    why.runnerUpRatio = single.microseconds / route.microseconds;
  }
  WinogradForm(*conv, route.winogradTile).replace(group, route.isFused, why);
}

} // namespace

Route bestRoute(Operation *stage, Selector &selector) {
  const Candidate *single = selector.best({{stage}});
  if (!single)
    return {};
  Route route{single->microseconds, single->forced};
  std::optional<Contraction> conv = Contraction::of(stage);
  if (!conv || !conv->suitsWinograd())
    return route;
  bool isLikely = !route.forced && single->choice.family != "matrix" &&
                  std::min(conv->inputs, conv->outputs) >= kFewestChannels;
  for (int64_t tile : {4, 2}) {
    bool isForced = selector.isForced(winogradName(tile));
    if (!isLikely && !isForced && !selector.isForced("winograd.fused"))
      continue;
    Route other = WinogradForm(*conv, tile).route(selector);
    if (isForced && std::isfinite(other.microseconds))
      return {other.microseconds, true, tile, other.isFused};
    route = std::min(route, other);
  }
  return route;
}

LogicalResult select(func::FuncOp function, Selector &selector) {
  for (GroupOp group : llvm::to_vector(function.getOps<GroupOp>()))
    considerWinograd(group, selector);
  for (GroupOp group : function.getOps<GroupOp>())
    if (failed(selector.choose(group)))
      return failure();
  return success();
}

} // namespace nnc::kernel
