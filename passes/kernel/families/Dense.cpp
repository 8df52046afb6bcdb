// Dense layers on a few pixels, alone or two in a row as in squeeze-and-excite: dense.comp.
#include "dialects/kernel/Remap.h"
#include "passes/kernel/families/Geometry.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

constexpr int64_t kMostPixels = 8;
/// The inputs that a thread loads before it waits for any.
constexpr int64_t kBatchInputs = 32;

class DensePlanner : public Planner {
public:
  DensePlanner(const Contraction &first, const Contraction &last) : first(first), last(last) {
    // Weights of a few bits need many inputs to fill a load. Beyond 64 bytes, those lie too far
    // apart.
    if (hasPackedWeights() && !isPair() && !liesAlongOutputs() && last.inputs % kBatchInputs == 0)
      width = elementTypeOf(last.input()).isF16() ? 32 : 16;
  }

  std::vector<Choice> candidates() const override {
    std::vector<Choice> choices;
    for (int64_t threads : {64, 128, 256, 512})
      for (int64_t team = 1; team <= threads && team < 2 * vectors(last); team *= 2)
        choices.push_back({.name = last.name(isPair() ? "dense_pair" : "dense"),
                           .settings = {{"team", team}, {"threads", threads}},
                           .preferred = readsWell(team, threads)});
    return choices;
  }

  Work work(const Choice &choice) const override {
    int64_t threads = choice["threads"], team = choice["team"];
    int64_t steps = ceilDiv(vectors(last), team), barriers = teamBarriers(team);
    int64_t combining = teamInstructions(team), unrolled = std::min(steps, batch());
    int64_t trips = ceilDiv(steps, batch());
    if (isPair()) {
      int64_t rounds = ceilDiv(slices(first) * hiddenTeam(threads), threads);
      int64_t each = ceilDiv(vectors(first), hiddenTeam(threads));
      steps += rounds * each;
      trips += rounds * ceilDiv(each, batch());
      barriers += rounds * teamBarriers(hiddenTeam(threads)) + 1;
      combining += rounds * (teamInstructions(hiddenTeam(threads)) + 60);
      unrolled += std::min(each, batch());
    }
    double bytes = real(threads * steps * 4 * width) * bytesPerElement(last.weights());
    return {.workgroups = last.groups * last.pixels() * ceilDiv(slices(last), threads / team),
            .threads = threads,
            .sharedBytes = 16 * (threads + (isPair() ? 2 * vectors(last) : 0)),
            .fetchedBytes = bytes,
            .localBytes = 2 * bytes,
            .registers = 96,
            .instructions = real(60 + 85 * steps * width / 8 + combining),
            .codeLength = real(60 + combining + 85 * unrolled * width / 8),
            .roundTrips = real(trips),
            .barriers = real(barriers)};
  }

  Launch launch(const Choice &choice) const override {
    Launch launch{.shader = "dense.comp",
                  .hooks = {first.inputHook(width), last.weightsHook(4, width), last.outputHook(4)},
                  .layouts = {last.weightsLayout(1, width)}};
    last.define(launch);
    launch.define("WIDTH", width);
    launch.define("TEAMS_INNER", liesAlongOutputs());
    launch.define("HIDDEN_TEAM", isPair() ? hiddenTeam(choice["threads"]) : 0);
    if (!isPair())
      return launch;
    Hook weights = first.weightsHook(4, width), pass = first.outputHook(4);
    weights.name = "loadHiddenWeights";
    pass.name = "passHidden";
    pass.kind = Hook::Kind::Pass;
    pass.target = last.input();
    launch.hooks.insert(launch.hooks.end(), {weights, pass});
    launch.layouts.push_back(first.weightsLayout(1, width));
    launch.define("FIRST_INPUTS", first.inputs);
    return launch;
  }

private:
  int64_t batch() const { return kBatchInputs / width; }
  int64_t vectors(const Contraction &layer) const { return ceilDiv(layer.inputs, width); }
  static int64_t slices(const Contraction &layer) { return ceilDiv(layer.outputs, 4); }
  bool isPair() const { return first.op != last.op; }

  /// Whether the weights are row-major with a row for each input, as attention's values are.
  bool liesAlongOutputs() const {
    auto product = dyn_cast<graph::MatMulOp>(last.op);
    // Quantised weights pass through an elementwise op, and are still laid out as the kernel asks.
    return product && !last.hasConstantWeights() &&
           !isa_and_nonnull<graph::ElementwiseOp>(source()) &&
           product.getTransposeRhs() == isa_and_nonnull<graph::TransposeOp>(source());
  }
  Operation *source() const { return last.weights().getDefiningOp(); }
  bool hasPackedWeights() const { return isa_and_nonnull<graph::GenerateOp>(source()); }

  /// Whether neighbouring threads read enough of a cache line of weights whose layout is not free.
  bool readsWell(int64_t team, int64_t threads) const {
    if (last.hasConstantWeights())
      return true;
    if (liesAlongOutputs())
      return threads / team >= std::min<int64_t>(slices(last), 8);
    // Weights of a few bits take long to unpack, so only a large team keeps memory busy.
    if (hasPackedWeights())
      return team >= std::min<int64_t>(powerOfTwoUpTo(ceilDiv(vectors(last), batch())), 256);
    return team >= std::min<int64_t>(powerOfTwoUpTo(vectors(last)), 8);
  }

  /// As large a team as lets the workgroup compute the whole hidden layer at once.
  int64_t hiddenTeam(int64_t threads) const {
    int64_t most = std::clamp<int64_t>(threads / slices(first), 1, 2 * vectors(first) - 1);
    return powerOfTwoUpTo(most);
  }

  Contraction first, last;
  /// The inputs that a thread takes at a step.
  int64_t width = 8;
};

std::optional<Contraction> denseLayer(Operation *op) {
  auto layer = Contraction::of(op);
  bool isDense = layer && layer->isFloat() && layer->isPointwise() && !layer->isDepthwise() &&
                 volume(layer->out) <= kMostPixels;
  return isDense ? layer : std::nullopt;
}

} // namespace

std::unique_ptr<Planner> planDense(const Problem &problem, const Profile &) {
  const Stages &stages = problem.stages;
  if (stages.empty() || stages.size() > 2)
    return nullptr;
  auto first = denseLayer(stages.front()), last = denseLayer(stages.back());
  if (!first || !last)
    return nullptr;
  if (stages.size() == 2 &&
      (first->groups * last->groups != 1 || first->isMatMul() != last->isMatMul() ||
       llvm::any_of(opsBetween(first->op->getResult(0), last->input()), isView)))
    return nullptr;
  return std::make_unique<DensePlanner>(*first, *last);
}

} // namespace nnc::kernel
