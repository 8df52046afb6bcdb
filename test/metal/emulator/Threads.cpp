// Runs a dispatch's threads one at a time. Those of a kernel that synchronises are fibers, and each
// runs until its next barrier.
#include "test/metal/emulator/Objects.h"

#include <algorithm>
#include <deque>
#include <map>

#include <dlfcn.h>
#include <ucontext.h>

namespace emulator {
namespace {

enum class Stop { Barrier, End };

struct Fiber {
  static constexpr size_t stackBytes = 512 << 10;
  std::unique_ptr<char[]> stack = std::make_unique_for_overwrite<char[]>(stackBytes);
  ucontext_t context;
  Thread thread;
  Stop stop;
};

const Kernel *kernel;
std::deque<Fiber> fibers;
Fiber *running;
ucontext_t scheduler;
std::map<int, std::vector<std::byte>> threadgroupMemory;

/// The C library's own. The sanitizer's wrapper would forget the red zones on a fiber's stack.
const auto switchContext =
    reinterpret_cast<decltype(&swapcontext)>(dlsym(RTLD_NEXT, "swapcontext"));

void stopAt(Stop stop) {
  running->stop = stop;
  switchContext(&running->context, &scheduler);
}

void runFiber() {
  for (;;) {
    kernel->run(running->thread);
    stopAt(Stop::End);
  }
}

/// Threadgroup memory starts undefined, and all ones is a NaN.
constexpr std::byte undefined{0xFF};

void *memory(int line, unsigned long bytes) {
  auto [entry, isNew] = threadgroupMemory.try_emplace(line, bytes, undefined);
  if (isNew) {
    NSUInteger total = 0;
    for (const auto &each : threadgroupMemory)
      total += each.second.size();
    expect(total <= limits().threadgroupBytes, "a kernel has too much threadgroup memory");
  }
  return entry->second.data();
}

void runOnFibers(Thread thread, bool backwards) {
  while (fibers.size() < kernel->threads) {
    Fiber &fiber = fibers.emplace_back();
    getcontext(&fiber.context);
    fiber.context.uc_stack.ss_sp = fiber.stack.get();
    fiber.context.uc_stack.ss_size = Fiber::stackBytes;
    makecontext(&fiber.context, runFiber, 0);
  }
  for (thread.index = 0; thread.index < kernel->threads; ++thread.index)
    fibers[thread.index].thread = thread;

  auto resume = [&](unsigned turn) {
    running = &fibers[backwards ? kernel->threads - 1 - turn : turn];
    switchContext(&scheduler, &running->context);
    return running->stop;
  };
  for (Stop stop = Stop::Barrier; stop != Stop::End;) {
    stop = resume(0);
    for (unsigned turn = 1; turn < kernel->threads; ++turn)
      expect(resume(turn) == stop, "only some threads reach a barrier");
  }
}

} // namespace

void execute(const Kernel &toRun, MTLSize groups, void *const *buffers) {
  kernel = &toRun;
  threadgroupMemory.clear();
  Thread thread = {buffers, 0, {}, memory, [] { stopAt(Stop::Barrier); }};
  auto &[x, y, z] = thread.group;
  for (z = 0; z < groups.depth; ++z)
    for (y = 0; y < groups.height; ++y)
      for (x = 0; x < groups.width; ++x) {
        for (auto &each : threadgroupMemory)
          std::ranges::fill(each.second, undefined);
        // Threads take turns in both orders, so that a missing barrier shows in one of them.
        if (kernel->synchronises)
          runOnFibers(thread, /*backwards=*/x % 2 != 0);
        else
          for (thread.index = 0; thread.index < kernel->threads; ++thread.index)
            kernel->run(thread);
      }
}

} // namespace emulator
