// The graphs that share the time axis.
import {axisBottom, axisLeft} from "d3-axis";
import {Scale, scaleLinear} from "d3-scale";
import {select} from "d3-selection";
import {area, curveStepAfter, stack} from "d3-shape";

import {Cell, Direction, diskBytes, Run} from "./data";
import {colourOf, COLOURS, svg} from "./dom";
import {showCount, showMoment, showNumber, showRate, showSize, showTime, withoutZeros} from "./units";

// A line of the box that follows the pointer.
export type Reading = [label: string, value: string, colour?: string];

export interface Track {
  id: string;
  title: string;
  height: number;
  // `x` takes the number of an interval.
  draw(x: Scale): SVGElement[];
  read(interval: number): Reading[];
}

export interface Series {
  name: string;
  colour: string;
  values: number[];
}

const HEAT_LEVELS = 6;

function zeros(run: Run): number[] {
  return run.time.dirty.map(() => 0);
}

function valueAxis(
  x: Scale, y: Scale, ticks: number[], show: (value: number) => string): SVGElement {
  const [left, right] = x.range();
  const group = svg("g", {class: "axis", transform: `translate(${left},0)`});
  const axis = axisLeft(y).tickValues(ticks).tickSize(left - right).tickPadding(6);
  select(group).call(axis.tickFormat((value) => withoutZeros(show(value))));
  return group;
}

// `time` takes nanoseconds since the start of the trace.
export function timeAxis(time: Scale, top: number): SVGElement {
  const [left, right] = time.range();
  const ticks = time.ticks(Math.max(3, (right - left) / 110));
  const group = svg("g", {class: "axis", transform: `translate(0,${top})`});
  const step = ticks.length > 1 ? ticks[1] - ticks[0] : 1000;
  select(group).call(
    axisBottom(time).tickValues(ticks).tickSize(4).tickFormat((tick) => showMoment(tick, step)));
  return group;
}

// Round numbers of KiB, MiB or GiB, or of ones if `base` is 1.
function roundTicks(y: Scale, most: number, base: number): number[] {
  const unit = base === 1 ? 1 : base ** Math.floor(Math.log(most) / Math.log(base));
  const ticks = y.copy().domain([0, most / unit]).ticks(2.5);
  return ticks.map((tick) => tick * unit).filter(Number.isInteger);
}

// Series on top of each other, or with `overlaid` in front of each other.
export function areaTrack(
  about:
    {id: string; title: string; height: number; base: number; overlaid?: boolean; most?: number},
  series: Series[], show: (value: number) => string): Track {
  const draw = (x: Scale) => {
    // One more point ends the last step.
    const points = [...(series[0]?.values.keys() ?? []), series[0]?.values.length ?? 0];
    const valueAt = (point: number, each: Series) =>
      each.values[Math.min(point, each.values.length - 1)];
    const layers = about.overlaid
      ? series.map((each) => points.map((point): [number, number] => [0, valueAt(point, each)]))
      : stack<number, Series>().keys(series).value(valueAt)(points);
    const most = Math.max(about.most ?? 1, ...layers.flat().map(([, top]) => top));
    const y = scaleLinear().domain([0, most]).range([about.height, 0]);
    const shape = area<[number, number]>()
                    .curve(curveStepAfter)
                    .x((_, point) => x(point))
                    .y0(([bottom]) => y(bottom))
                    .y1(([, top]) => y(top));
    return [
      valueAxis(x, y, roundTicks(y, most, about.base), show),
      ...layers.map(
        (layer, index) => svg("path", {class: `area ${series[index].colour}`, d: shape(layer)})),
    ];
  };
  const read = (interval: number) =>
    series.filter(({values}) => values[interval] > 0)
      .map(({name, values, colour}): Reading => [name, show(values[interval]), colour]);
  return {...about, draw, read};
}

// Bytes a second, for each of the programs that have a colour and for all others together.
export function throughputSeries(run: Run, cells: Cell[], direction: Direction): Series[] {
  const values = Array.from({length: COLOURS + 1}, () => zeros(run));
  const others = new Set<number>();
  for (const {rows: {program}, interval, [direction]: flow} of cells) {
    const hasColour = program >= 0 && program < COLOURS;
    if (!hasColour && diskBytes(flow) > 0) others.add(program);
    values[hasColour ? program : COLOURS][interval] += (diskBytes(flow) * 1e9) / run.time.step;
  }
  const nameOf = (index: number) => {
    const program = index === COLOURS && others.size === 1 ? [...others][0] : index;
    return (index < COLOURS || others.size === 1) && program >= 0
      ? run.tables.program[program]?.name
      : "other";
  };
  return values.map((each, index) => ({name: nameOf(index), colour: colourOf(index), values: each}))
    .filter((series) => series.values.some(Boolean));
}

// Whether it has no more than a tenth of the run's disk bytes.
export function isMinor({total}: Run, direction: Direction): boolean {
  return 10 * diskBytes(total[direction]) <= diskBytes(total.read) + diskBytes(total.written);
}

