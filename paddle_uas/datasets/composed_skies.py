"""The default model's training set: real and simulated skies at every hour, behind real ground and drawn things."""

from functools import cache, cached_property
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from paddleseg.cvlibs import manager
from PIL import Image
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from paddle_uas.datasets.base import Mode, data_path, part_of
from paddle_uas.datasets.ccsn import rough_label
from paddle_uas.datasets.sky import Grouping, Signature, SkyDataset, Transform
from paddle_uas.datasets.swinyseg import SWINySEG
from paddle_uas.errors import UserError
from paddle_uas.simulation.noise import weighted_index
from paddle_uas.simulation.sky import scenes, sensor
from paddle_uas.simulation.sky.scenes import Scene
from paddle_uas.sky.camera.view import resize_nearest
from paddle_uas.sky.io.labelme import LABEL_NAMES
from paddle_uas.sky.io.labels import ANY_SKY, FULL, OBSTRUCTED, UNLABELLED
from paddle_uas.utils.tables import read_table

Source = Literal["swinyseg", "lenghu", "ccsn", "day", "night", "plain", "skyless", "terrain"]
_LENGHU_MISSPELLINGS = {"clode": "cloud", "contination": "not_sky", "contimination": "not_sky"}
_LENGHU_MAST = "2023-09"  # from this month on, a mast and a solar panel stand over the camera
_NIGHT = ("dark", "moonlit")
_LIGHT_WEIGHTS = {"day": 0.75, "twilight": 1.6}  # half of Lenghu's frames are of the day, which other sources show too
_WITHOUT_FILES = 0.12  # the share of simulated scenes that are made as fine-tuning rehearses them


def _files(folder: Path, pattern: str) -> list[Path]:
    if not (found := sorted(folder.glob(pattern))):
        raise UserError(f"There is no {pattern} in {folder}. docs/skynet.md says how to prepare the training data.")
    return found


def _read_rgb(path: Path) -> np.ndarray:
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"))


