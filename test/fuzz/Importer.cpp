// Any bytes either become a valid module, or are refused with a message.
#include "compiler/onnx/Import.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/FileUtilities.h"

#include <fstream>

using namespace mlir;

/// MLIR and protobuf are not instrumented. Their headers, which are, would mark memory as unused
/// that their libraries then hand out.
extern "C" [[gnu::used, gnu::visibility("default")]] const char *__asan_default_options() {
  return "allow_user_poisoning=0:detect_container_overflow=0:malloc_context_size=8";
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  SmallString<128> path;
  if (llvm::sys::fs::createTemporaryFile("nnc-fuzz", "onnx", path))
    std::abort();
  llvm::FileRemover remover(path);
  std::ofstream(path.c_str(), std::ios::binary).write(data, static_cast<std::streamsize>(size));
  auto model = nnc::OnnxModel::open(path);
  if (!model) {
    consumeError(model.takeError());
    return 0;
  }

  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  bool explained = false;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    explained |= diagnostic.getSeverity() == DiagnosticSeverity::Error;
  });
  if (!(*model)->import(context, {.narrowFloat64 = true}) && !explained)
    std::abort();
  return 0;
}
