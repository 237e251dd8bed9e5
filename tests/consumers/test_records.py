import msgspec
import pytest

from streamnb.consumers.decoder import Decoder
from streamnb.consumers.records import Example, Fields

from .files.support import MAIL, MAIL_TEXT

GOOD = b'{"text": "hi", "label": "ham"}'


@pytest.mark.parametrize("fields", [Fields(), Fields(id="key"), Fields(label_map={"a": "b"})])
@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        (b'{"text": ', "truncated"),
        (b'{"text": "\xff", "label": 1}', "UTF-8"),
        (b"[]", "Expected `object`"),
        (b'{"text": "\\ud800", "label": 1}', "invalid JSON"),
        (b'{"features": {"x": NaN}, "label": 1}', "invalid JSON"),
        (b'{"features": {"x": 1e999}, "label": 1}', "out of range"),
        (b'{"text": "hi"}', "label is missing"),
        (b'{"label": 1}', "text is missing"),
        (b'{"text": "hi", "label": 1, "weight": -1}', "weight"),
        (b'{"text": "hi", "retract": true}', "needs the id"),
        (b"\0\0\0\0\1\4avro", "Avro"),
        pytest.param(b'{"a":' * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_record_is_refused_alone(fields, payload, reason):
    rows, records, ((place, why),) = Decoder(fields, labeled=True).decode([GOOD, payload, GOOD])
    assert (list(rows), records, place) == ([0, 2], [Example(text="hi", label="ham")] * 2, 1)
    assert reason in why


def test_a_label_is_its_string_and_prefixes_are_passed_over():
    payloads = [b'{"text": "", "label": %s}' % label for label in (b"1", b"1.0", b"true")]
    found = Decoder(labeled=True).decode([*payloads, b"\xef\xbb\xbf" + GOOD, b"\0\0\0\0\7" + GOOD])
    assert [record.label for record in found.records] == ["1", "1", "true", "ham", "ham"]


def test_field_options_reach_into_a_schema():
    fields = Fields(
        text=["title", "post.parts.0"],
        label="verdict",
        id="@key",
        features={"age": "user.age"},
        label_map={"remove": "spam", "unsure": ""},
    )
    document = {"title": "a", "post": {"parts": ["b"]}, "user": {"age": 3}}
    payloads = [msgspec.json.encode(document | {"verdict": v}) for v in ("Unsure", " REMOVE")]
    found = Decoder(fields, labeled=True).decode(payloads, [b"k1", b"k2"])
    assert found == ([1], [Example("k2", "a\nb", {"age": 3}, "spam")], [])


@pytest.mark.parametrize("neighbours", [[], [b"{bad"]])
def test_renamed_fields_are_read_alike_beside_a_bad_record(neighbours):
    payload = b'{"body": "hi", "text": "no", "y": 1, "n": 7, "weight": 2, "source": "auto"}'
    decoder = Decoder(Fields(text=["body"], label="y", id="n"), labeled=True)
    assert decoder.decode([payload, *neighbours]).records == [
        Example(7, "hi", None, "1", 2, "auto")
    ]


@pytest.mark.parametrize(
    ("kind", "value", "text"), [("text", "{café".encode(), "{café"), ("mail", MAIL, MAIL_TEXT)]
)
def test_a_raw_value_may_have_its_label_in_the_key(kind, value, text):
    found = Decoder(Fields(label="@key", value_format=kind), labeled=True).decode(
        [value], [b"spam"]
    )
    assert [(record.text, record.label) for record in found.records] == [(text, "spam")]


def test_a_mail_nested_past_the_limit_is_refused():
    layers = (b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(40))
    found = Decoder(Fields(value_format="mail"), labeled=False).decode([b"".join(layers)])
    assert found.rejected == [(0, "a mail may have 1,000 parts, nested 30 deep")]


@pytest.mark.parametrize("fields", [Fields(), Fields(id="key"), Fields(label_map={"a": "b"})])
def test_a_label_has_one_limit_of_nesting_whoever_reads_it(fields):
    def nested(depth):
        return b'{"text": "\\\\", "label": 1, "source": %b}' % (b"[" * depth + b"]" * depth)

    wide = msgspec.json.encode({"text": '"[{' * 900, "label": 1, "other": [[]] * 900})
    found = Decoder(fields, labeled=True).decode([nested(499), nested(500), wide])
    assert found.rejected == [(1, "the JSON is nested too deeply")]
    assert list(found.rows) == [0, 2]
