// Decides on suggested knowledge.
import { $, call, did, inTurn, on, say } from "./core.js";
import { nameOf, offsetOf, panel, showDecision, verbs, watchRows } from "./rows.js";

async function send(row, decision) {
  const { source, relation, target } = row.dataset;
  await call("/api/suggestions", "PUT", { source, relation, target, decision });
  showDecision(row, decision);
  const [hadLeft, hasLeft] = ["left" in row.dataset, row.toggleAttribute("data-left", decision !== panel().dataset.decision)];
  $("total").textContent -= hasLeft - hadLeft;
}

watchRows((row, decision) => inTurn(async () => {
  const before = row.dataset.decision;
  await send(row, decision);
  did(`${verbs[decision]} “${nameOf(row)}”.`, async () => {
    await send(row, before);
    say(`Undid the verdict on “${nameOf(row)}”.`);
  });
}));

on("click", ".pager a[href]", async (link, event) => {
  event.preventDefault();
  const url = new URL(link.href);
  url.searchParams.set("offset", await inTurn(() => offsetOf(link)));
  location.assign(url);
});