export function throughputTrack(run: Run, cells: Cell[], direction: Direction): Track {
  const title = direction === "read" ? "Read from disks" : "Written to disks";
  const about = {id: direction, title, height: isMinor(run, direction) ? 44 : 110, base: 1024};
  return areaTrack(about, throughputSeries(run, cells, direction), showRate);
}

export function depthTrack(run: Run, cells: Cell[]): Track {
  const [deepest, sum, issued] = [zeros(run), zeros(run), zeros(run)];
  for (const cell of cells) {
    deepest[cell.interval] = Math.max(deepest[cell.interval], cell.deepest);
    sum[cell.interval] += cell.depthSum;
    issued[cell.interval] += cell.issued;
  }
  return areaTrack(
    {
      id: "depth",
      title: "Queue depth: mean and deepest",
      height: 50,
      base: 1,
      overlaid: true,
      most: 4
    },
    [
      {name: "deepest", colour: "colour-faint", values: deepest},
      {name: "mean", colour: "colour-place", values: sum.map((each, i) => each / (issued[i] || 1))},
    ],
    (depth) => withoutZeros(showNumber(depth)));
}

export function dirtyTrack(run: Run): Track {
  const about = {id: "dirty", title: "Dirty bytes of all programs", height: 50, base: 1024};
  return areaTrack(
    about, [{name: "most", colour: "colour-faint", values: run.time.dirty}], showSize);
}

// The rows are those of the whole run, so that they stay put when the page is narrowed.
export function heatTrack(run: Run, cells: Cell[], times: "callTimes"|"requestTimes"): Track {
  let [lowest, highest] = [Infinity, 0];
  for (const {[times]: powers} of run.cells) {
    if (powers.counts.length === 0) continue;
    lowest = Math.min(lowest, powers.lowest);
    highest = Math.max(highest, powers.lowest + powers.counts.length);
  }
  const columns = run.time.dirty.map(() => new Array<number>(highest - lowest).fill(0));
  for (const {[times]: powers, interval} of cells) {
    powers.counts.forEach((count, i) => (columns[interval][powers.lowest - lowest + i] += count));
  }
  const height = Math.min(Math.max(6 * (highest - lowest), 56), 110);
  const most = Math.max(1, ...columns.flat());

  const draw = (x: Scale) => {
    // A row ends at the time 2^power.
    const y = scaleLinear().domain([lowest - 1, highest - 1]).range([height, 0]);
    const paths = new Array<string>(HEAT_LEVELS).fill("");
    columns.forEach((column, interval) => column.forEach((count, row) => {
      if (count === 0) return;
      const level = Math.floor((HEAT_LEVELS * Math.log(count)) / Math.log(most + 1));
      paths[level] += `M${x(interval)},${y(lowest + row)}H${x(interval + 1)}V${
        y(lowest + row - 1)}H${x(interval)}Z`;
    }));
    const decades = [...Array(13).keys()].map((decade) => Math.log2(10 ** decade));
    const within = decades.filter((power) => power >= lowest - 1 && power <= highest - 1);
    const ticks = within.length < 2 ? [lowest - 1, highest - 1]
                                    : within.filter((_, i) => within.length < 8 || i % 2 === 0);
    const right = x.range()[1];
    const keyLeft = right - 10 * HEAT_LEVELS - 7 * showCount(most).length - 4;
    return [
      valueAxis(x, y, ticks, (power) => showTime(2 ** power)),
      ...paths.map((d, level) => svg("path", {class: `heat heat-${level}`, d})),
      ...paths.map(
        (_, level) => svg(
          "rect", {class: `heat-${level}`, x: keyLeft + 10 * level, y: -16, width: 10, height: 8})),
      svg("text", {class: "key", x: keyLeft - 4, y: -8, "text-anchor": "end"}, "1"),
      svg("text", {class: "key", x: right, y: -8, "text-anchor": "end"}, showCount(most)),
    ];
  };
  const read = (interval: number): Reading[] => {
    const column = columns[interval];
    const count = column.reduce((sum, each) => sum + each, 0);
    const slowest = column.reduce((last, each, row) => (each > 0 ? row : last), 0);
    return count === 0
      ? []
      : [["count", showCount(count)], ["all under", showTime(2 ** (lowest + slowest))]];
  };
  const title = times === "callTimes" ? "Latency of calls" : "Latency of requests";
  return {id: times, title, height, draw, read};
}

export const LEFT_MARGIN = 76;
const TITLE_HEIGHT = 32;

// Puts tracks under one another from `top` on, and says where they end.
export function drawTracks(tracks: Track[], x: Scale, top: number): [SVGElement[], number] {
  let bottom = top;
  const groups = tracks.map((track) => {
    bottom += TITLE_HEIGHT + track.height;
    const title = svg("text", {class: "track-title", x: LEFT_MARGIN, y: -8}, track.title);
    const place = {"data-track": track.id, transform: `translate(0,${bottom - track.height})`};
    return svg("g", place, title, ...track.draw(x));
  });
  return [groups, bottom];
}
