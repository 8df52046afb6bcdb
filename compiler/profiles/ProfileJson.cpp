#include "compiler/profiles/ProfileJson.h"

#include "compiler/file/Json.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace nnc {
namespace {

/// A whole number with bounds.
struct Count {
  int64_t &value;
  int64_t least, most;
  bool powerOfTwo = false;
};

/// A PCI vendor ID, which people know in hexadecimal.
struct Vendor {
  int64_t &value;
};

/// The one list of keys, for reading and for writing.
template <class Visit>
void forEachField(Profile &profile, Visit visit) {
  visit("name", profile.name);
  visit("description", profile.description);
  visit("vendor", Vendor{profile.vendor});
  visit("apple_family", Count{profile.appleFamily, 0, 99});
  visit("workgroup_threads", Count{profile.workgroupThreads, 128, 1 << 16});
  visit("shared_memory_bytes", Count{profile.sharedMemoryBytes, 16384, 1 << 24});
  visit("storage_buffers", Count{profile.storageBuffers, 4, UINT32_MAX});
  visit("binding_range_bytes", Count{profile.bindingRangeBytes, 256, UINT32_MAX});
  visit("offset_alignment", Count{profile.offsetAlignment, 4, 256, true});
  visit("workgroups_per_axis", Count{profile.workgroupsPerAxis, 1, UINT32_MAX});
  visit("subgroup_size", Count{profile.subgroupSize, 1, 128, true});
  visit("matrix", profile.matrix);
  visit("typical_of_vendor", Vendor{profile.typicalOfVendor});
  visit("compute_units", Count{profile.computeUnits, 1, 1 << 16});
  visit("clock_ghz", profile.clockGhz);
  visit("lanes_per_unit", profile.lanesPerUnit);
  visit("memory_gb_per_second", profile.memoryGbPerSecond);
  visit("dispatch_microseconds", profile.dispatchMicroseconds);
  visit("precise_ratio", profile.preciseRatio);
  visit("stage_weights", profile.stageWeights);
  visit("winograd", profile.winograd);
  visit("block_channels", profile.blockChannels);
  visit("prefer_tiles", profile.preferTiles);
  visit("cost_factors", profile.costFactors);
}

// Each `read` returns what the value should have been, or nothing if it was right.

std::string read(const Json &json, std::string &field) {
  if (!json.is_string())
    return "a string";
  field = json;
  return "";
}

std::string read(const Json &json, bool &field) {
  if (!json.is_boolean())
    return "true or false";
  field = json;
  return "";
}

std::string read(const Json &json, double &field) {
  if (!json.is_number() || json <= 0)
    return "a number above zero";
  field = json;
  return "";
}

std::string read(const Json &json, Count field) {
  if (json.is_number_integer() && json >= field.least && json <= field.most) {
    field.value = json;
    if (!field.powerOfTwo || isPowerOf2_64(field.value))
      return "";
  }
  return (Twine(field.powerOfTwo ? "a power of two" : "a whole number") + " from " +
          Twine(field.least) + " to " + Twine(field.most))
      .str();
}

std::string read(const Json &json, Vendor field) {
  uint32_t id = 0;
  if (!to_integer(json.is_string() ? json.get<std::string>() : json.dump(), id))
    return R"(a PCI vendor ID, such as "0x10DE")";
  field.value = id;
  return "";
}

std::string read(const Json &json, std::optional<MatrixShape> &field) {
  field.reset();
  if (json.is_null())
    return "";
  MatrixShape &shape = field.emplace();
  auto side = [&](const char *key, int64_t &value) {
    return json.contains(key) && read(json[key], Count{value, 4, 128, true}).empty();
  };
  if (json.size() == 3 && side("m", shape.m) && side("n", shape.n) && side("k", shape.k))
    return "";
  return R"(null, or powers of two in the form {"m": 16, "n": 16, "k": 16})";
}

std::string read(const Json &json, std::map<std::string, double> &field) {
  if (!json.is_object())
    return "an object of numbers";
  for (const auto &[key, factor] : json.items()) {
    if (!factor.is_number() || factor < 0)
      return "an object of numbers that are not negative, and '" + key + "' is not one";
    field[key] = factor;
  }
  return "";
}

Json write(const auto &field) { return field; }
Json write(Count field) { return field.value; }
Json write(Vendor field) { return "0x" + utohexstr(field.value); }
Json write(const std::optional<MatrixShape> &shape) {
  return shape ? Json{{"m", shape->m}, {"n", shape->n}, {"k", shape->k}} : Json();
}

} // namespace

const std::map<std::string, StringRef> &builtinTexts() {
  static const std::map<std::string, StringRef> texts = {
#include "compiler/profiles/Builtin.inc"
  };
  return texts;
}

Expected<Profile> parseProfile(StringRef text, StringRef path) {
  Json json;
  if (Error error = parseJson(text, path).moveInto(json))
    return error;
  if (!json.is_object())
    return fileError(path, "a profile is a JSON object; `nnc devices -profile desktop` prints one");

  Profile profile;
  if (json.contains("base")) {
    auto base =
        builtinTexts().find(json["base"].is_string() ? json["base"].get<std::string>() : "");
    if (base == builtinTexts().end())
      return fileError(path,
                       "'base' must be one of " + join(make_first_range(builtinTexts()), ", "));
    profile = cantFail(parseProfile(base->second, base->first));
  }
  profile.name = sys::path::stem(path);
  profile.description.clear();
  std::vector<std::string> keys = {"base"}, problems;
  forEachField(profile, [&](const char *key, auto &&field) {
    keys.emplace_back(key);
    if (std::string wanted = json.contains(key) ? read(json[key], field) : ""; !wanted.empty())
      problems.push_back("'" + keys.back() + "' must be " + wanted);
  });
  std::string note;
  for (const auto &[key, value] : json.items())
    if (!is_contained(keys, key)) {
      problems.push_back("unknown key '" + key + "'");
      note = "\n  note: the keys are " + join(keys, ", ");
    }
  if (!problems.empty())
    return fileError(path, join(problems, "; ") + note);
  return profile;
}

std::string profileToJson(const Profile &profile) {
  Profile copy = profile;
  Json json;
  forEachField(copy, [&](const char *key, const auto &field) { json[key] = write(field); });
  return json.dump(2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + "\n";
}

} // namespace nnc
