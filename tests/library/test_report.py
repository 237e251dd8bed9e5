from html.parser import HTMLParser

import pytest

import streamnb
from streamnb.evaluation import Evaluation

from .test_evaluation import stream


class Page(HTMLParser):
    def __init__(self, evaluation, path, title="Title"):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        evaluation.write_report(path / "report.html", title)
        self.feed((path / "report.html").read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("extra_classes", [0, 20])
def test_users_text_stays_text_in_a_page_that_loads_nothing(tmp_path, extra_classes):
    markup = '"><script src=x>{{ 7 * 7 }}</script>垃圾\u202e'
    messages, labels = stream(100)
    labels = [f"c{n}" for n in range(extra_classes)] + [markup + x for x in labels[extra_classes:]]
    losses = streamnb.LossTable({markup: {"*": 1}})
    evaluation = Evaluation(
        {markup: streamnb.Classifier()}, positive=labels[-1], losses=losses, mistakes=3
    )
    evaluation.add([markup + message for message in messages], labels, ids=[markup] * 100)
    page = Page(evaluation, tmp_path, markup)
    assert "script" not in page.tags
    assert not page.attributes & {"src", "href"}
    assert "\u202e" not in page.text
    worst = evaluation.entrants[markup].mistakes.worst[0]
    assert markup.replace("\u202e", "\ufffd") + messages[worst.number - 1] in page.text
    assert f"{evaluation.summary()['accuracy']:.2%}" in page.text
    for heading in ("Learning curve", "Reliability", "Threshold", "Confusion", "Worst mistakes"):
        assert heading in page.text


@pytest.mark.parametrize("labels", [["a"], ["a", "a"], ["a", "b"], [1, 0, 1, 0], range(300)])
def test_odd_streams_make_a_page(tmp_path, labels):
    evaluation = Evaluation({"x": streamnb.Classifier(), "y": streamnb.GaussianNB()}, mistakes=3)
    evaluation.add([{"size": n // 2} for n in range(len(labels))], labels)
    assert f"{len(labels)} example" in Page(evaluation, tmp_path).text
    assert "nan" not in (tmp_path / "report.html").read_text("utf-8")
