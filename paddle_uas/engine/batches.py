"""Training batches as a function of the step, so that resuming and worker processes change nothing."""

from collections.abc import Generator
from functools import lru_cache

import numpy as np
import paddle

from paddle_uas.datasets.base import Dataset
from paddle_uas.engine.devices import Ranks
from paddle_uas.errors import UserError

Batch = dict[str, paddle.Tensor]


@lru_cache(maxsize=4)
def _order(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, 0, epoch]).permutation(count)


class Batches(paddle.io.Dataset):
    """Item `step` is this rank's share of that step's batch. `batch_size` is the total over the ranks."""

    def __init__(self, dataset: Dataset, batch_size: int, seed: int, ranks: Ranks) -> None:
        if batch_size % ranks.count:
            raise UserError(
                f"batch_size {batch_size} is shared among {ranks.count} ranks, so must be a multiple of that."
            )
        self.dataset, self.batch_size, self.seed, self.ranks = dataset, batch_size, seed, ranks
        self.per_epoch = -(-len(dataset) // batch_size)

    def indices(self, step: int) -> dict[int, int]:
        """The sample for each of this rank's places in the batch. An epoch's last batch wraps round to stay full."""
        epoch, batch = divmod(step, self.per_epoch)
        order = _order(self.seed, epoch, len(self.dataset))
        places = range(self.ranks.rank, self.batch_size, self.ranks.count)
        return {place: int(order[(batch * self.batch_size + place) % len(order)]) for place in places}

    def __getitem__(self, step: int) -> dict[str, np.ndarray]:
        samples = [
            self.dataset.sample(index, np.random.default_rng([self.seed, 1, step, place]))
            for place, index in self.indices(step).items()
        ]
        if len({tuple(array.shape for array in sample.values()) for sample in samples}) > 1:
            raise UserError(
                "The transforms give samples of different sizes. End them with RandomPaddingCrop or Resize."
            )
        return {key: np.stack([sample[key] for sample in samples]) for key in samples[0]}

    def stream(self, steps: range, workers: int) -> Generator[Batch, None, None]:
        if not workers:
            for step in steps:
                yield {key: paddle.to_tensor(array) for key, array in self[step].items()}
            return
        loader = paddle.io.DataLoader(_Steps(self, steps), batch_size=None, num_workers=workers, prefetch_factor=4)
        for step, batch in zip(steps, loader, strict=False):
            if "failed" in batch:
                self[step]  # raises here, with its own type and message
            yield batch


class _Steps(paddle.io.Dataset):
    """What a worker process loads. Paddle would bury a worker's error in a C++ trace, so it is only flagged."""

    def __init__(self, batches: Batches, steps: range) -> None:
        self.batches, self.steps = batches, steps

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, index: int) -> dict[str, np.ndarray]:
        try:
            return self.batches[self.steps[index]]
        except (UserError, OSError):
            return {"failed": np.zeros(1, np.float32)}
