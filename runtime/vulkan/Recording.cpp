#include "runtime/vulkan/Recording.h"

#include "runtime/core/Failure.h"
#include "runtime/vulkan/Pipelines.h"

#include <thread>
#include <utility>

namespace nnc::runtime::vulkan {

using command::Barrier;

constexpr const char *action = "record commands";

static const Pipeline &pipelineOf(const command::Dispatch &dispatch) {
  return static_cast<const Pipeline &>(*dispatch.pipeline);
}

void encodeBarrier(const DeviceFunctions &vk, VkCommandBuffer target, Barrier barrier) {
  static constexpr struct {
    Barrier::Stage stage;
    VkPipelineStageFlags flag;
    VkAccessFlags reads, writes;
  } stages[] = {
      {Barrier::Compute, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT,
       VK_ACCESS_SHADER_WRITE_BIT},
      {Barrier::Transfer, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_READ_BIT,
       VK_ACCESS_TRANSFER_WRITE_BIT},
      {Barrier::Host, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT, 0},
      {Barrier::Application, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_READ_BIT,
       VK_ACCESS_MEMORY_WRITE_BIT},
  };
  VkMemoryBarrier memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER};
  VkPipelineStageFlags from = 0, to = 0;
  for (auto [stage, flag, reads, writes] : stages) {
    if (barrier.from & stage) {
      from |= flag;
      memory.srcAccessMask |= writes;
    }
    if (barrier.to & stage) {
      to |= flag;
      memory.dstAccessMask |= reads | writes;
    }
  }
  vk.CmdPipelineBarrier(target, from, to, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

Recording::Recording(Device &device, Commands list) : device(device), commands(std::move(list)) {
  const DeviceFunctions &vk = device.vk;
  createDescriptors();
  createQueries();
  for (Owned<VkFence> *each : {&fence, &spareFence})
    *each = device.create(vk.CreateFence, vk.DestroyFence,
                          {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, action);
  commandPool = device.create(
      vk.CreateCommandPool, vk.DestroyCommandPool,
      {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = device.queueFamily},
      action);
  VkCommandBufferAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = commandPool,
                                            .commandBufferCount = 1};
  check(vk.AllocateCommandBuffers(device.handle, &allocation, &commandBuffer), action);

  VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vk.BeginCommandBuffer(commandBuffer, &begin), action);
  encode(commandBuffer);
  check(vk.EndCommandBuffer(commandBuffer), action);
}

Recording::~Recording() {
  if (pending && device.vk.WaitForFences(device.handle, 1, fence.address(), VK_TRUE, UINT64_MAX))
    outlastFailure();
}

/// A wait can fail for want of memory while the work goes on, and still uses its buffers.
void Recording::outlastFailure() {
  while (device.vk.GetFenceStatus(device.handle, fence) == VK_NOT_READY)
    std::this_thread::yield();
  pending = false;
}

void Recording::createDescriptors() {
  const DeviceFunctions &vk = device.vk;
  std::vector<const command::Dispatch *> dispatches;
  std::vector<VkDescriptorSetLayout> layouts;
  // A pool may not be empty.
  VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
  for (const Command &command : commands)
    if (const auto *dispatch = std::get_if<command::Dispatch>(&command)) {
      dispatches.push_back(dispatch);
      layouts.push_back(pipelineOf(*dispatch).setLayout);
      size.descriptorCount += pipelineOf(*dispatch).bindings;
    }
  if (dispatches.empty())
    return;

  auto count = static_cast<uint32_t>(dispatches.size());
  descriptorPool = device.create(vk.CreateDescriptorPool, vk.DestroyDescriptorPool,
                                 {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                  .maxSets = count,
                                  .poolSizeCount = 1,
                                  .pPoolSizes = &size},
                                 action);
  VkDescriptorSetAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                            .descriptorPool = descriptorPool,
                                            .descriptorSetCount = count,
                                            .pSetLayouts = layouts.data()};
  sets.resize(count);
  check(vk.AllocateDescriptorSets(device.handle, &allocation, sets.data()), action);

