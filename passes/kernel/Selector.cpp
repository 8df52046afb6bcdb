#include "passes/kernel/Selector.h"

using namespace mlir;

namespace nnc::kernel {

/// Why `candidates`, which are sorted, begin as they do.
static Explanation explainFirst(ArrayRef<Candidate> candidates) {
  const Candidate &first = candidates.front();
  Explanation why = first.why;
  why.reason = first.forced ? Explanation::Forced : Explanation::Estimated;
  // Another kernel says more than another tile of the same one does.
  const Candidate *rival = nullptr;
  auto rank = [&](const Candidate &each) {
    return std::pair(each.choice.name == first.choice.name, each.microseconds);
  };
  for (const Candidate &each : candidates.drop_front())
    if (!rival || rank(each) < rank(*rival))
      rival = &each;
  if (!rival)
    return why;
  why.runnerUp = rival->choice.name;
  why.runnerUpRatio = rival->microseconds / first.microseconds;
  if (!first.forced && why.runnerUpRatio < 1)
    why.reason = Explanation::Rule;
  return why;
}

const Candidate *Selector::best(const Problem &problem) {
  if (!profile.winograd && llvm::any_of(problem.stages, llvm::IsaPred<WinogradInputOp>))
    return nullptr;
  SmallVector<std::pair<StringRef, std::unique_ptr<Planner>>> planners;
  for (const Family &family : families())
    if (auto planner = family.plan(problem, profile))
      planners.emplace_back(family.name, std::move(planner));
  if (planners.empty())
    return nullptr;

  std::string signature = problem.signature();
  auto [entry, isNew] = known.try_emplace(signature + problem.orientation());
  std::optional<Candidate> &best = entry->second;
  if (!isNew)
    return best ? &*best : nullptr;

  std::vector<Candidate> candidates;
  double bytes = problem.bytes();
  for (auto &[family, planner] : planners) {
    SmallVector<double> factors = costFactors(family, profile);
    for (Choice &choice : planner->candidates()) {
      choice.family = family;
      Work work = planner->work(choice);
      if (!fits(work, profile))
        continue;
      double microseconds = 0;
      for (auto [term, factor] : llvm::zip_equal(costTerms(work, bytes, profile), factors))
        microseconds += term.microseconds * factor;
      bool isWanted = isForced(choice.name);
      candidates.push_back({std::move(choice),
                            work,
                            microseconds,
                            isWanted,
                            {.threadRatio = planner->threadRatio()}});
    }
  }
  if (candidates.empty())
    return nullptr;
  std::ranges::stable_sort(candidates, {}, [](const Candidate &candidate) {
    return std::tuple(!candidate.forced, !candidate.choice.preferred, candidate.microseconds);
  });
  if (observe)
    observe(problem, candidates);

  best = candidates.front();
  best->why = explainFirst(candidates);
  // A record only ever picks among today's candidates, so a stale one cannot do harm.
  if (auto record = records.find(signature); record != records.end()) {
    auto tuned = llvm::find_if(candidates, [&](const Candidate &candidate) {
      return candidate.forced == best->forced && candidate.choice.name == record->second.kernel &&
             candidate.choice.settingsText() == record->second.settings;
    });
    if (tuned != candidates.end()) {
      best = *tuned;
      best->microseconds = record->second.microseconds;
      best->why.reason = best->forced ? Explanation::Forced : Explanation::Tuned;
      if (tuned != candidates.begin())
        best->why.runnerUp = candidates.front().choice.name;
    }
  }
  return &*best;
}

LogicalResult Selector::choose(GroupOp group) {
  Problem problem = Problem::of(group.getBody().front(), group.getType());
  const Candidate *candidate = best(problem);
  if (!candidate)
    return emitError(group.getLoc()) << "no kernel for " << problem.signature()
                                     << " fits the profile '" << profile.name << "'";
  if (candidate->forced)
    forcedInUse.insert(candidate->choice.name);
  mostSharedBytes = std::max(mostSharedBytes, candidate->work.sharedBytes);
  if (Explanation::of(group).reason == Explanation::Unknown)
    candidate->why.attachTo(group);
  Builder builder(group.getContext());
  group.setChoiceAttr(candidate->choice.toAttribute(group.getContext()));
  group->setAttr(kSignatureAttribute, builder.getStringAttr(problem.signature()));
  group->setAttr(kMicrosecondsAttribute,
                 builder.getF32FloatAttr(static_cast<float>(candidate->microseconds)));
  return success();
}

} // namespace nnc::kernel
