"""The same records in every format, encoding and packing, and what damage does to them."""

import bz2
import gzip
import importlib
import json
import lzma
import random
from collections import Counter

import pytest

from streamnb.consumers.charsets import is_utf8
from streamnb.consumers.files.inputs import lines
from streamnb.consumers.files.inputs.packing import ZSTD
from streamnb.consumers.records import MAX_RECORD_BYTES
from streamnb.errors import SettingsError, StreamNBError

from .support import MAIL, MAIL_TEXT, Result, parquet_of, tar_of, xlsx_of, zip_of

PAIRS = [("Win £5, now", "spam"), ('Café "Grüße"\nat noon', "ham"), ("{see} you]", "ham")]
DOCUMENTS = [{"text": text, "label": label} for text, label in PAIRS]
JSONL = "".join(json.dumps(document, ensure_ascii=False) + "\n" for document in DOCUMENTS)
CSV = 'text,label\n"Win £5, now",spam\n"Café ""Grüße""\nat noon",ham\n{see} you],ham\n'
MBOX = b"From a@b Mon Jan  1 00:00:00 2001\n%s\nFrom a@b Tue Jan  2 00:00:00 2001\n%s" % (
    MAIL,
    b"Subject: two\nFrom: me\n\n>From here\nFrom there\n",
)
COMPRESSIONS = [gzip, bz2, lzma, importlib.import_module(ZSTD)]
FILES = {
    "a.jsonl": JSONL.encode(),
    "renamed.jsonl": JSONL.replace('"text"', '"Text"').replace('"label"', '"LABEL"').encode(),
    "chinese.jsonl": JSONL.replace('"text"', '"内容"').replace('"label"', '"标签"').encode(),
    "array.json": json.dumps(DOCUMENTS).encode(),
    "wide.json": json.dumps(DOCUMENTS, indent=1, ensure_ascii=False).encode("utf-16"),
    "wrapped.json": json.dumps({"data": DOCUMENTS}, indent=1).encode(),
    "objects.json": "\n".join(json.dumps(document, indent=1) for document in DOCUMENTS).encode(),
    **{f"{name}.csv": CSV.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "latin-1")},
    "a.xlsx": xlsx_of([["Report"], [], ["Text", "Label"], *PAIRS]),
    "a.parquet": parquet_of(DOCUMENTS),
    "nested.parquet": parquet_of([{**document, "user": {"age": 3}} for document in DOCUMENTS]),
    "a.tar": tar_of({"a.csv": CSV.encode()}),
    "a.zip": zip_of({"export/a.jsonl": JSONL, "__MACOSX/export/._a.jsonl": b"\0\5"}),
    **{f"{module.__name__}.bin": module.compress(CSV.encode()) for module in COMPRESSIONS},
}


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_records_with_or_without_its_name(read, name, named):
    found = read(FILES[name], name if named else "data")
    assert (found.pairs, found.error) == (PAIRS, None)


@pytest.mark.parametrize("size", [31, 32, 45])
@pytest.mark.parametrize("name", ["a.jsonl", "array.json", "wide.json", "utf-16.csv"])
def test_records_may_straddle_blocks(read, monkeypatch, name, size):
    monkeypatch.setattr(lines, "BLOCK_BYTES", size)
    found = read(FILES[name], name)
    assert (found.pairs, found.error) == (PAIRS, None)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("加微信", "gb18030"), ("代开发票", "gb18030"), ("win £100", "latin-1"), ("café", "utf-8")],
)
@pytest.mark.parametrize("before", [0, 3000])
def test_one_short_line_shows_the_encoding_however_late(read, text, encoding, before):
    content = "text,label\n" + f"{'plain ' * 170},ham\n" * before + f"{text},spam\n"
    assert read(content.encode(encoding), "a.csv").pairs[before:] == [(text, "spam")]


def test_an_option_overrules_the_encoding_and_the_format(read):
    found = read(
        "text,label\nżółć,x".encode("cp1250"), encoding="cp1250", format="text", labeled=None
    )
    assert found.pairs == [("text,label", None), ("żółć,x", None)]


@pytest.mark.parametrize(("good", "bad"), [(JSONL, b'{"text": "\xff"}\n'), (CSV, b"\xff,ham\n")])
def test_a_damaged_byte_in_utf8_costs_its_row_alone(read, caplog, good, bad):
    found = read(good.encode() + bad)
    assert found.pairs == PAIRS
    assert f"data:{good.count(chr(10)) + 1}: " in caplog.text
    assert "1 bad records" in found.error


