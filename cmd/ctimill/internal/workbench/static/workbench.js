// The pages are rendered by the server. This script sends changes to the JSON
// API and then shows the page afresh. It never turns a string into markup.
"use strict";

const $ = (id) => document.getElementById(id);
let messageTimer;

function say(text, isError = false) {
  clearTimeout(messageTimer);
  $("message").textContent = text;
  $("message").className = isError ? "error" : "";
  messageTimer = setTimeout(() => ($("message").textContent = ""), text.length * 80 + 1500);
}

async function call(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The workbench does not answer.");
  });
  if (!response.ok) {
    const body = await response.json().catch(() => ({}));
    throw new Error(body.error ?? response.statusText);
  }
  return response;
}

// refresh replaces the page's content, and keeps the reader's place in it.
async function refresh() {
  const html = await (await call(location.href)).text();
  const main = $("main");
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("main");
  const panes = () => [document.scrollingElement, ...main.querySelectorAll(".findings, .source")];
  const offsets = panes().map((pane) => pane.scrollTop);
  const open = [...main.querySelectorAll("details[id][open]")].map((details) => details.id);
  const focused = document.activeElement.id;
  const buttons = () => [...main.querySelectorAll("button")].filter((button) => button.checkVisibility());
  const position = buttons().indexOf(document.activeElement);

  for (const kept of main.querySelectorAll("[data-keep]")) fresh.querySelector("#" + kept.id)?.replaceWith(kept);
  main.replaceChildren(...fresh.childNodes);
  for (const id of open) $(id)?.setAttribute("open", "");
  panes().forEach((pane, i) => (pane.scrollTop = offsets[i]));
  // Where a row went out of sight, the one that took its place gets the focus.
  const same = focused && $(focused);
  (same && same.checkVisibility() ? same : buttons()[position])?.focus({ preventScroll: true });
}

// send makes the request that a button or a form describes in its data attributes.
async function send(element, fields) {
  const { method, url, body, then, confirm: question } = element.dataset;
  if (question && !confirm(question)) return;
  await call(url, {
    method,
    headers: { "Content-Type": "application/json" },
    body: method === "DELETE" ? null : JSON.stringify({ ...JSON.parse(body ?? "{}"), ...fields }),
  });
  if (then) return location.assign(then);
  await refresh();
  say("Saved.");
}

async function download(form) {
  say("Exporting…");
  const response = await call(form.action + "?" + new URLSearchParams(new FormData(form)));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = response.headers.get("Content-Disposition").split('"')[1];
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  form.closest("details").open = false;
  say(response.headers.get("Ctimill-Notice") ?? "Exported.");
}

// post sends a file with XMLHttpRequest, which unlike fetch tells its progress.
function post(file, bar) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", "/api/uploads?name=" + encodeURIComponent(file.name));
    request.responseType = "json";
    request.upload.onprogress = (event) => (bar.value = event.loaded / event.total);
    request.onload = () => (request.status === 202 ? resolve(request.response) : reject(new Error(request.response?.error ?? request.statusText)));
    request.onerror = () => reject(new Error("could not be sent"));
    request.send(file);
  });
}

const outcomes = { added: "added", unchanged: "already in the store", reanalyzed: "analysed again", replaced: "replaces an older version" };
const stages = { waiting: "waiting", reading: "reading the document", analyzing: "finding indicators and techniques" };
let uploads = Promise.resolve();
let unfinished = 0;

function upload(file) {
  const [item, name, bar, state] = ["li", "a", "progress", "span"].map((tag) => document.createElement(tag));
  name.textContent = file.name;
  state.textContent = stages.waiting;
  bar.value = 0;
  item.append(name, bar, state);
  $("uploads").append(item);
  unfinished++;
  uploads = uploads.then(async () => {
    try {
      state.textContent = "sending";
      let job = await post(file, bar);
      bar.removeAttribute("value");
      while (job.state in stages) {
        state.textContent = stages[job.state];
        await new Promise((resolve) => setTimeout(resolve, 150));
        job = await (await call("/api/uploads/" + job.id)).json();
      }
      if (job.error) throw new Error(job.error);
      name.href = "/reports/" + job.report;
      state.textContent = outcomes[job.status];
      await refresh();
      item.className = "done";
    } catch (error) {
      state.textContent = error.message;
      item.className = "failed";
    }
    bar.remove();
    unfinished--;
  });
}

const report = (error) => say(error.message, true);

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-url]");
  if (button) send(button).catch(report);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if ("download" in form.dataset) download(form).catch(report);
  else if (form.dataset.url) send(form, Object.fromEntries(new FormData(form))).catch(report);
  else return;
  event.preventDefault();
});

document.addEventListener("change", (event) => {
  if (event.target.id !== "files") return;
  [...event.target.files].forEach(upload);
  event.target.value = "";
});

// A dropped file that the page did not take would be opened by the browser.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type !== "drop") return;
    if ($("uploads")) [...event.dataTransfer.files].forEach(upload);
    else say("Drop files on the Reports page.", true);
  });
}

window.addEventListener("beforeunload", (event) => {
  if (unfinished > 1) event.preventDefault();
});

document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  if ($("evidence") && !selection.isCollapsed && selection.anchorNode?.parentElement?.closest(".prose")) {
    $("evidence").value = selection.toString();
  }
});

// The link whose shared values are on show stands out.
let lastLink;
window.addEventListener("hashchange", (event) => {
  const hash = new URL(event.newURL).hash; // location may have moved on already
  for (const link of document.querySelectorAll(".diagram svg a")) {
    const chosen = link.getAttribute("href") === hash;
    link.classList.toggle("chosen", chosen);
    if (chosen) lastLink = link;
  }
  if (hash === "#closed") lastLink?.focus();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, select") && $("search")) {
    event.preventDefault();
    $("search").select();
  } else if (event.key === "Escape") {
    document.querySelector(".shared:target .close")?.click();
    document.querySelector(".menu[open]")?.removeAttribute("open");
  }
});
