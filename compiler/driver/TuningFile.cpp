#include "compiler/driver/TuningFile.h"

#include "compiler/file/Json.h"
#include "llvm/ADT/StringExtras.h"

namespace nnc {

using llvm::SmallVector;
using llvm::StringRef;

constexpr int kVersion = 1;

static void require(bool condition, const llvm::Twine &problem) {
  if (!condition)
    throw std::invalid_argument(problem.str());
}

static void checkKeys(const Json &object, std::initializer_list<llvm::StringRef> known) {
  std::string keys = llvm::join(known, ", ");
  require(object.is_object(), "expected an object with the keys " + keys);
  for (const auto &[key, value] : object.items())
    require(llvm::is_contained(known, key),
            "unknown key '" + key + "'\n  note: the keys here are " + keys);
}

static const Json &field(const Json &object, const char *key, bool (Json::*hasType)() const,
                         const char *type) {
  require(object.contains(key), llvm::Twine("the key '") + key + "' is missing");
  require((object[key].*hasType)(), llvm::Twine("'") + key + "' must be " + type);
  return object[key];
}

/// Text that nnc could not have written would match no layer, and so be ignored in silence.
static SmallVector<StringRef> wordsOf(const Json &record, const char *key) {
  StringRef text = field(record, key, &Json::is_string, "a string").get_ref<const std::string &>();
  SmallVector<StringRef> words;
  llvm::SplitString(text, words);
  for (StringRef word : words)
    require(llvm::all_of(word, llvm::isPrint) && !llvm::isUpper(word[0]) && !word.ends_with("."),
            llvm::Twine("'") + key + "' cannot hold '" + word +
                "'\n  note: copy it as `nnc inspect -json` or `nnc compile -emit candidates` "
                "prints it");
  return words;
}

static void addRecord(TuningFile &tuning, const Json &json) {
  checkKeys(json, {"profile", "layer", "kernel", "settings", "microseconds", "trials"});
  std::string layer = llvm::join(wordsOf(json, "layer"), " ");
  require(!layer.empty(), "'layer' is empty");
  SmallVector<StringRef> settings = wordsOf(json, "settings");
  llvm::sort(settings);
  TuningRecord record = {llvm::join(wordsOf(json, "kernel"), " "), llvm::join(settings, " "),
                         field(json, "microseconds", &Json::is_number, "a number")};
  require(record.microseconds >= 0, "'microseconds' is negative");
  if (json.contains("trials"))
    record.trials = field(json, "trials", &Json::is_number_integer, "a whole number");
  tuning[field(json, "profile", &Json::is_string, "a string")][layer] = record;
}

llvm::Expected<TuningFile> readTuningFile(llvm::StringRef path) {
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  llvm::Expected<Json> root = parseJson((*file)->getBuffer(), path);
  if (!root)
    return root.takeError();
  std::string place;
  try {
    checkKeys(*root, {"version", "records"});
    const Json &version = field(*root, "version", &Json::is_number, "a number");
    require(version == kVersion, "it has version " + version.dump() +
                                     ", which this nnc does not read\n  note: update nnc");
    TuningFile tuning;
    for (int number = 0; const Json &record : field(*root, "records", &Json::is_array, "a list")) {
      place = "record " + std::to_string(++number) + ": ";
      addRecord(tuning, record);
    }
    return tuning;
  } catch (const std::invalid_argument &error) {
    return fileError(path, place + error.what());
  }
}

llvm::Error writeTuningFile(llvm::StringRef path, const TuningFile &tuning) {
  // One record to a line keeps diffs small.
  return writeFile(path, [&](llvm::raw_ostream &out) {
    out << "{\"version\": " << kVersion << ", \"records\": [\n";
    llvm::ListSeparator comma(",\n");
    for (const auto &[profile, records] : tuning)
      for (const auto &[layer, record] : records)
        out << comma
            << Json{{"profile", profile},
                    {"layer", layer},
                    {"kernel", record.kernel},
                    {"settings", record.settings},
                    {"microseconds", std::round(record.microseconds * 100) / 100},
                    {"trials", record.trials}}
                   .dump();
    out << "\n]}\n";
  });
}

} // namespace nnc
