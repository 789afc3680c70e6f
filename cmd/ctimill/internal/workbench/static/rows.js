// Rows that take a verdict: the cursor, its keys, and the buttons. A row stays
// where it is, whatever becomes of it.
import { $, all, on, onKeys, undoLast } from "./core.js";

export const panel = () => document.querySelector("[data-rows]:not([hidden])");
export const rows = () => (panel() ? all(".row", panel()) : []);
export const cursor = () => $(panel()?.dataset.cursor);
export const nameOf = (row) => row.querySelector(".words").textContent.replace(/\s+/g, " ").trim();
export const verbs = { accepted: "Accepted", rejected: "Rejected", pending: "Withdrew the verdict on" };

export function markCursor() {
  for (const row of rows()) row.classList.toggle("current", row === cursor());
}

export function moveTo(row) {
  if (!row) return;
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
  row.dispatchEvent(new Event("reach", { bubbles: true }));
}

on("focusin", ".row", (row) => {
  row.closest("[data-rows]").dataset.cursor = row.id;
  markCursor();
});

// showDecision presses a row's buttons, without waiting for the server.
export function showDecision(row, decision) {
  row.dataset.decision = decision;
  for (const button of all(".verdict [aria-pressed]", row)) button.ariaPressed = button.value === decision;
}

// offsetOf returns where the page behind a link of the pager starts. Rows that
// verdicts took out of the list no longer count.
export function offsetOf(link) {
  const { offset, limit } = link.parentElement.dataset;
  return link.rel === "prev" ? Math.max(0, offset - limit) : Number(offset) + rows().filter((row) => !("left" in row.dataset)).length;
}

function step(by) {
  const list = rows();
  const firstInSight = () => list.find((row) => row.getBoundingClientRect().top > 0);
  const next = cursor() ? list[list.indexOf(cursor()) + by] : firstInSight();
  if (next) moveTo(next);
  else panel()?.querySelector(`.pager [rel=${by > 0 ? "next" : "prev"}][href]`)?.click();
}

// watchRows calls decide with a row and a decision.
export function watchRows(decide) {
  const byKey = (decision) => () => {
    if (cursor() && cursor().dataset.decision !== decision && !document.body.matches(".read-only")) return decide(cursor(), decision);
  };
  onKeys({ j: () => step(1), k: () => step(-1), a: byKey("accepted"), r: byKey("rejected"), w: byKey("pending"), u: undoLast });
  on("click", ".row .verdict [aria-pressed]", (button) => decide(button.closest(".row"), button.ariaPressed === "true" ? "pending" : button.value));
}
