// Stands between the runtime and Vulkan, to count calls, fail them, and imitate other hardware.
#pragma once

#include <atomic>
#include <cstdint>
#include <vulkan/vulkan_core.h>

namespace nnc::test {

enum class Hardware : uint8_t {
  /// The device as it is.
  Actual,
  /// Separate host and device memory, and some of the device's that the host can write.
  Discrete,
  /// The same, with none of that last kind left.
  DiscreteWithFullWindow,
};

/// While one exists, `driver` points to it.
struct Driver {
  Driver();
  ~Driver();

  Hardware hardware = Hardware::Actual;
  uint32_t driverVersionOffset = 0;
  /// If positive, the call that counts this down to zero returns `failure`. A device that is lost
  /// stays lost, until `failedCall` is cleared.
  std::atomic<int> callsUntilFailure = 0;
  VkResult failure = VK_ERROR_OUT_OF_HOST_MEMORY;
  std::atomic<const char *> failedCall = nullptr;

  std::atomic<int> submissions = 0, copies = 0, barriers = 0;
  /// Instances, devices and all that they hold: those made, less those destroyed.
  std::atomic<int> objects = 0;
  std::atomic<uint64_t> allocatedBytes = 0, cacheBytesGiven = 0;
};

extern Driver *driver;

/// What the runtime is given in place of vkGetInstanceProcAddr.
VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL findDriverFunction(VkInstance instance, const char *name);

/// How often this thread has allocated, outside Vulkan's own functions.
size_t allocationCount();
/// What the whole process has allocated and not freed.
size_t heapBytes();

} // namespace nnc::test
