// The text beside the findings: going to a place, finding words, and selecting them.
// A span is [start, end] in bytes of the report's text.
import { $, all, call, on, partURL, setParameters, swap } from "./core.js";

export const parseSpan = (text) => text.split("-").map(Number);
const spanOf = (run) => parseSpan(run.dataset.span);
const runs = () => all("[data-span]", $("text"));
const painted = { place: null, selection: null };

function rangeOf([start, end]) {
  const touched = runs().filter((run) => spanOf(run)[0] < end && start < spanOf(run)[1]);
  if (!touched.length) return null;
  const position = (run, at) => {
    const [from, to] = spanOf(run);
    const bytes = new TextEncoder().encode(run.textContent);
    return at >= to ? run.textContent.length : new TextDecoder().decode(bytes.subarray(0, Math.max(0, at - from))).length;
  };
  const range = new Range();
  range.setStart(touched[0].firstChild, position(touched[0], start));
  range.setEnd(touched.at(-1).firstChild, position(touched.at(-1), end));
  return range;
}

// paint marks the place that was gone to, or the selection, which so outlasts a click into a form.
export function paint(name, span) {
  painted[name] = span;
  const range = span && rangeOf(span);
  if (range) CSS.highlights?.set(name, new Highlight(range));
  else CSS.highlights?.delete(name);
  return range;
}

let latest = 0; // numbers the requests for a part of the text
let answered = 0;

// fetchText returns false if another part has been asked for meanwhile, or this one is no longer wanted.
export async function fetchText(parameters = {}, wanted = () => true) {
  const turn = ++latest;
  const html = await call(partURL("text", parameters)).then((response) => response.text()).finally(() => (answered = Math.max(answered, turn)));
  if (turn !== latest || !wanted()) return false;
  const top = $("reader").scrollTop;
  swap(html);
  $("reader").scrollTop = top;
  setParameters({ text: Number($("text").dataset.start) });
  for (const [name, span] of Object.entries(painted)) paint(name, span);
  return true;
}

let refreshTimer;

// outdateText brings the highlights up to date, once the analyst pauses.
export function outdateText() {
  const isIdle = () => !selection() && !$("reader").matches(":active");
  clearTimeout(refreshTimer);
  refreshTimer = setTimeout(async () => {
    const done = answered === latest && isIdle() && (await fetchText({}, isIdle).catch(() => true)); // the next change tells of a server that is gone
    if (!done) outdateText();
  }, 1500);
}

export const showText = () => $("source").classList.add("shown");
export const textIsShown = () => $("source").classList.contains("shown");
export const hideText = () => $("source").classList.remove("shown");

function endOfLine(at) {
  const line = runs().find((run) => at < spanOf(run)[1])?.closest("p, td, h3");
  return line ? spanOf(all("[data-span]", line).at(-1))[1] : at;
}

// goTo scrolls the text alone: the findings and the focus stay where they are.
export async function goTo(span) {
  showText();
  const { start, end } = $("text").dataset;
  if ((span[0] < Number(start) || span[0] >= Number(end)) && !(await fetchText({ text: span[0] }))) return;
  const range = paint("place", [span[0], span[1] ?? endOfLine(span[0])]);
  if (!range) return;
  const [box, pane] = [range.getBoundingClientRect(), $("reader").getBoundingClientRect()];
  if (box.top < pane.top + 20 || box.bottom > pane.bottom - pane.height / 3) $("reader").scrollTop += box.top - pane.top - pane.height / 4;
  const table = range.startContainer.parentElement.closest(".scroll");
  if (table) table.scrollLeft += box.left - pane.left - pane.width / 4;
}

// selection returns the span and the words that are selected in the text, or null.
export function selection() {
  const selected = getSelection();
  if (selected.isCollapsed || !$("text").contains(selected.anchorNode)) return null;
  const range = selected.getRangeAt(0);
  // A defanged address is longer than what it stands for.
  const byteAt = (run, node, offset, otherwise) => {
    const [from, to] = spanOf(run);
    return run.firstChild === node ? Math.min(to, from + new TextEncoder().encode(node.data.slice(0, offset)).length) : otherwise;
  };
  const spans = runs().filter((run) => range.intersectsNode(run.firstChild)).map((run) => [
    byteAt(run, range.startContainer, range.startOffset, spanOf(run)[0]), byteAt(run, range.endContainer, range.endOffset, spanOf(run)[1]),
  ]).filter(([start, end]) => start < end);
  const words = selected.toString().trim();
  return spans.length && words ? { span: [spans[0][0], spans.at(-1)[1]], words } : null;
}

let sought;

// findNext goes to the next place that has some words, and returns it like a selection.
export async function findNext(words) {
  const from = words === sought && painted.place ? painted.place[0] + 1 : $("text").dataset.start;
  sought = words;
  if (!(await fetchText({ words, text: from }))) return null;
  const { found, match } = $("text").dataset;
  $("matches").value = match ?? "not found";
  if (!found) return null;
  await goTo(parseSpan(found));
  return { span: parseSpan(found), words: rangeOf(parseSpan(found))?.toString() ?? words };
}

on("click", "[data-text]", async (button) => {
  const isLater = Number(button.dataset.text) > Number($("text").dataset.start);
  await fetchText({ text: button.dataset.text });
  $("reader").scrollTop = isLater ? 0 : $("reader").scrollHeight;
  $("reader").focus({ preventScroll: true });
});
