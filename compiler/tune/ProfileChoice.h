// Which profile to tune when the user names none.
#pragma once

#include "dialects/kernel/Profile.h"
#include "nnc/nnc.hpp"

namespace nnc {

/// The built-in profile for the device's vendor, or else the best general one that it can run.
Profile builtinProfileFor(const Device &device);

} // namespace nnc
