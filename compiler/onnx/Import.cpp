// Builds the main function: its inputs from the model and the user's options, then its outputs.
#include "compiler/data/Npy.h"
#include "compiler/onnx/ElementTypes.h"
#include "compiler/onnx/GraphImporter.h"
#include "compiler/onnx/NodeOrder.h"
#include "compiler/onnx/Schemas.h"
#include "dialects/graph/DeadOps.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using llvm::formatv;

namespace nnc::importer {
namespace {

using Dimension = onnx::TensorShapeProto::Dimension;

bool isFixed(const Dimension &dimension) {
  return dimension.has_dim_value() && dimension.dim_value() >= 0;
}

const auto &dimensionsOf(const onnx::ValueInfoProto &input) {
  return input.type().tensor_type().shape().dim();
}

std::string declaredShape(const onnx::ValueInfoProto &input) {
  SmallVector<std::string> sizes;
  for (const Dimension &dimension : dimensionsOf(input))
    if (isFixed(dimension))
      sizes.push_back(std::to_string(dimension.dim_value()));
    else
      sizes.push_back(dimension.dim_param().empty() ? "?" : dimension.dim_param());
  return "[" + llvm::join(sizes, ", ") + "]";
}

/// As in "a, b and c".
std::string listed(ArrayRef<std::string> words) {
  if (words.size() < 2)
    return words.empty() ? "none" : words[0];
  return llvm::join(words.drop_back(), ", ") + " and " + words.back();
}

class MainBuilder {
public:
  MainBuilder(const ModelFile &model, const ImportOptions &options, func::FuncOp main)
      : graph(model.proto.graph()), options(options), main(main), rewriter(main.getContext()),
        importer(model, rewriter), frame{model.proto.opset_import()}, scope{frame} {
    rewriter.setInsertionPointToEnd(main.addEntryBlock());
    outputs.insert_range(options.outputs);
    if (outputs.empty())
      for (const onnx::ValueInfoProto &output : graph.output())
        outputs.insert(output.name());
  }

  LogicalResult build() {
    try {
      checkOpset();
      checkOptionNames();
      addInputs();
      addOutputs();
      eraseDeadOps(main);
      checkFloat64();
    } catch (const Rejected &) {
      rejected = true;
    }
    importer.reportUnsupported();
    return failure(rejected);
  }

private:
  void checkOpset() {
    int newest = newestOpset();
    if (frame.opsets.empty())
      fail(whole, "the model names no operator set", "the file may be cut off; export it again");
    if (frame.opsetOf("") > newest)
      fail(whole,
           formatv("the model has opset {0}, and the newest that nnc knows is {1}",
                   frame.opsetOf(""), newest),
           "export it with an older opset");
    if (graph.sparse_initializer_size())
      fail(whole, "the model has sparse weights, which nnc does not support",
           "save it with dense ones");
  }

  void checkOptionNames() {
    llvm::StringSet<> names;
    SmallVector<std::string> inputs;
    for (const onnx::TensorProto &tensor : graph.initializer())
      scope.initializers[tensor.name()] = &tensor;
    for (const onnx::ValueInfoProto &input : graph.input()) {
      if (!names.insert(input.name()).second)
        fail(whole, "the model has two inputs named '" + input.name() + "'");
      if (!scope.initializers.contains(input.name()))
        inputs.push_back("'" + input.name() + "'");
    }
    llvm::StringSet<> results;
    for (const onnx::NodeProto &node : graph.node())
      results.insert_range(node.output());
    auto checkInput = [&](StringRef flag, StringRef name) {
      if (names.contains(name))
        return;
      if (!results.contains(name))
        fail(whole, flag + " names '" + name + "', which is neither an input nor a node's result",
             "the model's inputs are " + listed(inputs));
      if (outputs.contains(name))
        fail(whole, flag + " names '" + name + "', which is an output",
             "the model's inputs are " + listed(inputs));
      scope.cuts.insert(name);
    };
    for (const std::string &name : llvm::make_first_range(options.shapes))
      checkInput("-shape", name);
    for (const std::string &name : llvm::make_first_range(options.constants))
      checkInput("-const", name);

    names.insert_range(scope.initializers.keys());
    names.insert_range(results.keys());
    for (const std::string &name : options.outputs)
      if (!names.contains(name))
        fail(whole, "-output names '" + name + "', which is not a tensor of the model",
             "give the name of a node's output, not that of the node");
  }

