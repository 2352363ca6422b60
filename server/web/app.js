"use strict";
// Pages come whole from the server. This script sends forms to the API, and fetches again what has changed.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

async function fetchHTML(path) {
  const response = await fetch(path);
  if (response.redirected) location.reload(); // signed out
  if (!response.ok || response.redirected) throw new Error("The page could not be loaded.");
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// Puts a fresh copy in an element's place, unless the server sent the same again.
function swap(old, fresh) {
  const html = fresh.outerHTML;
  if (old.sent === html) return old;
  const focused = old.contains(document.activeElement);
  const wasAtEnd = innerHeight + scrollY >= document.body.scrollHeight - 120;
  Object.assign(fresh, { sent: html, tabIndex: -1 });
  old.replaceWith(fresh);
  if (focused) fresh.focus({ preventScroll: true });
  if (wasAtEnd && fresh.matches(".turn:last-child")) fresh.scrollIntoView();
  enliven();
  return fresh;
}

async function refreshPage() {
  const page = await fetchHTML(location.href);
  for (const part of all("[data-refresh]")) {
    const fresh = page.querySelector(`[data-refresh="${part.dataset.refresh}"]`);
    if (fresh) swap(part, fresh);
  }
}

async function refreshRun(id) {
  if (!document.getElementById(id)) return refreshPage();
  const fresh = (await fetchHTML("/turns/" + id)).getElementById(id);
  swap(document.getElementById(id), fresh);
  if (fresh.dataset.status !== "running") await refreshPage();
}

const following = new Set();

// Events only say that a run has changed. The server decides what of it is shown.
function follow(id, after) {
  if (following.has(id)) return;
  following.add(id);
  let stale = false, busy = false;
  const update = async () => {
    stale = true;
    if (busy) return;
    for (busy = true; stale; ) {
      stale = false;
      await refreshRun(id).catch(() => {});
    }
    busy = false;
  };
  const events = new EventSource(`/api/runs/${id}/events?after=${encodeURIComponent(after)}`);
  events.onmessage = update;
  // A browser gives up at a refusal, as from a proxy while the server restarts.
  events.onerror = () => events.readyState === EventSource.CLOSED && setTimeout(async () => {
    following.delete(id);
    if (document.querySelector(`[data-run="${id}"][data-after]`)) await update().then(enliven);
  }, 3000);
}

async function refreshTask(id) {
  for (let pause = 150; ; pause = Math.min(2 * pause, 5000)) {
    const selector = `[data-task="${id}"]`;
    const fresh = (await fetchHTML("/tasks/" + id)).querySelector(selector);
    swap(document.querySelector(selector), fresh);
    if (fresh.dataset.status !== "approved") return refreshPage();
    await new Promise(wake => setTimeout(wake, pause));
  }
}

function enliven() {
  for (const time of all("time:not([title])")) {
    time.title = time.textContent;
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
  for (const part of all("[data-after]")) follow(part.dataset.run, part.dataset.after);
}

function asJSON(field) {
  if (!("json" in field.dataset)) return JSON.stringify(field.value);
  try {
    JSON.parse(field.value);
  } catch {
    throw new Error(`${field.dataset.argument ?? field.name} is not valid JSON.`);
  }
  return field.value;
}

const edited = field => field.options ? !field.selectedOptions[0].defaultSelected : field.value !== field.defaultValue;

// The body is joined as text, so that a value which nobody touched goes back byte for byte.
function bodyOf(form, button) {
  const object = pairs => "{" + pairs.map(([name, json]) => JSON.stringify(name) + ":" + json).join() + "}";
  const pairs = all("[name]", form).filter(f => f.type !== "submit" || f === button).map(f => [f.name, asJSON(f)]);
  const values = all("[data-argument]", form);
  if (button?.value === "approved" && values.some(edited)) {
    const json = f => edited(f) ? f.value && asJSON(f) : f.dataset.raw;
    pairs.push(["arguments", object(values.filter(json).map(f => [f.dataset.argument, json(f)]))]);
  }
  return object(pairs);
}

const afterwards = {
  async asked(form, run) {
    form.reset();
    history.replaceState(null, "", "/?session=" + encodeURIComponent(run.session));
    const turn = (await fetchHTML("/turns/" + run.run)).getElementById(run.run);
    document.querySelector(".turns").append(turn);
    turn.scrollIntoView();
    enliven();
    await refreshPage();
  },
  rated(form, _, chosen) {
    for (const button of all("button", form)) button.ariaPressed = button === chosen;
  },
  decided: (form, task) => form.closest(".turn") ? refreshRun(task.run) : refreshTask(task.id),
  erased: () => location.assign("/runs"),
  issued(form, token) {
    const secret = form.querySelector(".secret");
    secret.hidden = false;
    secret.control.value = token.url ?? token.secret;
    secret.control.select();
    return refreshPage();
  },
};

addEventListener("submit", async event => {
  const form = event.target;
  if (!form.dataset.api) return;
  event.preventDefault();
  if (form.ariaBusy || form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  form.querySelector(".problem")?.remove();
  form.ariaBusy = true;
  try {
    const [method, path] = form.dataset.api.split(" ");
    const body = bodyOf(form, event.submitter);
    // The same key goes with a second try after a lost reply, so that one question makes one run.
    if (form.tried?.body !== body) form.tried = { body, key: crypto.getRandomValues(new Uint32Array(4)).join() };
    const response = await fetch(path, { method, body, headers: { "Content-Type": "application/json", "Idempotency-Key": form.tried.key } })
      .catch(() => { throw new Error("The server cannot be reached. Please try again."); });
    const reply = await response.json().catch(() => null);
    if (!response.ok) throw new Error(reply?.error?.message ?? `The server answered ${response.status}.`);
    form.tried = null;
    await (afterwards[form.dataset.then] ?? refreshPage)(form, reply, event.submitter);
  } catch (error) {
    form.append(Object.assign(document.createElement("p"), { className: "problem", role: "alert", textContent: error.message }));
  }
  form.ariaBusy = null;
});

addEventListener("keydown", event => {
  if (event.target.name === "question" && event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});

addEventListener("visibilitychange", () => document.hidden || refreshPage().catch(() => {}));

enliven();
if (!location.hash) document.querySelector(".turn:last-child")?.scrollIntoView();
