// Runs a program. All is allocated and recorded up front, so that a run only submits.
#pragma once

#include "runtime/core/Copier.h"
#include "runtime/core/Schedule.h"
#include "runtime/core/Waiter.h"

namespace nnc::runtime {

/// nnc.h describes the methods.
class Context {
public:
  /// With `external` buffers, even none, each run is ordered with the application's commands.
  Context(std::shared_ptr<const Program> program, const nnc_context_options &options,
          const ExternalBuffers *external);
  Context(const Context &) = delete;

  void setSeed(uint64_t value) { seed = {value, 0}; }
  void setState(size_t input, const void *data);

  void run(std::span<const nnc_input> inputs, std::span<const nnc_output> outputs);
  void submit();
  bool submitStep();
  bool poll();
  void wait();
  void requireIdle() const;

  /// The microseconds of each step, or of each dispatch.
  std::vector<double> time(Timing timing);

  // For back ends that let the application submit the commands.
  size_t stepCount() const { return steps.size(); }
  Recording &step(size_t index) { return *steps[index]; }
  Seed nextSeed() { return {seed.seed, seed.runs++}; }
  /// Fails with the meanings of all fault words that are set, and clears them.
  void checkFaults();

  const std::shared_ptr<const Program> program;
  const Storage storage;
  const bool shared;

private:
  using Recordings = std::vector<std::unique_ptr<Recording>>;

  void submitNext(InputPlace place);
  void await(Recording &recording, Waiter &waiter) const;
  void finish();
  void abandonRun();

  Schedule schedule;
  Copier copier;
  Recordings steps;
  /// Stands in for the first step when the inputs are already in device memory.
  std::unique_ptr<Recording> directStart;
  /// By Timing; recorded on first use.
  std::array<Recordings, 2> timedSteps;

  Seed seed;
  size_t nextStep = 0;
  /// The latest submission, until it is seen to have finished.
  Recording *inFlight = nullptr;
  Waiter runWaiter, timingWaiter;
};

} // namespace nnc::runtime
