#include "passes/graph/Magnitudes.h"

#include <numeric>

namespace nnc::graph {

Magnitudes::Magnitudes(const HostTensor &data) {
  // Each lane has its own statistics, so that the loop is vectorised.
  constexpr int64_t kLanes = 256;
  std::array<double, kLanes> chunk, low, high{}, squares{};
  low.fill(INFINITY);
  int64_t size = data.size();
  for (int64_t first = 0; first < size; first += kLanes) {
    int64_t count = std::min(size - first, kLanes);
    data.read(first, llvm::MutableArrayRef(chunk.data(), count));
    for (int64_t lane = 0; lane < count; ++lane) {
      double magnitude = std::fabs(chunk[lane]), finite = magnitude < INFINITY ? magnitude : 0;
      low[lane] = magnitude < low[lane] ? magnitude : low[lane];
      high[lane] = finite > high[lane] ? finite : high[lane];
      squares[lane] += finite * finite;
    }
  }
  smallest = *llvm::min_element(low);
  largest = *llvm::max_element(high);
  rms = std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0) /
                  double(std::max<int64_t>(size, 1)));
}

} // namespace nnc::graph
