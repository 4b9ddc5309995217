// Why it was slow: the slowest calls, each with its waterfall through the layers.
import {readRows, SheetTable, SlowEntry, Value} from "./data";
import {bar, button, Child, colourOf, heading, html} from "./dom";
import {closedSheet, drawSheet, drawTable, tablesOf} from "./sheet";
import {showMoment, showTime} from "./units";
import {change, Narrowing, setting} from "./view";

const FIRST_CALLS = 8;
const TITLES: Record<string, string> = {
  delays: "Who was in its way",
  bytes: "What it caused and waited for",
};

function drawWaterfall(table: SheetTable): HTMLElement {
  const field = (row: Value[], key: string) =>
    row[table.columns.findIndex((column) => column.key === key)];
  const total = table.rows.reduce((sum, row) => sum + (field(row, "duration_ns")[1] ?? 0), 0) || 1;
  const steps = table.rows.map((row) => {
    const [start, duration] = ["offset_ns", "duration_ns"].map((key) => field(row, key)[1] ?? 0);
    const [layer] = field(row, "layer");
    return html(
      "li", {"data-duration": duration}, html("span", {class: "layer"}, layer),
      bar(`layer-${layer}`, start / total, duration / total),
      html("span", {class: "number"}, showTime(duration)),
      html("span", {class: "what"}, field(row, "what")[0]));
  });
  return html("ol", {class: "waterfall"}, ...steps);
}

function drawStack({rows}: SheetTable): HTMLElement {
  const frames = rows.map(
    ([[name], [place]]) => html("li", {title: `${name} ${place}`}, name, html("small", {}, place)));
  return html(
    "div", {class: "stack"}, html("h4", {}, "Its stack, the innermost first"),
    html("ol", {}, ...frames));
}

function drawPart(table: SheetTable): HTMLElement {
  if (table.key === "timeline") return drawWaterfall(table);
  if (table.key === "stack") return drawStack(table);
  return drawTable({...table, title: TITLES[table.key] ?? table.title});
}

function drawEntry(entry: SlowEntry, longest: number, isOpen: boolean): HTMLElement {
  const line = button(
    {id: `call-${entry.id}`, class: "call", "aria-expanded": isOpen},
    () => change({call: isOpen ? "none" : entry.id, at: "slow"}),
    html("strong", {class: "number"}, showTime(entry.time)),
    bar(colourOf(readRows(entry.rows).program), 0, entry.time / longest),
    html(
      "span", {class: "subject"}, html("b", {}, entry.type), entry.what !== "-" && ` ${entry.what}`,
      entry.who !== "-" && ` by ${entry.who}`),
    html("span", {class: "moment"}, `at ${showMoment(entry.start, 1e6)}`),
    !isOpen && html("span", {class: "verdict"}, entry.verdict));
  if (!isOpen) return html("li", {}, line);
  const sheet = drawSheet(entry.sheet, drawPart);
  for (const sentence of sheet.children)
    sentence.classList.toggle("lead", sentence.textContent === `It ${entry.verdict}.`);
  return html("li", {class: "open"}, line, sheet);
}

export function drawSlowest(narrowing: Narrowing): Child[] {
  const run = narrowing.run;
  if (run.slowest.length === 0) return [];
  const [from, to] = narrowing.span?.map((interval) => narrowing.timeOf(interval)) ?? [0, Infinity];
  const entries = run.slowest.filter(
    (entry) => entry.start < to && entry.start + entry.duration >= from &&
      narrowing.isPicked(readRows(entry.rows), run.slowAreCalls ? "disk" : undefined));
  const open = setting("call") ?? String(entries[0]?.id);
  const isLong = setting("calls") === "all";
  const shown =
    entries.filter((entry, index) => isLong || index < FIRST_CALLS || String(entry.id) === open);
  const kind = run.slowAreCalls ? "calls" : "requests";
  return [
    heading(
      "Why it was slow",
      run.slowAreCalls ? "The slowest calls, by their time on storage." : "The slowest requests."),
    entries.length === 0 &&
      html("p", {class: "nothing"}, `None of the run's slowest ${kind} is in this part of it.`),
    html(
      "ol", {class: "calls"},
      ...shown.map((entry) => drawEntry(entry, entries[0].time || 1, String(entry.id) === open))),
    entries.length > FIRST_CALLS &&
      button(
        {id: "all-calls", class: "more"},
        () => change({calls: isLong ? undefined : "all", at: "slow"}),
        isLong ? "Show fewer" : `Show all ${entries.length}`),
    closedSheet("Time by layer and by type of call", run.sheets.layers),
  ];
}

export function drawDelays({run}: Narrowing): Child[] {
  if (tablesOf(run.sheets.delays).length === 0) return [];
  const drawLosses = (table: SheetTable) => {
    const column = table.columns.findIndex(({key}) => key === "ns");
    const lost = (row: number) => table.rows[row][column][1] ?? 0;
    const colour = (row: number) =>
      colourOf(run.tables.program.findIndex(({name}) => name === table.rows[row][0][0]));
    return drawTable(table, (row) => bar(colour(row), 0, lost(row) / lost(0)));
  };
  return [
    heading("Who was in whose way", "Over the whole run."), drawSheet(run.sheets.delays, drawLosses)
  ];
}
