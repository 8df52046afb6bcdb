// What the emulator and a kernel that clang compiled from MSL know of each other.
#pragma once

namespace emulator {

struct Thread {
  void *const *buffers;
  unsigned index, group[3];
  /// The threadgroup's memory for the declaration on this line.
  void *(*memory)(int line, unsigned long bytes);
  void (*barrier)();
};

/// The range that the program binds. Metal itself knows only where it starts.
struct Binding {
  unsigned long bytes;
  bool written;
};

/// A library exports one under the name of each kernel function.
struct Kernel {
  void (*run)(const Thread &);
  unsigned threads;
  bool synchronises;
  unsigned bindingCount;
  Binding bindings[31];
};

} // namespace emulator
