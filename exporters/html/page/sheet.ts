// Draws sentences and tables that iopro has worded already.
import {Run, Sheet, SheetTable} from "./data";
import {Child, html} from "./dom";

export function scrolling(content: Element): HTMLElement {
  return html("div", {class: "scrolls"}, content);
}

// `extra` gives each row one more cell.
export function drawTable(table: SheetTable, extra?: (row: number) => Child): HTMLElement {
  const align = (column: number) => (table.columns[column].numeric ? "number" : "text");
  const headings = table.columns.map((column, i) => html("th", {class: align(i)}, column.heading));
  const rows = table.rows.map(
    (row, index) => html(
      "tr", {}, ...row.map(([words], i) => html("td", {class: align(i)}, words)),
      extra && html("td", {class: "bars"}, extra(index))));
  return scrolling(html(
    "table", {"data-key": table.key}, table.title !== "" && html("caption", {}, table.title),
    html("thead", {}, html("tr", {}, ...headings, extra && html("td"))),
    html("tbody", {}, ...rows)));
}

export function drawSheet(
  sheet: Sheet, draw: (table: SheetTable) => HTMLElement = drawTable): HTMLElement {
  const items = sheet.map((item) => (typeof item === "string" ? html("p", {}, item) : draw(item)));
  return html("div", {class: "sheet"}, ...items);
}

export function tablesOf(sheet: Sheet): SheetTable[] {
  return sheet.filter((item): item is SheetTable => typeof item !== "string");
}

export function sentencesOf(sheet: Sheet): string[] {
  return sheet.filter((item): item is string => typeof item === "string");
}

// A part of `iopro report`, which no narrowing changes. It is closed at first.
export function closedSheet(title: string, sheet: Sheet): Child {
  const summary = html("summary", {}, title, html("small", {}, "whole run"));
  return tablesOf(sheet).length > 0 && html("details", {}, summary, drawSheet(sheet));
}

export function foldingNote(run: Run): Child {
  const note = "This trace is large, so small amounts here are counted under a folder or under " +
    "“other”. A single name's figure may be too low.";
  return run.folded && html("p", {class: "note"}, note);
}
