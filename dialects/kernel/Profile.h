// What the compiler knows of a GPU. Each profile is a JSON file with these fields.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace nnc {

/// A product of fp16 matrices with fp32 sums that one subgroup computes.
struct MatrixShape {
  int64_t m = 0, n = 0, k = 0;
};

/// The defaults are the `portable` profile: only what Vulkan 1.1 guarantees.
struct Profile {
  std::string name = "portable";
  std::string description;
  /// The PCI vendor ID that a device must have, or 0 for any.
  int64_t vendor = 0;
  /// Under Metal, the N of the earliest MTLGPUFamilyAppleN that a device must be of, or 0 for any.
  int64_t appleFamily = 0;

  // Limits, which no program exceeds.
  int64_t workgroupThreads = 128;
  int64_t sharedMemoryBytes = 16384;
  int64_t storageBuffers = 4;
  int64_t bindingRangeBytes = int64_t{1} << 27;
  int64_t offsetAlignment = 256;
  int64_t workgroupsPerAxis = 65535;

  /// Only the matrix kernels rely on this size, and they pin it.
  int64_t subgroupSize = 32;
  std::optional<MatrixShape> matrix;

  // Estimates, which steer the choice of kernels and never affect results.
  /// The PCI vendor ID of the GPUs whose `native` profile takes these estimates, or 0.
  int64_t typicalOfVendor = 0;
  int64_t computeUnits = 16;
  double clockGhz = 1.0;
  /// fp32 multiply-adds that one compute unit finishes in a cycle.
  double lanesPerUnit = 64;
  double memoryGbPerSecond = 100;
  /// What a dispatch that waits for the last one costs when it does nothing.
  double dispatchMicroseconds = 4;
  /// The ratio of usual to precise thread counts from which a convolution maps threads linearly.
  double preciseRatio = 1.2;
  /// Whether direct convolutions should stage weights in shared memory, as on PowerVR.
  bool stageWeights = false;
  /// Whether 3x3 convolutions may run in the Winograd domain.
  bool winograd = true;
  /// Whether tensors between kernels keep their channels in blocks, as NC4HW4 does.
  bool blockChannels = true;
  /// Whether kernels that keep large tiles in shared memory and registers suit the GPU.
  bool preferTiles = true;
  /// Fitted factors for the cost model's terms, by "family.term".
  std::map<std::string, double> costFactors;
};

} // namespace nnc
