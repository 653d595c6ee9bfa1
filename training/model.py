"""The product's network again, in PyTorch, with dropout."""

import numpy as np
import torch
from batches import CHANNELS, Batch
from scipy.sparse import csr_matrix
from torch import Tensor, nn

from webreach.extraction.html.select.network import LAYERS, PAGE_KINDS

WIDTH = 64
MESSAGE_WIDTH = 16
WORD_WIDTH = 32
DROPOUT = 0.1


class _SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(context, matrix: csr_matrix, dense: Tensor) -> Tensor:
        context.matrix = matrix
        return torch.from_numpy(matrix @ dense.detach().contiguous().numpy())

    @staticmethod
    def backward(context, gradient: Tensor) -> tuple[None, Tensor]:
        return None, torch.from_numpy(context.matrix.T @ gradient.contiguous().numpy())


_times = _SparseProduct.apply


class Model(nn.Module):
    def __init__(self, sample: np.ndarray, word_vectors: np.ndarray) -> None:
        """`sample` holds rows of features, which set their scale."""
        super().__init__()
        self.mean = torch.from_numpy(sample.mean(0))
        self.scale = torch.from_numpy(np.maximum(sample.std(0), 0.25))
        self.word_vectors = torch.from_numpy(word_vectors)
        self.masks = (torch.rand(1 << 23) > DROPOUT) / (1 - DROPOUT)  # drawing fresh ones would take most of a step
        self.project = nn.Linear(word_vectors.shape[1], WORD_WIDTH, bias=False)
        self.read = nn.Linear(sample.shape[1] + 2 * WORD_WIDTH, WIDTH)
        self.embed = nn.Linear(WIDTH, WIDTH)
        self.say = nn.ModuleList(nn.Linear(WIDTH, MESSAGE_WIDTH) for _ in range(LAYERS))
        self.mix = nn.ModuleList(nn.Linear(WIDTH + CHANNELS * MESSAGE_WIDTH, WIDTH) for _ in range(LAYERS))
        self.page = nn.ModuleList(nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(LAYERS))
        self.update = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(LAYERS))
        self.score = nn.Linear(WIDTH, 4)
        self.kind = nn.Linear(WIDTH, len(PAGE_KINDS))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return the log odds of each part, and of each page's type."""
        size = len(batch.numbers)
        words = _times(batch.bags, self.project(self.word_vectors)).view(size, -1)
        inputs = torch.cat([(torch.from_numpy(batch.numbers) - self.mean) / self.scale, words], 1)
        state = self.embed(self._drop(self.read(inputs).relu()))
        for say, mix, page, update in zip(self.say, self.mix, self.page, self.update, strict=True):
            pooled = _times(batch.pool, state.relu())
            heard = _times(batch.spread, say(state).relu()).view(size, -1)
            mixed = mix(torch.cat([state, heard], 1)) + _times(batch.pages, page(pooled))
            state = state + update(self._drop(mixed.relu()))
        scores = self.score(state)
        return scores[:, :2] + _times(batch.ancestors, scores[:, 2:]), self.kind(pooled)

    def _drop(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        start = int(torch.randint(len(self.masks) - values.numel(), ()))
        return values * self.masks[start : start + values.numel()].view(values.shape)

    @torch.no_grad()
    def export(self, vocabulary: np.ndarray) -> dict[str, np.ndarray]:
        """Return the arrays that the product loads, with the features' scaling folded into the first layer."""
        arrays = {
            name: value.t().contiguous().numpy().copy()
            for name, value in self.state_dict().items()
            if not name.startswith("project")
        }
        numbers = arrays["read.weight"][: len(self.mean)]
        numbers /= self.scale.numpy()[:, None]
        arrays["read.bias"] -= self.mean.numpy() @ numbers
        return arrays | {"hashes": vocabulary, "vectors": self.project(self.word_vectors).numpy().astype(np.float16)}
