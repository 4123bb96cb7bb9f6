"""The options of `correct`, and the method and the request that follow from them."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paddle_uas.drone.io.bands import Bands
from paddle_uas.drone.io.rasters import Raster
from paddle_uas.drone.tiling.areas import read_area
from paddle_uas.drone.tiling.corrector import Corrector, Request
from paddle_uas.errors import UserError, unknown
from paddle_uas.utils.files import PathLike

DEFAULT_MODEL = "corrector"
METHODS = ("network", "hedley", "mean-scale")


@dataclass(frozen=True)
class Settings:
    """The options of `correct`."""

    model: PathLike | None = None
    method: str = "network"
    only: str | None = None
    water: Any = None
    shadow: Any = None
    no_fill: bool = False
    layers: bool = False
    bands: Bands = None
    scale: float | None = None
    panel: Any = None
    runtime: str | None = None
    overwrite: bool = False

    def __post_init__(self) -> None:
        if self.only not in (None, "shadow", "glint"):
            raise unknown("value of only", self.only, ("shadow", "glint"))
        if self.method not in METHODS:
            raise unknown("method", self.method, METHODS)
        if self.method != "network" and self.model is not None:
            raise UserError(f"The method {self.method} uses no model. Give one or the other.")
        if isinstance(self.shadow, str) and self.shadow == "all":
            raise UserError("--shadow cannot be all: a shadow's depth is measured against the sunlit ground beside it.")
        for path in self.files:
            if not path.is_file():
                raise UserError(f"{path}: no such file.")

    @property
    def files(self) -> list[Path]:
        return [
            Path(area) for area in (self.water, self.shadow) if isinstance(area, str | os.PathLike) and area != "all"
        ]

    def corrector(self) -> Corrector:
        """Models are loaded once, and only the method that is asked for is imported."""
        if self.method != "network":
            from paddle_uas.drone.methods.classical import Hedley, MeanScale

            return Hedley() if self.method == "hedley" else MeanScale()
        from paddle_uas.runtime import load_model

        model = load_model(self.model or DEFAULT_MODEL, self.runtime, ["physical_corrector", "patch_corrector"])
        if model.manifest.kind == "patch_corrector":
            from paddle_uas.drone.methods.unet import PatchCorrector

            return PatchCorrector(model)
        from paddle_uas.drone.methods.physical.corrector import PhysicalCorrector

        return PhysicalCorrector(model)

    def request(self, raster: Raster) -> Request:
        water, shade = (None if area is None else read_area(area, raster) for area in (self.water, self.shadow))
        return Request(self.only != "glint", self.only != "shadow", water, shade)

    def record(self) -> dict[str, Any]:
        """Those that decide the result, for the summary and the tags. Files go by name, as outputs are passed on."""

        def name(area: Any) -> str | None:
            return None if area is None else Path(area).name if isinstance(area, str | os.PathLike) else "from Python"

        return {
            "method": self.method,
            "model": str(self.model or DEFAULT_MODEL) if self.method == "network" else None,
            "only": self.only,
            "water": name(self.water),
            "shadow": name(self.shadow),
            "no_fill": self.no_fill,
            "scale": self.scale and float(self.scale),
        }
