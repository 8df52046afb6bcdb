// Writes a .nnc file.
#pragma once

#include "runtime/format/program_generated.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace nnc {

/// The same calls in the same order give the same bytes. For one thread at a time.
class ProgramWriter {
public:
  /// Takes the next piece of a blob.
  using Append = llvm::function_ref<void(llvm::ArrayRef<char>)>;

  /// `path` stays untouched until `commit` succeeds.
  static llvm::Expected<std::unique_ptr<ProgramWriter>> create(llvm::StringRef path,
                                                               format::Target target);
  ~ProgramWriter();

  format::Target target() const;

  /// Returns the index for Dispatch.module. Equal modules are stored once.
  uint32_t addModule(format::ModuleT module, llvm::StringRef source = {});
  /// A module that was added with this source, which need not be compiled again; or null. Several
  /// threads may ask at once.
  const format::ModuleT *moduleFrom(llvm::StringRef source) const;

  /// Streams a blob to disk, and returns the index for a Binding in Space::Weights. Equal blobs are
  /// stored once. A blob is padded with zeros to a multiple of 16 bytes, and is never empty.
  uint32_t addWeights(llvm::function_ref<void(Append)> produce);
  uint32_t addWeights(llvm::ArrayRef<char> bytes);

  /// Variants come in order of preference.
  void addVariant(format::VariantT variant);
  format::VariantT &lastVariant();

  /// Finishes the file and moves it to its path. Reports any write that failed on the way.
  llvm::Error commit();

private:
  struct State;
  explicit ProgramWriter(std::unique_ptr<State> state);
  std::unique_ptr<State> state;
};

} // namespace nnc
