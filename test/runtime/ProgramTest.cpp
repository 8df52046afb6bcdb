// Choosing a variant, and loading it onto a device.
#include "test/runtime/support/Application.h"

namespace nnc::test {
namespace {

using Loading = Application;

TEST_F(Loading, TakesTheFirstVariantThatFitsAndOnlyItsWeights) {
  ProgramBuilder builder(100000);
  builder.chain(1, 1).variant.requirements->vendor = 0xFFFE;
  builder.nextVariant().chain(1, 2).nextVariant().chain(1, 3);
  Program program(wrapDevice(), builder.finish());
  EXPECT_EQ(program.variant().index, 1);
  EXPECT_LT(driver->allocatedBytes, 2 * 400000);
  Context context(program);
  EXPECT_EQ(runOnce(context, Floats(100000)), ramp(100000, 2));
}

TEST_F(Loading, NamesWhatTheDeviceLacks) {
  auto lacks = [&](std::string_view words, auto change) {
    ProgramBuilder builder;
    change(builder.chain(1).variant);
    return fails(NNC_ERROR_UNSUPPORTED, words, [&] { load(builder.finish()); });
  };
  EXPECT_TRUE(lacks("vendor 0xFFFE", [](auto &v) { v.requirements->vendor = 0xFFFE; }));
  EXPECT_TRUE(lacks("3x5x7 cooperative", [](auto &v) {
    v.requirements->matrix = std::make_unique<format::MatrixShape>(3, 5, 7);
  }));
  EXPECT_TRUE(lacks("pinned to 256", [](auto &v) { v.requirements->subgroup_size = 256; }));
  EXPECT_TRUE(lacks("65536 threads", [](auto &v) { v.requirements->workgroup_threads = 65536; }));
  EXPECT_TRUE(lacks("shared memory", [](auto &v) { v.requirements->shared_memory_bytes = ~0U; }));
  EXPECT_TRUE(lacks("in a binding", [](auto &v) { v.requirements->binding_range_bytes = ~0ULL; }));
  // What a variant uses counts too, whether or not it says so.
  EXPECT_TRUE(lacks("aligns bindings to 1 bytes", [](auto &v) {
    v.segments[0]->dispatches[0]->bindings[0] = {1, 4, 0, Space::Input, false};
  }));
}

TEST_F(Loading, RefusesAnotherTarget) {
  std::string path = ProgramBuilder(4, format::Target::Metal).chain(1).finish();
  EXPECT_TRUE(fails(NNC_ERROR_UNSUPPORTED, "is for Metal", [&] { load(path); }));
}

TEST_F(Loading, ChoosesByShapeOrByName) {
  ProgramBuilder builder(4);
  builder.chain(1).nextVariant().count = 8;
  File file(builder.chain(1).finish());
  Device device = wrapDevice();
  int64_t shape[] = {1, 8};
  nnc_input_shape wanted = {"x", 2, shape};
  auto choose = [&] {
    return Program(device, file, {.shapes = &wanted, .shape_count = 1}).variant().index;
  };
  EXPECT_EQ(choose(), 1);
  shape[1] = 9;
  EXPECT_TRUE(fails(NNC_ERROR_ARGUMENT, "takes input 'x' as 1x8, not 1x9", choose));
  wanted.name = "z";
  EXPECT_TRUE(fails(NNC_ERROR_ARGUMENT, "has no input 'z'", choose));
  EXPECT_EQ(Program(device, file, {.variant = &file.variants()[1]}).variant().index, 1);
}

TEST_F(Loading, RunsMatrixKernelsOnlyWhereTheyAreEnabled) {
  nnc_limits limits = wrapDevice().info().limits;
  uint32_t side = limits.matrix_m;
  if (!(side == 8 && limits.subgroup_size == 8) && !(side == 16 && limits.subgroup_size == 32))
    GTEST_SKIP() << "the device has neither matrix shape that this test is built for";
  size_t count = size_t{side} * side;
  ProgramBuilder builder(count);
  builder.variant.requirements->matrix = std::make_unique<format::MatrixShape>(side, side, side);
  builder.dispatch(side == 8 ? Shader::Square8 : Shader::Square16,
                   {builder.input("x"), builder.output("y")});
  File file(builder.nextVariant().chain(1).finish());

  EXPECT_EQ(file.variants()[0].needs.pinned_subgroups, 1);
  Context context{Program(wrapDevice(), file)};
  float twoHalfTwos = std::bit_cast<float>(0x40004000);
  EXPECT_EQ(runOnce(context, Floats(count, twoHalfTwos)), Floats(count, 4.0F * side));
  EXPECT_EQ(Program(wrapDevice(0), file).variant().index, 1);

  nnc_vulkan_features features;
  check(nnc_vulkan_get_features(&handles.gpu, file.get(), &features));
  EXPECT_EQ(features.flags, NNC_VULKAN_PINNED_SUBGROUPS | NNC_VULKAN_MATRICES);
  check(nnc_vulkan_get_features(&handles.gpu, File(ProgramBuilder().chain(1).finish()).get(),
                                &features));
  EXPECT_EQ(features.flags, 0);
  EXPECT_EQ(features.chain, nullptr);
}

TEST_F(Loading, VariantsShareWeights) {
  File file(ProgramBuilder().chain(1).nextVariant().chain(2).finish());
  Device device = wrapDevice();
  std::optional<Program> first(std::in_place, device, file);
  uint64_t before = driver->allocatedBytes;
  Program second(device, file,
                 {.variant = &file.variants()[1], .share_weights_with = first->get()});
  EXPECT_EQ(driver->allocatedBytes, before);
  first.reset();
  Context context(second);
  EXPECT_EQ(runOnce(context, Floats(100)), ramp(100, 0, 2));
}

TEST_F(Loading, VariantsShareAnArena) {
  constexpr size_t count = 4096;
  File file(ProgramBuilder(count).chain(4).nextVariant().chain(2).finish());
  Device device = wrapDevice();
  Program large(device, file), small(device, file, {.variant = &file.variants()[1]});
  std::optional<Context> first(std::in_place, large);

  uint64_t start = driver->allocatedBytes;
  Context alone(small);
  uint64_t aloneBytes = driver->allocatedBytes - start;
  Context sharing(small, {.share_arena_with = first->get()});
  EXPECT_EQ(driver->allocatedBytes - start, 2 * aloneBytes - small.variant().arena_bytes);

  EXPECT_EQ(runOnce(*first, Floats(count)), ramp(count, 0, 4));
  first.reset();
  EXPECT_EQ(runOnce(sharing, Floats(count)), ramp(count, 0, 2));
  EXPECT_TRUE(fails(NNC_ERROR_ARGUMENT, "largest arena_bytes first",
                    [&] { Context(large, {.share_arena_with = alone.get()}); }));
}

TEST_F(Loading, CacheSurvivesDamageAndDriverUpdates) {
  std::string path = ProgramBuilder().chain(1).finish(), cache = temporaryPath();
  auto usesCache = [&] {
    Context context{Program(wrapDevice(), path, {.cache_path = cache.c_str()})};
    EXPECT_EQ(runOnce(context, Floats(100)), ramp(100, 0));
    return driver->cacheBytesGiven > 0;
  };
  EXPECT_FALSE(usesCache());
  EXPECT_TRUE(usesCache());

  std::string damaged = readBytes(cache);
  damaged.back() ^= 1;
  writeBytes(cache, damaged);
  EXPECT_FALSE(usesCache());
  EXPECT_TRUE(usesCache());

  driver->driverVersionOffset = 1;
  EXPECT_FALSE(usesCache());
  EXPECT_TRUE(usesCache());

  cache = temporaryPath() + "/no/such/folder";
  EXPECT_FALSE(usesCache());
}

TEST_P(AnyHardware, UploadsWeightsLargerThanTheStagingBuffer) {
  constexpr size_t count = 2'200'000;
  ProgramBuilder builder(count);
  format::Binding all = builder.weights(ramp(count, 0));
  builder.count = 64;
  builder.dispatch(Shader::Add, {builder.input("x"),
                                 {(count - 64) * 4, 256, all.index(), Space::Weights, false},
                                 builder.output("y")});
  Context context = load(builder.finish());
  EXPECT_EQ(runOnce(context, Floats(64)), ramp(64, count - 64));
}

} // namespace
} // namespace nnc::test
