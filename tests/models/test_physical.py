"""The physics that is built into the corrector's networks, with their learnt parts set by hand."""

from functools import partial

import numpy as np
import paddle
import pytest

from paddle_uas.models.backbones.pyramid import PyramidEncoder
from paddle_uas.models.heads.pyramid import PyramidDecoder
from paddle_uas.models.physical import GlintNet, LightNet, WaterNet, head_channels


def constant(kind, name, inputs, fields, **settings):
    """A network whose head gives these `fields` everywhere."""
    head = partial(PyramidDecoder, out_channels=head_channels(name, settings), norm=False)
    network = kind(PyramidEncoder(inputs, [4, 4], [0, 0], norm=False), head, **settings)
    for parameter in network.parameters():
        parameter.set_value(np.zeros(parameter.shape, np.float32))
    network.head.out.bias.set_value(np.repeat(np.float32(fields), settings["block"] ** 2))
    return network


@pytest.mark.parametrize(("logit", "hidden"), [(-2, 0), (0, 0.5), (2, 1)])
def test_the_light_is_what_the_hidden_share_of_the_sun_leaves(logit, hidden):
    network = constant(LightNet, "light", 3, [0, 0, 0, logit], block=4, umbra=True)
    network.depth.bias.set_value(np.float32([-0.6, 0.1, 0]))  # full shade loses 0.9 x sigmoid(0) of the daylight
    attenuation, slope = network(paddle.zeros([1, 3, 32, 64]))[0].numpy()[0]
    assert np.exp(-attenuation) == pytest.approx(1 - 0.45 * hidden, abs=1e-5)
    assert slope == pytest.approx(0.7 * attenuation, abs=1e-5)


def test_a_sparkle_is_filled_from_the_water_round_it_though_the_expected_colour_is_wrong():
    network = constant(GlintNet, "glint", 5, [0, 0, 0, 0, 0, 0, -20, 0, 1, -3], block=2, sharp=True, inpaints=True)
    pixels = np.full((1, 5, 32, 32), 0.3, np.float32)
    pixels[..., 14:18, 14:18] = 3
    fill, logit = (output.numpy() for output in network(paddle.to_tensor(pixels)))
    assert fill[0, :, 16, 16] == pytest.approx(0.3, abs=0.005)
    assert np.array_equal(logit[0, 0] > 1, pixels[0, 0] > 1)


def test_an_open_gate_takes_the_cells_own_floor():
    network = constant(WaterNet, "water", 5, [0, 0, 0, 0, 0, 10], block=2, gated=True)
    cells = paddle.full([1, 5, 32, 32], float(np.arcsinh(5 * 0.4)))
    assert network(cells).numpy() == pytest.approx(0.4, abs=1e-5)
