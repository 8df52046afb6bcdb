// A trial is a whole program in which every layer uses another candidate. So each kernel is timed
// as it will run, with its fused work and cold caches, and one comparison checks them all.
#include "compiler/tune/Tune.h"

#include "compiler/data/Elements.h"
#include "compiler/driver/Lowering.h"
#include "compiler/driver/TuningFile.h"
#include "compiler/file/Files.h"
#include "compiler/tune/Pacer.h"
#include "compiler/tune/ProfileChoice.h"
#include "compiler/tune/Search.h"
#include "compiler/verify/Difference.h"
#include "dialects/program/Program.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Parallel.h"

#include <numeric>

using namespace llvm;

namespace nnc {
namespace {

/// Which kernels a program has, apart from their tiles.
struct Structure {
  /// Whether stages share a kernel wherever they can, or nowhere.
  bool merged = false;
  std::vector<std::string> forced = {};
  /// Known after its first trial.
  std::vector<std::string> signatures = {};
};

struct Trial {
  Structure *structure;
  std::map<std::string, size_t> picks = {};
  TuningRecords records = {};

  std::string error = {};
  /// Of each dispatch.
  std::vector<std::string> signatures = {};
  std::optional<Program> program = {};
};

bool isMerged(StringRef signature) { return signature.contains(" | "); }

class Tuner {
public:
  Tuner(const CompileOptions &options, const TuneOptions &settings, const Device &device,
        const OnnxModel &model, Profile profile, TuningFile file, raw_ostream &progress,
        raw_ostream &log)
      : options(options), settings(settings), device(device), model(model),
        profile(std::move(profile)), file(std::move(file)), earlier(this->file[this->profile.name]),
        progress(progress), log(log) {}

  Error run(const ImportOptions &shapes) {
    import = &shapes;
    inputs.clear();
    expected.clear();
    if (Error error = survey())
      return error;
    // The first batch finds out which kernels each structure has.
    std::vector<Trial> batch;
    for (Structure &structure : structures)
      batch.push_back(plan(structure));
    while (!batch.empty()) {
      parallelForEach(batch, [&](Trial &trial) {
        trial.error =
            toString(withTemporaryFile([&](StringRef path) { return build(trial, path); }));
      });
      for (Trial &trial : batch) {
        if (!trial.error.empty())
          return createStringError(trial.error);
        measure(trial);
        trial.program.reset();
      }
      if (Error error = save())
        return error;
      batch = nextBatch();
    }
    return Error::success();
  }

private:
  /// Collects the candidates of every layer, and the structures that are worth trying.
  Error survey() {
    structures = {{}};
    for (size_t next = 0; next < structures.size(); ++next) {
      Trial trial = plan(structures[next]);
      kernel::Selector selector = selectorFor(trial);
      bool canMerge = false, canTransform = false;
      selector.observe = [&](const kernel::Problem &problem,
                             ArrayRef<kernel::Candidate> candidates) {
        searches.try_emplace(problem.signature(), candidates);
        canMerge |= problem.stages.size() > 1;
        canTransform |= candidates[0].choice.family == "winograd";
      };
      if (Error error = Lowering(model, options, *import).runThrough("select", &selector))
        return error;
      if (next == 0 && canMerge)
        structures.push_back({.merged = true});
      if (next == 0 && canTransform)
        for (const char *name : {"winograd.f23", "winograd.f43"})
          structures.insert(structures.end(), {{false, {name}}, {true, {name}}});
    }
    return Error::success();
  }

  int64_t trialsLeft(const std::string &signature) const {
    auto search = searches.find(signature);
    if (search == searches.end() || search->second.isExhausted())
      return 0;
    auto record = earlier.find(signature);
    int64_t done =
        (record == earlier.end() ? 0 : record->second.trials) + proposals.lookup(signature);
    return std::max<int64_t>(static_cast<int64_t>(settings.trials) - done, 0);
  }

