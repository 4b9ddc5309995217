// The types of the parts of D3 that the page uses, which Debian's packages lack.

declare module "d3-selection" {
  export interface Selection {
    call(apply: (selection: Selection) => void): this;
  }
  export function select(element: Element): Selection;
  export const event: {sourceEvent: Event|null};
}

declare module "d3-scale" {
  export interface Scale {
    (value: number): number;
    invert(position: number): number;
    domain(ends: number[]): this;
    range(): number[];
    range(ends: number[]): this;
    clamp(isOn: boolean): this;
    copy(): this;
    ticks(count: number): number[];
  }
  export function scaleLinear(): Scale;
}

declare module "d3-axis" {
import {Scale} from "d3-scale";
import {Selection} from "d3-selection";
  interface Axis {
    (selection: Selection): void;
    tickValues(values: number[]): this;
    tickFormat(show: (value: number) => string): this;
    tickSize(length: number): this;
    tickPadding(distance: number): this;
  }
  export function axisLeft(scale: Scale): Axis;
  export function axisBottom(scale: Scale): Axis;
}

declare module "d3-brush" {
import {Selection} from "d3-selection";
  interface Brush {
    (selection: Selection): void;
    extent(corners: number[][]): this;
    on(type: "end", listener: () => void): this;
    move(selection: Selection, edges: number[]): void;
  }
  export function brushX(): Brush;
  export function brushSelection(element: Element): number[]|null;
}

declare module "d3-shape" {
  interface Area<Point> {
    (points: Point[]): string;
    curve(curve: typeof curveStepAfter): this;
    x(of: (point: Point, index: number) => number): this;
    y0(of: (point: Point) => number): this;
    y1(of: (point: Point) => number): this;
  }
  interface Stack<Point, Key> {
    (points: Point[]): [number, number][][];
    keys(keys: Key[]): this;
    value(of: (point: Point, key: Key) => number): this;
  }
  export const curveStepAfter: unique symbol;
  export function area<Point>(): Area<Point>;
  export function stack<Point, Key>(): Stack<Point, Key>;
}

declare module "d3-hierarchy" {
  // partition() sets x0 and x1, from 0 to 1.
  export interface HierarchyNode<Datum> {
    data: Datum;
    depth: number;
    x0: number;
    x1: number;
    sum(own: (datum: Datum) => number): this;
    sort(compare: (a: this, b: this) => number): this;
    ancestors(): this[];
    descendants(): this[];
  }
  export function hierarchy<Datum>(root: Datum): HierarchyNode<Datum>;
  export function partition<Datum>(): (root: HierarchyNode<Datum>) => HierarchyNode<Datum>;
}

declare module "d3-sankey" {
  // The layout sets all of these but a link's ends and value.
  export interface SankeyNode {
    depth: number;
    value: number;
    x0: number;
    x1: number;
    y0: number;
    y1: number;
  }
  export interface SankeyLink<Node> {
    source: Node;
    target: Node;
    value: number;
    width: number;
  }
  interface Sankey<Node, Link> {
    (graph: {nodes: Node[]; links: Link[]}): void;
    nodePadding(distance: number): this;
    extent(corners: number[][]): this;
  }
  export function sankey<Node, Link>(): Sankey<Node, Link>;
  export function sankeyLinkHorizontal<Link>(): (link: Link) => string;
}
