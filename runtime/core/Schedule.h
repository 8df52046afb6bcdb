// Turns a variant's dispatches into the command lists that a context submits.
#pragma once

#include "runtime/core/Storage.h"

namespace nnc::runtime {

/// Where the host has left a run's inputs.
enum class InputPlace {
  HostMemory,
  /// In device memory wherever the host can write it, and else in host memory.
  DeviceMemory,
};

enum class Timing { WholeRun, EachDispatch };

/// A run is a series of steps, each one submission: the segments, cut further on request.
class Schedule {
public:
  /// `shared` says that the application's own commands may touch the tensors.
  Schedule(const Storage &storage, const nnc_context_options &options, bool shared);

  size_t stepCount() const { return steps.size(); }
  Commands runCommands(size_t step, InputPlace place) const;
  /// The step's dispatches alone, with timestamps around them or between them.
  Commands timedCommands(size_t step, Timing timing) const;

private:
  /// A range of the variant's dispatches.
  struct Step {
    size_t begin, end;
    bool startsSegment;
  };

  void addOpening(Commands &commands, InputPlace place) const;
  void addFreshPoison(Commands &commands, size_t first) const;
  void addDispatches(Commands &commands, size_t step, std::optional<Timing> timing) const;
  void addClosing(Commands &commands) const;

  const Storage &storage;
  bool poison, shared;
  std::vector<Step> steps;
};

} // namespace nnc::runtime
