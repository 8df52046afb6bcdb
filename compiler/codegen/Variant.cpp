#include "compiler/codegen/Variant.h"

#include "compiler/codegen/Msl.h"
#include "compiler/codegen/Notes.h"
#include "compiler/codegen/Shader.h"
#include "compiler/codegen/Spirv.h"
#include "compiler/onnx/Import.h"
#include "dialects/kernel/Layout.h"
#include "passes/kernel/Selector.h"
#include "llvm/Support/Parallel.h"

using namespace mlir;

namespace nnc::codegen {
namespace {

using program::DispatchOp;

/// Well inside the two seconds after which a display driver resets the GPU, even if the estimate is
/// far too low.
constexpr double kSegmentMicroseconds = 50'000;

std::vector<std::unique_ptr<format::TensorT>> describeTensors(ArrayAttr names, TypeRange types) {
  std::vector<std::unique_ptr<format::TensorT>> tensors;
  for (auto [name, type] : llvm::zip_equal(names.getAsValueRange<StringAttr>(), types)) {
    auto &tensor = *tensors.emplace_back(std::make_unique<format::TensorT>());
    tensor.name = name.str();
    tensor.type = onnxTypeOf(cast<ShapedType>(type).getElementType());
    tensor.shape = cast<ShapedType>(type).getShape().vec();
  }
  return tensors;
}

template <typename T, typename U>
void raise(T &limit, U needed) {
  limit = std::max(limit, static_cast<T>(needed));
}

class VariantWriter {
public:
  VariantWriter(program::VariantOp op, const Profile &profile, ProgramWriter &writer)
      : op(op), profile(profile), writer(writer), dispatches(op.getOps<DispatchOp>()) {}

  LogicalResult write() {
    variant.profile = profile.name;
    addNotes(profile, variant);
    variant.inputs = describeTensors(op.getInputNames(), op.getType().getInputs());
    variant.outputs = describeTensors(op.getOutputNames(), op.getType().getResults());
    variant.arena_bytes = op.getArenaBytes();
    variant.live_bytes = op.getLiveBytes();
    variant.requirements = std::make_unique<format::RequirementsT>();
    variant.requirements->vendor = profile.vendor;
    if (isMetal())
      variant.requirements->apple_family = profile.appleFamily;
    variant.requirements->offset_alignment = profile.offsetAlignment;
    if (failed(compileShaders()))
      return failure();

    double microseconds = 0;
    bool barrier = false;
    for (Operation &step : op.getBody().front()) {
      barrier |= isa<program::BarrierOp>(step);
      auto dispatch = dyn_cast<DispatchOp>(step);
      if (!dispatch)
        continue;
      std::unique_ptr<format::DispatchT> described = describe(dispatch);
      described->barrier = std::exchange(barrier, false);
      microseconds += described->estimated_us;
      if (variant.segments.empty() || microseconds > kSegmentMicroseconds) {
        variant.segments.push_back(std::make_unique<format::SegmentT>());
        microseconds = described->estimated_us;
      }
      variant.segments.back()->dispatches.push_back(std::move(described));
    }
    writer.addVariant(std::move(variant));
    return success();
  }

private:
  struct Module {
    Shader shader;
    DispatchOp firstUse;
    std::vector<uint8_t> code = {};
    std::string entry = {};
    std::string error = {};
    uint32_t number = 0;
  };

  static kernel::Choice choiceOf(DispatchOp dispatch) {
    return kernel::Choice::fromAttribute(dispatch.getChoice());
  }

  bool isMetal() const { return writer.target() == format::Target::Metal; }

  llvm::Error compile(Module &module) const {
    if (const format::ModuleT *earlier = writer.moduleFrom(module.shader.source)) {
      module.code = earlier->code;
      module.entry = earlier->entry;
      return llvm::Error::success();
    }
    auto words = compileToSpirv(module.shader.source, /*keepNames=*/isMetal());
    if (!words)
      return words.takeError();
    if (!isMetal()) {
      const auto *bytes = reinterpret_cast<const uint8_t *>(words->data());
      module.code.assign(bytes, bytes + 4 * words->size());
      return llvm::Error::success();
    }
    llvm::Expected<MslKernel> msl = translateToMsl(*words, choiceOf(module.firstUse).name);
    if (!msl)
      return msl.takeError();
    module.code.assign(msl->source.begin(), msl->source.end());
    module.entry = msl->entry;
    return llvm::Error::success();
  }

