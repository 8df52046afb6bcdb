// The names of a graph's nodes, and the order in which they are imported.
#pragma once

#include "compiler/onnx/ModelFile.h"
#include "llvm/ADT/StringSet.h"

namespace nnc::importer {

/// A node without a name goes by its first output.
std::string localName(const onnx::NodeProto &node);

/// The nodes that `outputs` need, in the file's order except where it lists a user too early.
/// The tensors in `cuts` are given, so they need no node.
std::vector<int> schedule(const Nodes &nodes, llvm::ArrayRef<llvm::StringRef> outputs,
                          const llvm::StringSet<> &cuts);

/// The names that those nodes read, and `outputs`.
llvm::StringSet<> namesNeeded(const Nodes &nodes, llvm::ArrayRef<llvm::StringRef> outputs,
                              const llvm::StringSet<> &cuts);

} // namespace nnc::importer
