#include "compiler/profiles/Profiles.h"

#include "compiler/file/Files.h"
#include "compiler/profiles/ProfileJson.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace nnc {

const std::vector<Profile> &builtinProfiles() {
  static const std::vector<Profile> profiles = [] {
    ExitOnError orExit;
    std::vector<Profile> parsed;
    for (const auto &[name, text] : builtinTexts())
      parsed.push_back(orExit(parseProfile(text, name)));
    return parsed;
  }();
  return profiles;
}

static const Profile *findBuiltin(function_ref<bool(const Profile &)> wanted) {
  auto found = find_if(builtinProfiles(), wanted);
  return found == builtinProfiles().end() ? nullptr : &*found;
}

static const Profile *findBuiltin(StringRef name) {
  return findBuiltin([&](const Profile &profile) { return profile.name == name; });
}

Profile nativeProfile(const nnc_device_info &device) {
  const nnc_limits &limits = device.limits;
  const Profile *estimates = findBuiltin([&](const Profile &profile) {
    return limits.vendor && profile.typicalOfVendor == limits.vendor;
  });
  if (!estimates)
    estimates = findBuiltin(device.kind == NNC_DEVICE_DISCRETE ? "desktop" : "portable");

  Profile profile = *estimates;
  profile.name = "native";
  profile.description =
      std::string(device.name) + ", with the estimates of the profile '" + estimates->name + "'.";
  profile.vendor = limits.vendor;
  profile.appleFamily = limits.apple_family;
  profile.workgroupThreads = limits.workgroup_threads;
  profile.sharedMemoryBytes = limits.shared_memory_bytes;
  profile.storageBuffers = limits.storage_buffers;
  // Kernels index with signed 32-bit integers, and load 16 bytes at a time.
  profile.bindingRangeBytes = std::min<int64_t>(limits.binding_range_bytes, int64_t{1} << 31);
  profile.offsetAlignment = std::max<int64_t>(limits.offset_alignment, 16);
  profile.workgroupsPerAxis = limits.workgroups_per_axis;
  profile.subgroupSize = limits.subgroup_size;
  profile.matrix.reset();
  if (limits.matrix_m)
    profile.matrix = {limits.matrix_m, limits.matrix_n, limits.matrix_k};
  if (device.compute_units)
    profile.computeUnits = device.compute_units;
  return profile;
}

Expected<Profile> loadProfile(StringRef source) {
  if (source == "native") {
    nnc_device_info best;
    size_t count = 0;
    if (nnc_device_list(&best, 1, &count) != NNC_OK)
      return fileError(source, nnc_last_error());
    if (count == 0)
      return fileError(source, "this machine has no Vulkan 1.1 device; name a built-in profile");
    return nativeProfile(best);
  }
  if (const Profile *builtin = findBuiltin(source))
    return *builtin;

  ErrorOr<std::unique_ptr<MemoryBuffer>> file = MemoryBuffer::getFile(source);
  if (!file)
    return fileError(source, "cannot read the profile: " + file.getError().message() +
                                 "\n  note: the built-in profiles are " +
                                 join(make_first_range(builtinTexts()), ", ") + " and native");
  return parseProfile((*file)->getBuffer(), source);
}

} // namespace nnc
