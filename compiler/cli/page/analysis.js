// What follows from the report's data: steps, tensors, edges, layers and floors. It draws nothing.
const report = JSON.parse(document.getElementById("data").textContent);
const dispatches = report.dispatches;
const isMeasured = "device_us" in report;

const sum = (items, figure) => items.reduce((total, item) => total + figure(item), 0);
const most = (items, figure) => items.reduce((top, item) => Math.max(top, figure(item)), -Infinity);
const least = (items, figure) => -most(items, (item) => -figure(item));

let stepCount = 0;
dispatches.forEach((dispatch, index) => {
  if (index === 0 || dispatch.barrier) stepCount++;
  Object.assign(dispatch, { index, step: stepCount - 1, sources: new Set(), readers: new Set() });
  dispatch.share_us ??= dispatch.us;
});
const totalTime = isMeasured ? report.device_us : sum(dispatches, (each) => each.share_us);

/** Links each dispatch to those whose results it reads, and returns the tensors of the arena. */
function traceTensors() {
  const tensors = [];
  let intact = [];
  const overlap = (a, b) =>
    a.space === b.space && a.index === b.index &&
    a.offset < b.offset + b.size && b.offset < a.offset + a.size;
  for (const dispatch of dispatches) {
    for (const binding of dispatch.bindings.filter((each) => !each.written)) {
      for (const tensor of intact.filter((each) => overlap(each, binding))) {
        tensor.last = dispatch.step;
        tensor.writer.readers.add(dispatch);
        dispatch.sources.add(tensor.writer);
      }
    }
    for (const binding of dispatch.bindings.filter((each) => each.written)) {
      const tensor = { ...binding, writer: dispatch, first: dispatch.step, last: dispatch.step };
      intact = intact.filter((each) => !overlap(each, binding));
      intact.push(tensor);
      if (binding.space === "arena") tensors.push(tensor);
    }
  }
  return tensors;
}
const tensors = traceTensors();

// A floor is the time of a dispatch's arithmetic or of its memory traffic, whichever is longer.
if (report.peaks) {
  const { flops, matrix_flops, bytes } = report.peaks;
  for (const dispatch of dispatches) {
    dispatch.traffic = Math.min(dispatch.bytes, sum(dispatch.bindings, (each) => each.size));
    const arithmetic = dispatch.flops / ((dispatch.matrix && matrix_flops) || flops);
    dispatch.floor = Math.max(arithmetic, dispatch.traffic / bytes);
    dispatch.bound = dispatch.floor === arithmetic ? "arithmetic" : "memory";
  }
}

/** The dispatches by the name that `nameOf` gives them, slowest group first. */
function groupBy(nameOf) {
  const groups = new Map();
  for (const dispatch of dispatches) {
    const name = nameOf(dispatch);
    if (!groups.has(name)) groups.set(name, { name, members: [], time: 0 });
    groups.get(name).members.push(dispatch);
    groups.get(name).time += dispatch.share_us;
  }
  return [...groups.values()].sort((a, b) => b.time - a.time);
}
const layers = groupBy((dispatch) => dispatch.layer);
const kernels = groupBy((dispatch) => dispatch.kernel);

/** Gives each dispatch a column of the graph, which it holds until its last reader. */
function assignLanes() {
  const busyUntil = [];
  for (const dispatch of dispatches) {
    const isFree = (lane) => busyUntil[lane] <= dispatch.index;
    const inherited = [...dispatch.sources].map((source) => source.lane).filter(isFree);
    let lane =
      inherited.length ? least(inherited, Number) : busyUntil.findIndex((_, i) => isFree(i));
    if (lane < 0) lane = busyUntil.length;
    dispatch.lane = lane;
    busyUntil[lane] = most([dispatch, ...dispatch.readers], (each) => each.index);
  }
  return busyUntil.length;
}
const laneCount = assignLanes();
