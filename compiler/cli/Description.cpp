#include "compiler/cli/Description.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace nnc::cli {
namespace {

StringRef textOf(const flatbuffers::String *text) {
  return text ? StringRef(text->string_view()) : "";
}

SmallVector<StringRef> wordsOf(const flatbuffers::String *text) {
  SmallVector<StringRef> words;
  SplitString(textOf(text), words);
  return words;
}

std::string describeReason(const format::Dispatch &dispatch) {
  StringRef other = textOf(dispatch.runner_up());
  if (other == textOf(dispatch.kernel()))
    other = "another tile";
  float ratio = dispatch.runner_up_ratio();
  std::string comparison =
      ratio > 0 ? formatv("{0} would take {1:F2} times as long", other, ratio).str() : "";
  switch (dispatch.reason()) {
  case format::Reason::Estimated:
    return other.empty() ? "the only kernel for it" : "estimated fastest: " + comparison;
  case format::Reason::Rule:
    return "the profile's rules prefer it, though by the estimate " + comparison;
  case format::Reason::Tuned:
    if (ratio > 0)
      return "tuned: " + comparison;
    return other.empty() ? "tuned: it is also the estimate's choice"
                         : "tuned: the estimate would choose " + other.str();
  case format::Reason::Forced:
    return "forced";
  default:
    return "";
  }
}

} // namespace

std::string describeDispatch(const format::Dispatch &dispatch) {
  constexpr uint32_t shown = 3;
  const auto &nodes = *dispatch.nodes();
  std::string line = formatv("{0,-22}", textOf(dispatch.kernel()));
  for (uint32_t index = 0; index < std::min(shown, nodes.size()); ++index)
    line += (index ? ", " : " ") + nodes[index]->str();
  if (nodes.size() > shown)
    line += formatv(" and {0} more", nodes.size() - shown);
  if (StringRef settings = textOf(dispatch.settings()); !settings.empty())
    line += formatv("  [{0}]", settings);
  return printable(line);
}

std::string describeChoice(const format::Dispatch &dispatch, const format::Variant &variant) {
  std::string text = describeReason(dispatch);
  if (float ratio = dispatch.thread_ratio(); ratio > 0)
    text +=
        formatv("; thread ratio {0:F2}, {1} the {2:F2} that calls for a precise kernel", ratio,
                ratio < variant.precise_ratio() ? "below" : "at least", variant.precise_ratio());
  return printable(text);
}

std::string describeFusion(const format::Dispatch &dispatch) {
  SmallVector<std::string> parts;
  size_t count = 0;
  for (auto [role, ops] :
       {std::pair("on load", dispatch.on_load()), std::pair("in the kernel", dispatch.computes()),
        std::pair("on store", dispatch.on_store())}) {
    SmallVector<StringRef> words = wordsOf(ops);
    count += words.size();
    if (!words.empty())
      parts.push_back(join(words, ", ") + " " + role);
  }
  return count > 1 ? printable(join(parts, "; ")) : "";
}

void writeVariant(json::OStream &json, const runtime::ProgramFile &file, size_t index) {
  const nnc_variant &summary = file.summaries()[index];
  const runtime::Variant &variant = file.variant(index);
  auto writeTensors = [&](StringRef key, ArrayRef<nnc_tensor> tensors) {
    json.attributeArray(key, [&] {
      for (const nnc_tensor &tensor : tensors)
        json.object([&] { writeTensor(json, tensor); });
    });
  };
  json.attribute("profile", jsonText(summary.profile));
  json.attributeObject("needs", [&] { writeLimits(json, summary.needs); });
  writeTensors("inputs", variant.inputs);
  writeTensors("outputs", variant.outputs);
  json.attribute("arena_bytes", summary.arena_bytes);
  json.attribute("live_bytes", variant.stored->live_bytes());
  json.attribute("weight_bytes", summary.weight_bytes);
  json.attribute("segments", variant.stored->segments()->size());
  json.attribute("dispatch_count", summary.dispatch_count);
  json.attributeArray("kept_fp32", [&] {
    if (const auto *kept = variant.stored->kept_fp32())
      for (const format::KeptNode *node : *kept)
        json.value(json::Object{{"node", jsonText(textOf(node->name()))},
                                {"reason", jsonText(textOf(node->reason()))}});
  });
}

void writeDispatch(json::OStream &json, const format::Dispatch &dispatch,
                   const format::Variant &variant) {
  const auto &nodes = *dispatch.nodes();
  json.attribute("kernel", jsonText(textOf(dispatch.kernel())));
  json.attribute("layer",
                 jsonText(dispatch.layer() < nodes.size() ? textOf(nodes[dispatch.layer()]) : ""));
  json.attributeArray("nodes", [&] {
    for (const flatbuffers::String *node : nodes)
      json.value(jsonText(textOf(node)));
  });
  json.attribute("signature", jsonText(textOf(dispatch.signature())));
  json.attribute("settings", jsonText(textOf(dispatch.settings())));
  json.attribute("module", dispatch.module_());
  const format::Extent &groups = *dispatch.groups();
  json.attribute("groups", json::Array{groups.x(), groups.y(), groups.z()});
  json.attribute("barrier", dispatch.barrier());
  writeRounded(json, "flops", dispatch.flops());
  writeRounded(json, "bytes", dispatch.bytes());
  writeRounded(json, "estimated_us", dispatch.estimated_us());

  json.attribute("why", describeChoice(dispatch, variant));
  json.attribute("reason", StringRef(EnumNameReason(dispatch.reason())).lower());
  if (dispatch.runner_up())
    json.attribute("runner_up", jsonText(textOf(dispatch.runner_up())));
  if (dispatch.runner_up_ratio() > 0)
    writeRounded(json, "runner_up_ratio", dispatch.runner_up_ratio());
  if (dispatch.thread_ratio() > 0)
    writeRounded(json, "thread_ratio", dispatch.thread_ratio());
  for (auto [key, ops] :
       {std::pair("on_load", dispatch.on_load()), std::pair("computes", dispatch.computes()),
        std::pair("on_store", dispatch.on_store())})
    json.attribute(key, json::Array(map_range(wordsOf(ops), jsonText)));
}

void writeBindings(json::OStream &json, const format::Dispatch &dispatch) {
  json.attributeArray("bindings", [&] {
    for (const format::Binding *binding : *dispatch.bindings())
      json.value(json::Object{{"space", StringRef(EnumNameSpace(binding->space())).lower()},
                              {"index", binding->index()},
                              {"offset", binding->offset()},
                              {"size", binding->size()},
                              {"written", binding->written()}});
  });
}

} // namespace nnc::cli
