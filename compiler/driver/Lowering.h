// One variant of a model on its way from ONNX to a program.
#pragma once

#include "compiler/driver/Interface.h"
#include "compiler/file/ProgramWriter.h"
#include "passes/kernel/Selector.h"

namespace nnc {

/// Each has a context of its own, so several can work at once. An error's text is ready to print.
class Lowering {
public:
  Lowering(const OnnxModel &model, const CompileOptions &options, const ImportOptions &import);

  /// Runs the phases that are still to do, up to and including `lastPhase`. Those after
  /// "precision" need `selector`.
  llvm::Error runThrough(llvm::StringRef lastPhase, kernel::Selector *selector = nullptr);

  /// Runs all remaining phases, and adds the variant to `writer`.
  llvm::Error write(kernel::Selector &selector, ProgramWriter &writer);

  mlir::ModuleOp getModule() { return *module; }
  /// Until the phase "program".
  mlir::func::FuncOp getMain() { return graph::mainOf(*module); }

  /// The errors that have been emitted about the module.
  llvm::Error failure();

private:
  /// Fills `kept`, and returns its names.
  std::vector<std::string> findKeptNodes();

  const OnnxModel &model;
  const CompileOptions &options;
  const ImportOptions &import;
  size_t phasesDone = 0;
  std::string messages;
  Interface ports;
  std::vector<format::KeptNodeT> kept;
  mlir::MLIRContext context;
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

} // namespace nnc
