// Where the bytes went: from program to file or folder, to class, to disk.
import {sankey, SankeyLink, sankeyLinkHorizontal, SankeyNode} from "d3-sankey";

import {Cell, classes, Dimension, Direction, diskBytes, OTHER, Run} from "./data";
import {Child, choice, colourOf, COLOURS, heading, html, svg, tail} from "./dom";
import {closedSheet, foldingNote} from "./sheet";
import {showShare, showSize} from "./units";
import {change, chosen, Narrowing, togglePick} from "./view";

interface Stop {
  id: string;
  name: string;
  colour: string;
  pick?: [Dimension, number];
}
type FlowNode = SankeyNode&Stop;
type FlowLink = SankeyLink<FlowNode>&{colour: string};

// A file or folder with less than this share of the bytes is counted with the folder above it.
const SMALLEST_PLACE = 0.04;
const MARGIN = 32;
const LETTER_WIDTH = 7.4;
const NODE_WIDTH = 8;

function sumBy(
  cells: Cell[], direction: Direction, key: (cell: Cell) => number): Map<number, number> {
  const sums = new Map<number, number>();
  for (const cell of cells)
    sums.set(key(cell), (sums.get(key(cell)) ?? 0) + diskBytes(cell[direction]));
  return sums;
}

function stopAt(run: Run, dimension: Dimension, row: number, colour: string, suffix = ""): Stop {
  const id = `${dimension}-${row}`;
  if (row === OTHER) return {id, name: "other", colour: "colour-other"};
  return {id, name: run.tables[dimension][row].name + suffix, colour, pick: [dimension, row]};
}

// Gives each cell its file if that is large enough, or else the nearest folder that is.
function choosePlaces(run: Run, cells: Cell[], direction: Direction, total: number): (cell: Cell) =>
  Stop {
  const folders = run.tables.folder;
  const smallest = SMALLEST_PLACE * total;
  const files = sumBy(cells, direction, (cell) => cell.rows.file);
  const standsAlone = ({rows: {file}}: Cell) =>
    file !== OTHER && (files.size <= 8 || (files.get(file) ?? 0) >= smallest);
  const rest =
    sumBy(cells.filter((cell) => !standsAlone(cell)), direction, (cell) => cell.rows.folder);
  const deepestFirst =
    [...folders.keys()].sort((a, b) => folders[b].name.length - folders[a].name.length);
  for (const folder of deepestFirst) {
    const bytes = rest.get(folder) ?? 0;
    if (bytes >= smallest) continue;
    rest.delete(folder);
    rest.set(folders[folder].parent, (rest.get(folders[folder].parent) ?? 0) + bytes);
  }
  return (cell) => {
    if (standsAlone(cell)) return stopAt(run, "file", cell.rows.file, "colour-place");
    let folder = cell.rows.folder;
    while (folder !== OTHER && !rest.has(folder)) folder = folders[folder].parent;
    return stopAt(
      run, "folder", folder, "colour-place", folders[folder]?.name === "/" ? "*" : "/*");
  };
}

function buildGraph(run: Run, cells: Cell[], direction: Direction, total: number) {
  const placeOf = choosePlaces(run, cells, direction, total);
  const programs =
    [...sumBy(cells, direction, (cell) => cell.rows.program)].sort((a, b) => b[1] - a[1]);
  const exact =
    programs.filter(([program]) => program < run.exactPrograms || programs.length === 1);
  const named = new Set(exact.slice(0, COLOURS).map(([program]) => program));
  const nodes = new Map<string, FlowNode>();
  const links = new Map<string, FlowLink>();
  const nodeOf = (stop: Stop) => {
    if (!nodes.has(stop.id)) nodes.set(stop.id, stop as FlowNode);
    return nodes.get(stop.id) as FlowNode;
  };
  const join = (from: Stop, to: Stop, colour: string, bytes: number) => {
    const key = `${from.id} ${to.id} ${colour}`;
    const link =
      links.get(key) ?? ({source: nodeOf(from), target: nodeOf(to), colour, value: 0} as FlowLink);
    link.value += bytes;
    links.set(key, link);
  };
  for (const cell of cells) {
    const row = named.has(cell.rows.program) ? cell.rows.program : OTHER;
    const program = stopAt(
      run, "program", row, programs.length > 1 || !run.hasCauses ? colourOf(row) : "colour-place");
    const disk = stopAt(run, "disk", cell.rows.disk, "colour-place");
    if (!run.hasCauses) {
      join(program, disk, program.colour, diskBytes(cell[direction]));
      continue;
    }
    const place = placeOf(cell);
    cell[direction].classes.forEach((bytes, index) => {
      if (bytes === 0) return;
      // One program needs no colour to tell it apart, so the classes get the colours.
      const colour = programs.length > 1 ? program.colour : colourOf(index);
      const name = classes[index];
      const ioClass = {
        id: `class-${name}`,
        name,
        colour: programs.length > 1 ? "colour-place" : colour
      };
      join(program, place, colour, bytes);
      join(place, ioClass, colour, bytes);
      join(ioClass, disk, colour, bytes);
    });
  }
  return {nodes: [...nodes.values()], links: [...links.values()]};
}

