"""What the engine asks of a data set, and helpers that data sets share."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from sklearn.model_selection import KFold

from paddle_uas.errors import UserError

Sample = dict[str, np.ndarray]
Mode = Literal["train", "val", "test", "all"]


class Dataset(ABC):
    """The engine passes `mode` and `size` to the constructor; cross-validation also passes `fold` and `folds`."""

    has_test_part = False
    description: str

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def sample(self, index: int, rng: np.random.Generator) -> Sample:
        """A training sample of float32 CHW arrays, with all its randomness drawn from `rng`."""


def data_path(root: str) -> Path:
    """`data/...` moves to `$PADDLE_UAS_DATA/...` when that is set. Other paths stay as they are."""
    path, elsewhere = Path(root).expanduser(), os.environ.get("PADDLE_UAS_DATA")
    return Path(elsewhere, *path.parts[1:]) if elsewhere and path.parts[:1] == ("data",) else path


def part_name(mode: Mode) -> str:
    return "all" if mode == "all" else f"{mode} part"


def part_of(groups: Sequence[str], mode: Mode, folds: int, fold: int) -> list[int]:
    """The indices of one part. Groups are dealt whole to `folds` folds, and "val" is fold number `fold`."""
    if mode == "all":
        return list(range(len(groups)))
    if mode == "test":
        raise UserError("This data set has no test part. Use --split val, or add a test_dataset to the config.")
    names = sorted(set(groups))
    if len(names) < 2:
        raise UserError("Training needs at least two independent samples, so that one can be held out.")
    if not 0 <= fold < min(folds, len(names)):
        raise UserError(f"There is no fold {fold}: {len(names)} independent samples were dealt to {folds} folds.")
    splits = list(KFold(min(folds, len(names)), shuffle=True, random_state=0).split(names))
    held = {names[i] for i in splits[fold][1]}
    return [i for i, group in enumerate(groups) if (group in held) == (mode == "val")]
