// Decides which variants a program has, and lowers each.
#include "compiler/Compile.h"

#include "compiler/driver/Lowering.h"
#include "compiler/driver/MetalTarget.h"
#include "compiler/driver/TuningFile.h"
#include "compiler/file/Files.h"
#include "compiler/profiles/Profiles.h"
#include "passes/Pipeline.h"
#include "llvm/Support/JSON.h"

using namespace mlir;

namespace nnc {
namespace {

using Finish = function_ref<llvm::Error(Lowering &, kernel::Selector &)>;

/// Below this, a model is bound by its dispatches on any GPU, and a second variant gains nothing.
constexpr double kDesktopFlops = 1e8;

Profile builtin(StringRef name) { return llvm::cantFail(loadProfile(name)); }

bool hasProfile(ArrayRef<Profile> profiles, StringRef name) {
  return llvm::any_of(profiles, [&](const Profile &profile) { return profile.name == name; });
}

/// `desktop` where matrix units or larger limits help the graph, `desktop-scalar` where both do,
/// and then `portable`. Under Metal, those roles go to the profiles of Apple's GPUs.
std::vector<Profile> defaultProfiles(func::FuncOp main, Target target) {
  // The A9's kernels stage their weights, which only slows later GPUs.
  if (target == Target::Metal)
    return {builtin("apple-a11"), builtin("apple-a9")};
  double flops = 0;
  bool multipliesHalves = false;
  for (Operation &op : main.front())
    if (kernel::isStage(&op)) {
      flops += kernel::Problem{{&op}}.flops();
      multipliesHalves |= op.hasAttr(graph::kHalfAttribute);
    }
  if (multipliesHalves && flops >= kDesktopFlops)
    return {builtin("desktop"), builtin("desktop-scalar"), builtin("portable")};
  if (multipliesHalves || flops >= kDesktopFlops)
    return {builtin("desktop"), builtin("portable")};
  return {builtin("portable")};
}

/// The profiles for one set of shapes, in order of preference.
llvm::Expected<std::vector<Profile>>
chooseProfiles(func::FuncOp main, const CompileOptions &options, const TuningFile &tuning) {
  std::vector<Profile> profiles = options.profiles;
  if (profiles.empty()) {
    profiles = defaultProfiles(main, options.target);
    // What was tuned goes in front, so that -tuning needs no -device.
    for (const Profile &profile : builtinProfiles())
      if (StringRef(profile.name).starts_with("apple") == (options.target == Target::Metal) &&
          tuning.contains(profile.name) && !hasProfile(profiles, profile.name))
        profiles.insert(profile.name == "portable" ? profiles.end() : profiles.begin(), profile);
  }
  if (!tuning.empty() && llvm::none_of(profiles, [&](const Profile &profile) {
        return tuning.contains(profile.name);
      }))
    return fileError(options.tuningPath,
                     "its records are for the profile '" + tuning.begin()->first +
                         "', which this program does not target\n  note: give -device as you did "
                         "to `nnc tune`");
  return profiles;
}

/// Only here are the families and their terms known, and not where a profile is read.
void warnOfUnknownFactors(const Profile &profile) {
  std::vector<std::string> known;
  for (const kernel::Family &family : kernel::families())
    for (const kernel::CostTerm &term : kernel::costTerms({}, 0, profile))
      known.push_back((StringRef(family.name) + "." + term.name).str());
  for (const std::string &key : llvm::make_first_range(profile.costFactors))
    if (!llvm::is_contained(known, key))
      llvm::errs() << profile.name << ": warning: unknown key '" << key
                   << "' in 'cost_factors'\n  note: the keys are " << llvm::join(known, ", ")
                   << '\n';
}

/// Calls `finish` for each variant, in order of preference, once its graph phases up to
/// `lastGraphPhase` are done.
llvm::Error forEachVariant(const CompileOptions &options, StringRef lastGraphPhase, Finish finish) {
  if (options.target == Target::Metal)
    if (llvm::Error error = checkMetalTarget(options))
      return error;
  llvm::for_each(options.profiles, warnOfUnknownFactors);
  TuningFile tuning;
  if (!options.tuningPath.empty())
    if (llvm::Error error = readTuningFile(options.tuningPath).moveInto(tuning))
      return error;
  llvm::Expected<std::unique_ptr<OnnxModel>> model = OnnxModel::open(options.modelPath);
  if (!model)
    return model.takeError();
  if (options.modelFiles)
    *options.modelFiles = (*model)->files();

  const Profile large = builtin(options.target == Target::Metal ? "apple-m" : "desktop");
  kernel::SharedLayouts sharedLayouts;
  for (const ImportOptions &import : options.imports) {
    std::optional<Lowering> lowering(std::in_place, **model, options, import);
    if (llvm::Error error = lowering->runThrough(lastGraphPhase))
      return error;
    std::vector<Profile> profiles;
    if (llvm::Error error = chooseProfiles(lowering->getMain(), options, tuning).moveInto(profiles))
      return error;

    bool hasWarned = false;
    for (size_t next = 0; next < profiles.size(); ++next) {
      kernel::Selector selector(profiles[next]);
      const Profile &profile = selector.profile;
      selector.forced = options.forcedKernels;
      selector.sharedLayouts = &sharedLayouts;
      if (auto records = tuning.find(profile.name); records != tuning.end())
        selector.records = records->second;
      if (!lowering)
        lowering.emplace(**model, options, import);
      llvm::Error error = finish(*lowering, selector);
      lowering.reset();
      // Only now is it known which tensors are stored, and in how many bytes.
      int64_t bytes = selector.unboundBytes;
      if (error && options.profiles.empty() && bytes > 0 && bytes <= large.bindingRangeBytes) {
        llvm::consumeError(std::move(error));
        if (!std::exchange(hasWarned, true))
          llvm::errs()
              << options.modelPath << ": warning: a tensor takes " << bytes
              << " bytes, more than every GPU can bind, so the program is for desktop "
                 "GPUs only\n  note: for other GPUs, compile for a smaller input with -tiled\n";
        if (!hasProfile(profiles, large.name))
          profiles.push_back(large);
        continue;
      }
      if (error)
        return error;
      // Some desktop drivers offer less shared memory, and should still keep their matrix units.
      if (Profile smaller = builtin("desktop-32k");
          options.profiles.empty() && profile.name == "desktop" &&
          selector.mostSharedBytes > smaller.sharedMemoryBytes &&
          !hasProfile(profiles, smaller.name))
        profiles.insert(std::next(profiles.begin(), static_cast<int>(next) + 1), smaller);
    }
  }
  return llvm::Error::success();
}

} // namespace

llvm::Error compile(const CompileOptions &options, StringRef outputPath) {
  auto writer = ProgramWriter::create(outputPath, options.target);
  if (!writer)
    return writer.takeError();
  std::vector<std::string> unused = options.forcedKernels;
  auto write = [&](Lowering &lowering, kernel::Selector &selector) {
    llvm::Error error = lowering.write(selector, **writer);
    std::erase_if(unused, [&](StringRef name) { return selector.forcedInUse.contains(name); });
    return error;
  };
  if (llvm::Error error = forEachVariant(options, "precision", write))
    return error;
  for (StringRef name : unused)
    llvm::errs() << options.modelPath << ": warning: no layer can run as '" << name
                 << "'\n  note: `-emit candidates` lists the kernels for each layer\n";
  return (*writer)->commit();
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> compileToMemory(const CompileOptions &options) {
  std::unique_ptr<llvm::MemoryBuffer> bytes;
  if (llvm::Error error = withTemporaryFile([&](StringRef path) {
        llvm::Error error = compile(options, path);
        return error ? std::move(error) : readFile(path).moveInto(bytes);
      }))
    return error;
  return bytes;
}

llvm::Error emitPhase(const CompileOptions &options, StringRef phase, raw_ostream &out) {
  // The phases before "fuse" are the same for every profile.
  std::vector<std::string> phases = pipelinePhases();
  bool isGraphPhase = llvm::find(phases, phase) < llvm::find(phases, "fuse");
  CompileOptions chosen = options;
  if (isGraphPhase) {
    chosen.profiles = {Profile()};
    chosen.tuningPath.clear();
  }
  llvm::ListSeparator separator("\n// -----\n\n");
  auto print = [&](Lowering &lowering, kernel::Selector &selector) {
    llvm::Error error = lowering.runThrough(phase, &selector);
    if (error)
      return error;
    out << separator;
    if (!isGraphPhase)
      out << "// Profile: " << selector.profile.name << '\n';
    lowering.getModule().print(out, OpPrintingFlags().enableDebugInfo());
    return error;
  };
  return forEachVariant(chosen, isGraphPhase ? phase : "precision", print);
}

llvm::Error emitCandidates(const CompileOptions &options, raw_ostream &out) {
  return forEachVariant(options, "precision", [&](Lowering &lowering, kernel::Selector &selector) {
    selector.observe = [&](const kernel::Problem &problem, ArrayRef<kernel::Candidate> candidates) {
      std::string signature = problem.signature();
      for (const kernel::Candidate &candidate : candidates) {
        llvm::json::Object terms;
        for (const auto &term :
             kernel::costTerms(candidate.work, problem.bytes(), selector.profile))
          terms[term.name] = term.microseconds;
        out << llvm::json::Value(llvm::json::Object{{"signature", signature},
                                                    {"family", candidate.choice.family},
                                                    {"kernel", candidate.choice.name},
                                                    {"settings", candidate.choice.settingsText()},
                                                    {"microseconds", candidate.microseconds},
                                                    {"terms", std::move(terms)}})
            << '\n';
      }
    };
    return lowering.runThrough("select", &selector);
  });
}

std::vector<std::string> phaseNames() { return pipelinePhases(); }

} // namespace nnc
