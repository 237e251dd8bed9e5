"""What lies beside the data in folders and archives, and files that only look like data."""

from pathlib import Path

import pytest

from streamnb.consumers.files.reading import Reading
from streamnb.consumers.files.source import FileSource
from streamnb.errors import SettingsError

from .support import MAIL, Result, tar_of, zip_of

STRAYS = ("ham/1.txt~", "ham/~$a.xlsx", "ham/Inbox.msf", "__MACOSX/ham/x", "ham/.cache/1.txt")


def folder_of(files):
    for name, data in files.items():
        Path("top", name).parent.mkdir(parents=True, exist_ok=True)
        Path("top", name).write_bytes(data)
    return "top"


def test_strays_are_left_out_and_the_labels_of_folders_are_listed(read, caplog):
    files = {"ham/1.txt": b"hi", "spam/1.txt": b"win", **dict.fromkeys(STRAYS, b"stray")}
    for found in (Result(folder_of(files)), read(tar_of(files)), read(zip_of(files))):
        assert (found.pairs, found.error) == ([("hi", "ham"), ("win", "spam")], None)
    assert caplog.text.count("'ham' (1), 'spam' (1)") == 3


def test_a_packed_maildir_gives_only_its_mail(read):
    files = {"M/cur/1": MAIL, "M/.Spam/new/2": MAIL, "M/dovecot-uidlist": b"3 V1"}
    assert [label for _, label in read(tar_of(files)).pairs] == ["M", "Spam"]


def test_a_table_in_a_folder_is_not_one_message_when_its_columns_are_given(read):
    folder = folder_of({"collection": b"ham\thi\nspam\twin\nham\tok\n"})
    found = Result(folder, fields={"label": "1", "text": ["2"]})
    assert found.pairs == [("hi", "ham"), ("win", "spam"), ("ok", "ham")]


@pytest.mark.parametrize(
    "content",
    [
        b"%PDF-1.4\n1 0 obj\n",
        zip_of({"[Content_Types].xml": "<a/>", "word/document.xml": "<b/>"}),
        zip_of({"content.xml": "<a/>", "META-INF/manifest.xml": "<b/>"}),
    ],
)
def test_a_document_is_not_read_as_lines_of_its_markup(read, content):
    found = read(content, labeled=False)
    assert (found.records, "; save it" in found.error) == ([], True)


@pytest.mark.parametrize("rest", [b"\r", b"MAILER-DAEMON", b" Mon Jan  1 00:00:00 2001"])
def test_mails_stay_apart_without_a_sender_or_a_date_between_them(read, rest):
    found = read((b"From " + rest + b"\n" + MAIL + b"\n") * 3, "a.mbox", labeled=False)
    assert len(found.records) == 3


@pytest.mark.parametrize(
    "files",
    [
        {"spam.txt": b"win\nprize\n", "ham.txt": b"lunch\nlater\n"},
        {"0.csv": b"text\nwin\n", "1.csv": b"text\nlunch\n"},
        {f"{intent}.txt": b"hello\n" for intent in "abcdefghijklmnop"},
    ],
)
def test_a_folder_with_a_file_for_each_class_is_not_taken_for_one_class(read, files):
    with pytest.raises(SettingsError, match="in top would be of one class, 'top'; give --label"):
        Result(folder_of(files))
    with pytest.raises(SettingsError, match="would be of one class"):
        read(zip_of({f"top/{name}": data for name, data in files.items()}))
    assert len(Result("top", fields={"fixed_label": "top"}).records) == len(files)
    assert len(Result("top", labeled=False).records) == len(files)


def test_no_record_is_given_out_under_a_label_that_is_then_refused(read):
    files = {f"{name}.csv": b"text\nhello\n" for name in ("ham", "spam")}
    with pytest.raises(SettingsError, match="would be of one class"):
        next(iter(FileSource([folder_of(files)], Reading(), "Sending")))


def test_an_archive_cut_short_in_its_first_class_is_named_as_damaged(read, caplog):
    files = {f"{label}/{name}.txt": b"hello " * 500 for label in ("ham", "spam") for name in "abcd"}
    with pytest.raises(SettingsError, match="would be of one class"):
        read(tar_of(files)[:12_000])
    assert "cannot read" in caplog.text


def test_records_that_waited_for_a_second_class_keep_their_order(read):
    names = ["ham/a", "ham/b", "spam/c", "spam/d"]
    found = Result(folder_of({f"{name}.csv": f"text\n{name}\n".encode() for name in names}))
    assert found.pairs == [(name, name[:-2]) for name in names]


@pytest.mark.parametrize(
    ("files", "labels"),
    [
        ({f"{number}.txt": b"win" for number in range(10)}, {"top"}),
        ({"a.eml": MAIL, "b.eml": MAIL}, {"top"}),
        (dict.fromkeys(["a.csv", "b.csv"], b"text,label\nhi,top\nho,low\n"), {"top", "low"}),
    ],
)
def test_a_lone_folder_of_messages_or_of_labeled_tables_is_read(read, files, labels):
    assert {label for _, label in Result(folder_of(files)).pairs} == labels
