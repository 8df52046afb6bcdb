// Ops in which the order along one axis matters. A team of threads works along each line of that
// axis: scan.comp, select.comp, sort.comp and scatter.comp.
#include "passes/kernel/families/Lines.h"

#include "passes/kernel/CostModel.h"
#include "passes/kernel/families/Glsl.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

int64_t computeBytes(Type element) { return element.isInteger(64) ? 8 : 4; }

class LinesPlanner : public Planner {
public:
  LinesPlanner(StringRef shader, Operation *op, uint64_t axis, const Profile &profile)
      : shader(shader), op(op), input(op->getOperand(0)), element(elementTypeOf(input)), axis(axis),
        length(shapeOf(input)[axis]), items(ceilDiv(length, 4)), lines(sizeOf(input) / length),
        inner(ShapedType::getNumElements(shapeOf(input).drop_front(axis + 1))), profile(profile) {}

  /// The rule takes the largest team that fits, up to the one that the kernel wishes for.
  std::vector<Choice> candidates() const override {
    std::vector<Choice> choices;
    bool hasPreferred = false;
    for (int64_t team = std::min(largestTeam(), mostThreads()); team > 0; team /= 2) {
      Choice choice{(shader + ".lines").str(), {{"team", team}}};
      choice.preferred = !hasPreferred && team <= wishedTeam() && fits(work(choice), profile);
      hasPreferred |= choice.preferred;
      choices.push_back(std::move(choice));
    }
    return choices;
  }

  Work work(const Choice &choice) const override {
    int64_t team = choice["team"];
    int64_t threads = std::min(std::max<int64_t>(team * neighbours(), 128), mostThreads());
    Work work{.workgroups = ceilDiv(lines, threads / team), .threads = threads};
    addWork(work, team);
    work.fetchedBytes = Problem{{op}}.bytes() / real(work.workgroups);
    return work;
  }

  Launch launch(const Choice &choice) const override {
    Launch launch{(shader + ".comp").str()};
    launch.define("SCALAR", glslScalar(computeType(element)));
    launch.define("VECTOR", glslVector(computeType(element)));
    launch.define("LINES", lines);
    launch.define("LENGTH", length);
    launch.define("LINES_INNER", neighbours() > 1);
    launch.hooks = {
        hook(Hook::Kind::Load, "loadInput", input),
        hook(Hook::Kind::Store, "storeOutput", op->getResult(0), isa<graph::SortOp>(op) ? 1 : 4)};
    complete(launch, choice["team"]);
    return launch;
  }

protected:
  virtual int64_t largestTeam() const { return powerOfTwoFrom(items); }
  virtual int64_t wishedTeam() const = 0;
  /// How many lines a workgroup should take side by side, to use whole cache lines.
  virtual int64_t neighbours() const { return std::min<int64_t>(powerOfTwoFrom(inner), 32); }
  virtual void addWork(Work &work, int64_t team) const = 0;
  virtual void complete(Launch &launch, int64_t team) const = 0;

  int64_t mostThreads() const { return powerOfTwoUpTo(profile.workgroupThreads); }

  /// The team with which the lines fill the GPU, as far as it leaves room for some neighbours.
  int64_t fillingTeam(int64_t threadsPerUnit = 1024) const {
    return std::min(powerOfTwoFrom(ceilDiv(threadsPerUnit * profile.computeUnits, lines)),
                    profile.workgroupThreads / std::min<int64_t>(neighbours(), 8));
  }

  /// A hook for `lanes` consecutive elements of a line of `tensor`.
  Hook hook(Hook::Kind kind, StringRef name, Value tensor, int64_t lanes = 4) const {
    Shape starts(shapeOf(tensor));
    int64_t size = std::exchange(starts[axis], 1);
    return {kind, name.str(), "int line, int item", tensor, makeLanes(lanes, [&](int64_t lane) {
              Element place{unflatten(Index::parameter("line", lines), starts)};
              place.indices[axis] = Index::parameter("item", ceilDiv(size, lanes)) * lanes + lane;
              place.require(place.indices[axis], size);
              return place;
            })};
  }

