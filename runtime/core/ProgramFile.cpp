#include "runtime/core/ProgramFile.h"

#include "runtime/core/Failure.h"
#include "runtime/format/Checksum.h"
#include "runtime/format/Header.h"
#include "runtime/format/PixelFormats.h"

#include <algorithm>
#include <cinttypes>

namespace nnc::runtime {

using format::Header;
using format::Space;

/// Far above any device's memory, and far enough below 2^64 that sums of sizes cannot wrap.
constexpr uint64_t maxBytes = std::min<uint64_t>(uint64_t{1} << 40, SIZE_MAX / 2);

static bool fitsIn(uint64_t offset, uint64_t size, uint64_t total) {
  return offset <= total && size <= total - offset;
}

/// The FlatBuffers verifier only sees that a vector's length is aligned, to four bytes.
template <class T>
static bool isAligned(const flatbuffers::Vector<T> &vector) {
  return vector.empty() ||
         reinterpret_cast<uintptr_t>(vector.Data()) % alignof(std::remove_pointer_t<T>) == 0;
}

std::string shapeText(std::span<const int64_t> shape) {
  std::string result;
  for (int64_t size : shape)
    result += text("%s%" PRId64, result.empty() ? "" : "x", size);
  return shape.empty() ? "scalar" : result;
}

/// The stated requirements, raised to cover what the dispatches are seen to use.
static nnc_limits needsOf(const Variant &variant, const format::Program &program) {
  const format::Requirements &stated = *variant.stored->requirements();
  nnc_limits needs = {.vendor = stated.vendor(),
                      .workgroup_threads = stated.workgroup_threads(),
                      .shared_memory_bytes = stated.shared_memory_bytes(),
                      .storage_buffers = stated.storage_buffers(),
                      .binding_range_bytes = stated.binding_range_bytes(),
                      .subgroup_size = stated.subgroup_size(),
                      .apple_family = stated.apple_family()};
  if (const format::MatrixShape *matrix = stated.matrix()) {
    needs.matrix_m = matrix->m();
    needs.matrix_n = matrix->n();
    needs.matrix_k = matrix->k();
  }
  uint64_t offsetBits = stated.offset_alignment() | 256;
  for (const format::Dispatch *dispatch : variant.dispatches) {
    const format::Module &module = *program.modules()->Get(dispatch->module_());
    const format::Extent &threads = *module.workgroup(), &groups = *dispatch->groups();
    uint32_t threadCount = threads.x() * threads.y() * threads.z();
    needs.workgroup_threads = std::max(needs.workgroup_threads, threadCount);
    if (uint32_t pinned = module.subgroup_size())
      needs.pinned_subgroups = std::max(needs.pinned_subgroups, threadCount / pinned);
    needs.workgroups_per_axis =
        std::max({needs.workgroups_per_axis, groups.x(), groups.y(), groups.z()});
    needs.storage_buffers = std::max(needs.storage_buffers, dispatch->bindings()->size());
    needs.subgroup_size = std::max(needs.subgroup_size, module.subgroup_size());
    for (const format::Binding *binding : *dispatch->bindings()) {
      needs.binding_range_bytes = std::max(needs.binding_range_bytes, binding->size());
      offsetBits |= binding->offset();
    }
  }
  needs.offset_alignment = 1U << std::countr_zero(offsetBits);
  return needs;
}

ProgramFile::ProgramFile(Mapping mapping, std::string name)
    : mapping(std::move(mapping)), fileName(std::move(name)) {
  readContainer();
  checkModulesAndWeights();
  expect(!program->variants()->empty(), "it has no variant");
  // Summaries point into the variants.
  variants.reserve(program->variants()->size());
  for (const format::Variant *stored : *program->variants())
    readVariant(*stored);
}

Bytes ProgramFile::weights(uint32_t index) const {
  const format::Blob &blob = *program->weights()->Get(index);
  return data.subspan(blob.offset(), blob.size());
}

void ProgramFile::refuse(const std::string &reason) const {
  fail(NNC_ERROR_FILE, text("%s: %s", fileName.c_str(), reason.c_str()));
}

void ProgramFile::expect(bool condition, const char *problem) const {
  if (!condition)
    refuse(text("the file is damaged: %s; compile or copy it again", problem));
}

void ProgramFile::readContainer() {
  Bytes bytes = mapping.bytes;
  std::string_view start(reinterpret_cast<const char *>(bytes.data()), bytes.size());
  if (start.starts_with("version https://git-lfs"))
    refuse("this is a Git LFS pointer; fetch the file with `git lfs pull`");
  if (!start.starts_with({Header::expectedMagic.data(), Header::expectedMagic.size()}))
    refuse("this is not an nnc program; make one with `nnc compile`");
  expect(bytes.size() >= sizeof(Header), "it is cut short");

  Header header;
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.version != Header::currentVersion)
    refuse(text("the file has format version %" PRIu64 ", and this runtime reads version %" PRIu64
                "; compile the model with the same release of nnc",
                header.version, Header::currentVersion));
  expect(bytes.size() >= header.fileBytes, "it is cut short");
  expect(bytes.size() == header.fileBytes, "it has extra bytes at its end");
  Bytes body = bytes.subspan(sizeof header);
  fileChecksum = format::Checksum()
                     .add(body.data(), body.size())
                     .add(&header, offsetof(Header, checksum))
                     .value();
  expect(fileChecksum == header.checksum, "its checksum is wrong");

