// Works out which of a program's sets of shapes, and which profile, a variant came from.
#include "compiler/data/Elements.h"
#include "compiler/driver/Lowering.h"
#include "compiler/driver/TuningFile.h"
#include "compiler/profiles/Profiles.h"
#include "compiler/verify/Verify.h"

using namespace llvm;

namespace nnc {

/// Drops the sets of shapes up to the one that gives the variant's inputs, and those after it.
static Error keepShapesOf(const nnc_variant &variant, CompileOptions &options) {
  Expected<std::unique_ptr<OnnxModel>> model = OnnxModel::open(options.modelPath);
  if (!model)
    return model.takeError();
  auto hasShape = [](mlir::Value argument, const nnc_tensor &input) {
    return shapeOf(argument) == shapeOf(input);
  };
  for (; options.imports.size() > 1; options.imports.erase(options.imports.begin())) {
    Lowering lowering(**model, options, options.imports.front());
    if (Error error = lowering.runThrough("import"))
      return error;
    if (equal(lowering.getMain().getArguments(), ArrayRef(variant.inputs, variant.input_count),
              hasShape))
      break;
  }
  options.imports.resize(1);
  return Error::success();
}

Expected<CompileOptions> optionsOfVariant(CompileOptions options, const nnc_variant &variant) {
  if (Error error = keepShapesOf(variant, options))
    return error;
  if (options.profiles.empty())
    options.profiles = builtinProfiles();
  erase_if(options.profiles, [&](const Profile &each) { return each.name != variant.profile; });
  if (!options.tuningPath.empty()) {
    Expected<TuningFile> tuning = readTuningFile(options.tuningPath);
    if (!tuning)
      return tuning.takeError();
    if (!tuning->contains(variant.profile))
      options.tuningPath.clear();
  }
  return options;
}

} // namespace nnc
