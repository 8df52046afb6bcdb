// The graph dialect says what a model computes, in a few ops that are free of ONNX's versions.
//
// A tensor's element type is how it is stored: signless integers are signed, and i1 is a boolean.
// Arithmetic happens in the *compute type*: f32 for every float, i32 for integers of up to 32 bits,
// i64 and i1. So an op may mix float types freely, and a phase may change one tensor's storage.

include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Graph_Dialect : Dialect {
  let name = "graph";
  let cppNamespace = "::nnc::graph";
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
                           "::mlir::math::MathDialect", "::mlir::scf::SCFDialect"];
}

def Graph_TensorOp : OpInterface<"TensorOp"> {
  let cppNamespace = "::nnc::graph";
  let description = "An op that computes one tensor from tensors.";
  let methods = [
    InterfaceMethod<"The result's shape from static operands, or a diagnostic that says why not.",
                    "::mlir::FailureOr<::nnc::Shape>", "inferShape">,
    InterfaceMethod<"Fills `result` on the host. Fails with a diagnostic on a bad index.",
                    "::mlir::LogicalResult", "evaluate",
                    (ins "::llvm::ArrayRef<::nnc::HostTensor>":$operands,
                         "::nnc::HostTensor &":$result)>,
  ];
  let verify = [{ return ::nnc::graph::verifyInferredShape($_op); }];
}

class Graph_Enum<string name, list<I32EnumAttrCase> cases> : I32EnumAttr<name, name, cases> {
  let cppNamespace = "::nnc::graph";
}

def Graph_Combiner : Graph_Enum<"Combiner", [
  I32EnumAttrCase<"Sum", 0, "sum">, I32EnumAttrCase<"Mean", 1, "mean">,
  I32EnumAttrCase<"Product", 2, "product">, I32EnumAttrCase<"Min", 3, "min">,
  I32EnumAttrCase<"Max", 4, "max">]>;

def Graph_Normalization : Graph_Enum<"Normalization", [
  I32EnumAttrCase<"Softmax", 0, "softmax">, I32EnumAttrCase<"LogSoftmax", 1, "log_softmax">,
  I32EnumAttrCase<"Standard", 2, "standard">, I32EnumAttrCase<"Rms", 3, "rms">]>;

def Graph_PadMode : Graph_Enum<"PadMode", [
  I32EnumAttrCase<"Constant", 0, "constant">, I32EnumAttrCase<"Edge", 1, "edge">,
  I32EnumAttrCase<"Reflect", 2, "reflect">, I32EnumAttrCase<"Wrap", 3, "wrap">]>;

