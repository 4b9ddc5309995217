// When it happened: the tracks on one time axis, over which a span can be chosen.
import {brushSelection, brushX} from "d3-brush";
import {Scale, scaleLinear} from "d3-scale";
import {event as d3Event, select} from "d3-selection";

import {diskBytes, Run} from "./data";
import {button, Child, colourOf, COLOURS, heading, html, svg, swatch} from "./dom";
import {depthTrack, dirtyTrack, drawTracks, heatTrack, LEFT_MARGIN, throughputTrack, timeAxis, Track} from "./tracks";
import {showMoment, showTime} from "./units";
import {Narrowing, togglePick} from "./view";

// Only those that the run has something for.
function chooseTracks(narrowing: Narrowing): Track[] {
  const run = narrowing.run;
  const cells = narrowing.cellsAtAnyTime();
  const tracks: Track[] = [];
  for (const direction of ["written", "read"] as const) {
    if (diskBytes(run.total[direction]) > 0) tracks.push(throughputTrack(run, cells, direction));
  }
  for (const times of ["callTimes", "requestTimes"] as const) {
    if (run.cells.some((cell) => cell[times].counts.length > 0))
      tracks.push(heatTrack(run, cells, times));
  }
  if (run.cells.some((cell) => cell.issued > 0)) tracks.push(depthTrack(run, cells));
  if (run.time.dirty.some(Boolean)) tracks.push(dirtyTrack(run));
  return tracks;
}

function drawAnnotations(run: Run, time: Scale, bottom: number): SVGElement[] {
  const right = time.range()[1];
  const within = time.copy().clamp(true);
  const lines: SVGElement[] = [];
  const labels: [x: number, text: string][] = [];
  for (const {start, end, reason} of run.time.gaps) {
    const x = within(start);
    const width = Math.max((end === null ? right : within(end)) - x, 2);
    lines.push(svg("rect", {class: "gap", x, y: 2, width, height: bottom - 2}));
    labels.push([x, `gap: ${reason}`]);
  }
  for (const mark of run.time.marks) {
    const x = within(mark.time);
    lines.push(svg("line", {class: "mark", x1: x, x2: x, y1: 2, y2: bottom}));
    labels.push([x, mark.text]);
  }
  // A label that would cover another is left out. The box at the pointer has them all.
  let taken = 0;
  for (const [x, text] of labels.sort((a, b) => a[0] - b[0])) {
    const shown = text.length > 28 ? `${text.slice(0, 27)}…` : text;
    const length = 6.5 * shown.length;
    const start = x + 4 + length > right ? x - 4 - length : x + 4;
    if (start < taken) continue;
    const place = start < x ? {x: x - 4, "text-anchor": "end"} : {x: start};
    lines.push(svg("text", {class: "mark-text", y: 12, ...place}, shown));
    taken = start + length;
  }
  return lines;
}

function describeInterval(narrowing: Narrowing, tracks: Track[], interval: number): Child[] {
  const {step, marks, gaps} = narrowing.run.time;
  const [from, to] = [narrowing.timeOf(interval), narrowing.timeOf(interval + 1)];
  const notes = [
    ...marks.filter(({time}) => time >= from && time < to).map(({text}) => `Mark: ${text}`),
    ...gaps.filter(({start, end}) => start < to && (end ?? Infinity) >= from)
      .map(({reason}) => `Gap: ${reason}`),
  ];
  return [
    html("strong", {}, `${showMoment(from, step)}, for ${showTime(step)}`),
    ...notes.slice(0, 5).map((note) => html("p", {}, note)),
    ...tracks.flatMap((track) => {
      const lines = track.read(interval).map(
        ([label, value, colour]) =>
          html("p", {}, colour && swatch(colour), html("span", {}, label), value));
      return lines.length === 0 ? [] : [html("h4", {}, track.title), ...lines];
    }),
  ];
}

