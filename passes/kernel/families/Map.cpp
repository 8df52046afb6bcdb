// Kernels without a stage, whose elements are computed one by one: map.comp. How they are dealt out
// to the threads depends on the layouts, and so is settled by rule once those are known.
#include "dialects/kernel/Layout.h"
#include "dialects/kernel/Remap.h"
#include "passes/kernel/families/Family.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

constexpr int64_t kThreads = 128;
/// From this many elements for each compute unit, bandwidth matters more than latency.
constexpr int64_t kLarge = 4096;
/// The channels that one thread computes where they share their work.
constexpr int64_t kPlanes = 8;
/// What the memory system moves at once.
constexpr int64_t kSectorBits = 256;

/// The type in memory of a kernel's input.
RankedTensorType storedType(BlockArgument input) {
  Operation *kernel = input.getOwner()->getParentOp();
  return tensorType(
      kernel->getOperands().take_back(input.getOwner()->getNumArguments())[input.getArgNumber()]);
}

/// An input's type in memory, and the position in it, that the element of `value` at `indices`
/// comes from. It follows views, and the largest operand of elementwise ops.
std::optional<std::pair<RankedTensorType, Index>> traceElement(Value value, Indices indices) {
  while (Operation *op = value.getDefiningOp()) {
    if (isView(op)) {
      indices = sourceIndices(op, indices);
      value = op->getOperand(0);
    } else if (isa<graph::ElementwiseOp>(op) && op->getNumOperands() > 0) {
      value = largestOperand(op);
      indices = broadcastIndices(indices, shapeOf(value));
    } else {
      return std::nullopt;
    }
  }
  RankedTensorType type = storedType(cast<BlockArgument>(value));
  return std::pair(type, Layout(type).positionOf(indices));
}

class MapPlanner : public Planner {
public:
  MapPlanner(const Problem &problem, const Profile &profile)
      : problem(problem), layout(problem.resultType) {
    int64_t bits = storageBits(problem.resultType.getElementType());
    int64_t word = std::max<int64_t>(32 / bits, 1);
    // A thread writes whole words, and whole blocks.
    lanes = std::max<int64_t>(4, word);
    if (std::optional<int64_t> axis = layout.blockedAxis())
      lanes = std::max(lanes, layout.block(*axis));
    if (layout.elements() < kLarge * profile.computeUnits)
      return;
    if (planesShareWork(word)) {
      planeLength = ShapedType::getNumElements(problem.resultType.getShape().drop_front(2));
      lanes = word;
      return;
    }
    lanes = std::max<int64_t>(lanes, bits < 32 ? 8 : 4);
    turns = layout.elements() >= 8 * kLarge * profile.computeUnits && !hasLoop() ? 2 : 1;
    findTransposition();
  }

  std::vector<Choice> candidates() const override { return {{"map.linear"}}; }

  Work work(const Choice &) const override {
    int64_t workgroups = ceilDiv(items(), kThreads * turns);
    if (tileRows)
      workgroups = ceilDiv(rows(), tileRows) *
                   ceilDiv(ceilDiv(rowLength, lanes), kThreads * turns / tileRows);
    return {.workgroups = workgroups,
            .threads = kThreads,
            .fetchedBytes = problem.bytes() / real(workgroups),
            .instructions = 60,
            .codeLength = 60};
  }

  Launch launch(const Choice &) const override {
    Launch launch{"map.comp"};
    launch.define("ITEMS", items());
    launch.define("TURNS", turns);
    launch.define("TILE_ROWS", tileRows);
    if (tileRows) {
      launch.define("LANES", lanes);
      launch.define("ROWS", rows());
      launch.define("ROW_LENGTH", rowLength);
      launch.define("ADJACENT_ROWS", adjacentRows);
    }
    Index item = Index::parameter("item", items());
    Hook fill{Hook::Kind::Fill, "fill", "int item", problem.result, {}};
    if (!planeLength)
      fill.positions = {item * lanes};
    for (int64_t plane = 0; planeLength && plane < planes(); ++plane)
      fill.positions.push_back((item / (planeLength / lanes) * planes() + plane) * planeLength +
                               item % (planeLength / lanes) * lanes);
    for (const Index &position : fill.positions)
      for (int64_t lane : llvm::seq(lanes))
        fill.lanes.push_back(layout.elementAt(position + lane));
    launch.hooks = {fill};
    return launch;
  }

private:
  Block &body() const { return *Value(problem.result).getParentBlock(); }
  bool hasLoop() const {
    return body().walk([](scf::ForOp) { return WalkResult::interrupt(); }).wasInterrupted();
  }

