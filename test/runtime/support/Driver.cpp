#include "test/runtime/support/Driver.h"

#include "runtime/vulkan/Functions.h"

#include <string_view>
#include <thread>

// The sanitizers' interface, for which GCC has no header.
extern "C" size_t __sanitizer_get_current_allocated_bytes();
extern "C" int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
                                                         void (*)(const volatile void *));

/// lavapipe leaks 200 bytes for each kernel that it compiles.
extern "C" [[gnu::used, gnu::visibility("default")]] const char *__lsan_default_suppressions() {
  return "leak:createIntelJITEventListener";
}

/// The runtime's dlsym, which it calls only for the Vulkan loader's entry.
extern "C" void *findTestSymbol(void *, const char *) {
  return reinterpret_cast<void *>(nnc::test::findDriverFunction);
}

namespace nnc::test {

Driver *driver = nullptr;
Driver::Driver() { driver = this; }
Driver::~Driver() { driver = nullptr; }

static thread_local size_t allocations = 0;
[[maybe_unused]] static const int hooks = __sanitizer_install_malloc_and_free_hooks(
    [](const volatile void *, size_t) { ++allocations; }, [](const volatile void *) {});

size_t allocationCount() { return allocations; }
size_t heapBytes() { return __sanitizer_get_current_allocated_bytes(); }

namespace {

/// The imitated memory types. All three are really one that the host can map.
enum MemoryType : uint8_t { DeviceType, HostType, WindowType };
constexpr VkMemoryPropertyFlags mappable =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
uint32_t actualType = 0;

bool imitating() { return driver->hardware != Hardware::Actual; }

void getProperties(VkPhysicalDevice gpu, VkPhysicalDeviceProperties *properties) {
  vkGetPhysicalDeviceProperties(gpu, properties);
  properties->driverVersion += driver->driverVersionOffset;
  if (imitating())
    properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

void getMemoryProperties(VkPhysicalDevice gpu, VkPhysicalDeviceMemoryProperties *memory) {
  vkGetPhysicalDeviceMemoryProperties(gpu, memory);
  if (!imitating())
    return;
  actualType = 0;
  while ((memory->memoryTypes[actualType].propertyFlags & mappable) != mappable)
    ++actualType;
  uint32_t heap = memory->memoryTypes[actualType].heapIndex;
  memory->memoryTypeCount = 3;
  memory->memoryTypes[DeviceType] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, heap};
  memory->memoryTypes[HostType] = {mappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, heap};
  memory->memoryTypes[WindowType] = {mappable | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, heap};
}

void getRequirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements *needs) {
  vkGetBufferMemoryRequirements(device, buffer, needs);
  if (imitating())
    needs->memoryTypeBits = 0b111;
}

VkResult allocateMemory(VkDevice device, const VkMemoryAllocateInfo *wanted,
                        const VkAllocationCallbacks *callbacks, VkDeviceMemory *memory) {
  VkMemoryAllocateInfo info = *wanted;
  if (driver->hardware == Hardware::DiscreteWithFullWindow && info.memoryTypeIndex == WindowType)
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  if (imitating())
    info.memoryTypeIndex = actualType;
  driver->allocatedBytes += info.allocationSize;
  return vkAllocateMemory(device, &info, callbacks, memory);
}

VkResult createCache(VkDevice device, const VkPipelineCacheCreateInfo *info,
                     const VkAllocationCallbacks *callbacks, VkPipelineCache *cache) {
  driver->cacheBytesGiven = info->initialDataSize;
  return vkCreatePipelineCache(device, info, callbacks, cache);
}

bool isWait(std::string_view call) { return call == "GetFenceStatus" || call == "WaitForFences"; }

/// Says whether a call fails.
bool fails(const char *name) {
  if (--driver->callsUntilFailure == 0) {
    driver->failedCall = name;
    return true;
  }
  std::string_view call = name;
  return driver->failedCall && driver->failure == VK_ERROR_DEVICE_LOST &&
         (call == "QueueSubmit" || isWait(call));
}

void count(std::string_view call) {
  driver->submissions += call == "QueueSubmit";
  driver->copies += call == "CmdCopyBuffer";
  driver->barriers += call == "CmdPipelineBarrier";
  driver->objects += call.starts_with("Create") || call == "AllocateMemory";
  driver->objects -= call.starts_with("Destroy") || call == "FreeMemory";
}

/// `Place` gives each function its own statics.
template <int Place, class Result, class... Arguments>
PFN_vkVoidFunction watch(const char *named, Result (*function)(Arguments...)) {
  static const char *name = named;
  static Result (*actual)(Arguments...) = nullptr;
  actual = function;
  auto call = [](Arguments... arguments) -> Result {
    struct Uncounted {
      size_t before = allocations;
      ~Uncounted() { allocations = before; }
    } uncounted;
    if constexpr (std::is_same_v<Result, VkResult>) {
      bool failing = fails(name);
      // Polling would make the count of calls vary. And a device that is lost has stopped working.
      if (isWait(name) &&
          (failing ? driver->failure == VK_ERROR_DEVICE_LOST : driver->callsUntilFailure > 0))
        while (actual(arguments...) > VK_SUCCESS)
          std::this_thread::yield();
      if (failing)
        return driver->failure;
      VkResult result = actual(arguments...);
      if (result >= 0)
        count(name);
      return result;
    } else {
      count(name);
      return actual(arguments...);
    }
  };
  return function ? reinterpret_cast<PFN_vkVoidFunction>(+call) : nullptr;
}

#define NNC_OFFER(function, actual)                                                                \
  if (std::string_view(name) == "vk" #function)                                                    \
    return watch<__COUNTER__>(#function, actual);
#define NNC_OFFER_EXPORTED(function) NNC_OFFER(function, vk##function)
#define NNC_OFFER_FOUND(function)                                                                  \
  NNC_OFFER(function, reinterpret_cast<PFN_vk##function>(vkGetInstanceProcAddr(instance, name)))

PFN_vkVoidFunction findDeviceFunction(VkDevice, const char *name) {
  NNC_OFFER(GetBufferMemoryRequirements, getRequirements)
  NNC_OFFER(AllocateMemory, allocateMemory)
  NNC_OFFER(CreatePipelineCache, createCache)
  NNC_DEVICE_FUNCTIONS(NNC_OFFER_EXPORTED)
  return nullptr;
}

} // namespace

PFN_vkVoidFunction findDriverFunction(VkInstance instance, const char *name) {
  if (!driver)
    return vkGetInstanceProcAddr(instance, name);
  NNC_OFFER(GetDeviceProcAddr, findDeviceFunction)
  NNC_OFFER(GetPhysicalDeviceProperties, getProperties)
  NNC_OFFER(GetPhysicalDeviceMemoryProperties, getMemoryProperties)
  NNC_OFFER_EXPORTED(CreateInstance)
  NNC_INSTANCE_FUNCTIONS(NNC_OFFER_FOUND)
  return nullptr;
}

} // namespace nnc::test
