// The table of operators. Each file in operators/ holds the rows of one topic.
#pragma once

#include "compiler/onnx/Node.h"

namespace nnc::importer {

using Lowering = std::function<Items(Node &)>;

struct Operator {
  /// With its domain in front, unless that is ONNX's own.
  StringRef name;
  Lowering lower;
  /// What a user should know, for docs/operators.md.
  StringRef remark = "";
};

using Operators = std::vector<Operator>;

const Operator *findOperator(StringRef name);

Operators controlFlowOperators();
Operators convolutionOperators();
Operators elementwiseOperators();
Operators indexingOperators();
Operators matrixOperators();
Operators normalizationOperators();
Operators quantizationOperators();
Operators randomOperators();
Operators recurrentOperators();
Operators reductionOperators();
Operators resamplingOperators();
Operators shapeOperators();
Operators signalOperators();

} // namespace nnc::importer
