// The tabs of a report's page, and the filters and pages of their lists.
import { $, all, call, fields, inTurn, load, on, onKeys, partURL, setParameters, swap } from "./core.js";
import { markCursor, moveTo, offsetOf, rows } from "./rows.js";

const offsets = new Map(); // how far each panel was scrolled when it was left

export const names = all(".tabs [data-panel]").map((tab) => tab.dataset.panel);
export const shown = () => names.find((name) => !$("panel-" + name).hidden);
export const isWide = () => getComputedStyle($("findings")).overflowY === "auto";
export const scroller = () => (isWide() ? $("findings") : document.scrollingElement);

const partOf = (name) => ("rows" in $("panel-" + name).dataset ? ["list", { list: name }] : [name, {}]);

// refresh shows a panel's list as it is now.
export async function refresh(name) {
  await load(...partOf(name));
  delete $("panel-" + name).dataset.stale;
  markCursor();
  $("panel-" + name).dispatchEvent(new Event("listed", { bubbles: true }));
}

// outdate has the panels but one fetched anew when they are next shown.
export function outdate(except) {
  for (const name of names) $("panel-" + name).toggleAttribute("data-stale", name !== except);
  $("choices").toggleAttribute("data-stale", true);
}

export async function showPanel(name) {
  const top = scroller().scrollTop;
  offsets.set(shown(), top);
  for (const tab of all(".tabs [data-panel]")) {
    tab.ariaCurrent = tab.dataset.panel === name ? "true" : null;
    $("panel-" + tab.dataset.panel).hidden = tab.dataset.panel !== name;
  }
  scroller().scrollTop = offsets.get(name) ?? Math.min(top, document.querySelector("#findings > header").offsetHeight);
  history.replaceState({ ...history.state, panel: name }, "", "#" + name);
  if ("stale" in $("panel-" + name).dataset) await inTurn(() => refresh(name));
}

export const filterOf = (name) => fields($("panel-" + name).querySelector(".filter"));

function applyFilter(name) {
  const filter = filterOf(name);
  setParameters(Object.fromEntries(["find", "show", "type", "sort", "offset"].map((key) => [`${name}.${key}`, filter[key]])));
  return inTurn(async () => {
    await refresh(name);
    toTop(name);
  });
}

// toTop brings the start of a list into sight.
function toTop(name) {
  const above = ($("panel-" + name).querySelector(".controls") ?? document.querySelector(".tabs")).getBoundingClientRect().bottom;
  scroller().scrollTop += Math.min(0, $("list-" + name).getBoundingClientRect().top - Math.max(above, 50));
}

export async function showFiltered(name, filter) {
  const form = $("panel-" + name).querySelector(".filter");
  for (const key of ["find", "show", "type"]) form.elements[key].value = filter[key] ?? "";
  await Promise.all([showPanel(name), applyFilter(name)]);
}

// reveal goes to the row that passes a test, and filters for it if it is on another page.
export async function reveal(name, find, test) {
  await showPanel(name);
  if (!rows().some(test)) await showFiltered(name, { find, show: name === "indicator" ? "all" : "" });
  moveTo(rows().find(test) ?? rows()[0]);
}

let typingTimer;
on("input", ".filter", (form, event) => {
  clearTimeout(typingTimer);
  const name = form.closest(".panel").dataset.subject;
  if (event.target.type !== "search") return applyFilter(name);
  typingTimer = setTimeout(() => form.dispatchEvent(new Event("input", { bubbles: true })), 200);
});

on("submit", ".filter", async () => {
  clearTimeout(typingTimer);
  await applyFilter(shown());
  moveTo(rows()[0]);
});

on("click", ".panel .pager a[href]", (link, event) => {
  event.preventDefault();
  const name = shown();
  return inTurn(async () => {
    if (!link.isConnected) return; // the page was turned while this waited
    setParameters({ [name + ".offset"]: name === "history" ? new URL(link.href).searchParams.get("history.offset") : offsetOf(link) });
    await refresh(name);
    toTop(name);
    moveTo(rows().at(link.rel === "prev" && event.detail === 0 ? -1 : 0));
  });
});

on("click", "#review-held", async (_, event) => {
  event.preventDefault();
  await showFiltered("indicator", { show: "held" });
  moveTo(rows()[0]);
});

// The lists of choices are long, and few visits need them.
on("focusin", "input[list]", async () => {
  if (!("stale" in $("choices").dataset)) return;
  delete $("choices").dataset.stale;
  swap(await (await call(partURL("choices"))).text());
});

// Paper shows every panel, and printing waits for no promise.
addEventListener("beforeprint", () => {
  for (const name of names.filter((name) => name !== "history" && "stale" in $("panel-" + name).dataset)) {
    const request = new XMLHttpRequest();
    request.open("GET", partURL(...partOf(name)), false);
    request.send();
    swap(request.responseText);
  }
});

onKeys({
  ...Object.fromEntries(names.map((name, i) => [i + 1, async () => {
    await showPanel(name);
    ($($("panel-" + name).dataset.cursor) ?? document.querySelector(".tabs [aria-current]")).focus({ preventScroll: true });
  }])),
  f: () => $("panel-" + shown()).querySelector(".filter [name=find]")?.select(),
});
