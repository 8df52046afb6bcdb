// Kernels without a stage, whose elements are computed one by one: map.comp. How they are dealt out
// to the threads depends on the layouts, and so is settled by rule once those are known.
#include "dialects/kernel/Layout.h"
#include "dialects/kernel/Remap.h"
#include "passes/kernel/families/Family.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

/// From this many elements for each compute unit, bandwidth matters more than latency.
constexpr int64_t kLarge = 4096;
/// The channels that one thread computes where they share their work.
constexpr int64_t kPlanes = 8;
/// What a compute unit's own cache can be relied on to hold.
constexpr int64_t kCacheBytes = 128 << 10;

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

/// Where a resampling's reads are. Each element has several, all in its own channel.
enum class Places : uint8_t {
  None,
  /// Tables or loops give them, and the pixels of a row share those.
  ByRow,
  /// Tables or loops give them for each pixel.
  ByPixel,
  /// Another map gives them, so they may be anywhere in the plane.
  ByData,
};

/// Without tables or loops the places are known, so that neighbouring pixels share their loads.
Places placesOf(graph::GenerateOp generate) {
  Region &body = generate.getBody();
  if (generate.getShape().size() != 4 ||
      (generate.getNumOperands() == 1 && body.getOps<scf::ForOp>().empty()))
    return Places::None;
  int64_t reads = 0;
  bool keepsColumn = true;
  generate.walk([&](graph::ReadOp read) {
    ValueRange at = read.getIndices();
    if (at.size() != 4 || at[0] != body.getArgument(0))
      return;
    bool isInLoop = read->getParentOfType<scf::ForOp>() != nullptr;
    reads += isInLoop ? 2 : 1;
    keepsColumn &= !isInLoop && at.back() == body.getArguments().back();
  });
  auto isMap = [](Value input) { return shapeOf(input).size() > 2; };
  // A plain gather reads its indices and then one element.
  if (llvm::count_if(generate.getInputs(), isMap) > 1)
    return reads >= 4 ? Places::ByData : Places::None;
  if (reads < 2)
    return Places::None;
  return keepsColumn ? Places::ByRow : Places::ByPixel;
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
    Places places = findPlaces();
    // Rows of a resampling read overlapping input, which is cached if one workgroup has them.
    if (places == Places::ByRow || places == Places::ByPixel)
      threads = std::min<int64_t>(places == Places::ByRow ? 1024 : 256, profile.workgroupThreads);
    if (hasPlanes(word) && (places >= Places::ByPixel || readsBlocksOfChannels())) {
      planeLength = ShapedType::getNumElements(problem.resultType.getShape().drop_front(2));
      planes = balanced(problem.resultType.getDimSize(1), kPlanes);
      lanes = word;
      if (places == Places::ByData && !readsBlocksOfChannels())
        keepPlanesCached(bits, profile);
      return;
    }
    if (bits < 32)
      lanes = std::max<int64_t>(lanes, 8);
    else if (bits == 64 && !layout.blockedAxis())
      lanes = 2;
    bool isLong = layout.elements() >= 8 * kLarge * profile.computeUnits;
    turns = isLong && !hasLoop() && places == Places::None ? 2 : 1;
    findTransposition();
  }

  std::vector<Choice> candidates() const override { return {{"map.linear"}}; }

  Work work(const Choice &) const override {
    int64_t workgroups = ceilDiv(items(), threads * turns * rounds);
    if (tileRows)
      workgroups = ceilDiv(rows(), tileRows) *
                   ceilDiv(ceilDiv(rowLength, lanes), threads * turns / tileRows);
    return {.workgroups = workgroups,
            .threads = threads,
            .fetchedBytes = problem.bytes() / real(workgroups),
            .instructions = 60,
            .codeLength = 60};
  }

  Launch launch(const Choice &) const override {
    Launch launch{"map.comp"};
    launch.define("ITEMS", items());
    launch.define("TURNS", turns);
    launch.define("ROUNDS", rounds);
    launch.define("TILE_ROWS", tileRows);
    if (tileRows) {
      launch.define("LANES", lanes);
      launch.define("ROWS", rows());
      launch.define("ROW_LENGTH", rowLength);
      launch.define("ADJACENT_ROWS", adjacentRows);
      launch.define("RUN", run);
      launch.define("RUN_STRIDE", runStride);
    }
    Index item = Index::parameter("item", items());
    Hook fill{Hook::Kind::Fill, "fill", "int item", problem.result, {}};
    if (!planeLength)
      fill.positions = {item * lanes};
    for (int64_t plane = 0; planeLength && plane < planes; ++plane)
      fill.positions.push_back((item / (planeLength / lanes) * planes + plane) * planeLength +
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

  /// Whether the result is a row-major map, of which a thread could take several channels.
  bool hasPlanes(int64_t word) const {
    ArrayRef<int64_t> shape = problem.resultType.getShape();
    return shape.size() == 4 && !layout.blockedAxis() && shape[1] >= 3 &&
           shape[2] * shape[3] >= 256 && shape[2] * shape[3] % word == 0;
  }

  bool hasSameChannels(Value map) const {
    return shapeOf(map).size() == 4 && problem.resultType.getRank() == 4 &&
           shapeOf(map)[1] == problem.resultType.getDimSize(1);
  }

  bool readsBlocksOfChannels() const {
    return llvm::any_of(body().getArguments(), [&](BlockArgument input) {
      return Layout(storedType(input)).blockedAxis() == 1 && hasSameChannels(input);
    });
  }

  Places findPlaces() const {
    Places places = Places::None;
    for (graph::GenerateOp generate : body().getOps<graph::GenerateOp>())
      if (hasSameChannels(generate) && !layout.blockedAxis())
        places = std::max(places, placesOf(generate));
    return places;
  }

  /// Gives a workgroup two whole planes, so that scattered reads stay in its unit's cache.
  void keepPlanesCached(int64_t bits, const Profile &profile) {
    if (2 * planeLength * bits / 8 > kCacheBytes || planeLength % 2 != 0 ||
        layout.elements() / planeLength < 8 * profile.computeUnits)
      return;
    planes = 2;
    lanes = std::max<int64_t>(lanes, 2);
    threads = std::min(powerOfTwoUpTo(planeLength / lanes), profile.workgroupThreads);
    rounds = planeLength / lanes / threads;
  }

  /// Looks for an outer axis of the stored result along which the input is contiguous.
  void findTransposition() {
    auto source = [&](int64_t position) {
      return traceElement(problem.result, layout.elementAt(position).indices);
    };
    auto start = source(0);
    if (!start)
      return;
    int64_t sector = 8 * kSectorBytes / storageBits(start->first.getElementType()), stride = 1;
    int64_t innerSize = 1, innerStep = 0;
    for (int64_t size : llvm::reverse(layout.storedShape())) {
      auto next = size > 1 ? source(stride) : std::nullopt;
      int64_t step = next ? std::abs((next->second - start->second).getConstant()) : 0;
      if (step > 0 && step < sector / 2 && stride >= 4 * lanes && size * step > 2 &&
          (step == 1 || !tileRows)) {
        rowLength = stride;
        turns = 2;
        adjacentRows = std::min({sector / step, size, int64_t{16}});
        run = runStride = 1;
        // A short axis continues in the input along the next one in, as when all are reversed.
        if (innerStep == size * step && size < 8 * sector && stride / innerSize >= 16 * lanes) {
          run = size;
          runStride = innerSize;
          rowLength /= innerSize;
          adjacentRows = ceilDiv(adjacentRows, 2);
        }
        tileRows = std::min(32 / adjacentRows, ceilDiv(size, adjacentRows)) * adjacentRows;
      }
      // Neighbours in the result already share their sectors.
      if (step == 1 && stride == 1 && size >= sector)
        return;
      stride *= size;
      innerSize = size;
      innerStep = step;
    }
  }

  int64_t rows() const { return layout.elements() / rowLength; }
  int64_t items() const {
    if (!planeLength)
      return ceilDiv(layout.elements(), lanes);
    return ceilDiv(layout.elements() / planeLength, planes) * (planeLength / lanes);
  }

  Problem problem;
  Layout layout;
  /// The elements that one store covers. map.comp explains the rest.
  int64_t lanes, threads = 128, turns = 1, rounds = 1;
  /// If set, an item is the same pixels of several channels.
  int64_t planeLength = 0, planes = 0;
  int64_t tileRows = 0, adjacentRows = 0, rowLength = 0, run = 1, runStride = 1;
};

} // namespace

std::unique_ptr<Planner> planMap(const Problem &problem, const Profile &profile) {
  return problem.stages.empty() ? std::make_unique<MapPlanner>(problem, profile) : nullptr;
}

} // namespace nnc::kernel
