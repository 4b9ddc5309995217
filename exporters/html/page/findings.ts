// The first screen: what the trace is, and what stands out in it.
import {Run} from "./data";
import {button, Child, html} from "./dom";
import {sentencesOf} from "./sheet";
import {change} from "./view";

// No line ends between a number and its unit.
function keepingUnits(sentence: string): Child[] {
  const parts = sentence.split(/([\d.]+ (?:[KMGT]iB|[num]?s)\b)/);
  return parts.map((part, index) => index % 2 === 0 ? part : html("b", {}, part));
}

export function card(label: string, figure: string, detail: string): Child[] {
  return [
    html("span", {class: "label"}, label),
    html("strong", {title: figure}, figure),
    html("span", {class: "detail"}, ...keepingUnits(detail)),
  ];
}

export function goTo(section: string): void {
  change({at: section});
  const element = document.getElementById(section);
  element?.focus({preventScroll: true});
  element?.scrollIntoView();
}

export function drawFindings(run: Run): Child[] {
  const [identity, ...health] = sentencesOf(run.sheets.heading);
  const size = identity.startsWith(run.name) ? identity.slice(run.name.length + 2) : identity;
  const about = [size, run.host, run.kernel && `Linux ${run.kernel}`].filter(Boolean).join(" · ");
  const cards = run.findings.map(({label, figure, sentence, section}, index) => {
    const attributes = {
      id: `finding-${index}`,
      class: sentence.length > 160 ? "card wide" : "card"
    };
    return button(attributes, () => goTo(section), ...card(label, figure, sentence));
  });
  if (run.complete && !run.hasCauses) health.unshift("Complete.");
  const isEmpty = run.total.calls + run.total.requests === 0;
  return [
    html("div", {class: "title"}, html("h1", {}, run.name), html("p", {}, about)),
    html("p", {id: "health", class: run.complete ? "complete" : "incomplete"}, health.join(" ")),
    isEmpty &&
      html("p", {class: "nothing"}, "There is no I/O to show: no call and no disk request."),
    cards.length > 0 && html("div", {class: "cards"}, ...cards),
  ];
}
