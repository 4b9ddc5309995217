// Sums by program, process, folder, file, cgroup and device.
import {addSums, Dimension, diskBytes, OTHER, readSums, Run, Sums, totalOf} from "./data";
import {bar, button, Child, choice, colourOf, heading, html, swatch} from "./dom";
import {closedSheet, foldingNote, scrolling} from "./sheet";
import {showCount, showSize, showTime} from "./units";
import {change, chosen, Narrowing, remember, setting, togglePick} from "./view";

interface Column {
  key: string;
  title: string;
  of(sums: Sums): number;
  show(value: number): string;
}

interface Line {
  row: number;
  name: string;
  sums: Sums;
}

const FIRST_ROWS = 15;
const TABLES: [Dimension, string][] = [
  ["program", "Programs"],
  ["process", "Process tree"],
  ["folder", "Folders"],
  ["file", "Files"],
  ["cgroup", "Cgroups"],
  ["disk", "Devices"],
];

const allDiskBytes = (sums: Sums) => diskBytes(sums.read) + diskBytes(sums.written);

function chooseColumns(run: Run, dimension: Dimension): Column[] {
  const column = (key: string, title: string, of: Column["of"], show = showSize) =>
    ({key, title, of, show});
  const isDisk = dimension === "disk";
  const columns = [
    column("disk_bytes", "Disk bytes", allDiskBytes),
    isDisk && column("requests", "Requests", (sums) => sums.requests, showCount),
    isDisk && column("flushes", "Flushes", (sums) => sums.flushes, showCount),
    !isDisk && column("calls", "Calls", (sums) => sums.calls, showCount),
    !isDisk && column("call_ns", "Time in calls", (sums) => sums.callTime, showTime),
    !isDisk && column("program_read_bytes", "Read", (sums) => sums.read.program),
    column("disk_read_bytes", "From disk", (sums) => diskBytes(sums.read)),
    !isDisk && column("program_written_bytes", "Wrote", (sums) => sums.written.program),
    column("disk_written_bytes", "To disk", (sums) => diskBytes(sums.written)),
    column("data_written_bytes", "= Data", (sums) => sums.written.classes[0]),
    column("journal_written_bytes", "+ Journal", (sums) => sums.written.classes[1]),
    column("metadata_written_bytes", "+ Metadata", (sums) => sums.written.classes[2]),
    run.hasCauses && column("other_written_bytes", "+ Other", (sums) => sums.written.classes[3]),
  ];
  return columns.filter((each): each is Column => each !== false && each.of(run.total) > 0);
}

// Every row's sums and their total. What is picked in this table does not narrow the table itself.
function addUp(narrowing: Narrowing, dimension: Dimension): [Line[], Sums] {
  const rows = narrowing.run.tables[dimension];
  const cells =
    narrowing.cells(dimension).filter((cell) => dimension !== "disk" || cell.rows.disk !== OTHER);
  // The whole run's sums come with the rows, and are exact even where cells were folded.
  const isWhole = dimension !== "disk" && cells.length === narrowing.run.cells.length;
  const lines =
    rows.map(({name, usage}, row) => ({row, name, sums: readSums(isWhole ? usage : [])}));
  for (const cell of isWhole ? [] : cells) {
    for (let row = cell.rows[dimension]; row !== OTHER; row = rows[row].parent)
      addSums(lines[row].sums, cell);
  }
  return [lines, totalOf(cells)];
}

// A setting such as "calls", or "-calls" for the smallest first. Names go from A to Z.
function comparison(columns: Column[], sort: string): (a: Line, b: Line) => number {
  const sign = sort.startsWith("-") ? -1 : 1;
  const column = columns.find(({key}) => key === sort.replace("-", ""));
  return (a, b) => sign *
    (column ? column.of(b.sums) - column.of(a.sums) : a.name.localeCompare(b.name, "en"));
}

// Each line with its depth, and followed by those under it.
function asTree(run: Run, dimension: Dimension, lines: Line[]): [Line, number][] {
  const children =
    new Map<number, Line[]>([OTHER, ...lines.map(({row}) => row)].map((row) => [row, []]));
  for (const line of lines) {
    let parent = run.tables[dimension][line.row].parent;
    while (!children.has(parent)) parent = run.tables[dimension][parent].parent;
    children.get(parent)?.push(line);
  }
  const under = (row: number, depth: number): [Line, number][] =>
    (children.get(row) ?? []).flatMap((line) => [[line, depth], ...under(line.row, depth + 1)]);
  return under(OTHER, 0);
}

