// Elements and requests. Text enters the page only as text nodes, which the CSP enforces.

import { percent, say } from "./words.js";

const MAX_BUTTONS = 9;

export const find = (selector) => document.querySelector(selector);

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export async function ask(path, body) {
  // Against the bare address, as fetch refuses one that holds a password.
  const response = await fetch(new URL(path, location.origin + location.pathname), {
    signal: AbortSignal.timeout(body ? 25000 : 5000),
    ...(body && { method: "POST", headers: { "Content-Type": "application/json" }, body }),
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

let noticeTimer;

// `record` promises a JSON object as text: parsed here, its large numbers would be rounded.
export async function store(record, label) {
  const notice = find("#notice");
  let stored = false;
  try {
    await ask("labels", `${(await record).slice(0, -1)},"label":${JSON.stringify(label)}}`);
    notice.textContent = say("stored", label);
    stored = true;
  } catch (error) {
    notice.textContent = say("notStored", error.message);
  }
  notice.className = stored ? "" : "bad";
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.replaceChildren(), stored ? 2500 : 10000);
  return stored;
}

// While the classes fit, each keeps its place and so its key. Beyond that, the likeliest are shown.
export function choices(classes, likeliest, choose, withKeys) {
  const chances = new Map(likeliest);
  const names = classes.length <= MAX_BUTTONS ? classes.toSorted() : [...chances.keys()];
  const buttons = names.map((name, place) =>
    make(
      "button",
      // The second click of a double click would land on the next message.
      { type: "button", value: name, onclick: (event) => event.detail > 1 || choose(name) },
      withKeys ? make("kbd", {}, place + 1) : "",
      make("bdi", {}, name),
      withKeys && chances.has(name) ? make("small", {}, ` ${percent(chances.get(name), 0)}`) : "",
    ),
  );
  const other = make("input", { placeholder: say("otherLabel"), ariaLabel: say("labelAs") });
  other.onkeydown = (event) => {
    if (event.key === "Enter" && !event.isComposing && other.value.trim()) choose(other.value.trim());
  };
  return [...buttons, other];
}
