// nnc inspect: what a .nnc file holds. It needs no GPU.
#include "compiler/cli/Command.h"
#include "compiler/cli/Description.h"
#include "compiler/cli/page/Page.h"
#include "compiler/data/Elements.h"
#include "compiler/file/FileNames.h"
#include "compiler/file/Files.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace nnc::cli {
namespace {

std::string targetOf(const runtime::ProgramFile &file) {
  return StringRef(EnumNameTarget(file.description().target())).lower();
}

void writeDispatches(json::OStream &json, const runtime::Variant &variant) {
  json.attributeArray("dispatches", [&] {
    for (const format::Dispatch *dispatch : variant.dispatches)
      json.object([&] {
        writeDispatch(json, *dispatch, *variant.stored);
        writeBindings(json, *dispatch);
      });
  });
}

void printText(const runtime::ProgramFile &file, size_t listed) {
  outs() << formatv("target {0}, {1} modules\n", targetOf(file),
                    file.description().modules()->size());
  for (const nnc_variant &summary : file.summaries()) {
    const runtime::Variant &variant = file.variant(summary.index);
    outs() << formatv("\nvariant {0}: profile {1}, {2} dispatches, weights {3}, arena {4}\n",
                      summary.index, printable(summary.profile), summary.dispatch_count,
                      describeBytes(summary.weight_bytes), describeBytes(summary.arena_bytes));
    auto printTensors = [](StringRef role, ArrayRef<nnc_tensor> tensors) {
      for (const nnc_tensor &tensor : tensors)
        outs() << formatv("  {0,-6} {1}: {2}\n", role, printable(tensor.name),
                          describeTensor(tensor.type, shapeOf(tensor)));
    };
    printTensors("input", variant.inputs);
    printTensors("output", variant.outputs);
    if (const auto *kept = variant.stored->kept_fp32())
      for (const format::KeptNode *node : *kept)
        outs() << printable("  fp32   " + node->name()->str() + ": " + node->reason()->str())
               << '\n';
  }
  outs() << formatv("\ndispatches of variant {0}; + marks one that may overlap the last\n", listed);
  const runtime::Variant &variant = file.variant(listed);
  for (auto [index, dispatch] : enumerate(variant.dispatches)) {
    outs() << formatv("{0,5} {1} {2}\n", index, dispatch->barrier() || index == 0 ? ' ' : '+',
                      describeDispatch(*dispatch));
    if (std::string why = describeChoice(*dispatch, *variant.stored); !why.empty())
      outs().indent(10) << "why: " << why << '\n';
    if (std::string fused = describeFusion(*dispatch); !fused.empty())
      outs().indent(10) << "fused: " << fused << '\n';
  }
}

/// Each module is named for its index and for the first kernel that uses it.
Error extractModules(const runtime::ProgramFile &file, StringRef folder) {
  if (Error error = createFolder(folder))
    return error;
  const auto &modules = *file.description().modules();
  std::vector<std::string> kernels(modules.size());
  for (const nnc_variant &summary : file.summaries())
    for (const format::Dispatch *dispatch : file.variant(summary.index).dispatches)
      if (kernels[dispatch->module_()].empty())
        kernels[dispatch->module_()] = "-" + dispatch->kernel()->str();

  FileNames names(folder);
  const char *extension = file.description().target() == format::Target::Metal ? ".metal" : ".spv";
  for (uint32_t index = 0; index < modules.size(); ++index) {
    const flatbuffers::Vector<uint8_t> &code = *modules[index]->code();
    std::string stem = names.stemFor(formatv("{0:3}{1}", index, kernels[index]).str());
    if (Error error = writeFile(stem + extension, [&](raw_ostream &out) {
          out.write(reinterpret_cast<const char *>(code.data()), code.size());
        }))
      return error;
  }
  return Error::success();
}

class Inspect : public Command {
  void declare(Flags &flags) override {
    flags.addModel("A .nnc file");
    flags.add("variant", "N", &listed, "The variant whose dispatches to list; 0 by default");
    flags.add("extract", "DIR", &folder, "Write every module there, as .spv or .metal");
    flags.addOutput("html", page, "Write a report that a browser shows");
    flags.add("json", "", &asJson, "Print one JSON object");
  }

  Error run() override {
    File opened(model);
    const runtime::ProgramFile &file = contentsOf(opened);
    size_t count = file.summaries().size();
    if (listed >= count)
      return usageError("the last variant of '" + model + "' is " + Twine(count - 1));
    if (Error error = folder.empty() ? Error::success() : extractModules(file, folder))
      return error;
    if (Error error = page.empty() ? Error::success() : writePage(page, model, file, listed))
      return error;
    if (!asJson) {
      printText(file, listed);
      return Error::success();
    }
    printJson([&](json::OStream &json) {
      json.attribute("target", targetOf(file));
      json.attribute("modules", file.description().modules()->size());
      writeVariant(json, file, listed);
      writeDispatches(json, file.variant(listed));
      json.attributeArray("variants", [&] {
        for (size_t index = 0; index < count; ++index)
          json.object([&] { writeVariant(json, file, index); });
      });
    });
    return Error::success();
  }

  uint64_t listed = 0;
  std::string folder, page;
  bool asJson = false;
};

const Registration<Inspect> registration("inspect", "Show what a program holds");

} // namespace
} // namespace nnc::cli
