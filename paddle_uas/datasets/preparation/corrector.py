"""Builds the default corrector's training folder from clones of public repositories."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import rasterio
from tqdm import tqdm

from paddle_uas.datasets.simulated_scenes import LAND_FOLDER
from paddle_uas.drone.captures.calibration import open_flights
from paddle_uas.drone.fields import grow
from paddle_uas.drone.io.bands import BANDS, CENTRES, GREEN
from paddle_uas.drone.io.geotiff import write_geotiff
from paddle_uas.drone.io.metadata import Metadata
from paddle_uas.drone.io.srgb import to_linear, to_srgb
from paddle_uas.errors import UserError
from paddle_uas.simulation.drone.canopy import sunlit_woods
from paddle_uas.simulation.drone.spectra import LAND_SPECTRA_FILE
from paddle_uas.utils.files import atomic, write_bytes
from paddle_uas.utils.table_files import write_csv

_TEST_CAPTURES = ("IMG_0036", "IMG_0046", "IMG_0048", "IMG_0408", "IMG_0412", "DJI_001")
_BOAT, _BEACH = "IMG_0049", "IMG_0600"  # the boat would be reused as glint
_PHOTO_WIDTH = 1800  # pixels
_SPECTRA_A_CLASS = 400
_WOODS, _WOODS_SIDE = 80, 640  # no repository has sunlit woods from straight above, so these are simulated
_RGBN = ("red", "green", "blue", "nir")


def _clone(clones: Path, name: str) -> Path:
    if not (clones / name).is_dir():
        raise UserError(f"{clones / name} is missing. docs/corrector.md lists the repositories to clone into {clones}.")
    return clones / name


def _write_stack(path: Path, reflectance: np.ndarray, names: Sequence[str]) -> None:
    with atomic(path) as partial:
        stored = np.rint(reflectance * 32768).clip(0, 65535).astype(np.uint16)
        write_geotiff(partial, stored, Metadata(descriptions=names))


def _write_photo(path: Path, bgr: np.ndarray) -> None:
    write_bytes(path, cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes())


def _captures(card: Path, relative: bool = False) -> Iterator[tuple[str, np.ndarray, list[str]]]:
    """The name, reflectance and band names of each raw capture that is not kept for testing."""
    for flight, capture in tqdm(list(open_flights(card, light="sensor", relative=relative).captures()), card.name):
        name = Path(capture.name).name
        if not name.startswith(_TEST_CAPTURES):
            stack = flight.calibrate(capture)
            reflectance = stack.reflectance[:, 16:-16, 16:-16]
            if relative:
                reflectance = reflectance * (0.08 / np.median(reflectance[0]))
            yield name, reflectance, [f"{band.wavelength:g}" for band in capture.bands]


def _photos(folder: Path) -> Iterator[tuple[str, np.ndarray]]:
    for path in tqdm(sorted(path for path in folder.iterdir() if path.suffix.lower() == ".jpg"), folder.parent.name):
        photo = cv2.imread(str(path), cv2.IMREAD_REDUCED_COLOR_2)
        shrink = _PHOTO_WIDTH / photo.shape[1]
        yield path.stem, cv2.resize(photo, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)


def _below_the_horizon(photo: np.ndarray) -> np.ndarray:
    """An oblique photo without its sky and the haze under it."""
    upper = photo[: len(photo) * 2 // 3].astype(int)
    sky = np.flatnonzero(((upper[..., 0] > 190) & (upper[..., 0] > upper[..., 2] - 3)).mean(1) > 0.1)
    return photo[max(len(photo) // 8, sky.max(initial=0) + len(photo) // 8) :]


def _converted_camera(folder: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Photos whose red channel holds NIR, flat-fielded and with that as their green, so that leaves are green."""
    photos = list(_photos(folder))
    flat = np.median([cv2.resize(to_linear(photo), (24, 18), interpolation=cv2.INTER_AREA) for _, photo in photos], 0)
    flat = cv2.resize(cv2.GaussianBlur(flat, (0, 0), 1), photos[0][1].shape[1::-1], interpolation=cv2.INTER_CUBIC)
    for name, photo in photos[::2]:  # neighbours overlap by more than half
        yield name, to_srgb((to_linear(photo) / flat)[..., [0, 2, 1]] * np.array([0.13, 0.17, 0.2], np.float32))