  /// Whether the channels of a row-major map share their loads, or the arithmetic that places them.
  bool planesShareWork(int64_t word) const {
    ArrayRef<int64_t> shape = problem.resultType.getShape();
    if (shape.size() != 4 || layout.blockedAxis() || shape[1] < 3 || shape[2] * shape[3] < 256 ||
        shape[2] * shape[3] % word != 0)
      return false;
    // A resampling reads several places, all in the element's own channel. If the data says where,
    // several channels at once could overflow the cache. Without tables or loops its places are
    // known, and it is the pixels of a row that share their loads.
    for (graph::GenerateOp generate : body().getOps<graph::GenerateOp>()) {
      if (generate.getNumOperands() == 1 && generate.getBody().getOps<scf::ForOp>().empty())
        continue;
      int64_t reads = 0;
      generate.walk([&](graph::ReadOp read) {
        if (read.getIndices().size() == 4 &&
            read.getIndices()[0] == generate.getBody().getArgument(0))
          reads += read->getParentOfType<scf::ForOp>() ? 2 : 1;
      });
      auto isMap = [](Value input) { return shapeOf(input).size() > 2; };
      if (reads > 1 && llvm::count_if(generate.getInputs(), isMap) == 1 &&
          generate.getShape().size() == 4 && generate.getShape()[1] == shape[1])
        return true;
    }
    return llvm::any_of(body().getArguments(), [&](BlockArgument input) {
      return Layout(storedType(input)).blockedAxis() == 1 && shapeOf(input).size() == 4 &&
             shapeOf(input)[1] == shape[1];
    });
  }

  /// Looks for an outer axis of the stored result along which the input is contiguous.
  void findTransposition() {
    auto source = [&](int64_t position) {
      return traceElement(problem.result, layout.elementAt(position).indices);
    };
    auto start = source(0);
    if (!start)
      return;
    int64_t sector = kSectorBits / storageBits(start->first.getElementType()), stride = 1;
    for (int64_t size : llvm::reverse(layout.storedShape())) {
      auto next = size > 1 ? source(stride) : std::nullopt;
      int64_t step = next ? std::abs((next->second - start->second).getConstant()) : 0;
      if (step > 0 && step < sector / 2 && stride >= 4 * lanes && size * step > 2 &&
          (step == 1 || !tileRows)) {
        rowLength = stride;
        turns = 2;
        adjacentRows = std::min({sector / step, size, int64_t{16}});
        tileRows = std::min(32 / adjacentRows, ceilDiv(size, adjacentRows)) * adjacentRows;
      }
      // Neighbours in the result already share their sectors.
      if (step == 1 && stride == 1 && size >= sector)
        return;
      stride *= size;
    }
  }

  int64_t rows() const { return layout.elements() / rowLength; }
  int64_t planes() const { return balanced(problem.resultType.getDimSize(1), kPlanes); }
  int64_t items() const {
    if (!planeLength)
      return ceilDiv(layout.elements(), lanes);
    return ceilDiv(layout.elements() / planeLength, planes()) * (planeLength / lanes);
  }

  Problem problem;
  Layout layout;
  /// The elements that one store covers, and the items of a thread.
  int64_t lanes, turns = 1;
  /// If set, an item is the same pixels of several channels.
  int64_t planeLength = 0;
  int64_t tileRows = 0, adjacentRows = 0, rowLength = 0;
};

} // namespace

std::unique_ptr<Planner> planMap(const Problem &problem, const Profile &profile) {
  return problem.stages.empty() ? std::make_unique<MapPlanner>(problem, profile) : nullptr;
}

} // namespace nnc::kernel
