// The transforms into and out of the Winograd domain: winograd.comp.
#include "passes/kernel/families/Geometry.h"

using namespace mlir;

namespace nnc::kernel {
namespace {

class WinogradPlanner : public Planner {
public:
  WinogradPlanner(Operation *op, int64_t tile)
      : op(op), inward(isa<WinogradInputOp>(op)), tile(tile), points((tile + 2) * (tile + 2)),
        map(inward ? op->getOperand(0) : op->getResult(0)),
        domain(inward ? op->getResult(0) : op->getOperand(0)) {}

  std::vector<Choice> candidates() const override {
    std::string name = inward ? "winograd.input" : "winograd.output";
    return {{name, {{"threads", 64}}}, {name, {{"threads", 32}}}};
  }

  Work work(const Choice &choice) const override {
    int64_t threads = choice["threads"];
    double bytes = real(threads * points * 32);
    return {.workgroups = ceilDiv(sizeOf(domain) / points / 4, threads),
            .threads = threads,
            .fetchedBytes = bytes,
            .localBytes = 2 * bytes,
            .registers = 4 * points + 32,
            .instructions = real(points * 40),
            .codeLength = real(points * 40),
            .roundTrips = real(tile)};
  }

  Launch launch(const Choice &) const override {
    int64_t slices = ceilDiv(shapeOf(map)[1], 4);
    Launch launch{"winograd.comp"};
    winogradTiling(op).define(launch, "TILING");
    launch.define("INWARD", inward);
    launch.define("TILE", tile);
    launch.define("SLICES", slices);

    Index first = Index::parameter("slice", slices) * 4;
    std::vector<Element> domainLanes = makeLanes(4, [&](int64_t lane) {
      return elementAt(domain, Index::parameter("point", points) * (4 * slices) + first + lane);
    });
    using enum Hook::Kind;
    launch.hooks = {sliceHook(inward ? Load : Store, "accessMap", map),
                    {inward ? Store : Load, "accessDomain", "int point, int slice, ivec4 at",
                     domain, domainLanes}};
    return launch;
  }

private:
  Operation *op;
  bool inward;
  int64_t tile, points;
  Value map, domain;
};

} // namespace

std::unique_ptr<Planner> planWinograd(const Problem &problem, const Profile &) {
  if (problem.stages.size() != 1)
    return nullptr;
  if (auto input = dyn_cast<WinogradInputOp>(problem.stages[0]))
    return std::make_unique<WinogradPlanner>(input, input.getTile());
  if (auto output = dyn_cast<WinogradOutputOp>(problem.stages[0]))
    return std::make_unique<WinogradPlanner>(output, output.getTile());
  return nullptr;
}

} // namespace nnc::kernel
