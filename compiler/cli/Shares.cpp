// A step, the dispatches between two barriers, takes at least as long as its slowest dispatch and
// at most as long as all of them in turn. The total says how far between those the GPU is. So time
// that overlap saves comes off the dispatches that overlap, and not off those that run alone.
#include "compiler/cli/Shares.h"

#include <algorithm>

namespace nnc::cli {

std::vector<double> findShares(llvm::ArrayRef<const format::Dispatch *> dispatches,
                               llvm::ArrayRef<double> alone, double total) {
  struct Step {
    size_t count = 0;
    double slowest = 0, sum = 0;
  };
  std::vector<Step> steps;
  for (auto [dispatch, time] : llvm::zip_equal(dispatches, alone)) {
    if (steps.empty() || dispatch->barrier())
      steps.emplace_back();
    Step &step = steps.back();
    step = {step.count + 1, std::max(step.slowest, time), step.sum + time};
  }
  double least = 0, most = 0;
  for (const Step &step : steps) {
    least += step.slowest;
    most += step.sum;
  }
  std::vector<double> shares;
  if (most == 0) {
    shares.assign(alone.size(), total / static_cast<double>(std::max<size_t>(alone.size(), 1)));
    return shares;
  }

  // What overlap cannot explain, such as the cost of the timestamps, is spread in proportion.
  double explained = std::clamp(total, least, most);
  double serial = most > least ? (explained - least) / (most - least) : 1;
  for (const Step &step : steps) {
    double time = (step.slowest + serial * (step.sum - step.slowest)) * total / explained;
    for (double each : alone.slice(shares.size(), step.count))
      shares.push_back(each > 0 ? time * each / step.sum : 0);
  }
  return shares;
}

} // namespace nnc::cli
