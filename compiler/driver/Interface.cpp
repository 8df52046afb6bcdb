#include "compiler/driver/Interface.h"

#include "compiler/pictures/Conversion.h"
#include "compiler/pictures/Placement.h"
#include "dialects/graph/Parts.h"

using namespace mlir;

namespace nnc {
namespace {

using graph::mainOf;

/// `options` has the shapes of all the model's inputs. Makes each that is tiled one step larger.
void grow(ImportOptions &options, func::FuncOp main, const pictures::Tiling &tiling,
          ArrayRef<PictureOptions> all) {
  const auto original = options.shapes;
  for (auto [input, tileAxes] : llvm::zip(main.getArguments(), tiling)) {
    std::string name = graph::inputName(input).str();
    std::vector<format::TileAxis> axes = tileAxes;
    const PictureOptions *picture = llvm::find_if(all, [&](const PictureOptions &each) {
      return each.name == name && original.contains(each.tensor);
    });
    if (picture != all.end() && !axes.empty()) {
      name = picture->tensor;
      pictures::Axes inTensor(original.at(name), picture->channelsLast);
      axes = {{static_cast<uint32_t>(inTensor.y), axes[0].step(), 0, 0},
              {static_cast<uint32_t>(inTensor.x), axes[1].step(), 0, 0}};
    }
    if (!axes.empty())
      options.shapes[name] = ArrayRef(pictures::grownByOneStep(original.at(name), axes));
  }
}

bool changesGeometry(const PictureOptions &picture) {
  return picture.width || picture.pitch || picture.flip || picture.mirror || picture.quarterTurns ||
         !picture.format->chroma.empty();
}

} // namespace

OwningOpRef<ModuleOp> Interface::import(const OnnxModel &model, MLIRContext &context,
                                        const CompileOptions &options,
                                        const ImportOptions &import) {
  OwningOpRef<ModuleOp> module = model.import(context, import);
  if (!module || (options.pictures.empty() && !options.tiled))
    return module;
  func::FuncOp main = mainOf(*module);
  ImportOptions forLarger = import;
  for (BlockArgument input : main.getArguments())
    forLarger.shapes[graph::inputName(input).str()] = shapeOf(input);

  if (failed(pictures::addPictures(main, options.pictures)))
    return nullptr;
  auto note = [&](StringAttr format) { pixelFormats.push_back(format ? format.str() : ""); };
  for (unsigned index = 0; index < main.getNumArguments(); ++index)
    note(main.getArgAttrOfType<StringAttr>(index, pictures::kFormatAttribute));
  for (unsigned index = 0; index < main.getNumResults(); ++index)
    note(main.getResultAttrOfType<StringAttr>(index, pictures::kFormatAttribute));
  if (!options.tiled)
    return module;

  if (llvm::any_of(options.pictures, changesGeometry)) {
    emitError(module->getLoc()) << "with -tiled, a -picture can change colours only: it has no "
                                   "size, pitch, flip, mirror or turn, and is not nv12 or nv21";
    return nullptr;
  }
  std::optional<pictures::Tiling> found = pictures::findTiling(main);
  if (!found)
    return nullptr;
  tiling = *found;

  grow(forLarger, main, tiling, options.pictures);
  OwningOpRef<ModuleOp> larger;
  {
    // A model of one fixed size has no other to disagree with.
    ScopedDiagnosticHandler ignore(&context, [](Diagnostic &) { return success(); });
    larger = model.import(context, forLarger);
  }
  if (larger && (failed(pictures::addPictures(mainOf(*larger), options.pictures)) ||
                 failed(pictures::checkTilingAgainst(main, tiling, mainOf(*larger)))))
    return nullptr;
  return module;
}

void Interface::describe(format::VariantT &variant) const {
  auto tensors = llvm::concat<std::unique_ptr<format::TensorT>>(variant.inputs, variant.outputs);
  for (auto [tensor, name] : llvm::zip(tensors, pixelFormats))
    tensor->picture = name;
  for (auto [tensor, axes] : llvm::zip(tensors, tiling))
    tensor->tile_axes = axes;
}

} // namespace nnc
