"""Slow, obvious versions of the kernels, written from the documentation."""

import html.entities
import math
import re
import struct
import unicodedata
from collections import Counter, defaultdict

import numpy as np

WORD, PREFIX, PHRASE, DIGITS, FRAGMENT, HOST, CATEGORY, NUMBER = range(8)
MASK = 2**64 - 1
SEED = 0x243F6A8885A308D3


def scramble(state):
    state = (state ^ state >> 32) * 0xD6E8FEB86659FD93 & MASK
    return state ^ state >> 32


def step(state, value):
    return (state ^ value) * 0x9E3779B97F4A7C15 & MASK


def hashed(text, made_up=True):
    state = SEED
    for character in text:
        state = step(
            state, MADE_UP[character][1] if made_up and character in MADE_UP else ord(character)
        )
    return state


def join(state, value):
    return scramble(state) * 0x9E3779B97F4A7C15 + value & MASK


def finish(state, kind):
    return scramble(state) & ~7 | 8 | kind


# The text twins know the letters, marks and Han characters of this alphabet only.
ALPHABET = "abcwWéÉß\u0301\u0323ﬁ019２代开票 \n.,-!$💰@:/"
SOLO, MARKS = "代开票", "\u0301\u0323"


def fold(text):
    text = unicodedata.normalize("NFKD", text).casefold()
    folded = ""
    for character in text:
        if character not in MARKS:
            folded += character
        elif folded and not folded[-1].isspace():
            folded = folded[:-1] + with_mark(folded[-1], character)
    return folded


MADE_UP = {}  # Stand-ins for marked characters, whose code points Python's strings cannot hold.


def with_mark(character, mark):
    base, point = MADE_UP.get(character, (character, None))
    start = ord(base) * 7919 if point is None else point - 0x110000
    point = 0x110000 + (start + ord(mark) * (ord(mark) ** 2 % 65521 + 1)) % 0xEFFFF
    stand_in = next((c for c, made in MADE_UP.items() if made == (base, point)), None)
    stand_in = stand_in or chr(0xE000 + len(MADE_UP))
    MADE_UP[stand_in] = base, point
    return stand_in


def bare(text):
    """The same text without its marks."""
    return "".join(MADE_UP.get(character, character)[0] for character in text)


def decode_entities(text):
    names = {name.lower(): point for name, point in sorted(html.entities.name2codepoint.items())}

    def decoded(match):
        hexadecimal, decimal, name = match.groups()
        point = int(hexadecimal, 16) if hexadecimal else int(decimal or names.get(name, 0))
        return chr(point) if 0 < point < 0x110000 else match[0]

    return re.sub(r"&(?:#x([0-9a-f]{1,10});?|#([0-9]{1,10});?|([a-z0-9]+);)", decoded, text)


def tokens_of(text, punctuation=True):
    single = r"\S" if punctuation else f"[{SOLO}$💰]"
    return [text[slice(*m.span())] for m in re.finditer(f"[a-z]+|[0-9]+|{single}", bare(text))]


def hosts_of(text):
    shape = "".join("_" if c in MADE_UP and not bare(c).isalnum() else c for c in text)
    shape = "".join(c if c not in MADE_UP else "代" if bare(c) in SOLO else "x" for c in shape)
    www, label = "(?<![a-z])www(?![a-z])", "[a-z0-9-]+"
    pattern = rf"(?:@|/\s*/|{www}\s*\.)(?!/|\s*{www})({label}(?:\.{label})*)"
    hosts = [text[slice(*m.span(1))] for m in re.finditer(pattern, shape) if "." in m[1]]
    return [name for host in hosts for name in (host, ".".join(host.split(".")[-2:]))]


def recipe_keys(text):
    text = fold(text)
    found, tokens = [], tokens_of(text)
    for place, token in enumerate(tokens):
        found.append(finish(hashed(token), WORD))
        if len(token) > 4:
            found.append(finish(hashed(token[:4]), PREFIX))
        if bare(token)[0].isdigit():
            found.append(finish(step(SEED, len(token)), DIGITS))
        if place:
            found.append(finish(join(hashed(tokens[place - 1]), hashed(token)), PHRASE))
    return Counter(found + [finish(hashed(host), HOST) for host in hosts_of(text)])


