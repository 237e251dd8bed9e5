// The uncertain messages, labelled with a click or a key.

import { ask, choices, find, make, store } from "./tools.js";
import { say } from "./words.js";

const list = find("#uncertain");
const rows = new Map(); // By key.
const justLabelled = new Map(); // Until when an answer that was on its way may still list them.
let chosen, offer;

// A row never moves or goes while someone is at the list, so a label cannot land on another message.
export function updateReview({ uncertain, writable, model }) {
  find("#keys").textContent = say(writable ? "keys" : "readOnly");
  const listed = new Set(uncertain.map((message) => message.key));
  const inUse = list.matches(":hover, :focus-within");
  for (const [key, row] of rows) {
    if (!listed.has(key) && !inUse && row !== chosen) remove(key);
  }
  for (const [key, until] of justLabelled) if (until < Date.now()) justLabelled.delete(key);
  for (const message of uncertain) {
    if (rows.size < 2 * listed.size && !rows.has(message.key) && !justLabelled.has(message.key)) add(message);
  }
  const classes = model?.classes ?? [];
  const current = JSON.stringify([classes, say("otherLabel")]);
  for (const row of rows.values()) {
    if (writable && (current !== offer || !row.lastChild.firstChild)) {
      row.lastChild.replaceChildren(...choices(classes, row.message.likeliest, (name) => label(row, name), true));
    }
  }
  offer = current;
  choose(chosen ?? list.firstChild);
}

function add(message) {
  const text = make("p", { className: "text", dir: "auto" }, message.excerpt + (message.is_cut ? "…" : ""));
  const row = make("li", { tabIndex: -1, message }, text, make("div", { className: "choices" }));
  // Fetched now, as the server may have dropped it by the time that it is labelled.
  row.record = ask(`uncertain/${message.key}`).then((response) => response.text());
  row.record.catch(() => remove(message.key));
  row.addEventListener("focusin", () => choose(row));
  rows.set(message.key, row);
  list.append(row);
}

function remove(key) {
  const row = rows.get(key);
  if (row === chosen) choose(row?.nextSibling ?? row?.previousSibling);
  row?.remove();
  rows.delete(key);
}

function choose(row) {
  chosen?.classList.remove("chosen");
  chosen = row;
  chosen?.classList.add("chosen");
  find("#nothing").hidden = Boolean(chosen);
}

async function label(row, name) {
  if (row.classList.contains("busy")) return;
  row.classList.add("busy");
  (row.nextSibling ?? row.previousSibling)?.focus();
  if (await store(row.record, name)) {
    justLabelled.set(row.message.key, Date.now() + 5000);
    remove(row.message.key);
  }
  row.classList.remove("busy");
}

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input, textarea")) return void (event.key === "Escape" && chosen?.focus());
  if (!chosen || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j") (chosen.nextSibling ?? chosen).focus();
  if (event.key === "k") (chosen.previousSibling ?? chosen).focus();
  if (/^[1-9]$/.test(event.key) && !event.repeat) chosen.querySelectorAll("button")[event.key - 1]?.click();
});
