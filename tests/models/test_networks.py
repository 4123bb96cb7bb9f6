import cv2
import numpy as np
import paddle
import pytest
from paddle.nn import functional as F

from paddle_uas.engine.build import build_network
from paddle_uas.engine.config import load_config
from paddle_uas.engine.weights import load_weights
from paddle_uas.models import layers
from paddle_uas.runtime.manifest import SKY_BANDS
from paddle_uas.runtime.zoo import shipped_folder
from paddle_uas.simulation.generated import sky_image
from paddle_uas.sky.camera.view import to_tensor


def parameters(network):
    return sum(int(np.prod(p.shape)) for p in network.parameters() if not p.stop_gradient)


@pytest.mark.parametrize(("k", "count"), [(2, 46_597), (4, 185_137)])
def test_ucloudnet_has_the_authors_parameter_count(k, count):
    config = load_config("ucloudnet_swinyseg", [f"model.backbone.k={k}", "model.aux_head=null"])
    assert parameters(build_network(config)) == count


def test_the_papers_configs_have_the_authors_upsampling_and_auxiliary_heads(monkeypatch):
    network, conventions = build_network(load_config("paper/ucloudnet_k4_night")), []
    monkeypatch.setattr(layers, "FAST_CPU_KERNELS", False)
    stock = F.interpolate
    monkeypatch.setattr(F, "interpolate", lambda *a, **k: conventions.append(k["align_corners"]) or stock(*a, **k))
    network(paddle.rand([2, 3, 32, 32]))
    assert conventions == [True] * 4
    assert parameters(network) == 185_137 + (8 + 2) + (16 + 2)  # a weight a channel, and batch norm's two


def test_cloudsegnet_equals_the_authors_layout_at_their_size():
    network, x = build_network(load_config("paper/cloudsegnet")), paddle.rand([1, 3, 300, 300])
    convolutions = [(3, 16), (16, 8), (8, 8), (8, 8), (8, 8), (8, 16)]
    assert parameters(network) == sum(9 * a * b + b for a, b in convolutions) + 25 * 16 + 1
    expected = x
    for conv in network.encoder:
        expected = F.relu(conv(expected))
        odd = expected.shape[2] % 2
        expected = F.max_pool2d(F.pad(expected, [0, odd, 0, odd]), 2)
    for conv, padding in zip(network.decoder, (1, 1, 0), strict=True):
        expected = F.relu(F.conv2d(expected, conv.weight, conv.bias, padding=padding))
        expected = expected.repeat_interleave(2, 2).repeat_interleave(2, 3)
    np.testing.assert_allclose(network(x)[0].numpy(), network.head(expected).numpy(), atol=1e-5)


def test_auxiliary_heads_sit_at_half_and_quarter_size_and_only_in_training():
    network, x = build_network(load_config("ucloudnet_swinyseg")), paddle.rand([2, 3, 48, 48])
    assert [y.shape for y in network(x)] == [[2, 1, 48, 48], [2, 1, 24, 24], [2, 1, 12, 12]]
    network.eval()
    assert len(network(x)) == 1


def test_skynet_has_under_a_million_parameters():
    assert parameters(build_network(load_config("paper/skynet_published"))) < 1_000_000


@pytest.mark.parametrize("side", [96, 192, 208, 256])
def test_the_default_sky_network_judges_alike_at_any_size(side):
    network = build_network(load_config("skynet"))
    load_weights(network, shipped_folder("skynet") / "model.pdparams")
    network.eval()
    picture = sky_image(np.random.default_rng(1), 64)[0]

    def logits(size):
        image = to_tensor(cv2.resize(picture, (size, size)), np.zeros((size, size), np.uint8), SKY_BANDS, [255] * 4)
        return cv2.resize(
            network(paddle.to_tensor(image[None]))[0].numpy()[0, 0], (32, 32), interpolation=cv2.INTER_AREA
        )

    assert np.abs(logits(side) - logits(128)).mean() < 0.08 * np.abs(logits(128)).mean()


def test_unet_parameter_count_by_hand():
    network = build_network(load_config("paper/unet_bce", ["model.backbone.width=2", "model.backbone.depth=1"]))
    convolutions = [(5, 2), (2, 2), (2, 4), (4, 4), (4, 2), (2, 2)]
    assert parameters(network) == sum(9 * a * b + b for a, b in convolutions) + 4 * 2 * 4 + (2 * 5 + 5)
    assert network(paddle.rand([1, 5, 128, 128])).shape == [1, 5, 128, 128]


@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize("size", [[14, 18], [5, 4], [28, 27]])
def test_fast_resize_equals_paddles(size, align_corners):
    x = paddle.rand([2, 3, 7, 9])
    expected = F.interpolate(x, size, mode="bilinear", align_corners=align_corners)
    np.testing.assert_allclose(layers.resize_like(x, expected, align_corners).numpy(), expected.numpy(), atol=1e-5)


def test_skynets_relative_terms_by_hand():
    """With only the relative slope on blueness, the logit is 1.5 standard scores, taken over the lit pixels."""
    network = build_network(load_config("paper/skynet_published"))
    network.head.out.weight.set_value(network.head.out.weight * 0)
    network.head.out.bias.set_value(paddle.to_tensor([0, 0.5, 0, 1, 0]))
    image = np.zeros((1, 3, 64, 64), np.float32)
    image[0, :, :16], image[0, :, 16:32] = np.float32([[0.48, 0.5, 0.48], [0.23, 0.4, 0.73]])[..., None, None]
    # The bluenesses are -1 and 1.5, so the mean is 0.25 and the deviation 1.25.
    logits = network(paddle.to_tensor(image))[0].numpy()[0, 0]
    assert (logits[0, 0], logits[20, 0]) == pytest.approx((-1.5 * 1.25 / 1.28, 1.5 * 1.25 / 1.28), rel=0.01)