  Trial plan(Structure &structure) {
    Trial trial{&structure};
    for (auto &[signature, search] : searches) {
      size_t pick = search.best();
      if (is_contained(structure.signatures, signature) && trialsLeft(signature) > 0) {
        pick = search.propose().value_or(pick);
        ++proposals[signature];
      }
      trial.picks[signature] = pick;
      // The recorded times steer fusion and selection to the structure.
      TuningRecord &record = trial.records[signature] = search.recordFor(pick);
      constexpr double kNever = 1e9;
      bool isShunned = (isMerged(signature) && !structure.merged) ||
                       (StringRef(signature).starts_with("winograd") && structure.forced.empty());
      record.microseconds = isShunned ? kNever : isMerged(signature) ? 0 : record.microseconds;
    }
    return trial;
  }

  std::vector<Trial> nextBatch() {
    std::vector<Trial> batch;
    size_t size = std::clamp<size_t>(parallel::strategy.compute_thread_count(), 4, 16);
    int64_t left = 0;
    for (const Structure &structure : structures)
      for (const std::string &signature : structure.signatures)
        left = std::max(left, trialsLeft(signature));
    progress << options.modelPath << ": " << settings.trials - left << " of " << settings.trials
             << " trials for each of " << searches.size() << " kernels\n";
    for (size_t turn = 0; batch.size() < size && turn < size * structures.size(); ++turn) {
      Structure &structure = structures[turn % structures.size()];
      if (any_of(structure.signatures,
                 [&](const std::string &layer) { return trialsLeft(layer) > 0; }))
        batch.push_back(plan(structure));
    }
    return batch;
  }

  kernel::Selector selectorFor(const Trial &trial) const {
    kernel::Selector selector(profile);
    selector.records = trial.records;
    selector.forced = trial.structure->forced;
    return selector;
  }

  Error build(Trial &trial, StringRef path) const {
    auto writer = ProgramWriter::create(path, options.target);
    if (!writer)
      return writer.takeError();
    {
      kernel::Selector selector = selectorFor(trial);
      Lowering lowering(model, options, *import);
      if (Error error = lowering.write(selector, **writer))
        return error;
      lowering.getModule().walk([&](program::DispatchOp dispatch) {
        trial.signatures.push_back(
            dispatch->getAttrOfType<mlir::StringAttr>(kernel::kSignatureAttribute).str());
      });
    }
    if (Error error = (*writer)->commit())
      return error;
    try {
      trial.program.emplace(device, path.str(), nnc_program_options{.threads = 2});
    } catch (const Exception &exception) {
      return fileError(options.modelPath, exception.what());
    }
    return Error::success();
  }

  /// Runs the trial, and says whether its outputs are those of the first one.
  bool check(const Program &program, Context &context) {
    if (inputs.empty())
      for (const nnc_tensor &tensor : program.inputs())
        inputs.push_back(randomLike(tensor, inputs.size()));
    std::vector<Array> outputs;
    std::vector<nnc_input> inputViews;
    std::vector<nnc_output> outputViews;
    for (const Array &input : inputs)
      inputViews.push_back(in(input.bytes));
    for (const nnc_tensor &tensor : program.outputs())
      outputViews.push_back(out(outputs.emplace_back(zerosLike(tensor)).bytes));
    context.run(inputViews, outputViews);
    if (expected.empty())
      expected = outputs;
    // Both runs round, each in its own way. A model's own fp16 tensors round too.
    bool isRough = options.fp16 || any_of(searches, [](auto &entry) {
                     return StringRef(entry.first).contains("xf16");
                   });
    return all_of(seq(outputs.size()), [&](size_t i) {
      Difference difference =
          differenceOf(outputs[i], expected[i], program.outputs()[i].picture != nullptr);
      difference.limit = 2 * (isRough ? kHalfLimit : kFloatLimit);
      return difference.matches();
    });
  }

