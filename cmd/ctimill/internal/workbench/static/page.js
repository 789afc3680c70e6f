// What all pages do: search, menus, downloads, and keeping the reader's place.
import { $, all, call, closeMenu, load, on, onKeys, say, setParameters } from "./core.js";
import "./place.js";

// The second click of a double click would take back what the first one did.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
  for (const menu of all(".menu[open]")) if (!menu.contains(event.target)) menu.open = false;
}, true);

onKeys({ "/": () => $("search")?.select() });
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenu(document.querySelector(".menu[open]")));

on("click", "#dismiss", () => say(""));

on("click", "[data-copy]", async (button) => {
  if (!navigator.clipboard) throw new Error("The browser copies only on localhost or over HTTPS.");
  await navigator.clipboard.writeText(button.dataset.copy);
  say("Copied " + button.dataset.copy);
});

// A page with several lists turns each in place. A report's page has its own way.
on("click", '.sheet .pager:not([data-list=""]) a[href]', async (link, event) => {
  event.preventDefault();
  const { list } = link.parentElement.dataset;
  setParameters({ [list + ".offset"]: new URL(link.href).searchParams.get(list + ".offset") });
  await load("lists", {}, (element) => element.id === "list-" + list);
  const section = $("list-" + list);
  (section.querySelector(`.pager [rel=${link.rel}][href]`) ?? section.querySelector(".pager [href]"))?.focus({ preventScroll: true });
  if (section.getBoundingClientRect().top < 0) section.scrollIntoView();
});

on("submit", "form[data-download]", async (form) => {
  say("Exporting…");
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value.trim()));
  // The server names a parameter in quotes, which here is a field with a label.
  const reword = (text) => text.replace(/"([a-z-]+)"/g, (quoted, name) => {
    const label = form.elements[name]?.closest("label")?.querySelector("span");
    return label ? `“${label.textContent}”` : quoted;
  });
  const response = await call(`${form.action}?${query}`).catch((error) => {
    error.message = reword(error.message);
    throw error;
  });
  const notices = reword(response.headers.get("Ctimill-Notice") ?? "");
  if (response.headers.has("Ctimill-Empty")) throw new Error(`There is nothing to export${notices && ": " + notices}.`);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = response.headers.get("Content-Disposition").split('"')[1];
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  closeMenu(form.closest(".menu"));
  say(`Exported ${link.download}${notices && ": " + notices}.`);
});

// A dropped file that the page did not take would be opened by the browser.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop" && !$("uploads")) say("Drop files on the Reports page.", { error: true });
  });
}

// The server never sees the place in the page that a link named.
if ($("sign-in") && location.hash) $("sign-in").elements.next.value += location.hash;

// Paper cannot be unfolded.
addEventListener("beforeprint", () => all(":is(.matrix, .folded) details").forEach((details) => (details.open = true)));
