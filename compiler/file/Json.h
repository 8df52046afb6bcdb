// JSON as people edit it, for profiles and tuning files.
#pragma once

#include "compiler/file/Files.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

namespace nnc {

using Json = nlohmann::ordered_json;

/// Allows comments, and takes 16.0 for 16. A key that an object has twice is an error.
inline llvm::Expected<Json> parseJson(llvm::StringRef text, llvm::StringRef path) {
  // Copying and printing recurse, so values far deeper than any file's are dropped.
  constexpr int deepest = 8;
  std::set<std::string> keys[deepest + 1];
  std::optional<std::string> repeated;
  auto visit = [&](int depth, Json::parse_event_t event, Json &value) {
    if (depth >= deepest)
      return false;
    if (event == Json::parse_event_t::object_start)
      keys[depth + 1].clear();
    if (event == Json::parse_event_t::key && !keys[depth].insert(value.get<std::string>()).second)
      repeated = value.get<std::string>();
    if (double number = value.is_number_float() ? value.get<double>() : NAN;
        number == std::trunc(number) && std::abs(number) < 0x1p53)
      value = static_cast<int64_t>(number);
    return true;
  };
  try {
    Json json = Json::parse(text.begin(), text.end(), visit, /*allow_exceptions=*/true,
                            /*ignore_comments=*/true);
    if (repeated)
      return fileError(path, "the key '" + *repeated + "' is given twice");
    return json;
  } catch (const Json::exception &error) {
    return fileError(path, "this is not JSON: " + llvm::StringRef(error.what()).split("] ").second);
  }
}

} // namespace nnc
