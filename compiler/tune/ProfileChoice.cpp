#include "compiler/tune/ProfileChoice.h"

#include "compiler/profiles/Profiles.h"
#include "runtime/core/Handles.h"
#include "runtime/core/VariantChoice.h"

namespace nnc {

/// What a program for the profile may need, whatever the sizes of its tensors.
static nnc_limits mostNeededBy(const Profile &profile) {
  auto narrow = [](int64_t value) { return static_cast<uint32_t>(value); };
  nnc_limits needs = {};
  needs.vendor = narrow(profile.vendor);
  needs.apple_family = narrow(profile.appleFamily);
  needs.workgroup_threads = narrow(profile.workgroupThreads);
  needs.shared_memory_bytes = narrow(profile.sharedMemoryBytes);
  needs.storage_buffers = narrow(profile.storageBuffers);
  needs.offset_alignment = narrow(profile.offsetAlignment);
  if (profile.matrix) {
    needs.subgroup_size = narrow(profile.subgroupSize);
    needs.matrix_m = narrow(profile.matrix->m);
    needs.matrix_n = narrow(profile.matrix->n);
    needs.matrix_k = narrow(profile.matrix->k);
  }
  return needs;
}

Profile builtinProfileFor(const Device &device) {
  const runtime::Capabilities &offered = device.get()->device->capabilities;
  auto canRun = [&](const Profile &profile) {
    return runtime::unmetNeed(mostNeededBy(profile), offered).empty();
  };
  for (const Profile &profile : builtinProfiles())
    if (profile.vendor != 0 && canRun(profile))
      return profile;
  auto names = offered.target == format::Target::Metal
                   ? std::vector{"apple-m", "apple-a11", "apple-a9"}
                   : std::vector{"desktop", "desktop-32k", "desktop-scalar", "portable"};
  auto builtin = [](const char *name) { return llvm::cantFail(loadProfile(name)); };
  // The last one serves any GPU.
  return builtin(*std::find_if(names.begin(), names.end() - 1,
                               [&](const char *name) { return canRun(builtin(name)); }));
}

} // namespace nnc
