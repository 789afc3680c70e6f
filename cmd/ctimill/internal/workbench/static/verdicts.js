// Verdicts on a report: on a row, on the ticked rows, and from a form.
import { $, all, call, closeMenu, count, did, fields, inTurn, load, on, onKeys, say } from "./core.js";
import { filterOf, outdate, refresh, scroller, shown } from "./panels.js";
import { fetchText, outdateText } from "./reader.js";
import { cursor, markCursor, nameOf, panel, rows, showDecision, verbs, watchRows } from "./rows.js";

const api = document.querySelector(".report").dataset.api;

// updateRows shows some rows and the counts afresh. No row moves or shrinks.
async function updateRows(ids) {
  const heights = ids.map((id) => $(id)?.getBoundingClientRect().height);
  const anchor = (cursor() ?? rows()[0])?.id;
  let top;
  const fresh = await load("changed", { rows: ids }, () => (top = $(anchor)?.getBoundingClientRect().top, true));
  ids.forEach((id, i) => {
    if (!$(id)) return;
    if (heights[i]) $(id).style.minHeight = heights[i] + "px";
    if (fresh.includes(id)) return;
    showDecision($(id), "pending"); // it was added, and is withdrawn
    Object.assign($(id).dataset, { state: "rejected", left: "" });
    $(id).querySelector(".state").textContent = "removed";
  });
  if (top !== undefined && $(anchor)) scroller().scrollTop += $(anchor).getBoundingClientRect().top - top;
  markCursor();
}

// showChange brings the page up to date. The rows with some ids stay in their
// places; without ids, the list on show is fetched anew.
async function showChange(ids) {
  const name = shown();
  const staysPut = ids && ids.every((id) => $("panel-" + name).contains($(id)));
  outdate(name);
  await Promise.all(staysPut ? [updateRows(ids), outdateText()] : [updateRows([]), refresh(name), fetchText()]);
}

const idsShown = () => (panel() ? rows().map((row) => row.id) : null);

async function undo(id) {
  await call(`${api}/changes/${id}`, "DELETE");
  $("history-" + id)?.classList.add("gone");
}

// change posts one, says what it did, and offers to undo it.
async function change(url, body, ids, words) {
  const made = await (await call(url, "POST", body)).json();
  const text = words(made);
  did(text + ".", async () => {
    await undo(made.id);
    await showChange(ids ? idsShown() : null);
    say(`Undone: ${text[0].toLowerCase()}${text.slice(1)}.`);
  });
  await showChange(ids);
}

// judge gives some rows the same verdict.
function judge(judged, verdict, words) {
  const { subject } = judged[0].closest(".panel").dataset;
  const what = judged.length === 1 ? nameOf(judged[0]) : count(judged.length, "row");
  // A corrected name can change the row of another.
  const ids = subject === "entity" ? idsShown() : judged.map((row) => row.id);
  const verdicts = judged.map((row) => ({ subject, value: row.dataset.value, ...verdict }));
  for (const row of judged) showDecision(row, verdict.decision);
  return inTurn(() => change(api + "/changes", { verdicts }, ids, () => words?.(what) ?? `${verbs[verdict.decision]} ${what}`).catch((error) => {
    judged.forEach((row) => $(row.id) && showDecision($(row.id), row.dataset.stored));
    throw error;
  }));
}

watchRows((row, decision) => judge([row], { decision }));

on("click", '.roles [aria-pressed="false"]', (button) => judge([button.closest(".row")], { decision: "accepted", role: button.value }, (what) => `Marked ${what} as ${button.value}`));

// The ticked rows.

const ticked = () => rows().filter((row) => row.querySelector(".tick").checked);
const total = () => Number($("list-" + shown()).dataset.total);

function showTicks(matching = false) {
  if (!panel()) return;
  const [bar, n] = [panel().querySelector(".bulk"), ticked().length];
  bar.toggleAttribute("data-matching", matching);
  bar.querySelector("output").value = matching ? `All ${total().toLocaleString("en")} that match` : n ? `${n} ticked` : "Tick all";
  Object.assign(bar.querySelector(".tick-page"), { checked: n > 0 && n === rows().length, indeterminate: n > 0 && n < rows().length });
  Object.assign(bar.querySelector(".tick-matching"), { hidden: matching || n < rows().length || n >= total(), textContent: `Tick all ${total().toLocaleString("en")} that match` });
  for (const button of all(".verdict button", bar)) button.disabled = n === 0;
}

function tickAll(checked) {
  for (const row of rows()) row.querySelector(".tick").checked = checked;
  showTicks();
}

let lastTicked;
on("click", ".tick", (box, event) => {
  const [from, to] = [$(lastTicked), box.parentElement].map((row) => rows().indexOf(row));
  if (event.shiftKey && from >= 0) for (const row of rows().slice(Math.min(from, to), Math.max(from, to) + 1)) row.querySelector(".tick").checked = box.checked;
  lastTicked = box.parentElement.id;
  showTicks();
});
on("change", ".tick-page", (box) => tickAll(box.checked));
on("click", ".tick-matching", () => {
  showTicks(true);
  panel().querySelector(".tick-page").focus({ preventScroll: true });
});
on("listed", ".panel", () => showTicks());

