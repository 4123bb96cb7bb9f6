"""The default corrector's task: the light over a scene, the colour of its water, and the glint in a tile."""

import copy
from dataclasses import asdict
from typing import Any, Literal

import numpy as np
import paddle
from paddle import Tensor, nn
from paddle.nn import functional as F
from pydantic import Field

from paddle_uas.datasets.simulated_scenes import Network, SimulatedScenes
from paddle_uas.drone.fields import resize, true_colour
from paddle_uas.drone.io.bands import BANDS, visible_bands
from paddle_uas.drone.io.rasters import ArrayRaster
from paddle_uas.drone.methods.physical import corrector, features
from paddle_uas.drone.methods.physical.thresholds import Thresholds
from paddle_uas.drone.tiling.areas import read_area
from paddle_uas.drone.tiling.corrector import Request
from paddle_uas.drone.tiling.stream import correct_in_memory
from paddle_uas.engine.batches import Batch
from paddle_uas.engine.build import build_network
from paddle_uas.engine.config import Config
from paddle_uas.engine.tasks.base import Head, Report, Task, mean_scores
from paddle_uas.errors import UserError
from paddle_uas.models.physical import PhysicalCorrector, head_channels
from paddle_uas.runtime import GraphFiles, Manifest, Model
from paddle_uas.simulation.drone.cases import Case
from paddle_uas.utils.documents import Document
from paddle_uas.utils.pictures import grid

_INPUTS = {"light": "cells", "glint": "pixels", "water": "hazy"}  # each network's key in a batch
_DRAWN = 10  # cases


class _Probabilities(nn.Layer):
    """A part's values and probabilities, as one tensor."""

    def __init__(self, part: nn.Layer) -> None:
        super().__init__()
        self.part = part

    def forward(self, x: Tensor) -> Tensor:
        values, logits = self.part(x)
        return paddle.concat([values, F.sigmoid(logits)], 1)


def _first(tensor: Tensor, channels: int) -> Tensor:
    """For a network that takes or gives fewer channels than the data set has."""
    return tensor[:, :channels] if tensor.shape[1] > channels else tensor


def corrected(model: Model, case: Case, glint: bool = True) -> np.ndarray:
    """What `correct` makes of the case."""
    raster = ArrayRaster(case.image, [band.label for band in case.bands], 1)
    request = Request(glint=glint, water=read_area("all", raster) if case.all_water else None)
    return correct_in_memory(raster, corrector.PhysicalCorrector(model), request)[0]


def _column(case: Case, output: np.ndarray) -> list[np.ndarray]:
    """The input above the output above the truth."""
    images = [resize(image[visible_bands(case.bands)], (192, 192)) for image in (case.image, output, case.truth)]
    return [true_colour(image, 3 * float(images[2].mean())) for image in images]


class CorrectTask(Task):
    kind = "physical_corrector"
    monitor = "total_error"
    dataset_type = SimulatedScenes

    class Settings(Document):
        """`trains` names the networks that learn, and `loss` lists theirs in the order light, glint, water."""

        trains: list[Network] = Field(["light", "glint"], min_length=1)
        optional_bands: list[Literal["blue", "rededge", "nir"]] = Field([])
        thresholds: Thresholds = Thresholds()

    @classmethod
    def migrate(cls, config: Config) -> Config:
        """Release 0.3 named the trained network in its data set, whose simulator had switches."""
        for dataset in filter(None, (config.train_dataset, config.val_dataset, config.test_dataset)):
            if only := dataset.pop("only", None):
                config.task_settings = (config.task_settings or {}) | {"trains": [only]}
            for switch in ("hard_scenes", "varied", "colour_doubt"):
                dataset.pop(switch, None)
        return config

    @classmethod
    def adopt(cls, config: Config, source: Config) -> Config:
        """The bands and thresholds go with the weights. What trains goes with the config's own losses."""
        theirs = {key: value for key, value in (source.task_settings or {}).items() if key != "trains"}
        return config.model_copy(update={"task_settings": theirs | (config.task_settings or {})})

    def dataset_arguments(self) -> dict[str, Any]:
        return {"trains": self.settings.trains, "optional_bands": self.settings.optional_bands}

    def _input_channels(self, name: str) -> int:
        usual = features.input_channels(name, self.settings.optional_bands)
        return self.config.model[name].get("backbone", {}).get("in_channels", usual)

    def build(self, pretrained: bool = False) -> nn.Layer:
        model = copy.deepcopy(self.config.model)
        for name in _INPUTS:  # channel counts follow from the bands
            part = model.get(name)
            if isinstance(part, dict) and all(isinstance(part.get(key), dict) for key in ("backbone", "head")):
                part["backbone"].setdefault("in_channels", self._input_channels(name))
                part["head"].setdefault("out_channels", head_channels(name, part))
        network = build_network(self.config.model_copy(update={"model": model}), pretrained)
        if not isinstance(network, PhysicalCorrector):
            raise UserError(f"The task 'correct' needs a PhysicalCorrector, not a {type(network).__name__}.")
        if "water" in self.settings.trains and network.water is None:
            raise UserError("task_settings.trains names 'water', but the model has no 'water' network.")
        for name, parameter in network.named_parameters():  # or several ranks would wait for the others' gradients
            parameter.trainable = name.partition(".")[0] in self.settings.trains
        return network

    def heads(self, network: nn.Layer, batch: Batch) -> list[Head]:
        names = [name for name in ("light", "cover", "fill", "glint", "colour") if name in batch]
        inputs = [
            _first(batch[key], self._input_channels(name)) if key in batch else None for name, key in _INPUTS.items()
        ]
        return [
            Head(name, output, *(_first(batch[key], output.shape[1]) for key in (name, f"{name}_weight")))
            for name, output in zip(names, network(*inputs), strict=True)
        ]

    def graphs(self, network: nn.Layer) -> dict[str, nn.Layer]:
        graphs = {"light": _Probabilities(network.light), "glint": _Probabilities(network.glint)}
        return graphs if network.water is None else graphs | {"water": network.water}

    def manifest(self, network: nn.Layer) -> Manifest:
        return Manifest(
            kind=self.kind,
            bands=BANDS,
            optional_bands=self.settings.optional_bands or None,
            scale=[1.0] * len(BANDS),
            input_size=(self.config.input_size,) * 2,
            thresholds=asdict(self.settings.thresholds),
            graphs={
                name: GraphFiles(input_shape=(self._input_channels(name), -1, -1))
                for name, _ in network.named_children()
            },
        )

    def evaluate(self, model: Model, dataset: SimulatedScenes, baselines: bool = True) -> Report:
        """A run that trains the light alone is scored without glint removal, whose networks may be untrained yet."""
        glint, rows = self.settings.trains != ["light"], []
        columns: list[list[np.ndarray]] = []
        for case in map(dataset.case, range(len(dataset))):
            output = corrected(model, case, glint)
            rows.append({"model": case.score(output)} | ({"input": case.score(case.image)} if baselines else {}))
            if len(columns) < _DRAWN:
                columns.append(_column(case, output))
        means = {name: dict(sorted(mean_scores([row[name] for row in rows]).items())) for name in rows[0]}
        for figures in means.values():
            figures[self.monitor] = sum(figures.values())
        pictures = {"input_output_target": lambda: grid(list(zip(*columns, strict=True)))}
        return Report(means.pop("model"), means, pictures=pictures)
