import inspect
import json

import pytest

import streamnb
from streamnb.consumers.cli import main, model_options

RECORDS = [
    {"text": "win a prize", "features": {"links": 3}, "label": "spam"},
    {"text": "lunch at noon", "features": {"links": 0}, "label": "ham"},
] * 5
LOSSES = '[losses]\nallow = { spam = 1 }\nreview = { "*" = 0.3 }\nblock = { ham = 1 }\n'


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    """Runs a command on the folder `state`, and returns its status, output and log."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.jsonl").write_text("\n".join(map(json.dumps, RECORDS)))
    (tmp_path / "table.jsonl").write_text('{"features": {"x": 1}, "label": "ham"}')
    (tmp_path / "words.txt").write_text("\ufeffwin\r\n\nat noon\n", "utf-8")
    (tmp_path / "latin.txt").write_bytes(b"caf\xe9")
    (tmp_path / "losses.toml").write_text(LOSSES)
    return lambda line, *more: (
        main([*line.split(), *more, "--state", "state"]),
        *capsys.readouterr(),
    )


def test_every_setting_has_an_option():
    offered = {setting for setting, _ in model_options._SETTINGS.values()}
    taken = {
        name
        for model in streamnb.MODELS
        for name in inspect.signature(getattr(streamnb, model)).parameters
    }
    assert taken - offered == {"tokenizer"}


@pytest.mark.parametrize(
    ("options", "name", "arguments"),
    [
        (
            "text.jsonl --half-life 500 --priors ham=0.9,spam=0.1 --text-feature subject",
            "Classifier",
            {"half_life": 500, "priors": {"ham": 0.9, "spam": 0.1}, "text": ["text", "subject"]},
        ),
        (
            "text.jsonl --model multinomial --alpha 0 --ngrams 2 --stop-words words.txt",
            "MultinomialNB",
            {"alpha": 0, "ngrams": (1, 2), "stop_words": ["win", "at noon"]},
        ),
        (
            "text.jsonl --model BernoulliNB --vocabulary words.txt",
            "BernoulliNB",
            {"vocabulary": ["win", "at noon"]},
        ),
        (
            "text.jsonl --model hybrid --ngrams 0 --char-ngrams 3-5",
            "HybridNB",
            {"ngrams": None, "char_ngrams": (3, 5)},
        ),
        (
            "table.jsonl --model gaussian --var-smoothing 0.1 --ddof 1",
            "GaussianNB",
            {"var_smoothing": 0.1, "ddof": 1},
        ),
        ("table.jsonl --model aode --memory 2MB", "AODE", {"memory": "2MB"}),
    ],
)
def test_options_make_the_model_and_may_be_repeated_or_left_out(call, options, name, arguments):
    for line in (options, options, options.split()[0]):
        assert call(f"learn {line}")[0] == 0
        assert streamnb.load("state").settings == getattr(streamnb, name)(**arguments).settings


def test_settings_come_from_the_config_file(call, tmp_path):
    (tmp_path / "c.toml").write_text(
        'model = "complement"\nngrams = [2, 3]\nhalf-life = 100\npriors = { ham = 3, spam = 1 }'
    )
    assert call("learn text.jsonl --config c.toml")[0] == 0
    wanted = streamnb.ComplementNB(ngrams=(2, 3), half_life=100, priors={"ham": 3, "spam": 1})
    assert streamnb.load("state").settings == wanted.settings


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--alpha 2", "--alpha conflicts"),
        ("--model bernoulli", "--model conflicts"),
        ("--stop-words words.txt", "--stop-words conflicts"),
        ("--half-life 9", "--half-life conflicts"),
        ("--ddof 1", "does not apply to MultinomialNB"),
        ("--model svm", "no model 'svm'"),
        ("--ngrams two", "no sizes"),
        ("--ngrams 3-1", "two sizes"),
        ("--priors ham=most", "needs numbers"),
        ("--vocabulary latin.txt", "not UTF-8"),
    ],
)
def test_a_wrong_or_conflicting_option_changes_nothing(call, options, complaint):
    call("learn text.jsonl --model multinomial")
    before = streamnb.load("state").digest()
    status, _, log = call(f"learn text.jsonl {options}")
    assert (status, streamnb.load("state").digest()) == (2, before)
    assert complaint in log


def test_predictions_carry_actions_and_evidence(call):
    call("learn text.jsonl")
    found = [
        json.loads(call("predict --config losses.toml --explain 1 --text", text)[1])
        for text in ("win a prize", "lunch at noon", "unheard")
    ]
    assert [each["action"] for each in found] == ["block", "allow", None]
    assert [len(each["evidence"]) for each in found] == [1, 1, 0]
    assert not {"action", "evidence"} & json.loads(call("predict --text prize")[1]).keys()


def test_a_malformed_loss_table_is_refused(call, tmp_path):
    (tmp_path / "c.toml").write_text("[losses]\nallow = 1")
    call("learn text.jsonl")
    status, _, log = call("predict --text prize --config c.toml")
    assert status == 2
    assert "maps each action" in log


def test_explain_shows_a_sum_that_holds(call):
    call("learn text.jsonl")
    arguments = ("win a prize at noon", "--features", '{"links": 3}', "--config", "losses.toml")
    why = json.loads(call("explain --json --top 100", *arguments)[1])
    parts = {each["feature"]: each["contribution"] for each in why["evidence"]}
    assert (why["status"], why["label"], why["action"]) == ("ok", "spam", "block")
    assert parts["links=3"] > 0 > parts["noon"]
    assert sum(parts.values()) + why["prior"] == pytest.approx(why["score"])

    lines = call("explain --top 2", *arguments)[1].splitlines()
    *terms, total = (float(line.split()[0]) for line in lines if line.startswith(" "))
    assert len(terms) == 4
    assert sum(terms) == pytest.approx(total, abs=0.003) == why["score"]
    assert lines[-1].startswith("Action: block.")
    assert json.loads(call("explain prize --json --label ham")[1])["score"] < 0


def test_explain_says_when_there_is_no_verdict_and_escapes_data(call):
    call("learn table.jsonl")
    assert "not ready" in call("explain hello")[1]
    call("learn text.jsonl")
    call("learn text.jsonl --label \x1b[2J")
    assert "learned none" in (output := call("explain unheard")[1])
    assert "\x1b" not in output
    assert "flat JSON object" in call("explain --features [1]")[2]
    assert call("explain")[0] == 2


@pytest.mark.parametrize(
    "model", ["classifier", "multinomial", "bernoulli", "complement", "hybrid"]
)
def test_the_evidence_of_every_text_model_can_be_written(call, model):
    call(f"learn text.jsonl --model {model}")
    predicted = json.loads(call("predict --text prize --explain 100")[1])
    assert predicted["evidence"] == json.loads(call("explain prize --json")[1])["evidence"] != []
    why = json.loads(call("explain prize --json --top 0")[1])
    assert why["prior"] + why["rest"] == pytest.approx(why["score"])
