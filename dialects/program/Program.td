// The program dialect is one variant of a .nnc file: ranges of memory, and the dispatches and
// barriers that use them, in order. Each op that defines tensors is one binding.

include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Program_Dialect : Dialect {
  let name = "program";
  let cppNamespace = "::nnc::program";
  let dependentDialects = ["::nnc::kernel::KernelDialect"];
}

def Program_Space : I32EnumAttr<"Space", "where a buffer is", [
    I32EnumAttrCase<"Arena", 0, "arena">, I32EnumAttrCase<"Input", 1, "input">,
    I32EnumAttrCase<"Output", 2, "output">, I32EnumAttrCase<"Seed", 3, "seed">]> {
  let cppNamespace = "::nnc::program";
}

def Program_ChoiceAttr
    : Attr<CPred<"::llvm::isa<::nnc::kernel::ChoiceAttr>($_self)">, "a kernel's choice"> {
  let storageType = "::nnc::kernel::ChoiceAttr";
  let returnType = storageType;
  let convertFromStorage = "$_self";
}

class Program_Op<string mnemonic, list<Trait> traits = []> : Op<Program_Dialect, mnemonic, traits>;

def Program_VariantOp : Program_Op<"variant", [IsolatedFromAbove, NoTerminator, SingleBlock]> {
  let summary = "The model for one profile and one set of input shapes";
  let description = "`live_bytes` is the most that is in use at once: the floor for the arena.";
  let arguments = (ins TypeAttrOf<FunctionType>:$type, StrArrayAttr:$input_names,
                       StrArrayAttr:$output_names, I64Attr:$arena_bytes, I64Attr:$live_bytes);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$type attr-dict-with-keyword $body";
  let hasRegionVerifier = 1;
}

def Program_BufferOp : Program_Op<"buffer", [HasParent<"VariantOp">]> {
  let summary = "Tensors laid end to end at a byte offset of the arena, or in a numbered buffer";
  let description = [{
    One dispatch writes a buffer, unless it has `parts`. Then it is only another name for those:
    they make up its one tensor, as in a concatenation, or each of them is one of its tensors.
    A part of an output starts `offset` bytes into it.
  }];
  let arguments = (ins Program_Space:$space, I64Attr:$place, Variadic<AnyStaticShapeTensor>:$parts,
                       DefaultValuedAttr<I64Attr, "0">:$offset);
  let results = (outs Variadic<AnyStaticShapeTensor>:$tensors);
  let assemblyFormat = [{
    $space $place attr-dict `:` type($tensors) (`of` $parts^ `:` type($parts))?
  }];
  let hasVerifier = 1;
}

def Program_WeightsOp : Program_Op<"weights", [HasParent<"VariantOp">]> {
  let summary = "Constants laid end to end in one blob of the file";
  let arguments = (ins ArrayAttr:$values);
  let results = (outs Variadic<AnyStaticShapeTensor>:$tensors);
  let assemblyFormat = "$values attr-dict `:` type($tensors)";
}

def Program_DispatchOp : Program_Op<"dispatch", [IsolatedFromAbove, HasParent<"VariantOp">]> {
  let summary = "Runs a kernel, whose body is that of its `kernel.group`";
  let arguments = (ins AnyStaticShapeTensor:$output, Variadic<AnyStaticShapeTensor>:$inputs,
                       Program_ChoiceAttr:$choice);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    `by` $choice ` ` `(` $inputs `)` `into` $output attr-dict `:` `(` type($inputs) `)` `->`
    type($output) $body
  }];
  let hasRegionVerifier = 1;
}

def Program_BarrierOp : Program_Op<"barrier", [HasParent<"VariantOp">]> {
  let summary = "Later dispatches wait for all earlier ones, and see what they wrote";
  let assemblyFormat = "attr-dict";
}