function drawLegend(narrowing: Narrowing): HTMLElement {
  const programs = narrowing.run.tables.program;
  const entries = programs.slice(0, COLOURS)
                    .map(
                      ({name}, row) => button(
                        {id: `legend-${row}`, "aria-pressed": narrowing.picked("program") === row},
                        () => togglePick("program", row, "when"), swatch(colourOf(row)), name));
  const others = programs.length > COLOURS && html("span", {}, swatch("colour-other"), "other");
  return html("div", {class: "legend"}, ...entries, others);
}

function drawBrush(narrowing: Narrowing, x: Scale, bottom: number): SVGElement {
  const [left, right] = x.range();
  const group = svg("g", {class: "brush"});
  const brush = brushX().extent([[left, 0], [right, bottom]]).on("end", () => {
    if (!d3Event.sourceEvent) return;
    const edges = brushSelection(group)?.map((edge) => Math.round(x.invert(edge)));
    narrowing.chooseSpan(edges && edges[0] < edges[1] ? edges : undefined);
  });
  select(group).call(brush);
  // Outside the event that led here, which d3 would take for a new drag.
  const span = narrowing.span;
  if (span) queueMicrotask(() => brush.move(select(group), span.map(x)));
  return group;
}

// The interval that the pointer or the arrow keys are on. It outlasts a redrawing.
let cursor = 0;

// Arrows move the cursor, and with Shift they stretch the span.
function onKey(event: KeyboardEvent, narrowing: Narrowing, showCursor: () => void): void {
  const count = narrowing.run.time.dirty.length;
  const moves: Record<string, number> =
    {ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -count, End: count};
  if (!(event.key in moves)) return;
  event.preventDefault();
  const [from, to] = narrowing.span ?? [cursor, cursor + 1];
  const anchor = cursor === from ? to - 1 : cursor === to - 1 ? from : cursor;
  cursor = Math.min(Math.max(cursor + moves[event.key], 0), count - 1);
  if (event.shiftKey)
    narrowing.chooseSpan([Math.min(anchor, cursor), Math.max(anchor, cursor) + 1]);
  else
    showCursor();
}

export function drawTimeline(narrowing: Narrowing, width: number): Child[] {
  const run = narrowing.run;
  const tracks = chooseTracks(narrowing);
  if (tracks.length === 0 || run.cells.length === 0) return [];
  const count = run.time.dirty.length;
  const x = scaleLinear().domain([0, count]).range([LEFT_MARGIN, width - 16]);
  const time = x.copy().domain([0, count].map((interval) => narrowing.timeOf(interval)));
  const [groups, bottom] =
    drawTracks(tracks, x, run.time.marks.length + run.time.gaps.length > 0 ? 10 : -6);

  const line =
    svg("rect", {class: "cursor", y: 0, width: Math.max(x(1) - x(0), 1), height: bottom});
  const box = html("div", {class: "readings", "aria-live": "polite"});
  const label =
    "Graphs over time. The arrow keys move along them, and with Shift they choose a span.";
  const chart = html(
    "div", {id: "chart", tabindex: 0, role: "application", "aria-label": label},
    svg(
      "svg", {width, height: bottom + 24}, ...groups, ...drawAnnotations(run, time, bottom),
      timeAxis(time, bottom), line, drawBrush(narrowing, x, bottom)),
    box);
  const showCursor = () => {
    cursor = Math.min(Math.max(cursor, 0), count - 1);
    line.setAttribute("x", String(x(cursor)));
    box.replaceChildren(html("div", {}, ...describeInterval(narrowing, tracks, cursor)));
    const left = x(cursor) > width / 2 ? x(cursor) - box.offsetWidth - 12 : x(cursor + 1) + 12;
    box.style.left = `${Math.min(Math.max(left, 0), width - box.offsetWidth)}px`;
  };
  chart.addEventListener("pointermove", (event) => {
    cursor = Math.floor(x.invert(event.clientX - chart.getBoundingClientRect().left));
    showCursor();
  });
  chart.addEventListener("focus", showCursor);
  chart.addEventListener("keydown", (event) => onKey(event, narrowing, showCursor));
  return [
    heading("When", "Drag over a span to narrow the page to it.", drawLegend(narrowing)), chart
  ];
}