  LogicalResult compileShaders() {
    bool nativeHalves = llvm::any_of(
        dispatches, [](DispatchOp op) { return op.getChoice().getName().contains(".matrix"); });
    llvm::StringMap<size_t> bySource;
    for (DispatchOp dispatch : dispatches) {
      FailureOr<Shader> shader = emitShader(dispatch, profile, nativeHalves);
      if (failed(shader))
        return failure();
      auto [entry, isNew] = bySource.try_emplace(shader->source, modules.size());
      if (isNew)
        modules.push_back({std::move(*shader), dispatch});
      moduleOf[dispatch] = entry->second;
    }
    llvm::parallelForEach(modules, [&](Module &module) {
      if (llvm::Error error = compile(module))
        module.error = llvm::toString(std::move(error));
    });
    for (Module &module : modules) {
      if (module.code.empty()) {
        InFlightDiagnostic error = emitError(module.firstUse.getLoc());
        error << "the kernel " << choiceOf(module.firstUse).name << " does not compile";
        error.attachNote() << "this is a fault in nnc; please report it with the model:\n"
                           << module.error;
        return error;
      }
      module.number = writer.addModule(describe(module), module.shader.source);
    }
    return success();
  }

  format::ModuleT describe(const Module &module) {
    const kernel::Work &work = module.shader.work;
    format::ModuleT described;
    described.code = module.code;
    described.entry = module.entry;
    described.workgroup = std::make_unique<format::Extent>(work.threads, 1, 1);
    format::RequirementsT &needs = *variant.requirements;
    raise(needs.workgroup_threads, work.threads);
    raise(needs.shared_memory_bytes, work.sharedBytes);
    if (module.shader.usesMatrixUnits && profile.matrix) {
      needs.subgroup_size = described.subgroup_size = profile.subgroupSize;
      needs.matrix = std::make_unique<format::MatrixShape>(profile.matrix->m, profile.matrix->n,
                                                           profile.matrix->k);
    }
    return described;
  }

  format::Binding describeBinding(Operation *source, bool written) {
    auto bytes = static_cast<uint64_t>(program::bytesOf(source->getResultTypes()));
    if (auto weights = dyn_cast<program::WeightsOp>(source)) {
      auto [entry, isNew] = blobs.try_emplace(source);
      if (isNew)
        entry->second = writeWeights(weights);
      return {0, bytes, entry->second, format::Space::Weights, false};
    }
    auto buffer = cast<program::BufferOp>(source);
    auto number = static_cast<uint32_t>(buffer.getPlace());
    switch (buffer.getSpace()) {
    case program::Space::Input:
      return {0, bytes, number, format::Space::Input, written};
    case program::Space::Output:
      return {buffer.getOffset(), bytes, number, format::Space::Output, written};
    case program::Space::Seed:
      return {0, bytes, 0, format::Space::Seed, written};
    default:
      return {buffer.getPlace(), bytes, 0, format::Space::Arena, written};
    }
  }

  uint32_t writeWeights(program::WeightsOp weights) {
    return writer.addWeights([&](ProgramWriter::Append append) {
      size_t written = 0;
      for (auto [value, tensor] : llvm::zip_equal(weights.getValues(), weights.getResults())) {
        HostTensor data = HostTensor::fromAttribute(cast<ElementsAttr>(value));
        size_t offset = program::offsetOf(tensor);
        append(std::vector<char>(offset - written));
        append(data.getBytes());
        written = offset + data.getBytes().size();
      }
    });
  }

  std::unique_ptr<format::DispatchT> describe(DispatchOp dispatch) {
    const Module &module = modules[moduleOf[dispatch]];
    auto described = std::make_unique<format::DispatchT>();
    described->module_ = module.number;
    int64_t width = module.shader.gridWidth;
    described->groups = std::make_unique<format::Extent>(
        width, kernel::ceilDiv(module.shader.work.workgroups, width), 1);
    for (Operation *source : program::bindingsOf(dispatch)) {
      described->bindings.push_back(describeBinding(source, described->bindings.empty()));
      raise(variant.requirements->binding_range_bytes, described->bindings.back().size());
    }
    if (kernel::canFault(dispatch)) {
      described->bindings.emplace_back(0, 4, variant.faults.size(), format::Space::Fault, true);
      std::vector<std::string> nodes;
      for (Operation &inner : dispatch.getBody().front())
        if (kernel::canFault(&inner))
          llvm::append_range(nodes, nodesOf(&inner));
      variant.faults.push_back("node '" + llvm::join(nodes, "' or '") +
                               "': an index is out of range");
    }
    raise(variant.requirements->storage_buffers, described->bindings.size());
    addNotes(dispatch, *described);
    return described;
  }

  program::VariantOp op;
  const Profile &profile;
  ProgramWriter &writer;
  SmallVector<DispatchOp> dispatches;
  format::VariantT variant;
  std::vector<Module> modules;
  DenseMap<Operation *, size_t> moduleOf;
  DenseMap<Operation *, uint32_t> blobs;
};

} // namespace

LogicalResult writeVariant(program::VariantOp variant, const Profile &profile,
                           ProgramWriter &writer) {
  return VariantWriter(variant, profile, writer).write();
}

} // namespace nnc::codegen
