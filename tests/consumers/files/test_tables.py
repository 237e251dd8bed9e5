import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamnb.consumers.files.formats.delimited import read_delimited
from streamnb.consumers.files.reading import Reading
from streamnb.consumers.files.tables.cells import value_of
from streamnb.errors import SettingsError

from .support import xlsx_of

BY_NUMBER = {"text": ["2"], "label": "1"}
PAIRS = [("win, now", "spam"), ("lunch", "ham"), ("later", "ham")]


@pytest.mark.parametrize(
    "content",
    [
        'text,label\r\n"win, now",spam\r\n\r\n,\r\nlunch,ham\r\nlater,ham',
        'text,label\r"win, now",spam\rlunch,ham\rlater,ham\r',
        "sep=;\n TEXT ;Label\nwin, now;spam\nlunch;ham\nlater;ham\n",
        "Export of 1 May, all rows\n\n标签\t评论\nspam\twin, now\nham\tlunch\nham\tlater\n",
        'Review,,\n,,\nid,Message,Category\n1,"win, now",spam\n2,lunch,ham\n3,later,ham\n',
        'label, text\nspam, "win, now"\nham, lunch\nham, later\n',
        "class|body\nspam|win, now\nham|lunch\nclass|body\nham|later\n",
        "\ufeffclass|body\nspam|win, now\n\ufeffclass|body\nham|lunch\nClass|Body\nham|later\n",
        "label\ttext\n1\tspam\twin, now\n2\tham\tlunch\n3\tham\tlater\n",
        "label,text,,\nspam,win, now,\nham,lunch,,\nham,later,,\n",
    ],
)
def test_the_way_a_table_was_saved_makes_no_difference(read, content):
    found = read(content, "a.csv")
    assert (found.pairs, found.error) == (PAIRS, None)


@given(
    st.lists(
        st.tuples(st.text("ab ,;\t\"\n'é", min_size=1).filter(str.strip), st.sampled_from("xy"))
    ),
    st.sampled_from(",;|"),
    st.sampled_from(["\n", "\r\n"]),
)
def test_what_the_csv_module_writes_is_read_back(pairs, delimiter, end):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator=end).writerows([("text", "label"), *pairs])
    batches = read_delimited([out.getvalue().encode()], "a", Reading())
    assert [(r.text, r.label) for batch in batches for r in batch.records] == pairs


@pytest.mark.parametrize("header", ["", "v1\tv2\n", "0\t1\n"])
def test_a_header_is_told_from_a_first_row(read, header):
    rows = "spam\twin\nham\tlunch\nham\tlater\nspam\tprize\n"
    assert len(read(header + rows, fields=BY_NUMBER).pairs) == 4
    assert len(read(header + rows, fields=BY_NUMBER, header=False).pairs) == 4 + bool(header)


@pytest.mark.parametrize("texts", [['"hi" there', '"open', 'shut"'], ['"open', "on", 'shut"']])
def test_bare_quotes_in_tsv_merge_no_rows(read, texts):
    found = read("".join(f"ham\t{text}\n" for text in texts), fields=BY_NUMBER)
    assert found.pairs == [(text, "ham") for text in texts]


@pytest.mark.parametrize("last", ["later", '"later"', 'later"'])
@pytest.mark.parametrize("label_first", [True, False])
def test_an_unclosed_quote_costs_one_reported_row(read, caplog, last, label_first):
    rows = [("text", "label"), ("win", "spam"), ("hi", "ham"), ('"open', "ham"), ("on", "ham")]
    rows = [row[::-1] if label_first else row for row in [*rows, (last, "spam")]]
    found = read("\n".join(map(",".join, rows)), "a.csv")
    assert found.lines == [2, 3, 5, 6]
    assert "a.csv:4: a quote is not closed" in caplog.text


def test_bad_rows_are_reported_with_their_lines(read, caplog):
    found = read('text,label\n"two\nlines",ham\nshort\na,b,c\nno label,\n,ham\nfine,1.0\n', "a.csv")
    assert found.pairs == [("two\nlines", "ham"), ("", "ham"), ("fine", "1")]
    assert found.lines == [2, 7, 8]
    assert caplog.messages == [
        "a.csv:4: the row has 1 cells, and the table has 2 columns",
        "a.csv:5: the row has 3 cells, and the table has 2 columns",
        "a.csv:6: label is missing",
    ]


def test_unknown_columns_are_listed_and_prose_is_not_taken_for_a_category(read):
    content = "v1,v2\nham,see you at noon\nspam,win a prize now\nham,on my way home\n"
    with pytest.raises(SettingsError, match="among v1, v2; give --label-field and --text-field"):
        read(content, "a.csv")
    with pytest.raises(SettingsError, match="give --text-field, perhaps v2"):
        read(content, "a.csv", fields={"label": "v1"})


def test_a_table_without_text_has_features(read):
    found = read(",id,weight,zip,city,label\n0,a,71.5,01234,Oslo,y\n1,,NA,90210,,n\n", "a.csv")
    assert [(r.id, r.features, r.weight) for r in found.records] == [
        ("a", {"weight": 71.5, "zip": "01234", "city": "Oslo"}, None),
        (None, {"weight": None, "zip": 90210, "city": None}, None),
    ]


