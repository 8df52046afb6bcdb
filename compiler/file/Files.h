// Reading files, and writing them so that they appear whole or not at all.
#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

namespace nnc {

/// "PATH: error: MESSAGE", the form of every error that the command line prints.
llvm::Error fileError(llvm::StringRef path, const llvm::Twine &message);

/// Bytes go to a temporary file beside the path, which is removed on failure or on a signal.
class OutputFile {
public:
  static llvm::Expected<std::unique_ptr<OutputFile>> create(llvm::StringRef path);
  OutputFile(llvm::StringRef path, llvm::StringRef temporary, int descriptor);
  ~OutputFile();

  /// Write errors are kept for `commit` to report.
  llvm::raw_fd_ostream &stream() { return out; }

  /// Cuts the file at the stream's position, and moves it to its path.
  llvm::Error commit();

private:
  std::string path, temporary;
  int descriptor;
  llvm::raw_fd_ostream out;
  bool closed = false;
};

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(llvm::StringRef path);
llvm::Error createFolder(llvm::StringRef path);
llvm::Error writeFile(llvm::StringRef path, llvm::function_ref<void(llvm::raw_ostream &)> write);

/// Calls `use` with the path of an empty file, which is removed afterwards, or on a signal.
llvm::Error withTemporaryFile(llvm::function_ref<llvm::Error(llvm::StringRef)> use);

} // namespace nnc
