"""What the demo does and says. Every figure is read from the worker or from its topics."""

import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from .stage import Message, Stage, bundled_messages

HELD_OUT = 40
LATE_LABELS = 20
TABLE_ROWS = 10
BAD_RECORD = b'{"id": "cut-short", "text": "See you at'

_TEXT_COLUMNS = 52


def tell(stage: Stage, say: Callable[[str], None]) -> None:
    messages, topics = bundled_messages(), stage.settings
    labeled, held_out = messages[:-HELD_OUT], messages[-HELD_OUT:]
    early, late, probe = labeled[:-LATE_LABELS], labeled[-LATE_LABELS:], held_out[0]
    say(f"Its {len(messages)} English and Chinese messages are invented and model-labelled.")

    say("\n1. Start. A worker with no labels says so, and does not guess.")
    with stage.worker() as worker:
        stage.ask([probe])
        say(_answer(probe, *stage.read(topics.output, 1)))

        say(f"\n2. Learn. {len(early)} labels go to the labeled topic, such as:")
        say(f"   {msgspec.json.encode(min(early, key=lambda each: _width(each.text))).decode()}")
        stage.teach(early)
        stage.wait_until(lambda: worker.counts.labels >= len(early))
        say(f"   The running worker learned {worker.counts.labels}.")

        say(f"\n3. Filter. {len(held_out)} messages that it has not learned go in without labels.")
        stage.ask(held_out)
        say(_score_table(held_out, stage.read(topics.output, len(held_out))))

        say("\n4. A bad record becomes a dead letter, and the stream goes on.")
        stage.send(topics.unlabeled, [BAD_RECORD])
        stage.ask([probe])
        [letter] = stage.read(topics.dead_letter_topic, 1)
        say(f"   {letter['payload']}\n   -> dead letter: {letter['reason']}")
        say(_answer(probe, *stage.read(topics.output, 1)))

    say("\n5. Stop. The worker saves its model and its offsets in one checkpoint.")
    say(f"   While it is down, {len(late)} more labels and a message arrive.")
    stage.teach(late)
    stage.ask([probe])

    say("\n6. Resume. A new worker opens the checkpoint.")
    with stage.worker() as worker:
        [prediction] = stage.read(topics.output, 1)
    say(f"   It had to learn only {worker.counts.labels} of the topic's {len(labeled)} labels.")
    say(_answer(probe, prediction))


def _answer(message: Message, prediction: dict[str, Any]) -> str:
    verdict = prediction["status"]
    if prediction["label"]:
        verdict = f"{prediction['label']}, {prediction['probability']:.1%}"
    return f"   {message.text}\n   -> {verdict} (model {prediction['model']})"


def _score_table(messages: Sequence[Message], predictions: Sequence[dict[str, Any]]) -> str:
    lines, right = ["", "   verdict  chance  truth  message"], 0
    for row, (message, prediction) in enumerate(zip(messages, predictions, strict=True)):
        label, chance = prediction["label"], prediction["probability"]
        right += label == message.label
        if row < TABLE_ROWS or label != message.label:
            mark = " " if label == message.label else "x"
            lines.append(
                f" {mark} {label:7}  {chance:6.1%}  {message.label:5}  {_cut(message.text)}"
            )
    shown = f"Shown are the first {TABLE_ROWS}, and any mistake (x)."
    return "\n".join([*lines, "", f"   {right} of {len(messages)} are right. {shown}"])


def _width(text: str) -> int:
    """Terminal columns: a Chinese character takes two."""
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)


def _cut(text: str) -> str:
    if _width(text) <= _TEXT_COLUMNS:
        return text
    while _width(text) > _TEXT_COLUMNS - 3:
        text = text[:-1]
    return f"{text}..."
