// Makes elements. Strings become text nodes, so no name in a trace is ever read as markup.

export type Child = Node|string|false|undefined;
type Attributes = Record<string, string|number|boolean|undefined>;

function fill<T extends Element>(element: T, attributes: Attributes, children: Child[]): T {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  for (const child of children)
    if (child) element.append(child);
  return element;
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag, attributes: Attributes = {}, ...children: Child[]): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag, attributes: Attributes = {}, ...children: Child[]): SVGElementTagNameMap[Tag] {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Its `id` lets it keep the keyboard's focus when its section is drawn again.
export function button(
  attributes: Attributes&{id: string}, onClick: () => void,
  ...children: Child[]): HTMLButtonElement {
  const element = html("button", {type: "button", ...attributes}, ...children);
  element.addEventListener("click", onClick);
  return element;
}

// Buttons of which one is pressed. `options` has each one's value and label.
export function choice<T extends string>(
  name: string, options: [T, string][], chosen: T, onChoose: (value: T) => void): HTMLElement {
  const buttons = options.map(
    ([value, label]) => button(
      {id: `${name}-${value}`, "aria-pressed": value === chosen}, () => onChoose(value), label));
  return html("div", {class: "choice", role: "group"}, ...buttons);
}

// Places an element from `start` to `start + length`, which are fractions of its parent's width.
export function placed<T extends HTMLElement>(element: T, start: number, length: number): T {
  element.style.left = `${100 * start}%`;
  element.style.width = `${100 * length}%`;
  return element;
}

export function bar(colour: string, start: number, length: number): HTMLElement {
  const filled = length > 0 && placed(html("span", {class: colour}), start, length);
  return html("span", {class: "bar"}, filled);
}

export function heading(title: string, hint: string, ...controls: Child[]): HTMLElement {
  return html("header", {}, html("h2", {}, title), html("p", {}, hint), ...controls);
}

export const COLOURS = 7;

// The class that colours a program. The busiest have a colour each, and the rest are grey.
export function colourOf(program: number): string {
  return program >= 0 && program < COLOURS ? `colour-${program}` : "colour-other";
}

export function swatch(colour: string): HTMLElement {
  return html("span", {class: `swatch ${colour}`});
}

// Keeps the end, which in a path says most.
export function tail(text: string, length: number): string {
  const characters = [...text];
  return characters.length <= length ? text : `…${characters.slice(1 - length).join("")}`;
}
