"""learn, predict, inspect and send on files, and where their options come from."""

import csv
import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import streamnb
from streamnb.consumers.cli import main

from .support import PATIENCE, unique

ROWS = [(f"win prize {n}", "spam") if n % 2 else (f"lunch at {n}", "ham") for n in range(12)]


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    """Runs a command line, and returns its status, output and log."""
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("text,label\n" + "\n".join(map(",".join, ROWS)))
    return lambda line: (main(line.split()), *capsys.readouterr())


def inspected(call, state="s"):
    return json.loads(call(f"inspect --state {state} --json")[1])


def test_learn_adds_to_a_model_and_keeps_the_good_rows(call):
    assert call("learn a.csv --state s")[0] == 0
    Path("b.csv").write_text("text,label\nmore, SPAM \nshort\n")
    status, _, log = call("learn b.csv --state s")
    assert (status, "b.csv:3: " in log) == (1, True)
    assert inspected(call)["classes"] == {"ham": 6, "spam": 7}


@pytest.mark.parametrize(("twin", "is_apart"), [("Café.", True), ("cafe\u0301", False)])
def test_learn_warns_of_classes_that_look_alike_and_stay_apart(call, twin, is_apart):
    Path("b.csv").write_text(f"text,label\na,café\nb,{twin}\nc,cafe\n", "utf-8")
    log = call("learn b.csv --state s")[2]
    assert log.count(f"{twin!a} are two classes") == log.count("are two classes") == is_apart
    assert len(inspected(call)["classes"]) == 2 + is_apart


def test_a_wrong_call_learns_nothing(call):
    Path("b.csv").write_text("v1,v2\na,b\n")
    for line in ("a.csv b.csv", "a.csv --encoding rot13", "a.csv --delimiter ab", "none.csv"):
        status, _, log = call(f"learn {line} --state s")
        assert (status, log.count("\n")) == (2, 1)
    assert call("inspect --state s")[0] == 1


def test_options_come_from_the_command_line_then_variables_then_the_config(call, monkeypatch):
    Path("c.toml").write_text('label-map = {spam = "top"}\n[labeled]\nlabel-map = {spam = "table"}')
    call("learn a.csv --config c.toml --state table")
    monkeypatch.setenv("STREAMNB_LABEL_MAP", "spam=variable")
    call("learn a.csv --config c.toml --state variable")
    call("learn a.csv --config c.toml --state line --label-map spam=line")
    for name in ("table", "variable", "line"):
        assert inspected(call, name)["classes"].keys() == {"ham", name}
    Path("c.toml").write_text("delimeter = ';'")
    assert "'delimeter', which is no option" in call("learn a.csv --config c.toml --state s")[2]


def test_csv_output_keeps_the_columns_and_is_safe_in_a_spreadsheet(call):
    call("learn a.csv --state s")
    Path("b.csv").write_text('=note;内容\n-3.5;=win(prize)\n-1+2;"午饭;=lunch\nat"\n', "gb18030")
    status, out, _ = call("predict b.csv --state s --output-format csv")
    rows = list(csv.reader(io.StringIO(out.removeprefix("\ufeff"))))
    assert (status, out[0]) == (0, "\ufeff")
    assert rows[0] == ["'=note", "内容", "prediction", "probability", "status"]
    assert [row[:3] for row in rows[1:]] == [
        ["-3.5", "'=win(prize)", "spam"],
        ["'-1+2", "午饭;'=lunch\nat", "ham"],
    ]


@pytest.mark.parametrize(
    ("start", "line"), [("", "%s"), ("", '{"text": "%s"}'), ("n,text\n", "1,%s")]
)
def test_slow_standard_input_is_answered_line_by_line(call, start, line):
    call("learn a.csv --state s")
    command = [sys.executable, "-m", "streamnb.consumers", "predict", "-", "--state", "s"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ThreadPoolExecutor(1) as pool, subprocess.Popen(command, **pipes) as process:
        try:
            print(start, end="", file=process.stdin, flush=True)
            for text, label in ROWS[:2]:
                print(line % text, file=process.stdin, flush=True)
                answer = pool.submit(process.stdout.readline).result(PATIENCE)
                assert json.loads(answer)["label"] == label
        finally:
            process.stdin.close()
    assert process.returncode == 0


def test_a_table_gives_the_model_that_its_records_give_on_a_topic(call, broker):
    rows = [(n, n / 4 or None, f"0{n % 3}", "ab"[n % 2]) for n in range(20)]
    cells = (f"{n};{str(x or '').replace('.', ',')};{code};{y}\n" for n, x, code, y in rows)
    Path("t.csv").write_text("id;x;code;label\n" + "".join(cells))
    records = ({"id": n, "features": {"x": x, "code": c}, "label": y} for n, x, c, y in rows)
    Path("t.jsonl").write_text("\n".join(map(json.dumps, records)))
    labeled, raw, output = unique("labeled"), broker.create(unique("raw")), unique("output")
    kafka = f"--bootstrap {broker.bootstrap} --create-topics"
    assert call(f"send t.jsonl --topic {labeled} {kafka}")[0] == 0
    broker.write(raw, [b"plain words"])
    topics = f"--labeled {labeled} --unlabeled {raw} --output {output} --value-format text"
    assert call(f"run {topics} {kafka} --state topic --until-caught-up")[0] == 0
    assert call("learn t.csv --state file")[0] == 0
    assert streamnb.load("file").digest() == streamnb.load("topic").digest()
    assert len(broker.read(output)) == 1


def test_feature_columns_match_the_model_in_any_case_and_under_a_label_s_name(call):
    rows = [(n % 3, "xy"[n % 2], "ab"[n % 2]) for n in range(20)]
    body = "".join("{},{},{}\n".format(*row) for row in rows)
    Path("one.csv").write_text("Unit Price,category,label\n" + body)
    Path("two.csv").write_text("UNIT_PRICE,Category,LABEL\n" + body)
    Path("bare.csv").write_text("unit price,CATEGORY\n0,x\n1,y\n")
    call("learn one.csv one.csv one.csv --state same")
    call("learn one.csv two.csv --state s")
    call("learn two.csv --state s")
    assert streamnb.load("s").digest() == streamnb.load("same").digest()

    def chances(file):
        _, out, log = call(f"predict {file} --state s")
        assert "never learned" not in log
        return [json.loads(line)["probabilities"] for line in out.splitlines()[:2]]

    assert chances("bare.csv") == chances("one.csv")


def test_a_table_that_does_not_fit_the_model_is_not_predicted_in_silence(call):
    rows = "".join(f"{'ab'[n % 2]},{'xy'[n % 2]},{'pqr'[n % 3]}\n" for n in range(20))
    Path("bare.csv").write_text(rows)
    Path("named.csv").write_text("label,Sky,Wind\n" + rows)
    call("learn bare.csv --label-field 1 --state bare")
    call("learn named.csv --state named")
    call("learn a.csv --state text")

    def predict(content, state):
        Path("new.csv").write_text(content)
        status, out, log = call(f"predict new.csv --state {state}")
        return status, out.count("\n"), log.partition(" learned ")[2].partition(",")[0]

    assert predict("x,p\ny,q\n", "bare") == (2, 0, "3")
    assert predict("a,x,p\nb,y,q\n", "bare")[:2] == (0, 2)
    assert predict("sky,n\nx,1\n", "named") == (0, 1, "Wind")
    assert predict("id,subject\n1,hi\n", "text") == (2, 0, "text")
    Path("lower.csv").write_text("label,sky,wind\n" + rows)
    assert json.loads(call("evaluate named.csv --test lower.csv --json")[1])["accuracy"] == 1
