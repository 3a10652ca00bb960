"""`probe --report`: plots that are true to their numbers, several cards, and bad files."""

import json
import re

import numpy as np
import pytest
from probe_support import body_of, document, experiment, rows_of, text_of


@pytest.fixture
def render(tomolith, save, tmp_path):
    def run(*documents, **flags):
        names = [save(f"{index}.json", it) for index, it in enumerate(documents)]
        done = tomolith.run("probe", "--report", *names, "-o", "r.html", "-o", "r.csv", **flags)
        return done.stdout, body_of(tmp_path / "r.html"), rows_of(tmp_path / "r.csv")

    return run


def bars_of(svg):
    return [float(rect.get("height")) for rect in svg.findall(".//g[title]/rect")]


def test_bars_are_in_proportion_on_one_scale_for_all_cards(render):
    slow = experiment(texture={"near": 50})
    _, body, _ = render(document(), document(slow, card="Card B"))
    first, second = body.findall(".//svg")
    heights = np.array(bars_of(first) + bars_of(second))
    assert heights / heights[0] == pytest.approx([1, 0.25, 0.5, 0.125], abs=0.002)
    colors = [[it.get("fill") for it in svg.findall("g[g]")] for svg in (first, second)]
    assert colors[0][0] != colors[0][1] == colors[1][0]


def test_a_path_has_one_color_throughout(render):
    many = experiment("many", **{name: {"near": 1} for name in [*"abcde", "texture"]})
    _, body, _ = render(document(experiment(), many))
    few, more = ([it.get("fill") for it in svg.findall("g[g]")] for svg in body.iter("svg"))
    assert few[-1] == more[-1]
    assert len(set(more)) == 6


def test_lines_over_decades_are_logarithmic(render):
    _, body, _ = render(document(experiment(plain={4: 1, 64: 100, 1024: 10000})))
    points = [it.split(",") for it in body.find(".//polyline").get("points").split()]
    steps = np.diff(np.array(points, float), axis=0)
    assert steps[0] == pytest.approx(steps[1], abs=0.2)
    assert steps[0, 0] > 0 > steps[0, 1]
    assert {"1 MiB", "100"} <= {it.text for it in body.iter("text")}


def test_evenly_spaced_points_stay_so(render):
    _, body, _ = render(document(experiment(plain={0.25: 1, 0.5: 2, 0.75: 3, 1: 4})))
    across = [float(it.split(",")[0]) for it in body.find(".//polyline").get("points").split()]
    assert np.diff(across, 2) == pytest.approx([0, 0], abs=0.3)


def test_cards_are_matched_by_experiment(render):
    gpu = document(experiment("cold", 2), experiment("sizes"), experiment("patterns"))
    text, body, rows = render(document(experiment("patterns"), card="A CPU"), gpu)
    charts = {it.get("id"): len(it.findall(".//svg")) for it in body.iter("article")}
    assert list(charts.items()) == [("patterns", 2), ("sizes", 1), ("cold", 1)]
    assert text_of(body.find(".//nav")).count("not measured") == 2
    assert (text.count("Title of patterns"), text.count("Verdict on patterns")) == (1, 2)
    assert {(row["run"], row["device"]) for row in rows} == {("1", "A CPU"), ("2", "Card A")}


def test_one_question_is_shown_with_its_numbers(render, tomolith):
    text, _, rows = render(document(experiment("cold", 2), experiment()), question=2)
    assert {row["experiment"] for row in rows} == {"cold"}
    assert re.search(r"pattern +plain +texture\n +near +400 +200\n +far +100\n", text)
    assert re.search(r"registers +limit\n +plain +32\n +texture +memory\n", text)
    tomolith.refuses("probe", report="0.json", question=5, status=1, saying=["question 5"])


def test_wide_tables_fit_the_terminal(render):
    wide = experiment(**{f"a path named {i}": {"long " * 30: 7000 + i} for i in range(32)})
    text, _, _ = render(document(wide), question=1)
    assert max(len(line) for line in text.splitlines()) <= 100
    assert re.findall(r"70\d\d", text) == [str(7000 + i) for i in range(32)]


def test_text_stays_text(render):
    odd = '=1+2, "a" </title><script>\'&é%s@\n\x1b[2J'
    made = experiment(**{odd: {odd: -3}}) | dict.fromkeys(["title", "verdict", "unit"], odd)
    made["facts"] = [dict.fromkeys(["subject", "name", "value"], odd)]
    text, body, rows = render(document(made, card=odd))
    assert "\x1b" not in text
    assert body.find(".//script") is None
    assert text_of(body.find(".//h3")) == odd.replace("\n", " ").replace("\x1b", " ")
    assert {cell for row in rows for cell in row.values() if "1+2" in cell} == {"'" + odd}
    assert rows[1]["value"] == "-3"


@pytest.mark.parametrize(
    "values",
    [{}, {"a": 0}, {1: 5}, {1e-30: 1e-300, 1e30: 9e29}, {"a": -9e29, "b": 5e-324}, {3: 0, 3.01: 0}],
    ids=str,
)
def test_odd_numbers_are_drawn(render, values):
    _, body, _ = render(document(experiment(plain=values)))
    svg = body.find(".//svg")
    assert len(svg.findall(".//title")) == len(values)
    assert len(svg.findall(".//text")) < 50
    assert not re.search("nan|inf", str([it.attrib for it in svg.iter()]))


def changed(**members):
    return json.dumps(document(experiment() | members))


BAD_FILES = {
    "empty": ("", "not JSON"),
    "cut": (json.dumps(document(), indent=1)[:300], "line"),
    "nested": ("[" * 100_000, "not JSON"),
    "foreign": ('{"format": "tomolith-oct-calibration", "version": 1}', "no results"),
    "later": (json.dumps(document() | {"format_version": 2}), "update Tomolith"),
    "no runs": (json.dumps(document() | {"runs": []}), "'runs'"),
    "huge": (" " * 9 * 2**20, "8 MiB"),
    "twice": (json.dumps(document(experiment(), experiment())), "'experiments'"),
    "id": (changed(id="a'b"), "'id'"),
    "question": (changed(question=-1), "'question'"),
    "verdict": (changed(verdict=None), "in patterns, 'verdict'"),
    "plot": (changed(plot="lines"), "'x'"),
    "x of 0": (json.dumps(document(experiment(plain={0: 1}))), "'x'"),
    "absurd": (json.dumps(document(experiment(plain={"a": 1e300}))), "'value'"),
    "many series": (changed(series=experiment()["series"] * 17), "'series'"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_bad_files(tomolith, save, tmp_path, case):
    text, phrase = BAD_FILES[case]
    (tmp_path / "bad.json").write_text(text)
    words = ["probe", "--report", save("good.json", document()), "bad.json"]
    tomolith.refuses(*words, output="r.html", status=1, saying=["bad.json", phrase])
