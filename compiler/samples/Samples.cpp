#include "compiler/samples/Samples.h"

#include "compiler/driver/Lowering.h"
#include "compiler/file/Files.h"
#include "compiler/pictures/Conversion.h"
#include "compiler/samples/Simulation.h"
#include "compiler/verify/Difference.h"
#include "passes/graph/Magnitudes.h"
#include "passes/graph/precision/HalfPlan.h"

using namespace mlir;

namespace nnc {
namespace {

/// Other inputs will reach further than the samples, and a GPU rounds in its own way.
constexpr double kLargestSafe = graph::kLargestHalf / 4, kErrorLimit = kHalfLimit / 2;
/// Blame is an estimate, so each round aims a little lower.
constexpr double kErrorAim = 0.8 * kErrorLimit;
/// After this many, all that still rounds is kept.
constexpr int kMostRounds = 8;
/// How many times to try without some of the nodes that were blamed.
constexpr size_t kMostPardons = 8;
/// Rounding changes a result by about 3e-4, unless its terms cancel.
constexpr double kCancellingError = 3e-3;

/// Whether a tensor stays inside a kernel, as it does before a bias or an activation.
bool isNeverStored(Value tensor) {
  auto user = tensor.hasOneUse() ? dyn_cast<graph::ElementwiseOp>(*tensor.user_begin()) : nullptr;
  return user && shapeOf(user) == shapeOf(tensor) && !tensor.getDefiningOp<graph::ConstantOp>() &&
         llvm::all_of(user.getInputs(), [&](Value input) {
           return input == tensor || input.getDefiningOp<graph::ConstantOp>();
         });
}

std::string describeOverflow(double largest) {
  return llvm::formatv("an input reaches {0:e1}, {1} fp16's limit of 65504", largest,
                       largest > graph::kLargestHalf ? "beyond" : "too near");
}

std::string describe(const Blame &blame) {
  std::string cause = "its rounding is among the costliest";
  if (blame.tinyOperand > 0)
    cause = llvm::formatv("an input is near {0:e1}, where fp16 underflows", blame.tinyOperand);
  else if (blame.ownError > kCancellingError)
    cause = "its terms cancel, or it magnifies their rounding";
  else if (std::sqrt(blame.share) > 10 * blame.ownError)
    cause = "later nodes magnify its rounding";
  return llvm::formatv("{0}; that would cost the outputs an error of about {1:e1}", cause,
                       std::min(std::sqrt(blame.share), 1.0));
}

/// The search for one sample.
class Search {
public:
  Search(func::FuncOp function, ArrayRef<HostTensor> inputs, ArrayRef<std::string> keptByUser,
         const llvm::StringSet<> &allowed, std::vector<format::KeptNodeT> &kept)
      : function(function), inputs(inputs), allowed(allowed), kept(kept),
        names(llvm::from_range, keptByUser) {
    for (const format::KeptNodeT &node : kept)
      names.insert(node.name);
  }

  LogicalResult run() {
    std::optional<Simulation> found = simulateNow(/*findsBlame=*/false);
    if (!found)
      return failure();
    keepOverflowing(found->largest);
    size_t firstBlamed = kept.size();
    for (int round = 0; !found->excessiveErrors.empty(); ++round) {
      if (round == kMostRounds) {
        keepAll();
        break;
      }
      found = simulateNow(/*findsBlame=*/true);
      if (found && keepCostliest(*found))
        found = simulateNow(/*findsBlame=*/false);
      if (!found)
        return failure();
    }
    return pardon(firstBlamed);
  }

private:
  /// Empty for an op that may not be kept.
  StringRef nameOf(Operation *op) const {
    SmallVector<StringRef> all = graph::nodeNames(op);
    bool isAllowed = llvm::any_of(all, [&](StringRef name) { return allowed.contains(name); });
    return all.empty() || isAllowed ? "" : all.front();
  }

  void keep(Operation *op, const std::string &reason) {
    if (StringRef name = nameOf(op); !name.empty() && names.insert(name).second)
      kept.push_back({.name = name.str(), .reason = reason});
  }

  graph::HalfPlan plan(const DenseSet<Value> &tooLarge = {}) {
    return graph::planHalves(function, graph::opsOfNodes(function, names), tooLarge);
  }

  /// What an allowed node costs is left out, so that no others are kept to make up for it.
  Roundings findRoundings() {
    Roundings roundings;
    auto add = [&](OpOperand &use) {
      if (elementTypeOf(use.get()).isF32() && !nameOf(use.getOwner()).empty())
        roundings.insert(&use);
    };
    graph::HalfPlan halves = plan();
    for (Operation *op : halves.products)
      llvm::for_each(op->getOpOperands(), add);
    for (Operation *op : halves.tensors)
      if (!isNeverStored(op->getResult(0)))
        llvm::for_each(op->getUses(), add);
    return roundings;
  }

  std::optional<Simulation> simulateNow(bool findsBlame) {
    return simulate(function, inputs, findRoundings(), kErrorLimit, findsBlame);
  }

  void keepOverflowing(const DenseMap<Value, double> &largest) {
    DenseSet<Value> tooLarge;
    for (auto [tensor, size] : largest)
      if (size > kLargestSafe)
        tooLarge.insert(tensor);
    graph::HalfPlan halves = plan(tooLarge);
    for (auto [reader, tensor] : llvm::reverse(halves.refusals))
      keep(reader, describeOverflow(largest.at(tensor)));
  }

