#include "compiler/cli/Report.h"

#include "compiler/data/Elements.h"
#include "runtime/core/Handles.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace nnc::cli {

static std::string validUtf8(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

std::string printable(StringRef text) {
  std::string result = validUtf8(text);
  for (char &c : result)
    if (isASCII(c) && !isPrint(c))
      c = '?';
  return result;
}

json::Value jsonText(StringRef text) { return validUtf8(text); }

void printJson(function_ref<void(json::OStream &)> fields) {
  json::OStream json(outs(), /*IndentSize=*/2);
  json.object([&] { fields(json); });
  outs() << '\n';
}

void writeRounded(json::OStream &json, StringRef key, double value) {
  json.attributeBegin(key);
  json.rawValue(std::isfinite(value) ? formatv("{0:F3}", value).str() : "null");
  json.attributeEnd();
}

void writeTensor(json::OStream &json, const nnc_tensor &tensor) {
  json.attribute("name", jsonText(tensor.name));
  json.attribute("dtype", nnc_type_name(tensor.type));
  json.attribute("shape", json::Array(shapeOf(tensor)));
  if (tensor.picture)
    json.attribute("format", tensor.picture);
  if (tensor.tile_axes)
    json.attributeArray("tile_axes", [&] {
      for (auto [axis, step, begin, end] : ArrayRef(tensor.tile_axes, 2))
        json.value(
            json::Object{{"axis", axis}, {"step", step}, {"clean", json::Array{begin, end}}});
    });
}

void writeLimits(json::OStream &json, const nnc_limits &limits) {
  json.attribute("vendor", limits.vendor);
  json.attribute("apple_family", limits.apple_family);
  json.attribute("workgroup_threads", limits.workgroup_threads);
  json.attribute("shared_memory_bytes", limits.shared_memory_bytes);
  json.attribute("storage_buffers", limits.storage_buffers);
  json.attribute("binding_range_bytes", limits.binding_range_bytes);
  json.attribute("offset_alignment", limits.offset_alignment);
  json.attribute("workgroups_per_axis", limits.workgroups_per_axis);
  json.attribute("subgroup_size", limits.subgroup_size);
  json.attribute("pinned_subgroups", limits.pinned_subgroups);
  json::Object matrix{{"m", limits.matrix_m}, {"n", limits.matrix_n}, {"k", limits.matrix_k}};
  json.attribute("matrix", limits.matrix_m ? json::Value(std::move(matrix)) : nullptr);
}

const char *kindName(nnc_device_kind kind) {
  constexpr const char *names[] = {"discrete", "integrated", "other", "software"};
  return names[kind];
}

std::string describeDevice(const nnc_device_info &device) {
  return formatv("{0} ({1})", printable(device.name), kindName(device.kind));
}

std::string describeBytes(uint64_t bytes) {
  if (bytes < 1024)
    return formatv("{0} bytes", bytes);
  double kib = static_cast<double>(bytes) / 1024;
  return kib < 1024 ? formatv("{0:F1} KiB", kib).str() : formatv("{0:F1} MiB", kib / 1024).str();
}

const runtime::ProgramFile &contentsOf(const File &file) { return *file.get()->file; }

} // namespace nnc::cli
