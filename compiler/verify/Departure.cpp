// A bisection over the model's tensors. Making just one more of them an output leaves the other
// kernels fused and stored as they were, and so leaves the error in place.
#include "compiler/data/Elements.h"
#include "compiler/onnx/Ancestry.h"
#include "compiler/verify/Verify.h"
#include "passes/graph/Magnitudes.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace nnc {
namespace {

/// The tensors that pass between `nodes`, in the order that they are computed.
std::vector<std::string> tensorsBetween(ArrayRef<OnnxNode> nodes) {
  StringSet<> read;
  for (const OnnxNode &node : nodes)
    read.insert_range(node.inputs);
  std::vector<std::string> tensors;
  for (const OnnxNode &node : nodes)
    copy_if(node.outputs, std::back_inserter(tensors),
            [&](const std::string &name) { return !name.empty() && read.contains(name); });
  return tensors;
}

class Bisection {
public:
  Bisection(const Trial &trial, const Device &device, const OnnxModel &model)
      : whole(trial), probing(trial), device(device), model(model) {}

  std::optional<Departure> run(std::string tensor, Difference difference) {
    // What leads to a matching tensor is taken to match too, though an error may just be masked.
    StringSet<> cleared;
    for (;;) {
      std::vector<OnnxNode> nodes = nodesBehind(model, whole.options.imports.front(), tensor);
      if (nodes.empty())
        return std::nullopt;
      const OnnxNode &last = nodes.back();
      std::vector<std::string> suspects = tensorsBetween(nodes);
      if (all_of(suspects, [&](StringRef name) { return cleared.contains(name); }))
        erase_if(suspects, [&](StringRef name) {
          return tried.contains(name) || !is_contained(last.inputs, name);
        });
      else
        erase_if(suspects, [&](StringRef name) { return cleared.contains(name); });
      if (suspects.empty())
        return Departure{last.name, last.operatorName, tensor, difference, largeInputsOf(last)};

      const std::string &middle = suspects[suspects.size() / 2];
      std::optional<Difference> found = probe(middle);
      if (found && !found->matches()) {
        if (cleared.contains(middle))
          cleared.clear();
        tensor = middle;
        difference = *found;
        continue;
      }
      cleared.insert(middle);
      if (found)
        cleared.insert_range(
            tensorsBetween(nodesBehind(model, whole.options.imports.front(), middle)));
    }
  }

private:
  std::vector<std::pair<std::string, double>> largeInputsOf(const OnnxNode &node) const {
    std::vector<std::pair<std::string, double>> result;
    for (const std::string &input : node.inputs)
      if (whole.options.fp16 && tried.lookup(input) > graph::kLargestHalf)
        result.emplace_back(input, tried.lookup(input));
    return result;
  }

  /// There is no result for what cannot be an output, such as a sequence.
  std::optional<Difference> probe(const std::string &tensor) {
    tried[tensor] = 0;
    std::vector<std::string> &names = probing.options.imports.front().outputs;
    names = whole.options.imports.front().outputs;
    if (names.empty())
      names = outputNames(model);
    names.insert(names.begin(), tensor);
    probing.options.tiled = false;
    auto reference = expectedToOptional(Reference::evaluate(probing));
    auto bytes = reference ? expectedToOptional(compileToMemory(probing.options)) : std::nullopt;
    if (!reference || !bytes)
      return std::nullopt;
    tried[tensor] = (*reference)->largest(0);

    File file((*bytes)->getBufferStart(), (*bytes)->getBufferSize());
    Program program(device, file);
    Context context(program, nnc_context_options{.poison = true});
    context.seed(probing.seed);
    std::vector<nnc_input> inputs;
    for (const Array &input : probing.inputs)
      inputs.push_back(in(input.bytes));
    std::vector<Array> results;
    std::vector<nnc_output> outputs;
    for (const nnc_tensor &output : program.outputs())
      outputs.push_back(out(results.emplace_back(zerosLike(output)).bytes));
    context.run(inputs, outputs);
    return (*reference)->compare(0, results[0]);
  }

  const Trial &whole;
  Trial probing;
  const Device &device;
  const OnnxModel &model;
  /// The tensors that have been probed, with their largest magnitudes.
  StringMap<double> tried;
};

} // namespace

Expected<std::optional<Departure>> findDeparture(const Trial &trial, const Device &device,
                                                 const std::string &output, Difference difference) {
  Expected<std::unique_ptr<OnnxModel>> model = OnnxModel::open(trial.options.modelPath);
  if (!model)
    return model.takeError();
  return Bisection(trial, device, **model).run(output, difference);
}

} // namespace nnc
