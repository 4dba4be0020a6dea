import argparse
import signal
import subprocess
import sys
from dataclasses import dataclass

from hpttp_ros.cli._flags import add_settings, settings_from
from hpttp_ros.cli.main import main
from hpttp_ros.settings import Settings, setting


def hpttp(*arguments, options=()):
    return subprocess.run([sys.executable, *options, "-m", "hpttp_ros", *arguments], capture_output=True, text=True)


def test_help_lists_the_verbs_without_loading_what_is_slow():
    done = hpttp("--help", options=["-X", "importtime"])
    assert done.returncode == 0
    assert all(verb in done.stdout for verb in ("convert", "demo", "evaluate"))
    loaded = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "argparse" in loaded
    assert not loaded & {"matplotlib", "numpy", "rclpy", "rosbags", "torch"}


def test_bad_input_gets_one_line_and_a_status():
    done = hpttp("evaluate", "absent")
    assert (done.returncode, done.stderr) == (1, "hpttp evaluate: absent does not exist: check the path\n")


def test_any_verb_names_an_interpreter_that_lacks_a_library(tmp_path):
    script = "import sys; sys.modules['torch'] = None; from hpttp_ros.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", script, "train", ".", "--output", "model.safetensors"]
    (line,) = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr.splitlines()
    assert line.startswith(f"hpttp train: {sys.executable} cannot import torch: install it")


def test_ctrl_c_gets_one_line(monkeypatch, capsys):
    monkeypatch.setattr("hpttp_ros.cli.evaluate.run", lambda _: signal.default_int_handler(signal.SIGINT, None))
    assert main(["evaluate", "."]) == 130
    assert capsys.readouterr().err == "hpttp evaluate: interrupted\n"


def test_flags_follow_from_fields():
    @dataclass(frozen=True)
    class Oven(Settings):
        fan_on: bool = setting(True, "Saves 10 % of the time")
        degrees: float = setting(180.0, "How hot")
        shelf: int = setting(2, "From the bottom")

    parser = argparse.ArgumentParser()
    add_settings(parser, Oven)
    args = parser.parse_args(["--no-fan-on", "--degrees", "200"])
    assert settings_from(args, Oven, {"degrees": 150.0, "shelf": 3}) == Oven(False, 200.0, 3)
    assert "Saves 10 % of the time (default: True)" in " ".join(parser.format_help().split())