  /// Says whether there was any error to remove.
  bool keepCostliest(Simulation &found) {
    double excess = 0;
    for (double error : found.excessiveErrors)
      excess += error * error - kErrorAim * kErrorAim;
    std::ranges::stable_sort(found.blames, std::greater(), &Blame::share);
    std::vector<Blame> chosen;
    for (const Blame &blame : found.blames)
      if (excess > 0) {
        chosen.push_back(blame);
        excess -= blame.share;
      }
    std::ranges::sort(chosen, [](auto &a, auto &b) { return a.op->isBeforeInBlock(b.op); });

    // Keeping a product often leaves the tensors before it in fp32 too.
    for (const Blame &blame : chosen)
      if (isa<graph::ConvOp, graph::MatMulOp>(blame.op))
        keep(blame.op, describe(blame));
    DenseSet<Operation *> rounding = opsOf(findRoundings());
    for (const Blame &blame : chosen)
      if (rounding.contains(blame.op))
        keep(blame.op, describe(blame));
    return !found.excessiveErrors.empty();
  }

  /// Errors that reach a node by two ways may cancel there, and then their source is blamed
  /// wrongly.
  LogicalResult pardon(size_t first) {
    size_t count = kept.size() - first, batch = llvm::divideCeil(count, kMostPardons);
    for (size_t next = first; count > 1 && next < kept.size();) {
      auto suspects = ArrayRef(kept).drop_front(next).take_front(batch);
      for (const format::KeptNodeT &node : suspects)
        names.erase(node.name);
      std::optional<Simulation> found = simulateNow(/*findsBlame=*/false);
      if (!found)
        return failure();
      if (found->excessiveErrors.empty()) {
        auto begin = std::next(kept.begin(), static_cast<ptrdiff_t>(next));
        kept.erase(begin, begin + std::ssize(suspects));
        continue;
      }
      for (const format::KeptNodeT &node : suspects)
        names.insert(node.name);
      next += batch;
    }
    return success();
  }

  void keepAll() {
    DenseSet<Operation *> rounding = opsOf(findRoundings());
    for (Operation &op : function.front())
      if (rounding.contains(&op))
        keep(&op, "no smaller set of nodes was found that keeps the outputs accurate");
  }

  static DenseSet<Operation *> opsOf(const Roundings &roundings) {
    return {llvm::from_range, llvm::map_range(roundings, std::mem_fn(&OpOperand::getOwner))};
  }

  func::FuncOp function;
  ArrayRef<HostTensor> inputs;
  const llvm::StringSet<> &allowed;
  std::vector<format::KeptNodeT> &kept;
  /// Of all that is kept.
  llvm::StringSet<> names;
};

class HostRunner : public SampleRunner {
public:
  HostRunner(CompileOptions given, ImportOptions import, ArrayRef<std::string> allowed,
             std::unique_ptr<OnnxModel> opened)
      : options(std::move(given)), shapes(std::move(import)), allowed(llvm::from_range, allowed),
        model(std::move(opened)), lowering(*model, options, shapes) {
    options.fp16 = false;
  }

  llvm::Error prepare() {
    if (llvm::Error error = lowering.runThrough("precision"))
      return error;
    func::FuncOp main = lowering.getMain();
    llvm::StringSet<> present = graph::nodeNamesIn(main);
    for (StringRef name : allowed.keys())
      if (!present.contains(name))
        return fileError(options.modelPath,
                         "cannot allow fp16 in '" + name + "': " + graph::kNoSuchNode);
    for (BlockArgument argument : main.getArguments()) {
      format::TensorT &input = *described.emplace_back(std::make_unique<format::TensorT>());
      input.name = graph::inputName(argument);
      input.type = onnxTypeOf(elementTypeOf(argument));
      input.shape = shapeOf(argument).vec();
      if (auto pixels = main.getArgAttrOfType<StringAttr>(argument.getArgNumber(),
                                                          pictures::kFormatAttribute))
        input.picture = pixels.str();
    }
    return llvm::Error::success();
  }

  const std::vector<std::unique_ptr<format::TensorT>> &inputs() const override { return described; }

  llvm::Error run(ArrayRef<Array> sample, std::vector<format::KeptNodeT> &kept) override {
    func::FuncOp main = lowering.getMain();
    std::vector<HostTensor> tensors;
    for (auto [argument, input] : llvm::zip_equal(main.getArguments(), sample))
      tensors.emplace_back(tensorType(argument), input.bytes);
    if (failed(Search(main, tensors, options.keepFp32, allowed, kept).run()))
      return lowering.failure();
    return llvm::Error::success();
  }

private:
  CompileOptions options;
  ImportOptions shapes;
  llvm::StringSet<> allowed;
  std::unique_ptr<OnnxModel> model;
  Lowering lowering;
  std::vector<std::unique_ptr<format::TensorT>> described;
};

} // namespace

llvm::Expected<std::unique_ptr<SampleRunner>> SampleRunner::create(const CompileOptions &options,
                                                                   const ImportOptions &shapes,
                                                                   ArrayRef<std::string> allowed) {
  llvm::Expected<std::unique_ptr<OnnxModel>> model = OnnxModel::open(options.modelPath);
  if (!model)
    return model.takeError();
  auto runner = std::make_unique<HostRunner>(options, shapes, allowed, std::move(*model));
  if (llvm::Error error = runner->prepare())
    return error;
  return runner;
}

} // namespace nnc