  const std::vector<int64_t> *givenShape(const std::string &name) const {
    if (auto constant = options.constants.find(name); constant != options.constants.end())
      return &constant->second.shape;
    auto shape = options.shapes.find(name);
    return shape == options.shapes.end() ? nullptr : &shape->second;
  }

  /// A named dimension has one size throughout: as given for any input, or 1 if it leads one.
  void bindSymbols() {
    for (const onnx::ValueInfoProto &input : graph.input())
      if (const auto *shape = givenShape(input.name()))
        for (auto [dimension, size] : llvm::zip(dimensionsOf(input), *shape))
          symbols.try_emplace(dimension.dim_param(), size);
    for (const onnx::ValueInfoProto &input : graph.input())
      if (!dimensionsOf(input).empty())
        symbols.try_emplace(dimensionsOf(input)[0].dim_param(), 1);
    for (StringRef anonymous : {"", "?", "None"})
      symbols.erase(anonymous);
  }

  Shape shapeFor(const onnx::ValueInfoProto &input) {
    const auto &dimensions = dimensionsOf(input);
    bool hasRank = input.type().tensor_type().has_shape();
    if (const auto *given = givenShape(input.name())) {
      auto agrees = [](const Dimension &dimension, int64_t size) {
        return !isFixed(dimension) || dimension.dim_value() == size;
      };
      if (hasRank &&
          !std::equal(dimensions.begin(), dimensions.end(), given->begin(), given->end(), agrees))
        fail(whole,
             formatv("input '{0}' has the shape {1}, which {2} does not fit", input.name(),
                     declaredShape(input), describe(*given)),
             "only the dimensions that the model leaves open can be chosen");
      return Shape(ArrayRef(*given));
    }
    if (!hasRank)
      fail(whole, "input '" + input.name() + "' has an unknown shape",
           "give it, for example: -shape " + input.name() + "=1x3x320x320");

    Shape shape;
    SmallVector<std::string> unknown;
    for (auto [axis, dimension] : llvm::enumerate(dimensions)) {
      const std::string &symbol = dimension.dim_param();
      if (isFixed(dimension)) {
        shape.push_back(dimension.dim_value());
      } else if (symbols.contains(symbol) || axis == 0) {
        shape.push_back(symbols.contains(symbol) ? symbols[symbol] : 1);
      } else {
        shape.push_back(dimensions.size() >= 4 ? 320 : 128);
        unknown.push_back(symbol.empty() ? std::to_string(axis) : "'" + symbol + "'");
      }
    }
    if (unknown.empty())
      return shape;
    bool one = unknown.size() == 1;
    fail(whole,
         formatv("input '{0}' has unknown dimension{1} {2}", input.name(), one ? "" : "s",
                 listed(unknown)),
         formatv("give {0}, for example: -shape {1}={2:$[x]}", one ? "it" : "them", input.name(),
                 llvm::iterator_range(shape)));
  }

  Value addInput(const onnx::ValueInfoProto &input) {
    std::string subject = "input '" + input.name() + "' ";
    if (!input.type().has_tensor_type())
      fail(whole, subject + "is a sequence, map or optional, and a program takes only tensors");
    int32_t element = input.type().tensor_type().elem_type();
    auto type = checkedType(main.getContext(), element, shapeFor(input));
    if (!type)
      fail(whole, subject + toString(type.takeError()));

    StringAttr name = rewriter.getStringAttr(input.name());
    if (auto fixed = options.constants.find(input.name()); fixed != options.constants.end()) {
      auto array = std::make_shared<Array>(fixed->second);
      adoptBitPatterns(*array, element);
      if (array->type != element || array->bytes.size() != byteSize(*type))
        fail(whole, subject + "has the type " + typeName(element) + ", but its -const file holds " +
                        typeName(array->type));
      return graph::Builder(rewriter, NameLoc::get(name))
          .constant(HostTensor(*type, array->bytes, array));
    }
    unsigned position = main.getNumArguments();
    (void)main.insertArgument(
        position, *type, rewriter.getDictionaryAttr(rewriter.getNamedAttr(kNameAttribute, name)),
        NameLoc::get(name));
    return main.getArgument(position);
  }