// `room` is how wide the label may be. In a narrow graph, its size stands under its name.
function drawLabel(node: FlowNode, room: number, isLast: boolean, isNarrow: boolean): SVGElement {
  const size = showSize(node.value);
  const x = isLast ? node.x0 - 5 : node.x1 + 5;
  const y = (node.y0 + node.y1) / 2 + (isNarrow ? -2 : 4);
  const letters = Math.floor(room / LETTER_WIDTH) - (isNarrow ? 0 : size.length + 1);
  const place = {x, y, "text-anchor": isLast ? "end" : "start"};
  return svg(
    "text", place, tail(node.name, Math.max(letters, 8)),
    svg("tspan", isNarrow ? {x, dy: 13} : {dx: 6}, size));
}

function drawNode(node: FlowNode, total: number, label: SVGElement): SVGElement {
  const description = `${node.name}: ${showSize(node.value)}, ${showShare(node.value, total)}`;
  const height = Math.max(node.y1 - node.y0, 1.5);
  const box = svg("rect", {x: node.x0, y: node.y0, width: node.x1 - node.x0, height, rx: 2});
  const element = svg(
    "g", {id: `flow-${node.id}`, class: `node ${node.colour}`}, svg("title", {}, description), box,
    label);
  const pick = node.pick;
  if (pick) {
    element.setAttribute("role", "button");
    element.setAttribute("tabindex", "0");
    element.addEventListener("click", () => togglePick(...pick, "flow"));
    element.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      togglePick(...pick, "flow");
    });
  }
  return element;
}

function drawGraph(run: Run, cells: Cell[], direction: Direction, width: number): SVGElement {
  const total = cells.reduce((sum, cell) => sum + diskBytes(cell[direction]), 0);
  const graph = buildGraph(run, cells, direction, total);
  const count = (pattern: RegExp) => graph.nodes.filter((node) => pattern.test(node.id)).length;
  const isNarrow = width < 860;
  const padding = isNarrow ? 28 : 18;
  const rows = Math.max(count(/^program/), count(/^(file|folder)/), count(/^disk/));
  const height = Math.max(250, 130 + (padding + 8) * rows);
  const layout = sankey<FlowNode, FlowLink>().nodePadding(padding);
  layout.extent([[0, MARGIN], [width, height - 14]])(graph);

  // Paths need more room than the other names.
  const columns: [string, number][] = run.hasCauses
    ? [["Program", 0], ["File or folder", 0.26], ["Class", isNarrow ? 0.62 : 0.66], ["Disk", 1]]
    : [["Submitter", 0], ["Disk", 1]];
  const last = columns.length - 1;
  const xOf = (column: number) => 1 + columns[column][1] * (width - NODE_WIDTH - 2);
  for (const node of graph.nodes)
    [node.x0, node.x1] = [xOf(node.depth), xOf(node.depth) + NODE_WIDTH];
  const room = (column: number) => {
    const gap = xOf(Math.min(column + 1, last)) - xOf(Math.min(column, last - 1)) - 16;
    return column >= last - 1 ? gap / 2 : gap;
  };

  const path = sankeyLinkHorizontal<FlowLink>();
  return svg(
    "svg", {width, height, class: "flow", role: "group", "aria-label": "Flow of disk bytes"},
    ...columns.map(
      ([title], column) => svg(
        "text", {
          class: "column",
          x: column === last ? width : xOf(column),
          y: 14,
          "text-anchor": column === last ? "end" : "start"
        },
        title)),
    ...graph.links.map(
      (link) => svg(
        "path",
        {class: `link ${link.colour}`, d: path(link), "stroke-width": Math.max(link.width, 0.3)},
        svg("title", {}, `${link.source.name} → ${link.target.name}: ${showSize(link.value)}`))),
    ...graph.nodes.map(
      (node) =>
        drawNode(node, total, drawLabel(node, room(node.depth), node.depth === last, isNarrow))));
}

export function drawFlow(narrowing: Narrowing, width: number): Child[] {
  const run = narrowing.run;
  const all: [Direction, string][] = [["written", "Written"], ["read", "Read"]];
  const directions = all.filter(([direction]) => diskBytes(run.total[direction]) > 0);
  if (directions.length === 0) return [];
  const narrowed = narrowing.cells();
  const bytes = (direction: Direction) =>
    narrowed.reduce((sum, cell) => sum + diskBytes(cell[direction]), 0);
  const direction = chosen("direction", [...directions].sort((a, b) => bytes(b[0]) - bytes(a[0])));
  const cells = narrowed.filter((cell) => diskBytes(cell[direction]) > 0);
  const labels = directions.map(
    ([each, label]): [Direction, string] => [each, `${label} ${showSize(bytes(each))}`]);
  return [
    heading(
      "Where the bytes went", "Click a name to narrow the page to it.",
      choice("direction", labels, direction, (value) => change({direction: value, at: "flow"}))),
    cells.length === 0
      ? html("p", {class: "nothing"}, `Nothing was ${direction} in this part of the run.`)
      : drawGraph(run, cells, direction, width),
    foldingNote(run),
    closedSheet("Amplification, and bytes by kind", run.sheets.totals),
  ];
}