  expect(header.descriptionOffset >= sizeof header && header.descriptionOffset < bytes.size() &&
             header.descriptionOffset % format::sectionAlignment == 0 &&
             bytes.size() - header.descriptionOffset < FLATBUFFERS_MAX_BUFFER_SIZE,
         "its description is out of place");
  data = body.first(header.descriptionOffset - sizeof header);
  Bytes description = body.subspan(data.size());
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t *>(description.data()),
                                 description.size());
  expect(format::VerifyProgramBuffer(verifier), "its description is malformed");
  program = format::GetProgram(description.data());
}

void ProgramFile::checkModulesAndWeights() const {
  expect(program->target() <= format::Target::MAX, "its target is unknown");
  for (const format::Module *module : *program->modules()) {
    const format::Extent &threads = *module->workgroup();
    for (uint32_t side : {threads.x(), threads.y(), threads.z()})
      expect(side >= 1 && side <= 1024, "a workgroup's size is impossible");
    // No profile states a limit for this axis, and Vulkan guarantees no more.
    expect(threads.z() <= 64, "a workgroup is more than 64 threads deep");
  }
  expect(isAligned(*program->weights()), "its list of weights is misaligned");
  for (const format::Blob *blob : *program->weights())
    expect(fitsIn(blob->offset(), blob->size(), data.size()), "weights lie outside the file");
}

nnc_tensor ProgramFile::readTensor(const format::Tensor &stored) const {
  uint64_t bits = nnc_type_bits(stored.type());
  expect(bits != 0, "a tensor's type is unknown");
  const flatbuffers::Vector<int64_t> &shape = *stored.shape();
  expect(isAligned(shape), "a shape is misaligned");
  for (int64_t size : shape) {
    expect(size == 0 || (size > 0 && bits <= maxBytes * 8 / size), "a tensor's size is impossible");
    bits *= size;
  }
  nnc_tensor tensor = {stored.name()->c_str(), static_cast<nnc_type>(stored.type()), shape.size(),
                       shape.empty() ? nullptr : shape.data(), static_cast<size_t>((bits + 7) / 8)};
  if (stored.picture()) {
    const format::PixelFormat *pixels = format::findPixelFormat(stored.picture()->string_view());
    expect(pixels && tensor.rank == 3 && shape[2] == std::ssize(pixels->samples) &&
               nnc_type_bits(tensor.type) == pixels->bits,
           "a picture does not have its format");
    tensor.picture = pixels->name;
  }
  if (stored.tile_axes()) {
    static_assert(sizeof(nnc_tile_axis) == sizeof(format::TileAxis));
    tensor.tile_axes = reinterpret_cast<const nnc_tile_axis *>(stored.tile_axes()->Data());
    expect(stored.tile_axes()->size() == 2 &&
               tensor.tile_axes[0].axis != tensor.tile_axes[1].axis &&
               nnc_type_bits(tensor.type) >= 8 && tensor.bytes > 0,
           "a tensor cannot be a tile");
    for (auto [axis, step, begin, end] : std::span(tensor.tile_axes, 2))
      expect(axis < tensor.rank && step > 0 && begin < end && step <= end - begin &&
                 end <= shape[axis],
             "a tile's margins are impossible");
  }
  return tensor;
}

