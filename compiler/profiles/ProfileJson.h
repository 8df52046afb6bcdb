// Reads the JSON form of a profile.
#pragma once

#include "compiler/profiles/Profiles.h"

namespace nnc {

/// The JSON files of compiler/profiles, by name.
const std::map<std::string, llvm::StringRef> &builtinTexts();

/// Absent keys keep the values of the built-in profile that `base` names, or else of `portable`.
/// `path` names the text in errors.
llvm::Expected<Profile> parseProfile(llvm::StringRef text, llvm::StringRef path);

} // namespace nnc
