"""MMR-Net at the paper's size, from PyTorch's stock modules and in the published order.

Reads the case that bench/mmr_net.c wrote to a directory. Prints the parameters, how far that
program's outputs and gradient are from these, and the same three times that it prints.
"""

import math
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

SLICES, FEATURES, BINS, CHARACTERS, LINEUP_SLOTS = 12, 112, 12, 31, 3
EMBEDDING, WIDTH, LAYERS, HEADS, FEED_FORWARD = 20, 160, 6, 10, 320
BATCH, ROUNDS = 32, 7


class MMRNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Embedding(FEATURES * BINS + CHARACTERS, EMBEDDING)
        self.projection = nn.Linear((FEATURES + LINEUP_SLOTS) * EMBEDDING, WIDTH)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, HEADS, FEED_FORWARD, dropout=0.0, batch_first=True)
            for _ in range(LAYERS)
        )
        self.omnidirectional = nn.MultiheadAttention(WIDTH, HEADS, batch_first=True)
        self.across = nn.Linear(LAYERS - 1, 1)
        self.head = nn.Sequential(
            nn.Linear(SLICES * WIDTH, WIDTH),
            nn.ReLU(),
            nn.Linear(WIDTH, WIDTH),
            nn.ReLU(),
            nn.Linear(WIDTH, 1),
        )
        frequencies = torch.exp(-math.log(10000) * torch.arange(0, WIDTH, 2) / WIDTH)
        angles = torch.outer(torch.arange(SLICES), frequencies)
        self.positions = torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)

    def forward(self, rows: Tensor, lineup: Tensor) -> Tensor:
        characters = (lineup @ self.table.weight[-CHARACTERS:])[:, None].expand(-1, SLICES, -1, -1)
        slots = torch.cat([self.table(rows), characters], dim=2)
        hidden = [self.projection(slots.flatten(2)) + self.positions]
        for layer in self.layers:
            hidden.append(layer(hidden[-1]))
        tokens = torch.cat(hidden[1:-1], dim=1)
        attended, _ = self.omnidirectional(tokens, tokens, tokens, need_weights=False)
        reduced = self.across(attended.unflatten(1, (LAYERS - 1, SLICES)).permute(0, 2, 3, 1))
        return self.head((hidden[-1] + reduced[..., 0]).flatten(1))[:, 0]

    def stored_parameters(self) -> list[Tensor]:
        """The parameters in the order in which the extension keeps them."""
        modules: list[nn.Module] = [self.table, self.projection]
        for layer in self.layers:
            modules += [layer.self_attn, layer.norm1, layer.linear1, layer.linear2, layer.norm2]
        modules += [self.omnidirectional, self.across, self.head]
        return [parameter for module in modules for parameter in module.parameters()]

    def as_stored(self, parameter: Tensor, values: Tensor) -> Tensor:
        """The extension keeps a linear map as inputs by outputs."""
        return values if parameter is self.table.weight else values.t()


def read(path: Path, dtype: torch.dtype = torch.float32) -> Tensor:
    return torch.frombuffer(bytearray(path.read_bytes()), dtype=dtype)


def best_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(ROUNDS):
        began = time.process_time()
        for _ in range(repeats):
            work()
        times.append((time.process_time() - began) / repeats)
    return min(times)


def relative_error(theirs: Tensor, ours: Tensor) -> float:
    return float((theirs - ours).norm() / ours.norm())


def main(case: Path) -> None:
    torch.set_num_threads(1)
    net = MMRNet()
    parameters = net.stored_parameters()
    weights = read(case / "weights").split([parameter.numel() for parameter in parameters])
    for parameter, values in zip(parameters, weights, strict=True):
        stored = net.as_stored(parameter, parameter.data)
        stored.copy_(values.view(stored.shape))
    bins = read(case / "bins", torch.uint8).view(BATCH, SLICES, FEATURES)
    rows = bins + BINS * torch.arange(FEATURES)
    lineup = read(case / "lineup").view(BATCH, LINEUP_SLOTS, CHARACTERS)

    outputs = net(rows, lineup)
    outputs.square().mean().backward()
    gradient = torch.cat([net.as_stored(p, p.grad).flatten() for p in parameters])
    figures = [
        sum(parameter.numel() for parameter in net.parameters()),
        relative_error(read(case / "outputs"), outputs.detach()),
        relative_error(read(case / "gradient"), gradient),
    ]

    net.eval()
    with torch.inference_mode():
        figures.append(best_seconds(lambda: net(rows[:1], lineup[:1]), 50))
        figures.append(best_seconds(lambda: net(rows[:10], lineup[:10]), 10))

    net.train()
    optimizer = torch.optim.AdamW(net.parameters(), lr=1e-5, weight_decay=0.01, fused=True)

    def train() -> None:
        optimizer.zero_grad()
        net(rows, lineup).square().mean().backward()
        optimizer.step()

    figures.append(best_seconds(train, 2))
    print(torch.__version__, *figures)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
