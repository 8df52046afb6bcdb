// The memory of one context, and where each input and output lives.
#pragma once

#include "runtime/core/Program.h"

#include <optional>

namespace nnc::runtime {

/// The application's own buffers, by tensor index. An empty range leaves a tensor to the context.
struct ExternalBuffers {
  std::vector<Range> inputs, outputs;
};

struct TensorStorage {
  /// What kernels bind.
  Range device;
  /// What the caller fills or reads: maybe the same range, and empty if the tensor stays on the
  /// GPU.
  Range host;
  /// For a state input, the output that feeds it.
  std::optional<size_t> source;

  bool needsCopy() const { return host && host != device; }
};

struct Storage {
  /// `external` may be null, and so may `sibling`, whose arena it would use.
  Storage(const Program &program, std::span<const nnc_state> states,
          const ExternalBuffers *external, const Storage *sibling);

  Range resolve(const format::Binding &binding) const;

  const Program &program;
  std::vector<TensorStorage> inputs, outputs;
  Range arena, seed;
  std::vector<Range> faults;

private:
  /// Returns, for each output, whether it stays on the GPU.
  std::vector<bool> linkStates(std::span<const nnc_state> states);
  void clear();
};

} // namespace nnc::runtime
