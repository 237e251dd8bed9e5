"""Seeded data for tests, and a look at a model's features."""

import random
from collections import Counter

import streamnb

TEXT_MODELS = ["MultinomialNB", "BernoulliNB", "ComplementNB", "HybridNB"]
TEXTBOOK_MODELS = [*TEXT_MODELS, "CategoricalNB", "GaussianNB", "AODE"]
ALL_MODELS = ["Classifier", *TEXTBOOK_MODELS]


def features_of(message, model=None):
    """A message's feature keys, in order, with their values."""
    reader = (model or streamnb.Classifier())._reader
    features, _ = reader.explained(reader.normal(message))
    values = features.values.tolist() or [1] * len(features.keys)
    return Counter(dict(zip(features.keys.tolist(), values, strict=True)))


def nonsense(rng, words):
    letters = "abcdefghijklmnopqrstuvwxyz"
    return " ".join("".join(rng.choices(letters, k=rng.randint(3, 9))) for _ in range(words))


def texts(count, classes=3, seed=0, vocabulary=300):
    """Messages whose words lean towards their label."""
    rng, words = random.Random(seed), nonsense(random.Random(1), vocabulary).split()
    labels = [rng.randrange(classes) for _ in range(count)]
    pools = [words[label::classes] + words[: vocabulary // 3] for label in range(classes)]
    messages = [" ".join(rng.choices(pools[label], k=rng.randint(1, 12))) for label in labels]
    return messages, [f"c{label}" for label in labels]


def rows(count, classes=3, seed=0):
    """Small counts, some zero or missing, which every model can read."""
    rng = random.Random(seed)
    labels = [rng.randrange(classes) for _ in range(count)]
    messages = [
        {f"f{j}": rng.randrange(2 + (j + y) % 3) for j in range(6) if rng.random() < 0.85}
        for y in labels
    ]
    return messages, [f"c{label}" for label in labels]


def trained(name, messages, labels, weights=None, /, **settings):
    model = getattr(streamnb, name)(**settings)
    model.learn_many(messages, labels, weights)
    return model
