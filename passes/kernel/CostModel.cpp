#include "passes/kernel/CostModel.h"

#include "passes/kernel/Peaks.h"

namespace nnc::kernel {

// What a compute unit typically holds at once.
constexpr int64_t kUnitThreads = 2048, kUnitWorkgroups = 32, kUnitRegisters = 65536;
constexpr int64_t kUnitSharedBytes = int64_t{200} * 1024, kThreadRegisters = 255;
/// How many multiplies the matrix units do for each that the scalar units do.
constexpr double kMatrixSpeedup = 9;

CostTerms costTerms(const Work &work, double bytes, const Profile &profile) {
  int64_t resident = std::min({kUnitWorkgroups, kUnitThreads / work.threads,
                               kUnitRegisters / (work.threads * work.registers),
                               kUnitSharedBytes / std::max<int64_t>(work.sharedBytes, 1)});
  // The busiest unit sets the time. It runs its workgroups in waves of those that are resident.
  double turns = real(ceilDiv(work.workgroups, profile.computeUnits));
  double waves = std::max(1.0, turns / real(std::max<int64_t>(resident, 1)));
  double threads = real(roundUp(work.threads, profile.subgroupSize));
  double lanes = profile.lanesPerUnit, cycle = 1e-3 / profile.clockGhz;

  double issue = cycle * turns * threads * work.instructions / lanes;
  double matrix = cycle * turns * work.matrixMultiplies / (kMatrixSpeedup * lanes);
  double fetch = cycle * turns * work.fetchedBytes / (lanes / 3);
  double local = cycle * turns * work.localBytes / lanes;
  double cache =
      cycle * work.fetchedBytes * real(work.workgroups) / (lanes / 5 * real(profile.computeUnits));
  double memory = memoryMicroseconds(bytes, profile);
  // Only other resident workgroups can hide one workgroup's phases behind each other.
  double exposed = (issue + matrix + fetch + local) * waves / turns;
  return {{{"dispatch", 1, profile.dispatchMicroseconds},
           {"bottleneck", 0.8, std::max({issue, matrix, fetch, local, cache, memory})},
           {"issue", 0.3, issue},
           {"matrix", 0.2, matrix},
           {"fetch", 0.2, fetch},
           {"local", 0.2, local},
           {"cache", 0.1, cache},
           {"memory", 0.2, memory},
           {"exposed", 0.1, exposed},
           {"latency", 0.8, cycle * waves * work.roundTrips * 500},
           {"serial", 0.5, cycle * waves * work.instructions * 4},
           {"serial_matrix", 0.3, cycle * waves * work.matrixMultiplies / threads / kMatrixSpeedup},
           {"barriers", 1, cycle * waves * work.barriers * (20 + threads / 8)},
           {"code", 0.5, cycle * work.codeLength},
           {"launch", 0.5, cycle * turns * (20 + threads / 8)}}};
}

llvm::SmallVector<double> costFactors(llvm::StringRef family, const Profile &profile) {
  return llvm::map_to_vector(costTerms({}, 0, profile), [&](const CostTerm &term) {
    auto fitted = profile.costFactors.find((family + "." + term.name).str());
    return fitted == profile.costFactors.end() ? term.usualFactor : fitted->second;
  });
}

bool fits(const Work &work, const Profile &profile) {
  return work.threads <= profile.workgroupThreads &&
         work.sharedBytes <= profile.sharedMemoryBytes && work.registers <= kThreadRegisters &&
         work.registers * work.threads <= kUnitRegisters;
}

Peaks peaksOf(const Profile &profile) {
  double flops = 2 / arithmeticMicroseconds(1, profile);
  return {flops, profile.matrix ? kMatrixSpeedup * flops : 0, 1 / memoryMicroseconds(1, profile)};
}

double arithmeticMicroseconds(double operations, const Profile &profile) {
  return operations / (1e3 * profile.clockGhz * profile.lanesPerUnit * real(profile.computeUnits));
}

double memoryMicroseconds(double bytes, const Profile &profile) {
  return bytes / (1e3 * profile.memoryGbPerSecond);
}

} // namespace nnc::kernel