  for (uint32_t index = 0; index < count; ++index)
    for (uint32_t slot = 0; const Range &range : dispatches[index]->bindings) {
      VkDescriptorBufferInfo buffer = {bufferOf(range), range.offset, range.size};
      VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                    .dstSet = sets[index],
                                    .dstBinding = slot++,
                                    .descriptorCount = 1,
                                    .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                    .pBufferInfo = &buffer};
      vk.UpdateDescriptorSets(device.handle, 1, &write, 0, nullptr);
    }
}

void Recording::createQueries() {
  for (const Command &command : commands)
    queryCount += std::holds_alternative<command::Timestamp>(command);
  if (!queryCount)
    return;
  if (!device.gpu.families[device.queueFamily].timestampValidBits)
    fail(NNC_ERROR_UNSUPPORTED, "the device's queue has no timestamps");
  queries = device.create(device.vk.CreateQueryPool, device.vk.DestroyQueryPool,
                          {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                           .queryType = VK_QUERY_TYPE_TIMESTAMP,
                           .queryCount = queryCount},
                          action);
}

void Recording::encode(VkCommandBuffer target) const {
  const DeviceFunctions &vk = device.vk;
  if (queryCount)
    vk.CmdResetQueryPool(target, queries, 0, queryCount);
  const Pipeline *bound = nullptr;
  uint32_t nextSet = 0, nextQuery = 0;
  for (const Command &command : commands) {
    if (const auto *dispatch = std::get_if<command::Dispatch>(&command)) {
      const Pipeline &pipeline = pipelineOf(*dispatch);
      if (std::exchange(bound, &pipeline) != &pipeline)
        vk.CmdBindPipeline(target, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle);
      vk.CmdBindDescriptorSets(target, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.layout, 0, 1,
                               &sets[nextSet++], 0, nullptr);
      vk.CmdDispatch(target, dispatch->groups.x(), dispatch->groups.y(), dispatch->groups.z());
    } else if (const auto *barrier = std::get_if<Barrier>(&command)) {
      encodeBarrier(vk, target, *barrier);
    } else if (const auto *copy = std::get_if<command::Copy>(&command)) {
      VkBufferCopy region = {copy->from.offset, copy->to.offset, copy->to.size};
      vk.CmdCopyBuffer(target, bufferOf(copy->from), bufferOf(copy->to), 1, &region);
    } else if (const auto *fill = std::get_if<command::Fill>(&command)) {
      vk.CmdFillBuffer(target, bufferOf(fill->range), fill->range.offset, fill->range.size,
                       fill->word);
    } else {
      vk.CmdWriteTimestamp(target, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries, nextQuery++);
    }
  }
}

void Recording::submit() {
  auto resetSpare = [&] { return device.vk.ResetFences(device.handle, 1, spareFence.address()); };
  if (!spareIsReset)
    check(resetSpare(), "submit work");
  device.submit(commandBuffer, spareFence);
  std::swap(fence, spareFence);
  pending = true;
  spareIsReset = resetSpare() == VK_SUCCESS;
}

bool Recording::wait(std::chrono::nanoseconds timeout) {
  const DeviceFunctions &vk = device.vk;
  uint64_t nanoseconds = timeout == forever ? UINT64_MAX : timeout.count();
  VkResult result = nanoseconds
                        ? vk.WaitForFences(device.handle, 1, fence.address(), VK_TRUE, nanoseconds)
                        : vk.GetFenceStatus(device.handle, fence);
  if (result < 0)
    outlastFailure();
  check(result, "finish the run");
  pending = result != VK_SUCCESS;
  return !pending;
}

std::vector<double> Recording::intervals() {
  std::vector<uint64_t> ticks(queryCount);
  check(device.vk.GetQueryPoolResults(
            device.handle, queries, 0, queryCount, ticks.size() * sizeof(uint64_t), ticks.data(),
            sizeof(uint64_t), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "read timestamps");
  // The counter wraps at its valid bits.
  uint64_t mask = UINT64_MAX >> (64 - device.gpu.families[device.queueFamily].timestampValidBits);
  double tickMicroseconds = device.gpu.properties.limits.timestampPeriod / 1000.0;
  std::vector<double> microseconds;
  for (size_t index = 1; index < ticks.size(); ++index)
    microseconds.push_back(static_cast<double>((ticks[index] - ticks[index - 1]) & mask) *
                           tickMicroseconds);
  return microseconds;
}

} // namespace nnc::runtime::vulkan
