// Back and Reload return to where the reader was: the browser itself restores
// neither the panes of a page, nor what was open, nor the focus.
import { $, all } from "./core.js";

if (!history.state?.entry) history.replaceState({ entry: String(Math.random()) }, "");
const key = "place " + history.state.entry;
const links = (root) => all("a[href]", root);

// earlier is the place at which this page was left, or null if it is new.
export const earlier = JSON.parse(sessionStorage.getItem(key));

addEventListener("pagehide", () => {
  const focused = document.activeElement;
  const holder = focused.closest("[id]");
  sessionStorage.setItem(key, JSON.stringify({
    open: all("details[id][open]:not(.menu)").map((details) => details.id),
    shown: all(".shown[id]:not(#toast)").map((element) => element.id),
    panes: Object.fromEntries(all("#findings, #reader").map((pane) => [pane.id, pane.scrollTop])),
    page: scrollY,
    focus: holder && { id: holder.id, link: links(holder).indexOf(focused) },
  }));
});

export function restore() {
  for (const id of earlier.open) $(id)?.setAttribute("open", "");
  for (const id of earlier.shown) $(id)?.classList.add("shown");
  const holder = $(earlier.focus?.id);
  if (holder) (links(holder)[earlier.focus.link] ?? holder).focus({ preventScroll: true });
  for (const [id, top] of Object.entries(earlier.panes)) $(id)?.scrollTo(0, top);
  scrollTo(0, earlier.page);
}

if (earlier) restore();
