"""Turns benchmark results into Markdown tables and an SVG chart."""

import argparse
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import geometric_mean

from . import chart
from .comparison import RIVALS, Rival, time_of
from .goals import GOALS
from .job import NO_MATRIX, Record, precision_of
from .runtimes import ABLATIONS, kind_of
from .suites import NETWORKS, SUITES

FIGURES = {"host_to_host_us": "pageable", "pinned_us": "pinned", "device_us": "device"}

TITLES = {
    "host_to_host_us": "From and to pageable host memory",
    "pinned_us": "From and to pinned host memory",
    "device_us": "On the device alone",
}

# For an H200: fp16 as measured through Vulkan's cooperative matrices, the rest from the data sheet.
PEAK_TFLOPS = {"fp16": 618.0, "fp32": 67.0, NO_MATRIX: 134.0}
# An empty dispatch that waits for the one before.
STEP_US = 2.0


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] + ["---:"] * (len(header) - 1), *rows]
    return "\n".join([f"### {title}\n", *(f"| {' | '.join(line)} |" for line in lines)])


def number(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)


def runtimes_of(networks: dict[str, Record]) -> list[str]:
    names = dict.fromkeys(name for network in networks.values() for name in network["runtimes"])
    return sorted(names, key=lambda name: kind_of(name) != "nnc")


def time_table(networks: dict[str, Record], figure: str) -> str:
    def cell(result: Record) -> str:
        if figure not in result:
            return result.get("status", "")
        return f"{result[figure] / 1000:.3f}" + ("" if result["status"] == "ok" else " (wrong)")

    columns = [
        runtime
        for runtime in runtimes_of(networks)
        if any(figure in network["runtimes"].get(runtime, {}) for network in networks.values())
    ]
    rows = [
        [name, *(cell(n["runtimes"].get(c, {})) for c in columns)] for name, n in networks.items()
    ]
    return (
        table(f"{TITLES[figure]}, in milliseconds", ["network", *columns], rows) if columns else ""
    )


def ratio_table(networks: dict[str, Record], runtime: str) -> str:
    rows = []
    for suite, members in SUITES.items():
        ratios = {
            name: [rival.speed_up(networks[name], runtime) for rival in RIVALS]
            for name in members
            if name in networks
        }
        if not any(any(row) for row in ratios.values()):
            continue
        rows += [[name, *(number(r, ".2f") for r in row)] for name, row in ratios.items()]
        columns = [[r for r in column if r] for column in zip(*ratios.values(), strict=True)]
        means = [
            f"**{geometric_mean(c):.2f}** ({len(c)} of {len(members)})" if c else ""
            for c in columns
        ]
        rows.append([f"**{suite}: geometric mean**", *means])
        rows.append([f"**{suite}: worst**", *(f"**{min(c):.2f}**" if c else "" for c in columns)])
    header = ["network", *(rival.title for rival in RIVALS)]
    return table(f"Speed-up of {runtime}", header, rows) if rows else ""


def goal_table(modes: dict[str, dict[str, Record]]) -> str:
    def against(value: float, least: float | None) -> str:
        return f"{value:.2f}" + (f" (must {least:g})" if least else "")

    rows = []
    for name, goal in GOALS.items():
        suite, networks = SUITES[goal.suite], modes.get(goal.mode, {})
        ours = goal.runtimes[0]
        for target in goal.targets:
            ratios = {
                member: ratio
                for member in suite
                if member in networks and (ratio := target.rival.speed_up(networks[member], ours))
            }
            if not ratios:
                continue
            mean, worst = geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
            holds = mean >= (target.mean or 0) and ratios[worst] >= (target.each or 0)
            whole = len(ratios) == len(suite)
            rows.append(
                [
                    name,
                    target.rival.title,
                    f"{len(ratios)} of {len(suite)}",
                    against(mean, target.mean),
                    f"{worst}: {against(ratios[worst], target.each)}",
                    number(target.aim, "g"),
                    ("met" if whole else "incomplete") if holds else "missed",
                ]
            )
    header = ["goal", "against", "networks", "geometric mean", "worst", "aim", "verdict"]
    return table("Goals", header, rows) if rows else ""