  void measure(Trial &trial) {
    trial.structure->signatures = trial.signatures;
    Context context(*trial.program);
    bool isRight = check(*trial.program, context);
    if (!isRight)
      progress << options.modelPath << ": warning: a trial gave other results than the first, and "
               << "is not used\n  note: this is a fault in nnc or in the driver; please report it "
                  "with the file that -log writes\n";

    if (!pacer)
      pacer.emplace(*trial.program, device.info());
    std::map<std::string, std::vector<double>> samples;
    pacer->atFullSpeed([&] {
      samples.clear();
      context.timeDispatches();
      repeat(5, 10, [&] {
        for (auto [signature, time] : zip_equal(trial.signatures, context.timeDispatches()))
          samples[signature].push_back(time);
      });
    });
    for (auto &[signature, times] : samples) {
      auto pick = trial.picks.find(signature);
      if (pick == trial.picks.end())
        continue;
      // The timer ticks coarsely, so the mean of the middle half is finer than the median.
      sort(times);
      ArrayRef<double> middle =
          ArrayRef(times).drop_front(times.size() / 4).drop_back(times.size() / 4);
      double microseconds =
          std::reduce(middle.begin(), middle.end()) / static_cast<double>(middle.size());
      if (isRight)
        searches.at(signature).record(pick->second, microseconds);
      const TuningRecord &record = trial.records[signature];
      log << json::Value(json::Object{{"signature", signature},
                                      {"kernel", record.kernel},
                                      {"settings", record.settings},
                                      {"microseconds", microseconds},
                                      {"right", isRight}})
          << '\n';
    }
  }

  Error save() {
    for (const auto &[signature, search] : searches) {
      if (search.trials() == 0)
        continue;
      TuningRecord record = search.recordFor(search.best());
      auto old = earlier.find(signature);
      if (old != earlier.end() && old->second.microseconds < record.microseconds)
        record = old->second;
      record.trials = (old == earlier.end() ? 0 : old->second.trials) + proposals.lookup(signature);
      file[profile.name][signature] = record;
    }
    log.flush();
    return writeTuningFile(settings.outputPath, file);
  }

  const CompileOptions &options;
  const TuneOptions &settings;
  const Device &device;
  const OnnxModel &model;
  const Profile profile;
  TuningFile file;
  const TuningRecords earlier;
  raw_ostream &progress, &log;

  const ImportOptions *import = nullptr;
  std::vector<Structure> structures;
  std::map<std::string, Search> searches;
  StringMap<int64_t> proposals;
  /// What every trial is given, and what the first one gave.
  std::vector<Array> inputs, expected;
  std::optional<Pacer> pacer;
};

} // namespace

Error tune(const CompileOptions &options, const TuneOptions &settings, const Device &device,
           raw_ostream &progress) {
  TuningFile file;
  if (sys::fs::exists(settings.outputPath))
    if (Error error = readTuningFile(settings.outputPath).moveInto(file))
      return error;
  auto model = OnnxModel::open(options.modelPath);
  if (!model)
    return model.takeError();
  std::optional<raw_fd_ostream> log;
  std::error_code code;
  if (!settings.logPath.empty())
    log.emplace(settings.logPath, code, sys::fs::OF_Append);
  if (code)
    return fileError(settings.logPath, code.message());

  Profile profile = options.profiles.empty() ? builtinProfileFor(device) : options.profiles[0];
  progress << "Tuning the profile '" << profile.name << "' on " << device.info().name << '\n';
  Tuner tuner(options, settings, device, **model, profile, file, progress, log ? *log : nulls());
  Error error = Error::success();
  for (const ImportOptions &import : options.imports)
    if (!error)
      error = tuner.run(import);
  if (log) {
    log->close();
    if (!error && log->has_error())
      error = fileError(settings.logPath, "cannot write the file: " + log->error().message());
    log->clear_error();
  }
  return error;
}

} // namespace nnc