def ngram_keys(text, ngrams, char_ngrams, stop_words):
    text = fold(text)
    tokens = [token for token in tokens_of(text, False) if token not in stop_words]
    found = Counter()
    for size in range(ngrams[0], ngrams[1] + 1):
        for start in range(len(tokens) - size + 1):
            state = hashed(tokens[start])
            for token in tokens[start + 1 : start + size]:
                state = join(state, hashed(token))
            found[finish(state, WORD if size == 1 else PHRASE)] += 1
    text = re.sub(r"\s+", " ", text).lstrip()
    for size in range(char_ngrams[0], char_ngrams[1] + 1):
        for start in range(len(text) - size + 1):
            found[finish(hashed(text[start : start + size]), FRAGMENT)] += 1
    return found


def field_keys(name, value):
    name = hashed(str(name), False)
    if value is None or value != value:
        return []
    if isinstance(value, str | bool):
        value = str(value).lower() if isinstance(value, bool) else value
        return [finish(join(name, hashed(value, False)), CATEGORY)]
    (bits,) = struct.unpack("<q", struct.pack("<d", value + 0.0))
    found = []
    for level in [0, 2, *range(4, 38, 3)]:
        found.append(finish(join(step(name, level), bits >> 52 - level), NUMBER))
        exact = bits % 2 ** (52 - level) == 0
        if exact and level >= max(4, math.frexp(value)[1] - 1):
            break
    return found


def rough_log(value):
    half, exponent = math.frexp(value)
    part = 2 * half - 1
    return (exponent - 1 + part + 0.3466 * part * (1 - part)) * math.log(2)


def softmax(scores):
    odds = np.exp(np.array(scores) - max(scores))
    return odds / odds.sum()


