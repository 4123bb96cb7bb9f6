"""Finds the rasters in folders as cameras and mapping programs leave them, and the files that are bands of one."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from paddle_uas.drone.io import photos, tiff
from paddle_uas.drone.io.bands import Bands, file_band, identify, parse_bands
from paddle_uas.drone.io.file_raster import band_label
from paddle_uas.drone.io.gdal import DRIVERS, open_dataset
from paddle_uas.errors import UserError
from paddle_uas.utils.files import visible_files

QUALITY, WATER, GAIN, PREVIEW, SUMMARY = "_quality.tif", "_water.tif", "_gain.tif", "_preview.png", "_summary.json"
"""The endings of the files beside a corrected raster."""

CONTACT_SHEET = "contact_sheet.png"

# Folders of Pix4D and DJI Terra that hold indices and pictures, or, beside a raster, the same raster cut up
_BY_PRODUCTS = re.compile(r"indices|index_map(_color)?|google_tiles|project_data|1_initial|1_dsm", re.I)
_CUT_UP = re.compile(r"(tiles|report)/.*|[12]?\d/\d+/\d+\.\w+", re.I)
_NUMBERED = re.compile(r"(.*?)(\d+)")
_WIDTH, _HEIGHT, _SAMPLES = 256, 257, 277


class _Header(NamedTuple):
    bands: int
    size: object
    from_camera: bool = False


@dataclass
class Listing:
    """`rasters` holds each raster's files with a relative name for it. `raw` are the band files of raw captures."""

    rasters: list[tuple[Path, list[Path]]] = field(default_factory=list)
    raw: list[Path] = field(default_factory=list)
    left_out: list[Path] = field(default_factory=list)


def _header(path: Path) -> _Header | None:
    """None for a file that cannot be read, which is reported later. A TIFF is read without GDAL, which is slow."""
    try:
        if DRIVERS.get(path.suffix.lower(), "GTiff") != "GTiff":
            with open_dataset(path) as dataset:
                return _Header(dataset.count, dataset.shape)
        with path.open("rb") as file:
            tags = tiff.read_directory(file, {_WIDTH, _HEIGHT, _SAMPLES, tiff.XMP})
    except (UserError, OSError):
        return None
    values = {tag: int.from_bytes(e.data[:8], "little") for tag, e in tags.items() if isinstance(e, tiff.Entry)}
    if _WIDTH not in values or _HEIGHT not in values:
        return None
    return _Header(values.get(_SAMPLES, 1), (values[_HEIGHT], values[_WIDTH]), tiff.XMP in tags)


def _is_result(path: Path) -> bool:
    """Whether a command wrote this beside its rasters."""
    if path.name == CONTACT_SHEET or (path.parent.name == "saturated" and path.suffix == ".png"):
        return True
    ending = next((ending for ending in (QUALITY, WATER, GAIN, PREVIEW) if path.name.endswith(ending)), None)
    return ending is not None and (
        ending == QUALITY or path.with_name(path.name.removesuffix(ending) + SUMMARY).exists()
    )


def _search(folder: Path, without: Path | None, left_out: list[Path]) -> list[Path]:
    paths = [path for path in visible_files(folder) if path.suffix.lower() in DRIVERS and not _is_result(path)]
    if without and folder.resolve() in without.resolve().parents:
        inside = folder / without.resolve().relative_to(folder.resolve())
        paths = [path for path in paths if inside not in path.parents]
    if not paths:
        raise UserError(f"There are no rasters ({', '.join(DRIVERS)}) in {folder}.")
    with_rasters = {path.parent for path in paths if path.suffix.lower() not in photos.FORMATS}
    kept = []
    for path in paths:
        parts = path.relative_to(folder).parts
        for depth, name in enumerate(parts[:-1]):
            parent = folder.joinpath(*parts[:depth])
            if _BY_PRODUCTS.fullmatch(name) or (parent in with_rasters and _CUT_UP.fullmatch("/".join(parts[depth:]))):
                left_out.append(parent / name)
                break
        else:
            kept.append(path)
    return kept


