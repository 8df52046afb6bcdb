// A back end that runs no kernels, and aborts if a command reaches outside its buffer. The linker
// takes it before it looks for one in the runtime's archive.
#include "runtime/core/Backend.h"
#include "runtime/core/Failure.h"

#include <cstdlib>

namespace nnc::runtime {
namespace {

struct HostBuffer : Buffer {
  std::vector<std::byte> bytes;
};

void check(const Range &range) {
  size_t size = static_cast<const HostBuffer &>(*range.buffer).bytes.size();
  if (range.size == 0 || range.offset > size || range.size > size - range.offset)
    std::abort();
}

struct HostRecording : Recording {
  void submit() override {}
  bool wait(std::chrono::nanoseconds) override { return true; }
  std::vector<double> intervals() override { return std::vector<double>(timestamps - 1); }
  size_t timestamps = 0;
};

struct HostPipelineBuilder : PipelineBuilder {
  std::unique_ptr<Pipeline> build(const format::Module &, uint32_t) override {
    return std::make_unique<Pipeline>();
  }
  std::vector<std::byte> cache() override { return {}; }
};

struct HostDevice : Device {
  std::shared_ptr<Buffer> createBuffer(uint64_t bytes, Memory memory) override {
    if (bytes == 0)
      std::abort();
    if (bytes > 1 << 20)
      fail(NNC_ERROR_MEMORY, "the device is out of memory");
    auto buffer = std::make_shared<HostBuffer>();
    buffer->bytes.resize(bytes);
    buffer->mapped = memory == Memory::Device ? nullptr : buffer->bytes.data();
    return buffer;
  }

  std::unique_ptr<PipelineBuilder> createPipelineBuilder(Bytes) override {
    return std::make_unique<HostPipelineBuilder>();
  }

  std::unique_ptr<Recording> record(Commands commands) override {
    auto recording = std::make_unique<HostRecording>();
    for (const Command &each : commands) {
      recording->timestamps += std::holds_alternative<command::Timestamp>(each);
      if (const auto *dispatch = std::get_if<command::Dispatch>(&each)) {
        if (!dispatch->pipeline)
          std::abort();
        for (const Range &binding : dispatch->bindings)
          check(binding);
      } else if (const auto *copy = std::get_if<command::Copy>(&each)) {
        check(copy->from.slice(0, copy->to.size));
        check(copy->to);
      } else if (const auto *fill = std::get_if<command::Fill>(&each)) {
        check(fill->range);
      }
    }
    return recording;
  }
};

} // namespace

std::vector<nnc_device_info> listDevices() { return {createDevice(0)->capabilities.info}; }

std::shared_ptr<Device> createDevice(size_t) {
  auto device = std::make_shared<HostDevice>();
  Capabilities &has = device->capabilities;
  has.info.kind = NNC_DEVICE_SOFTWARE;
  has.matrices = {{16, 16, 16}};
  has.minSubgroupSize = has.maxSubgroupSize = 32;
  nnc_limits &limits = has.info.limits;
  limits.workgroup_threads = limits.pinned_subgroups = limits.shared_memory_bytes = UINT32_MAX;
  limits.storage_buffers = limits.workgroups_per_axis = UINT32_MAX;
  limits.binding_range_bytes = UINT32_MAX;
  limits.offset_alignment = 4;
  return device;
}

} // namespace nnc::runtime
