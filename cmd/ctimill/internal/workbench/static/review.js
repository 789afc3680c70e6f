// A report's page: joins the panels, the verdicts and the text.
import { $, complain, fields, on, onKeys } from "./core.js";
import { isWide, names, reveal, showPanel, shown } from "./panels.js";
import { earlier, restore } from "./place.js";
import { findNext, goTo, hideText, paint, parseSpan, selection, showText, textIsShown } from "./reader.js";
import { cursor, panel } from "./rows.js";
import { add, showFields } from "./verdicts.js";

// follow goes where the hash of a link says: to a panel, a technique's row or a place in the text.
function follow(hash) {
  const name = hash.slice(1);
  if (names.includes(name)) return showPanel(name);
  if (/^at\d+(-\d+)?$/.test(name)) return goTo(parseSpan(name.slice(2)));
  if (/^T\d{4}/.test(name)) return toRow("technique", name, (row) => row.dataset.value === name);
}

function toRow(subject, find, test) {
  hideText();
  return reveal(subject, find, test);
}

on("click", '.report a[href^="#"]', (link, event) => {
  event.preventDefault();
  return follow(link.hash);
});
addEventListener("hashchange", () => follow(location.hash)?.catch(complain));

// On a narrow screen the text covers all but the top, to which the row then moves.
function showInText(row) {
  if (!row?.dataset.at) return;
  const arrived = goTo(parseSpan(row.dataset.at));
  if (!isWide()) row.scrollIntoView({ block: "start" });
  return arrived;
}

on("reach", ".row", (row) => (isWide() || textIsShown()) && showInText(row));

on("click", ".prose .m-indicator", (mark) => {
  if (!getSelection().isCollapsed) return;
  return toRow("indicator", mark.textContent, (row) => row.dataset.at === mark.dataset.span || row.querySelector("code")?.textContent === mark.textContent);
});

// A drag that ends on a name selects it, and does not follow its link.
on("click", ".prose a", (_, event) => getSelection().isCollapsed || event.preventDefault());

// The offer to add a finding, under the selected words.

let picked;

function guess(words) {
  if (/^\S+$/.test(words) && /\w\[?[.:@]\]?\w|^[0-9a-f]{32,}$|^cve-/i.test(words)) return "indicator";
  if (shown() !== "indicator" && panel()) return shown();
  return words.split(/\s+/).length <= 3 && /^\S*\p{Lu}/u.test(words) ? "entity" : "technique";
}

function offer(found) {
  const [form, range] = [$("pick"), paint("selection", found?.span)];
  picked = found;
  form.hidden = !range;
  if (!range) return;
  if (!("typed" in form.dataset)) {
    form.reset();
    showFields(form, ($("pick-subject").value = guess(found.words)));
    const fill = (subject, value) => (form.querySelector(`[data-for=${subject}] [name=value]`).value = value);
    if (found.words.length < 300) for (const subject of ["indicator", "entity", "target"]) fill(subject, found.words);
    if (shown() === "technique" && cursor()) fill("technique", cursor().dataset.value);
  }
  form.style.top = range.getBoundingClientRect().bottom - $("reader").getBoundingClientRect().top + $("reader").scrollTop + 8 + "px";
  const hidden = form.getBoundingClientRect().bottom - $("reader").getBoundingClientRect().bottom;
  if (hidden > 0) $("reader").scrollTop += hidden + 12;
}

function closePick() {
  const hadFocus = $("pick").contains(document.activeElement);
  delete $("pick").dataset.typed;
  offer(null);
  getSelection().removeAllRanges();
  if (hadFocus) $("reader").focus({ preventScroll: true });
}

let pointerDown = false;
function watchSelection() {
  const found = !pointerDown && selection();
  if (found) offer(found);
}
document.addEventListener("selectionchange", watchSelection);
on("pointerdown", "#text", () => {
  pointerDown = true;
  offer(null);
});
for (const type of ["pointerup", "pointercancel"]) {
  document.addEventListener(type, () => {
    if (!pointerDown) return;
    pointerDown = false;
    watchSelection();
  });
}

on("input", "#pick", (form) => {
  form.dataset.typed = "";
  showFields(form, $("pick-subject").value);
});
on("click", "#close-pick", closePick);
on("submit", "#pick", async (form) => {
  const { subject, ...values } = fields(form);
  await add(subject, values, picked.span);
  closePick();
});

on("submit", "#find", async () => {
  offer($("words").value.trim() ? await findNext($("words").value) : null);
});

on("click", "#show-text", () => {
  showText();
  $("reader").focus({ preventScroll: true });
});

function backToRow() {
  hideText();
  if (!document.activeElement.closest(".menu, .row")) (cursor() ?? document.querySelector(".tabs [aria-current]")).focus({ preventScroll: true });
}

on("click", "#hide-text", backToRow);
on("click", "#show-keys", () => $("keys").showModal());
on("click", "dialog [data-close]", (button) => button.closest("dialog").close());

onKeys({
  t: () => showInText(cursor()),
  s: () => {
    showText();
    $("words").select();
  },
  n: () => ($("pick").hidden ? panel()?.querySelector(".add input") : $("pick-subject"))?.focus(),
  "?": () => $("keys").showModal(),
  Escape: () => ($("pick").hidden ? backToRow() : closePick()),
});

// A search hit names the place in the text, and perhaps the indicator.
async function start() {
  const hash = location.hash;
  const filtered = names.find((name) => new URLSearchParams(location.search).has(name + ".find"));
  await showPanel(history.state.panel ?? (names.includes(hash.slice(1)) ? hash.slice(1) : filtered ?? "overview"));
  if (earlier) restore();
  else await follow(hash);
  document.body.dataset.ready = "";
}

start().catch(complain);
