import hashlib
import random
import re
import unicodedata

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import streamnb
from streamnb.features.text import characters

from . import twins
from .samples import features_of, trained

PIECES = [*twins.ALPHABET, "www.", "://", "abcab", "a.bc"]
plain_texts = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
SPACED = re.compile(r"\W(?:[代开票]|[a-z]\W\w)\W")


@settings(max_examples=500)
@given(plain_texts)
def test_the_recipe_matches_its_twin(text):
    assume(not SPACED.search(twins.bare(twins.fold(text))))
    assert list(features_of(text)) == list(twins.recipe_keys(text))


@given(plain_texts, st.integers(40, 200), st.sampled_from([" ", "a", "9", "! ", "word "]))
def test_the_recipe_matches_its_twin_across_blocks(text, offset, filler):
    text = (filler * offset)[:offset] + text
    assume(not SPACED.search(twins.bare(twins.fold(text))))
    assert list(features_of(text)) == list(twins.recipe_keys(text))
    batch = streamnb.Classifier().check_many([text * 2, text])  # Without spans, in used buffers.
    second = batch.features(slice(0, 2)).part(slice(1, 2))
    assert second.keys[second.flat()].tolist() == list(twins.recipe_keys(text))


@given(plain_texts, st.integers(1, 3), st.integers(1, 4))
def test_ngrams_match_their_twin(text, words, letters):
    ngrams, char_ngrams = (words, 3), (letters, 4)
    model = streamnb.MultinomialNB(ngrams=ngrams, char_ngrams=char_ngrams, stop_words=["A", "开"])
    assert features_of(text, model) == twins.ngram_keys(text, ngrams, char_ngrams, {"a", "开"})


numbers = st.floats(-1e100, 1e100) | st.integers(-(2**63), 2**64 - 1) | st.integers(-200, 70000)
values = numbers | st.text(max_size=300) | st.booleans() | st.none() | st.just(float("nan"))


@given(st.dictionaries(st.text("abé字", max_size=40) | st.integers(-300, 2**62), values))
def test_fields_match_their_twin(message):
    expected = [key for name, value in message.items() for key in twins.field_keys(name, value)]
    assert features_of(message).keys() == set(expected)


@given(st.lists(st.sampled_from(["&", "#", "x", ";", "65", "eacute", "amp", "b", " "])))
def test_entities_match_their_twin(pieces):
    text = "".join(pieces)
    decoded = twins.decode_entities(text)
    assume(twins.decode_entities(decoded) == decoded)
    assert features_of(text) == features_of(decoded)


@given(st.lists(st.sampled_from(["ab", "代", "<b>", "</i>", "<!-- x -->", "<br>", " ", "<"])))
def test_tags_in_words_match_their_twin(pieces):
    text = moved = "".join(pieces)
    inside = re.compile(r"(?<=[ab代])((?:<b>|</i>|<!-- x -->)+)([ab代]+)")
    while inside.search(moved):
        moved = inside.sub(r"\2\1", moved, count=1)
    assert features_of(text) == features_of(moved)


@given(st.text("abc代开票", min_size=4, max_size=80), st.sampled_from(" .。*-💰"))
def test_spacing_out_any_text_changes_nothing(text, separator):
    assume(sum(map(text.count, "代开票")) >= 3 or sum(map(text.count, "abc")) >= 4)
    assert features_of(f"one, {separator.join(text)}? two") == features_of(f"one, {text}? two")


@given(st.text(max_size=200))
def test_composed_and_decomposed_text_agree(text):
    forms = [unicodedata.normalize(form, text) for form in ("NFC", "NFD")]
    assume(len(forms[1]) <= 2 * len(text.encode()))
    assert features_of(forms[0]) == features_of(forms[1])


PINNED = """
f24eb406c8c15f68 e51305140c578de8 cda4183e6602678a 2b899d17044dc5d8 19988af0d4f38aeb
635fc4552442260a d952bb6d9f4bc5a8 711dab11837fc02a dd938908fd06b558 099cde53a4bcad5a
8e6e70837790b9e8 c84effd55bce8caa 35efdea694d2dde8 ecdc78a3231ee02a 4c3eb087dab21918
78774d2f888633ca 4daba82b2ece9b6d 79e89790394294cf 81c3c21ea8880a2f 2670eb838e385d9f
5e22ff3b6143ac5e
"""


def test_keys_are_pinned_because_model_files_depend_on_them():
    message = {"text": "Ｆrée 發 42 x@a.io", "n": 3.5, "c": "NZ"}
    assert [f"{key:016x}" for key in features_of(message)] == PINNED.split()
    assert hashlib.sha256(characters.character_table()).hexdigest().startswith("a4d3888ee04f3e10")


@pytest.mark.parametrize(
    "disguised",
    [
        *(f"fr{invisible}ee" for invisible in "\u200b\u2062\u034f\u3164\ufe0f\xad"),
        "ｆｒｅｅ",
        "𝐟𝐫𝐞𝐞",
        "FREE",
        "fr\u0435\u0435",
        "FR\u0415\u0395",
        "f.r.e.e",
        "f r e e",
        "f.r-e_e",
        "🅵🆁🅴🅴",
        "ꜰʀᴇᴇ",
        "f\u0338r\u0305e\u20e3e",
        "&#102;r&#x65;e",
        "f\u0336r\u0336e\u0336e\u0336",
    ],
)
def test_a_disguised_word_has_the_plain_features(disguised):
    assert features_of(f"get {disguised} cash") == features_of("get free cash")


