// Concatenations that memory planning can do.
#pragma once

#include "dialects/kernel/Kernel.h"
#include "dialects/kernel/Profile.h"

namespace nnc::kernel {

/// Makes joins of those that it can, and narrows the rest to what one kernel can read.
void joinConcats(mlir::func::FuncOp function, const Profile &profile);

} // namespace nnc::kernel
