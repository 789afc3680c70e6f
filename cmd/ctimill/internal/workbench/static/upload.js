// Sends files one after another, each with its side file, and tells what became of them.
import { $, call, complain, count, errorOf, inTurn, load, on } from "./core.js";

const sideSuffix = ".meta.json";
const outcomes = { added: "added", unchanged: "already in the store", reanalyzed: "analysed again", replaced: "superseding an earlier version" };
const stages = { waiting: "waiting", reading: "reading the document", analyzing: "finding indicators and techniques" };

// post uses XMLHttpRequest, which unlike fetch tells its progress.
function post(form, marking, bar) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", "/api/uploads?tlp=" + encodeURIComponent(marking));
    request.responseType = "json";
    request.upload.onprogress = (event) => (bar.value = event.loaded / event.total);
    request.onload = () => (request.status === 202 ? resolve(request.response) : reject(errorOf(request.status, request.response)));
    request.onerror = () => reject(new Error("It could not be sent. A folder cannot: drop the files in it."));
    request.send(form);
  });
}

const stored = (job) => Object.values(job.statuses ?? {}).reduce((a, b) => a + b, 0);

function outcome(job) {
  const words = stored(job) + (job.failed ?? 0) > 1
    ? Object.entries(job.statuses).map(([status, n]) => `${count(n, "report")} ${outcomes[status]}`)
    : [job.replaces ? `supersedes “${job.replaces}”, which its History can restore` : outcomes[job.status]];
  if (job.tlp) words.push("TLP:" + job.tlp.toUpperCase());
  if (job.failed) words.push(`${job.failed} not read: ${job.errors.join("; ")}`);
  return words.join(" · ");
}

function upload(file, side) {
  const [item, name, bar, state] = ["li", "a", "progress", "span"].map((tag) => document.createElement(tag));
  name.textContent = file.name + (side ? " with its side file" : "");
  state.textContent = stages.waiting;
  bar.value = 0;
  item.append(name, bar, state);
  $("uploads").append(item);
  const [form, marking] = [new FormData(), $("upload-tlp")?.value ?? ""];
  form.append("password", $("upload-password")?.value ?? "");
  for (const part of side ? [side, file] : [file]) form.append("file", part, part.name);
  inTurn(async () => {
    try {
      state.textContent = "sending";
      let job = await post(form, marking, bar);
      bar.removeAttribute("value");
      while (job.state in stages) {
        state.textContent = stored(job) ? count(stored(job), "report") + " so far" : stages[job.state];
        await new Promise((resolve) => setTimeout(resolve, 150));
        job = await (await call("/api/uploads/" + job.id)).json();
      }
      if (job.error) throw new Error(job.error);
      if (stored(job) === 1) name.href = "/reports/" + job.report;
      state.textContent = outcome(job);
      await load("results").catch(complain);
      item.className = job.failed ? "failed" : "done";
    } catch (error) {
      state.textContent = error.message;
      item.className = "failed";
    }
    bar.remove();
  });
}

function uploadAll(files) {
  const byName = new Map(files.map((file) => [file.name, file]));
  for (const file of files) {
    const goesAlong = file.name.endsWith(sideSuffix) && byName.has(file.name.slice(0, -sideSuffix.length));
    if (!goesAlong) upload(file, byName.get(file.name + sideSuffix));
  }
}

on("change", "#files", (input) => {
  uploadAll([...input.files]);
  input.value = "";
});

document.addEventListener("drop", (event) => uploadAll([...event.dataTransfer.files]));
