// Draws each section of the report.
const timeHeading = isMeasured ? "share, µs" : "estimate, µs";

function drawSummary() {
  document.title = `${report.model}: nnc report`;
  const figure = (value, label) => html("div", {}, html("b", {}, value), label);
  const port = ({ name, dtype, shape }) => `${name} (${dtype} ${shape.join("×") || "scalar"})`;
  const ports = (role, list) => `${role}: ${list.map(port).join(", ") || "none"}. `;
  addTo("summary",
    html("h1", {}, report.model),
    html("p", {},
      `Variant ${report.variant}, for the profile ${report.profile}. `,
      isMeasured ? `Measured on ${report.device}.`
        : "All times are estimates; nnc bench measures them."),
    html("div", { class: "figures" },
      figure(asTime(totalTime), isMeasured ? "on the device" : "estimated"),
      isMeasured ? figure(asTime(report.host_to_host_us), "from host to host") : [],
      figure(dispatches.length.toLocaleString("en"), `dispatches, in ${count(stepCount, "step")}`),
      figure(asBytes(report.weight_bytes), "of weights"),
      figure(asBytes(report.arena_bytes), "of arena")),
    html("p", {}, ports("Inputs", report.inputs), ports("Outputs", report.outputs)));
  if (report.kept_fp32.length)
    addTo("summary", html("details", report.kept_fp32.length <= 10 ? { open: "" } : {},
      html("summary", {}, `${count(report.kept_fp32.length, "node")} kept in fp32`),
      html("ul", {}, report.kept_fp32.map(({ node, reason }) =>
        html("li", {}, html("b", {}, html("bdi", {}, node)), `: ${reason}`)))));
}

function drawTime() {
  const timeCells = (members) => {
    const [time, alone] = [sum(members, (each) => each.share_us), sum(members, (each) => each.us)];
    return [numberCell(fixed(time, 1)), numberCell(percent(time, totalTime)),
      ...(isMeasured ? [numberCell(fixed(alone, 1))] : []),
      numberCell(report.peaks ? percent(sum(members, (each) => each.floor), alone) : "")];
  };
  const layerRow = ({ name, members, time }) => {
    const slowest = members.reduce((a, b) => (b.share_us > a.share_us ? b : a));
    const style = `width: ${(100 * time) / layers[0].time}%; background: ${colourOf(slowest)}`;
    return html("tr", standsFor(slowest), nameCell(name),
      kernelCell(slowest, slowest.kernel + (members.length > 1 ? ` +${members.length - 1}` : "")),
      html("td", {}, html("div", { class: "bar", style })), timeCells(members));
  };
  const sumRow = (title, members) =>
    html("tr", {}, html("td", { colspan: 3 }, title), timeCells(members));

  const body = html("tbody", {}, layers.slice(0, 20).map(layerRow));
  const rest = layers.slice(20);
  const showAll = html("button", {}, `Show all ${count(layers.length, "layer")}`);
  showAll.onclick = () => {
    body.lastChild.remove();
    fill(body, {}, rest.map(layerRow));
    showAll.remove();
  };
  if (rest.length)
    body.append(sumRow(count(rest.length, "other layer"), rest.flatMap((layer) => layer.members)));

  addTo("time",
    html("p", {}, isMeasured
      ? "The whole run is timed, and so is each dispatch alone. Dispatches of one step may " +
        "overlap, so a share is inferred from both: the shares add up to the run, and the " +
        "times alone need not."
      : "The cost model's estimate for each layer, as if no two dispatches overlapped."),
    html("div", { class: "stack" }, kernels.map(({ name, time }) =>
      html("div",
        { title: name, style: `flex: ${time / totalTime}; background: ${colours.get(name)}` }))),
    html("div", { class: "legend" }, kernels.map(({ name, time }) =>
      html("span", {}, swatch(colours.get(name)), `${name} ${percent(time, totalTime)}`))),
    table([["layer"], ["kernel", 190], ["", 150], [timeHeading, 105, true], ["of total", 75, true],
      ...(isMeasured ? [["alone, µs", 105, true]] : []), ["of roof", 75, true]],
    body, html("tfoot", {}, sumRow("total", dispatches))),
    rest.length ? showAll : []);
}

