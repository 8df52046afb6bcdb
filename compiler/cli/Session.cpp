#include "compiler/cli/Session.h"

#include "compiler/data/Npy.h"
#include "compiler/file/FileNames.h"
#include "compiler/file/Files.h"
#include "compiler/profiles/Profiles.h"

using namespace llvm;

namespace nnc::cli {

void Session::declare(Flags &flags) {
  flags.addModel("A .nnc file, or an .onnx file to compile for the GPU at hand");
  files.declare(flags);
  flags.add("output-scale", "X[,X,X]", &outputCoding.scale, "As -scale, for output pictures");
  flags.add("output-bias", "X[,X,X]", &outputCoding.bias, "As -bias, for output pictures");
  flags.add("seed", "N", &seed, "The seed of all that is random; 0 by default");
  flags.addGpu(gpu);
  flags.addOutput("cache", cache, "Keep the driver's pipelines in this file");
  flags.add("poison", "", &poison, "Fill the arena and outputs with NaN bits before each run");
  compileFlags.declare(flags);
}

template <class T, class... Arguments>
void Session::make(StringRef name, std::optional<T> &object, Arguments &&...arguments) {
  Stopwatch watch;
  object.emplace(std::forward<Arguments>(arguments)...);
  loadTimes.emplace_back(name, watch.microseconds() / 1000);
}

Error Session::compileModel(StringRef model) {
  if (Error error = files.read(nullptr))
    return error;
  if (Error error = compileFlags.options(model, files.arrayShapes()).moveInto(options))
    return error;
  make("device", device, nnc_device_options{gpu});
  compileFlags.defaultTo(*device, options);
  if (options.profiles.empty() && compilesForThisGpu) {
    options.profiles = {nativeProfile(device->info())};
    // Emulated matrix units are slower than none, and their kernels take minutes to load.
    if (device->info().kind == NNC_DEVICE_SOFTWARE && options.forcedKernels.empty())
      options.profiles[0].matrix.reset();
  }

  if (Error error = compileToMemory(options).moveInto(compiled))
    return error;
  make("file", file, compiled->getBufferStart(), compiled->getBufferSize());
  return Error::success();
}

Expected<Shapes> Session::chooseShapes() {
  Expected<Shapes> exact = files.chooseShapes(file->variants());
  if (exact || !allowTiles || !files.pictureSize(file->variants()[0]))
    return exact;
  consumeError(exact.takeError());

  // If no variant's tiles can cover the picture, the last one's exception says why.
  for (const nnc_variant &variant : file->variants()) {
    try {
      enlarged.emplace(variant, files.pictureSize(variant).value_or(nnc_size{}));
      break;
    } catch (const Exception &) {
      if (&variant == &file->variants().back())
        throw;
    }
  }
  Expected<Shapes> shapes = files.chooseShapes({&enlarged->whole, 1});
  for (const nnc_tensor &tensor : ArrayRef(enlarged->tile.inputs, enlarged->tile.input_count))
    if (shapes && shapes->contains(tensor.name))
      (*shapes)[tensor.name] = shapeOf(tensor);
  return shapes;
}

Error Session::load(StringRef model, Missing missing) {
  files.coding = compileFlags.coding;
  bool isOnnx = model.ends_with_insensitive(".onnx");
  if (!isOnnx && compileFlags.anyGiven())
    return usageError("the compiler's flags need an .onnx file, and '" + model + "' is not one");
  if (!isOnnx)
    make("file", file, model.str());
  else if (Error error = compileModel(model))
    return error;

  const std::vector<nnc_tensor> &tensors = contentsOf(*file).variant(0).inputs;
  if (Error error = isOnnx ? Error::success() : files.read(&tensors))
    return error;
  if (Error error = files.matchNames(tensors))
    return error;
  Expected<Shapes> shapes = chooseShapes();
  if (!shapes)
    return shapes.takeError();
  std::vector<nnc_input_shape> wanted;
  for (const auto &[name, shape] : *shapes)
    wanted.push_back({name.c_str(), shape.size(), shape.data()});
  if (Error error = missing == Missing::Refuse ? files.requireAll(tensors) : Error::success())
    return error;

  if (!device)
    make("device", device, nnc_device_options{gpu});
  make("program", program, *device, *file,
       nnc_program_options{.shapes = wanted.data(),
                           .shape_count = wanted.size(),
                           .cache_path = cache.empty() ? nullptr : cache.c_str()});
  make("context", context, *program, nnc_context_options{.poison = poison});
  context->seed(seed);
  return prepareTensors();
}

Error Session::prepareTensors() {
  for (const nnc_tensor &tensor : ArrayRef(variant().inputs, variant().input_count)) {
    Expected<std::optional<Array>> given = files.take(tensor);
    if (!given)
      return given.takeError();
    inputs.push_back(*given ? std::move(**given) : randomLike(tensor, seed + inputs.size()));
    inputViews.push_back(in(inputs.back().bytes));
  }
  for (const nnc_tensor &tensor : outputTensors())
    outputViews.push_back(out(outputs.emplace_back(zerosLike(tensor)).bytes));
  return Error::success();
}

/// Short sides are taken for what they usually are: the axes of boxes, scores and the like.
static std::optional<PictureLayout> layoutToSave(const Array &output, PictureLayout input) {
  constexpr int64_t leastSide = 5;
  for (PictureLayout layout : pictureLayouts(output.type, output.shape))
    if (std::min(layout.width, layout.height) >= leastSide &&
        (output.shape.size() == 4 || layout.channels == input.channels))
      return layout;
  return std::nullopt;
}

Expected<std::vector<Session::SavedOutput>> Session::saveOutputs(StringRef folder) const {
  if (Error error = createFolder(folder))
    return error;
  FileNames names(folder);
  std::vector<SavedOutput> saved;
  for (auto [tensor, output] : zip(outputTensors(), outputs)) {
    std::string stem = names.stemFor(tensor.name);
    saved.push_back({stem + ".npy", ""});
    if (Error error = writeNpy(saved.back().file, output))
      return error;
    std::optional<PictureLayout> layout =
        files.pictureLayout ? layoutToSave(output, *files.pictureLayout) : std::nullopt;
    if (tensor.picture && tensor.shape[2] != 2)
      layout = {tensor.shape[1], tensor.shape[0], tensor.shape[2], /*channelsLast=*/true};
    if (!layout)
      continue;

    // An output with the input's channels is likely in its range too. A mask is not.
    PixelCoding coding = outputCoding;
    if (coding.scale.empty() && coding.bias.empty() && files.pictureLayout &&
        layout->channels == files.pictureLayout->channels)
      coding = files.coding;
    coding.bgr = files.coding.bgr;
    if (tensor.picture)
      coding = codingOf(tensor.picture);
    if (!coding.suits(layout->channels))
      return usageError("-output-scale and -output-bias take one value, or one for each of the " +
                        Twine(layout->channels) + " channels of '" + tensor.name + "'");
    saved.back().picture = stem + ".png";
    if (Error error = writePng(saved.back().picture, output, *layout, coding))
      return error;
  }
  return saved;
}

void Session::writeOutputs(json::OStream &json, ArrayRef<SavedOutput> saved) const {
  json.attributeArray("outputs", [&] {
    for (auto [tensor, paths] : zip(outputTensors(), saved))
      json.object([&] {
        writeTensor(json, tensor);
        json.attribute("file", jsonText(paths.file));
        if (!paths.picture.empty())
          json.attribute("picture", jsonText(paths.picture));
      });
  });
}

} // namespace nnc::cli
