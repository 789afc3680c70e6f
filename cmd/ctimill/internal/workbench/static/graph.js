// The link whose shared values are on show stands out.
import { all, onKeys } from "./core.js";

let lastLink;
addEventListener("hashchange", (event) => {
  const hash = new URL(event.newURL).hash; // location may have moved on already
  for (const link of all(".diagram svg a")) {
    const chosen = link.getAttribute("href") === hash;
    link.classList.toggle("chosen", chosen);
    if (chosen) lastLink = link;
  }
  if (hash === "#closed") lastLink?.focus();
});

onKeys({ Escape: () => document.querySelector(".shared:target .close")?.click() });
