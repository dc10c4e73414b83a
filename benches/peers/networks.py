"""locx's architectures as PyTorch modules, channels last."""

from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

Described = dict[str, Any]


class Attend(nn.Module):
    def __init__(self, features: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.score = nn.Linear(features, heads, bias=False)

    def forward(self, activity: Tensor) -> Tensor:
        frames = activity.permute(0, 3, 2, 1).flatten(2)
        attention = self.score(frames).softmax(1)[..., None]
        pooled: Tensor = (frames.view(*frames.shape[:2], self.heads, -1) * attention).sum(1)
        return pooled.flatten(1)


class Unroll(nn.Module):
    def forward(self, activity: Tensor) -> Tensor:
        return activity.permute(0, 2, 3, 1).flatten(1)


def block(weighing: list[nn.Module], norm: nn.Module, relu_first: bool, folded: bool) -> nn.Module:
    ending = [] if folded else [norm]
    ending.insert(0 if relu_first else 1, nn.ReLU(inplace=True))
    return nn.Sequential(*weighing, *ending)


def network(architecture: Described, folded: bool) -> nn.Sequential:
    """One module for each of locx's stages.

    `folded` is for timing inference: each normalisation is taken to be folded into a layer's
    weights and bias, and so costs nothing.
    """
    stages: list[nn.Module] = []
    described: list[Described] = architecture["network"]
    height, depth = architecture["ear"]["channels"], 2
    width = next((layer["unroll"]["samples"] for layer in described if "unroll" in layer), 0)
    for layer, after in zip(described, [*described[1:], {}], strict=True):
        if conv := layer.get("conv"):
            (high, wide), stride, filters = conv["kernel"], conv["stride"], conv["filters"]
            below, above = ((high - 1) // 2, high // 2) if conv["padded"] else (0, 0)
            pool = after.get("pool", {"window": [1, 1]})["window"]
            weighing: list[nn.Module] = [
                nn.ZeroPad2d((0, 0, 0, 1)) if above > below else nn.Identity(),
                nn.Conv2d(
                    depth, filters, (high, wide), stride, (below, 0), bias=folded or conv["relu_first"]
                ),
                nn.MaxPool2d(pool) if "pool" in after else nn.Identity(),
            ]
            stages.append(block(weighing, nn.BatchNorm2d(filters), conv["relu_first"], folded))
            height = ((height + below + above - high) // stride[0] + 1) // pool[0]
            width, depth = ((width - wide) // stride[1] + 1) // pool[1], filters
        elif attend := layer.get("attend"):
            depth *= height
            stages.append(Attend(depth, attend["heads"]))
        elif "unroll" in layer:
            depth *= height * width
            stages.append(Unroll())
        elif dense := layer.get("dense"):
            linear = nn.Linear(depth, dense["units"], bias=folded or dense["relu_first"])
            depth = dense["units"]
            stages.append(block([linear], nn.BatchNorm1d(depth), dense["relu_first"], folded))
        elif dropout := layer.get("dropout"):
            stages.append(nn.Dropout(dropout["share"]))
    model = nn.Sequential(*stages, nn.Linear(depth, len(architecture["head"])))
    model.to(memory_format=torch.channels_last)
    return model


def load(model: nn.Sequential, path: str) -> None:
    """Gives an unfolded model the weights of one of locx's files."""
    file = load_file(path)
    for index, stage in enumerate(model):
        for module in stage.modules():
            if isinstance(module, nn.Conv2d | nn.Linear):
                weights = file[f"{index}.weights"] * file[f"{index}.weights.step"]
                kernel = weights.T.reshape(weights.shape[1], *module.weight.shape[2:], -1)
                module.weight.copy_(kernel.movedim(-1, 1))
                if module.bias is not None:
                    module.bias.copy_(file[f"{index}.{'shift' if module is stage else 'bias'}"][0])
            elif isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
                module.weight.copy_(file[f"{index}.scale"][0])
                module.bias.copy_(file[f"{index}.shift"][0])
                module.running_mean, module.running_var = file[f"{index}.moments"]