/// Zero for memory that does not exist.
uint64_t ProgramFile::spaceBytes(const Variant &variant, const format::Binding &binding) const {
  uint32_t index = binding.index();
  switch (binding.space()) {
  case Space::Weights:
    return index < program->weights()->size() ? weights(index).size() : 0;
  case Space::Arena:
    return variant.stored->arena_bytes();
  case Space::Input:
    return index < variant.inputs.size() ? paddedBytes(variant.inputs[index]) : 0;
  case Space::Output:
    return index < variant.outputs.size() ? paddedBytes(variant.outputs[index]) : 0;
  case Space::Seed:
    return sizeof(Seed);
  case Space::Fault:
    return index < variant.faultCount ? sizeof(uint32_t) : 0;
  }
  return 0;
}

void ProgramFile::readVariant(const format::Variant &stored) {
  Variant &variant = variants.emplace_back();
  variant.stored = &stored;
  variant.faultCount = stored.faults() ? stored.faults()->size() : 0;
  expect(stored.arena_bytes() <= maxBytes, "the arena's size is impossible");
  for (const format::Tensor *tensor : *stored.inputs())
    variant.inputs.push_back(readTensor(*tensor));
  for (const format::Tensor *tensor : *stored.outputs())
    variant.outputs.push_back(readTensor(*tensor));
  for (const format::Segment *segment : *stored.segments())
    for (const format::Dispatch *dispatch : *segment->dispatches())
      variant.dispatches.push_back(dispatch);

  std::vector<bool> bound(program->weights()->size());
  for (const format::Dispatch *dispatch : variant.dispatches) {
    expect(dispatch->module_() < program->modules()->size(), "a dispatch has no module");
    expect(isAligned(*dispatch->bindings()), "bindings are misaligned");
    for (const format::Binding *binding : *dispatch->bindings()) {
      Space space = binding->space();
      expect(binding->size() > 0 &&
                 fitsIn(binding->offset(), binding->size(), spaceBytes(variant, *binding)),
             "a binding lies outside its memory");
      expect(!binding->written() || space == Space::Arena || space == Space::Output ||
                 space == Space::Fault,
             "a dispatch writes to read-only memory");
      if (space == Space::Weights)
        bound[binding->index()] = true;
      variant.usesSeed |= space == Space::Seed;
    }
  }
  uint64_t weightBytes = 0;
  for (uint32_t index = 0; index < bound.size(); ++index)
    if (bound[index]) {
      variant.weights.push_back(index);
      weightBytes += weights(index).size();
    }

  variantSummaries.push_back({.index = variants.size() - 1,
                              .profile = stored.profile()->c_str(),
                              .needs = needsOf(variant, *program),
                              .inputs = variant.inputs.data(),
                              .input_count = variant.inputs.size(),
                              .outputs = variant.outputs.data(),
                              .output_count = variant.outputs.size(),
                              .dispatch_count = variant.dispatches.size(),
                              .arena_bytes = stored.arena_bytes(),
                              .weight_bytes = weightBytes});
}

} // namespace nnc::runtime