  StringRef shader;
  Operation *op;
  Value input;
  Type element;
  uint64_t axis;
  int64_t length, items, lines, inner;
  const Profile &profile;
};

class ScanPlanner : public LinesPlanner {
public:
  ScanPlanner(graph::ScanOp op, const Profile &profile)
      : LinesPlanner("scan", op, op.getAxis(), profile) {}

private:
  int64_t span() const { return std::min<int64_t>(items, inner > 1 ? 4 : 2); }
  int64_t largestTeam() const override { return powerOfTwoFrom(ceilDiv(items, span())); }
  int64_t wishedTeam() const override {
    return std::max<int64_t>(fillingTeam(), inner > 1 ? 1 : 128);
  }

  void addWork(Work &work, int64_t team) const override {
    int64_t rounds = team == 1 ? 0 : llvm::Log2_64(2 * team) / 2 + 1;
    work.sharedBytes = 2 * work.threads * computeBytes(element);
    work.roundTrips = real(ceilDiv(items, team * span()));
    work.codeLength = real(30 * span() + 15 * rounds);
    work.instructions = work.roundTrips * work.codeLength;
    work.barriers = work.roundTrips * real(rounds);
  }

  void complete(Launch &launch, int64_t) const override {
    graph::Combiner kind = cast<graph::ScanOp>(op).getKind();
    launch.define("SPAN", span());
    launch.define("COMBINE", glslCombiner(kind, element));
    launch.define("IDENTITY", glslIdentity(kind, element));
  }
};

void defineKeys(Launch &launch, graph::SortOp sort) {
  Type element = elementTypeOf(sort.getInput());
  launch.define("COUNT", static_cast<int64_t>(sort.getCount()));
  launch.define("DESCENDING", sort.getDescending());
  launch.define("FLOAT", isa<FloatType>(element));
  launch.define("UNSIGNED", element.isUnsignedInteger());
  launch.define("WIDE", element.isInteger(64));
  // Naming it here brings in include/int64.glsl.
  if (element.isInteger(64))
    launch.define("WIDE_IS_LESS", "op_cmpi_slt_i64");
}

class SelectPlanner : public LinesPlanner {
public:
  SelectPlanner(graph::SortOp op, const Profile &profile)
      : LinesPlanner("select", op, op.getAxis(), profile),
        count(static_cast<int64_t>(op.getCount())) {}

private:
  /// The items that a thread loads together. The code for each grows with the count.
  int64_t span(int64_t team) const { return balanced(ceilDiv(items, team), count <= 2 ? 6 : 4); }
  bool goesByItems(int64_t team) const { return count > 1 && items >= 4 * count * team; }
  int64_t wishedTeam() const override {
    // Each doubling of a team adds a merge, which costs a thread as much as `count` elements.
    int64_t cheap = count == 1 ? std::clamp<int64_t>(items / 16, 16, 256) : 4;
    return std::max({fillingTeam(count == 1 ? 1024 : 512),
                     inner > 1 ? 1 : std::min(items / 4, cheap), int64_t{1}});
  }

  void addWork(Work &work, int64_t team) const override {
    int64_t insertion = 8 + 5 * count;
    work.sharedBytes = team == 1 ? 0 : work.threads * count * (computeBytes(element) + 4);
    work.registers = 24 + 2 * count + 4 * span(team);
    work.roundTrips = real(ceilDiv(items, team * span(team)));
    work.barriers = llvm::Log2_64(team);
    int64_t perItem = goesByItems(team) ? 1 : 4, atEnd = goesByItems(team) ? 4 * count : 0;
    work.codeLength = real((perItem * span(team) + count + atEnd) * insertion);
    work.instructions =
        real((perItem * ceilDiv(items, team) + llvm::Log2_64(team) * count + atEnd) * insertion);
  }

  void complete(Launch &launch, int64_t team) const override {
    defineKeys(launch, cast<graph::SortOp>(op));
    launch.define("SPAN", span(team));
    launch.define("BY_ITEMS", goesByItems(team));
  }

  int64_t count;
};

