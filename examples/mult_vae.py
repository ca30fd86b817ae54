"""Mult-VAE (Liang, Krishnan, Hoffman and Jebara, 2018), as an algorithm of one's own.

    recfolio run 07 --data likes.csv -p algorithms popular,ease,examples/mult_vae.py:MultVAE

It needs PyTorch, which recfolio does not install. It departs from the paper in three ways, so do
not present it as their model:

- Beta rises to its value over the first 20 epochs, and that value is tuned. The paper raises beta
  over a fixed number of gradient steps, and caps it where the validation score peaked.
- A batch has 100 users, where the paper has 500.
- A tenth of the training set is held out for early stopping, and the network is not fitted again
  on the whole of it. So it learns from less data than the baselines do.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

import recfolio as rf

# Several fits run side by side, and PyTorch's rounding depends on its number of threads.
torch.set_num_threads(1)


class Network(torch.nn.Module):
    """From a user's items to a few numbers, and from those to a score for every item."""

    def __init__(self, items: int, hidden: int, latent: int, random: torch.Generator) -> None:
        super().__init__()
        sizes = [(items, hidden), (hidden, 2 * latent), (latent, hidden), (hidden, items)]
        self.layers = torch.nn.ModuleList(torch.nn.Linear(*size) for size in sizes)
        # PyTorch's global seed is shared between threads, so all chance comes from `random`.
        self.random = random
        for layer in self.layers:
            torch.nn.init.xavier_uniform_(layer.weight, generator=random)
            torch.nn.init.zeros_(layer.bias)

    def forward(self, likes: torch.Tensor, dropout: float | None = None) -> tuple:
        """The scores, and the divergence from the prior. With ``dropout``, it is training."""
        x = functional.normalize(likes)
        if dropout is not None:
            x = x * (torch.rand(x.shape, generator=self.random) >= dropout) / (1 - dropout)
        mean, log_variance = self.layers[1](self.layers[0](x).tanh()).chunk(2, dim=1)
        z = mean
        if dropout is not None:
            z = mean + torch.randn(mean.shape, generator=self.random) * (log_variance / 2).exp()
        divergence = (mean**2 + log_variance.exp() - log_variance - 1).sum(dim=1).mean() / 2
        return self.layers[3](self.layers[2](z).tanh()), divergence


@dataclass(frozen=True)
class MultVAE(rf.Algorithm):
    hidden: int = 600
    latent: int = 200
    beta: float = 0.2  # the weight of the divergence, which is reached gradually
    dropout: float = 0.5
    epochs: int = 200
    patience: int = 10  # epochs without a gain before it stops
    label = "Mult-VAE"
    search_space = {"latent": (50, 200), "beta": rf.Range(0.0, 1.0), "dropout": (0.2, 0.5)}
    cacheable = True

    def scorer(self, train: rf.Interactions, seed: int) -> Callable:
        random = torch.Generator().manual_seed(seed)
        network = Network(len(train.items), self.hidden, self.latent, random)
        optimiser = torch.optim.Adam(network.parameters(), lr=0.001)
        inner = rf.RandomSplit(0.1, seed)(train)  # for early stopping, inside the training set

        def rows(data: rf.Interactions, users: np.ndarray) -> torch.Tensor:
            return torch.from_numpy(data.matrix[users].toarray() > 0).float()

        def scores_from(data: rf.Interactions) -> Callable:
            return torch.no_grad()(lambda users: network(rows(data, users))[0].numpy())

        best, best_epoch, best_weights = -1.0, 0, {}
        for epoch in range(self.epochs):
            for users in torch.randperm(len(train.users), generator=random).split(100):
                likes = rows(inner.train, users.numpy())
                logits, divergence = network(likes, self.dropout)
                error = -(logits.log_softmax(dim=1) * likes).sum(dim=1).mean()
                optimiser.zero_grad()
                (error + self.beta * min(1, epoch / 20) * divergence).backward()
                optimiser.step()
            lists = rf.Model(inner.train, scores_from(inner.train), seed).recommend(100)
            if (ndcg := rf.METRICS["ndcg"].measure(lists, inner)[0]) > best:
                best, best_epoch = ndcg, epoch
                best_weights = {name: w.clone() for name, w in network.state_dict().items()}
            elif epoch - best_epoch >= self.patience:
                break
        network.load_state_dict(best_weights)
        return scores_from(train)
