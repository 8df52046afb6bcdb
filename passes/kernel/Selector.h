// The one place that fusion, selection and layout ask how a kernel would run, and at what cost.
#pragma once

#include "passes/kernel/CostModel.h"
#include "passes/kernel/Explanation.h"
#include "passes/kernel/Tuning.h"
#include "llvm/ADT/StringSet.h"

namespace nnc::kernel {

/// Attributes that selection leaves on a kernel, for people and for the tuner.
inline constexpr llvm::StringLiteral kSignatureAttribute = "signature";
inline constexpr llvm::StringLiteral kMicrosecondsAttribute = "microseconds";

struct Candidate {
  Choice choice;
  Work work;
  double microseconds;
  bool forced = false;
  /// Complete only in the best one.
  Explanation why = {};

  /// False if a rule of thumb rejects it, and nothing overrides that.
  bool isWelcome() const { return choice.preferred || forced || why.reason == Explanation::Tuned; }
};

/// The order and blocks that earlier variants of the program gave each constant. A later variant
/// reads it the same way where it can, so that the file holds it once.
using SharedLayouts = llvm::StringMap<std::pair<Shape, Shape>>;

class Selector {
public:
  explicit Selector(Profile profile) : profile(std::move(profile)) {}

  /// A forced kernel if one is legal, else the tuned one, else the cheapest. Null if no family can
  /// run the problem.
  const Candidate *best(const Problem &problem);

  /// Gives `group` the best choice, and says why unless it has an explanation. Fails with a
  /// diagnostic if there is no choice.
  mlir::LogicalResult choose(GroupOp group);

  bool isForced(llvm::StringRef name) const { return llvm::is_contained(forced, name); }

  const Profile profile;
  /// Names of kernels to use wherever they are legal.
  std::vector<std::string> forced;
  TuningRecords records;
  SharedLayouts *sharedLayouts = nullptr;
  /// Those of `forced` that some kernel has taken.
  llvm::StringSet<> forcedInUse;
  /// The most shared memory that a chosen kernel needs.
  int64_t mostSharedBytes = 0;
  /// The size of a tensor that stopped the compilation by exceeding the profile's binding range.
  int64_t unboundBytes = 0;
  /// If set, sees all candidates for each new problem, best first.
  std::function<void(const Problem &, llvm::ArrayRef<Candidate>)> observe;

private:
  /// By signature and orientation.
  llvm::StringMap<std::optional<Candidate>> known;
};

} // namespace nnc::kernel
