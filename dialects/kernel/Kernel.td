// The kernel dialect says how a model is divided into GPU kernels, and how its tensors lie in
// memory. Every decision is an attribute, so that a test can see it and a tuner can set it.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kernel_Dialect : Dialect {
  let name = "kernel";
  let cppNamespace = "::nnc::kernel";
  let dependentDialects = ["::nnc::graph::GraphDialect"];
  let useDefaultAttributePrinterParser = 1;
}

def Kernel_LayoutAttr : AttrDef<Kernel_Dialect, "Layout"> {
  let mnemonic = "layout";
  let summary = "A tensor's order in memory, as its type's encoding. Without one it is row-major";
  let description = [{
    Each axis is cut into blocks of `blocks[axis]` elements. The blocks are stored row-major with
    their axes in `order`, and so are the elements of each block. NC4HW4 is
    `<order = [0, 1, 2, 3], blocks = [1, 4, 1, 1]>`.
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$order, ArrayRefParameter<"int64_t">:$blocks);
  let assemblyFormat = "`<` `order` `=` `[` $order `]` `,` `blocks` `=` `[` $blocks `]` `>`";
  let genVerifyDecl = 1;
}

def Kernel_ChoiceAttr : AttrDef<Kernel_Dialect, "Choice"> {
  let mnemonic = "choice";
  let summary = "The family that runs a kernel, with its variant and tile";
  let parameters = (ins StringRefParameter<>:$family, StringRefParameter<>:$name,
                        "::mlir::DictionaryAttr":$settings);
  let assemblyFormat = "`<` $family `as` $name $settings `>`";
}

class Kernel_Op<string mnemonic, list<Trait> traits = []>
    : Op<Kernel_Dialect, mnemonic, traits # [Pure]> {
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

def Kernel_GroupOp : Kernel_Op<"group", [IsolatedFromAbove]> {
  let summary = "Graph ops that run as one kernel";
  let description = [{
    Only the operands and the result are in memory, and their types say how. The body holds a chain
    of *stages*, such as a convolution, which the family's shader computes. All its other ops are
    folded into the loads and stores of those stages.
  }];
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$inputs,
                       OptionalAttr<Kernel_ChoiceAttr>:$choice);
  let results = (outs AnyStaticShapeTensor:$result);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    (`by` $choice^)? ` ` `(` $inputs `)` attr-dict `:` functional-type($inputs, results) $body
  }];
  let hasRegionVerifier = 1;
}

def Kernel_YieldOp : Kernel_Op<"yield", [Terminator]> {
  let summary = "The tensor that a kernel stores";
  let arguments = (ins AnyStaticShapeTensor:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Kernel_JoinOp : Kernel_Op<"join"> {
  let summary = "A concatenation that moves nothing: its inputs lie end to end, on axis 1 or flat";
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$inputs);
  let results = (outs AnyStaticShapeTensor:$result);
  let hasVerifier = 1;
}

def Kernel_BundleOp : Kernel_Op<"bundle"> {
  let summary = "Places tensors side by side, so that a kernel can read them through one binding";
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$inputs);
  let results = (outs Variadic<AnyStaticShapeTensor>:$outputs);
}

def Kernel_PackOp : Kernel_Op<"pack"> {
  let summary = "Asks for a constant in the layout of the result";
  let arguments = (ins AnyStaticShapeTensor:$input);
  let results = (outs AnyStaticShapeTensor:$result);
}

def Kernel_PackedOp : Kernel_Op<"packed"> {
  let summary = "A constant whose elements are already in the order of its layout";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$value attr-dict `as` type($result)";
  let hasVerifier = 1;
}

// A `graph.normalize` of few, long rows, in two steps that each divide a row into runs. The
// attributes are that op's.

class Kernel_RunsOp<string mnemonic> : Kernel_Op<mnemonic> {
  dag common = (ins ConfinedAttr<I32Attr, [IntMinValue<0>, IntMaxValue<3>]>:$kind,
                    DenseI64ArrayAttr:$axes, DefaultValuedAttr<F32Attr, "0">:$epsilon);
  let results = (outs AnyStaticShapeTensor:$result);
}

def Kernel_MeasureOp : Kernel_RunsOp<"measure"> {
  let summary = "The count, centre and spread of each run, as [rows, 3, runs, rows in a vector]";
  let arguments = !con((ins AnyStaticShapeTensor:$input), common);
  let results = (outs 4DTensorOf<[F32]>:$result);
}

def Kernel_RescaleOp : Kernel_RunsOp<"rescale"> {
  let summary = "Normalises each row by the `moments` that `kernel.measure` found";
  let arguments = !con((ins AnyStaticShapeTensor:$input, 4DTensorOf<[F32]>:$moments), common);
}

// F(tile, 3) turns a 3x3 convolution into a 1x1 convolution of (tile + 2)^2 groups. Each group's
// channels are rounded up to a multiple of 4.

class Kernel_WinogradOp<string mnemonic> : Kernel_Op<mnemonic> {
  dag common = (ins AnyStaticShapeTensor:$input,
                    ConfinedAttr<I64Attr, [IntMinValue<2>, IntMaxValue<4>]>:$tile);
  let arguments = common;
  let results = (outs AnyStaticShapeTensor:$result);
}

def Kernel_WinogradInputOp : Kernel_WinogradOp<"winograd_input"> {
  let summary = "B^T d B for each tile d of the input, which has `top` and `left` padding";
  let arguments = !con(common, (ins I64Attr:$top, I64Attr:$left));
}

def Kernel_WinogradWeightsOp : Kernel_WinogradOp<"winograd_weights"> {
  let summary = "G g G^T for each 3x3 filter g of a constant";
}

def Kernel_WinogradOutputOp : Kernel_WinogradOp<"winograd_output"> {
  let summary = "A^T m A for each tile m of the product";
}
