// nnc-reference imports models and runs them on the host evaluator, which tests the importer
// without a GPU. One process serves many jobs: a line of JSON in, a line of JSON out.
//
//   {"model": FILE, "inputs": {NAME: FILE}, "constants": {NAME: FILE}, "float64": BOOL,
//    "folder": DIR}
//   {"outputs": [[NAME, FILE], ...]}  or  {"error": TEXT}
//
// With -operators, it prints docs/operators.md instead.
#include "compiler/data/Npy.h"
#include "compiler/onnx/Import.h"
#include "dialects/graph/Evaluate.h"
#include "dialects/graph/Parts.h"
#include "llvm/Support/FormatVariadic.h"

#include <iostream>
#include <nlohmann/json.hpp>

using namespace mlir;
using namespace nnc;
using nlohmann::json;

namespace {

const llvm::ExitOnError orExit("nnc-reference: ");

std::map<std::string, Array> readArrays(const json &files) {
  std::map<std::string, Array> arrays;
  for (const auto &[name, file] : files.items())
    arrays[name] = orExit(readNpy(file.get<std::string>()));
  return arrays;
}

json run(const json &job) {
  auto model = OnnxModel::open(job.at("model").get<std::string>());
  if (!model)
    return {{"error", toString(model.takeError())}};
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  std::string errors;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (auto node = dyn_cast<NameLoc>(diagnostic.getLocation()))
      errors += "node '" + node.getName().str() + "': ";
    errors += diagnostic.str() + "\n";
    for (Diagnostic &note : diagnostic.getNotes())
      errors += "  note: " + note.str() + "\n";
  });

  std::map<std::string, Array> inputs = readArrays(job.at("inputs"));
  ImportOptions options;
  options.constants = readArrays(job.at("constants"));
  options.narrowFloat64 = job.at("float64");
  for (const auto &[name, array] : inputs)
    options.shapes[name] = array.shape;
  OwningOpRef<ModuleOp> module = (*model)->import(context, options);
  if (!module)
    return {{"error", errors}};

  func::FuncOp main = graph::mainOf(*module);
  std::vector<HostTensor> arguments;
  for (BlockArgument argument : main.getArguments()) {
    std::string name = graph::inputName(argument).str();
    Array &array = inputs.at(name);
    adoptBitPatterns(array, onnxTypeOf(elementTypeOf(argument)));
    if (array.type != onnxTypeOf(elementTypeOf(argument)))
      return {{"error", "input '" + name + "' has the wrong type"}};
    arguments.emplace_back(tensorType(argument), array.bytes);
  }
  std::optional<std::vector<HostTensor>> results = graph::evaluate(main, arguments);
  if (!results)
    return {{"error", errors}};

  json outputs = json::array();
  for (auto [index, result] : llvm::enumerate(*results)) {
    std::string file =
        llvm::formatv("{0}/output{1}.npy", job.at("folder").get<std::string>(), index);
    orExit(writeNpy(file, {onnxTypeOf(result.getType().getElementType()), result.getShape().vec(),
                           result.getBytes().vec()}));
    outputs.push_back(json::array(
        {main.getResultAttrOfType<StringAttr>(index, graph::kNameAttribute).str(), file}));
  }
  return {{"outputs", outputs}};
}

} // namespace

int main(int argc, char **argv) try {
  if (argc == 2 && StringRef(argv[1]) == "-operators") {
    printOperatorPage(llvm::outs());
    return 0;
  }
  for (std::string line; std::getline(std::cin, line);)
    std::cout << run(json::parse(line)).dump(-1, ' ', false, json::error_handler_t::replace) << '\n'
              << std::flush;
  return 0;
} catch (const std::exception &error) {
  llvm::errs() << "nnc-reference: " << error.what() << "\n";
  return 1;
}