  /// A node's result as an input. The sizes that a model notes for it are often those of a trace.
  onnx::ValueInfoProto describeCut(const std::string &name) const {
    auto constant = options.constants.find(name);
    int32_t element =
        constant == options.constants.end() ? onnx::TensorProto::FLOAT : constant->second.type;
    for (const onnx::ValueInfoProto &noted :
         llvm::concat<const onnx::ValueInfoProto>(graph.value_info(), graph.output()))
      if (noted.name() == name && noted.type().tensor_type().elem_type())
        element = noted.type().tensor_type().elem_type();
    onnx::ValueInfoProto input;
    input.set_name(name);
    input.mutable_type()->mutable_tensor_type()->set_elem_type(element);
    return input;
  }

  /// The model's own, unless it is cut: then those that the rest needs, and the cuts.
  std::vector<onnx::ValueInfoProto> chooseInputs() const {
    std::vector<onnx::ValueInfoProto> inputs(graph.input().begin(), graph.input().end());
    if (scope.cuts.empty())
      return inputs;
    llvm::StringSet<> needed = namesNeeded(graph.node(), outputs.getArrayRef(), scope.cuts);
    std::erase_if(inputs, [&](const auto &input) { return !needed.contains(input.name()); });
    for (const onnx::NodeProto &node : graph.node())
      for (const std::string &name : node.output())
        if (scope.cuts.contains(name))
          inputs.push_back(describeCut(name));
    return inputs;
  }

  void addInputs() {
    bindSymbols();
    for (const onnx::ValueInfoProto &input : chooseInputs()) {
      if (scope.initializers.contains(input.name()) && !options.constants.contains(input.name()))
        continue;
      try {
        scope.items[input.name()] = Item(addInput(input));
      } catch (const Rejected &) {
        scope.items[input.name()] = std::nullopt;
        rejected = true;
      }
    }
  }

  void addOutputs() {
    if (outputs.empty())
      fail(whole, "the model has no outputs", "name some with -output");
    Items items = importer.importNodes(graph.node(), outputs.getArrayRef(), scope, whole);

    Values results;
    for (auto [name, item] : llvm::zip_equal(outputs, items)) {
      if (!item.tensor)
        fail(whole, "output '" + name + "' is a sequence, and a program gives only tensors",
             "name the tensors in it with -output");
      results.push_back(item.tensor);
    }
    rewriter.create<func::ReturnOp>(whole, results);
    main.setType(rewriter.getFunctionType(main.getArgumentTypes(), ValueRange(results).getTypes()));
    for (auto [position, name] : llvm::enumerate(outputs))
      main.setResultAttr(position, kNameAttribute, rewriter.getStringAttr(name));
  }

  /// Last, since exporters use float64 for sizes, and all of that has been folded by now.
  void checkFloat64() {
    if (options.narrowFloat64)
      return;
    auto isFloat64 = [](Value value) { return elementTypeOf(value).isF64(); };
    for (Operation &op : main.front())
      if (llvm::any_of(op.getOperands(), isFloat64))
        fail(op.getLoc(), "the model computes in float64, which nnc's GPU code does not have",
             "allow float32 in its place with: -precision fp32");
  }

  const onnx::GraphProto &graph;
  const ImportOptions &options;
  func::FuncOp main;
  IRRewriter rewriter;
  GraphImporter importer;
  Frame frame;
  Scope scope;
  llvm::SetVector<StringRef> outputs;
  /// The location of errors that belong to no node.
  Location whole = rewriter.getUnknownLoc();
  llvm::StringMap<int64_t> symbols;
  bool rejected = false;
};

} // namespace

OwningOpRef<ModuleOp> ModelFile::import(MLIRContext &context, const ImportOptions &options) const {
  context.loadDialect<GraphDialect>();
  Location location = UnknownLoc::get(&context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(location);
  auto main = func::FuncOp::create(location, "main", FunctionType::get(&context, {}, {}));
  module->push_back(main);
  if (failed(MainBuilder(*this, options, main).build()) || failed(verify(*module)))
    return nullptr;
  return module;
}

} // namespace nnc::importer
