// A Vulkan layer that hides the matrix units, for runtimes that have no switch for them.
#include <algorithm>
#include <atomic>
#include <string_view>
#include <vector>
#include <vulkan/vk_layer.h>

namespace {

// Every instance of a process has the same layers under this one, and so the same functions.
PFN_vkGetInstanceProcAddr findNext;
PFN_vkGetDeviceProcAddr findNextOfDevice;
PFN_vkEnumerateDeviceExtensionProperties listNext;
PFN_vkCreateDevice createNextDevice;
std::atomic<int> devices;

bool isHidden(std::string_view extension) {
  return extension.find("_cooperative_") != std::string_view::npos;
}

/// Takes this layer's link off the loader's list.
template <class Chain>
auto *takeLink(const void *next, VkStructureType type) {
  auto *chain = static_cast<Chain *>(const_cast<void *>(next));
  while (chain->sType != type || chain->function != VK_LAYER_LINK_INFO)
    chain = static_cast<Chain *>(const_cast<void *>(chain->pNext));
  auto *link = chain->u.pLayerInfo;
  chain->u.pLayerInfo = link->pNext;
  return link;
}

template <class Function>
Function find(VkInstance instance, const char *name) {
  return reinterpret_cast<Function>(findNext(instance, name));
}

VkResult createInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                        VkInstance *instance) {
  findNext = takeLink<VkLayerInstanceCreateInfo>(info->pNext,
                                                 VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
                 ->pfnNextGetInstanceProcAddr;
  VkResult result =
      find<PFN_vkCreateInstance>(nullptr, "vkCreateInstance")(info, allocator, instance);
  if (result == VK_SUCCESS) {
    listNext = find<decltype(listNext)>(*instance, "vkEnumerateDeviceExtensionProperties");
    createNextDevice = find<PFN_vkCreateDevice>(*instance, "vkCreateDevice");
  }
  return result;
}

VkResult listExtensions(VkPhysicalDevice gpu, const char *layer, uint32_t *count,
                        VkExtensionProperties *extensions) {
  uint32_t total = 0;
  if (VkResult result = listNext(gpu, layer, &total, nullptr); result != VK_SUCCESS)
    return result;
  std::vector<VkExtensionProperties> all(total);
  listNext(gpu, layer, &total, all.data());
  total -= std::erase_if(all, [](const auto &each) { return isHidden(each.extensionName); });
  *count = extensions ? std::min(*count, total) : total;
  if (extensions)
    std::copy_n(all.begin(), *count, extensions);
  return *count < total ? VK_INCOMPLETE : VK_SUCCESS;
}

VkResult createDevice(VkPhysicalDevice gpu, const VkDeviceCreateInfo *info,
                      const VkAllocationCallbacks *allocator, VkDevice *device) {
  if (std::any_of(info->ppEnabledExtensionNames,
                  info->ppEnabledExtensionNames + info->enabledExtensionCount, isHidden))
    return VK_ERROR_EXTENSION_NOT_PRESENT;
  findNextOfDevice =
      takeLink<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO)
          ->pfnNextGetDeviceProcAddr;
  VkResult result = createNextDevice(gpu, info, allocator, device);
  devices += result == VK_SUCCESS;
  return result;
}

/// The layer takes no part in a device's calls, and so costs a run nothing.
PFN_vkVoidFunction findOfDevice(VkDevice device, const char *name) {
  return findNextOfDevice(device, name);
}

PFN_vkVoidFunction findOfInstance(VkInstance instance, const char *text) {
  std::string_view name = text;
  if (name == "vkGetInstanceProcAddr")
    return reinterpret_cast<PFN_vkVoidFunction>(findOfInstance);
  if (name == "vkCreateInstance")
    return reinterpret_cast<PFN_vkVoidFunction>(createInstance);
  if (name == "vkEnumerateDeviceExtensionProperties")
    return reinterpret_cast<PFN_vkVoidFunction>(listExtensions);
  if (name == "vkCreateDevice")
    return reinterpret_cast<PFN_vkVoidFunction>(createDevice);
  return findNext ? findNext(instance, text) : nullptr;
}

} // namespace

extern "C" [[gnu::visibility("default")]] VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
  pVersionStruct->loaderLayerInterfaceVersion = 2;
  pVersionStruct->pfnGetInstanceProcAddr = findOfInstance;
  pVersionStruct->pfnGetDeviceProcAddr = findOfDevice;
  return VK_SUCCESS;
}

/// How many devices this process has made through the layer, all of them without matrix units.
extern "C" [[gnu::visibility("default")]] int devicesWithoutMatrixUnits() { return devices; }
