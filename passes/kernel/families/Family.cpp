#include "passes/kernel/families/Family.h"

#include "passes/kernel/families/Geometry.h"

using namespace mlir;

namespace nnc::kernel {

using Plan = std::unique_ptr<Planner>(const Problem &, const Profile &);
Plan planAttention, planDense, planDirect, planFusedWinograd, planLines, planMap, planMatrix,
    planPlanes, planRows, planSeparable, planTiled, planWindow, planWinograd;

ArrayRef<Family> families() {
  static constexpr Family all[] = {{"attention", planAttention},
                                   {"dense", planDense},
                                   {"direct", planDirect},
                                   {"lines", planLines},
                                   {"map", planMap},
                                   {"matrix", planMatrix},
                                   {"planes", planPlanes},
                                   {"rows", planRows},
                                   {"separable", planSeparable},
                                   {"tiled", planTiled},
                                   {"window", planWindow},
                                   {"winograd", planWinograd},
                                   {"winograd_fused", planFusedWinograd}};
  return all;
}

int64_t Choice::operator[](StringRef setting) const {
  for (auto [key, value] : settings)
    if (key == setting)
      return value;
  return 0;
}

std::string Choice::settingsText() const {
  auto words = llvm::map_to_vector(
      settings, [](auto setting) { return (setting.first + "=" + Twine(setting.second)).str(); });
  llvm::sort(words);
  return llvm::join(words, " ");
}

ChoiceAttr Choice::toAttribute(MLIRContext *context) const {
  Builder builder(context);
  NamedAttrList attributes;
  for (auto [key, value] : settings)
    attributes.set(key, builder.getI64IntegerAttr(value));
  return ChoiceAttr::get(context, family, name, attributes.getDictionary(context));
}

Choice Choice::fromAttribute(ChoiceAttr attribute) {
  Choice choice{.name = attribute.getName().str(), .family = attribute.getFamily()};
  for (NamedAttribute setting : attribute.getSettings())
    if (auto value = dyn_cast<IntegerAttr>(setting.getValue()))
      choice.settings.emplace_back(setting.getName(), value.getInt());
  return choice;
}

Problem Problem::of(Block &body, Type resultType) {
  return {stagesOf(body), yieldedBy(body), cast<RankedTensorType>(resultType)};
}

static void printType(raw_ostream &out, RankedTensorType type) {
  for (int64_t size : type.getShape())
    out << size << 'x';
  out << type.getElementType();
}

std::string Problem::signature() const {
  std::string text;
  llvm::raw_string_ostream out(text);
  if (stages.empty())
    printType(out << "map ", resultType);
  llvm::ListSeparator nextStage(" | ");
  for (Operation *stage : stages) {
    out << nextStage << stage->getName().stripDialect();
    for (Value operand : stage->getOperands())
      printType(out << ' ', tensorType(operand));
    for (NamedAttribute attribute : stage->getAttrDictionary()) {
      if (attribute.getName() == kRowMajorInputAttribute ||
          attribute.getName() == kRowMajorResultAttribute)
        continue;
      out << ' '
          << attribute.getName().strref().drop_front(attribute.getName().strref().find('.') + 1);
      if (auto array = dyn_cast<DenseI64ArrayAttr>(attribute.getValue()))
        llvm::interleave(array.asArrayRef(), out << '=', ",");
      else if (auto number = dyn_cast<IntegerAttr>(attribute.getValue()))
        out << '=' << number.getInt();
    }
    if (auto product = Contraction::of(stage); product && !product->hasConstantWeights())
      out << " computed";
  }
  return text;
}

std::string Problem::orientation() const {
  std::string text;
  for (Operation *stage : stages)
    if (auto conv = Contraction::of(stage))
      llvm::raw_string_ostream(text)
          << ' ' << conv->hasRowMajorInput() << conv->rowMajorResultBits();
  return text;
}

double Problem::flops() const {
  double total = 0;
  for (Operation *stage : stages)
    if (auto contraction = Contraction::of(stage))
      total += 2 * contraction->multiplies();
  return total;
}

double Problem::bytes() const {
  auto bytesOf = [](Value tensor) { return real(sizeOf(tensor)) * bytesPerElement(tensor); };
  if (stages.empty())
    return 2 * bytesOf(result);
  double total = bytesOf(stages.front()->getOperand(0)) + bytesOf(stages.back()->getResult(0));
  for (Operation *stage : stages)
    for (Value weights : stage->getOperands().drop_front())
      total += bytesOf(weights);
  return total;
}

FailureOr<std::pair<Launch, Work>> launchOf(Operation *kernel, ChoiceAttr attribute,
                                            Type resultType, const Profile &profile) {
  if (!attribute)
    return kernel->emitOpError("has no choice of kernel yet");
  Choice choice = Choice::fromAttribute(attribute);
  const Family *family =
      llvm::find_if(families(), [&](const Family &family) { return family.name == choice.family; });
  std::unique_ptr<Planner> planner;
  if (family != families().end())
    planner = family->plan(Problem::of(kernel->getRegion(0).front(), resultType), profile);
  if (!planner)
    return kernel->emitOpError("cannot run as ") << choice.name << " on " << profile.name;
  Launch launch = planner->launch(choice);
  for (auto [key, value] : choice.settings)
    launch.define(key.upper(), value);
  return std::pair(std::move(launch), planner->work(choice));
}

} // namespace nnc::kernel