class SlowClassifier:
    """The default model, on lists of feature keys, with dense rows in dicts."""

    def __init__(self):
        self.labels, self.weights, self.mass = Counter(), Counter(), Counter()
        self.counts, self.corrections = defaultdict(Counter), defaultdict(dict)
        self.energy = defaultdict(lambda: 0.05)
        self.knobs = defaultdict(float, {"counts": 5.0, "correction": 1.0})
        self.knob_energy, self.recent = Counter(), Counter()
        self.run = (None, 0.0, 0.0)

    def _evidence(self, key):
        total, classes = sum(self.mass.values()), len(self.labels)
        smoothing = 0.3 * classes / (total + classes)
        logs = [
            rough_log(1 + self.counts[key][k] / (self.mass[k] + 1) / smoothing) for k in self.labels
        ]
        return np.array(logs) - np.mean(logs)

    def _padding(self, keys):
        words = [key for key in keys if key & 7 == WORD]
        unknown = [False, *(word not in self.counts for word in words), False]
        if sum(unknown) <= max(20, len(words) / 2):
            return set()
        ignored = set()
        for place, word in enumerate(words, 1):
            following = [*keys, 0][keys.index(word) + 1]
            if unknown[place - 1] and unknown[place] and following & 7 == PREFIX:
                ignored.add(following)
            rare = unknown[place] or self.counts[word].total() < 20
            if unknown[place - 1] and rare and unknown[place + 1]:
                ignored.add(word)
        return ignored

    def _parts(self, keys):
        padding = self._padding(keys)
        known = (self.counts.keys() & keys) - padding
        seen = {key: self._evidence(key) for key in known}
        strength = {
            key: (0.4 + seen[key].max() if key in seen else 0.6)
            * (0 if key in padding else 0.7 if key & 7 == PHRASE else 1)
            for key in keys
        }
        if not seen:
            return None, None, strength
        squares = sum(strength[key] ** 2 for key in seen)
        counted = sum(seen[key] * strength[key] for key in seen) / (squares + 25)
        corrected = sum(
            np.array([self.corrections[key].get(k, 0) for k in self.labels]) * strength[key]
            for key in seen
        )
        return counted, corrected / math.sqrt(squares + 1), strength

    def predict(self, keys):
        counted, corrected, _ = self._parts(keys)
        if counted is None:
            return {k: self.weights[k] / self.weights.total() for k in self.labels}
        scores = self.knobs["counts"] * counted + self.knobs["correction"] * corrected
        scores += [self.knobs["bias", k] for k in self.labels]
        return dict(zip(self.labels, softmax(scores), strict=True))

    def _step(self, knob, gradient, rate, least=-math.inf):
        self.knob_energy[knob] = min(self.knob_energy[knob] + gradient**2, 1000)
        change = rate * gradient / math.sqrt(self.knob_energy[knob] + 0.1)
        self.knobs[knob] = max(least, self.knobs[knob] - change)

    def _in_burst(self, label):
        last, share, chance = self.run
        now = max(self.labels[label] / max(self.labels.total(), 1), self.recent[label])
        self.recent = Counter({k: share * 0.999 for k, share in self.recent.items()})
        self.recent[label] += 0.001
        if label != last:
            self.run = (label, now, 1.0)
            self.at_run_start = dict(self.knobs)
            return False
        self.run = (label, share, chance * share)
        if chance * share >= 1e-3:
            return False
        kept = 1 - 1 / (self.labels.total() + 1) if self.knob_energy["correction"] else 1
        for trust, plain in (("counts", 5), ("correction", 0)):
            self.knobs[trust] = plain + (self.at_run_start[trust] - plain) * kept
            self.at_run_start[trust] = self.knobs[trust]
            self.knob_energy[trust] *= kept
        for k in self.labels:
            self.knobs["bias", k] *= kept
        return True

    def learn(self, keys, label, weight=1.0):
        counted, corrected, strength = self._parts(keys)
        chances = self.predict(keys)
        for key in keys:
            self.corrections[key].setdefault(label, 0.0)
        if not self._in_burst(label) and counted is not None and chances.get(label, 1) < 0.995:
            gradient = {k: (chance - (k == label)) * weight for k, chance in chances.items()}
            vector = np.array(list(gradient.values()))
            self._step("counts", vector @ counted, 1.3, -3)
            self._step("correction", vector @ corrected, 0.15, 0.2)
            for k in gradient:
                self._step(("bias", k), gradient[k], 0.2)
            rivals = [k for k in chances if k != label and chances[k] >= 0.05]
            length = math.hypot(*strength.values())
            for key in keys:
                for rival in sorted(rivals, key=lambda k: -chances[k])[:3]:
                    self.corrections[key].setdefault(rival, 0.0)
                self.energy[key] += (strength[key] / length) ** 2 * (vector @ vector)
                self.energy[key] = min(self.energy[key], 5.05)
                for k in self.corrections[key]:
                    change = strength[key] / length * gradient[k] / math.sqrt(self.energy[key])
                    self.corrections[key][k] -= change
        for key in keys:
            self.counts[key][label] += weight
        self.labels[label] += 1
        self.weights[label] += weight
        self.mass[label] += weight * len(keys)


def aode(rows, labels, query, alpha=1.0):
    """Probabilities by class, counting straight from the rows."""

    def count(label, *pairs, present=None):
        return sum(
            y == label
            and all(row.get(f) == v for f, v in pairs)
            and (not present or present in row)
            for row, y in zip(rows, labels, strict=True)
        )

    def given(label, field, value, *parent):
        size = len({row[field] for row in rows if field in row})
        total = count(label, *parent, present=field)
        return (count(label, (field, value), *parent) + alpha) / (total + alpha * size)

    known = [(f, v) for f, v in query.items() if any(row.get(f) == v for row in rows)]
    joint = {}
    for label in dict.fromkeys(labels):
        estimates = [
            given(label, *parent)
            * math.prod(given(label, *child, parent) for child in known if child != parent)
            for parent in known
        ]
        joint[label] = (count(label) + alpha) * (sum(estimates) if known else 1)
    return {label: chance / sum(joint.values()) for label, chance in joint.items()}
