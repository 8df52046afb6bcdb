"""Sets each case of a sweep against its floor, and prints the tables."""

from collections import Counter

from ..job import Record
from ..report import number, table

# Twice an H100's L2 cache.
LARGE_BYTES = 100e6
SHARES = (0.6, 0.85)


def against_floor(case: Record, sweep: Record) -> Record:
    floors = {
        "memory": case["bytes"] / sweep["copy_gb_per_second"] / 1e3,
        "arithmetic": case["flops"] / sweep["tflops"][case["precision"]] / 1e6,
        "latency": sweep["dispatch_us"],
    }
    bound = max(floors, key=floors.__getitem__)
    figures = {"bound": bound, "floor_us": floors[bound]}
    figures["over_floor"] = case["device_us"] / floors[bound]
    if bound == "memory" and case["bytes"] >= LARGE_BYTES * sweep["scale"]:
        figures["copy_share"] = floors[bound] / case["device_us"]
    return figures


def _kernels(case: Record) -> str:
    counts, times = Counter[str](), dict[str, float]()
    for dispatch in case["dispatches"]:
        counts[dispatch["kernel"]] += 1
        times[dispatch["kernel"]] = times.get(dispatch["kernel"], 0) + dispatch["us"]
    return ", ".join(
        (f"{count} " if count > 1 else "")
        + name
        + (f" {times[name]:.0f}" if len(times) > 1 else "")
        for name, count in counts.items()
    )


def _table(title: str, cases: list[tuple[str, Record]]) -> str:
    header = ["case", "µs", "floor", "bound", "over floor", "of copy", "kernels, and their µs"]
    rows = [
        [
            name + ("" if case["status"] == "ok" else " (wrong)"),
            f"{case['device_us']:.1f}",
            f"{case['floor_us']:.1f}",
            case["bound"],
            f"{case['over_floor']:.1f}",
            number(case.get("copy_share"), ".0%"),
            _kernels(case),
        ]
        for name, case in cases
    ]
    return table(title, header, rows)


def report(sweep: Record) -> str:
    timed = [(name, case) for name, case in sweep["cases"].items() if "device_us" in case]
    worst = sorted(timed, key=lambda item: -item[1]["over_floor"])[:10]
    shares = [case["copy_share"] for _, case in timed if "copy_share" in case]
    reached = [f"{sum(each >= share for each in shares)} reach {share:.0%}" for share in SHARES]
    lines = [
        f"{sweep['device']}: {sweep['copy_source']} copies {sweep['copy_gb_per_second']:.0f} GB/s, "
        f"and the least dispatch takes {sweep['dispatch_us']:.1f} µs.",
        f"Of {len(shares)} large memory-bound cases, {' and '.join(reached)} of that bandwidth.",
        *(
            f"- {name}: {case['status']}: {case['reason']}"
            for name, case in sweep["cases"].items()
            if case["status"] != "ok"
        ),
    ]
    return "\n\n".join(
        [_table("All cases", timed), _table("The worst ten", worst), "\n".join(lines)]
    )
