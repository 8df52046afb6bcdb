#include "compiler/file/FileNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace nnc {

std::string FileNames::stemFor(StringRef name) {
  std::string safe = name.take_front(100).str();
  for (char &c : safe)
    if (!isAlnum(c) && c != '-' && c != '.')
      c = '_';
  // Such a name would be hidden, look like an option, or open a device on Windows.
  static const Regex special("^($|[-.]|(con|prn|aux|nul|(com|lpt)[0-9])($|\\.))",
                             Regex::IgnoreCase);
  if (special.match(safe))
    safe.insert(0, "_");

  std::string unique = safe;
  while (!taken.insert(StringRef(unique).lower()).second)
    unique = unique == safe ? safe + "_" + utostr(taken.size()) : unique + "_";
  SmallString<128> path(folder);
  sys::path::append(path, unique);
  return std::string(path);
}

} // namespace nnc
