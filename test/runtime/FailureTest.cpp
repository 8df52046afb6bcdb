// Vulkan calls that fail, and memory over many runs and loads.
#include "runtime/vulkan/Functions.h"
#include "test/runtime/support/Application.h"

#include <set>

namespace nnc::test {
namespace {

using Names = std::set<std::string>;

template <class Result, class... Arguments>
constexpr bool canFail(Result (*)(Arguments...)) {
  return std::is_same_v<Result, VkResult>;
}

#define NNC_LIST(name)                                                                             \
  if (canFail(PFN_vk##name()))                                                                     \
    names.insert(#name);

Names fallibleDeviceCalls() {
  Names names;
  NNC_DEVICE_FUNCTIONS(NNC_LIST)
  return names;
}

Names fallibleInstanceCalls() {
  Names names = {"CreateInstance"};
  NNC_INSTANCE_FUNCTIONS(NNC_LIST)
  return names;
}

/// Plays a scene again and again, with its first Vulkan call failing, then its second, and so on.
class Saboteur {
public:
  void play(llvm::function_ref<void()> scene) {
    for (VkResult failure :
         {VK_ERROR_OUT_OF_HOST_MEMORY, VK_ERROR_OUT_OF_DEVICE_MEMORY, VK_ERROR_DEVICE_LOST}) {
      driver->failure = failure;
      for (int call = 1; playOnce(call, scene); ++call)
        ++failures;
    }
    testing::Test::RecordProperty("injected", failures);
  }

  /// A part of a scene. Unless the device is lost, it must work when it is tried again.
  template <class Action>
  auto attempt(Action action) {
    try {
      return action();
    } catch (const Exception &exception) {
      bool lost = driver->failure == VK_ERROR_DEVICE_LOST;
      EXPECT_EQ(exception.status, lost ? NNC_ERROR_DEVICE : NNC_ERROR_MEMORY) << exception.what();
      wasReported = true;
      if (lost)
        throw Lost();
      return action();
    }
  }

  /// The calls whose failure came back as an error, and those that the runtime got over.
  Names reported, absorbed;

private:
  struct Lost {};

  /// False if the scene has fewer calls.
  bool playOnce(int call, llvm::function_ref<void()> scene) {
    SCOPED_TRACE(testing::Message() << "VkResult " << driver->failure << " in call " << call);
    int objects = driver->objects;
    driver->callsUntilFailure = call;
    wasReported = false;
    try {
      scene();
    } catch (Lost) {
      // All that is left to do with a lost device is to destroy what it holds.
    }
    const char *failed = driver->failedCall.exchange(nullptr);
    driver->callsUntilFailure = 0;
    EXPECT_EQ(driver->objects, objects);
    if (failed)
      (wasReported ? reported : absorbed).insert(failed);
    return failed;
  }

  int failures = 0;
  bool wasReported = false;
};

TEST_F(Application, SurvivesTheFailureOfEachDeviceCall) {
  // Its path has the most calls.
  driver->hardware = Hardware::Discrete;
  ProgramBuilder builder;
  format::Binding x = builder.input("x"), total = builder.input("total"), sum = builder.scratch();
  builder.dispatch(Shader::Add, {x, total, sum});
  builder.dispatch(Shader::Add, {sum, builder.weights(ramp(100, 0)), builder.output("next")});
  File file(builder.finish());
  std::string cache = temporaryPath();
  nnc_state state = {"next", "total", true};
  Device device = wrapDevice();
  Floats ones(100, 1), output(100);

  Saboteur saboteur;
  saboteur.play([&] {
    Program program = saboteur.attempt(
        [&] { return Program(device, file, {.cache_path = cache.c_str(), .threads = 2}); });
    Context context = saboteur.attempt(
        [&] { return Context(program, {.states = &state, .state_count = 1, .steps = 2}); });
    saboteur.attempt([&] {
      context.setState(1, ones.data());
      context.run({in(ones), {}}, {out(output)});
    });
    EXPECT_EQ(output, ramp(100, 2));
    saboteur.attempt([&] { context.timeRun(); });
    saboteur.attempt([&] {
      context.submit();
      context.poll();
    });
  });
  EXPECT_EQ(saboteur.reported, fallibleDeviceCalls());
  // Inputs do without mapped device memory, a fence is reset ahead of need, and a destructor that
  // waits has no one to tell.
  for (const char *harmless : {"AllocateMemory", "ResetFences", "WaitForFences"})
    saboteur.absorbed.erase(harmless);
  EXPECT_EQ(saboteur.absorbed, Names());
}

TEST(OwnDevice, SurvivesTheFailureOfEachInstanceCall) {
  Driver standIn;
  Saboteur saboteur;
  saboteur.play([&] {
    EXPECT_FALSE(saboteur.attempt(Device::list).empty());
    saboteur.attempt([] { return Device(); });
  });
  Names expected = fallibleInstanceCalls();
  if (!Device().info().limits.matrix_m) {
    const char *query = "GetPhysicalDeviceCooperativeMatrixPropertiesKHR";
    expected.erase(query);
    saboteur.reported.erase(query);
  }
  EXPECT_EQ(saboteur.reported, expected);
  EXPECT_EQ(saboteur.absorbed, Names());
}

TEST_F(Application, AFailedRunLeavesNoFaultBehind) {
  ProgramBuilder builder;
  builder.variant.faults = {"a value is negative"};
  builder.chain(1).dispatch(Shader::Positive,
                            {{0, 400, 0, Space::Input, false}, {0, 4, 0, Space::Fault, true}});
  Context context = load(builder.finish());
  std::ranges::fill(context.input<float>(0), -1);
  context.submit();
  driver->callsUntilFailure = 1;
  EXPECT_TRUE(fails(NNC_ERROR_MEMORY, "finish the run", [&] { context.wait(); }));
  EXPECT_EQ(runOnce(context, Floats(100)), ramp(100, 0));
}

/// How much the heap grows, in the calmest of three rounds: a driver's threads free in their own
/// time, and its caches fill at first.
int64_t growthOver(int count, llvm::function_ref<void()> work) {
  int64_t least = INT64_MAX;
  for (int round = 0; round < 3; ++round) {
    size_t before = heapBytes();
    for (int index = 0; index < count; ++index)
      work();
    least = std::min(least, static_cast<int64_t>(heapBytes() - before));
  }
  return least;
}

// test/limits/test_memory.py does the same at full size, on the library that is shipped.
TEST(OwnDevice, RunsAndLoadsLeaveTheHeapFlat) {
  std::string path = ProgramBuilder().chain(2).finish();
  Device device;
  Context context{Program(device, path)};
  EXPECT_LT(growthOver(300, [&] { runOnce(context, Floats(100)); }), 300);
  // The leak checker sees all but memory that is still reachable. Driver.cpp names its exception.
  auto load = [&] {
    Context(Program(device, path)).run();
    // lavapipe frees destroyed pipelines after the next submission, which a second one waits out.
    context.run();
    context.run();
  };
  EXPECT_LT(growthOver(10, load), 10 * 500);
}

} // namespace
} // namespace nnc::test
