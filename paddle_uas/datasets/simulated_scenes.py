"""Training data for the default corrector, made on the fly from real frames."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Literal

import numpy as np
from paddleseg.cvlibs import manager
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from paddle_uas.datasets.base import Dataset, Mode, Sample, data_path, part_name, part_of
from paddle_uas.datasets.frames import all_frames, without_previews
from paddle_uas.drone.fields import fill
from paddle_uas.drone.io.bands import BANDS, named
from paddle_uas.drone.methods.physical.features import SIZE_STEP
from paddle_uas.drone.patches.windows import blocks
from paddle_uas.drone.sources import Source
from paddle_uas.errors import UserError, unknown
from paddle_uas.simulation.drone.cases import Case, land_case, water_case
from paddle_uas.simulation.drone.cells import CellScenes
from paddle_uas.simulation.drone.ground import Piece, load_pieces
from paddle_uas.simulation.drone.haze import hazy_water
from paddle_uas.simulation.drone.land import Lands
from paddle_uas.simulation.drone.sensors import Sensor
from paddle_uas.simulation.drone.spectra import any_land_colour, land_shapes
from paddle_uas.simulation.drone.textures import Texture
from paddle_uas.simulation.drone.tiles import TileScenes
from paddle_uas.simulation.drone.water import column
from paddle_uas.simulation.drone.water_bodies import WaterBodies
from paddle_uas.simulation.noise import fractal

Network = Literal["light", "water", "glint"]
LAND_FOLDER = "land"
_PIECE = 620  # pixels; blocks of water are then about as large as one frame
_LAND_BLOCK, _LAND_BLOCKS = 1100, 40  # the side of a block of land in pixels, and the most that one raster gives
_CASE_SIDE = 512


@lru_cache(maxsize=1)
def _land_textures(files: tuple[Source, ...], bands: str | None, scale: float | None) -> list[Texture]:
    textures = []
    for source in files:
        with source.open(bands, scale) as raster:
            boxes = blocks(raster.shape, _LAND_BLOCK)
            for box in boxes[:: -(-len(boxes) // _LAND_BLOCKS)]:
                image, valid = raster.read(box)
                if valid.mean() > 0.9:
                    name = f"{source.paths[0].parent.name}/{source.paths[0].name} {box.top} {box.left}"
                    textures.append(Texture.of(name, fill(image, valid), raster.layout.bands))
    return textures


def _dry_parts(pieces: Sequence[Piece]) -> list[Texture]:
    """The rows of each piece that are wholly land."""
    return [
        Texture.of(f"/{piece.name}", piece.image.compress(rows, 1), named(BANDS))
        for piece in pieces
        if (rows := piece.land.mean(1) > 0.99).sum() >= 256
    ]


def _noise_textures() -> list[Texture]:
    """For frames that have no land."""
    rng = np.random.default_rng(0)
    images = (column(any_land_colour(rng)) * np.exp(0.15 * fractal(rng, (512, 512), 32, 5, 0.9)) for _ in range(4))
    return [Texture.of(f"/{index}", image, named(BANDS)) for index, image in enumerate(images)]


@manager.DATASETS.add_component
class SimulatedScenes(Dataset):
    """A sample is a scene in overview cells for the light or the water network, or a tile in pixels for the glint one.

    The rasters under `dataset_root` must be free of cloud shadow. Those in its folder `land` are dry land, in any band
    set, and `land_weights` says how often each subfolder of it is drawn (by default, equally). In the others, which
    need NIR, water and glint are found and reused. Rasters named in `skip` are left out.

    `own_colours` is the share of deep water that is coloured like the frames'. `tile_size` is the tiles' side, if not
    the scenes'. Scoring uses `held_out` fixed cases, on the same frames unless `folds` holds some of them out.
    """

    def __init__(
        self,
        mode: Mode,
        size: PositiveInt,
        dataset_root: str = "data/uas/corrector",
        skip: list[str] | None = None,
        land_weights: dict[str, NonNegativeFloat] | None = None,
        samples: PositiveInt = 1600,
        held_out: PositiveInt = 40,
        own_colours: float = 0.4,
        tile_size: PositiveInt | None = None,
        folds: PositiveInt | None = None,
        fold: NonNegativeInt = 0,
        bands: str | None = None,
        scale: float | None = None,
        trains: Sequence[Network] = ("light", "glint"),
        optional_bands: Sequence[str] = (),
    ) -> None:
        if size % SIZE_STEP or (tile_size or 0) % SIZE_STEP:
            raise UserError(f"input_size and tile_size must be multiples of {SIZE_STEP}.")
        if mode == "test":
            raise UserError("Simulated scenes have no test part. Use --split val, or add a test_dataset to the config.")

        def part[Named: (Piece, Texture)](items: Sequence[Named]) -> list[Named]:
            names = [item.name for item in items]
            return [items[i] for i in part_of(names, mode, folds, fold)] if folds and len(items) > 1 else list(items)

        root, files = data_path(dataset_root), all_frames(dataset_root, skip or ())
        dry = tuple(source for source in files if root / LAND_FOLDER in source.paths[0].parents)
        wet = without_previews([source for source in files if root / LAND_FOLDER not in source.paths[0].parents])
        kinds = {source.paths[0].parent.name for source in dry}
        if kinds and (
            missing := [name for name, weight in (land_weights or {}).items() if weight and name not in kinds]
        ):
            raise unknown(f"subfolder of {root / LAND_FOLDER} in land_weights", missing[0], kinds)
        self._pieces = part(load_pieces(wet, _PIECE, bands, scale, [name for name in optional_bands if name != "nir"]))
        textures = part(_land_textures(dry, bands, scale)) + _dry_parts(self._pieces) or _noise_textures()
        folders = [texture.name.partition("/")[0] for texture in textures]
        chances = [(land_weights or {}).get(folder, 1) / folders.count(folder) for folder in folders]
        self._lands = Lands(textures, chances, land_shapes(root))
        colours = [piece.colour for piece in self._pieces if piece.water.mean() > 0.3]
        self._bodies = WaterBodies(colours, own_colours, self._lands)
        self._size, self._tile_size, self._optional, self._trains = size, tile_size or size, optional_bands, trains
        self._count = samples if mode == "train" else held_out
        self.description = f"scenes simulated on {Path(dataset_root).name}, {part_name(mode)}"

    def __len__(self) -> int:
        return self._count

    def _tiles(self, side: int) -> TileScenes:
        return TileScenes(self._pieces, self._lands, self._bodies, side, self._optional)

    @cached_property
    def _simulators(self) -> list[Callable[[np.random.Generator], Sample]]:
        simulators: dict[str, Callable[[np.random.Generator], Sample]] = {}
        if {"light", "water"} & set(self._trains):
            cells = CellScenes(self._pieces, self._lands, self._bodies, self._size, self._optional)
            simulators |= {"light": cells, "water": partial(hazy_water, cells)}
        if "glint" in self._trains:
            simulators["glint"] = self._tiles(self._tile_size)
        return [simulators[name] for name in self._trains]

    @cached_property
    def _case_tiles(self) -> TileScenes:
        return self._tiles(_CASE_SIDE)

    def sample(self, index: int, rng: np.random.Generator) -> Sample:
        parts = [simulate(rng) for simulate in self._simulators]
        return {key: array.astype(np.float32, copy=False) for part in parts for key, array in part.items()}

    def case(self, index: int) -> Case:
        """The same on every call: in turn clean land, shaded land, water in the sun twice, and shaded land or water."""
        rng, kind = np.random.default_rng([3, index]), index % 10
        if kind in (2, 3, 4, 7, 8):
            return water_case(rng, self._case_tiles, Sensor.draw(rng, self._optional, 0.45), shaded=kind == 4)
        texture = self._lands.texture(rng)
        names = [name for i, name in enumerate(BANDS) if texture.bands.present[i] or name not in self._optional]
        return land_case(rng, texture, Sensor.named(names, self._optional), shaded=kind not in (0, 5))