def _towns(folder: Path) -> Iterator[tuple[str, np.ndarray]]:
    """One year of each place, in turn. The tiles are gamma-coded, and have no absolute scale."""
    places: dict[str, list[Path]] = {}
    for path in sorted(folder.glob("*.tif")):
        town, _, number = path.stem.rsplit("_", 2)
        places.setdefault(f"{town}_{number}", []).append(path)
    for turn, (place, years) in enumerate(places.items()):
        with rasterio.open(years[turn % len(years)]) as file:
            yield place, 0.6 * to_linear(file.read())


def _clear_farmland(folder: Path, side: int = 112) -> Iterator[tuple[str, np.ndarray]]:
    """Windows of Sentinel-2 scenes with no cloud, cloud shadow or snow, by the scenes' own classification."""
    for date in sorted(path for path in folder.iterdir() if path.is_dir()):
        layers = []
        for name in ("RGB", "B08", "SCL"):
            with rasterio.open(date / f"{name}.tif") as file:
                layers.append(file.read())
        image = np.concatenate([layers[0] / (2.5 * 255), layers[1] / 65535])
        spoilt = grow(np.isin(layers[2][0], (0, 3, 8, 9, 10, 11)), 12)
        for top in range(0, image.shape[1] - side, side * 2 // 3):
            for left in range(0, image.shape[2] - side, side * 2 // 3):
                if spoilt[top : top + side, left : left + side].mean() < 0.005:
                    yield f"{date.name}_{top}_{left}", image[:, top : top + side, left : left + side]


def _write_land_spectra(path: Path) -> None:
    """An even sample of each class of earthlib's library, in the five bands."""
    try:
        from earthlib import full_library
    except ImportError:
        raise UserError('The land spectra come from earthlib. Install it with: pip install ".[data]"') from None
    nanometres = 1000 * np.asarray(full_library.sensor.band_centers)
    spectra = np.array([np.interp(CENTRES, nanometres, spectrum) for spectrum in full_library.data])
    classes, rows = full_library.metadata["LEVEL_2"].to_numpy(), []
    for name in sorted(set(classes)):
        own = spectra[(classes == name) & (spectra.min(1) > 0.004) & (spectra[:, GREEN] < 0.8)]
        rows += [(name, *spectrum.round(4).tolist()) for spectrum in own[:: 1 + len(own) // _SPECTRA_A_CLASS]]
    write_csv(path, ["class", *BANDS], rows)


def prepare_corrector_data(clones: Path, folder: Path) -> None:
    """Writes `water/`, a subfolder of `land/` for each kind of ground, and the land spectra."""
    land = folder / LAND_FOLDER
    _write_land_spectra(folder / LAND_SPECTRA_FILE)
    for flight in ("estuarine_dataset/raw_water_imgs", "lake_dataset/raw_water_imgs", "lake_dataset/align_img"):
        for name, reflectance, bands in _captures(_clone(clones, f"DroneWQ/{flight}")):
            if name == _BEACH:  # without the strip of water at its foot
                _write_stack(land / "plots" / f"{name}.tif", reflectance[:, : len(reflectance[0]) * 4 // 5], bands)
            elif name != _BOAT:
                _write_stack(folder / "water" / f"{name}.tif", reflectance, bands)
    for card in ("imageprocessing/data/0000SET", "p4m/raw"):
        for name, reflectance, bands in _captures(_clone(clones, card)):
            _write_stack(land / "plots" / f"{name}.tif", reflectance, bands)
    for name, reflectance, bands in _captures(_clone(clones, "odm_data_garfield_msp/msp"), relative=True):
        _write_stack(land / "park_multispectral" / f"{name}.tif", reflectance, bands)
    for name, photo in _photos(_clone(clones, "odm_data_garfield_msp/rgb")):
        _write_photo(land / "park" / f"{name}.jpg", photo)
    for name, photo in _photos(_clone(clones, "odm_data_lewis/images")):
        if len(ground := _below_the_horizon(photo)) > len(photo) / 2:
            _write_photo(land / "farms" / f"{name}.jpg", ground)
    for name, photo in _converted_camera(_clone(clones, "odm_data_seneca/images")):
        _write_photo(land / "fields" / f"{name}.jpg", photo)
    for index in range(_WOODS):
        photo = to_srgb(np.minimum(sunlit_woods(np.random.default_rng(index), _WOODS_SIDE), 1))
        _write_photo(land / "woods" / f"{index}.jpg", photo[..., ::-1])
    for name, image in _towns(_clone(clones, "urban-tree-detection-data/images")):
        _write_stack(land / "towns" / f"{name}.tif", image, _RGBN)
    for name, image in _clear_farmland(_clone(clones, "Cloud-Shadow-Detection-Result-Generation/data")):
        _write_stack(land / "satellite" / f"{name}.tif", image, _RGBN)
