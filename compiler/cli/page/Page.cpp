#include "compiler/cli/page/Page.h"

#include "compiler/cli/Description.h"
#include "compiler/file/Files.h"
#include "compiler/profiles/Profiles.h"
#include "passes/kernel/Peaks.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace nnc::cli {
namespace {

constexpr StringLiteral kTemplate =
#include "compiler/cli/Page.inc"
    ;

/// A measured program has the roof of the GPU that ran it, whatever profile it was compiled for.
void writePeaks(json::OStream &json, const format::Variant &variant, const Measurements *measured) {
  auto write = [&](double flops, double matrixFlops, double bytes) {
    json.attributeObject("peaks", [&] {
      writeRounded(json, "flops", flops);
      writeRounded(json, "matrix_flops", matrixFlops);
      writeRounded(json, "bytes", bytes);
    });
  };
  if (measured) {
    kernel::Peaks peaks = kernel::peaksOf(nativeProfile(measured->device));
    write(peaks.flops, peaks.matrixFlops, peaks.bytes);
  } else if (const format::Peaks *peaks = variant.peaks()) {
    write(peaks->flops(), peaks->matrix_flops(), peaks->bytes());
  }
}

void writeData(json::OStream &json, const runtime::ProgramFile &file, size_t index,
               const Measurements *measured) {
  const runtime::Variant &variant = file.variant(index);
  json.attribute("variant", index);
  writeVariant(json, file, index);
  writePeaks(json, *variant.stored, measured);
  if (measured) {
    json.attribute("device", describeDevice(measured->device));
    writeRounded(json, "host_to_host_us", measured->hostToHost);
    writeRounded(json, "device_us", measured->onDevice);
  }
  json.attributeArray("dispatches", [&] {
    for (auto [number, dispatch] : enumerate(variant.dispatches))
      json.object([&] {
        writeDispatch(json, *dispatch, *variant.stored);
        writeBindings(json, *dispatch);
        json.attribute("fused", describeFusion(*dispatch));
        // Only the matrix kernels pin their subgroups.
        json.attribute(
            "matrix", file.description().modules()->Get(dispatch->module_())->subgroup_size() != 0);
        writeRounded(json, "us", measured ? measured->alone[number] : dispatch->estimated_us());
        if (measured)
          json.attribute("share_us", measured->shares[number]);
      });
  });
}

} // namespace

Error writePage(StringRef path, StringRef model, const runtime::ProgramFile &file, size_t variant,
                const Measurements *measured) {
  std::string data;
  raw_string_ostream stream(data);
  json::OStream json(stream);
  json.object([&] {
    json.attribute("model", jsonText(sys::path::filename(model)));
    writeData(json, file, variant, measured);
  });
  return writeFile(path, [&](raw_ostream &out) {
    auto [before, after] = kTemplate.split("DATA");
    out << before;
    // Without a '<', nothing in a name can end the element that holds it.
    for (char c : data)
      c == '<' ? out << "\\u003c" : out << c;
    out << after;
  });
}

} // namespace nnc::cli
