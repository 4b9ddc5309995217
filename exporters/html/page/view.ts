// What the reader has chosen. All of it is in the address, so a link reopens the same view.
import {Cell, Dimension, dimensions, OTHER, Rows, Run} from "./data";

export type Setting =|Dimension|"run"|"from"|"to"|"direction"|"table"|"sort"|"search"|"rows"|"call"|
  "calls"|"measure"|"frame"|"at";
type Changes = Partial<Record<Setting, string|number|undefined>>;

let settings = new URLSearchParams(location.hash.slice(1));
let redraw: (isFromLink: boolean) => void;

export function setting(name: Setting): string|undefined {
  return settings.get(name) ?? undefined;
}

// The option that a setting names, or else the first.
export function chosen<T extends string>(name: Setting, options: [T, string][]): T {
  return (options.find(([value]) => value === setting(name)) ?? options[0])[0];
}

function address(changes: Changes): string {
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined)
      settings.delete(name);
    else
      settings.set(name, String(value));
  }
  return `#${settings}`;
}

export function change(changes: Changes): void {
  history.pushState(null, "", address(changes));
  redraw(false);
}

// For a change that is drawn already.
export function remember(changes: Changes): void {
  history.replaceState(null, "", address(changes));
}

// Rows and calls of one run mean nothing in another.
export function showRun(run: string): void {
  settings = new URLSearchParams();
  change({run});
}

export function onChange(listener: typeof redraw): void {
  redraw = listener;
  addEventListener("hashchange", () => {
    settings = new URLSearchParams(location.hash.slice(1));
    redraw(true);
  });
}

export function togglePick(dimension: Dimension, row: number, at: string): void {
  change({[dimension]: setting(dimension) === String(row) ? undefined : row, at});
}

// The part of a run that the reader has narrowed the page to.
export class Narrowing {
  readonly picks: [Dimension, number][];
  // The first interval, and the one after the last.
  readonly span?: [number, number];

  constructor(readonly run: Run) {
    this.picks =
      dimensions
        .map((dimension): [Dimension, number] => [dimension, Number(setting(dimension) ?? OTHER)])
        .filter(([dimension, row]) => run.tables[dimension][row] !== undefined);
    const {start, step, dirty} = run.time;
    const [from, to] = [setting("from"), setting("to")].map(
      (seconds) =>
        Math.min(Math.max(Math.round((Number(seconds) * 1e9 - start) / step), 0), dirty.length));
    if (from < to) this.span = [from, to];
  }

  timeOf(interval: number): number {
    return this.run.time.start + interval * this.run.time.step;
  }

  chooseSpan(span?: number[]): void {
    const [from, to] = (span ?? []).map((interval) => this.timeOf(interval) / 1e9);
    change({from, to, at: "when"});
  }

  picked(dimension: Dimension): number|undefined {
    return this.picks.find((pick) => pick[0] === dimension)?.[1];
  }

  // A process or a folder stands for all that is under it too.
  isPicked(rows: Rows, ignored?: Dimension): boolean {
    return this.picks.every(([dimension, wanted]) => {
      let row = rows[dimension];
      while (row !== wanted && row !== OTHER) row = this.run.tables[dimension][row].parent;
      return row === wanted || dimension === ignored;
    });
  }

  cellsAtAnyTime(): Cell[] {
    return this.run.cells.filter((cell) => this.isPicked(cell.rows));
  }

  cells(ignored?: Dimension): Cell[] {
    const [from, to] = this.span ?? [0, Infinity];
    return this.run.cells.filter(
      (cell) => cell.interval >= from && cell.interval < to && this.isPicked(cell.rows, ignored));
  }
}
