#include "compiler/onnx/NodeOrder.h"

#include "compiler/onnx/Ancestry.h"

using namespace llvm;

namespace nnc::importer {

std::string localName(const onnx::NodeProto &node) {
  if (!node.name().empty())
    return node.name();
  return node.output_size() && !node.output(0).empty() ? node.output(0) : node.op_type();
}

/// The names that `node` reads, with all that its subgraphs mention.
static void collectReads(const onnx::NodeProto &node, SmallVector<StringRef> &names) {
  llvm::append_range(names, node.input());
  for (const onnx::AttributeProto &attribute : node.attribute()) {
    for (const onnx::NodeProto &inner : attribute.g().node())
      collectReads(inner, names);
    for (const onnx::ValueInfoProto &output : attribute.g().output())
      names.push_back(output.name());
  }
}

std::vector<int> schedule(const Nodes &nodes, ArrayRef<StringRef> outputs,
                          const StringSet<> &cuts) {
  llvm::StringMap<int> producers;
  for (int index = 0; index < nodes.size(); ++index)
    for (const std::string &name : nodes[index].output())
      if (!name.empty() && !cuts.contains(name))
        producers[name] = index;
  auto producersOf = [&](ArrayRef<StringRef> names) {
    SmallVector<int> indices;
    for (StringRef name : names)
      if (auto found = producers.find(name); found != producers.end())
        indices.push_back(found->second);
    return indices;
  };

  std::map<int, SmallVector<int>> needs;
  for (SmallVector<int> pending = producersOf(outputs); !pending.empty();) {
    int index = pending.pop_back_val();
    if (needs.contains(index))
      continue;
    SmallVector<StringRef> names;
    collectReads(nodes[index], names);
    pending.append(needs[index] = producersOf(names));
  }

  std::vector<int> order;
  std::vector<bool> seen(nodes.size());
  SmallVector<int> path;
  auto enter = [&](int index) {
    if (!seen[index])
      path.push_back(index);
    seen[index] = true;
  };
  for (int root : llvm::make_first_range(needs))
    for (enter(root); !path.empty();)
      if (SmallVector<int> &rest = needs[path.back()]; rest.empty())
        order.push_back(path.pop_back_val());
      else
        enter(rest.pop_back_val());
  return order;
}

StringSet<> namesNeeded(const Nodes &nodes, ArrayRef<StringRef> outputs, const StringSet<> &cuts) {
  SmallVector<StringRef> names(outputs);
  for (int index : schedule(nodes, outputs, cuts))
    collectReads(nodes[index], names);
  return {from_range, names};
}

} // namespace nnc::importer

static const onnx::GraphProto &graphOf(const nnc::OnnxModel &model) {
  return static_cast<const nnc::importer::ModelFile &>(model).proto.graph();
}

std::vector<std::string> nnc::outputNames(const OnnxModel &model) {
  std::vector<std::string> names;
  for (const onnx::ValueInfoProto &output : graphOf(model).output())
    names.push_back(output.name());
  return names;
}

std::vector<nnc::OnnxNode> nnc::nodesBehind(const OnnxModel &model, const ImportOptions &options,
                                            StringRef tensor) {
  StringSet<> given(from_range, make_first_range(options.shapes));
  given.insert_range(make_first_range(options.constants));
  const auto &nodes = graphOf(model).node();
  std::vector<OnnxNode> result;
  for (int index : importer::schedule(nodes, tensor, given)) {
    const onnx::NodeProto &node = nodes[index];
    SmallVector<StringRef> reads;
    importer::collectReads(node, reads);
    result.push_back({importer::localName(node),
                      node.op_type(),
                      {reads.begin(), reads.end()},
                      {node.output().begin(), node.output().end()}});
  }
  return result;
}