function drawRoofline() {
  if (!report.peaks)
    return addTo("roofline",
      html("p", {}, "This program does not hold its profile's speeds. Compile it again."));
  const { flops, matrix_flops, bytes } = report.peaks;
  const roofs =
    matrix_flops && dispatches.some((each) => each.matrix) ? [flops, matrix_flops] : [flops];
  const timed = dispatches.filter((each) => each.us > 0 && each.traffic > 0);
  const floor = sum(dispatches, (each) => each.floor);
  addTo("roofline", html("p", {},
    `The roof is ${asRate(bytes, "B")} and ${asRate(flops, "FLOP")}`,
    roofs.length > 1 ? `, or ${asRate(matrix_flops, "FLOP")} on matrix units. ` : ". ",
    isMeasured
      ? "These are estimates for this kind of GPU, not measurements, and caches can beat them. "
      : "These are the profile's estimates. ",
    `At the roof a run would take ${asTime(floor)}, `,
    `which is ${percent(floor, totalTime)} of its time. `,
    "A dot is a dispatch, and a larger one takes longer."));

  // `amount` over the time is plotted against `place`, under each line of `limits`.
  const plot = (points, titles, unit, place, amount, corners, limits) => {
    if (!points.length) return;
    const log = Math.log10;
    const axis = (values, title, label) => {
      const [from, to] = [Math.floor(least(values, log) - 0.1), Math.ceil(most(values, log) + 0.1)];
      return { from, to, title, ticks: ticksBetween(from, to), label: (at) => label(10 ** at) };
    };
    const across = axis([...points.map(place), ...corners], titles[0], titles[2]);
    const stops = [10 ** across.from, ...corners, 10 ** across.to];
    const rate = (each) => amount(each) / each.us;
    const up = axis([...points.map(rate), ...limits.flatMap((limit) => stops.map(limit))],
      titles[1], (value) => asRate(value, unit));
    const { element, x, y } = chart(across, up);
    const slowest = most(dispatches, (each) => each.us);
    addTo("roofline", fill(element, {}, [
      limits.map((limit) => svg("polyline",
        { class: "roof",
          points: stops.map((at) => `${x(log(at))},${y(log(limit(at)))}`).join(" ") })),
      points.sort((a, b) => b.us - a.us).map((each) => svg("circle",
        { ...standsFor(each), class: "dot", fill: colourOf(each), cx: x(log(place(each))),
          cy: y(log(rate(each))), r: 3 + 7 * Math.sqrt(each.us / slowest) },
        tooltip(each, `${percent(each.floor, each.us)} of the roof`)))]));
  };
  plot(timed.filter((each) => each.flops > 0),
    ["FLOPs for each byte", "convolutions and matrix products",
      (value) => `${Number(value.toPrecision(1))}`],
    "FLOP", (each) => each.flops / each.traffic, (each) => each.flops,
    roofs.map((roof) => roof / bytes), roofs.map((roof) => (at) => Math.min(roof, at * bytes)));
  plot(timed.filter((each) => !each.flops),
    ["bytes moved", "the other dispatches",
      (value) => withUnit(value, 1000, ["B", "kB", "MB", "GB"])],
    "B", (each) => each.traffic, (each) => each.traffic, [], [() => bytes]);
}

function drawArena() {
  if (!tensors.length)
    return addTo("arena",
      html("p", {}, "This program needs no arena: no tensor passes between its dispatches."));
  const { element, x, y } = chart(
    { from: -0.5, to: stepCount - 0.5, ticks: ticksBetween(0, stepCount - 1),
      label: String, title: "step" },
    { from: 0, to: report.arena_bytes, ticks: ticksBetween(0, report.arena_bytes, true),
      label: asBytes, title: "offset in the arena" });
  const gap = Math.min(1, (x(1) - x(0)) / 8);
  addTo("arena",
    html("p", {},
      "A box is a tensor, from the step that writes it to the last that reads it, ",
      "in its kernel's colour. ",
      `At most ${asBytes(report.live_bytes)} are live at once, `,
      `which is ${percent(report.live_bytes, report.arena_bytes)} of the arena.`),
    fill(element, {}, tensors.map(({ writer, first, last, offset, size }) => {
      const height = Math.max(y(0) - y(size), 1);
      return svg("rect",
        { ...standsFor(writer), class: "tensor", fill: colourOf(writer), x: x(first - 0.5),
          y: y(offset + size), width: x(last + 1) - x(first), height,
          "stroke-width": Math.min(gap, height / 8) },
        tooltip(writer, `${asBytes(size)}, steps ${first} to ${last}`));
    })));
}

