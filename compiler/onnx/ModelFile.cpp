#include "compiler/onnx/ModelFile.h"

#include "compiler/onnx/ElementTypes.h"
#include "dialects/graph/Builder.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace nnc::importer {
namespace {

template <typename... Arguments>
Error problem(const char *format, Arguments &&...arguments) {
  return createStringError(formatv(format, std::forward<Arguments>(arguments)...).str());
}

Error checkNotLfsPointer(StringRef bytes, StringRef subject) {
  if (!bytes.starts_with("version https://git-lfs"))
    return Error::success();
  return problem("{0} is a Git LFS pointer, which only stands in for the data\n"
                 "  note: fetch the data with: git lfs pull",
                 subject);
}

struct Signature {
  size_t offset;
  StringLiteral magic;
  StringLiteral format;
};

constexpr Signature kOtherFormats[] = {
    {0, "PK\x03\x04", "a ZIP archive, such as a PyTorch or Keras checkpoint"},
    {0, "\x80\x02", "a Python pickle, such as a PyTorch checkpoint"},
    {0, "\x80\x04", "a Python pickle, such as a PyTorch checkpoint"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model"},
    {4, "TFL3", "a TensorFlow Lite model"},
    {4, "ORTM", "a model in ONNX Runtime's own format"},
    {0, "GGUF", "a GGUF model"},
    {8, "{\"", "a safetensors file"},
    {0, "7767517", "an ncnn model"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "\x1f\x8b", "a gzip archive"},
    {0, "\x89PNG", "a PNG picture"},
    {0, "\xff\xd8\xff", "a JPEG picture"},
    {0, "<", "a web page or other markup"},
    {0, "{", "a JSON file"},
};

Error explainUnreadable(StringRef bytes) {
  if (bytes.empty())
    return problem("the file is empty");
  if (Error error = checkNotLfsPointer(bytes, "the file"))
    return error;
  for (const Signature &signature : kOtherFormats)
    if (bytes.substr(signature.offset).starts_with(signature.magic))
      return problem("the file is {0}, not an ONNX model\n  note: export the model to ONNX first",
                     signature.format);
  return problem("the file is not an ONNX model, or is damaged or cut off\n"
                 "  note: export or download it again");
}

/// Only a regular file: reading a pipe or a device might never end.
ErrorOr<std::unique_ptr<MemoryBuffer>> mapRegularFile(const Twine &path) {
  sys::fs::file_status status;
  if (std::error_code error = sys::fs::status(path, status))
    return error;
  if (!sys::fs::is_regular_file(status))
    return make_error_code(sys::fs::is_directory(status) ? std::errc::is_a_directory
                                                         : std::errc::not_supported);
  return MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
}

bool isInside(StringRef file, StringRef folder) {
  for (StringRef path = file; !path.empty(); path = sys::path::parent_path(path))
    if (path == folder)
      return true;
  return false;
}

template <typename Field>
StringRef bytesOf(const Field &field) {
  return {reinterpret_cast<const char *>(field.data()), field.size() * sizeof(*field.data())};
}

/// The low `width` bytes of each value, which is how the typed fields hold narrower types.
template <typename Field>
std::string narrowed(const Field &field, size_t width) {
  std::string bytes;
  for (uint64_t value : field)
    for (size_t byte = 0; byte < width; ++byte)
      bytes.push_back(static_cast<char>(value >> (8 * byte)));
  return bytes;
}

} // namespace

Expected<std::unique_ptr<ModelFile>> ModelFile::read(StringRef path) {
  auto model = std::make_unique<ModelFile>();
  model->paths.push_back(path.str());
  if (Error error = model->parse())
    return problem("{0}: error: {1}", path, toString(std::move(error)));
  return model;
}

Error ModelFile::parse() {
  auto file = mapRegularFile(paths[0]);
  if (!file)
    return problem("cannot read the file: {0}", file.getError().message());
  StringRef bytes = (*file)->getBuffer();
  if (bytes.size() > std::numeric_limits<int>::max())
    return problem("the file is over 2 GB, which no ONNX file can be\n"
                   "  note: save the model with its weights as external data");
  if (!proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || !proto.has_graph())
    return explainUnreadable(bytes);
  for (const onnx::FunctionProto &function : proto.functions())
    if (Error error = mapWeights(function.node()))
      return error;
  return mapWeights(proto.graph());
}

Error ModelFile::mapWeights(const onnx::GraphProto &graph) {
  for (const onnx::TensorProto &tensor : graph.initializer())
    if (Error error = mapWeights(tensor))
      return error;
  return mapWeights(graph.node());
}

Error ModelFile::mapWeights(const Nodes &nodes) {
  for (const onnx::NodeProto &node : nodes)
    for (const onnx::AttributeProto &attribute : node.attribute())
      if (Error error = attribute.has_g() ? mapWeights(attribute.g()) : mapWeights(attribute.t()))
        return error;
  return Error::success();
}

Error ModelFile::mapWeights(const onnx::TensorProto &tensor) {
  if (tensor.data_location() != onnx::TensorProto::EXTERNAL)
    return Error::success();
  StringMap<StringRef> fields;
  for (const onnx::StringStringEntryProto &entry : tensor.external_data())
    fields[entry.key()] = entry.value();
  Expected<StringRef> file = mapFile(fields["location"]);
  if (!file)
    return file.takeError();

  uint64_t offset = 0;
  uint64_t length = 0;
  if ((fields.contains("offset") && fields["offset"].getAsInteger(10, offset)) ||
      (fields.contains("length") && fields["length"].getAsInteger(10, length)) ||
      offset > file->size() || length > file->size() - offset)
    return problem("weight '{0}' lies outside '{1}', which has {2} bytes\n"
                   "  note: that file may be cut off, or belong to another model",
                   tensor.name(), fields["location"], file->size());
  externalBytes[&tensor] = file->substr(offset, length ? length : StringRef::npos);
  return Error::success();
}

Expected<StringRef> ModelFile::mapFile(StringRef location) {
  std::unique_ptr<MemoryBuffer> &buffer = mappedFiles[location];
  if (buffer)
    return buffer->getBuffer();
  auto outside = [&] {
    return problem("the external weights '{0}' are outside the model's folder\n"
                   "  note: save the model again, with its weights beside it",
                   location);
  };
  auto unreadable = [&](std::error_code error) {
    return problem("cannot read the external weights '{0}': {1}\n"
                   "  note: keep that file in the model's folder",
                   location, error.message());
  };
  if (sys::path::has_root_path(location) ||
      is_contained(make_range(sys::path::begin(location), sys::path::end(location)), ".."))
    return outside();

  SmallString<256> path = sys::path::parent_path(paths[0]);
  SmallString<256> folder, model, target;
  std::error_code error = sys::fs::real_path(path.empty() ? StringRef(".") : path.str(), folder);
  sys::path::append(path, location);
  error = error ? error : sys::fs::real_path(paths[0], model);
  error = error ? error : sys::fs::real_path(path, target);
  if (error)
    return unreadable(error);
  // Download caches link a model and its weights into one store, so that folder counts too.
  if (!isInside(target, folder) && !isInside(target, sys::path::parent_path(model)))
    return outside();

  auto file = mapRegularFile(target);
  if (!file)
    return unreadable(file.getError());
  if (Error pointer = checkNotLfsPointer((*file)->getBuffer(), ("'" + location + "'").str()))
    return pointer;
  paths.emplace_back(path);
  buffer = std::move(*file);
  return buffer->getBuffer();
}

Expected<HostTensor> ModelFile::load(mlir::MLIRContext *context, const onnx::TensorProto &tensor,
                                     std::shared_ptr<const void> owner) const {
  Expected<mlir::RankedTensorType> type =
      checkedType(context, tensor.data_type(), Shape(tensor.dims().begin(), tensor.dims().end()));
  if (!type)
    return type.takeError();
  size_t size = byteSize(*type);

  StringRef bytes;
  if (auto external = externalBytes.find(&tensor); external != externalBytes.end())
    bytes = external->second.take_front(size);
  else if (!tensor.raw_data().empty())
    bytes = tensor.raw_data();
  else if (type->getElementType().isF32())
    bytes = bytesOf(tensor.float_data());
  else if (type->getElementType().isF64())
    bytes = bytesOf(tensor.double_data());
  else if (type->getElementType().isSignlessInteger(64))
    bytes = bytesOf(tensor.int64_data());
  else {
    size_t width = divideCeil(storageBits(type->getElementType()), 8);
    auto packed = std::make_shared<std::string>(tensor.uint64_data().empty()
                                                    ? narrowed(tensor.int32_data(), width)
                                                    : narrowed(tensor.uint64_data(), width));
    bytes = *packed;
    owner = packed;
  }
  if (bytes.size() != size)
    return problem("holds {0} bytes, but its shape needs {1}", bytes.size(), size);
  return HostTensor(*type, {bytes.data(), bytes.size()}, std::move(owner));
}

Expected<mlir::RankedTensorType> checkedType(mlir::MLIRContext *context, int64_t onnxType,
                                             ArrayRef<int64_t> shape) {
  mlir::Type element = elementTypeFor(context, onnxType);
  if (!element)
    return problem("has elements of type {0}, which nnc does not support", typeName(onnxType));
  if (shape.size() > graph::kMaxRank)
    return problem("has rank {0}, and the limit is {1}", shape.size(), graph::kMaxRank);
  if (!graph::Builder::fits(shape))
    return problem("has the shape {0:$[x]}, and the limit is {1} elements", iterator_range(shape),
                   graph::kMaxElements);
  return mlir::RankedTensorType::get(shape, element);
}

} // namespace nnc::importer

Expected<std::unique_ptr<nnc::OnnxModel>> nnc::OnnxModel::open(StringRef path) {
  return importer::ModelFile::read(path);
}
