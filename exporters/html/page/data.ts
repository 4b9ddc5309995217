// The JSON that iopro writes into the page. Sizes are bytes, and times nanoseconds.

// The words that a terminal shows, and the number behind them if there is one.
export type Value = [string, number?];

export interface SheetTable {
  key: string;
  title: string;
  columns: {key: string; heading: string; numeric: boolean}[];
  rows: Value[][];
}

// Sentences and tables, as `report`, `explain` or `diff` has them.
export type Sheet = (string|SheetTable)[];

export const dimensions = ["program", "process", "cgroup", "file", "folder", "disk"] as const;
export type Dimension = typeof dimensions[number];

// A row of each dimension's table, or OTHER for what that table has no room for.
export type Rows = Record<Dimension, number>;
export const OTHER = -1;

export interface Row {
  name: string;
  parent: number;
  usage: number[];  // over the whole run, with all that is under it
}

export interface SlowEntry {
  id: number;
  start: number;
  duration: number;
  time: number;  // on storage
  type: string;
  who: string;
  what: string;
  verdict: string;
  rows: number[];
  sheet: Sheet;
}

export type Frame = [depth: number, name: string, bytes: number, time: number];

interface StoredRun {
  name: string;
  host: string;
  kernel: string;
  hasCauses: boolean;
  complete: boolean;
  folded: boolean;
  exactPrograms: number;  // how many of the first programs keep all their cells, even if folded
  slowAreCalls: boolean;
  findings: {label: string; figure: string; sentence: string; section: string}[];
  tables: Record<Dimension, [name: string, parent: number, usage: number[]][]>;
  time: {
    start: number; step: number; dirty: number[];  // one for each interval
    marks: {time: number; text: string}[];
    gaps: {start: number; end: number | null; reason: string}[];
  };
  sheets: Record<"heading"|"totals"|"layers"|"delays"|"devices", Sheet>;
  slowest: SlowEntry[];
  frames: Frame[];
}

export const classes = ["data", "journal", "metadata", "other"] as const;
export type Direction = "read"|"written";

export interface Flow {
  program: number;
  classes: number[];
}

export interface Sums extends Record<Direction, Flow> {
  calls: number;
  callTime: number;
  requests: number;
  flushes: number;
}

// counts[i] times lie from 2^(lowest + i - 1) up to 2^(lowest + i).
export interface Powers {
  lowest: number;
  counts: number[];
}

// What one owner did to one file in one interval.
export interface Cell extends Sums {
  interval: number;
  rows: Rows;
  issued: number;
  depthSum: number;
  deepest: number;
  callTimes: Powers;
  requestTimes: Powers;
}

export interface Run extends Omit<StoredRun, "tables"> {
  tables: Record<Dimension, Row[]>;
  cells: Cell[];
  total: Sums;
}

class Reader {
  private position = 0;
  constructor(private readonly numbers: number[]) {}

  done(): boolean {
    return this.position >= this.numbers.length;
  }
  next(): number {
    return this.numbers[this.position++] ?? 0;
  }
  take(count: number): number[] {
    return this.numbers.slice(this.position, (this.position += count));
  }
  flow(): Flow {
    return {program: this.next(), classes: classes.map(() => this.next())};
  }
  sums(): Sums {
    return {
      calls: this.next(),
      callTime: this.next(),
      read: this.flow(),
      written: this.flow(),
      requests: this.next(),
      flushes: this.next(),
    };
  }
  powers(): Powers {
    const length = this.next();
    return {lowest: length > 0 ? this.next() : 0, counts: this.take(length)};
  }
}

// Numbers that are missing at the end are 0.
export function readSums(numbers: number[] = []): Sums {
  return new Reader(numbers).sums();
}

export function readRows([program, process, cgroup, file, folder, disk]: number[]): Rows {
  return {program, process, cgroup, file, folder, disk};
}

function readCells(numbers: number[]): Cell[] {
  const cells: Cell[] = [];
  for (const reader = new Reader(numbers); !reader.done();) {
    const place = {interval: reader.next(), rows: readRows(reader.take(dimensions.length))};
    cells.push(Object.assign(reader.sums(), place, {
      issued: reader.next(),
      depthSum: reader.next(),
      deepest: reader.next(),
      callTimes: reader.powers(),
      requestTimes: reader.powers(),
    }));
  }
  return cells;
}

export function diskBytes({classes: [data, journal, metadata, other]}: Flow): number {
  return data + journal + metadata + other;
}

function addFlow(sum: Flow, more: Flow, sign: number): void {
  sum.program += sign * more.program;
  for (let i = 0; i < classes.length; i++) sum.classes[i] += sign * more.classes[i];
}

export function addSums(sum: Sums, more: Sums, sign = 1): Sums {
  sum.calls += sign * more.calls;
  sum.callTime += sign * more.callTime;
  sum.requests += sign * more.requests;
  sum.flushes += sign * more.flushes;
  addFlow(sum.read, more.read, sign);
  addFlow(sum.written, more.written, sign);
  return sum;
}

export function totalOf(parts: Sums[]): Sums {
  return parts.reduce((sum, part) => addSums(sum, part), readSums());
}

// With two runs, `changes` is what `iopro diff` says of them.
export function readData(json: string): {runs: Run[]; changes?: Sheet} {
  const data = JSON.parse(json) as {runs: [StoredRun, number[]][], changes: Sheet | null};
  const runs = data.runs.map(([run, numbers]) => {
    const tables = {} as Run["tables"];
    for (const dimension of dimensions) {
      tables[dimension] =
        run.tables[dimension].map(([name, parent, usage]) => ({name, parent, usage}));
    }
    const cells = readCells(numbers);
    return {...run, tables, cells, total: totalOf(cells)};
  });
  return {runs, changes: data.changes ?? undefined};
}