@pytest.mark.parametrize("disguised", ["代。开。发。票", "代 开 发 票", "代開發票", "代*開，發 票"])
def test_disguised_chinese_has_the_plain_features(disguised):
    assert features_of(disguised) == features_of("代开发票")


@pytest.mark.parametrize(("word", "other"), [("сор", "cop"), ("sık", "sik"), ("1,2,3", "123")])
def test_what_only_resembles_a_disguise_stays(word, other):
    assert features_of(word) != features_of(other)


@pytest.mark.parametrize(
    ("disguised", "plain"),
    [
        ("cкидкa", "скидка"),
        ("w.i.n c.a.s.h", "win cash"),
        ("무.료.대.출", "무료대출"),
        ("c.r.é.d.i.t", "crédit"),
        ("İSTANBUL", "istanbul"),
    ],
)
def test_other_scripts_and_separators(disguised, plain):
    assert features_of(disguised) == features_of(plain)


@pytest.mark.parametrize("word", ["हिन्दी", "مُحَمَّد", "tiếng", "naïve"])
def test_words_stay_whole_across_marks(word):
    assert [key & 7 for key in features_of(word)].count(twins.WORD) == 1


@pytest.mark.parametrize(
    ("learned", "other", "query"),
    [
        ("加我微信领取红包", "今晚一起吃饭", "快来领取红包"),
        ("加我微信领取红包", "今晚一起吃饭", "红"),
        ("武松打死老虎", "老虎打死武松", "武松打死老虎"),
        ("老虎打死武松", "武松打死老虎", "老虎打死武松"),
        ("💰💰💰", "加微信", "💰"),
        ("รับเงินฟรีวันนี้", "ไปกินข้าวกัน", "เงินฟรี"),
        ("今すぐ無料でダウンロード", "明日会いましょう", "無料ダウンロード"),
        ("무료쿠폰을 받으세요", "내일 만나요", "쿠폰이"),
        ("http://a.cheap.example/x", "http://cheap.test.example/x", "bob@b.cheap.example"),
    ],
)
def test_scripts_without_spaces_share_features(learned, other, query):
    model = trained("Classifier", [other, learned], ["other", "learned"])
    assert model.predict_proba_one(query)["learned"] > 0.55


def test_a_control_character_does_not_change_other_words():
    for point in range(32):
        assert features_of("aж").keys() <= features_of(f"aж {chr(point)}").keys()


def test_a_tag_inside_a_word_hides_nothing():
    words = features_of("free")
    assert words <= features_of("fr<!-- hidden -->e<b></b>e") >= features_of("hidden")
    assert not words <= features_of("fr<br>ee")


def test_a_code_is_one_category_however_it_is_written():
    model = streamnb.Classifier(categorical=["zip"])
    found = [features_of({"zip": code}, model) for code in (6011, 6011.0, "6011", np.int32(6011))]
    assert found == [found[0]] * 4
    assert len(found[0]) == 1


def test_any_text_field_shares_the_vocabulary_of_plain_strings():
    model = streamnb.Classifier(text=["subject", "body"])
    assert features_of({"body": "win now"}, model) == features_of("win now")


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"a": float("inf")}, "'a' must be a finite number"),
        ({"ok": 1, "a": {"b": 1}}, "'a' must be a number"),
        ({"a": [1]}, "'a' must be a number"),
        ({1.5: 1}, "feature name"),
        ({"a": 2**70}, "cannot read"),
        ({"a": object()}, "'a' must be a number"),
        ("\ud800", "surrogate"),
        (b"bytes", "string or a dict"),
        (7, "string or a dict"),
        ("x" * (4 << 20), "4 MiB"),
    ],
    ids=range(10),
)
def test_a_bad_message_is_refused_and_nothing_is_learned(message, cause):
    model = streamnb.Classifier()
    with pytest.raises(streamnb.InputError, match=cause):
        model.learn_many(["fine", message], ["a", "b"])
    with pytest.raises(streamnb.InputError, match=cause):
        model.learn_one(message, "a")
    assert model.digest() == streamnb.Classifier().digest()


def test_a_batch_has_the_features_of_its_messages_whatever_they_hold():
    rng = random.Random(0)
    pieces = [*PIECES, "㍿", "ﷺ", "한", "&#13183;", "<b>", "&amp;", "\u200b", "е"]
    messages = ["".join(rng.choices(pieces, k=rng.randrange(400))) for _ in range(600)]
    messages += [{j: rng.random() for j in range(50)} for _ in range(50)]
    model = streamnb.Classifier()
    found = []
    for _, features in model._reader.many(messages)[0].in_order():
        found += np.split(features.keys[features.flat()], features.ends[1:-1])
    assert [keys.tolist() for keys in found] == [list(features_of(m, model)) for m in messages]
