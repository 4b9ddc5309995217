// What changed from run A to run B.
import {scaleLinear} from "d3-scale";

import {Run, Sheet, SheetTable} from "./data";
import {bar, Child, heading, html, svg, swatch} from "./dom";
import {card} from "./findings";
import {drawSheet, drawTable, sentencesOf, tablesOf} from "./sheet";
import {areaTrack, drawTracks, isMinor, LEFT_MARGIN, throughputSeries, timeAxis} from "./tracks";
import {showRate} from "./units";

const LETTERS = ["A", "B"];
const HEADLINES = ["written to disks", "read from disks", "flushes", "time in calls"];

export function drawHeadlines(runs: Run[], changes: Sheet): Child[] {
  const totals = tablesOf(changes)[0]?.rows ?? [];
  const cards =
    HEADLINES.flatMap((wanted) => totals.filter(([[label]]) => label === wanted))
      .map(
        ([[label], [a], [b], [change]]) =>
          html("div", {class: "card"}, ...card(label, change, `From ${a} in A to ${b} in B.`)));
  const names = runs.map(
    (run, index) => html("p", {}, swatch(`colour-${index}`), `${LETTERS[index]}: ${run.name}`));
  const isComplete = runs.every((run) => run.complete);
  // The first two only name the runs.
  const [headline, ...warnings] = sentencesOf(changes).slice(2);
  return [
    html("div", {class: "title"}, html("h1", {}, "What changed"), ...names),
    html("p", {class: "lead"}, headline),
    html(
      "p", {id: "health", class: isComplete ? "complete" : "incomplete"},
      isComplete && "Both traces are complete. ", warnings.join(" ")),
    cards.length > 0 && html("div", {class: "cards"}, ...cards),
  ];
}

// Both runs on the same scales, each from its own first I/O.
export function drawThroughputs(runs: Run[], width: number): Child[] {
  const longest = Math.max(...runs.map(({time}) => time.step * time.dirty.length));
  const time = scaleLinear().domain([0, longest]).range([LEFT_MARGIN, width - 16]);
  const groups: SVGElement[] = [];
  let bottom = -6;
  for (const direction of ["written", "read"] as const) {
    if (runs.every((run) => isMinor(run, direction))) continue;
    const rates = runs.map((run) => {
      const series = throughputSeries(run, run.cells, direction);
      return run.time.dirty.map(
        (_, interval) => series.reduce((sum, {values}) => sum + values[interval], 0));
    });
    runs.forEach((run, index) => {
      const title = `${LETTERS[index]}: ${direction === "read" ? "read from" : "written to"} disks`;
      const about = {id: direction, title, height: 64, base: 1024, most: Math.max(...rates.flat())};
      const series = rates[index].length === 0
        ? []
        : [{name: title, colour: `colour-${index}`, values: rates[index]}];
      const x = time.copy().domain([0, longest / run.time.step]);
      const [drawn, end] = drawTracks([areaTrack(about, series, showRate)], x, bottom);
      groups.push(...drawn);
      bottom = end;
    });
  }
  if (groups.length === 0) return [];
  const chart = svg(
    "svg", {width, height: bottom + 24, role: "img", "aria-label": "Throughput of both runs"},
    ...groups, timeAxis(time, bottom));
  return [heading("When", "Both runs on the same scales."), chart];
}

export function drawComparisons(changes: Sheet): Child[] {
  const tables = tablesOf(changes);
  const drawPairs = (table: SheetTable) => {
    if (table.columns[1].heading !== "A") return drawTable(table);
    const pair = (row: number) => [1, 2].map((column) => table.rows[row][column][1] ?? 0);
    // The totals are in different units, so each has a scale of its own.
    const most = (row: number) =>
      Math.max(1, ...(table === tables[0] ? [row] : [...table.rows.keys()]).flatMap(pair));
    return drawTable(
      table,
      (row) => html(
        "div", {},
        ...pair(row).map((value, index) => bar(`colour-${index}`, 0, value / most(row)))));
  };
  return tables.length === 0 ? [] : [
    heading("Side by side", "In each pair of bars, the upper one is A."),
    drawSheet(tables, drawPairs)
  ];
}
