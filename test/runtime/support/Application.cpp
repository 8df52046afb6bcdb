#include "test/runtime/support/Application.h"

namespace nnc::test {

static std::string nameOf(const testing::TestParamInfo<Hardware> &info) {
  return std::array{"Actual", "Discrete", "FullWindow"}[info.index];
}

INSTANTIATE_TEST_SUITE_P(, AnyHardware,
                         testing::Values(Hardware::Actual, Hardware::Discrete,
                                         Hardware::DiscreteWithFullWindow),
                         nameOf);

void Application::SetUp() {
  ASSERT_NO_FATAL_FAILURE(createInstance());
  createDevice();
}

void Application::createInstance() {
  const char *layer = "VK_LAYER_KHRONOS_validation";
  const char *extensions[] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                              VK_EXT_LAYER_SETTINGS_EXTENSION_NAME};
  VkBool32 on = VK_TRUE;
  VkLayerSettingEXT settings[] = {
      {layer, "validate_sync", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &on},
      // Without this, the layer does not see what shaders read and write.
      {layer, "syncval_shader_accesses_heuristic", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &on}};
  VkLayerSettingsCreateInfoEXT layerSettings = {
      .sType = VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT,
      .settingCount = std::size(settings),
      .pSettings = settings};
  VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                   .apiVersion = VK_API_VERSION_1_1};
  VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                               .pNext = &layerSettings,
                               .pApplicationInfo = &application,
                               .enabledLayerCount = 1,
                               .ppEnabledLayerNames = &layer,
                               .enabledExtensionCount = std::size(extensions),
                               .ppEnabledExtensionNames = extensions};
  VkInstance &instance = handles.gpu.instance;
  ASSERT_EQ(vkCreateInstance(&info, nullptr, &instance), VK_SUCCESS)
      << "the tests need a Vulkan driver and the validation layer: use scripts/env";

  VkDebugUtilsMessengerCreateInfoEXT listener = {
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = [](auto, auto, const auto *data, void *user) -> VkBool32 {
        auto &self = *static_cast<Application *>(user);
        std::scoped_lock lock(self.messagesMutex);
        self.messages += std::string(data->pMessageIdName) + ": " + data->pMessage + "\n";
        return VK_FALSE;
      },
      .pUserData = this};
  reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(vkGetInstanceProcAddr(
      instance, "vkCreateDebugUtilsMessengerEXT"))(instance, &listener, nullptr, &messenger);
}

void Application::createDevice() {
  // The loader lists real GPUs first, and their first queue family does everything.
  uint32_t count = 1;
  vkEnumeratePhysicalDevices(handles.gpu.instance, &count, &handles.gpu.physical_device);
  handles.gpu.get_instance_proc_addr = findDriverFunction;
  nnc_vulkan_features features;
  check(nnc_vulkan_get_features(&handles.gpu, nullptr, &features));
  handles.features = features.flags;

  float priority = 1;
  VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                   .queueCount = 1,
                                   .pQueuePriorities = &priority};
  VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                             .pNext = features.chain,
                             .queueCreateInfoCount = 1,
                             .pQueueCreateInfos = &queue,
                             .enabledExtensionCount = features.extension_count,
                             .ppEnabledExtensionNames = features.extensions};
  ASSERT_EQ(vkCreateDevice(handles.gpu.physical_device, &info, nullptr, &handles.device),
            VK_SUCCESS);
  vkGetDeviceQueue(handles.device, 0, 0, &handles.queue);
  VkCommandPoolCreateInfo poolInfo = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  vkCreateCommandPool(handles.device, &poolInfo, nullptr, &pool);
}

void Application::TearDown() {
  if (handles.device) {
    for (const Buffer &buffer : buffers) {
      vkDestroyBuffer(handles.device, buffer.handle, nullptr);
      vkFreeMemory(handles.device, buffer.memory, nullptr);
    }
    vkDestroyCommandPool(handles.device, pool, nullptr);
    vkDestroyDevice(handles.device, nullptr);
  }
  if (VkInstance instance = handles.gpu.instance) {
    reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(vkGetInstanceProcAddr(
        instance, "vkDestroyDebugUtilsMessengerEXT"))(instance, messenger, nullptr);
    vkDestroyInstance(instance, nullptr);
  }
  EXPECT_EQ(takeMessages(), "");
}

Device Application::wrapDevice(uint32_t allowedFeatures) {
  nnc_vulkan_device_options options = handles;
  options.features &= allowedFeatures;
  nnc_device *device = nullptr;
  check(nnc_vulkan_device_create(&options, &device));
  return Device(device);
}

std::string Application::takeMessages() {
  std::scoped_lock lock(messagesMutex);
  return std::exchange(messages, "");
}

Application::Buffer Application::createBuffer(size_t bytes) {
  Buffer &buffer = buffers.emplace_back();
  VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                             .size = bytes,
                             .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  vkCreateBuffer(handles.device, &info, nullptr, &buffer.handle);
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(handles.device, buffer.handle, &needs);
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(handles.gpu.physical_device, &memory);
  VkMemoryAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                     .allocationSize = needs.size};
  while (!(memory.memoryTypes[allocation.memoryTypeIndex].propertyFlags &
           VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
    ++allocation.memoryTypeIndex;
  vkAllocateMemory(handles.device, &allocation, nullptr, &buffer.memory);
  vkBindBufferMemory(handles.device, buffer.handle, buffer.memory, 0);
  vkMapMemory(handles.device, buffer.memory, 0, bytes, 0, reinterpret_cast<void **>(&buffer.data));
  return buffer;
}

void Application::execute(llvm::function_ref<void(VkCommandBuffer)> record) {
  VkCommandBufferAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = pool,
                                            .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  vkAllocateCommandBuffers(handles.device, &allocation, &commands);
  VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  vkBeginCommandBuffer(commands, &begin);
  record(commands);
  VkMemoryBarrier toHost = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                            .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                            .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0,
                       1, &toHost, 0, nullptr, 0, nullptr);
  vkEndCommandBuffer(commands);
  VkSubmitInfo submission = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             .commandBufferCount = 1,
                             .pCommandBuffers = &commands};
  vkQueueSubmit(handles.queue, 1, &submission, VK_NULL_HANDLE);
  vkQueueWaitIdle(handles.queue);
  vkFreeCommandBuffers(handles.device, pool, 1, &commands);
}

} // namespace nnc::test