def ablation_table(networks: dict[str, Record]) -> str:
    columns = {
        f"{name} over {ablation.baseline}": (Rival(name, [name], "device_us"), ablation.baseline)
        for name, ablation in ABLATIONS.items()
        if name in runtimes_of(networks)
    }
    gains = {
        name: [rival.speed_up(network, baseline) for rival, baseline in columns.values()]
        for name, network in networks.items()
    }
    known = [list(filter(None, column)) for column in zip(*gains.values(), strict=True)]
    gains["**geometric mean**"] = [geometric_mean(each) if each else None for each in known]
    rows = [[name, *(number(gain, ".2f") for gain in row)] for name, row in gains.items()]
    title = "Ablation: ratios of times on the device"
    return table(title, ["network", *columns], rows) if columns else ""


def floor_table(
    networks: dict[str, Record], runtime: str, precision: str, tflops: float, bandwidth: float
) -> str:
    rows = []
    for name, network in networks.items():
        if "flops" not in network:
            continue
        size = network["values_moved"] * (2 if precision == "fp16" else 4)
        dispatches = network["runtimes"].get(runtime, {}).get("dispatches", [])
        steps = 1 + sum(dispatch["barrier"] for dispatch in dispatches)
        floor = max(network["flops"] / tflops / 1e6, size / bandwidth / 1e6, steps * STEP_US)
        time = time_of(network, runtime, "device_us")
        costs = [f"{network['flops'] / 1e9:.2f}", f"{size / 1e6:.1f}", str(steps), f"{floor:.0f}"]
        rows.append([name, *costs, number(time, ".0f"), number(time and time / floor, ".1f")])
    header = ["network", "GFLOP", "MB", "steps", "floor, µs", f"{runtime}, µs", "over floor"]
    return (
        f"{table('Floors on the device', header, rows)}\n\n"
        f"The floor is the longest of the arithmetic at {tflops:g} TFLOP/s, moving the weights, "
        f"input and outputs once at {bandwidth:g} TB/s, and {STEP_US:g} µs for each of the "
        "program's steps between barriers."
    )


def notes(networks: dict[str, Record]) -> str:
    lines = []
    for runtime in runtimes_of(networks):
        results = {
            name: n["runtimes"][runtime] for name, n in networks.items() if runtime in n["runtimes"]
        }
        facts = {
            str(r[key]): None for key in ("version", "device") for r in results.values() if key in r
        }
        if all(r.get("matrix_units") is False for r in results.values()):
            facts["without matrix units"] = None
        lines.append(f"- {', '.join([runtime, *facts])}")
        problems: dict[str, list[str]] = {}
        for name, result in results.items():
            if result["status"] != "ok":
                reason = result.get("reason", "the output is outside the tolerance")
                problems.setdefault(reason.replace("`", "'"), []).append(name)
        lines += [f"  - {', '.join(names)}: `{reason}`" for reason, names in problems.items()]
    return "\n".join(["### Runtimes, and what they could not run\n", *lines])


def merge(files: list[Path]) -> dict[str, dict[str, Record]]:
    """The networks of each mode."""
    modes: dict[str, dict[str, Record]] = {}
    for file in files:
        for mode, networks in json.loads(file.read_text()).items():
            merged = modes.setdefault(mode, {})
            for name, network in networks.items():
                old = merged.get(name, {"runtimes": {}})
                merged[name] = old | network | {"runtimes": old["runtimes"] | network["runtimes"]}
    return {mode: {n: found[n] for n in NETWORKS if n in found} for mode, found in modes.items()}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.report", description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, help="later files override earlier ones")
    parser.add_argument("--chart", type=Path, help="the SVG file to write, of the first precision")
    parser.add_argument("--runtime", default="nnc", help="the variant in the chart and the floors")
    parser.add_argument("--tflops", type=float, help="the GPU's peak; default: an H200's")
    parser.add_argument("--bandwidth", type=float, default=3.9, help="TB/s; default: an H200's")
    arguments = parser.parse_args()
    modes, sections = merge(arguments.results), []
    for mode, networks in modes.items():
        precision = precision_of(mode)
        tflops = arguments.tflops or PEAK_TFLOPS[mode]
        ours = [name for name in runtimes_of(networks) if kind_of(name) == "nnc"]
        sections += [
            f"## {mode}",
            *(ratio_table(networks, name) for name in ours if name not in ABLATIONS),
            *(time_table(networks, figure) for figure in FIGURES),
            floor_table(networks, arguments.runtime, precision, tflops, arguments.bandwidth),
            notes(networks),
            ablation_table(networks),
        ]
    print("\n\n".join(filter(None, [*sections, goal_table(modes)])))
    if arguments.chart:
        arguments.chart.write_text(chart.draw(next(iter(modes.values())), arguments.runtime))


if __name__ == "__main__":
    main()
