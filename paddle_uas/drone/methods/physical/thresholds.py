"""Where the graphs' probabilities become decisions. A model's `deploy.yaml` holds its own."""

from dataclasses import dataclass, fields

import cv2
import numpy as np

from paddle_uas.errors import unknown


@dataclass(frozen=True)
class Thresholds:
    """Probabilities, but for the last two. The defaults also serve exports that name none.

    A patch of cells over `shade` is lifted if `shade_share` of it is over `shade_sure`. A pixel over `glint` is
    replaced. The glint graph sees only the blocks of 32 x 32 pixels where some water is `glint_contrast` times as
    bright as expected, and the squares of those pixels' relative excess add up to `glint_energy`.
    """

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012 (for a config's task_settings)
    shade: float = 0.7
    shade_sure: float = 0.95
    shade_share: float = 0.1
    water: float = 0.5
    glint: float = 0.65
    glint_contrast: float = 1.6
    glint_energy: float = 3.0

    @classmethod
    def of(cls, values: dict[str, float] | None) -> "Thresholds":
        names = [field.name for field in fields(cls)]
        for name in (values or {}).keys() - set(names):
            raise unknown("threshold in deploy.yaml", name, names)
        return cls(**values or {})


def hysteresis(weak: np.ndarray, strong: np.ndarray, share: float = 0, least: int = 1) -> np.ndarray:
    """The connected parts of the mask `weak` in which `strong` holds `least` pixels or more, and `share` of them."""
    count, labels = cv2.connectedComponents(weak.view(np.uint8))
    members = labels[weak]
    kept = np.bincount(members[strong[weak]], minlength=count) >= np.maximum(
        least, share * np.bincount(members, minlength=count)
    )
    result = np.zeros_like(weak)
    result[weak] = kept[members]
    return result
