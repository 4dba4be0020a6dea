"""From the settings to the method that they name."""

from hpttp_ros.models.predictor import Predictor
from hpttp_ros.models.teacher import load_teacher
from hpttp_ros.personalization.hpttp import Hpttp
from hpttp_ros.personalization.interface import Personalization
from hpttp_ros.personalization.memory import Memory
from hpttp_ros.settings import ForecasterSettings


def personalization_for(predictor: Predictor, settings: ForecasterSettings) -> Personalization:
    if settings.personalization == "memory":
        return Memory(predictor, settings.memory_size)
    if settings.personalization == "hpttp":
        return Hpttp(predictor, load_teacher(settings.checkpoint, predictor), settings)
    return Personalization()
