"""Which of a bag's topics holds its skeletons, and which their TF."""

from hpttp_ros.errors import HpttpError
from hpttp_ros.messages.trackers import TRACKERS
from hpttp_ros.messages.trackers.decoder import NotSkeletonsError
from hpttp_ros.messages.trackers.ros4hri import lists_other_than_bodies
from hpttp_ros.recordings.bag_file import BagFile
from hpttp_ros.recordings.bag_types import CLOUD, TRANSFORMS

_TOPICS_LISTED = 8


class NoSkeletonsError(HpttpError):
    """No topic of the bag has any."""


def choose_topic(bag: BagFile, wanted: str, joint_names: tuple[str, ...]) -> str:
    """The topic that is wanted, or else the only one that fits."""
    wanted = wanted and "/" + wanted.lstrip("/")
    fitting, refused = _survey(bag, wanted, joint_names)
    if wanted in fitting:
        return wanted
    from_trackers = [topic for topic in fitting if not is_own_tracks(bag, topic)] or fitting
    if len(from_trackers) == 1 and not wanted:
        return from_trackers[0]
    problem = f"no skeletons on {wanted}" if wanted else "skeletons on several topics"
    if wanted in refused:
        problem += f" ({refused[wanted]})"
    if fitting:
        raise HpttpError(f"{bag.path} has {problem}: choose {' or '.join(f'--topic {topic}' for topic in fitting)}")
    topics = sorted(bag.types)
    listed = ", ".join(topics[:_TOPICS_LISTED] + ["..."] * (len(topics) > _TOPICS_LISTED))
    reasons = [f"on {topic}, {why}" for topic, why in refused.items() if topic == wanted or not wanted]
    advice = [*bag.damage, *reasons[:_TOPICS_LISTED], "record the tracker's topic, along with /tf and /tf_static"]
    raise NoSkeletonsError(
        f"{bag.path} has no skeletons ({f'its topics are {listed}' if topics else 'it is empty'}): {'; '.join(advice)}"
    )


def transform_topics(bag: BagFile, skeletons: str) -> list[str]:
    """Those in the skeletons' namespace or above it, or else all: another robot's frames have the same names."""
    topics = bag.topics_of(TRANSFORMS)
    return [topic for topic in topics if skeletons.startswith(topic.rpartition("/")[0] + "/")] or topics


def is_own_tracks(bag: BagFile, topic: str) -> bool:
    """Whether it is a forecaster's `~/tracks`: the tracker's people over again, in the model's joints."""
    node, _, name = topic.rpartition("/")
    ours = node.endswith("/forecaster") or f"{node}/forecasts" in bag.types
    return name == "tracks" and ours and bag.types[topic] == CLOUD


def _survey(bag: BagFile, wanted: str, joint_names: tuple[str, ...]) -> tuple[list[str], dict[str, str]]:
    """The topics that hold people, and why others of a tracker's type do not. The first telling message decides."""
    undecided = {
        topic: TRACKERS[kind](joint_names)
        for topic, kind in bag.types.items()
        if kind in TRACKERS and (topic == wanted or not lists_other_than_bodies(topic, kind))
    }
    candidates, refused = list(undecided), {}
    for topic, message in bag.messages(undecided):
        try:
            if not undecided[topic].decode(message).people:
                continue
        except NotSkeletonsError as error:
            refused[topic] = str(error)
        except HpttpError:
            pass  # skeletons that the layout does not fit, as reading them will say
        del undecided[topic]
        if topic == wanted and topic not in refused:
            return [topic], {}
    refused |= dict.fromkeys(undecided, "nobody is ever in view")
    return [topic for topic in candidates if topic not in refused], refused
