// Device profiles: the built-in ones, users' JSON files, and the GPU at hand.
#pragma once

#include "dialects/kernel/Profile.h"
#include "nnc/nnc.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace nnc {

/// `source` is a built-in profile's name, the path of a JSON file, or "native" for the best GPU.
llvm::Expected<Profile> loadProfile(llvm::StringRef source);

/// In the order of their names.
const std::vector<Profile> &builtinProfiles();

/// The device's own limits, with the estimates of the built-in profile for its vendor.
Profile nativeProfile(const nnc_device_info &device);

/// Text that `loadProfile` reads back.
std::string profileToJson(const Profile &profile);

} // namespace nnc
