// Running a context, by each path.
#include "test/runtime/support/Application.h"

#include <cmath>
#include <thread>

extern "C" nnc_status runFromC(const char *path, const float *input, float *output, size_t count);

namespace nnc::test {
namespace {

using Running = Application;

Floats pinnedOutput(Context &context) {
  std::span<const float> output = context.output<float>(0);
  return {output.begin(), output.end()};
}

Floats runPinned(Context &context, const Floats &input) {
  std::ranges::copy(input, context.input<float>(0).begin());
  context.submit();
  context.wait();
  return pinnedOutput(context);
}

TEST(OwnDevice, RunsFromC) {
  Floats input = ramp(100, 5), output(100);
  std::string path = ProgramBuilder().chain(2).finish();
  ASSERT_EQ(runFromC(path.c_str(), input.data(), output.data(), 100), NNC_OK) << nnc_last_error();
  EXPECT_EQ(output, ramp(100, 5, 3));
}

TEST(OwnDevice, ListsSoftwareLastAndRefusesOtherNumbers) {
  std::vector<nnc_device_info> devices = Device::list();
  ASSERT_FALSE(devices.empty());
  EXPECT_TRUE(std::ranges::is_sorted(devices, {}, &nnc_device_info::kind));
  EXPECT_TRUE(
      fails(NNC_ERROR_UNSUPPORTED, "there is no device", [&] { Device({devices.size()}); }));
}

TEST_P(AnyHardware, BothPathsGiveTheResultInOneSubmission) {
  for (size_t count : {1, 101, 20000}) {
    Context context = load(ProgramBuilder(count).chain(3).finish(), {.poison = count == 101});
    driver->submissions = 0;
    for (float start : {1.0F, 50.0F, 1.0F}) {
      EXPECT_EQ(runOnce(context, ramp(count, start)), ramp(count, start, 4));
      EXPECT_EQ(runPinned(context, ramp(count, -start)), ramp(count, -start, 4));
    }
    EXPECT_EQ(driver->submissions, 6);
  }
}

TEST_P(AnyHardware, AllocatesNothingPerRun) {
  Context context = load(ProgramBuilder().chain(4).finish(), {.steps = 2});
  Floats input(100), output(100);
  size_t before = allocationCount();
  for (int run = 0; run < 3; ++run) {
    context.run({in(input)}, {out(output)});
    context.submit();
    context.wait();
  }
  EXPECT_EQ(allocationCount(), before);
  load(ProgramBuilder().chain(1).finish());
  EXPECT_GT(allocationCount(), before);
}

TEST_F(Running, CopiesOnlyWhatMustCrossTheBus) {
  driver->hardware = Hardware::DiscreteWithFullWindow;
  auto copiesRecorded = [&](ProgramBuilder &builder) {
    Program program(wrapDevice(), builder.finish());
    driver->copies = 0;
    Context context(program);
    return driver->copies.load();
  };
  EXPECT_EQ(copiesRecorded(ProgramBuilder(1000).chain(1)), 1);
  EXPECT_EQ(copiesRecorded(ProgramBuilder(100000).chain(1)), 2);

  // A kernel must not read an output back from host memory.
  ProgramBuilder builder;
  format::Binding first = builder.output("first");
  builder.dispatch(Shader::Copy, {builder.input("x"), first});
  builder.dispatch(Shader::Copy, {first, builder.output("second")});
  EXPECT_EQ(copiesRecorded(builder), 2);
}

TEST_F(Running, RecordsABarrierOnlyWhereTheProgramAsks) {
  auto barriersRecorded = [&](bool barrier) {
    ProgramBuilder builder;
    format::Binding x = builder.input("x");
    for (int index = 0; index < 5; ++index)
      builder.dispatch(Shader::Copy, {x, builder.scratch()}).barrier = barrier;
    Program program(wrapDevice(), builder.finish());
    driver->barriers = 0;
    Context context(program);
    return driver->barriers.load();
  };
  driver->hardware = Hardware::DiscreteWithFullWindow;
  // One follows the copy of the input, and one shows the results to the host.
  EXPECT_EQ(barriersRecorded(false), 2);
  EXPECT_EQ(barriersRecorded(true), 2 + 4);
}

TEST_F(Running, ValidationCatchesADroppedBarrier) {
  ProgramBuilder builder;
  builder.chain(2).variant.segments[0]->dispatches[1]->barrier = false;
  load(builder.finish());
  EXPECT_TRUE(llvm::StringRef(takeMessages()).contains("SYNC-HAZARD-READ-AFTER-WRITE"));
}

TEST_F(Running, RefusesWrongTensorsAndStaysUsable) {
  Context context = load(ProgramBuilder().chain(1).finish());
  Floats right(100), wrong(99);
  auto refuses = [&](std::string_view words, std::initializer_list<nnc_input> inputs,
                     std::initializer_list<nnc_output> outputs) {
    return fails(NNC_ERROR_ARGUMENT, words, [&] { context.run(inputs, outputs); });
  };
  EXPECT_TRUE(refuses("input 'x' is float32 1x100, which takes 400 bytes, not 396", {in(wrong)},
                      {out(right)}));
  EXPECT_TRUE(refuses("output 'y'", {in(right)}, {out(wrong)}));
  EXPECT_TRUE(refuses("400 bytes, not 0", {{nullptr, 400}}, {out(right)}));
  EXPECT_TRUE(refuses("1 inputs, not 2", {in(right), in(right)}, {out(right)}));
  EXPECT_EQ(nnc_run(nullptr, nullptr, 0, nullptr, 0), NNC_ERROR_ARGUMENT);
  EXPECT_EQ(nnc_run(context.get(), nullptr, 1, nullptr, 1), NNC_ERROR_ARGUMENT);
  EXPECT_EQ(runOnce(context, right), ramp(100, 0));
}

TEST_P(AnyHardware, RunsEmptyTensorsWithNoDispatch) {
  ProgramBuilder builder(0);
  builder.input("x");
  builder.output("y");
  builder.variant.segments.clear();
  Context context = load(builder.finish());
  EXPECT_EQ(runOnce(context, {}), Floats());
  EXPECT_TRUE(context.timeDispatches().empty());
}

TEST_P(AnyHardware, PoisonShowsWhatNoKernelWrote) {
  ProgramBuilder builder(20000);
  builder.dispatch(Shader::Copy, {builder.scratch(), builder.output("fromArena")});
  builder.output("untouched");
  Context context = load(builder.finish(), {.poison = true});
  context.submit();
  context.wait();
  for (size_t output : {0, 1})
    EXPECT_EQ(std::ranges::count(context.output<uint32_t>(output), 0xFFFFFFFF), 20000);
}

TEST_P(AnyHardware, PoisonReturnsToMemoryThatIsReused) {
  ProgramBuilder builder(100);
  format::Binding x = builder.input("x"), reused = builder.scratch();
  builder.dispatch(Shader::Copy, {x, reused});
  // One workgroup writes only 64 of the words.
  builder.dispatch(Shader::Copy, {x, reused}).groups = std::make_unique<format::Extent>(1, 1, 1);
  builder.dispatch(Shader::Copy, {reused, builder.output("y")});
  Context context = load(builder.finish(), {.poison = true});
  Floats y = runOnce(context, ramp(100, 0));
  EXPECT_EQ(std::ranges::count_if(y, [](float value) { return std::isnan(value); }), 36);
}

TEST_P(AnyHardware, PoisonFollowsTheEndOfAnInput) {
  ProgramBuilder builder(4);
  builder.dispatch(Shader::Copy, {builder.input("x"), builder.output("y")});
  builder.variant.inputs[0]->shape = {3};
  Context context = load(builder.finish(), {.poison = true});
  std::ranges::fill(context.input<uint32_t>(0), 7);
  context.submit();
  context.wait();
  EXPECT_TRUE(std::ranges::equal(context.output<uint32_t>(0), std::array{7U, 7U, 7U, ~0U}));
}

TEST_P(AnyHardware, SpreadsARunOverSteps) {
  Context context = load(ProgramBuilder().chain(9).finish(), {.steps = 3});
  ASSERT_EQ(context.stepCount(), 3);
  for (bool last : {false, false, true}) {
    EXPECT_EQ(context.submitStep(), last);
    EXPECT_TRUE(fails(NNC_ERROR_ARGUMENT, "in flight", [&] { runOnce(context, Floats(100)); }));
    while (!context.poll())
      std::this_thread::yield();
  }
  EXPECT_EQ(pinnedOutput(context), ramp(100, 0, 9));
}

TEST_F(Running, BalancesStepsByEstimatedTime) {
  ProgramBuilder builder;
  builder.chain(4).variant.segments[0]->dispatches[0]->estimated_us = 100;
  // No step could be shorter than the first dispatch, so the other three share one.
  EXPECT_EQ(load(builder.finish(), {.steps = 4}).stepCount(), 2);
}

TEST_F(Running, SegmentsAreOrderedSubmissions) {
  ProgramBuilder builder;
  format::Binding middle = builder.scratch();
  builder.dispatch(Shader::Copy, {builder.input("x"), middle});
  builder.startSegment();
  builder.dispatch(Shader::Copy, {middle, builder.output("y")}).barrier = false;
  Context context = load(builder.finish());
  driver->submissions = 0;
  EXPECT_EQ(runOnce(context, ramp(100, 3)), ramp(100, 3));
  EXPECT_EQ(driver->submissions, 2);
}

TEST_F(Running, DestroyingAContextWaitsForItsRun) {
  load(ProgramBuilder(100000).chain(8).finish(), {.steps = 4}).submit();
  EXPECT_EQ(takeMessages(), "");
}

TEST_P(AnyHardware, KeepsStateOnTheDevice) {
  ProgramBuilder builder;
  format::Binding x = builder.input("x"), total = builder.input("total");
  builder.dispatch(Shader::Add, {x, total, builder.output("next")});
  builder.dispatch(Shader::Copy, {total, builder.output("before")});
  std::string path = builder.finish();
  nnc_state state = {"next", "total"};
  Context context = load(path, {.states = &state, .state_count = 1, .poison = true});
  Floats ones(100, 1), seen(100);
  auto totalBeforeRun = [&] {
    context.run({in(ones), {}}, {{}, out(seen)});
    return seen;
  };
  for (float count : {0.0F, 1.0F, 2.0F})
    EXPECT_EQ(totalBeforeRun(), Floats(100, count));
  context.timeRun();
  EXPECT_EQ(totalBeforeRun(), Floats(100, 3));
  context.setState(1, ramp(100, 7).data());
  EXPECT_EQ(totalBeforeRun(), ramp(100, 7));
  context.setState(1, nullptr);
  EXPECT_EQ(totalBeforeRun(), Floats(100, 0));
  EXPECT_TRUE(context.output<float>(0).empty());
  EXPECT_TRUE(fails(NNC_ERROR_ARGUMENT, "'total' stays on the GPU",
                    [&] { context.run({in(ones), in(ones)}, {{}, {}}); }));

  state.readable = true;
  context = load(path, {.states = &state, .state_count = 1});
  for (float count : {1.0F, 2.0F}) {
    context.run({in(ones), {}}, {out(seen), {}});
    EXPECT_EQ(seen, Floats(100, count));
  }
}

TEST_F(Running, RefusesStateThatDoesNotMatch) {
  ProgramBuilder builder;
  builder.chain(1).variant.outputs[0]->type = NNC_INT32;
  std::string path = builder.finish();
  nnc_state state = {"y", "x"};
  auto create = [&] { load(path, {.states = &state, .state_count = 1}); };
  EXPECT_TRUE(fails(NNC_ERROR_ARGUMENT, "'y' is int32 1x100, so it cannot feed", create));
  state.input = "z";
  EXPECT_TRUE(fails(NNC_ERROR_ARGUMENT, "no input 'z'", create));
}

TEST_P(AnyHardware, GivesKernelsTheSeedAndTheRunCount) {
  ProgramBuilder builder(4);
  builder.dispatch(Shader::Copy, {{0, 16, 0, Space::Seed, false}, builder.output("words")});
  Context context = load(builder.finish());
  using Words = std::array<uint64_t, 2>;
  auto next = [&] {
    Words words;
    context.run({}, {out(words)});
    return words;
  };
  EXPECT_EQ(next(), (Words{0, 0}));
  EXPECT_EQ(next(), (Words{0, 1}));
  context.seed(0x1122334455667788);
  EXPECT_EQ(next(), (Words{0x1122334455667788, 0}));
}

TEST_P(AnyHardware, ReportsAFaultForItsOwnRunOnly) {
  ProgramBuilder builder;
  builder.chain(1).variant.faults = {"never set", "node 'n': a value is negative"};
  builder.dispatch(Shader::Positive,
                   {{0, 400, 0, Space::Input, false}, {0, 4, 1, Space::Fault, true}});
  Context context = load(builder.finish());
  EXPECT_TRUE(fails(NNC_ERROR_FAULT, "", [&] { runOnce(context, ramp(100, -1)); }));
  EXPECT_STREQ(nnc_last_error(), "node 'n': a value is negative");
  EXPECT_EQ(runOnce(context, Floats(100)), ramp(100, 0));
}

TEST_P(AnyHardware, ContextsShareAProgramAcrossThreads) {
  Program program(wrapDevice(), ProgramBuilder().chain(3).finish());
  std::vector<std::jthread> threads;
  for (float start : {0.0F, 1000.0F, 2000.0F})
    threads.emplace_back([&, start] {
      Context context(program);
      for (float run : ramp(10, start))
        EXPECT_EQ(runOnce(context, ramp(100, run)), ramp(100, run, 4));
    });
}

TEST_P(AnyHardware, TimesTheRunAndEachDispatch) {
  Context context = load(ProgramBuilder(20000).chain(4).finish(), {.steps = 2});
  EXPECT_EQ(runOnce(context, Floats(20000)), ramp(20000, 0, 4));
  for (int round = 0; round < 2; ++round) {
    EXPECT_GT(context.timeRun(), 0);
    std::vector<double> times = context.timeDispatches();
    EXPECT_EQ(std::ranges::count_if(times, [](double time) { return time > 0; }), 4);
  }
  EXPECT_EQ(pinnedOutput(context), ramp(20000, 0, 4));
}

} // namespace
} // namespace nnc::test
