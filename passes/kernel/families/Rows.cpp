// Reductions and normalisations, in which a team of threads works along each row: reduce.comp and
// normalize.comp.
#include "passes/kernel/families/Glsl.h"
#include "passes/kernel/families/RowSpace.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

/// What include/rows.glsl needs. Each of a row's `runs` has a team of its own.
class RowsPlanner : public Planner {
protected:
  RowsPlanner(Operation *op, ArrayRef<int64_t> axes, int64_t runs)
      : op(op), input(op->getOperand(0)), space(op, axes), runs(runs) {}

  std::vector<Choice> teams(const std::string &name) const {
    std::vector<Choice> choices;
    for (int64_t threads : {128, 64, 256, 512, 1024})
      for (int64_t team = 1; team <= threads && team < 2 * ceilDiv(space.vectors(runs), runs);
           team *= 2)
        choices.push_back({name, {{"team", team}, {"threads", threads}}});
    return choices;
  }

  /// The vectors that fall to one thread.
  int64_t turns(const Choice &choice) const {
    return ceilDiv(space.vectors(runs), choice["team"] * runs);
  }

  /// The part of the work that follows from a thread's `loads`, and its `merges` with its team.
  Work traffic(const Choice &choice, int64_t loads, int64_t merges) const {
    int64_t threads = choice["threads"], team = choice["team"];
    // Fewer than eight neighbouring vectors waste part of each cache line.
    double waste = std::max(1.0, (space.interleaved ? 32.0 : 8.0) /
                                     real(space.rowsInner ? threads / team : team));
    double bytes = real(threads * loads * 4) * bytesPerElement(input);
    return {.workgroups = ceilDiv(space.rows() * runs, threads / team),
            .threads = threads,
            .sharedBytes = threads * 4 * (elementTypeOf(input).isInteger(64) ? 8 : 4),
            .fetchedBytes = bytes * std::sqrt(waste),
            .localBytes = bytes * waste,
            .registers = 48,
            .instructions = real(50 + teamInstructions(team) * merges),
            .barriers = real(teamBarriers(team) * merges)};
  }

  Launch start(const std::string &shader, int64_t turnsOfRun) const {
    Type type = computeType(elementTypeOf(input));
    Launch launch{shader};
    launch.define("SCALAR", glslScalar(type));
    launch.define("VECTOR", glslVector(type));
    launch.define("ROWS", space.rows());
    launch.define("RUNS", runs);
    launch.define("RUNS_INNER", space.isContiguous());
    launch.define("ALIGNMENT", space.alignment(runs));
    launch.define("TURNS", turnsOfRun);
    launch.define("ITEMS", space.items());
    launch.define("ALONG", space.along);
    launch.define("INTERLEAVED", space.interleaved);
    launch.define("ROWS_INNER", space.rowsInner);
    launch.define("LENGTH", space.length);
    // Where vectors run along a row, an item's place on that axis says how many lanes exist.
    launch.define("AXIS_LENGTH", space.shape.empty() ? 1 : space.shape[space.vectorAxis]);
    launch.define("AXIS_STRIDE", ShapedType::getNumElements(
                                     ArrayRef(space.itemShape).drop_front(space.vectorAxis + 1)));
    launch.hooks.push_back(itemHook(Hook::Kind::Load, "loadInput", input));
    return launch;
  }

  Hook itemHook(Hook::Kind kind, const std::string &name, Value tensor) const {
    return {kind, name, "int row, int item", tensor,
            makeLanes(space.interleaved ? 1 : 4, [&](int64_t lane) {
              return space.element(Index::parameter("item", space.items()), lane);
            })};
  }

  Operation *op;
  Value input;
  RowSpace space;
  int64_t runs;
};

class ReducePlanner : public RowsPlanner {
public:
  explicit ReducePlanner(graph::ReduceOp op) : RowsPlanner(op, op.getAxes(), 1) {}

  std::vector<Choice> candidates() const override { return teams("reduce.rows"); }

  Work work(const Choice &choice) const override {
    int64_t loads = turns(choice);
    Work work = traffic(choice, loads, 1);
    work.codeLength = work.instructions + real(20 * std::min(loads, kBatch));
    work.instructions += real(20 * loads);
    work.roundTrips = real(ceilDiv(loads, kBatch));
    return work;
  }

  Launch launch(const Choice &choice) const override {
    Launch launch = start("reduce.comp", turns(choice));
    launch.define("BATCH", balanced(turns(choice), kBatch));
    launch.hooks.push_back(
        {Hook::Kind::Store, "storeOutput", "int row", op->getResult(0),
         makeLanes(space.rowLanes(), [&](int64_t lane) { return space.element(0, lane); })});
    defineCombiner(launch, cast<graph::ReduceOp>(op).getKind());
    return launch;
  }

private:
  /// The loads that a thread has in flight.
  static constexpr int64_t kBatch = 12;

  void defineCombiner(Launch &launch, graph::Combiner kind) const {
    using enum graph::Combiner;
    Type element = elementTypeOf(input);
    launch.define("COMBINE", glslCombiner(kind, element));
    launch.define("PICKS", kind == Min || kind == Max);
    launch.define("IDENTITY", glslIdentity(kind, element));
    launch.define("MEAN", kind == Mean);
  }
};

