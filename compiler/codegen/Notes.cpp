#include "compiler/codegen/Notes.h"

#include "passes/kernel/Peaks.h"
#include "passes/kernel/Selector.h"

using namespace mlir;

namespace nnc::codegen {
namespace {

/// An elementwise op goes by its scalar ops, or if they are many, by the functions among them.
std::string wordFor(Operation *op) {
  if (!isa<graph::ElementwiseOp>(op))
    return op->getName().stripDialect().str();
  llvm::SetVector<StringRef> all, functions;
  for (Operation &scalar : op->getRegion(0).front().without_terminator()) {
    StringRef name = scalar.getName().stripDialect();
    if (isa<math::MathDialect>(scalar.getDialect()))
      functions.insert(name);
    else if (name != "select")
      name = name.ends_with("f") || name.ends_with("i") ? name.drop_back() : name;
    if (!isa<arith::ConstantOp>(scalar))
      all.insert(name);
  }
  if (all.empty())
    return "convert";
  const auto &shown = all.size() <= 3 ? all : functions;
  return shown.empty() ? "elementwise" : llvm::join(shown, "+");
}

void describeFusion(Block &body, format::DispatchT &described) {
  kernel::Stages stages = kernel::stagesOf(body);
  // Going back from the end: an op is needed by the first stage, by a later one, or by none.
  DenseMap<Operation *, std::string *> lists;
  for (Operation &op : llvm::reverse(body.without_terminator())) {
    std::string *list = lists.lookup(&op);
    if (stages.empty() || llvm::is_contained(stages, &op))
      list = &described.computes;
    else if (!list)
      list = &described.on_store;
    if (!isa<graph::ConstantOp>(op))
      *list = wordFor(&op) + (list->empty() ? "" : " ") + *list;
    if (!stages.empty() && &op == stages.front())
      list = &described.on_load;
    for (Value operand : op.getOperands())
      if (list != &described.on_store)
        lists[operand.getDefiningOp()] = list;
  }
}

} // namespace

std::vector<std::string> nodesOf(Operation *op) {
  llvm::SetVector<StringRef> names;
  op->walk([&](graph::TensorOp inner) {
    if (!isa<graph::ConstantOp>(inner))
      names.insert_range(graph::nodeNames(inner));
  });
  names.insert_range(ArrayRef(graph::nodeNames(op)).take_front());
  return {names.begin(), names.end()};
}

void addNotes(program::DispatchOp dispatch, format::DispatchT &described) {
  Block &body = dispatch.getBody().front();
  auto choice = kernel::Choice::fromAttribute(dispatch.getChoice());
  auto problem = kernel::Problem::of(body, dispatch.getOutput().getType());
  described.kernel = choice.name;
  described.settings = choice.settingsText();
  described.flops = problem.flops();
  described.bytes = problem.bytes();
  if (auto signature = dispatch->getAttrOfType<StringAttr>(kernel::kSignatureAttribute))
    described.signature = signature.str();
  if (auto estimate = dispatch->getAttrOfType<FloatAttr>(kernel::kMicrosecondsAttribute))
    described.estimated_us = estimate.getValue().convertToFloat();

  described.nodes = nodesOf(dispatch);
  SmallVector<StringRef> own =
      graph::nodeNames(problem.stages.empty() ? dispatch : problem.stages.front());
  if (!own.empty())
    described.layer = llvm::find(described.nodes, own.front()) - described.nodes.begin();
  describeFusion(body, described);

  auto why = kernel::Explanation::of(dispatch);
  static_assert(int{kernel::Explanation::Forced} == static_cast<int>(format::Reason::MAX));
  described.reason = static_cast<format::Reason>(why.reason);
  described.runner_up = why.runnerUp;
  described.runner_up_ratio = static_cast<float>(why.runnerUpRatio);
  described.thread_ratio = static_cast<float>(why.threadRatio);
}

void addNotes(const Profile &profile, format::VariantT &described) {
  kernel::Peaks peaks = kernel::peaksOf(profile);
  described.peaks = std::make_unique<format::Peaks>(peaks.flops, peaks.matrixFlops, peaks.bytes);
  described.precise_ratio = static_cast<float>(profile.preciseRatio);
}

} // namespace nnc::codegen
