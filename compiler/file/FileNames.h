// Turns names into distinct paths that stay in one folder, on any file system.
#pragma once

#include "llvm/ADT/StringSet.h"

namespace nnc {

class FileNames {
public:
  explicit FileNames(llvm::StringRef folder) : folder(folder) {}
  /// A path that lacks only its extension.
  std::string stemFor(llvm::StringRef name);

private:
  std::string folder;
  llvm::StringSet<> taken;
};

} // namespace nnc
