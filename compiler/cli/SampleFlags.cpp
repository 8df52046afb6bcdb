#include "compiler/cli/SampleFlags.h"

#include "compiler/cli/Inputs.h"
#include "compiler/cli/Report.h"
#include "compiler/samples/Samples.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace nnc::cli {
namespace {

/// A sample ends where a name comes again. The next keeps the files that it does not give.
std::vector<std::vector<std::string>> groupSamples(ArrayRef<std::string> arguments) {
  std::vector<std::vector<std::string>> samples;
  std::map<StringRef, std::string> latest;
  StringSet<> named;
  auto finish = [&] {
    append_range(samples.emplace_back(), make_second_range(latest));
    named.clear();
  };
  for (const std::string &argument : arguments) {
    StringRef name = splitArgument(argument, nullptr).first;
    if (named.contains(name))
      finish();
    named.insert(name);
    latest[name] = argument;
  }
  finish();
  return samples;
}

/// The model in each of its sets of shapes.
class Runners {
public:
  Error create(const CompileOptions &options, ArrayRef<std::string> allowed) {
    for (const ImportOptions &shapes : options.imports) {
      if (Error error =
              SampleRunner::create(options, shapes, allowed).moveInto(runners.emplace_back()))
        return error;
      std::vector<nnc_tensor> &tensors = inputs.emplace_back();
      for (const auto &input : runners.back()->inputs())
        tensors.push_back(
            {.name = input->name.c_str(),
             .type = static_cast<nnc_type>(input->type),
             .rank = input->shape.size(),
             .shape = input->shape.data(),
             .bytes = divideCeil(elementCount(input->shape) * nnc_type_bits(input->type), 8),
             .picture = input->picture.empty() ? nullptr : input->picture.c_str()});
      variants.push_back({.inputs = tensors.data(), .input_count = tensors.size()});
    }
    return Error::success();
  }

  Error run(Inputs files, std::vector<format::KeptNodeT> &kept) {
    if (Error error = files.read(&inputs.front()))
      return error;
    if (Error error = files.matchNames(inputs.front()))
      return error;
    Expected<Shapes> shapes = files.chooseShapes(variants);
    if (!shapes)
      return shapes.takeError();
    if (Error error = files.requireAll(inputs.front()))
      return error;

    auto chosen = find_if(inputs, [&](ArrayRef<nnc_tensor> tensors) {
      return all_of(tensors,
                    [&](auto &each) { return shapeOf(each).equals((*shapes)[each.name]); });
    });
    std::vector<Array> sample;
    for (const nnc_tensor &tensor : *chosen) {
      Expected<std::optional<Array>> value = files.take(tensor);
      if (!value)
        return value.takeError();
      sample.push_back(std::move(*value).value_or(Array()));
    }
    return runners[chosen - inputs.begin()]->run(sample, kept);
  }

private:
  std::vector<std::unique_ptr<SampleRunner>> runners;
  std::vector<std::vector<nnc_tensor>> inputs;
  std::vector<nnc_variant> variants;
};

} // namespace

void SampleFlags::declare(Flags &flags) {
  flags.add("sample", "NAME=FILE", &arguments,
            "A typical input, to find the nodes that need fp32; naming an input again starts "
            "another sample");
  flags.add("allow-fp16", "NODE", &allowed, "Let no sample keep this node in fp32; repeatable");
}

Error SampleFlags::apply(CompileOptions &options, const PixelCoding &coding) const {
  if (arguments.empty())
    return allowed.empty()
               ? Error::success()
               : usageError("-allow-fp16 overrides what -sample finds, so it needs one");
  if (!options.fp16)
    return usageError("-sample finds the nodes that fp16 would spoil, so it needs -precision fp16");
  for (const std::string &name : allowed)
    if (is_contained(options.keepFp32, name))
      return usageError("both -keep-fp32 and -allow-fp16 name '" + name + "'");

  Runners runners;
  if (Error error = runners.create(options, allowed))
    return error;
  std::vector<std::vector<std::string>> samples = groupSamples(arguments);
  for (const std::vector<std::string> &sample : samples)
    if (Error error = runners.run(Inputs("sample", sample, coding), options.keptBySamples))
      return error;

  auto note = [&](const std::string &text) {
    errs() << printable(options.modelPath + ": note: " + text) << '\n';
  };
  for (const format::KeptNodeT &node : options.keptBySamples)
    note("node '" + node.name + "' stays in fp32: " + node.reason);
  if (options.keptBySamples.empty())
    note(formatv("no {0}node needs fp32 for {1}", options.keepFp32.empty() ? "" : "further ",
                 samples.size() == 1 ? "this sample" : "these samples"));
  return Error::success();
}

std::vector<std::string> SampleFlags::files() const {
  std::vector<std::string> paths;
  for (StringRef argument : arguments)
    paths.emplace_back(splitArgument(argument, nullptr).second);
  return paths;
}

} // namespace nnc::cli
