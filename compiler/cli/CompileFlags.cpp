#include "compiler/cli/CompileFlags.h"

#include "compiler/data/Npy.h"
#include "compiler/profiles/Profiles.h"
#include "runtime/core/Handles.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace nnc::cli {

void CompileFlags::declare(Flags &flags) {
  flags.addChoice("target", {"vulkan", "metal"}, given.target,
                  "The GPU API; by default vulkan, or that of the GPU at hand");
  flags.addChoice("precision", {"fp32", "fp16"}, given.precision,
                  "By default, never less than the model states");
  flags.add("keep-fp32", "NODE", &given.keptFp32,
            "Keep this node and its inputs in fp32; repeatable");
  given.samples.declare(flags);
  flags.add("scale", "X[,X,X]", &coding.scale, "Multiply a picture's 0..1 samples by this");
  flags.add("bias", "X[,X,X]", &coding.bias, "Then add this");
  flags.add("bgr", "", &coding.bgr, "The model's pictures have blue first");
  flags.add("shape", "NAME=1x3x224x224", &given.shapes,
            "An input's shape; naming an input again starts another variant");
  flags.add("const", "NAME=FILE.npy", &given.constants, "Fix an input's value; repeatable");
  flags.add("output", "NAME", &given.outputs, "Cut the graph at this tensor; repeatable");
  flags.add("picture", "NAME=FORMAT,...", &given.pictures,
            "Convert an input from a picture, or an output to one, on the GPU; repeatable");
  flags.add("tiled", "", &given.tiled,
            "Let the program run on any larger picture, in tiles of its shape");
  flags.add("device", "PROFILE", &given.devices,
            "A built-in profile, a JSON file or native; repeatable");
  flags.add("tuning", "FILE", &given.tuning, "Use the records that `nnc tune` wrote");
  flags.add("force", "KERNEL", &given.forced, "Use this kernel wherever it is legal; repeatable");
}

static std::optional<std::vector<int64_t>> parseShape(StringRef text) {
  std::vector<int64_t> shape;
  if (text == "scalar")
    return shape;
  SmallVector<StringRef> sizes;
  text.split(sizes, text.contains(',') ? ',' : 'x');
  for (StringRef size : sizes)
    if (!to_integer(size, shape.emplace_back(), 10) || shape.back() < 0)
      return std::nullopt;
  return shape;
}

/// A round ends where a name comes again. The next keeps the shapes that it does not give.
static Error addShapeRounds(ArrayRef<std::string> shapes, std::vector<ImportOptions> &rounds) {
  StringSet<> named;
  for (StringRef flag : shapes) {
    auto [name, text] = flag.rsplit('=');
    std::optional<std::vector<int64_t>> shape = parseShape(text);
    if (name.empty() || !shape)
      return usageError("-shape takes the form NAME=1x3x224x224, not '" + flag + "'");
    if (named.contains(name)) {
      named.clear();
      rounds.push_back(rounds.back());
    }
    named.insert(name);
    rounds.back().shapes[name.str()] = *shape;
  }
  return Error::success();
}

Expected<CompileOptions> CompileFlags::options(StringRef model, const Shapes &usualShapes) const {
  CompileOptions result;
  result.modelPath = model;
  result.target = given.target == "metal" ? Target::Metal : Target::Vulkan;
  result.fp16 = given.precision == "fp16";
  result.keepFp32 = given.keptFp32;
  result.tuningPath = given.tuning;
  result.forcedKernels = given.forced;
  result.tiled = given.tiled;
  for (StringRef flag : given.pictures)
    if (Error error = parsePicture(flag).moveInto(result.pictures.emplace_back()))
      return usageError("-picture " + flag + ": " + toString(std::move(error)));

  ImportOptions &first = result.imports.front();
  first.outputs = given.outputs;
  first.narrowFloat64 = !given.precision.empty();
  for (StringRef flag : given.constants) {
    auto [name, path] = flag.split('=');
    if (name.empty() || path.empty())
      return usageError("-const takes the form NAME=FILE.npy, not '" + flag + "'");
    if (double number = 0; to_float(path, number))
      return usageError("-const takes a .npy file, not the number " + path +
                        "\n  note: write one in Python with: numpy.save('value.npy', " + path +
                        ")");
    if (first.constants.contains(name.str()))
      return usageError("-const gives '" + name + "' twice");
    if (Error error = readNpy(path).moveInto(first.constants[name.str()]))
      return error;
  }
  if (Error error = addShapeRounds(given.shapes, result.imports))
    return error;
  for (ImportOptions &import : result.imports)
    import.shapes.insert(usualShapes.begin(), usualShapes.end());
  for (StringRef device : given.devices)
    if (Error error = loadProfile(device).moveInto(result.profiles.emplace_back()))
      return error;
  if (Error error = given.samples.apply(result, coding))
    return error;
  return result;
}

std::vector<std::string> CompileFlags::files() const {
  std::vector<std::string> paths = given.samples.files();
  for (StringRef flag : given.constants)
    paths.emplace_back(flag.split('=').second);
  for (const std::string &device : given.devices)
    if (device != "native" &&
        none_of(builtinProfiles(), [&](const Profile &each) { return each.name == device; }))
      paths.push_back(device);
  if (!given.tuning.empty())
    paths.push_back(given.tuning);
  return paths;
}

void CompileFlags::defaultTo(const Device &device, CompileOptions &options) const {
  if (given.target.empty() && device.get()->device->capabilities.target == format::Target::Metal)
    options.target = Target::Metal;
}

} // namespace nnc::cli
