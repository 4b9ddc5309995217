// Puts the page together, and draws again the sections that a change of view touches.
import {drawComparisons, drawHeadlines, drawThroughputs} from "./changes";
import {dimensions, readData, Run, Sheet} from "./data";
import {button, Child, choice, html, tail} from "./dom";
import {drawFindings, goTo} from "./findings";
import {drawFlame} from "./flame";
import {drawFlow} from "./flow";
import {drawDelays, drawSlowest} from "./slowest";
import {drawTables} from "./tables";
import {drawTimeline} from "./timeline";
import {showMoment} from "./units";
import {change, chosen, Narrowing, onChange, Setting, setting, showRun} from "./view";

interface Section {
  id: string;
  link?: string;
  settings: Setting[];           // those that it depends on
  draw(width: number): Child[];  // nothing if the run has nothing for it
}

const NARROWEST = 260;
const NARROWING: Setting[] = [...dimensions, "from", "to"];
const RUNS: [string, string][] = [["changes", "Changes"], ["a", "A"], ["b", "B"]];

function sectionsOfRun(narrowing: Narrowing): Section[] {
  return [
    {id: "findings", settings: [], draw: () => drawFindings(narrowing.run)},
    {
      id: "flow",
      link: "Where",
      settings: [...NARROWING, "direction"],
      draw: (width) => drawFlow(narrowing, width)
    },
    {
      id: "when",
      link: "When",
      settings: NARROWING,
      draw: (width) => drawTimeline(narrowing, width)
    },
    {
      id: "tables",
      link: "Who",
      settings: [...NARROWING, "table", "sort", "search", "rows"],
      draw: () => drawTables(narrowing)
    },
    {
      id: "slow",
      link: "Why",
      settings: [...NARROWING, "call", "calls"],
      draw: () => drawSlowest(narrowing)
    },
    {id: "delays", settings: [], draw: () => drawDelays(narrowing)},
    {
      id: "code",
      link: "Code",
      settings: ["program", "measure", "frame"],
      draw: () => drawFlame(narrowing)
    },
  ];
}

function sectionsOfChanges(runs: Run[], changes: Sheet): Section[] {
  return [
    {id: "findings", settings: [], draw: () => drawHeadlines(runs, changes)},
    {id: "when", settings: [], draw: (width) => drawThroughputs(runs, width)},
    {id: "tables", settings: [], draw: () => drawComparisons(changes)},
  ];
}

function widen(): void {
  change(Object.fromEntries(NARROWING.map((name) => [name, undefined])));
}

// One for each thing that the page is narrowed to. A click takes it away.
function drawChips(narrowing: Narrowing): HTMLElement[] {
  const chip = (id: string, text: string, onClick: () => void) => button(
    {id: `chip-${id}`, class: "chip", "aria-label": `Stop narrowing to ${text}`}, onClick, text);
  const {tables, time} = narrowing.run;
  const chips = narrowing.picks.map(
    ([dimension, row]) => chip(
      dimension, `${dimension} ${tail(tables[dimension][row].name, 36)}`,
      () => change({[dimension]: undefined})));
  const span = narrowing.span?.map((interval) => showMoment(narrowing.timeOf(interval), time.step));
  return span ? [chip("span", span.join(" to "), () => narrowing.chooseSpan()), ...chips] : chips;
}

function switchTheme(): void {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark"
                                    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
}

const {runs, changes} = readData(document.getElementById("data")?.textContent ?? "");
const navigation = html("nav");
const main = html("main");
const drawn = new Map < string, {
  element: HTMLElement;
  state: string
}
> ();

// Returns whether the section has anything to show.
function update(section: Section, runName: string): boolean {
  const entry =
    drawn.get(section.id) ?? {element: html("section", {id: section.id, tabindex: -1}), state: ""};
  if (!drawn.has(section.id)) main.append(entry.element);
  drawn.set(section.id, entry);
  const state = JSON.stringify([runName, main.clientWidth, section.settings.map(setting)]);
  if (state !== entry.state) {
    entry.state = state;
    entry.element.hidden = false;
    const {paddingLeft} = getComputedStyle(entry.element);
    const width = entry.element.clientWidth - 2 * parseFloat(paddingLeft);
    const children = section.draw(Math.max(width, NARROWEST));
    entry.element.replaceChildren(
      ...children.filter((child): child is Node|string => Boolean(child)));
    entry.element.hidden = children.length === 0;
  }
  return !entry.element.hidden;
}

let shownRun = "";

function draw(isFromLink: boolean): void {
  const runName = changes ? chosen("run", RUNS) : "a";
  if (runName !== shownRun) {
    drawn.clear();
    main.replaceChildren();
    shownRun = runName;
  }
  const focused = document.activeElement?.id ?? "";
  const anchor = document.getElementById(setting("at") ?? "");
  const anchorTop = anchor?.getBoundingClientRect().top ?? 0;

  const narrowing = new Narrowing(runs[runName === "b" ? 1 : 0]);
  const sections =
    changes && runName === "changes" ? sectionsOfChanges(runs, changes) : sectionsOfRun(narrowing);
  const links = sections.filter((section) => update(section, runName) && section.link)
                  .map(({id, link}) => button({id: `go-${id}`}, () => goTo(id), link));
  navigation.replaceChildren(html(
    "div", {}, html("strong", {}, "IOPro"), changes && choice("run", RUNS, runName, showRun),
    ...links, html("div", {class: "chips"}, ...drawChips(narrowing)),
    button(
      {id: "theme", "aria-label": "Switch between light and dark", title: "Light or dark"},
      switchTheme, "◐")));

  // What the reader is working on stays in place, though the sections above it change in height.
  if (isFromLink)
    document.getElementById(setting("at") ?? "")?.scrollIntoView();
  else if (anchor?.contains(document.getElementById(focused)))
    scrollBy(0, anchor.getBoundingClientRect().top - anchorTop);
  document.getElementById(focused)?.focus({preventScroll: true});
}

document.title = `${runs.map((run) => run.name).join(" → ")} · IOPro`;
document.body.append(navigation, main);
onChange(draw);
addEventListener("resize", () => draw(false));
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !(event.target instanceof HTMLInputElement)) widen();
});
draw(true);
