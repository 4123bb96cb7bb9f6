"""`paddle-uas camera`: from a fixed camera's archive to its camera file."""

import logging
from collections.abc import Sequence
from pathlib import Path

from paddle_uas.errors import UserError
from paddle_uas.sky.api import Segmenter
from paddle_uas.sky.archive.sample import sample_frames
from paddle_uas.sky.camera.file import Camera
from paddle_uas.sky.camera.survey import Sighting, survey
from paddle_uas.sky.io.frame import Frame
from paddle_uas.utils.outputs import refuse_existing
from paddle_uas.utils.parallel import thread_map
from paddle_uas.utils.pictures import write_png

log = logging.getLogger(__name__)
_SAMPLED = 200  # frames
_FEW = 5


def drawing_path(camera_file: Path) -> Path:
    return camera_file.with_name(f"{camera_file.stem}_preview.png")


def learn_camera(segmenter: Segmenter, inputs: Sequence[Path], output: Path, overwrite: bool = False) -> Camera:
    """Writes the camera file, and a drawing of it beside it."""

    def sight(frame: Frame) -> Sighting | None:
        result = segmenter(frame)
        if result.box_scores.not_sky is None:
            raise UserError("This model has no class for what is not sky, so it cannot find obstructions.")
        if result.cloud_fraction is None:
            return None
        return Sighting(frame.shape, frame.pixels, result.sky_at(frame.pixels.shape[:2]), result.circle)

    refuse_existing([output, drawing_path(output)], overwrite)
    found = survey(filter(None, thread_map(sight, sample_frames(inputs, _SAMPLED))))
    camera = found.camera()
    write_png(drawing_path(output), found.drawing(camera))
    camera.write(output)
    log.info(f"Learnt from {found.count} frames of {camera.width} x {camera.height} that show sky.")
    if found.count < _FEW:
        log.warning("From so few frames, the sun or the moon may be taken for an obstruction.")
    return camera
