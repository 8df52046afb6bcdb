// The functions of nnc_vulkan.h that copy between the application's images and a context's
// pictures.
#include "runtime/core/Handles.h"
#include "runtime/vulkan/Recording.h"

#include <algorithm>
#include <numeric>

using namespace nnc::runtime;

namespace {

/// A copy converts nothing, so an image must hold just the bytes that the picture does.
constexpr std::pair<std::string_view, VkFormat> imageFormats[] = {
    {"rgba", VK_FORMAT_R8G8B8A8_UNORM},
    {"rgba", VK_FORMAT_R8G8B8A8_SRGB},
    {"bgra", VK_FORMAT_B8G8R8A8_UNORM},
    {"bgra", VK_FORMAT_B8G8R8A8_SRGB},
    {"rgb", VK_FORMAT_R8G8B8_UNORM},
    {"bgr", VK_FORMAT_B8G8R8_UNORM},
    {"rg", VK_FORMAT_R8G8_UNORM},
    {"r", VK_FORMAT_R8_UNORM},
    {"gray", VK_FORMAT_R8_UNORM},
    {"rgba16f", VK_FORMAT_R16G16B16A16_SFLOAT},
    {"rgba32f", VK_FORMAT_R32G32B32A32_SFLOAT},
    {"r16f", VK_FORMAT_R16_SFLOAT},
    {"r32f", VK_FORMAT_R32_SFLOAT},
    {"nv12", VK_FORMAT_G8_B8R8_2PLANE_420_UNORM}};

/// One for each of the image's planes.
struct Regions {
  uint32_t count = 1;
  VkBufferImageCopy list[2];
};

Regions regionsOf(const nnc_tensor &tensor, uint64_t offset, const nnc_vulkan_image &image) {
  if (!tensor.picture)
    fail(NNC_ERROR_ARGUMENT, text("'%s' is no picture; compile with -picture", tensor.name));
  if (!std::ranges::count(imageFormats, std::pair(std::string_view(tensor.picture), image.format)))
    fail(NNC_ERROR_ARGUMENT, text("'%s' is %s, which VkFormat %d is not; compile for the image's",
                                  tensor.name, tensor.picture, image.format));
  bool hasPlanes = image.format == VK_FORMAT_G8_B8R8_2PLANE_420_UNORM;
  auto width = static_cast<uint32_t>(tensor.shape[1]);
  auto height = static_cast<uint32_t>(hasPlanes ? tensor.shape[0] / 3 * 2 : tensor.shape[0]);
  if (image.extent.width != width || image.extent.height != height)
    fail(NNC_ERROR_ARGUMENT,
         text("'%s' is %ux%u, and the image is %ux%u; compile with size=", tensor.name, width,
              height, image.extent.width, image.extent.height));
  require(offset % std::lcm(16, tensor.shape[2]) == 0,
          "a picture's buffer must start at a multiple of 16 bytes, or of 48 for three samples");

  auto region = [&](VkImageAspectFlags aspect, uint64_t start, uint32_t divisor) {
    return VkBufferImageCopy{.bufferOffset = offset + start,
                             .imageSubresource = {aspect, 0, image.array_layer, 1},
                             .imageExtent = {width / divisor, height / divisor, 1}};
  };
  if (!hasPlanes)
    return {1, {region(VK_IMAGE_ASPECT_COLOR_BIT, 0, 1)}};
  return {2,
          {region(VK_IMAGE_ASPECT_PLANE_0_BIT, 0, 1),
           region(VK_IMAGE_ASPECT_PLANE_1_BIT, uint64_t{width} * height, 2)}};
}

void recordCopy(nnc_context &context, VkCommandBuffer commands, size_t index,
                const nnc_vulkan_image &image, bool toImage) {
  require(context.shared, "the context is not from nnc_vulkan_context_create");
  require(commands && image.image, "the command buffer or the image is null");
  const Variant &variant = context.program->variant;
  const std::vector<nnc_tensor> &tensors = toImage ? variant.outputs : variant.inputs;
  require(index < tensors.size(), "the program has no such input or output");
  const TensorStorage &storage =
      (toImage ? context.storage.outputs : context.storage.inputs)[index];
  require(!storage.host, "the picture is in host memory; set on_device in its nnc_vulkan_buffer");
  VkImageLayout after = image.final_layout ? image.final_layout : image.layout;
  require(after && (toImage || image.layout), "the image's layout is undefined");
  Regions regions = regionsOf(tensors[index], storage.device.offset, image);

  const vulkan::DeviceFunctions &vk = static_cast<vulkan::Device &>(*context.program->device).vk;
  // This orders the copy with all other work, which includes the last run's use of the buffer.
  auto transition = [&](VkImageLayout from, VkImageLayout to) {
    constexpr VkAccessFlags writes = VK_ACCESS_MEMORY_WRITE_BIT;
    constexpr VkAccessFlags uses = VK_ACCESS_MEMORY_READ_BIT | writes;
    VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, writes, uses};
    VkImageMemoryBarrier layout = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = writes,
        .dstAccessMask = uses,
        .oldLayout = from,
        .newLayout = to,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image.image,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, image.array_layer, 1}};
    vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                          VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &memory, 0, nullptr, 1,
                          &layout);
  };
  VkImageLayout during =
      toImage ? VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
  VkBuffer buffer = vulkan::bufferOf(storage.device);
  transition(image.layout, during);
  if (toImage)
    vk.CmdCopyBufferToImage(commands, buffer, image.image, during, regions.count, regions.list);
  else
    vk.CmdCopyImageToBuffer(commands, image.image, during, buffer, regions.count, regions.list);
  transition(during, after);
}

} // namespace

nnc_status nnc_vulkan_record_read_image(nnc_context *context, VkCommandBuffer commands,
                                        size_t input, const nnc_vulkan_image *image) {
  return guarded([&] { recordCopy(deref(context), commands, input, deref(image), false); });
}

nnc_status nnc_vulkan_record_write_image(nnc_context *context, VkCommandBuffer commands,
                                         size_t output, const nnc_vulkan_image *image) {
  return guarded([&] { recordCopy(deref(context), commands, output, deref(image), true); });
}