def test_plain_text_is_one_message_a_line(read):
    found = read("Hi, Al\r\n\r\n[URGENT] Hi, Bo\r\n \r\nHi, Cy", fields={"fixed_label": "ham"})
    assert [text for text, _ in found.pairs] == ["Hi, Al", "[URGENT] Hi, Bo", "Hi, Cy"]
    assert found.lines == [1, 3, 5]
    with pytest.raises(SettingsError, match="give --label"):
        Result("data")


def test_json_without_usual_names_lists_its_fields(read):
    with pytest.raises(SettingsError, match="no text field among a, b; give --text-field"):
        read('{"a": "hello", "b": "ham"}')
    assert Result("data", fields={"text": ["A"], "label": "b"}).pairs == [("hello", "ham")]


def test_a_broken_json_array_keeps_what_came_before(read):
    found = read(json.dumps(DOCUMENTS, indent=1)[:-12], "a.json")
    assert (found.pairs, found.lines) == (PAIRS[:2], [2, 6])
    assert "from line 10 on: invalid JSON" in found.error
    assert "without a closing ]" in read(json.dumps(DOCUMENTS)[:-1], "a.json").error


def test_mail_gives_subject_sender_and_text_parts(read):
    (record,) = read(MAIL, labeled=False).records
    assert (record.id, record.text) == ("<1@example.org>", MAIL_TEXT)
    found = read(MBOX, labeled=False)
    assert [r.text for r in found.records] == [MAIL_TEXT, "two\nme\n\nFrom here\nFrom there"]
    assert found.lines == [1, 20]


CLASSES = {
    "set/README.md": b"About",
    "set/ham/.DS_Store": b"\0\0\0\1",
    "set/ham/1.txt": "two\nlines, café".encode("latin-1"),
    "set/spam/cur/17.host:2,S": MAIL,
    "set/spam/new/18.host": b"Subject: hi\n\nthere",
}


@pytest.mark.parametrize("pack", [None, tar_of, zip_of])
def test_a_folder_names_the_class_of_its_files(read, tmp_path, pack):
    for name, data in CLASSES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    found = read(gzip.compress(pack(CLASSES))) if pack else Result("set")
    assert found.pairs == [
        ("two\nlines, café", "ham"),
        (MAIL_TEXT, "spam"),
        ("hi\n\n\nthere", "spam"),
    ]
    assert found.error is None


def test_several_files_without_labels_are_named_after_their_classes(read, tmp_path):
    (tmp_path / "spam.txt").write_text("win\nprize")
    (tmp_path / "ham.txt.gz").write_bytes(gzip.compress(b"lunch"))
    found = Result("spam.txt", "ham.txt.gz")
    assert found.pairs == [("win", "spam"), ("prize", "spam"), ("lunch", "ham")]


