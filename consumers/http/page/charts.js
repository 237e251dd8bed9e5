// Throughput, lag and error over time, from the server's samples of running totals.

import { find, make } from "./tools.js";
import { number, percent, say } from "./words.js";

const SVG = "http://www.w3.org/2000/svg";
const RATE_SAMPLES = 3;

export function drawCharts(samples) {
  const times = samples.map((sample) => sample.time);
  const rate = (name) =>
    samples.map((sample, place) => {
      const before = samples[Math.max(0, place - RATE_SAMPLES)];
      return place ? (sample[name] - before[name]) / (sample.time - before.time) : null;
    });
  const lag = (role) => samples.map((sample) => sample.lag[role]);
  const second = (text) => make("span", { className: "second" }, text);

  const [messages, labels] = [rate("predictions"), rate("labels")];
  draw("#throughput", times, [messages, labels], number, 1, [
    `${say("messagesPerSecond")} · `,
    second(say("labelsPerSecond", number(labels.at(-1) ?? 0))),
  ]);
  const labelLag = lag("labeled").at(-1);
  draw("#lag", times, [lag("unlabeled"), lag("labeled")], number, 10,
    labelLag == null ? [say("noLag")] : [`${say("messages")} · `, second(say("labels", number(labelLag)))]);
  const loss = samples.at(-1)?.log_loss;
  draw("#error", times, [samples.map((sample) => sample.error)], percent, 0.01,
    [loss == null ? say("noError") : say("logLoss", loss.toFixed(3))]);
}

function draw(selector, times, series, format, least, caption) {
  const latest = series[0].at(-1);
  find(`${selector} strong`).textContent = latest == null ? "–" : format(latest);
  find(`${selector} small`).replaceChildren(...caption);

  const end = times.at(-1) ?? 0;
  const minutes = Math.min(15, Math.max(1, Math.ceil((end - (times[0] ?? 0)) / 60)));
  const top = roundUp(Math.max(least, ...series.flat().map((value) => value ?? 0)));
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 1 1");
  svg.setAttribute("preserveAspectRatio", "none");
  series.forEach((values, order) => {
    const steps = values.map((value, place) => {
      const x = Math.max(0, 1 - (end - times[place]) / 60 / minutes);
      return value == null ? "" : `${values[place - 1] == null ? "M" : "L"}${x} ${1 - value / top}`;
    });
    const path = document.createElementNS(SVG, "path");
    path.setAttribute("d", steps.join(""));
    path.classList.toggle("second", order > 0);
    svg.prepend(path);
  });
  find(`${selector} .plot`).replaceChildren(
    make("span", { className: "top" }, format(top)),
    svg,
    make("span", {}, say("minutesAgo", minutes)),
    make("span", {}, say("now")),
  );
}

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 5, 10].find((step) => step * unit >= value);
}
