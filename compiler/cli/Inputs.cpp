#include "compiler/cli/Inputs.h"

#include "compiler/data/Npy.h"
#include "compiler/file/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace nnc::cli {

void Inputs::declare(Flags &flags) {
  flags.add("input", "NAME=FILE", &arguments,
            "A .npy, PNG or JPEG file, or raw bytes in a .bin file; repeatable");
}

std::pair<StringRef, StringRef> splitArgument(StringRef argument,
                                              const std::vector<nnc_tensor> *tensors) {
  StringRef longest;
  for (const nnc_tensor &tensor : tensors ? ArrayRef(*tensors) : ArrayRef<nnc_tensor>())
    if (argument.starts_with(tensor.name + std::string("=")) &&
        StringRef(tensor.name).size() > longest.size())
      longest = tensor.name;
  if (!longest.empty())
    return {longest, argument.substr(longest.size() + 1)};
  if (!argument.contains('=') || sys::fs::exists(argument))
    return {"", argument};
  return argument.split('=');
}

Error Inputs::read(const std::vector<nnc_tensor> *tensors) {
  for (StringRef argument : arguments) {
    auto [name, path] = splitArgument(argument, tensors);
    if (path.empty())
      return usageError("-" + flag + " takes the form NAME=FILE, not '" + argument + "'");
    auto [entry, isNew] = sources.try_emplace(name.str(), Source{path.str(), {}});
    if (!isNew)
      return usageError(name.empty() ? "give each input its name: -" + flag + " NAME=FILE"
                                     : "-" + flag + " gives '" + name.str() + "' twice");
    Expected<std::unique_ptr<MemoryBuffer>> file = readFile(path);
    if (!file)
      return file.takeError();

    auto &data = entry->second.data;
    StringRef contents = (*file)->getBuffer();
    if (path.ends_with_insensitive(".bin") || path.ends_with_insensitive(".raw"))
      data = RawBytes(contents.begin(), contents.end());
    else if (!isPicture(contents) && !isNpy(contents))
      return fileError(path, "this is not a .npy, PNG or JPEG file\n"
                             "  note: a file of raw bytes must be named *.bin");
    else if (Error error = isNpy(contents) ? parseNpy(**file).moveInto(data)
                                           : decodePicture(**file).moveInto(data))
      return error;
  }
  return Error::success();
}

Error Inputs::matchNames(ArrayRef<nnc_tensor> tensors) {
  if (tensors.size() == 1 && sources.size() == 1 && sources.contains("")) {
    auto node = sources.extract("");
    node.key() = tensors[0].name;
    sources.insert(std::move(node));
  }
  std::vector<std::string> names;
  for (const nnc_tensor &tensor : tensors)
    names.emplace_back(tensor.name);
  for (const auto &[name, source] : sources)
    if (!is_contained(names, name))
      return usageError(
          (name.empty() ? "'" + source.path + "' needs a name: -" + flag + " NAME=FILE"
                        : "the model has no input '" + name + "'") +
          "\n  note: " + (names.empty() ? "it takes none" : "it takes " + join(names, ", ")));
  return Error::success();
}

Error Inputs::requireAll(ArrayRef<nnc_tensor> tensors) const {
  for (const nnc_tensor &tensor : tensors)
    if (!sources.contains(tensor.name))
      return usageError(Twine("input '") + tensor.name + "' has no value\n  note: it is " +
                        describeTensor(tensor.type, shapeOf(tensor)) + "; add -" + flag + " " +
                        tensor.name + "=FILE");
  return Error::success();
}

Shapes Inputs::arrayShapes() const {
  Shapes shapes;
  for (const auto &[name, source] : sources)
    if (const auto *array = std::get_if<Array>(&source.data); array && !name.empty())
      shapes[name] = array->shape;
  return shapes;
}