function drawHeadings(columns: Column[], sort: string, firstTitle: string): HTMLElement {
  const cells = [{key: "name", title: firstTitle}, ...columns].map(({key, title}) => {
    const isAscending = (key === "name") !== sort.startsWith("-");
    const order =
      sort.replace("-", "") === key ? (isAscending ? "ascending" : "descending") : undefined;
    const onClick = () => change({sort: sort === key ? `-${key}` : key, at: "tables"});
    return html(
      "th", {class: key === "name" ? "text" : "number", "aria-sort": order},
      button({id: `sort-${key}`}, onClick, title));
  });
  return html("thead", {}, html("tr", {}, ...cells));
}

function drawLines(
  narrowing: Narrowing, dimension: Dimension, [all, total]: [Line[], Sums]): Child[] {
  const run = narrowing.run;
  const columns = chooseColumns(run, dimension);
  const sort = setting("sort") ?? columns[0]?.key ?? "name";
  const search = (setting("search") ?? "").toLowerCase();
  const found = all.filter(
    ({name, sums}) => name.toLowerCase().includes(search) && columns.some(({of}) => of(sums) > 0));
  found.sort(comparison(columns, sort));
  const tree =
    asTree(run, dimension, setting("rows") === "all" ? found : found.slice(0, FIRST_ROWS));
  const rest = addSums(readSums(), total);
  for (const [line, depth] of tree)
    if (depth === 0) addSums(rest, line.sums, -1);

  const drawRow = (id: string, name: Child, sums: Sums, colour?: string) => html(
    "tr", {id}, html("th", {class: "name", scope: "row"}, name),
    ...columns.map(({key, of, show}) => {
      const share = key === "disk_bytes" && colour && bar(colour, 0, of(sums) / (of(total) || 1));
      const kind = of(sums) === 0 ? "number zero" : "number";
      return html(
        "td", {class: kind, "data-column": key, "data-value": of(sums)}, share,
        html("span", {}, show(of(sums))));
    }));
  const rows = tree.map(([{row, name, sums}, depth]) => {
    const colour = dimension === "program" ? colourOf(row) : "colour-place";
    const pick = button(
      {id: `pick-${row}`, title: name, "aria-pressed": narrowing.picked(dimension) === row},
      () => togglePick(dimension, row, "tables"), dimension === "program" && swatch(colour), name);
    pick.style.marginLeft = `${Math.min(depth, 12) * 0.9}em`;
    return drawRow(`row-${row}`, pick, sums, colour);
  });
  const firstTitle = dimension === "program" && !run.hasCauses ? "Submitter" : "Name";
  const footer = html(
    "tfoot", {},
    columns.some(({of}) => of(rest) > 0) && drawRow("row-other", "other", rest, "colour-other"),
    drawRow("row-total", "total", total));
  const showAll = () =>
    change({rows: tree.length < found.length ? "all" : undefined, at: "tables"});
  const isNarrowed =
    narrowing.span !== undefined || narrowing.picks.some((pick) => pick[0] !== dimension);
  return [
    scrolling(html(
      "table", {class: "sums"}, drawHeadings(columns, sort, firstTitle), html("tbody", {}, ...rows),
      footer)),
    found.length > FIRST_ROWS &&
      button(
        {id: "all-rows", class: "more"}, showAll,
        tree.length < found.length ? `Show all ${showCount(found.length)}` : "Show fewer"),
    isNarrowed && foldingNote(run),
  ];
}

export function drawTables(narrowing: Narrowing): Child[] {
  const run = narrowing.run;
  const tables = TABLES.filter(([dimension]) => run.tables[dimension].length > 0);
  if (tables.length === 0 || run.cells.length === 0) return [];
  const dimension = chosen("table", tables);
  const sums = addUp(narrowing, dimension);
  const lines = html("div", {}, ...drawLines(narrowing, dimension, sums));
  const search = html("input", {
    id: "search",
    type: "search",
    placeholder: "Search",
    "aria-label": "Search the table",
    value: setting("search")
  });
  search.addEventListener("input", () => {
    remember({search: search.value || undefined, at: "tables"});
    lines.replaceChildren(html("div", {}, ...drawLines(narrowing, dimension, sums)));
  });
  const onChoose = (table: Dimension) =>
    change({table, sort: undefined, search: undefined, rows: undefined, at: "tables"});
  return [
    heading("Who and what", "Click a row to narrow the graphs to it."),
    html("div", {class: "controls"}, choice("table", tables, dimension, onChoose), search),
    lines,
    dimension === "disk" &&
      closedSheet("Rates and latency of every device, stacked ones too", run.sheets.devices),
  ];
}
