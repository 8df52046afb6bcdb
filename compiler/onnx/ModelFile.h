// Reads an ONNX file and its external weights.
#pragma once

#include "compiler/onnx/Import.h"
#include "dialects/graph/HostTensor.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

#include <onnx/onnx_pb.h>

namespace nnc::importer {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

class ModelFile : public OnnxModel {
public:
  static llvm::Expected<std::unique_ptr<ModelFile>> read(llvm::StringRef path);

  mlir::OwningOpRef<mlir::ModuleOp> import(mlir::MLIRContext &context,
                                           const ImportOptions &options) const override;
  std::vector<std::string> files() const override { return paths; }

  /// A view where the tensor holds raw bytes, which `owner` or else this model keeps alive.
  llvm::Expected<HostTensor> load(mlir::MLIRContext *context, const onnx::TensorProto &tensor,
                                  std::shared_ptr<const void> owner) const;

  onnx::ModelProto proto;

private:
  llvm::Error parse();
  llvm::Error mapWeights(const onnx::GraphProto &graph);
  llvm::Error mapWeights(const Nodes &nodes);
  llvm::Error mapWeights(const onnx::TensorProto &tensor);
  llvm::Expected<llvm::StringRef> mapFile(llvm::StringRef location);

  /// The model's own comes first.
  std::vector<std::string> paths;
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> mappedFiles;
  llvm::DenseMap<const onnx::TensorProto *, llvm::StringRef> externalBytes;
};

/// The type of a tensor, or why nnc cannot hold it: a phrase such as "has rank 40".
llvm::Expected<mlir::RankedTensorType> checkedType(mlir::MLIRContext *context, int64_t onnxType,
                                                   llvm::ArrayRef<int64_t> shape);

} // namespace nnc::importer
