// What every page's script needs. The server renders all markup: the script sends
// changes to the JSON API, and puts fresh parts of the page in the place of old
// ones. It never makes markup of a string of its own.

export const $ = (id) => document.getElementById(id);
export const all = (selector, root = document) => [...root.querySelectorAll(selector)];
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

let messageTimer;

// say shows a message. One that is an error, or offers an action, stays.
export function say(text, { error = false, action, run } = {}) {
  clearTimeout(messageTimer);
  $("message").textContent = text && text[0].toUpperCase() + text.slice(1);
  $("toast").className = text ? (error ? "shown error" : "shown") : "";
  Object.assign($("act"), { hidden: !action, textContent: action ?? "", onclick: run && guarded(run) });
  if (text && !error && !action) messageTimer = setTimeout(() => say(""), text.length * 80 + 3000);
}

class SignedOut extends Error {}

export function errorOf(status, body) {
  if (status === 401) return new SignedOut("You are signed out, perhaps because the workbench was restarted. Sign in, and try again.");
  return new Error(body?.error ?? `The workbench answered with status ${status}.`);
}

export function complain(error) {
  // Signing in elsewhere leaves this page as it is, with what was typed into it.
  const signIn = error instanceof SignedOut && { action: "Sign in", run: () => open(location.href) };
  say(error.message, { error: true, ...signIn });
}

const guarded = (f) => async (...args) => {
  try {
    await f(...args);
  } catch (error) {
    complain(error);
  }
};

// on handles the events of all elements, present and future, that match a selector.
export function on(type, selector, handler) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (!element || event.defaultPrevented) return;
    if (type === "submit") event.preventDefault();
    guarded(handler)(element, event);
  });
}

// onKeys handles single keys, except while the user types.
export function onKeys(handlers) {
  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("select, input:not([type=checkbox], [type=radio])") && event.key !== "Escape";
    if (typing || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]") || !Object.hasOwn(handlers, event.key)) return;
    event.preventDefault();
    if (!event.repeat || "jk".includes(event.key)) guarded(handlers[event.key])(event);
  });
}

export async function call(url, method = "GET", body) {
  const response = await fetch(url, { method, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The workbench does not answer.");
  });
  if (!response.ok) throw errorOf(response.status, await response.json().catch(() => null));
  return response;
}

let queue = Promise.resolve();
let waiting = 0;

// inTurn runs tasks in the order in which they were asked for, however fast the keys are pressed.
export function inTurn(task) {
  document.body.dataset.busy = ++waiting;
  const done = queue.then(task).finally(() => --waiting || delete document.body.dataset.busy);
  queue = done.catch(() => {});
  return done;
}

addEventListener("beforeunload", (event) => waiting > 1 && event.preventDefault());

const undoable = [];

// did says what was changed, and offers to undo it.
export function did(text, undo) {
  undoable.push(undo);
  say(text, { action: "Undo", run: undoLast });
}

export const undoLast = () => inTurn(() => (undoable.length ? undoable.pop()() : say("There is nothing more to undo here.")));

// setParameters notes the state of the page in its address, to which Back returns.
export function setParameters(changes) {
  const url = new URL(location);
  for (const [name, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  history.replaceState(history.state, "", url);
}

export function partURL(part, parameters = {}) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries({ ...parameters, part })) query.set(name, value);
  return `${location.pathname}?${query}`;
}

// load fetches a part of the page and shows it. It returns the ids of its elements.
export async function load(part, parameters, wanted) {
  return swap(await (await call(partURL(part, parameters))).text(), wanted);
}

// swap replaces elements by their ids, and keeps the focus and what is open or ticked in them.
export function swap(html, wanted = () => true) {
  const fresh = [...new DOMParser().parseFromString(html, "text/html").body.children].filter(wanted);
  const controls = (element) => [element, ...all("a, button, input, select, summary", element)];
  for (const element of fresh) {
    const old = $(element.id);
    if (!old || old.isEqualNode(element)) continue;
    const focused = document.activeElement;
    const position = controls(old).indexOf(focused);
    const hadFocus = old.contains(focused);
    const opened = all("details[id][open]", old).map((details) => details.id);
    const ticked = all(".tick:checked", old).map((box) => box.parentElement.id);
    old.replaceWith(element);
    for (const id of opened) $(id)?.setAttribute("open", "");
    for (const id of ticked) $(id)?.querySelector(".tick").toggleAttribute("checked", true);
    if (hadFocus) ((focused.id && $(focused.id)) || controls(element)[position])?.focus({ preventScroll: true });
  }
  return fresh.map((element) => element.id);
}

// fields returns what is filled in of a form.
export const fields = (form) => Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value));

export function closeMenu(menu) {
  if (!menu?.open) return;
  const hadFocus = menu.contains(document.activeElement);
  menu.open = false;
  if (hadFocus) menu.querySelector("summary").focus({ preventScroll: true });
}
