#include "compiler/driver/Lowering.h"

#include "compiler/codegen/Variant.h"
#include "passes/Pipeline.h"
#include "passes/graph/precision/HalfPlan.h"

using namespace mlir;

namespace nnc {

Lowering::Lowering(const OnnxModel &model, const CompileOptions &options,
                   const ImportOptions &import)
    : model(model), options(options), import(import), context(MLIRContext::Threading::DISABLED) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.loadAllAvailableDialects();
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    bool isError = diagnostic.getSeverity() == DiagnosticSeverity::Error;
    llvm::raw_string_ostream errors(messages);
    raw_ostream &out = isError ? static_cast<raw_ostream &>(errors) : llvm::errs();
    out << this->options.modelPath << (isError ? ": error: " : ": warning: ");
    if (auto node = diagnostic.getLocation()->findInstanceOf<NameLoc>())
      out << "node '" << node.getName().strref() << "': ";
    out << diagnostic << '\n';
    for (Diagnostic &note : diagnostic.getNotes())
      out << "  note: " << note << '\n';
  });
}

llvm::Error Lowering::failure() { return llvm::createStringError(StringRef(messages).rtrim()); }

std::vector<std::string> Lowering::findKeptNodes() {
  for (const std::string &name : options.keepFp32)
    kept.push_back({.name = name, .reason = "-keep-fp32 names it"});
  llvm::StringSet<> present = graph::nodeNamesIn(getMain());
  llvm::copy_if(options.keptBySamples, std::back_inserter(kept),
                [&](const format::KeptNodeT &node) { return present.contains(node.name); });
  auto names = llvm::map_range(kept, std::mem_fn(&format::KeptNodeT::name));
  return {names.begin(), names.end()};
}

llvm::Error Lowering::runThrough(StringRef lastPhase, kernel::Selector *selector) {
  std::vector<std::string> phases = pipelinePhases();
  for (size_t last = llvm::find(phases, lastPhase) - phases.begin(); phasesDone <= last;
       ++phasesDone) {
    if (phasesDone == 0)
      module = ports.import(model, context, options, import);
    if (!module)
      return failure();
    PipelineOptions pipeline{selector, options.fp16};
    if (phases[phasesDone] == "precision")
      pipeline.keepFp32 = findKeptNodes();
    if (failed(runPhase(phases[phasesDone], *module, pipeline)))
      return failure();
  }
  return llvm::Error::success();
}

llvm::Error Lowering::write(kernel::Selector &selector, ProgramWriter &writer) {
  if (llvm::Error error = runThrough("program", &selector))
    return error;
  auto variant = *module->getOps<program::VariantOp>().begin();
  if (failed(codegen::writeVariant(variant, selector.profile, writer)))
    return failure();
  ports.describe(writer.lastVariant());
  for (const format::KeptNodeT &node : kept)
    writer.lastVariant().kept_fp32.push_back(std::make_unique<format::KeptNodeT>(node));
  return llvm::Error::success();
}

} // namespace nnc
