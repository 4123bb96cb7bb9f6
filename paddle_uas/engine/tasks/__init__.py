"""What differs between tasks: how to score a batch, which figure picks a checkpoint, and what to draw."""

from paddle_uas.engine.config import Config
from paddle_uas.engine.tasks.base import Task
from paddle_uas.engine.tasks.correct import CorrectTask
from paddle_uas.engine.tasks.correct_patches import PatchTask
from paddle_uas.engine.tasks.segment import SegmentTask

_TASKS: dict[str, type[Task]] = {"segment": SegmentTask, "correct_patches": PatchTask, "correct": CorrectTask}


def task_for(config: Config) -> Task:
    return _TASKS[config.task](config)
