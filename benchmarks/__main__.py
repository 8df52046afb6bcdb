"""Times nnc and its peers on the same networks, and checks every output."""

import argparse
import contextlib
import json
import os
import shlex
import sys
import time
from pathlib import Path

from .goals import DEFAULT_GOALS, GOALS
from .job import MODES, Job, Record
from .report import FIGURES
from .runtimes import MODULES, RUNTIMES
from .schedule import Scheduler, network_folder
from .suites import NETWORKS, SUITES


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog="`python -m benchmarks.report` turns the results into tables and a chart.",
    )
    add = parser.add_argument
    add(
        "--goals",
        nargs="*",
        choices=GOALS,
        metavar="NAME",
        help=f"runs just what these need, of {', '.join(GOALS)}; give none for all but the last. "
        "--networks and --runtimes narrow them",
    )
    add(
        "--networks",
        nargs="+",
        choices=[*SUITES, *NETWORKS],
        default=NETWORKS,
        metavar="NAME",
        help=f"default: all. Suites: {', '.join(SUITES)}. Networks: {', '.join(NETWORKS)}",
    )
    add(
        "--runtimes",
        nargs="*",
        choices=RUNTIMES,
        metavar="NAME",
        help=f"of {', '.join(RUNTIMES)}; give none to export only",
    )
    add("--precision", nargs="+", choices=MODES, default=["fp16"])
    add("--tuning", type=Path, help="adds nnc-tuned, compiled with this file")
    add(
        "--variant",
        action="append",
        default=[],
        metavar="LABEL=FLAGS",
        help="adds nnc-LABEL, compiled with these flags, as in 'portable=-device portable'",
    )
    add("--work", type=Path, default=Path("build/benchmark"), help="keeps NETWORK/model.onnx")
    add("--output", type=Path, help="default: results.json in the work folder")
    add(
        "--processes", type=int, default=(os.cpu_count() or 1) * 5 // 4, help="that prepare at once"
    )
    add("--timeout", type=float, default=240, help="seconds to export or prepare one network")
    return parser.parse_args()


def variants(arguments: argparse.Namespace) -> dict[str, tuple[str, ...]]:
    flags: dict[str, tuple[str, ...]] = {}
    if arguments.tuning:
        flags["nnc-tuned"] = ("-tuning", str(arguments.tuning.resolve()))
    for variant in arguments.variant:
        label, _, words = variant.partition("=")
        flags[f"nnc-{label}"] = tuple(shlex.split(words))
    return flags


def plan(arguments: argparse.Namespace) -> dict[tuple[str, str], list[str]]:
    """The runtimes for each mode and network, in the order of their timing."""
    networks = [name for choice in arguments.networks for name in SUITES.get(choice, [choice])]
    if arguments.goals is None:
        runtimes = list(MODULES) if arguments.runtimes is None else arguments.runtimes
        return {(mode, name): runtimes for mode in arguments.precision for name in networks}
    wanted = RUNTIMES if arguments.runtimes is None else arguments.runtimes
    chosen: dict[tuple[str, str], list[str]] = {}
    for goal in (GOALS[name] for name in arguments.goals or DEFAULT_GOALS):
        for name in filter(networks.__contains__, SUITES[goal.suite]):
            chosen.setdefault((goal.mode, name), []).extend(r for r in goal.runtimes if r in wanted)
    return chosen


def summary(result: Record) -> str:
    if result["status"] == "failed":
        return f"failed: {result['reason'][:160]}"
    times = " ".join(f"{name} {result[key]:.0f}" for key, name in FIGURES.items() if key in result)
    error = "not finite" if result["error"] is None else f"{result['error']:.1e}"
    return f"{times} us, error {error}{'' if result['status'] == 'ok' else ' WRONG'}"


def main() -> int:
    arguments = parse_arguments()
    start, work = time.monotonic(), arguments.work.resolve()
    output = arguments.output or work / "results.json"
    output.parent.mkdir(parents=True, exist_ok=True)
    chosen = plan(arguments)
    exports = {name: Job(name, "export", "fp32", network_folder(work, name)) for _, name in chosen}
    jobs = [
        Job(name, runtime, mode, exports[name].folder, flags)
        for (mode, name), runtimes in chosen.items()
        for runtime, flags in (dict.fromkeys(runtimes, ()) | variants(arguments)).items()
    ]
    results: Record = {}
    faulty = False
    with contextlib.closing(Scheduler(arguments.processes, arguments.timeout)) as scheduler:
        for job, result in scheduler.run(jobs, list(exports.values())):
            facts = json.loads(job.facts_file.read_text()) if job.facts_file.exists() else {}
            networks = results.setdefault(job.mode, {})
            network = networks.setdefault(job.network, facts | {"runtimes": {}})
            network["runtimes"][job.runtime] = result
            partial = output.with_suffix(".partial")
            partial.write_text(json.dumps(results))
            partial.replace(output)
            title = f"{job.mode} {job.network} {job.runtime}"
            print(f"{time.monotonic() - start:3.0f}s {title}: {summary(result)}", flush=True)
            faulty |= job.runtime.startswith("nnc") and result["status"] != "ok"
        for name, export in exports.items():
            if error := scheduler.prepared[export].exception():
                print(f"{name}: the export failed: {error}", file=sys.stderr)
                faulty = True
    return faulty


if __name__ == "__main__":
    sys.exit(main())
