"""Reads the MSL that SPIRV-Cross lays out, and builds it into a library for the emulator."""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

FUNCTION = re.compile(r"^(\S.*?) (\w+)\((.*)\)\n\{\n((?:.*\n)*?)\}$", re.MULTILINE)
THREADGROUP_VARIABLE = re.compile(r"^ +threadgroup (.+) (\w+)((?:\[\d+\])*);$", re.MULTILINE)

CLANG = [
    "clang++",
    "-std=c++14",
    "-march=native",
    "-flax-vector-conversions=none",
    # MSL has no double, so 0.5 is a float.
    *("-Xclang", "-cl-single-precision-constant"),
    "-fsanitize=address,signed-integer-overflow,shift-exponent,integer-divide-by-zero",
    "-fno-sanitize-recover=all",
    "-fsanitize-address-use-after-return=never",
    "-fno-sanitize-address-use-after-scope",
    "-Wno-unknown-attributes",
    "-Wno-duplicate-decl-specifier",
    "-fno-exceptions",
    "-nostdinc",
    "-fPIC",
]

# For each attribute of a kernel's argument, its type and the emulator's value.
BUILT_INS = {
    "thread_index_in_threadgroup": ("uint", "self.index"),
    "thread_position_in_threadgroup": ("uint3", "uint3(self.index, 0, 0)"),
    "threadgroup_position_in_grid": ("uint3", "uint3(self.group[0], self.group[1], self.group[2])"),
}


def split_list(text):
    """Splits at the commas that no bracket encloses, up to a bracket that closes the list."""
    items, depth = [""], 0
    # An angle bracket with a space before it is an operator.
    for token in re.findall(r" [<>]+=?|[^][(){}<>, ]+|.", text):
        depth += (token in "([{<") - (token in ")]}>")
        if depth < 0:
            break
        if token == "," and depth == 0:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items if item]


@dataclass
class Function:
    result: str
    name: str
    parameters: list
    body: str

    @property
    def is_kernel(self):
        return self.result.startswith("kernel ")


def functions_of(source):
    return [
        Function(result, name, split_list(parameters), body)
        for result, name, parameters, body in FUNCTION.findall(source)
    ]


def parse_argument(parameter):
    """The type and the attribute of a kernel's parameter."""
    return re.fullmatch(r"(.+) \w+ \[\[(.+)\]\]", parameter).groups()


def as_cpp(source):
    """Rewrites the address spaces that the macros of the emulator's metal_stdlib cannot."""
    source = THREADGROUP_VARIABLE.sub(
        r"    auto &\2 = emulator::threadgroupMemory<\1\3>(__LINE__);", source
    )
    # C++ has one address space, so one of the overloads on it is enough.
    source = re.sub(
        r"(?m)(\)(?: const)?) (?:device|constant|threadgroup)$",
        r'\1 __attribute__((enable_if(__LINE__ < 0, "")))',
        source,
    )
    # In `float4 (&rows)[4]`, the type must not be taken for its constructor.
    source = re.sub(
        r"\b((?:thread|threadgroup)(?: const)?) (\w+) \(&", r"\1 emulator::Same<\2> (&", source
    )
    return re.sub(r"\bthreadgroup ", "", source)


@dataclass
class Module:
    source: str
    # The bytes of each binding, and whether it is written.
    bindings: list

    def with_entry(self):
        """C++ that exports an emulator::Kernel under the name of the kernel function."""
        (kernel,) = (function for function in functions_of(self.source) if function.is_kernel)
        arguments = []
        for kind, attribute in map(parse_argument, kernel.parameters):
            if index := re.fullmatch(r"buffer\((\d+)\)", attribute):
                pointer = f"({kind[:-1]} *)self.buffers[{index[1]}]"
                arguments.append(pointer if kind.endswith("*") else f"*{pointer}")
            else:
                arguments.append(BUILT_INS[attribute][1])
        (threads,) = re.findall(r"gl_WorkGroupSize .*= uint3\((\d+)u(?:, 1u, 1u)?\)", self.source)
        synchronises = "threadgroup_barrier(" in self.source
        bindings = ", ".join(f"{{{size}, {written:d}}}" for size, written in self.bindings)
        return f"""
namespace {kernel.name}_module {{
#line 1 "{kernel.name}.metal"
{as_cpp(self.source)}
static void enter(const emulator::Thread &self) {{
  emulator::current = &self;
  {kernel.name}({", ".join(arguments)});
}}
}}
emulator::Kernel {kernel.name} = {{
  {kernel.name}_module::enter, {threads}, {synchronises:d}, {len(self.bindings)}, {{{bindings}}}}};
"""


def build_library(modules, path):
    """The compiler sees no absolute path, so ccache knows the same kernels in any folder."""
    source = "#include <metal_stdlib>\n" + "".join(module.with_entry() for module in modules)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernels.cpp").write_text(source)
        Path(folder, "include").symlink_to(Path(__file__).parent / "emulator/include")
        for command in (
            ["ccache", *CLANG, "-isystem", "include", "-c", "kernels.cpp"],
            ["ld.lld", "-shared", "kernels.o", "-o", path],
        ):
            result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            assert result.returncode == 0, result.stderr[:4000]
