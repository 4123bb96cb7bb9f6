"""Muon (Jordan and others, 2024), which gets small convolutional networks further than Adam in the same time."""

from typing import Any

import paddle
from paddle import Tensor
from paddleseg.cvlibs import manager
from pydantic import NonNegativeFloat


def orthogonalise(matrix: Tensor) -> Tensor:
    """Moves every singular value near 1 with five Newton-Schulz steps."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.t() if tall else matrix
    x = x * (1 / (paddle.sqrt((x * x).sum()) + 1e-12)).expand(x.shape)
    for _ in range(5):
        gram = paddle.matmul(x, x, transpose_y=True)
        x = paddle.addmm(x, paddle.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.t() if tall else x


class _Muon(paddle.optimizer.AdamW):
    """Takes over AdamW's update for weight matrices, and keeps its state, clipping and mixed-precision handling."""

    def __init__(self, parameters: list[Tensor], learning_rate: float, weight_decay: float) -> None:
        super().__init__(learning_rate, 0.9, 0.99, parameters=parameters, weight_decay=0.0)
        self._matrix_decay = weight_decay

    def _append_optimize_op(self, block: Any, param_and_grad: tuple[Tensor, Tensor]) -> None:
        weight, gradient = param_and_grad
        if weight.ndim < 2 or min(weight.shape[:2]) < 2:
            super()._append_optimize_op(block, param_and_grad)
            return
        momentum = self._get_accumulator(self._moment1_acc_str, weight)
        momentum.scale_(0.9).add_(gradient)
        matrix = (gradient + 0.9 * momentum).reshape([weight.shape[0], -1])
        # At this scale an update is as large as Adam's, so one learning rate serves both.
        step = 0.2 * max(matrix.shape) ** 0.5 * self.get_lr()
        weight.scale_(1 - self.get_lr() * self._matrix_decay).subtract_(
            step * orthogonalise(matrix).reshape(weight.shape)
        )


@manager.OPTIMIZERS.add_component
class Muon:
    """Orthogonalised momentum with decoupled `weight_decay` for weight matrices; Adam for the rest."""

    def __init__(self, weight_decay: NonNegativeFloat = 0.0) -> None:
        self.weight_decay = weight_decay

    def __call__(self, model: paddle.nn.Layer, lr: float) -> paddle.optimizer.Optimizer:
        return _Muon(model.parameters(), lr, self.weight_decay)