function judgeTicked(decision) {
  const judged = ticked();
  if (!judged.length) return say("Tick some rows first, with x.");
  const matching = "matching" in panel().querySelector(".bulk").dataset;
  if (document.activeElement.closest(".bulk")) panel().querySelector(".tick-page").focus({ preventScroll: true });
  tickAll(false);
  if (!matching) return judge(judged, { decision });
  const { sort, ...filter } = filterOf(shown());
  const [url, ids] = [`${api}/findings?${new URLSearchParams({ ...filter, subject: shown() })}`, idsShown()];
  say("Working…");
  return inTurn(() => change(url, { decision }, ids, ({ verdicts }) => `${verbs[decision]} ${count(verdicts.length, "row")}`));
}

on("click", ".bulk .verdict button", (button) => judgeTicked(button.value));

// The editor of a row.

function edit(row) {
  if (!row || document.body.matches(".read-only")) return;
  const form = $("editor").querySelector("form");
  $("editor").dataset.row = row.id;
  $("edited").textContent = nameOf(row);
  showFields(form, row.closest(".panel").dataset.subject);
  for (const name of ["name", "type", "kind", "note", "words"]) form.elements[name].value = row.dataset[name] ?? "";
  form.querySelector("[role=alert]").hidden = true;
  // Enter presses the first button, which must not bring a rejected row back.
  const usual = form.querySelector(`button[value=${row.dataset.state === "rejected" && row.dataset.decision !== "accepted" ? "rejected" : "accepted"}]`);
  usual.parentElement.prepend(usual);
  for (const button of all("button", form)) button.classList.toggle("primary", button === usual);
  $("editor").showModal();
}

export function showFields(form, subject) {
  for (const set of all("fieldset[data-for]", form)) set.hidden = set.disabled = set.dataset.for !== subject;
}

on("click", ".row .edit", (button) => edit(button.closest(".row")));

on("submit", "#editor form", async (form, event) => {
  const row = $($("editor").dataset.row);
  const { words, ...corrected } = Object.fromEntries(Object.entries(fields(form)).filter(([name, value]) => value !== row.dataset[name]));
  const decision = event.submitter.value;
  $("editor").close();
  try {
    const correction = (what) => `Corrected ${what}${corrected.name ? " to " + corrected.name : ""}`;
    await judge([row], { decision, ...corrected, evidence: words && [{ text: words }] }, decision === "accepted" ? correction : undefined);
  } catch (error) {
    Object.assign(form.querySelector("[role=alert]"), { hidden: false, textContent: error.message });
    $("editor").showModal();
  }
});

// Forms that add a finding, or set the date or the marking.

// add takes the fields of a form, and the span of the selected words if there are any.
export function add(subject, { source, relation, target, words, value = `${source} ${relation} ${target}`, ...more }, span) {
  const evidence = span ? [{ start: span[0], end: span[1] }] : words && [{ text: words }];
  const said = ({ label }) => `Added ${label}${evidence ? ", with its evidence" : ""}`;
  return inTurn(() => change(api + "/changes", { verdicts: [{ ...more, subject, value, decision: "accepted", evidence }] }, null, said));
}

on("submit", ".panel form.add", async (form) => {
  const sent = fields(form);
  await add(form.dataset.subject, sent);
  if (JSON.stringify(fields(form)) === JSON.stringify(sent)) form.reset();
});

// An undo, or a withdrawal, may have changed what a menu was last set to.
on("click", "#set-date:not([open]) > summary, #set-marking:not([open]) > summary", (summary) => {
  const form = summary.nextElementSibling;
  form.elements.value.value = $("about").dataset[form.dataset.subject];
});

on("submit", ".menu form[data-subject]", async (form, event) => {
  const { subject } = form.dataset;
  const [value, decision] = [fields(form).value ?? "none", event.submitter.value || "accepted"];
  if (subject === "marking") {
    const levels = [...form.elements.value.options].map((option) => option.value);
    const now = $("about").dataset.marking;
    const loosens = decision === "accepted" && now !== "clear" && levels.indexOf(value) < levels.indexOf(now);
    if (loosens && !confirm(`This report is marked TLP:${now.toUpperCase()}. Loosen that, so that it goes into more exports?`)) return;
  }
  closeMenu(form.closest(".menu"));
  await inTurn(() => change(api + "/changes", { verdicts: [{ subject, value, decision }] }, panel() && [], ({ label }) =>
    decision === "pending" ? `Withdrew the correction of the ${subject}` : `Set the ${subject} to ${subject === "marking" && label !== "none" ? "TLP:" + label.toUpperCase() : label}`));
});

// The history.

on("click", "[data-undo]", (button) => inTurn(async () => {
  if (button.closest(".gone")) return;
  await undo(button.dataset.undo);
  button.textContent = "Undone";
  outdate();
  outdateText();
  await updateRows([]);
  say("Undone: " + button.previousElementSibling.innerText);
}));

on("click", "[data-restore]", async (button) => {
  const restored = await (await call(`${api}/versions/${button.dataset.restore}/restore`, "POST")).json();
  location.assign("/reports/" + restored.id);
});

on("click", "#remove", async () => {
  if (!confirm("Remove this report, its verdicts and its earlier versions from the store? This cannot be undone.")) return;
  say("Removing…");
  await inTurn(() => call(api, "DELETE"));
  location.replace("/");
});

onKeys({
  x: () => cursor()?.querySelector(".tick").click(),
  e: () => edit(cursor()),
  A: () => judgeTicked("accepted"),
  R: () => judgeTicked("rejected"),
  W: () => judgeTicked("pending"),
});
