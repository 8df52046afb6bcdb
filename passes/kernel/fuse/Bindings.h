// What a set of ops needs in order to be one kernel.
#pragma once

#include "dialects/kernel/Kernel.h"
#include "dialects/kernel/Profile.h"

namespace nnc::kernel {

using OpSet = llvm::SetVector<mlir::Operation *>;

/// Bounds the size of a shader, and with it the time to compile one.
inline constexpr size_t kMostOps = 48;

inline bool isConstant(mlir::Value value) {
  return value.getDefiningOp<graph::ConstantOp>() != nullptr;
}

/// Work on constants that was not folded, as its result is larger. It is never stored.
inline bool isDequantizing(mlir::Operation *op) {
  return mlir::isa<graph::ElementwiseOp>(op) && llvm::all_of(op->getOperands(), isConstant);
}

/// A constant that becomes a literal in the shader.
bool isLiteral(mlir::Operation *op);

/// A kernel reads its constants through one binding, except those this large, which get their own.
bool needsOwnBinding(mlir::Type constant, const Profile &profile);

/// A large constant that a `generate` reads, such as an embedding, gets its own binding if one is
/// spare. Its bytes are then the same in every variant, and so are stored once.
bool isTable(mlir::Value constant);

/// The tensors that a kernel of `ops` reads from memory.
llvm::SetVector<mlir::Value> inputsOf(const OpSet &ops);

/// The inputs that other kernels compute for this one alone. Those kernels can write them side by
/// side, so that they take one binding.
llvm::SmallVector<mlir::Value> ownInputsOf(const OpSet &ops, const Profile &profile);

/// How many bindings `inputs` take, if those in `bundle` share one.
int64_t countBindings(llvm::ArrayRef<mlir::Value> inputs, llvm::ArrayRef<mlir::Value> bundle,
                      const Profile &profile);

/// Whether a kernel of `ops` can bind all that it reads and writes.
bool fitsBindings(const OpSet &ops, llvm::ArrayRef<mlir::Value> bundle, const Profile &profile);

bool fitsOneKernel(const OpSet &ops, const Profile &profile);

} // namespace nnc::kernel
