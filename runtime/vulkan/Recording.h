// A list of commands as a command buffer, with the descriptors, queries and fences that it needs.
#pragma once

#include "runtime/vulkan/Device.h"

namespace nnc::runtime::vulkan {

void encodeBarrier(const DeviceFunctions &vk, VkCommandBuffer target, command::Barrier barrier);

class Recording : public runtime::Recording {
public:
  Recording(Device &device, Commands commands);
  Recording(const Recording &) = delete;
  ~Recording() override;

  void submit() override;
  bool wait(std::chrono::nanoseconds timeout) override;
  std::vector<double> intervals() override;

  /// Appends the commands to any command buffer, without allocating.
  void encode(VkCommandBuffer target) const;

private:
  void createDescriptors();
  void createQueries();
  void outlastFailure();

  Device &device;
  Commands commands;
  Owned<VkDescriptorPool> descriptorPool;
  /// One for each dispatch.
  std::vector<VkDescriptorSet> sets;
  Owned<VkQueryPool> queries;
  uint32_t queryCount = 0;
  Owned<VkCommandPool> commandPool;
  VkCommandBuffer commandBuffer = VK_NULL_HANDLE;

  /// They take turns, so that the spare is reset while the GPU works, and not before it can start.
  Owned<VkFence> fence, spareFence;
  bool spareIsReset = true, pending = false;
};

} // namespace nnc::runtime::vulkan
