"""The HTML page, read with a parser."""

from base64 import b64decode
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from recorded import refusal, save_bag, scores_of, skeletons

from hpttp_ros import Forecaster
from hpttp_ros.evaluation.appearances import Step
from hpttp_ros.evaluation.report import html_report
from hpttp_ros.evaluation.scoring import Scores
from hpttp_ros.messages.frame import Frame
from hpttp_ros.recordings.simulated import simulate_walkers
from hpttp_ros.skeleton.layouts import BODY13

BAG, TOPIC, FILE = "<img src=x onerror=alert(1)>", "/<script>alert(2)</script>", '"><iframe src=x>$^$&amp;.yaml'


class Page(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(content.decode())
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def after(self, text, count):
        """The texts that follow the first such one, as the cells of a row follow its name."""
        return self.texts[self.texts.index(text) + 1 :][:count]

    def assert_inert(self):
        assert not {tag for tag, _ in self.tags} & {"script", "iframe", "link", "a", "object"}
        assert not [name for _, attributes in self.tags for name in attributes if name.startswith(("on", "href"))]
        assert all(attributes["src"].startswith("data:") for _, attributes in self.tags if "src" in attributes)
        assert "url(" not in self.text


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    frames = simulate_walkers(2, 3, rate=10).frames()
    bag = save_bag(folder / "bag", skeletons(frames, TOPIC)).rename(folder / BAG)
    for name in (FILE, "plain.yaml"):
        (folder / name).write_text("forecaster: {ros__parameters: {personalization: frozen}}")
    files = "--params", folder / FILE, "--params", folder / "plain.yaml"
    scores = scores_of(folder, bag, *files, "--report", folder / "report.html")
    return Page((folder / "report.html").read_bytes()), scores


def test_a_topic_or_file_name_holding_html_stays_text(report):
    page, _ = report
    page.assert_inert()
    assert {FILE, f"{BAG}/1", f"{BAG}: {TOPIC}"} <= set(page.texts)


def test_an_id_holding_html_stays_text_even_for_someone_seen_only_above_the_hips():
    walkers, key = simulate_walkers(1, 3, rate=10), "</table><script>alert(3)</script>"
    walkers.positions[:, :, [joint.endswith(("hip", "knee", "ankle")) for joint in BODY13]] = np.nan
    forecaster, scores = Forecaster(BODY13, personalization="frozen"), Scores(BODY13, "frozen")
    frames = (Frame(frame.stamp, {key: frame.people[1]}) for frame in walkers.frames())
    scores.add(walkers, (Step(frame, {"frozen": frame.show_to(forecaster)}) for frame in frames))
    about = {"recordings": ["not text: \udcff"], "topics": {}, "warnings": [key], "settings": {"layout": key}}
    page = Page(html_report(scores.summary() | about, scores))
    page.assert_inert()
    assert page.text.count(key) == 4  # in the warning, by person, under the worst moment and in the settings


def test_the_page_shows_the_figures_of_the_json(report):
    page, scores = report
    assert "Truth is the tracker's own." in page.texts
    assert {"Calibration", *(f"Error by {what}" for what in ("horizon", "person", "speed", "time watched"))} <= set(
        page.texts
    )
    for grouping in ("by_person", "by_speed", "by_time_watched"):
        for name, group in scores[grouping].items():
            expected = [group["forecasts"], *(means["mpjpe_mm"]["1000"] for means in group["methods"].values())]
            assert list(map(float, page.after(name, len(expected)))) == pytest.approx(expected, abs=0.5)
    expected = list(scores["methods"]["zero_velocity"]["mpjpe_mm"].values())
    assert list(map(float, page.after("zero_velocity", 5))) == pytest.approx(expected, abs=0.5)


def test_the_charts_and_each_persons_worst_moment_are_drawn(report):
    page, _ = report
    pictures = [attributes for tag, attributes in page.tags if tag == "img"]
    assert sum("what happened" in picture["alt"] for picture in pictures) == 2
    assert all(ElementTree.fromstring(b64decode(one["src"].split(",")[1])).tag.endswith("svg") for one in pictures)


def test_the_report_cannot_replace_an_input(tmp_path, capsys):
    assert "ends in .html" in refusal(capsys, "evaluate", "--report", tmp_path / "a.mcap", tmp_path / "b.mcap")