std::optional<nnc_size> Inputs::pictureSize(const nnc_variant &variant) const {
  ArrayRef tensors(variant.inputs, variant.input_count);
  const nnc_tensor *tiled = find_if(tensors, [](auto &each) { return each.tile_axes != nullptr; });
  if (tiled == tensors.end() || !sources.contains(tiled->name))
    return std::nullopt;
  auto size = [](int64_t width, int64_t height) {
    return nnc_size{static_cast<uint32_t>(width), static_cast<uint32_t>(height)};
  };
  const auto &data = sources.at(tiled->name).data;
  if (const auto *picture = std::get_if<Picture>(&data))
    return size(picture->width, picture->height);
  if (const auto *array = std::get_if<Array>(&data); array && array->shape.size() == tiled->rank)
    return size(array->shape[tiled->tile_axes[1].axis], array->shape[tiled->tile_axes[0].axis]);
  return std::nullopt;
}

static std::optional<PictureLayout> layoutFor(const Picture &picture, const nnc_tensor &tensor) {
  for (PictureLayout layout : pictureLayouts(tensor.type, shapeOf(tensor)))
    if (layout.width == picture.width && layout.height == picture.height &&
        (layout.channelsLast || !tensor.picture))
      return layout;
  return std::nullopt;
}

bool Inputs::Source::fits(const nnc_tensor &tensor) const {
  if (const auto *picture = std::get_if<Picture>(&data))
    return layoutFor(*picture, tensor).has_value();
  if (const auto *array = std::get_if<Array>(&data))
    return array->type == npyTypeFor(tensor.type) && shapeOf(tensor).equals(array->shape);
  return std::get<RawBytes>(data).size() == tensor.bytes;
}

std::string Inputs::Source::describe() const {
  if (const auto *picture = std::get_if<Picture>(&data))
    return formatv("a picture {0} wide and {1} high", picture->width, picture->height);
  if (const auto *array = std::get_if<Array>(&data))
    return describeTensor(array->type, array->shape);
  return formatv("{0} bytes", std::get<RawBytes>(data).size());
}

Expected<Shapes> Inputs::chooseShapes(std::span<const nnc_variant> variants) const {
  const Source *misfit = nullptr;
  StringRef misfitName;
  std::vector<std::string> accepted;
  for (const nnc_variant &variant : variants) {
    Shapes shapes;
    for (const nnc_tensor &tensor : ArrayRef(variant.inputs, variant.input_count)) {
      auto source = sources.find(tensor.name);
      if (source == sources.end())
        continue;
      if (source->second.fits(tensor)) {
        shapes[tensor.name] = shapeOf(tensor);
      } else if (!misfit || misfit == &source->second) {
        misfit = &source->second;
        misfitName = tensor.name;
        if (std::string form = describeTensor(tensor.type, shapeOf(tensor));
            !is_contained(accepted, form))
          accepted.push_back(form);
      }
    }
    if (shapes.size() == sources.size())
      return shapes;
  }
  std::string notes = "\n  note: convert the file, or compile for another shape with -shape";
  if (const auto *picture = std::get_if<Picture>(&misfit->data))
    notes +=
        formatv("\n  note: to resize it on the GPU, compile with: -picture {0}=rgb,size={1}x{2}",
                misfitName, picture->width, picture->height);
  return fileError(misfit->path, "the file holds " + misfit->describe() + ", and input '" +
                                     misfitName + "' takes " + join(accepted, " or ") + notes);
}

Expected<std::optional<Array>> Inputs::take(const nnc_tensor &tensor) {
  auto source = sources.find(tensor.name);
  if (source == sources.end())
    return std::nullopt;
  auto &data = source->second.data;
  if (auto *array = std::get_if<Array>(&data)) {
    adoptBitPatterns(*array, tensor.type);
    return std::move(*array);
  }
  if (auto *bytes = std::get_if<RawBytes>(&data))
    return Array{tensor.type, shapeOf(tensor), std::move(*bytes)};

  const Picture &picture = std::get<Picture>(data);
  PictureLayout layout = layoutFor(picture, tensor).value();
  if (!coding.suits(layout.channels))
    return usageError("-scale and -bias take one value, or one for each of the " +
                      Twine(layout.channels) + " channels of '" + tensor.name + "'");
  pictureLayout = pictureLayout.value_or(layout);
  return toArray(picture, tensor, layout, tensor.picture ? codingOf(tensor.picture) : coding);
}

} // namespace nnc::cli
