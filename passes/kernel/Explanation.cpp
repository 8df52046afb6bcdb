#include "passes/kernel/Explanation.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

namespace nnc::kernel {

constexpr StringLiteral kAttribute = "why";
constexpr std::array<StringLiteral, 5> kReasons = {"unknown", "estimated", "rule", "tuned",
                                                   "forced"};

void Explanation::attachTo(Operation *kernel) const {
  Builder builder(kernel->getContext());
  NamedAttrList fields;
  fields.set("reason", builder.getStringAttr(kReasons[reason]));
  if (!runnerUp.empty())
    fields.set("runner_up", builder.getStringAttr(runnerUp));
  for (auto [name, ratio] :
       {std::pair("runner_up_ratio", runnerUpRatio), std::pair("thread_ratio", threadRatio)})
    if (ratio > 0)
      fields.set(name, builder.getF32FloatAttr(static_cast<float>(ratio)));
  kernel->setAttr(kAttribute, builder.getDictionaryAttr(fields));
}

Explanation Explanation::of(Operation *kernel) {
  auto fields = kernel->getAttrOfType<DictionaryAttr>(kAttribute);
  if (!fields)
    return {};
  auto text = [&](StringRef name) {
    auto value = fields.getAs<StringAttr>(name);
    return value ? value.str() : "";
  };
  auto number = [&](StringRef name) {
    auto value = fields.getAs<FloatAttr>(name);
    return value ? value.getValueAsDouble() : 0;
  };
  size_t reason = llvm::find(kReasons, text("reason")) - kReasons.begin();
  return {reason < kReasons.size() ? static_cast<Reason>(reason) : Unknown, text("runner_up"),
          number("runner_up_ratio"), number("thread_ratio")};
}

} // namespace nnc::kernel
