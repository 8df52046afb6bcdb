// Copies between images and pictures, and what a file may say of pictures and tiles.
#include "test/runtime/support/Application.h"
#include "llvm/ADT/ScopeExit.h"

namespace nnc::test {
namespace {

using Pictures = Application;

/// Copies a picture of 96 bytes.
std::string copyProgram(const char *format, const std::vector<int64_t> &shape,
                        const std::vector<format::TileAxis> &axes = {}) {
  ProgramBuilder builder(24);
  builder.dispatch(Shader::Copy, {builder.input("x"), builder.output("y")});
  for (auto *tensor : {builder.variant.inputs[0].get(), builder.variant.outputs[0].get()}) {
    tensor->type = NNC_UINT8;
    tensor->shape = shape;
    tensor->picture = format;
    tensor->tile_axes = axes;
  }
  return builder.finish();
}

/// A context with its input, or else its output, on the device.
Context halfOnDevice(const Program &program, bool input) {
  nnc_vulkan_buffer in = {.on_device = input}, out = {.on_device = !input};
  nnc_vulkan_buffers buffers = {&in, 1, &out, 1};
  nnc_context *context = nullptr;
  check(nnc_vulkan_context_create(program.get(), nullptr, &buffers, &context));
  return {program, context};
}

TEST_F(Pictures, GoThroughAnImageAndBack) {
  struct Case {
    const char *name;
    std::vector<int64_t> shape;
    VkFormat format;
    VkExtent2D size;
    uint32_t layers;
  };
  for (const auto &[name, shape, format, size, layers] :
       {Case{"rgba", {4, 6, 4}, VK_FORMAT_R8G8B8A8_SRGB, {6, 4}, 3},
        Case{"nv12", {12, 8, 1}, VK_FORMAT_G8_B8R8_2PLANE_420_UNORM, {8, 8}, 1}}) {
    VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = format,
                              .extent = {size.width, size.height, 1},
                              .mipLevels = 1,
                              .arrayLayers = layers,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                       VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    nnc_vulkan_image image = {
        {}, format, size, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL, layers - 1};
    ASSERT_EQ(vkCreateImage(handles.device, &info, nullptr, &image.image), VK_SUCCESS);
    auto destroy =
        llvm::make_scope_exit([&] { vkDestroyImage(handles.device, image.image, nullptr); });
    vkBindImageMemory(handles.device, image.image, createBuffer(1 << 20).memory, 0);

    Program program(wrapDevice(), copyProgram(name, shape));
    Context writer = halfOnDevice(program, false), reader = halfOnDevice(program, true);
    std::ranges::copy(ramp(24, 0.1F), writer.input<float>(0).begin());
    execute([&](VkCommandBuffer commands) {
      check(nnc_vulkan_record(writer.get(), commands, 0));
      check(nnc_vulkan_record_write_image(writer.get(), commands, 0, &image));
      image.layout = VK_IMAGE_LAYOUT_GENERAL;
      check(nnc_vulkan_record_read_image(reader.get(), commands, 0, &image));
      check(nnc_vulkan_record(reader.get(), commands, 0));

      auto refuses = [&](Context &context, nnc_vulkan_image wrong, const char *words) {
        return fails(NNC_ERROR_ARGUMENT, words, [&] {
          check(nnc_vulkan_record_read_image(context.get(), commands, 0, &wrong));
        });
      };
      EXPECT_TRUE(refuses(writer, image, "set on_device"));
      EXPECT_TRUE(
          refuses(reader, {image.image, VK_FORMAT_B8G8R8A8_UNORM, size, image.layout}, "VkFormat"));
      EXPECT_TRUE(refuses(reader, {image.image, format, {2, 2}, image.layout}, "the image is 2x2"));
      EXPECT_TRUE(refuses(reader, {image.image, format, size}, "layout is undefined"));
    });
    EXPECT_TRUE(std::ranges::equal(reader.output<float>(0), ramp(24, 0.1F))) << name;
  }
}

TEST_F(Pictures, StartOnAWholePixel) {
  Program program(wrapDevice(), copyProgram("rgb", {4, 8, 3}));
  nnc_vulkan_buffer input = {createBuffer(512).handle, 256, 96};
  nnc_vulkan_buffers buffers = {&input, 1};
  nnc_context *made = nullptr;
  check(nnc_vulkan_context_create(program.get(), nullptr, &buffers, &made));
  Context context(program, made);
  // The refusal comes before any use of the image.
  nnc_vulkan_image image = {std::bit_cast<VkImage>(input.buffer),
                            VK_FORMAT_R8G8B8_UNORM,
                            {8, 4},
                            VK_IMAGE_LAYOUT_GENERAL};
  execute([&](VkCommandBuffer commands) {
    EXPECT_TRUE(fails(NNC_ERROR_ARGUMENT, "of 48",
                      [&] { check(nnc_vulkan_record_read_image(made, commands, 0, &image)); }));
  });
}

TEST_F(Pictures, TilesCheckTheCallersMemory) {
  Context context = load(copyProgram("rgba", {4, 6, 4}, {{0, 1, 1, 3}, {1, 2, 1, 5}}));
  Floats input = ramp(90, 1), output(90);
  context.runTiled({10, 9}, {in(input)}, {out(output)});
  EXPECT_EQ(output, input);
  EXPECT_TRUE(fails(NNC_ERROR_ARGUMENT, "takes 400 bytes, not 360",
                    [&] { context.runTiled({10, 10}, {in(input)}, {out(output)}); }));
  EXPECT_TRUE(fails(NNC_ERROR_ARGUMENT, "-tiled", [&] {
    load(copyProgram("rgba", {4, 6, 4})).runTiled({10, 9}, {in(input)}, {out(output)});
  }));
}

TEST_F(Pictures, TilesNeedAnOutput) {
  ProgramBuilder builder(24);
  builder.input("x");
  builder.variant.inputs[0]->shape = {4, 6};
  builder.variant.inputs[0]->tile_axes = {{0, 1, 0, 4}, {1, 1, 0, 6}};
  Context context = load(builder.finish());
  Floats input = ramp(35, 1);
  EXPECT_TRUE(fails(NNC_ERROR_ARGUMENT, "without outputs",
                    [&] { context.runTiled({7, 5}, {in(input)}, {}); }));
}

TEST(PictureFiles, RefuseImpossibleDescriptions) {
  for (const std::string &path : {copyProgram("rgb", {4, 6, 4}), copyProgram("jpeg", {4, 6, 4}),
                                  copyProgram("", {4, 24}, {{0, 1, 0, 4}}),
                                  copyProgram("", {4, 24}, {{0, 1, 0, 5}, {1, 1, 0, 4}}),
                                  copyProgram("", {4, 24}, {{0, 0, 0, 4}, {1, 1, 0, 4}}),
                                  copyProgram("", {4, 24}, {{0, 1, 0, 4}, {2, 1, 0, 4}})})
    EXPECT_TRUE(fails(NNC_ERROR_FILE, "damaged", [&] { File file(path); }));
}

} // namespace
} // namespace nnc::test