/// A whole normalisation, or one of its two steps over runs.
class NormalizePlanner : public RowsPlanner {
public:
  template <typename Op>
  explicit NormalizePlanner(Op op, const Profile &profile, Value moments = {})
      : RowsPlanner(op, op.getAxes(), moments ? shapeOf(moments)[2] : 1), moments(moments),
        mostThreads(profile.workgroupThreads),
        kind(static_cast<graph::Normalization>(op.getKind())), epsilon(op.getEpsilon()) {}

  std::vector<Choice> candidates() const override {
    std::vector<Choice> choices = teams(op->getName().stripDialect().str() + ".rows");
    // A row that would just not fit may be worth most of a thread's registers.
    for (Choice choice : std::vector(choices))
      if (!moments && turns(choice) > kBatch && turns(choice) <= 2 * kBatch &&
          choice["threads"] >= 128 && 4 * turns(choice) + 12 <= mostRegisters(choice) &&
          choice["team"] * (space.rowsInner ? 8 : 1) == choice["threads"]) {
        choice.settings.emplace_back("hold", 1);
        choices.push_back(choice);
      }
    // Reading a contiguous row once beats reading it twice.
    if (!space.rowsInner && llvm::any_of(choices, [&](const Choice &choice) {
          return isHeld(choice) && choice["threads"] <= mostThreads;
        }))
      for (Choice &choice : choices)
        choice.preferred = isHeld(choice);
    // A short run goes fastest as one batch of one workgroup.
    if (hasShortRuns()) {
      int64_t team = std::min({powerOfTwoFrom(ceilDiv(space.vectors(runs), runs * kBatch / 2)),
                               int64_t{256}, mostThreads});
      for (Choice &choice : choices)
        choice.preferred = choice["team"] == team && choice["threads"] == team;
    }
    return choices;
  }

  Work work(const Choice &choice) const override {
    int64_t size = batch(choice), steps = roundUp(turns(choice), size);
    int64_t reads = moments || isHeld(choice) ? 1 : 2;
    Work work = traffic(choice, steps * reads, isa<MeasureOp>(op) ? 3 : 2);
    int64_t perTurn = (moments ? 40 : isHeld(choice) ? 60 : 80) + (space.interleaved ? 16 : 0);
    work.codeLength = real(perTurn * size + 3 * teamInstructions(choice["team"]) + 150);
    work.instructions += real(perTurn * steps);
    work.roundTrips = real(isHeld(choice) ? ceilDiv(size, 4) : 2 * reads * steps / size);
    work.registers = std::clamp(4 * size + 16, work.registers, mostRegisters(choice));
    return work;
  }

  Launch launch(const Choice &choice) const override {
    Launch launch = start("normalize.comp", roundUp(turns(choice), batch(choice)));
    launch.define("BATCH", batch(choice));
    launch.define("KIND", stringifyNormalization(kind).upper());
    launch.define("EPSILON_BITS", epsilon.bitcastToAPInt().getSExtValue());
    launch.define("HELD", isHeld(choice));
    launch.define("MEASURES", !isa<RescaleOp>(op));
    launch.define("RESCALES", !isa<MeasureOp>(op));
    if (isa<MeasureOp>(op)) {
      launch.hooks.push_back(momentHook(Hook::Kind::Store, "storeMoment"));
      return launch;
    }
    if (moments)
      launch.hooks.push_back(momentHook(Hook::Kind::Load, "loadMoment"));
    launch.hooks.push_back(itemHook(Hook::Kind::Store, "storeOutput", op->getResult(0)));
    return launch;
  }

private:
  /// The vectors that a thread usually has in registers at once.
  static constexpr int64_t kBatch = 8;

  static int64_t mostRegisters(const Choice &choice) { return 65536 / choice["threads"]; }
  bool hasShortRuns() const { return moments && space.isContiguous(); }
  /// Whether the row stays in registers, and so is read once.
  bool isHeld(const Choice &choice) const {
    return !moments && (choice["hold"] != 0 || turns(choice) <= kBatch);
  }
  int64_t batch(const Choice &choice) const {
    if (isHeld(choice))
      return turns(choice);
    return balanced(turns(choice), hasShortRuns() ? kBatch / 2 : kBatch);
  }

  Hook momentHook(Hook::Kind hookKind, const std::string &name) const {
    return {hookKind, name, "int row, int which, int run", moments,
            makeLanes(space.rowLanes(), [&](int64_t lane) {
              return Element{{Index::parameter("row", space.rows()), Index::parameter("which", 3),
                              Index::parameter("run", runs), lane}};
            })};
  }

  Value moments;
  int64_t mostThreads;
  graph::Normalization kind;
  APFloat epsilon;
};

} // namespace

std::unique_ptr<Planner> planRows(const Problem &problem, const Profile &profile) {
  if (problem.stages.size() != 1)
    return nullptr;
  return llvm::TypeSwitch<Operation *, std::unique_ptr<Planner>>(problem.stages[0])
      .Case([](graph::ReduceOp op) { return std::make_unique<ReducePlanner>(op); })
      .Case([&](graph::NormalizeOp op) { return std::make_unique<NormalizePlanner>(op, profile); })
      .Case([&](MeasureOp op) {
        return std::make_unique<NormalizePlanner>(op, profile, op.getResult());
      })
      .Case([&](RescaleOp op) {
        return std::make_unique<NormalizePlanner>(op, profile, op.getMoments());
      })
      .Default([](Operation *) { return nullptr; });
}

} // namespace nnc::kernel
