"""Prints the GB/s, read plus written, of CUDA's copy: a yardstick that owes nothing to nnc."""

import torch

source = torch.ones(1 << 29, dtype=torch.uint8, device="cuda")
target = torch.empty_like(source)
marks = [torch.cuda.Event(enable_timing=True) for _ in range(1000)]
for mark in marks:
    target.copy_(source)
    mark.record()
torch.cuda.synchronize()
# The first copies only warm the clocks.
times = sorted(marks[index - 1].elapsed_time(marks[index]) for index in range(500, 1000))
print(2 * source.nbytes / times[len(times) // 2] / 1e6)
