"""Keeps stored configs working when a shipped model gets a new network."""

import logging
from typing import Any

from paddle_uas.engine.checkpoints import CONFIG_FILE
from paddle_uas.engine.components import without_weights
from paddle_uas.engine.config import Config, load_config
from paddle_uas.runtime.zoo import shipped_folder

log = logging.getLogger(__name__)


def _part(kind: str, inputs: int, widths: list[int], blocks: list[int], outputs: int, **more: int) -> dict[str, Any]:
    encoder = {"type": "PyramidEncoder", "in_channels": inputs, "widths": widths, "blocks": blocks, **more}
    decoder = {"type": "PyramidDecoder", "out_channels": outputs, "norm": False}
    return {"type": kind, "backbone": encoder | {"norm": False}, "head": decoder}


# The `model` sections with which releases 0.1 and 0.2 fine-tuned their shipped models.
_RETIRED: list[dict[str, Any]] = [
    {
        "type": "SkyNet",
        "pretrained": "skynet",
        "backbone": {"type": "PyramidEncoder", "in_channels": 3, "widths": [32, 48, 80, 128], "blocks": [1, 1, 1, 1]},
        "head": {"type": "PyramidDecoder", "out_channels": 3, "context": True},
    },
    {
        "type": "PhysicalCorrector",
        "pretrained": "corrector",
        "light": _part("LightNet", 11, [16, 32, 48, 64, 64], [1, 1, 1, 1, 1], 20, stride=2),
        "glint": _part("GlintNet", 8, [16, 32, 48, 48], [0, 1, 1, 1], 7, stride=2),
    },
    {
        "type": "PhysicalCorrector",
        "pretrained": "corrector",
        "light": _part("LightNet", 11, [56, 72, 88, 96], [1, 1, 1, 1], 80) | {"block": 4},
        "glint": _part("GlintNet", 8, [48, 48, 64], [1, 1, 1], 32) | {"block": 2, "sharp": True},
    },
]


def for_new_run(config: Config) -> Config:
    """A config that starts from a shipped model, and spells out its former network, gets the present one.

    Resuming, scoring and exporting load the run's own weights, and so keep the network as it is written.
    """
    if config.model not in _RETIRED:
        return config
    name = config.model["pretrained"]
    log.info(f"This config describes an earlier '{name}'. The run takes the network that is shipped now.")
    present = without_weights(load_config(shipped_folder(name) / CONFIG_FILE).model)
    return config.model_copy(update={"model": present | {"pretrained": name}})
