// Makes elements and formats numbers. Text only ever becomes a text node, never markup.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat()) element.append(child);
  return element;
}
const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const addTo = (id, ...children) => fill(document.getElementById(id), {}, children);

const count = (number, noun, plural = noun + "s") =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
const fixed = (number, digits) =>
  number.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
const percent = (part, whole) => (whole > 0 ? `${fixed((100 * part) / whole, 1)}%` : "");
function withUnit(number, base, units) {
  const power = Math.max(0, units.findLastIndex((_, each) => number >= base ** each));
  return `${Number((number / base ** power).toPrecision(3))}\u00a0${units[power]}`;
}
const asTime = (microseconds) => withUnit(microseconds, 1000, ["µs", "ms", "s"]);
const asBytes = (bytes) => withUnit(bytes, 1024, ["bytes", "KiB", "MiB", "GiB"]);
const asRate = (perMicrosecond, unit) =>
  withUnit(perMicrosecond, 1000, ["M", "G", "T", "P"].map((prefix) => `${prefix}${unit}/s`));

// The slowest kernels get the colours, and the rest share grey.
const palette = ["#3b7dd8", "#e8862d", "#3aa55d", "#d1495b", "#8e6bc9", "#22a6b3", "#b5a122",
  "#d673b1", "#8c6246"];
const colours = new Map(kernels.map((kernel, place) => [kernel.name, palette[place] ?? "#8a939e"]));
const colourOf = (dispatch) => colours.get(dispatch.kernel);
const swatch = (colour) => html("span", { class: "swatch", style: `background: ${colour}` });

/** Makes an element show a dispatch's details when it is clicked. */
const standsFor = (dispatch) => ({ "data-dispatch": dispatch.index });
const tooltip = (dispatch, text) =>
  svg("title", {}, `${dispatch.layer}\n${dispatch.kernel}: ${text}`);

const textCell = (text) => html("td", { title: text }, text);
const nameCell = (name) => html("td", { class: "name", title: name }, html("bdi", {}, name));
const numberCell = (text) => html("td", { class: "number" }, text);
const kernelCell = (dispatch, text = dispatch.kernel) =>
  html("td", { title: text }, swatch(colourOf(dispatch)), text);

/** Each column is its heading, its width if that is fixed, and whether it holds numbers. */
function table(columns, ...parts) {
  const heading = ([title, width, isNumber]) =>
    html("th", { class: isNumber ? "number" : "", style: width ? `width: ${width}px` : "" }, title);
  return html("table", {}, html("thead", {}, html("tr", {}, columns.map(heading))), ...parts);
}

/** An empty chart. Each axis has `from`, `to`, `ticks`, a `label` for those, and a `title`. */
function chart(across, up) {
  const [width, height, left, top, right, bottom] = [1030, 360, 100, 28, 1005, 316];
  const scale = ({ from, to }, start, end) => (at) =>
    start + ((at - from) / (to - from)) * (end - start);
  const [x, y] = [scale(across, left, right), scale(up, bottom, top)];
  const text = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);
  const rule = (x1, y1, x2, y2) => svg("line", { class: "grid", x1, y1, x2, y2 });
  const element = svg("svg", { class: "chart", viewBox: `0 0 ${width} ${height}` },
    across.ticks.flatMap((at) =>
      [rule(x(at), top, x(at), bottom), text(x(at), bottom + 17, "middle", across.label(at))]),
    up.ticks.flatMap((at) =>
      [rule(left, y(at), right, y(at)), text(left - 8, y(at) + 4, "end", up.label(at))]),
    text((left + right) / 2, height - 6, "middle", across.title),
    text(left, 14, "start", up.title));
  return { element, x, y };
}

/** At most nine multiples of a power of two or of 1, 2 or 5 times one of ten, within a range. */
function ticksBetween(from, to, isBinary = false) {
  let step = 1;
  for (let turn = 0; (to - from) / step > 8; turn++) step *= !isBinary && turn % 3 === 1 ? 2.5 : 2;
  const ticks = [];
  for (let at = Math.ceil(from / step) * step; at <= to; at += step) ticks.push(at);
  return ticks;
}