@pytest.mark.parametrize("module", [gzip, lzma, COMPRESSIONS[3]])
def test_a_truncated_file_keeps_its_whole_rows_and_fails(read, module):
    texts = [random.Random(n).randbytes(100).hex() for n in range(3000)]
    packed = module.compress("".join(["label,text\n", *(f"ham,{t}\n" for t in texts)]).encode())
    found = read(packed[: len(packed) * 3 // 4], "a.csv.z")
    assert len(found.pairs) > 1500
    assert found.pairs == [(text, "ham") for text in texts[: len(found.pairs)]]
    assert found.error.startswith("cannot read a.csv.z: ")


@pytest.mark.parametrize("length", [1024, 1100, 1538])
def test_a_truncated_tar_fails_wherever_it_is_cut(read, length):
    found = read(tar_of({"ham/1": b"one", "ham/2": b"two two"})[:length])
    assert found.pairs == [("one", "ham")]
    assert "cannot read" in found.error


@pytest.mark.parametrize(
    ("name", "good"), [("a.jsonl", JSONL), ("a.csv", CSV)], ids=["json", "csv"]
)
def test_a_line_over_the_limit_is_refused_and_the_next_is_read(read, caplog, name, good):
    found = read(good + "x" * (2 * MAX_RECORD_BYTES) + "\n" + good, name)
    assert found.pairs == PAIRS * 2
    assert "over the limit of 16 MiB" in caplog.text


def test_an_endless_line_is_not_held():
    (block,) = lines.whole_lines([b"x" * lines.BLOCK_BYTES] * 500)
    assert len(block) <= MAX_RECORD_BYTES + lines.BLOCK_BYTES


def test_many_bad_rows_are_counted_and_not_all_shown(read, caplog):
    found = read(JSONL + "{bad\n" * 5000)
    assert len(caplog.records) == 101
    assert found.error.startswith("5,000 bad records")
    assert found.error.endswith("the other 3 were used")


@pytest.mark.parametrize(
    ("name", "fields", "rows", "classes"),
    [
        ("raw/spam.csv", {"text": ["v2"], "label": "v1"}, 5572, 2),
        ("raw/sms.tsv", {"text": ["2"], "label": "1"}, 5574, 2),
        ("raw/banking77-test.csv", {}, 3080, 77),
        ("raw/waimai_10k.csv", {}, 11987, 2),
        ("mail-raw.tar.gz", {}, 600, 2),
    ],
)
def test_public_files_load_as_they_are(data_dir, name, fields, rows, classes):
    found = Result(data_dir / name, fields=fields)
    assert (len(found.records), found.error) == (rows, None)
    assert len(Counter(label for _, label in found.pairs)) == classes


def test_the_raw_sms_file_has_the_published_texts(data_dir, data_set):
    found = Result(data_dir / "raw/sms.tsv", fields={"text": ["2"], "label": "1"})
    assert sorted(found.pairs) == sorted(zip(*data_set("sms"), strict=True))


PIECES = [*(bytes([b]) for b in b'"\n\r,\t\0\xff{[]}'), b"\\ud800", b"1e999", b"=?utf-8?b?"]
SEEDS = {**FILES, "a.eml": MAIL, "a.mbox": MBOX, "table.csv": b"x;y;label\n1,5;007;a\n2;NA;b\n"}


@pytest.mark.parametrize("name", SEEDS)
def test_a_mutated_file_gives_valid_records_or_a_plain_error(read, name):
    rng, outcomes = random.Random(0), Counter()
    for _ in range(25):
        data = bytearray(SEEDS[name])
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data) + 1)
            data[at : at + rng.choice([0, 1, 1, 9])] = rng.choice([*PIECES, rng.randbytes(1)])
        try:
            found = read(bytes(data), name, labeled=rng.choice([None, False]))
        except StreamNBError:
            continue
        outcomes[found.error is None] += 1
        assert is_utf8("".join(r.text or "" for r in found.records).encode(errors="surrogatepass"))
    assert outcomes


def test_members_after_the_records_are_passed_over_unless_they_may_hold_more(read):
    start = '{"data": [{"text": "a", "label": "x"}], "total": 1, "next": "p\\"2"'
    found = read(start + "}", "a.json")
    assert (found.pairs, found.error) == ([("a", "x")], None)
    assert read(start + ', "test": [{"text": "b", "label": "y"}]}', "a.json").error


def test_json_lines_that_start_with_a_list_are_records(read):
    line = '{"messages": [{"content": "hi"}], "label": "x"}\n'
    found = read(line * 2, "a.jsonl", fields={"text": ["messages.0.content"]})
    assert (found.pairs, found.error) == ([("hi", "x")] * 2, None)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Wygrałeś nagrodę pieniężną, proszę o odpowiedź"),
        ("cp1253", "Καλημέρα σας, τι κάνετε σήμερα"),
        ("cp1254", "Büyük ödül kazandınız, şimdi tıklayın"),
        ("cp1256", "مرحبا كيف حالك اليوم"),
    ],
)
def test_the_code_pages_of_excel_in_other_countries(read, encoding, text):
    assert read(f"text;label\r\n{text};x\r\n".encode(encoding), "a.csv").pairs == [(text, "x")]


def test_nan_and_quoted_numbers_in_json_are_named(read, caplog):
    values = [float("nan"), "1.5"]
    found = read("".join(json.dumps({"features": {"x": x}, "label": "a"}) + "\n" for x in values))
    assert found.lines == [2]
    assert caplog.messages == [
        'data: "1.5" is a category, as it is in quotes.',
        "data:1: JSON has no NaN or Infinity; write null for a missing number",
    ]
