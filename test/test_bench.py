import json

import torch

from hpttp_ros.cli.main import main


def test_bench_fills_the_memory_and_reports_each_case(tmp_path, capsys):
    path = tmp_path / "timings.json"
    assert main(["bench", "--memory-size", "100", "--device", "cpu", "--seconds", "0.5", "--json", str(path)]) == 0
    timings, printed = json.loads(path.read_text()), capsys.readouterr().out
    assert (timings["moments"], timings["threads"], timings["device"]) == (100, 1, "cpu")
    assert [(case["people"], case["hidden"]) for case in timings["cases"]] == [(1, 0), (10, 0), (50, 0), (1, 0.2)]
    assert timings["cpu"]
    assert all(words in printed for words in (timings["cpu"], torch.__version__, "100 moments"))
    for case in timings["cases"]:
        assert case["steps"] == 15
        assert 0 < case["median_ms"] <= case["p99_ms"]
        assert all(f"{case[column]:.2f}" in printed for column in ("median_ms", "mean_ms", "p99_ms"))


def test_bench_does_not_wait_for_a_frozen_forecaster_to_fill(monkeypatch, capsys):
    monkeypatch.setattr("hpttp_ros.evaluation.timing.CASES", [(1, 0.0)])
    assert main(["bench", "--personalization", "frozen", "--seconds", "0.1"]) == 0
    assert "Memory: 0 moments" in capsys.readouterr().out


def test_bench_refuses_bad_flags_before_the_work(tmp_path, capsys):
    assert main(["bench", "--json", str(tmp_path / "absent" / "timings.json")]) == 1
    assert main(["bench", "--seconds", "0"]) == 1
    out, err = capsys.readouterr()
    assert not out
    assert "choose a folder that exists" in err
    assert "seconds cannot be 0" in err
