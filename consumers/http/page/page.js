// Polls the server, and hands its status to each part of the page.

import { drawCharts } from "./charts.js";
import { updateReview } from "./review.js";
import { ask, find, make } from "./tools.js";
import { updateTrial } from "./trial.js";
import { ago, language, number, say, switchLanguage } from "./words.js";

const POLL_MILLISECONDS = 1000;
const KEPT_SAMPLES = 450;
let status, answered, samples = [];

async function poll() {
  try {
    const latest = await (await ask(`status?after=${samples.at(-1)?.number ?? 0}`)).json();
    const restarted = status && status.started !== latest.started;
    samples = restarted ? [] : [...samples, ...latest.samples].slice(-KEPT_SAMPLES);
    [status, answered] = [latest, true];
  } catch {
    answered = false;
  }
  render();
}

function state() {
  if (!answered) return ["silent", "bad"];
  if (status.stuck) return ["stuck", "bad"];
  if (!status.ready) return ["catchingUp", ""];
  return status.model.ready ? ["running", "good"] : ["needsLabels", ""];
}

function facts({ model, checkpoint_age: age, dead_letters, drift_alarms }) {
  const megabytes = (bytes) => number(bytes / 1e6);
  return {
    learned: number(samples.at(-1)?.labels ?? 0),
    memory: model ? `${megabytes(model.memory)} / ${megabytes(model.ceiling)} MB` : "–",
    checkpoint: age == null ? "–" : ago(age),
    deadLetters: number(dead_letters),
    driftAlarms: number(drift_alarms),
  };
}

function render() {
  document.documentElement.lang = language;
  for (const element of document.querySelectorAll("[data-say]")) element.textContent = say(element.dataset.say);
  const [word, mood] = state();
  if (find("#state").textContent !== say(word)) {
    Object.assign(find("#state"), { textContent: say(word), className: `pill ${mood}` });
  }
  if (!status) return;
  find("#version").textContent = status.version;
  find("#facts").replaceChildren(
    ...Object.entries(facts(status)).map(([name, value]) =>
      make("div", {}, make("dt", {}, say(name)), make("dd", {}, value)),
    ),
  );
  drawCharts(samples);
  updateReview(status);
  updateTrial(status);
}

find("#language").onclick = () => {
  switchLanguage();
  render();
};

for (;;) {
  if (!document.hidden) await poll();
  await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS));
}
