#include "compiler/onnx/Operators.h"

#include "compiler/onnx/Import.h"
#include "compiler/onnx/Schemas.h"

#include <onnx/defs/schema.h>

namespace nnc::importer {
namespace {

struct Topic {
  StringRef title;
  Operators rows;
};

ArrayRef<Topic> topics() {
  static const Topic all[] = {
      {"Elementwise", elementwiseOperators()},
      {"Convolution and pooling", convolutionOperators()},
      {"Matrices", matrixOperators()},
      {"Normalisation", normalizationOperators()},
      {"Reductions and sorting", reductionOperators()},
      {"Shapes and constants", shapeOperators()},
      {"Indexing", indexingOperators()},
      {"Resampling", resamplingOperators()},
      {"Quantisation", quantizationOperators()},
      {"Recurrent layers", recurrentOperators()},
      {"Control flow and sequences", controlFlowOperators()},
      {"Random numbers", randomOperators()},
      {"Signals", signalOperators()},
  };
  return all;
}

template <typename Names>
void printNames(llvm::raw_ostream &out, StringRef title, const Names &names) {
  out << "\n## " << title << "\n\n" << llvm::join(names, ", ") << "\n";
}

} // namespace

const Operator *findOperator(StringRef name) {
  static const auto byName = [] {
    llvm::StringMap<const Operator *> rows;
    for (const Topic &topic : topics())
      for (const Operator &row : topic.rows)
        rows[row.name] = &row;
    return rows;
  }();
  return byName.lookup(name);
}

} // namespace nnc::importer

void nnc::printOperatorPage(llvm::raw_ostream &out) {
  using namespace importer;
  out << "# Operators\n\n"
      << "nnc compiles these operators, in opsets " << kOldestOpset << " to " << newestOpset()
      << ". [Importing models](importing.md) gives the rules that apply to all of them.\n\n"
      << "This page is written from the importer's table by `nnc-reference -operators`.\n";
  for (const Topic &topic : topics()) {
    std::map<StringRef, StringRef> remarks;
    for (const Operator &row : topic.rows)
      remarks[row.name] = row.remark;
    printNames(out, topic.title, llvm::make_first_range(remarks));
    StringRef header = "\n| operator | remark |\n|---|---|\n";
    for (auto [name, remark] : remarks)
      if (!remark.empty())
        out << std::exchange(header, "") << "| " << name << " | " << remark << " |\n";
  }

  std::set<std::string> expanded, missing;
  for (const onnx::OpSchema &schema : onnx::OpSchemaRegistry::get_all_schemas()) {
    std::string name = qualifiedName(schema.domain(), schema.Name());
    if (!findOperator(name))
      (isFunction(schema) ? expanded : missing).insert(name);
  }
  printNames(out, "Expanded from ONNX's own definitions", expanded);
  printNames(out, "Not supported", missing);
}
