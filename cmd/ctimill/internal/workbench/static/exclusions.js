// Adds and withdraws standing exclusions. A withdrawn one keeps its row until the list is shown anew.
import { $, all, call, closeMenu, did, fields, inTurn, load, on, onKeys, say, undoLast } from "./core.js";

const put = (entry) => call("/api/exclusions", "PUT", entry);
const remove = (value) => call("/api/exclusions?value=" + encodeURIComponent(value), "DELETE");
const entryOf = (row) => ({ value: row.dataset.value, note: row.dataset.note });
const nameOf = (row) => row.querySelector("code").textContent;
const showEffects = () => $("effects") && load("effects");
const showAll = () => Promise.all([load("exclusions"), showEffects()]);
const covering = async (value) => (await (await call("/api/exclusions?value=" + encodeURIComponent(value))).json()).exclusions;

on("submit", "#add-exclusion", (form) => inTurn(async () => {
  const entry = fields(form);
  const before = await covering(entry.value ?? "");
  await put(entry);
  form.reset();
  closeMenu(form.closest(".menu"));
  await showAll();
  const changed = (await covering(entry.value)).find((now) => !before.some((old) => old.value === now.value && old.note === now.note));
  const row = all(".exclusion").find((row) => row.dataset.value === changed?.value);
  if (!row) return say("That is excluded already.");
  const [name, old] = [nameOf(row), before.find((old) => old.value === changed.value)];
  did(old ? `Changed the note on ${name}.` : `Excluded ${name}. ${row.querySelector(".covers").innerText}`, async () => {
    await remove(changed.value);
    if (old) await put({ value: old.value, note: old.note });
    await showAll();
    say(`Undid the change to ${name}.`);
  });
}));

async function setWithdrawn(row, withdrawn) {
  await (withdrawn ? remove(row.dataset.value) : put(entryOf(row)));
  row.classList.toggle("gone", withdrawn);
  row.querySelector("button").textContent = withdrawn ? "Restore" : "Withdraw";
  await (row.isConnected ? showEffects() : showAll());
  return `${withdrawn ? "Withdrew" : "Restored"} the exclusion of ${nameOf(row)}.`;
}

on("click", ".exclusion button", (button) => {
  const row = button.closest("li");
  const withdrawn = !row.classList.contains("gone");
  return inTurn(async () => did(await setWithdrawn(row, withdrawn), async () => say(await setWithdrawn(row, !withdrawn))));
});

onKeys({ u: undoLast });
