// What a GPU API provides. Everything else in the runtime is common to all of them.
#pragma once

#include "nnc/nnc.h"
#include "runtime/core/System.h"
#include "runtime/format/program_generated.h"

#include <array>
#include <chrono>
#include <variant>
#include <vector>

namespace nnc::runtime {

enum class Memory {
  Device,
  /// Device memory that the host can write, but not read at any speed. Where there is none left,
  /// it is plain device memory, and unmapped.
  Upload,
  /// Pinned and cached host memory that the device can reach.
  Host,
};

struct Buffer {
  virtual ~Buffer() = default;
  /// Coherent with the device. Null if the host cannot reach it.
  std::byte *mapped = nullptr;
};

struct Range {
  std::shared_ptr<Buffer> buffer;
  uint64_t offset = 0, size = 0;

  explicit operator bool() const { return buffer != nullptr; }
  bool operator==(const Range &) const = default;
  std::byte *data() const { return buffer && buffer->mapped ? buffer->mapped + offset : nullptr; }
  Range slice(uint64_t start, uint64_t bytes) const { return {buffer, offset + start, bytes}; }
};

struct Pipeline {
  virtual ~Pipeline() = default;
};

struct PipelineBuilder {
  virtual ~PipelineBuilder() = default;
  /// Several threads call this at once.
  virtual std::unique_ptr<Pipeline> build(const format::Module &module, uint32_t bindings) = 0;
  /// What would let a later builder skip the work done so far.
  virtual std::vector<std::byte> cache() = 0;
};

namespace command {

struct Dispatch {
  const Pipeline *pipeline;
  format::Extent groups;
  std::vector<Range> bindings;
};

/// Copies `to.size` bytes.
struct Copy {
  Range from, to;
};

struct Fill {
  Range range;
  uint32_t word;
};

/// Later work in the stages `to` waits for, and sees, earlier work in the stages `from`.
struct Barrier {
  enum Stage : uint8_t { Compute = 1, Transfer = 2, Host = 4, Application = 8 };
  unsigned from, to;
};

/// Notes the time at which all earlier commands have finished.
struct Timestamp {};

} // namespace command

using Command = std::variant<command::Dispatch, command::Copy, command::Fill, command::Barrier,
                             command::Timestamp>;
using Commands = std::vector<Command>;

/// Commands ready to submit any number of times, one at a time and without allocating. Submissions
/// to a device finish in order. Destroying a recording waits for it.
struct Recording {
  static constexpr auto forever = std::chrono::nanoseconds::max();

  virtual ~Recording() = default;
  virtual void submit() = 0;
  /// Whether the latest submission finished within the time. A zero timeout only polls. If this
  /// fails, the submission has ended.
  virtual bool wait(std::chrono::nanoseconds timeout) = 0;
  /// The microseconds from each Timestamp of the finished submission to the next.
  virtual std::vector<double> intervals() = 0;
};

struct Capabilities {
  nnc_device_info info = {};
  format::Target target = {};
  std::vector<format::MatrixShape> matrices;
  /// The subgroup sizes that a kernel can pin. Both are zero if it cannot.
  uint32_t minSubgroupSize = 0, maxSubgroupSize = 0;
  /// Whether Memory::Host is the device's own memory, so that copies gain nothing.
  bool unifiedMemory = false;
  /// How much the device can be relied on to allocate at once.
  uint64_t blockBytes = uint64_t{1} << 30;
  /// Changes whenever a pipeline cache would be of no use.
  uint64_t driverKey = 0;
};

/// Safe to call from several threads. It outlives all that it makes.
struct Device {
  virtual ~Device() = default;
  virtual std::shared_ptr<Buffer> createBuffer(uint64_t bytes, Memory memory) = 0;
  /// `cache` is empty, or came from a builder of a device with the same driver key.
  virtual std::unique_ptr<PipelineBuilder> createPipelineBuilder(Bytes cache) = 0;
  virtual std::unique_ptr<Recording> record(Commands commands) = 0;

  Capabilities capabilities;
};

// The back end that the runtime is built with defines these.

/// Best first.
std::vector<nnc_device_info> listDevices();
std::shared_ptr<Device> createDevice(size_t index);

} // namespace nnc::runtime
