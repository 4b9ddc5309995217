// Which code: flame graphs by disk bytes and by time on storage, with callers on top.
import {hierarchy, HierarchyNode, partition} from "d3-hierarchy";

import {Frame} from "./data";
import {button, Child, choice, colourOf, heading, html, placed} from "./dom";
import {showShare, showSize, showTime} from "./units";
import {change, chosen, Narrowing, setting} from "./view";

type Measure = "bytes"|"time";

interface Call {
  index: number;
  name: string;
  cost: number;  // with all that it calls
  children: Call[];
}

const ROW_HEIGHT = 21;
const NARROWEST = 0.002;
// Narrower frames are reached by zooming in, so that Tab soon leaves the graph.
const NARROWEST_TAB_STOP = 0.05;

function buildTree(frames: Frame[], measure: Measure): Call {
  const path: Call[] = [];
  frames.forEach(([depth, name, bytes, time], index) => {
    path[depth] = {index, name, cost: measure === "bytes" ? bytes : time, children: []};
    path[depth - 1]?.children.push(path[depth]);
  });
  return path[0];
}

function shadeOf(name: string): string {
  return `shade-${[...name].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % 3}`;
}

function drawGraph(narrowing: Narrowing, measure: Measure): HTMLElement {
  const programs = narrowing.run.tables.program;
  const root = hierarchy(buildTree(narrowing.run.frames, measure))
                 .sum((call) => call.children.reduce((own, child) => own - child.cost, call.cost))
                 .sort((a, b) => b.data.cost - a.data.cost);
  const nodes = partition<Call>()(root).descendants().filter((node) => node.data.cost > 0);
  const picked = programs[narrowing.picked("program") ?? -1]?.name;
  const zoomed = nodes.find((node) => String(node.data.index) === setting("frame")) ??
    nodes.find((node) => picked === undefined || (node.depth === 1 && node.data.name === picked));
  if (!zoomed) return html("p", {class: "nothing"}, `No ${measure} to show for this program.`);

  const scale = zoomed.x1 - zoomed.x0;
  const callers = zoomed.ancestors();
  const shown = [
    ...callers.slice(1).reverse(),
    ...zoomed.descendants().filter((node) => node.x1 - node.x0 >= NARROWEST * scale)
  ];
  const drawFrame = (node: HierarchyNode<Call>) => {
    const {index, name, cost} = node.data;
    const amount = (measure === "bytes" ? showSize : showTime)(cost);
    const program = node.ancestors().find(({depth}) => depth === 1)?.data.name;
    const [start, length] = callers.includes(node)
      ? [0, 1]
      : [(node.x0 - zoomed.x0) / scale, (node.x1 - node.x0) / scale];
    const attributes = {
      id: `frame-${index}`,
      class: `${colourOf(programs.findIndex((row) => row.name === program))} ${shadeOf(name)}`,
      title: `${name}: ${amount}, ${showShare(cost, root.data.cost)}`,
      tabindex: length < NARROWEST_TAB_STOP ? -1 : undefined,
      "data-value": cost,
    };
    const frame = button(
      attributes, () => change({frame: index, at: "code"}),
      html("span", {}, name, html("small", {}, amount)));
    frame.style.top = `${node.depth * ROW_HEIGHT}px`;
    return placed(frame, start, length);
  };
  const graph = html("div", {class: "flame"}, ...shown.map(drawFrame));
  graph.style.height = `${(Math.max(...shown.map((node) => node.depth)) + 1) * ROW_HEIGHT}px`;
  return graph;
}

export function drawFlame(narrowing: Narrowing): Child[] {
  const [, , bytes, time] = narrowing.run.frames[0] ?? [];
  const measures: [Measure, string][] = [];
  if (bytes > 0) measures.push(["bytes", "Disk bytes"]);
  if (time > 0) measures.push(["time", "Waiting time"]);
  if (measures.length === 0) return [];
  const measure = chosen("measure", measures);
  return [
    heading(
      "Which code", "Over the whole run, with callers on top. Click a frame to zoom in.",
      choice("measure", measures, measure, (value) => change({measure: value, at: "code"}))),
    drawGraph(narrowing, measure),
  ];
}
