// The Python module nnc._nnc. docs/python.md describes it.
#include "nnc/nnc.hpp"
#include "runtime/python/Arrays.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <mutex>

namespace nb = nanobind;
using namespace nb::literals;

namespace nnc::python {
namespace {

using Path = std::filesystem::path;
using Shapes = std::map<std::string, std::vector<int64_t>>;
using States = std::map<std::string, std::string>;
using Tensors = std::span<const nnc_tensor>;

std::string utf8(const Path &path) {
  return reinterpret_cast<const char *>(path.u8string().c_str());
}

size_t indexOf(Tensors tensors, const std::string &name, const char *role) {
  std::string known;
  for (size_t index = 0; index < tensors.size(); ++index) {
    if (name == tensors[index].name)
      return index;
    known += std::string(index ? ", '" : "'") + tensors[index].name + "'";
  }
  throw std::invalid_argument("the program has no " + (role + (" '" + name)) + "'; it has " +
                              (known.empty() ? "none" : known));
}

struct LoadedProgram {
  LoadedProgram(const Path &path, std::shared_ptr<Device> given,
                const std::optional<Shapes> &shapes, const std::optional<Path> &cache)
      : device(given ? std::move(given) : std::make_shared<Device>()),
        program(load(path, shapes.value_or(Shapes()), utf8(cache.value_or("")))) {}

  Program load(const Path &path, const Shapes &shapes, const std::string &cache) const {
    std::vector<nnc_input_shape> wanted;
    for (const auto &[name, shape] : shapes)
      wanted.push_back({name.c_str(), shape.size(), shape.data()});
    nb::gil_scoped_release release;
    return {*device,
            utf8(path),
            {.shapes = wanted.data(),
             .shape_count = wanted.size(),
             .cache_path = cache.empty() ? nullptr : cache.c_str()}};
  }

  std::shared_ptr<Device> device;
  Program program;
};

class Runner {
public:
  Runner(std::shared_ptr<LoadedProgram> toRun, const std::optional<States> &states)
      : loaded(std::move(toRun)), inputs(loaded->program.inputs()),
        outputs(loaded->program.outputs()), context(create(states.value_or(States()))) {}

  nb::typed<nb::dict, nb::str, Output> run(const std::map<std::string, Input> &arrays) {
    std::optional<nnc_size> picture = largerPicture(arrays);
    auto formOf = [&](const nnc_tensor &tensor) {
      return picture ? Form(tensor, tiledShape(loaded->program.variant(), tensor, *picture))
                     : Form(tensor);
    };
    std::vector<nnc_input> in(inputs.size());
    for (const auto &[name, array] : arrays) {
      size_t index = indexOf(inputs, name, "input");
      formOf(inputs[index]).check(array, name.c_str());
      in[index] = {array.data(), array.nbytes()};
    }
    for (size_t index = 0; index < inputs.size(); ++index)
      if (!in[index].data && !context.input<char>(index).empty())
        throw std::invalid_argument(std::string("input '") + inputs[index].name + "' is missing");

    nb::dict results;
    std::vector<nnc_output> out(outputs.size());
    for (size_t index = 0; index < outputs.size(); ++index)
      if (nnc_context_output(context.get(), index)) {
        Output array = formOf(outputs[index]).allocate();
        results[outputs[index].name] = array;
        out[index] = {array.data(), array.nbytes()};
      }
    exclusively([&] { picture ? context.runTiled(*picture, in, out) : context.run(in, out); });
    return results;
  }

  Output memoryOf(const std::string &name, bool isInput) {
    size_t index = indexOf(isInput ? inputs : outputs, name, isInput ? "input" : "output");
    void *data = isInput ? nnc_context_input(context.get(), index)
                         : const_cast<void *>(nnc_context_output(context.get(), index));
    if (!data)
      throw std::invalid_argument("'" + name + "' is a state, and stays on the GPU");
    return Form((isInput ? inputs : outputs)[index]).view(data, nb::find(this));
  }

  void setState(const std::string &name, const std::optional<Input> &array) {
    size_t index = indexOf(inputs, name, "input");
    if (array)
      Form(inputs[index]).check(*array, name.c_str());
    exclusively([&] { context.setState(index, array ? array->data() : nullptr); });
  }

  /// Lets other Python threads go on, and keeps them out of this context.
  template <class Body>
  auto exclusively(Body body) -> decltype(body()) {
    nb::gil_scoped_release release;
    std::scoped_lock lock(mutex);
    return body();
  }

  const std::shared_ptr<LoadedProgram> loaded;
  const Tensors inputs, outputs;
  Context context;

private:
  Context create(const States &states) const {
    std::vector<nnc_state> links;
    for (const auto &[output, input] : states)
      links.push_back({output.c_str(), input.c_str()});
    return Context(loaded->program, {.states = links.data(), .state_count = links.size()});
  }

