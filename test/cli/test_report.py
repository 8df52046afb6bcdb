"""The HTML report of inspect and bench, as a browser shows it."""

import itertools
import shutil

import pytest

from browser import ask
from harness import ROOT, compile_model, make_model, nnc, nnc_json, noise

BRANCHES = """g (float[1,8,16,16] x) => (y) {
  [stem] a = Conv(x, w)  [left] b = Conv(a, u)  [right] c = Conv(a, v)
  [both] d = Concat<axis = 2>(b, c)  [mix] e = Conv(d, w)  [odds] y = Softmax<axis = 1>(e) }"""

SHOWN = """
const cells = (row) => [...row.cells].map((cell) => cell.textContent);
const box = (element) => {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  return [left, top, right, bottom];
};
const isCut = (cell) => cell.scrollWidth > cell.clientWidth;
return {
  layers: all("#time tbody tr").map(cells),
  total: cells(all("#time tfoot tr")[0]),
  edges: all("#graph .edge").map((edge) => edge.dataset.edge),
  rows: all("#graph tbody tr").map(box),
  nodes: all("#graph circle").map(box),
  tensors: all("#arena .tensor").map(box),
  dots: all("#roofline .dot").length,
  outside: all(".chart *").filter((part) => {
    const [inner, outer] = [box(part), box(part.closest("svg"))];
    const exceeds = (i) => inner[i] < outer[i] || inner[i + 2] > outer[i + 2];
    return part.tagName !== "title" && [0, 1].some(exceeds);
  }).length,
  cutNumbers: all(".number").filter(isCut).length,
  scrollsSideways: document.documentElement.scrollWidth > innerWidth,
  hasNonsense: /NaN|undefined|Infinity/.test(all("main")[0].innerHTML + all("aside")[0].innerHTML),
};"""


def branches():
    return make_model(BRANCHES, **{n: noise(8, 8, 1, 1, seed=i) for i, n in enumerate("uvw")})


def number(text):
    return float(text.replace(",", ""))


def check_page(page, report, total, width=1440):
    """Checks what holds for every report, and returns what the page shows."""
    shown = ask(page, SHOWN, width)
    count = len(report["dispatches"])
    assert number(shown["total"][1]) == pytest.approx(total, abs=0.06)
    assert len(shown["layers"]) <= 21
    times = [number(row[-4 if "device_us" in report else -3]) for row in shown["layers"]]
    assert sum(times) == pytest.approx(total, abs=0.06 * len(times))

    assert len(shown["rows"]) == shown["dots"] == count
    for row, node in zip(shown["rows"], shown["nodes"], strict=True):
        assert row[1] < node[1] < node[3] < row[3]
    assert not any(shown[k] for k in ("outside", "cutNumbers", "scrollsSideways", "hasNonsense"))
    return shown


@pytest.mark.parametrize(("command", "width"), [("inspect", 1440), ("bench", 900)])
def test_five_dispatches(tmp_path, command, width):
    program, page = compile_model(branches(), tmp_path), tmp_path / "report.html"
    report = nnc_json(command, program, "-html", page, *["-runs", 3] * (command == "bench"))
    estimate = sum(dispatch["estimated_us"] for dispatch in report["dispatches"])
    shown = check_page(page, report, report.get("device_us", estimate), width)

    assert {row[0] for row in shown["layers"]} == {"stem", "left", "right", "mix", "odds"}
    assert shown["edges"] == ["0 1", "0 2", "1 3", "2 3", "3 4"]
    assert len(shown["tensors"]) == 4
    for a, b in itertools.combinations(shown["tensors"], 2):
        assert any(min(a[i + 2], b[i + 2]) - max(a[i], b[i]) < 0.1 for i in (0, 1))


def test_a_thousand_dispatches(tmp_path):
    blocks = " ".join(
        f"[a{i}] a{i} = Softmax(t{i})  [b{i}] b{i} = MatMul(a{i}, w)  t{i + 1} = Add(t{i}, b{i})"
        for i in range(500)
    )
    model = make_model(f"g (float[8,8] t0) => (t500) {{ {blocks} }}", w=noise(8, 8))
    page = tmp_path / "report.html"
    report = nnc_json("inspect", compile_model(model, tmp_path), "-html", page)
    assert len(report["dispatches"]) == 1000
    total = sum(dispatch["estimated_us"] for dispatch in report["dispatches"])
    shown = check_page(page, report, total)
    assert shown["layers"][-1][0] == "980 other layers"
    assert len(shown["edges"]) == 999 + 499
    assert len({node[0] for node in shown["nodes"]}) == 2

    clicks = """all("#time button")[0].click(); all("#graph tbody tr")[701].click();
        return [all("#time tbody tr").length, all("aside")[0].textContent];"""
    rows, details = ask(page, clicks)
    assert rows == 1000
    assert details.startswith("#701 b350") and report["dispatches"][701]["why"] in details


def test_names_stay_text(tmp_path):
    names = [
        "</script><b id=made>",
        '"><i id=made><!--<script>',
        "DATA &amp; \u202e ü\n" + "n" * 500,
    ]
    model = branches()
    for node, name in zip(model.graph.node, names, strict=False):
        node.name = name
    model.graph.input[0].name = model.graph.node[0].input[0] = names[0]
    flags = ["-precision", "fp16", "-keep-fp32", names[1]]
    program = compile_model(model, tmp_path, *flags).rename(tmp_path / "<u id=made>.nnc")
    page = tmp_path / "report.html"
    nnc("inspect", program, "-html", page)
    question = """all("#graph tbody tr")[0].click();
        return [all("#made").length, all("#graph .name").map((cell) => cell.textContent),
                all("h1")[0].textContent, document.documentElement.scrollWidth > innerWidth];"""
    made, layers, title, scrolls_sideways = ask(page, question)
    assert (made, layers[:3], title, scrolls_sideways) == (0, names, program.name, False)


def test_a_program_of_the_first_version(tmp_path):
    program = shutil.copy(ROOT / "test/stored/version-1.nnc", tmp_path)
    nnc("inspect", program, "-html", tmp_path / "report.html")
    shown = ask(tmp_path / "report.html", SHOWN)
    assert shown["rows"] and not shown["dots"] and not shown["hasNonsense"]


def test_overlap_is_credited_to_the_dispatches_that_overlap(tmp_path):
    report = nnc_json("bench", compile_model(branches(), tmp_path), "-runs", 3)
    shares = [dispatch["share_us"] for dispatch in report["dispatches"]]
    assert sum(shares) == pytest.approx(report["device_us"], abs=0.01)
    stem, left, right, mix, odds = (each["share_us"] / each["us"] for each in report["dispatches"])
    assert [mix, odds, right] == pytest.approx([stem, stem, left], rel=0.01)
    assert left <= stem * 1.01
