#include "passes/Pipeline.h"

#include "dialects/program/Program.h"
#include "mlir/Pass/PassManager.h"
#include "passes/graph/GraphPasses.h"
#include "passes/kernel/KernelPasses.h"
#include "passes/program/Schedule.h"

using namespace mlir;

namespace nnc {
namespace {

/// A pass that depends on the device.
struct Step {
  StringLiteral phase, name, summary;
  LogicalResult (*run)(func::FuncOp, kernel::Selector &);
};

constexpr Step kDeviceSteps[] = {
    {"fuse", "expand", "Rewrite sorts, scans and scatters as parallel steps", kernel::expand},
    {"fuse", "fold-strides", "Move a first layer's stride into its channels", kernel::foldStrides},
    {"fuse", "merge-projections", "Merge products that share their input",
     kernel::mergeProjections},
    {"fuse", "split-sums", "Divide long sums among workgroups", kernel::splitSums},
    {"fuse", "orient", "Tell stages along which axis their input lies", kernel::orient},
    {"fuse", "split-rows", "Divide long rows among workgroups", kernel::splitRows},
    {"fuse", "split-weights", "Divide ops whose weights exceed a binding", kernel::splitWeights},
    {"fuse", "fuse", "Group ops into kernels", kernel::fuse},
    {"select", "select", "Choose each kernel's family and tile", kernel::select},
    {"layout", "layout", "Choose each tensor's layout", kernel::assignLayouts},
    {"weights", "weights", "Transform and reorder the constants", kernel::prepareWeights},
    {"program", "program", "Order dispatches, place barriers, plan memory", program::schedule}};

class DevicePass : public PassWrapper<DevicePass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DevicePass)

  DevicePass(const Step &step, std::function<kernel::Selector &()> selector)
      : step(step), selector(std::move(selector)) {}

  StringRef getArgument() const override { return step.name; }
  StringRef getDescription() const override { return step.summary; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registerDialects(registry);
  }

  void runOnOperation() override {
    for (func::FuncOp function : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (failed(step.run(function, selector())))
        return signalPassFailure();
  }

private:
  const Step &step;
  std::function<kernel::Selector &()> selector;
};

} // namespace

std::vector<std::string> pipelinePhases() {
  std::vector<std::string> phases = {"import", "shapes", "simplify", "precision"};
  for (const Step &step : kDeviceSteps)
    if (phases.back() != step.phase)
      phases.push_back(step.phase.str());
  return phases;
}

LogicalResult runPhase(StringRef phase, ModuleOp module, const PipelineOptions &options) {
  PassManager passes(module.getContext());
  if (phase == "shapes")
    passes.addNestedPass<func::FuncOp>(createShapesPass());
  if (phase == "simplify")
    passes.addNestedPass<func::FuncOp>(createSimplifyPass());
  if (phase == "precision")
    passes.addNestedPass<func::FuncOp>(
        createPrecisionPass({.fp16 = options.fp16, .keepFp32 = llvm::to_vector(options.keepFp32)}));
  for (const Step &step : kDeviceSteps)
    if (step.phase == phase)
      passes.addPass(std::make_unique<DevicePass>(
          step, [&]() -> kernel::Selector & { return *options.selector; }));
  return passes.run(module);
}

void registerPasses(std::function<kernel::Selector &()> selector) {
  registerGraphPasses();
  for (const Step &step : kDeviceSteps)
    registerPass([&step, selector] { return std::make_unique<DevicePass>(step, selector); });
}

void registerDialects(DialectRegistry &registry) {
  registry.insert<graph::GraphDialect, kernel::KernelDialect, program::ProgramDialect,
                  func::FuncDialect, arith::ArithDialect, math::MathDialect, scf::SCFDialect>();
}

} // namespace nnc