class Graph_Op<string mnemonic, list<Trait> traits = []>
    : Op<Graph_Dialect, mnemonic,
         traits # [Pure, DeclareOpInterfaceMethods<Graph_TensorOp>]> {
  let results = (outs AnyTensor:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

class Graph_KindOp<string mnemonic> : Graph_Op<mnemonic> {
  let assemblyFormat = "$kind operands attr-dict `:` functional-type(operands, results)";
}

class Graph_BodyOp<string mnemonic> : Graph_Op<mnemonic, [IsolatedFromAbove]> {
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "`(` $inputs `)` attr-dict `:` functional-type($inputs, results) $body";
  let hasRegionVerifier = 1;
}

// Sources

def Graph_ConstantOp : Graph_Op<"constant", [AllTypesMatch<["value", "result"]>]> {
  let summary = "Known data: dense elements when small, a resource blob when large";
  let arguments = (ins ElementsAttr:$value);
  let assemblyFormat = "attr-dict $value";
}

def Graph_SeedOp : Graph_Op<"seed"> {
  let summary = "Four ui32 words that the runtime sets: a 64-bit seed, then a 64-bit count of runs";
  let assemblyFormat = "attr-dict `:` type($result)";
}

// Ops that combine many elements. `pads` lists each spatial axis's start, then each one's end.

def Graph_ConvOp : Graph_Op<"conv"> {
  let summary = "Convolves [N, C, ...] with [O, C / groups, ...] over one to three axes";
  let arguments = (ins AnyTensor:$input, AnyTensor:$weights, DenseI64ArrayAttr:$strides,
                       DenseI64ArrayAttr:$dilations, DenseI64ArrayAttr:$pads, I64Attr:$groups);
}

def Graph_ConvTransposeOp : Graph_Op<"conv_transpose"> {
  let summary = "Transposed convolution with weights [C, O / groups, ...]";
  let description = "`pads` crop the full result. A negative one extends it with zeros.";
  let arguments = (ins AnyTensor:$input, AnyTensor:$weights, DenseI64ArrayAttr:$strides,
                       DenseI64ArrayAttr:$dilations, DenseI64ArrayAttr:$pads, I64Attr:$groups);
}

def Graph_MatMulOp : Graph_Op<"matmul"> {
  let summary = "[..., M, K] times [..., K, N], or [..., N, K] under `transpose_rhs`";
  let description = "Leading axes broadcast. Elements are floats, or integers of up to 32 bits.";
  let arguments = (ins AnyTensor:$lhs, AnyTensor:$rhs, UnitAttr:$transpose_rhs);
}

def Graph_PoolOp : Graph_KindOp<"pool"> {
  let summary = "The sum, mean or max of each window of a float [N, C, ...]";
  let description = [{
    `overhang` is further padding at the end of each axis, for windows that a rounded-up output size
    adds. A mean never counts it, and counts `pads` only under `count_pads`.
  }];
  let arguments = (ins AnyTensor:$input, Graph_Combiner:$kind, DenseI64ArrayAttr:$window,
                       DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations,
                       DenseI64ArrayAttr:$pads, DenseI64ArrayAttr:$overhang, UnitAttr:$count_pads);
}

def Graph_ReduceOp : Graph_KindOp<"reduce"> {
  let summary = "Combines along the ascending `axes`, which stay with size 1. NaN propagates";
  let description = "Elements are not booleans, and those of a mean are floats.";
  let arguments = (ins AnyTensor:$input, Graph_Combiner:$kind, DenseI64ArrayAttr:$axes);
}

def Graph_NormalizeOp : Graph_KindOp<"normalize"> {
  let summary = "Softmax, or scaling to unit variance or RMS, over the ascending `axes`";
  let arguments = (ins AnyTensor:$input, Graph_Normalization:$kind, DenseI64ArrayAttr:$axes,
                       DefaultValuedAttr<F32Attr, "0">:$epsilon);
}

def Graph_ScanOp : Graph_KindOp<"scan"> {
  let summary = "The inclusive running sum or product along `axis`";
  let arguments = (ins AnyTensor:$input, Graph_Combiner:$kind, I64Attr:$axis);
}

def Graph_SortOp : Graph_Op<"sort"> {
  let summary = "The i32 positions of the first `count` elements along `axis`, in stable order";
  let arguments = (ins AnyTensor:$input, I64Attr:$axis, I64Attr:$count, UnitAttr:$descending);
}

def Graph_ScatterOp : Graph_Op<"scatter"> {
  let summary = "`input`, of rank 3, with each of `updates` put at its i32 position along axis 1";
  let description = "Updates act in order, and replace unless `kind`. Positions broadcast on axis 2";
  let arguments = (ins AnyTensor:$input, AnyTensor:$positions, AnyTensor:$updates,
                       OptionalAttr<Graph_Combiner>:$kind);
}

// Ops with a scalar body of `arith` and `math` on compute types.

def Graph_ElementwiseOp : Graph_BodyOp<"elementwise"> {
  let summary = "Applies its body to one element of each input. Inputs broadcast as in NumPy";
  let arguments = (ins Variadic<AnyTensor>:$inputs);
}

def Graph_GenerateOp : Graph_BodyOp<"generate"> {
  let summary = "Computes each element from its i32 indices, reading the inputs anywhere";
  let description = "Gathers and resampling are written with it. The body may hold `scf.for`.";
  let arguments = (ins Variadic<AnyTensor>:$inputs, DenseI64ArrayAttr:$shape);
}

def Graph_ReadOp : Op<Graph_Dialect, "read", [Pure]> {
  let summary = "An element of the enclosing `generate`'s input number `input`";
  let description = "Indices out of range give an unspecified value, and touch no other memory.";
  let arguments = (ins I64Attr:$input, Variadic<I32>:$indices);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$input `[` $indices `]` attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Graph_CheckedIndexOp : Op<Graph_Dialect, "checked_index", [Pure]> {
  let summary = "An index from the data, as an i32 in [0, size). Negative ones count from the end";
  let description = "An index outside [-size, size) gives 0, and the run reports it.";
  let arguments = (ins AnyTypeOf<[I32, I64]>:$index, I64Attr:$size);
  let results = (outs I32:$result);
  let assemblyFormat = "$index `in` $size attr-dict `:` type($index)";
}

def Graph_YieldOp : Op<Graph_Dialect, "yield",
    [Pure, Terminator, ParentOneOf<["ElementwiseOp", "GenerateOp"]>]> {
  let summary = "A body's value. An integer must already lie in the range of the result's type";
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

// Ops that only remap indices.

def Graph_ReshapeOp : Graph_Op<"reshape"> {
  let summary = "The same elements in row-major order, in another shape";
  let arguments = (ins AnyTensor:$input, DenseI64ArrayAttr:$shape);
}

def Graph_TransposeOp : Graph_Op<"transpose"> {
  let summary = "Axis i of the result is axis `permutation[i]` of the input";
  let arguments = (ins AnyTensor:$input, DenseI64ArrayAttr:$permutation);
}

def Graph_SliceOp : Graph_Op<"slice"> {
  let summary = "Along each axis, `sizes` elements from `starts`, `steps` apart";
  let arguments = (ins AnyTensor:$input, DenseI64ArrayAttr:$starts, DenseI64ArrayAttr:$steps,
                       DenseI64ArrayAttr:$sizes);
}

def Graph_BroadcastOp : Graph_Op<"broadcast"> {
  let summary = "Repeats the input to fill `shape`, as in NumPy";
  let arguments = (ins AnyTensor:$input, DenseI64ArrayAttr:$shape);
}

def Graph_ConcatOp : Graph_Op<"concat"> {
  let summary = "Joins the inputs along `axis`";
  let arguments = (ins Variadic<AnyTensor>:$inputs, I64Attr:$axis);
}

def Graph_PadOp : Graph_KindOp<"pad"> {
  let summary = "Adds `low` and `high` elements to each axis. `value` is the scalar for `constant`";
  let arguments = (ins AnyTensor:$input, AnyTensor:$value, Graph_PadMode:$kind,
                       DenseI64ArrayAttr:$low, DenseI64ArrayAttr:$high);
}
