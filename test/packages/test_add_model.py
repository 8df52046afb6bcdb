"""find_package(nnc) and nnc_add_model()."""

import json
import shutil

import numpy as np
import onnx
import pytest

from harness import ROOT, make_model, validated
from packages.projects import CLANG, build, configure, write_project


@pytest.mark.parametrize("example", ["cmake", "renderer"])
def test_examples(prefix, tmp_path, example):
    for folder in ("cmake", "renderer"):
        shutil.copytree(ROOT / "examples" / folder, tmp_path / folder)
    configure(tmp_path / example, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}", *CLANG)
    build(tmp_path / "build")
    assert validated("ctest", "--test-dir", tmp_path / "build", "--no-tests=error").used_vulkan


def test_a_model_recompiles_exactly_when_one_of_its_sources_changes(prefix, tmp_path):
    source = write_project(
        tmp_path / "my app",
        """find_package(nnc REQUIRED)
        add_executable(app main.c)
        nnc_add_model(app MODEL add.onnx CONST k=k.npy DEVICE gpu.json TUNING tuned.json EMBED
                      PRECISION fp16 SAMPLE x=x.npy KEEP_FP32 sum)""",
        languages="C",
    )
    (source / "main.c").write_text(
        """#include "add.nnc.h"
        #include <stdio.h>
        int main(void) {
          nnc_file *file; nnc_device *device; nnc_program *program; nnc_context *context;
          if (nnc_file_view(add_nnc_data, sizeof add_nnc_data, &file) ||
              nnc_device_create(0, &device) || nnc_program_create(device, file, 0, &program) ||
              nnc_context_create(program, 0, &context) || nnc_submit(context) || nnc_wait(context))
            return 1;
          printf("%g", *(const float *)nnc_context_output(context, add_nnc_out_y));
          nnc_context_destroy(context); nnc_program_destroy(program);
          nnc_device_destroy(device); nnc_file_destroy(file);
        }"""
    )
    text = "g (float[4] x, float[4] k) => (float[4] y) { [sum] y = Sum(x, k, w) }"
    model = make_model(text, w=np.ones(4, np.float32))
    weights = source / "weights #1.data"
    onnx.save(
        model,
        source / "add.onnx",
        save_as_external_data=True,
        location=weights.name,
        size_threshold=0,
    )
    for name in ("k", "x"):
        np.save(source / f"{name}.npy", np.ones(4, np.float32))
    shutil.copy(ROOT / "compiler/profiles/portable.json", source / "gpu.json")
    (source / "tuned.json").write_text(json.dumps({"version": 1, "records": []}))
    folder = tmp_path / "build"
    configure(source, folder, f"-DCMAKE_PREFIX_PATH={prefix}", *CLANG)

    def recompiles():
        return "Compiling model add" in build(folder)

    assert recompiles()
    assert validated(folder / "app").stdout == "2"
    (source / "main.c").touch()
    assert not recompiles()
    for file in ("add.onnx", "k.npy", "x.npy", "gpu.json", "tuned.json", prefix / "bin/nnc"):
        (source / file).touch()
        assert recompiles(), file
    np.full(4, 5, np.float32).tofile(weights)
    assert recompiles()
    assert validated(folder / "app").stdout == "6"
    assert not recompiles()


def test_the_header_has_any_names_and_each_set_of_shapes(prefix, tmp_path):
    write_project(
        tmp_path,
        """find_package(nnc REQUIRED)
        add_executable(app main.cpp)
        target_compile_options(app PRIVATE -Wall -Wextra -Wno-missing-field-initializers -Werror)
        nnc_add_model(app MODEL "2 odd.onnx" SHAPE a=2 a=3 STATIC)""",
    )
    model = make_model(
        "g (float[n] a, int64 b) => (bool[n] c, int64 d) { c = IsNaN(a) d = Neg(b) }"
    )
    names = ['x"\\*/\n#error ü', "x/error"]
    for node, output, name in zip(model.graph.node, model.graph.output, names, strict=True):
        node.output[0] = output.name = name
    onnx.save(model, tmp_path / "2 odd.onnx")
    (tmp_path / "main.cpp").write_text(
        r"""#include "2_odd.nnc.h"
        namespace model = model_2_odd_nnc::shapes1;
        static_assert(model_2_odd_nnc::in_a.shape[0] == 2 && model::in_a.shape[0] == 3);
        static_assert(std::string_view(model::out_x_error.name) == "x\"\\*/\n#error \303\274");
        int main() {
          nnc::Context context(model::load(nnc::Device(), nnc::File("2_odd.nnc")));
          context[model::in_b][0] = 7;
          context.run();
          std::span<const bool> flags = context[model::out_x_error];
          return flags.size() != 3 || context[model::out_x_error_1][0] != -7;
        }"""
    )
    configure(tmp_path, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    build(tmp_path / "build")
    validated(tmp_path / "build/app", cwd=tmp_path / "build")
