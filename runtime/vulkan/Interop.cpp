// The functions of nnc_vulkan.h.
#include "runtime/core/Handles.h"
#include "runtime/core/VariantChoice.h"
#include "runtime/vulkan/Recording.h"

#include <cinttypes>

using namespace nnc::runtime;
using command::Barrier;

static vulkan::Gpu openGpu(const nnc_vulkan_gpu &gpu) {
  require(gpu.instance && gpu.physical_device, "the instance or the physical device is null");
  PFN_vkGetInstanceProcAddr find =
      gpu.get_instance_proc_addr ? gpu.get_instance_proc_addr : vulkan::systemLoader();
  vulkan::Gpu opened({find, gpu.instance}, gpu.physical_device);
  if (!opened.usable())
    fail(NNC_ERROR_UNSUPPORTED,
         text("the device '%s' cannot compute with Vulkan 1.1", opened.properties.deviceName));
  return opened;
}

static uint32_t featuresUsed(const ProgramFile &file, const Capabilities &device) {
  uint32_t flags = 0;
  for (const nnc_variant &variant : file.summaries())
    if (unmetNeed(variant.needs, device).empty())
      flags |= (variant.needs.subgroup_size ? NNC_VULKAN_PINNED_SUBGROUPS : 0) |
               (variant.needs.matrix_m ? NNC_VULKAN_MATRICES : 0);
  return flags;
}

nnc_status nnc_vulkan_get_features(const nnc_vulkan_gpu *gpu, const nnc_file *file,
                                   nnc_vulkan_features *features) {
  return guarded([&] {
    vulkan::Gpu opened = openGpu(deref(gpu));
    uint32_t all = opened.features;
    opened.describeFeatures(file ? featuresUsed(*file->file, opened.capabilities(all)) : all,
                            deref(features));
  });
}

nnc_status nnc_vulkan_device_create(const nnc_vulkan_device_options *options, nnc_device **device) {
  return create(device, [&] {
    require(deref(options).device && options->queue, "the device or the queue is null");
    vulkan::Gpu gpu = openGpu(options->gpu);
    require(options->queue_family < gpu.families.size() &&
                (gpu.families[options->queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT),
            "the queue's family cannot compute");
    return new nnc_device{std::make_shared<vulkan::Device>(std::move(gpu), *options, nullptr)};
  });
}

static std::vector<Range> adopt(vulkan::Device &device, std::span<const nnc_tensor> tensors,
                                std::span<const nnc_vulkan_buffer> buffers) {
  require(buffers.empty() || buffers.size() == tensors.size(),
          "there must be a buffer entry for each input or output, or for none");
  uint32_t alignment = std::max(device.capabilities.info.limits.offset_alignment, 4U);
  std::vector<Range> ranges(tensors.size());
  for (size_t index = 0; index < buffers.size(); ++index) {
    auto [handle, offset, size, onDevice] = buffers[index];
    uint64_t bytes = paddedBytes(tensors[index]);
    if (!handle && onDevice)
      ranges[index] = {device.createBuffer(bytes, Memory::Device), 0, bytes};
    if (!handle)
      continue;
    if (size < bytes || offset % alignment != 0)
      fail(NNC_ERROR_ARGUMENT, text("the buffer for '%s' needs %" PRIu64
                                    " bytes, at an offset that is a multiple of %u",
                                    tensors[index].name, bytes, alignment));
    auto buffer = std::make_shared<vulkan::Buffer>();
    buffer->handle = {device.handle, handle, nullptr};
    ranges[index] = {buffer, offset, bytes};
  }
  return ranges;
}

nnc_status nnc_vulkan_context_create(nnc_program *program, const nnc_context_options *options,
                                     const nnc_vulkan_buffers *buffers, nnc_context **context) {
  return create(context, [&] {
    auto &device = static_cast<vulkan::Device &>(*deref(program).program->device);
    const Variant &variant = program->program->variant;
    nnc_vulkan_buffers given = orDefaults(buffers);
    ExternalBuffers external = {
        adopt(device, variant.inputs, spanOf(given.inputs, given.input_count)),
        adopt(device, variant.outputs, spanOf(given.outputs, given.output_count))};
    return new nnc_context(program->program, orDefaults(options), &external);
  });
}

nnc_status nnc_vulkan_record(nnc_context *context, VkCommandBuffer commands, size_t step) {
  return guarded([&] {
    require(deref(context).shared, "the context is not from nnc_vulkan_context_create");
    require(commands, "the command buffer is null");
    require(step < context->stepCount(), "the context has no such step");
    const vulkan::DeviceFunctions &vk = static_cast<vulkan::Device &>(*context->program->device).vk;
    // The seed travels in the command buffer, as several recorded runs may be waiting.
    if (const Range &range = context->storage.seed; range && step == 0) {
      Seed seed = context->nextSeed();
      vulkan::encodeBarrier(vk, commands,
                            {Barrier::Compute | Barrier::Transfer, Barrier::Transfer});
      vk.CmdUpdateBuffer(commands, vulkan::bufferOf(range), range.offset, sizeof seed, &seed);
    }
    static_cast<const vulkan::Recording &>(context->step(step)).encode(commands);
  });
}

nnc_status nnc_vulkan_check_faults(nnc_context *context) {
  return guarded([&] { deref(context).checkFaults(); });
}
