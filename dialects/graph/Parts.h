// Finding the parts of a module, of a body and of a location.
#pragma once

#include "dialects/graph/Graph.h"
#include "mlir/IR/BuiltinOps.h"

namespace nnc::graph {

/// The one function of an imported model.
inline mlir::func::FuncOp mainOf(mlir::ModuleOp module) {
  return *module.getOps<mlir::func::FuncOp>().begin();
}

/// The model's name for an argument of that function.
inline llvm::StringRef inputName(mlir::BlockArgument input) {
  auto main = mlir::cast<mlir::func::FuncOp>(input.getOwner()->getParentOp());
  return main.getArgAttrOfType<mlir::StringAttr>(input.getArgNumber(), kNameAttribute);
}

inline bool isReturned(mlir::Value value) {
  return llvm::any_of(value.getUsers(), llvm::IsaPred<mlir::func::ReturnOp>);
}

/// The scalar or the tensor that a body yields.
inline mlir::Value yieldedBy(mlir::Block &body) { return body.getTerminator()->getOperand(0); }
inline mlir::Value yieldedBy(mlir::Operation *op) { return yieldedBy(op->getRegion(0).front()); }

/// The names of the model's nodes that went into `op`, earliest first.
inline llvm::SmallVector<llvm::StringRef> nodeNames(mlir::Operation *op) {
  llvm::SmallVector<llvm::StringRef> names;
  op->getLoc()->walk([&](mlir::Location location) {
    if (auto name = mlir::dyn_cast<mlir::NameLoc>(location))
      names.push_back(name.getName());
    return mlir::WalkResult::advance();
  });
  return names;
}

} // namespace nnc::graph
