"""Cuts training pairs from a raster into a folder, with a manifest and a contact sheet."""

from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path

import cv2
import numpy as np
from rasterio import windows

from paddle_uas.drone.fields import true_colour
from paddle_uas.drone.io.bands import BANDS
from paddle_uas.drone.io.discovery import CONTACT_SHEET
from paddle_uas.drone.io.geotiff import write_geotiff
from paddle_uas.drone.io.metadata import Metadata
from paddle_uas.drone.io.rasters import Box, Raster
from paddle_uas.drone.methods.regions import WINDOW, Masks, Regions
from paddle_uas.drone.patches.windows import KINDS, Patch, assign_folds, find_patches, pair_up
from paddle_uas.drone.tiling.areas import read_area
from paddle_uas.drone.tiling.overview import survey
from paddle_uas.errors import UserError
from paddle_uas.utils.files import PathLike, staged
from paddle_uas.utils.outputs import refuse_existing
from paddle_uas.utils.pictures import grid, write_png
from paddle_uas.utils.table_files import write_csv

MANIFEST = "manifest.csv"
_COLUMNS = (
    "input",
    "target",
    "kind",
    "fold",
    "row",
    "column",
    "target_row",
    "target_column",
    "shadow_share",
    "glint_share",
)


def _own_masks(paths: Mapping[str, Path], raster: Raster) -> Callable[[Masks, Box], Masks]:
    areas = {name: read_area(path, raster) for name, path in paths.items()}
    return lambda masks, box: masks._replace(**{name: area.pixels(box) for name, area in areas.items()})


def _write_patch(path: Path, raster: Raster, box: Box) -> None:
    transform = windows.transform(box.window, raster.transform)
    path.parent.mkdir(exist_ok=True)
    labels = [band.label for band in raster.layout.bands]
    write_geotiff(path, raster.read(box)[0], Metadata(raster.crs, transform, descriptions=labels))


def _contact_sheet(raster: Raster, pairs: list[tuple[Patch, Patch]]) -> np.ndarray:
    """Up to 12 pairs of each kind, each affected patch on the left of its clear one."""
    rows = []
    for kind in KINDS:
        own, cells = [pair for pair in pairs if pair[0].kind == kind], []
        for affected, clear in own[:: -(-len(own) // 12) or 1]:
            images = [raster.read(patch.box)[0] for patch in (affected, clear)]
            for image, caption in zip(images, (kind, "clear"), strict=True):
                picture = cv2.resize(
                    true_colour(image, 3 * float(images[1][:3].mean())), (128, 128), interpolation=cv2.INTER_AREA
                )
                cells.append(cv2.putText(picture, caption, (4, 14), cv2.FONT_HERSHEY_PLAIN, 1, (255, 255, 0)))
        rows += [cells[start : start + 8] for start in range(0, len(cells), 8)]
    return grid(rows)


def cut_pairs(
    raster: Raster,
    folder: Path,
    water: PathLike | None = None,
    masks: Mapping[str, Path] | None = None,
    stride: int = 80,
    folds: int = 10,
    overwrite: bool = False,
) -> Counter[str]:
    """Counts the pairs of each kind. `masks` may hold a "shadow" and a "glint" file, nonzero where affected."""
    if stride < 1 or folds < 1:
        raise UserError("--stride and --folds must be at least 1.")
    raster.keep_bands(BANDS, "The paper's U-Net")
    refuse_existing((folder / name for name in (MANIFEST, CONTACT_SHEET, "input", "target")), overwrite)
    outline, amend = read_area(water, raster) if water else None, _own_masks(masks or {}, raster)
    patches = find_patches(raster, Regions(survey(raster), outline), stride=stride, amend=amend)
    folds = min(folds, len({patch.block for patch in patches if patch.severity < 1}) or 2)  # each needs a clear block
    pairs = [(fold, *pair) for fold, own in enumerate(assign_folds(patches, folds)) for pair in pair_up(own, KINDS[:3])]
    if not pairs:
        affected = sum(patch.severity >= 1 for patch in patches)
        raise UserError(
            f"No pairs: {raster.name} has {len(patches)} windows of {WINDOW} pixels wholly on water, "
            f"{affected} of them affected, and a pair needs an affected and a clear one. "
            "Outline the water with --water, or give your own masks."
        )
    with staged(folder, last=MANIFEST) as scratch:
        rows = []
        for fold, affected_patch, clear in pairs:
            corners = affected_patch.box[:2], clear.box[:2]
            names = (
                "input/{}_{}_{}.tif".format(affected_patch.kind, *corners[0]),
                "target/clear_{}_{}.tif".format(*corners[1]),
            )
            for name, patch in zip(names, (affected_patch, clear), strict=True):
                if not (scratch / name).exists():
                    _write_patch(scratch / name, raster, patch.box)
            shares = round(affected_patch.shadow, 4), round(affected_patch.glint, 4)
            rows.append((*names, affected_patch.kind, fold, *corners[0], *corners[1], *shares))
        write_png(scratch / CONTACT_SHEET, _contact_sheet(raster, [pair[1:] for pair in pairs]))
        write_csv(scratch / MANIFEST, _COLUMNS, rows)
    return Counter(str(patch.kind) for _, patch, _ in pairs)