def test_a_table_with_text_may_carry_weights_and_retractions(read, caplog):
    found = read("id,text,label,weight,retract\n1,a,x,2.5,\n1,a,,,TRUE\n2,b,x,-1,\n", "a.csv")
    assert [(r.label, r.weight, r.retract) for r in found.records] == [
        ("x", 2.5, None),
        (None, None, True),
    ]
    assert "a.csv:4: weight: " in caplog.text


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *[("7", 7), (" -2.5 ", -2.5), ("1e3", 1000.0), (".5", 0.5), ("1,5", 1.5), ("0", 0)],
        *[("1.234,5", 1234.5), ("1,234.5", 1234.5), ("1 234", 1234), ("1,234", 1234)],
        *[("－０．２５", -0.25), ("−3", -3), ("²", "²")],
        *[("TRUE", True), ("", None), ("N/A", None), ("#DIV/0!", None)],
        *[(code, code) for code in ("007", "1_0", "inf", "1.2.3", "1e999", "1" * 16)],
    ],
)
def test_the_value_of_a_cell(cell, value):
    assert (value_of(cell, "."), type(value_of(cell, "."))) == (value, type(value))


def test_a_number_with_two_readings_is_settled_by_its_neighbours_or_an_option(read):
    def numbers(*cells, **options):
        found = read("x;label\n" + "".join(f"{cell};a\n" for cell in cells), "a.csv", **options)
        return [record.features["x"] for record in found.records]

    assert numbers("1,234", "2,5") == [1.234, 2.5]
    assert numbers("1,234", "2.5") == [1234, 2.5]
    assert numbers("1,234", decimal=",") == [1.234]
    with pytest.raises(SettingsError, match=r"1,234 in a\.csv can be read in two ways"):
        numbers("1,234")


def test_labels_are_mapped_in_any_case_and_skipped(read):
    fields = {"label_map": {"remove": "spam", "unsure": ""}}
    found = read("text,label\na, Remove\nb,UNSURE\nc,ham\n", "a.csv", fields=fields)
    assert (found.pairs, found.lines, found.error) == ([("a", "spam"), ("c", "ham")], [2, 4], None)


def test_lines_with_one_comma_each_are_messages(read):
    lines = ["好吃,很快", "难吃,太慢", "不错,下次再来", "一般,还行"]
    found = read("\n".join(lines), "a.txt", labeled=False)
    assert [record.text for record in found.records] == lines


def test_the_index_columns_of_pandas_are_no_features(read):
    found = read("Unnamed: 0.1,Unnamed: 0,x,label,__index_level_0__\n0,0,5,a,0\n", "a.csv")
    assert found.records[0].features == {"x": 5}


def test_a_message_like_the_header_of_its_one_column_is_kept(read):
    found = read("message\nhi\nmessage\n", "a.csv", labeled=False)
    assert [record.text for record in found.records] == ["hi", "message"]


def test_a_mostly_empty_comment_does_not_displace_the_features(read):
    with pytest.raises(SettingsError, match="comment is mostly empty"):
        read("age,comment,label\n1,,a\n2,,b\n3,late,a\n", "a.csv")


def test_a_stray_comma_does_not_make_a_label_of_text(read, caplog):
    found = read("text,label,note\nhi, you,ham,\nwin,spam,\nok,ham,x\nyes,ham,,\n", "a.csv")
    assert found.pairs == [("win", "spam"), ("ok", "ham"), ("yes", "ham")]
    assert "a.csv:2: the row has 4 cells" in caplog.text


def test_a_late_stray_cell_in_a_workbook_costs_only_its_row(read):
    pytest.importorskip("openpyxl")
    rows = [["text", "label"], *[["a", "x"]] * 2000, ["b", "y"], ["c", "y", "stray"]]
    found = read(xlsx_of(rows), "a.xlsx")
    assert (found.pairs[-1], found.source.refused) == (("b", "y"), 1)


@pytest.mark.parametrize("labeled", [True, None, False])
@pytest.mark.parametrize(
    "footer",
    ["Total,3", "\nTOTAL:,3 rows\n,\n", "Subtotal,3\nTotal,3", "合计,3", ",Total: 3"],
)
def test_a_row_of_totals_is_no_record(read, caplog, footer, labeled):
    table = 'text,label\n"win, now",spam\nlunch,ham\nlater,ham\n'
    found = read(table + footer, "a.csv", labeled=labeled)
    assert (found.records, found.error) == (read(table, "b.csv", labeled=labeled).records, None)
    assert "left out as a row of totals" in caplog.text


def test_totals_are_left_out_of_a_workbook_and_a_note_below_is_reported(read, caplog):
    rows = [["city", "sales", "label"], ["Oslo", 2.5, 1], ["Rome", 4, 1], ["Total", "$6.5", 2]]
    found = read(xlsx_of([*rows, [], ["Source: the shop"]]), "a.xlsx")
    assert (found.lines, found.source.refused) == ([2, 3], 1)


@pytest.mark.parametrize("size", [24, 4096])
@pytest.mark.parametrize(
    "rows",
    [
        ["text,label", "win,1", "lunch,0", "total,1"],
        ["text,label", "win,1", "lunch,0", "Total recall,2"],
        ["text,label", "win,1", "total,2", "lunch,0"],
        ["text,label", "win,spam", "total,ham"],
        ["label,x", "part,500000000", "total,2", "total,3"],
    ],
)
def test_a_record_that_says_total_is_kept(read, monkeypatch, rows, size):
    monkeypatch.setattr("streamnb.consumers.files.inputs.lines.BLOCK_BYTES", size)
    assert read("\n".join(rows), "a.csv").lines == list(range(2, len(rows) + 1))


@pytest.mark.parametrize("cells", [["1", "2.5", "about 3"], ["1", "NA", "2", "inf"], ["a", "$5"]])
def test_a_category_among_numbers_draws_a_warning(read, caplog, cells):
    read("x,city,label\n" + "".join(f"{cell},Oslo,a\n" for cell in cells), "a.csv")
    assert caplog.messages == [f"a.csv: {cells[-1]} in column x is a category, not a number."]