class SortPlanner : public LinesPlanner {
public:
  SortPlanner(graph::SortOp op, const Profile &profile)
      : LinesPlanner("sort", op, op.getAxis(), profile), size(powerOfTwoFrom(length)),
        kept(powerOfTwoFrom(static_cast<int64_t>(op.getCount()))) {}

private:
  int64_t largestTeam() const override { return size; }
  int64_t wishedTeam() const override { return std::max(fillingTeam(), size / 4); }
  int64_t neighbours() const override { return 1; }

  void addWork(Work &work, int64_t team) const override {
    int64_t turns = size / team, merges = llvm::Log2_64(size), steps = llvm::Log2_64(kept) + 1;
    work.sharedBytes = work.threads * turns * (computeBytes(element) + 4);
    // This also keeps the turns within the 32 entries of the shortest merge that drops any.
    work.registers = 20 + 5 * turns;
    work.barriers = real(2 * merges);
    work.codeLength = real((40 + 4 * steps) * turns);
    work.instructions = real(turns * steps * (40 + 2 * steps));
  }

  void complete(Launch &launch, int64_t) const override {
    defineKeys(launch, cast<graph::SortOp>(op));
    launch.define("SIZE", size);
    launch.define("KEPT", kept);
    launch.define("LEVELS", llvm::Log2_64(kept));
  }

  int64_t size, kept;
};

class ScatterPlanner : public LinesPlanner {
public:
  ScatterPlanner(graph::ScatterOp op, const Profile &profile)
      : LinesPlanner("scatter", op, 1, profile), count(shapeOf(op.getUpdates())[1]) {}

private:
  int64_t span() const { return std::min(items, 16 / computeBytes(element)); }
  int64_t largestTeam() const override { return powerOfTwoFrom(ceilDiv(items, span())); }
  int64_t staged(int64_t team) const { return std::min(team, ceilDiv(count, 4)); }
  int64_t wishedTeam() const override { return 256 / neighbours(); }

  void addWork(Work &work, int64_t team) const override {
    work.workgroups *= ceilDiv(items, team * span());
    work.sharedBytes = 4 * work.threads * span() * computeBytes(element) +
                       4 * staged(team) * (work.threads / team) * (computeBytes(element) + 4);
    work.roundTrips = real(ceilDiv(count, 4 * team));
    work.barriers = real(2 * ceilDiv(count, std::min<int64_t>(team, 32)));
    work.codeLength = real(250 + 30 * span());
    work.instructions = work.codeLength + real(4 * count);
  }

  void complete(Launch &launch, int64_t team) const override {
    auto scatter = cast<graph::ScatterOp>(op);
    launch.define("SPAN", span());
    launch.define("COUNT", count);
    launch.define("STAGED", staged(team));
    if (std::optional<graph::Combiner> kind = scatter.getKind())
      launch.define("COMBINE", glslCombiner(*kind, element));
    launch.hooks.push_back(hook(Hook::Kind::Load, "loadPositions", scatter.getPositions()));
    launch.hooks.push_back(hook(Hook::Kind::Load, "loadUpdates", scatter.getUpdates()));
  }

  int64_t count;
};

} // namespace

int64_t longestSorted(Type element, const Profile &profile) {
  return powerOfTwoUpTo(std::min({profile.sharedMemoryBytes / (computeBytes(element) + 4),
                                  16 * profile.workgroupThreads, int64_t{4096}}));
}

std::unique_ptr<Planner> planLines(const Problem &problem, const Profile &profile) {
  if (problem.stages.size() != 1)
    return nullptr;
  if (auto scan = dyn_cast<graph::ScanOp>(problem.stages[0]))
    return std::make_unique<ScanPlanner>(scan, profile);
  if (auto scatter = dyn_cast<graph::ScatterOp>(problem.stages[0]))
    return std::make_unique<ScatterPlanner>(scatter, profile);
  auto sort = dyn_cast<graph::SortOp>(problem.stages[0]);
  if (!sort)
    return nullptr;
  if (sort.getCount() <= kMostSelected)
    return std::make_unique<SelectPlanner>(sort, profile);
  return std::make_unique<SortPlanner>(sort, profile);
}

} // namespace nnc::kernel
