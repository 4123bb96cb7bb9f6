import numpy as np

from paddle_uas.drone.io.bands import BANDS, named
from paddle_uas.drone.io.box import Box
from paddle_uas.drone.methods.physical.band_map import BandMap
from paddle_uas.drone.methods.physical.glint import GlintRemover
from paddle_uas.drone.methods.physical.thresholds import Thresholds
from paddle_uas.drone.tiling.overview import summarise


def test_the_graph_sees_only_the_blocks_round_glint_and_not_a_faint_speck_or_the_shore():
    image, everywhere = np.full((5, 500, 500), 0.02, np.float32), np.ones((500, 500), bool)
    overview, seen = summarise(image, everywhere, 8), []

    def graph(batch):
        seen.append(batch.shape[2:])
        return np.concatenate([0 * batch[:, :5], batch[:, :1] > 0.5], 1, dtype=np.float32)

    image[:, 40, 72] = image[:, 490, 490] = 0.2
    image[:, 250, 250] = 0.04
    image[:, :, :8] = 0.3  # land
    shore = np.zeros_like(overview.mean[:1])
    shore[:, :, :3] = 1
    bands, quality = BandMap.between(named(BANDS), BANDS, ()), np.zeros((500, 500), np.uint8)
    context = np.log(overview.mean), np.zeros((5, 1, 1), np.float32), np.ones_like(shore), shore
    GlintRemover(graph, Thresholds(), bands, overview, *context)(
        image, everywhere, everywhere, Box(0, 0, 500, 500), quality
    )
    assert sorted(seen) == [(64, 64), (96, 96)]
    assert np.argwhere(quality).tolist() == [[40, 72], [490, 490]]
    assert np.argwhere(image[0, :, 8:] > 0.021).tolist() == [[250, 242]]
