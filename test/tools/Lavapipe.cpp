// The software driver of scripts/env: lavapipe, with one function of its LLVM replaced. This
// library links to lavapipe, so the Vulkan loader finds the driver's own entry points through it.
//
// For AMD's processors before Zen 4, LLVM turns each gather into a branch and a load for every
// lane. A tiled kernel then takes four times as long to compile as it does for Skylake.
#include <cstddef>
#include <string_view>

namespace llvm::sys {

struct StringRef {
  const char *data;
  size_t length;
};

[[gnu::visibility("default")]] StringRef getHostCPUName() {
  std::string_view name = __builtin_cpu_supports("x86-64-v3") ? "skylake" : "x86-64";
  return {name.data(), name.size()};
}

} // namespace llvm::sys