function drawGraph() {
  const [rowHeight, pitch] = [22, Math.min(12, 200 / laneCount)];
  const width = Math.ceil(laneCount * pitch) + 16;
  const x = (dispatch) => 10 + dispatch.lane * pitch;
  const y = (dispatch) => (dispatch.index + 0.5) * rowHeight;
  // An edge runs down its writer's lane, and turns to the reader in the last row.
  const edge = (from, to) => svg("path", {
    class: "edge", stroke: colourOf(from), "data-edge": `${from.index} ${to.index}`,
    d: `M${x(from)},${y(from)} V${y(to) - rowHeight} Q${x(from)},${y(to)} ${x(to)},${y(to)}` });
  const row = (dispatch) => html("tr",
    { ...standsFor(dispatch), class: dispatch.step % 2 ? "band" : "" },
    html("td", {}), numberCell(`${dispatch.index}`), numberCell(`${dispatch.step}`),
    nameCell(dispatch.layer), kernelCell(dispatch),
    textCell([...dispatch.on_load, ...dispatch.computes, ...dispatch.on_store].join(", ")),
    numberCell(fixed(dispatch.share_us, 1)));
  addTo("graph",
    html("p", {}, "Data flows down the lines. ",
      "Dispatches in one band are a step: they may overlap, and a barrier ends it."),
    html("div", { class: "rows" },
      table([["", width], ["#", 56, true], ["step", 56, true], ["layer"], ["kernel", 165],
        ["fused ops"], [timeHeading, 105, true]], html("tbody", {}, dispatches.map(row))),
      svg("svg", { width, height: dispatches.length * rowHeight },
        dispatches.flatMap((to) => [...to.sources].map((from) => edge(from, to))),
        dispatches.map((each) =>
          svg("circle", { cx: x(each), cy: y(each), r: 4, fill: colourOf(each) })))));
}

function showDetails(dispatch) {
  const links = (others, space, ports, written) => [
    ...[...others].map((other) =>
      html("button", { ...standsFor(other), title: other.layer }, `#${other.index}`)),
    ...dispatch.bindings.filter((each) => each.space === space && each.written === written)
      .map((each) => html("div", {}, `${space} ${ports[each.index].name}`))];
  const facts = {
    kernel: `${dispatch.kernel} ${dispatch.settings}`,
    why: dispatch.why,
    fused: dispatch.fused,
    time: isMeasured
      ? `${asTime(dispatch.share_us)} of the run, ${asTime(dispatch.us)} alone, ` +
        `${asTime(dispatch.estimated_us)} estimated`
      : `${asTime(dispatch.us)} estimated`,
    roofline: report.peaks
      ? `${percent(dispatch.floor, dispatch.us)} of the roof: ` +
        `its ${dispatch.bound} needs ${asTime(dispatch.floor)}`
      : "",
    shapes: dispatch.signature,
    workgroups: dispatch.groups.join(" × "),
    reads: links(dispatch.sources, "input", report.inputs, false),
    feeds: links(dispatch.readers, "output", report.outputs, true),
    nodes: dispatch.nodes.map((name) => html("div", {}, name)),
  };
  document.getElementById("details").replaceChildren(
    html("h3", {}, `#${dispatch.index} `, html("bdi", {}, dispatch.layer)),
    html("p", {}, "Click any row, dot or box for its dispatch."),
    html("dl", {}, Object.entries(facts).filter(([, value]) => value.length)
      .flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)])));
  for (const element of document.querySelectorAll("main [data-dispatch]"))
    element.classList.toggle("chosen", Number(element.dataset.dispatch) === dispatch.index);
}

drawSummary();
drawTime();
drawRoofline();
drawArena();
drawGraph();
if (dispatches.length) showDetails(dispatches.reduce((a, b) => (b.share_us > a.share_us ? b : a)));
document.body.onclick = ({ target }) => {
  const clicked = target.closest("[data-dispatch]");
  if (clicked) showDetails(dispatches[clicked.dataset.dispatch]);
};
