// The box to try a message in, with the evidence marked in its text.

import { ask, choices, find, make, store } from "./tools.js";
import { percent, say } from "./words.js";

const LISTED = 8;
const box = find("#message");
let status, asked, offered, typingTimer;

box.oninput = () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => updateTrial(status), 150);
};

export async function updateTrial(latest) {
  status = latest;
  const text = box.value;
  box.placeholder = say("placeholder");
  const question = JSON.stringify([text, status?.version, status?.ready, box.placeholder]);
  if (question === asked) return;
  asked = question;
  if (!text.trim()) return clear();
  try {
    const prediction = await (await ask("predict?trial&explain=100", JSON.stringify({ text }))).json();
    if (question === asked) show(text, prediction);
  } catch (error) {
    if (question !== asked) return;
    clear();
    find("#verdict").textContent = error.message;
    asked = null;
  }
}

function clear() {
  for (const part of ["#verdict", "#marked", "#evidence", "#teach"]) find(part).replaceChildren();
  offered = null;
}

function show(text, { status: state, label, probability, probabilities, evidence }) {
  const likeliest = Object.entries(probabilities).sort((a, b) => b[1] - a[1]);
  const note = state === "ok" ? say("legend", label, likeliest[1][0]) : say(label ? "noEvidence" : "notReady");
  find("#verdict").replaceChildren(
    label ? make("strong", {}, make("bdi", {}, label), ` ${percent(probability)} `) : "",
    make("small", {}, note),
  );
  find("#marked").replaceChildren(...marked(text, evidence));
  find("#evidence").replaceChildren(
    ...evidence.slice(0, LISTED).map(({ feature, contribution }) =>
      make(
        "li",
        { className: contribution < 0 ? "against" : "" },
        make("bdi", {}, feature),
        make("b", {}, ` ${contribution < 0 ? "−" : "+"}${Math.abs(contribution).toFixed(2)}`),
      ),
    ),
  );
  if (status?.writable) offerLabels(likeliest);
}

// Only when they change, or a live model would wipe a label that is being typed.
function offerLabels(likeliest) {
  // Under one id, labelling the same text again corrects it and does not count it twice.
  const teach = (label) => store(JSON.stringify({ id: "page", text: box.value }), label);
  const controls = choices(status.model?.classes ?? [], likeliest, teach, false);
  const offer = JSON.stringify([say("labelAs"), ...controls.map((control) => control.value)]);
  if (offer !== offered) find("#teach").replaceChildren(make("small", {}, say("labelAs")), ...controls);
  offered = offer;
}

// A character weighs the sum of the evidence over it. Spans count code points.
function marked(text, evidence) {
  const characters = [...text];
  const weights = new Float64Array(characters.length);
  for (const { span = [0, 0], contribution } of evidence) {
    for (let place = span[0]; place < span[1]; place++) weights[place] += contribution;
  }
  const heaviest = weights.reduce((most, weight) => Math.max(most, Math.abs(weight)), 0);
  const pieces = [];
  for (let start = 0, end = 1; start < characters.length; end++) {
    if (weights[end] === weights[start]) continue;
    const [piece, weight] = [characters.slice(start, end).join(""), weights[start]];
    const mark = weight && make("mark", { className: weight < 0 ? "against" : "" }, piece);
    if (mark) mark.style.setProperty("--strength", `${5 + (40 * Math.abs(weight)) / heaviest}%`);
    pieces.push(mark || piece);
    start = end;
  }
  return pieces;
}