@manager.DATASETS.add_component
class ComposedSkies(SkyDataset):
    """`count` scenes of one `seed`, each made on first use from one of the sources, in the given `shares`.

    The folder has `SWINySEG`, `Lenghu`, `CCSN` and `ground`. Validation is on real frames as they are: one in `folds`
    of Lenghu's training months, and SWINySEG's held-out photos.
    """

    label_names = {**LABEL_NAMES, **_LENGHU_MISSPELLINGS}  # type: ignore[dict-item]  # noqa: RUF012

    def __init__(
        self,
        mode: Mode,
        size: PositiveInt,
        shares: dict[Source, NonNegativeFloat],
        dataset_root: str = "data/sky",
        count: PositiveInt = 48_000,
        seed: NonNegativeInt = 0,
        folds: PositiveInt = 10,
        fold: int = 0,
        transforms: list[Transform] | None = None,
        cache_mb: int = 4096,
        signature: Signature | None = None,
    ) -> None:
        self.root, self.shares, self.seed = data_path(dataset_root), shares, seed
        self.count = count if mode == "train" else None
        frames = _files(self.root / "Lenghu/train", "*.json")
        frames = [frames[i] for i in part_of([path.name[:7] for path in frames], mode, folds, fold)]
        table = read_table(self.root / "Lenghu/light.csv", ["name", "light"])
        light = dict(zip(table.texts("name"), table.texts("light"), strict=True))
        self.lights = [light[path.stem] for path in frames]
        photos = SWINySEG(mode, size, str(self.root / "SWINySEG"), balance_dates=True, cache_mb=0).pairs
        self.groups = [Grouping("source", [*self.lights, *["SWINySEG"] * len(photos)])]
        self._frame = cache(self._read_frame)
        pairs = [*((path, path) for path in frames), *photos]
        super().__init__(pairs, f"composed skies, {mode} part", size, transforms or [], cache_mb, signature=signature)

    def __len__(self) -> int:
        return self.count or len(self.pairs)

    @cached_property
    def _ground(self) -> list[np.ndarray]:
        return [_read_rgb(path) for path in _files(self.root / "ground", "*.jpg")]

    @cached_property
    def _landscapes(self) -> list[Path]:
        return _files(self.root / "CCSN", "*/*.jpg")

    def _read_frame(self, index: int) -> Scene:
        """One of Lenghu's, made square."""
        picture, label = super().scene(index)
        if self.pairs[index][0].name < _LENGHU_MAST and (label <= FULL).any():  # sky lies between its polygons too
            hull = cv2.convexHull(cv2.findNonZero((label <= FULL).view(np.uint8)))
            label[(cv2.fillConvexPoly(np.zeros_like(label), hull, 1) > 0) & (label == UNLABELLED)] = ANY_SKY
        shape = (min(label.shape),) * 2
        return Scene(resize_nearest(picture, shape), resize_nearest(label, shape))

    def _photo(self, rng: np.random.Generator, by_day: bool = False) -> tuple[Scene, bool]:
        """One of SWINySEG's, and whether it was taken at night."""
        while True:
            index = int(rng.integers(len(self.lights), len(self.pairs)))
            night = self.pairs[index][0].name.startswith("n")
            if not (night and by_day):
                return super().scene(index), night

    def scene(self, index: int, size: tuple[int, int] | None = None) -> Scene:
        if self.count is None:
            return super().scene(index, size)
        rng = np.random.default_rng([3, self.seed, index])
        shares = np.array(list(self.shares.values()))
        source = list(self.shares)[rng.choice(len(shares), p=shares / shares.sum())]
        return self._compose(rng, source)

    def _other_camera_by_day(self, rng: np.random.Generator, frame: Scene) -> Scene:
        """Lenghu's labels count the thinnest blue veil as cloud, which would make cloud of another camera's hazy day.

        So where its days get another camera's deeper colours, blue is labelled clear, as it is in the simulated days.
        """
        sky_level = np.median(frame.picture[..., 2][frame.label != OBSTRUCTED])
        lit = (frame.label == UNLABELLED) & (frame.picture[..., 2] > 0.7 * sky_level)
        picture = sensor.saturated(frame.picture, rng.uniform(1.1, 1.6))
        scene = Scene(picture, np.where(lit, np.uint8(ANY_SKY), frame.label))
        picture, label = scenes.hazy(rng, scenes.fisheye_scene(rng, scene, self._ground, night=False))
        red, _, blue = cv2.split(cv2.blur(resize_nearest(picture, label.shape), (3, 3)))
        return Scene(picture, np.where((label <= ANY_SKY) & (red < 0.77 * blue), 0, label))

    def _lenghu(self, rng: np.random.Generator) -> Scene:
        index = weighted_index(rng, np.cumsum([_LIGHT_WEIGHTS.get(light, 1) for light in self.lights]))
        frame, light = self._frame(index), self.lights[index]
        red, _, blue, _ = cv2.mean(frame.picture)
        blue_day = light == "day" and red < 0.87 * blue
        if blue_day and rng.random() < 0.5:
            return self._other_camera_by_day(rng, frame)
        scene = scenes.fisheye_scene(rng, frame, self._ground, light in _NIGHT, own_colours=blue_day)
        return scenes.raw(rng, scene) if light in _NIGHT and rng.random() < 0.2 else scene

    def _landscape(self, rng: np.random.Generator) -> Scene:
        path = self._landscapes[rng.integers(len(self._landscapes))]
        picture = cv2.resize(_read_rgb(path), (400, 400))
        photo = Scene(picture, rough_label(picture, genus=path.parent.name))
        if rng.random() < 0.5:
            return scenes.canopy_scene(rng, photo, self._ground)
        return scenes.landscape_scene(rng, photo)

    def _compose(self, rng: np.random.Generator, source: Source) -> Scene:
        if source == "swinyseg":
            photo, night = self._photo(rng)
            return scenes.photo_scene(rng, photo, self._ground, night)
        if source == "lenghu":
            return self._lenghu(rng)
        if source == "ccsn":
            return self._landscape(rng)
        if source == "plain":
            return scenes.plain_scene(rng)
        without_files = rng.random() < _WITHOUT_FILES
        ground = () if without_files else self._ground
        if source == "terrain":
            return scenes.terrain_scene(rng, ground)
        if source == "skyless":
            return scenes.skyless_scene(rng, ground)
        shapes = None if without_files else self._photo(rng, by_day=True)[0]
        scene = scenes.simulated_scene(rng, shapes, ground, source == "night")
        if source == "night":
            return scenes.raw(rng, scene) if rng.random() < 0.4 else scene
        return scenes.hazy(rng, scene) if rng.random() < 0.3 else scene