  /// The size of the first tiled input's array, unless that is just one tile.
  std::optional<nnc_size> largerPicture(const std::map<std::string, Input> &arrays) const {
    for (const nnc_tensor &tensor : inputs) {
      if (!tensor.tile_axes)
        continue;
      auto array = arrays.find(tensor.name);
      if (array == arrays.end() || array->second.ndim() != tensor.rank ||
          std::equal(tensor.shape, tensor.shape + tensor.rank, array->second.shape_ptr()))
        break;
      return nnc_size{static_cast<uint32_t>(array->second.shape(tensor.tile_axes[1].axis)),
                      static_cast<uint32_t>(array->second.shape(tensor.tile_axes[0].axis))};
    }
    return std::nullopt;
  }

  std::mutex mutex;
};

/// A copy, which may outlive its program.
struct Tensor {
  std::string name, dtype;
  std::vector<int64_t> shape;
};

std::vector<Tensor> describe(Tensors tensors) {
  std::vector<Tensor> copies;
  for (const nnc_tensor &each : tensors)
    copies.push_back({each.name, nnc_type_name(each.type), {each.shape, each.shape + each.rank}});
  return copies;
}

void bindProgram(nb::module_ &module) {
  auto shapeOf = [](const Tensor &self) {
    return nb::typed<nb::tuple, int, nb::ellipsis>(nb::tuple(nb::cast(self.shape)));
  };
  nb::class_<Tensor>(module, "Tensor", "An input or output of a program.")
      .def_ro("name", &Tensor::name)
      .def_ro("dtype", &Tensor::dtype)
      .def_prop_ro("shape", shapeOf)
      .def("__repr__", [=](const Tensor &self) {
        return nb::str("Tensor({!r}, {}, {})").format(self.name, self.dtype, shapeOf(self));
      });
  nb::class_<Device>(module, "Device", "A GPU, by its number in `nnc devices`.")
      .def(
          "__init__",
          [](Device *self, size_t index) { new (self) Device(nnc_device_options{index}); },
          "index"_a = 0)
      .def_prop_ro("name", [](const Device &self) -> const char * { return self.info().name; });
  nb::class_<LoadedProgram>(module, "Program", "The pipelines and weights of a .nnc file.")
      .def(nb::init<const Path &, std::shared_ptr<Device>, const std::optional<Shapes> &,
                    const std::optional<Path> &>(),
           "path"_a, "device"_a = nb::none(), nb::kw_only(), "shapes"_a = nb::none(),
           "cache"_a = nb::none())
      .def_ro("device", &LoadedProgram::device)
      .def_prop_ro("inputs", [](LoadedProgram &self) { return describe(self.program.inputs()); })
      .def_prop_ro("outputs", [](LoadedProgram &self) { return describe(self.program.outputs()); });
}

void bindContext(nb::module_ &module) {
  nb::class_<Runner>(module, "Context", "The memory for one run of a program at a time.")
      .def(nb::init<std::shared_ptr<LoadedProgram>, const std::optional<States> &>(), "program"_a,
           nb::kw_only(), "states"_a = nb::none(), nb::call_guard<nb::gil_scoped_release>(),
           "`states` maps each output to the input that it feeds in the next run, on the GPU.")
      .def_ro("program", &Runner::loaded)
      .def("run", &Runner::run, "inputs"_a,
           "Runs once, in tiles if the program is tiled and the picture larger.")
      .def(
          "input", [](Runner &self, const std::string &name) { return self.memoryOf(name, true); },
          "name"_a, "The context's own memory for an input, which `submit` reads.")
      .def(
          "output",
          [](Runner &self, const std::string &name) { return self.memoryOf(name, false); },
          "name"_a, "The context's own memory for an output, which each run overwrites.")
      .def(
          "submit", [](Runner &self) { self.exclusively([&] { self.context.submit(); }); },
          "Starts a run on the context's own memory, and returns at once.")
      .def(
          "poll",
          [](Runner &self) { return self.exclusively([&] { return self.context.poll(); }); },
          "Whether that run has finished.")
      .def("wait", [](Runner &self) { self.exclusively([&] { self.context.wait(); }); })
      .def(
          "time_run",
          [](Runner &self) { return self.exclusively([&] { return self.context.timeRun(); }); },
          "The device's microseconds for the dispatches alone, on the latest run's inputs.")
      .def(
          "time_dispatches",
          [](Runner &self) {
            return self.exclusively([&] { return self.context.timeDispatches(); });
          },
          "As `time_run`, for each dispatch with no other overlapping it.")
      .def(
          "seed",
          [](Runner &self, uint64_t seed) { self.exclusively([&] { self.context.seed(seed); }); },
          "seed"_a)
      .def("set_state", &Runner::setState, "name"_a, "value"_a = nb::none(),
           "Sets a state input, by default to zeros.");
  module.def(
      "load",
      [](const Path &path, const std::optional<Shapes> &shapes,
         const std::optional<States> &states) {
        return new Runner(std::make_shared<LoadedProgram>(path, nullptr, shapes, std::nullopt),
                          states);
      },
      "path"_a, nb::kw_only(), "shapes"_a = nb::none(), "states"_a = nb::none(),
      "Makes a .nnc file ready to run on the best GPU.");
}

} // namespace
} // namespace nnc::python

NB_MODULE(_nnc, module) {
  nb::exception<nnc::Exception> error(module, "Error", PyExc_RuntimeError);
  module.attr("TARGET") = NNC_BACKEND;
  nnc::python::bindProgram(module);
  nnc::python::bindContext(module);
}
