"""Drives a robot past people in a corridor, taking them as still, as on a straight line, and as forecast.

    python examples/corridor.py [FOLDER_OF_CLIPS ...]

Each costmap is built by the node's own code. People do not give way, and the robot sees all around it.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
from corridor_meetings import KINDS, Meeting, meetings_in, simulated_people
from corridor_planner import PERIOD, ROBOT_RADIUS, TOP_SPEED, plan
from nav_msgs.msg import OccupancyGrid
from std_msgs.msg import Header

from hpttp_ros import Forecaster
from hpttp_ros.forecasting.forecast import Forecast
from hpttp_ros.forecasting.swept import sweep
from hpttp_ros.messages.costmap import make_costmap
from hpttp_ros.recordings.open import open_recordings
from hpttp_ros.settings import PlannerSettings

GOAL, PATIENCE = 4.0, 30.0  # m along the corridor; s
NEAR_MISS, TOUCH = 0.25, 0.05  # m from the robot's edge to the nearest joint
STOPPED = 0.1  # m/s
LOOK_BACK = 5  # frames over which the straight line takes its velocity
SETTINGS = PlannerSettings(robot_radius=ROBOT_RADIUS)


class Outcome(NamedTuple):
    clearance: float  # the least, from the robot's edge to a joint
    stopped: float  # s
    travel: float  # s to the goal; PATIENCE if it never got there


def drive(meeting: Meeting, costmap_at: Callable[[int, np.ndarray], OccupancyGrid]) -> Outcome:
    """`costmap_at` is given the number of the frame and the robot's place."""
    place, velocity = np.zeros(2), np.array([TOP_SPEED, 0.0])
    clearance, stopped = np.inf, 0.0
    for frame in count():
        if frame < len(meeting.bodies):
            clearance = min(clearance, np.hypot(*(meeting.bodies[frame, :, :2] - place).T).min() - ROBOT_RADIUS)
        if place[0] >= GOAL or frame * PERIOD >= PATIENCE:
            break
        velocity = plan(costmap_at(frame, place), place, velocity)
        place = place + PERIOD * velocity
        stopped += PERIOD * (np.hypot(*velocity) < STOPPED)
    return Outcome(clearance, stopped, frame * PERIOD)


def foresee(meeting: Meeting, forecaster: Forecaster, start: float) -> dict[str, list[Forecast]]:
    """Each method's forecast at each frame. They share the present body and the radius, and differ in the motion."""
    forecaster.reset()
    ours = [forecaster.step(start + frame * PERIOD, {start: body})[start] for frame, body in enumerate(meeting.bodies)]
    places = np.array([forecast.path[0] for forecast in ours])
    frames = np.arange(len(ours))
    backs = np.minimum(frames, LOOK_BACK)
    velocities = (places - places[frames - backs]) / (PERIOD * np.maximum(backs, 1))[:, None]
    return {
        "still": [gliding(forecast, np.zeros(2)) for forecast in ours],
        "straight line": list(map(gliding, ours, velocities)),
        "forecast": ours,
    }


def gliding(forecast: Forecast, velocity: np.ndarray) -> Forecast:
    now = forecast.stamps[0]
    return replace(
        forecast,
        positions=forecast.positions[0] + np.outer(forecast.stamps - now, [*velocity, 0])[:, None],
        path=forecast.path[0] + np.outer(forecast.path_stamps - now, velocity),
    )


def costmap_of(forecasts: list[Forecast], frame: int, robot: np.ndarray) -> OccupancyGrid:
    present = forecasts[frame : frame + 1]  # nobody, once the clip is over
    swept = sweep(present, present[0].stamps[0] if present else 0.0, SETTINGS)
    return make_costmap(swept, robot, Header(frame_id="odom"), SETTINGS)


def print_rows(title: str, outcomes: dict[str, list[Outcome]]) -> None:
    for method, each in outcomes.items():
        clearance, stopped, travel = np.array(each).T
        counts = len(each), (clearance < NEAR_MISS).sum(), (clearance < TOUCH).sum()
        cells = title, method, *counts, f"{stopped.mean():.2f}", f"{travel.mean():.2f}"
        print("|", " | ".join(map(str, cells)), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", help="recorded people, met as well as the simulated ones")
    parser.add_argument("--each", type=int, default=40, help="the most meetings of each kind with each set of people")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    crowds = {folder: open_recordings([folder]) for folder in args.folders} | {"simulated": simulated_people(args.seed)}
    groups = {title: defaultdict(list) for title in (*crowds, *KINDS, "all")}
    for name, people in crowds.items():
        forecaster = Forecaster("body13", device="cpu")  # one for each set, which learns as it would on a robot
        for number, meeting in enumerate(meetings_in(people, args.each, np.random.default_rng(args.seed))):
            for method, forecasts in foresee(meeting, forecaster, start=60.0 * number).items():
                outcome = drive(meeting, partial(costmap_of, forecasts))
                for title in (name, meeting.kind, "all"):
                    groups[title][method].append(outcome)
    print("| People | Taken as | Meetings | Near misses | Touches | Stopped (s) | Travel (s) |\n" + "|---" * 7 + "|")
    for title, outcomes in groups.items():
        print_rows(title, outcomes)


if __name__ == "__main__":
    main()
