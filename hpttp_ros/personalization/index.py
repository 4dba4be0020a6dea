"""What one model makes of the memory's moments: a key to find each by, and how the model erred there."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from hpttp_ros.arrays import Array
from hpttp_ros.models.predictor import KEY_SIZE, Prediction, Predictor

NEIGHBOURS = 24
KERNEL_WIDTH = 0.17  # the drop in cosine similarity at which a moment counts 1/e as much
STRANGER_PENALTY = 0.02  # off the similarity of another person's moments
NOISE = 0.3  # the variance of an error that no neighbour could explain, relative to the rest
DOUBT = 0.35  # the share of the model's own movement that gives way to what the neighbours really did
_PEAK = math.exp(1 / KERNEL_WIDTH)  # the kernel is kept this many times too large, which saves shifting it
_MIRRORED_KEY = np.array([[1], [-1]], np.float32)


class Index:
    """A Gaussian process over the nearest few. A moment is in row `slot` as seen, and in `size + slot` mirrored."""

    def __init__(self, predictor: Predictor, size: int) -> None:
        self._size, self._twins, like = size, predictor.spec.point_twins, predictor.point_times
        self._keys = like.new_zeros(2 * size, 2 * KEY_SIZE)
        self._halves = like.new_zeros(2, size, KEY_SIZE)  # a copy that is quicker to search
        self._errors = like.new_zeros(2 * size, len(like) * 5)  # x, y, z; 1 if known; the issued forecast's miss
        self._owners = like.new_full((size,), -1)  # floats compare several times faster
        self._noise = NOISE * _PEAK * torch.eye(NEIGHBOURS, device=like.device)
        self.tables = self._keys, self._halves, self._errors, self._owners

    def file(self, slots: list[int], keys: Array, owners: list[int]) -> None:
        """Start these slots afresh. One whose key is zero resembles nothing and knows nothing."""
        rows, keys = self._rows(slots), np.concatenate([keys, keys * _MIRRORED_KEY])
        self._keys.index_copy_(0, rows, (uploaded := self._upload(keys)).flatten(1))
        self._halves.index_copy_(1, rows[: len(slots)], uploaded[: len(slots)].transpose(0, 1))
        self._errors.index_fill_(0, rows, 0)
        self._owners.index_copy_(0, rows[: len(slots)], self._upload(np.array(owners, np.float32)))

    def add_errors(self, slots: list[int], errors: Array, misses: Array) -> None:
        """[B, K, 3] from `errors_of`, and [B, K]; NaN where they are not known, or were added before."""
        seen = np.concatenate([errors, ~np.isnan(misses)[..., None], misses[..., None]], axis=2)
        mirrored = seen.take(self._twins, axis=1)
        mirrored[..., 1] *= -1
        both = self._upload(np.concatenate([seen, mirrored])).flatten(1).nan_to_num_()
        self._errors.index_add_(0, self._rows(slots), both)

    def reach(self, used: int) -> Tensor:
        """One element for each slot to search, since a trace takes only tensors. A CUDA graph's shapes are fixed."""
        return self._owners[: max(NEIGHBOURS, used)] if self._owners.is_cpu else self._owners

    def consult(self, prediction: Prediction, owners: Tensor, reach: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """From the slots within `reach`: a change to the points, their weight and weighted miss, and the novelty."""
        rows, weights, novelty = self._neighbours(prediction.key, owners.float()[:, None], reach.shape[0])
        totals = embedding_bag(rows, self._errors, per_sample_weights=weights, mode="sum")
        errors, known, misses = totals.view(rows.shape[0], -1, 5).split_with_sizes([3, 1, 1], dim=2)
        # Where some neighbours lack a point, the others speak for them, within reason.
        boost = (weights.sum(dim=1).view(-1, 1, 1) / known.clamp(min=1e-3)).clamp(1, 2)
        suggestion = boost * errors.addcmul(known, prediction.still - prediction.points, value=DOUBT)
        return suggestion, known[..., 0].relu(), misses[..., 0].relu(), novelty

    def _neighbours(self, key: Tensor, owners: Tensor, reach: int) -> tuple[Tensor, Tensor, Tensor]:
        """The rows nearest to each key, their weights, and the variance that they leave unexplained."""
        even, odd = torch.bmm(key.transpose(0, 1), self._halves[:, :reach].mT).unbind()
        strangers = torch.ne(self._owners[:reach], owners, out=torch.empty_like(odd))
        similarities = odd.abs().add_(even).add_(strangers, alpha=-STRANGER_PENALTY)
        similarity, slots = similarities.topk(NEIGHBOURS, sorted=False)
        rows = slots.add(odd.gather(1, slots).signbit(), alpha=self._size)
        keys, their_owners = torch.embedding(self._keys, rows), self._owners.take(slots).unsqueeze(1)
        mutual = torch.ne(their_owners, their_owners.mT, out=keys.new_empty(keys.shape[0], NEIGHBOURS, NEIGHBOURS))
        mutual.baddbmm_(keys, keys.mT, beta=-STRANGER_PENALTY / KERNEL_WIDTH, alpha=1 / KERNEL_WIDTH).exp_()
        covariance = similarity.div_(KERNEL_WIDTH).exp_()
        weights = torch.linalg.solve_ex(mutual.add_(self._noise), covariance).result
        return rows, weights, torch.rsub((weights * covariance).sum(dim=1), 1, alpha=1 / _PEAK).clamp_(1e-3, 1)

    def _rows(self, slots: list[int]) -> Tensor:
        return self._upload(np.array(slots + [self._size + slot for slot in slots], np.int64))

    def _upload(self, values: Array) -> Tensor:
        return torch.from_numpy(values).to(self._keys.device)


def errors_of(prediction: Prediction, truth: Tensor) -> Array:
    return (truth - torch.lerp(prediction.points, prediction.still, DOUBT)).numpy()