def _by_band_name(headers: dict[Path, _Header | None]) -> dict[str, list[Path]]:
    """Of one folder's files of one band, the groups whose names differ only in the band, in wavelength order."""
    groups: dict[str, list[Path]] = defaultdict(list)
    names = {path: file_band(path.stem) for path in headers}
    for path, (label, rest, _) in names.items():
        if label:
            groups[rest].append(path)
    for rest, (path, *others) in list(groups.items()):
        if not others and names[path][2] != rest:  # the number is the band's wavelength, and not a frame's number
            groups[names[path][2]] += groups.pop(rest)
    for group in groups.values():
        bands = {path: identify(names[path][0] or "") for path in group}
        wavelengths = {path: band.wavelength if band else float("inf") for path, band in bands.items()}
        extra = [path for path, band in bands.items() if not band or band.panchromatic]
        sizes = {path: header.size for path in group if (header := headers[path])}
        usual = {size for path, size in sizes.items() if path not in extra}
        # Thermal and panchromatic bands are often exported at a size of their own.
        group[:] = sorted((p for p in group if p not in extra or sizes.get(p) in usual), key=wavelengths.__getitem__)
    return {rest: group for rest, group in groups.items() if len(group) > 1}


def _names_its_band(path: Path) -> bool:
    try:
        with open_dataset(path) as dataset:
            return identify(band_label(dataset, 1)) is not None
    except UserError:
        return False


def _by_number(paths: Sequence[Path], bands: Bands) -> dict[str, list[Path]]:
    """The groups whose names differ only in a last number, in its order, if `bands` or their tags name the bands."""
    groups: dict[str, list[tuple[int, Path]]] = defaultdict(list)
    for path in paths:
        if match := _NUMBERED.fullmatch(path.stem):
            groups[match[1]].append((int(match[2]), path))
    return {
        rest: [path for _, path in sorted(group)]
        for rest, group in groups.items()
        if len(group) > 1 and (bands is not None or all(_names_its_band(path) for _, path in group))
    }


def _sort_folder(
    headers: dict[Path, _Header | None], names: dict[Path, Path], asked: set[Path], bands: Bands, listing: Listing
) -> None:
    single = {path: header for path, header in headers.items() if header is None or header.bands <= 2}
    single = {path: header for path, header in single.items() if path.suffix.lower() not in photos.FORMATS}
    groups = list(_by_band_name(single).items())
    taken = {path for _, group in groups for path in group}
    groups += _by_number([path for path in single if path not in taken], bands).items()
    stems = set()
    for rest, group in groups:
        stems.add(stem := rest.strip("_- .") or "bands")
        listing.rasters.append((names[group[0]].parent / stem, group))
        taken.update(group)
    for path, header in headers.items():
        if path in taken:
            continue
        # Elevation, an index or a mask has one band. DJI Terra's result.tif is a picture made of result_*.tif.
        if path not in asked and header and (header.bands <= 2 or path.stem in stems):
            listing.left_out.append(path)
        else:
            listing.rasters.append((names[path], [path]))


def _is_listed_by_hand(headers: dict[Path, _Header | None], bands: Bands) -> bool:
    """Whether these are band files in the order of `bands`, whatever their names and folders."""
    paths = list(headers)
    if bands is None or not len(parse_bands(bands)) == len(paths) > 1:
        return False
    if any(header is None or header.bands > 2 for header in headers.values()):
        return False
    by_a_shell = paths == sorted(paths) and len(_by_number(paths, bands)) == 1  # which puts band 10 before band 2
    return len({path.parent for path in paths}) > 1 or not (by_a_shell or _by_band_name(headers))


def list_rasters(
    inputs: Sequence[Path],
    without: Path | None = None,
    bands: Bands = None,
    raw_files: Callable[[list[Path], list[Path]], list[Path]] = lambda tagged, others: [],
) -> Listing:
    """The folder `without` is not searched where it lies inside an input folder.

    `raw_files` picks the files of raw captures, given the single bands that have a camera's tags, and the other files.
    """
    listing, asked = Listing(), set()
    names: dict[Path, Path] = {}
    for given in inputs:
        if given.is_dir():
            found = _search(given, without, listing.left_out)
            names |= {path: path.relative_to(given).with_suffix("") for path in found}
        else:
            names[given] = Path(given.stem)
            asked.add(given)
    headers = {path: _header(path) for path in {path.absolute(): path for path in names}.values()}
    if tagged := [path for path, header in headers.items() if header and header.bands == 1 and header.from_camera]:
        listing.raw = raw_files(tagged, [path for path, header in headers.items() if header is None])
    raw = set(listing.raw)
    folders: dict[Path, dict[Path, _Header | None]] = defaultdict(dict)
    for path, header in headers.items():
        if path not in raw:
            folders[path.parent.absolute()][path] = header

    if not raw and asked >= set(headers) and _is_listed_by_hand(headers, bands):
        listing.rasters.append((Path(inputs[0].stem.rstrip("0123456789_- .") or "bands"), list(headers)))
        return listing
    for files in folders.values():
        _sort_folder(files, names, asked, bands, listing)
    listing.left_out = list(dict.fromkeys(listing.left_out))
    return listing
