"""locx's networks as PyTorch modules. They hear [sound, ear, channel, time]."""

import json
import math
from typing import Any

import torch
from safetensors import safe_open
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


class Strongest(nn.Module):
    def forward(self, activity: Tensor) -> Tensor:
        return activity.amax(3).flatten(1)


def block(weighing: list[nn.Module], norm: nn.Module, relu_first: bool, folded: bool) -> nn.Module:
    ending = [] if folded else [norm]
    ending.insert(0 if relu_first else 1, nn.ReLU(inplace=True))
    return nn.Sequential(*weighing, *ending)


def network(architecture: Described, folded: bool = False) -> nn.Sequential:
    """One module for each of locx's stages.

    `folded` is for timing inference: each normalisation is taken to be folded into a layer's
    weights and bias, and so costs nothing.
    """
    stages: list[nn.Module] = []
    described: list[Any] = architecture["network"]
    height, depth = architecture["ear"]["channels"], 2
    width = next((layer["unroll"]["samples"] for layer in described if "unroll" in layer), 0)
    for index, layer in enumerate(described):
        after = described[min(index + 1, len(described) - 1)]
        if layer == "strongest":
            depth *= height
            stages.append(Strongest())
        elif conv := layer.get("conv"):
            (high, wide), stride, filters = conv["kernel"], conv["stride"], conv["filters"]
            first = conv.get("relu_first", False)
            below, above = ((high - 1) // 2, high // 2) if conv.get("padded") else (0, 0)
            pool = after["pool"]["window"] if "pool" in after else [1, 1]
            weighing: list[nn.Module] = [
                nn.ZeroPad2d((0, 0, 0, 1)) if above > below else nn.Identity(),
                nn.Conv2d(
                    depth,
                    filters,
                    (high, wide),
                    stride,
                    (below, 0),
                    groups=2 if conv.get("apart") else 1,
                    bias=folded or first,
                ),
                nn.MaxPool2d(pool) if "pool" in after else nn.Identity(),
            ]
            stages.append(block(weighing, nn.BatchNorm2d(filters), first, folded))
            height = ((height + below + above - high) // stride[0] + 1) // pool[0]
            width, depth = ((width - wide) // stride[1] + 1) // pool[1], filters
        elif attend := layer.get("attend"):
            depth *= height
            stages.append(Attend(depth, attend["heads"]))
        elif "unroll" in layer:
            depth *= height * width
            stages.append(nn.Flatten())
        elif dense := layer.get("dense"):
            first = dense.get("relu_first", False)
            linear = nn.Linear(depth, dense["units"], bias=folded or first)
            depth = dense["units"]
            stages.append(block([linear], nn.BatchNorm1d(depth), first, folded))
        elif dropout := layer.get("dropout"):
            stages.append(nn.Dropout(dropout["share"]))
    model = nn.Sequential(*stages, nn.Linear(depth, len(architecture["head"])))
    model.to(memory_format=torch.channels_last)
    return model


def shape(path: str) -> Described:
    """The ear, network and head that one of locx's files records."""
    with safe_open(path, "pt") as file:
        described: Described = json.loads(file.metadata()["locx"])["shape"]
    return {"output": "classes"} | described


@torch.no_grad()  # type: ignore[untyped-decorator]
def load(model: nn.Sequential, path: str) -> None:
    """Gives an unfolded model the weights of one of locx's files."""
    file = load_file(path)
    # locx counts filters within each place, and `flatten` counts places within each filter.
    filters, is_flattened = 2, False
    for index, stage in enumerate(model):
        is_flattened |= isinstance(stage, Strongest | nn.Flatten)
        for module in stage.modules():
            if isinstance(module, nn.Conv2d | nn.Linear):
                weights = (file[f"{index}.weights"] * file[f"{index}.weights.step"]).T
                if isinstance(module, nn.Conv2d):
                    kernel = weights.reshape(len(weights), *module.kernel_size, -1).movedim(-1, 1)
                    groups = enumerate(kernel.chunk(module.groups))
                    weights = torch.cat([own.chunk(module.groups, 1)[ear] for ear, own in groups])
                elif is_flattened:
                    weights = weights.reshape(len(weights), -1, filters).mT.flatten(1)
                module.weight.copy_(weights)
                filters, is_flattened = len(weights), False
                if module.bias is not None:
                    module.bias.copy_(file[f"{index}.{'shift' if module is stage else 'bias'}"][0])
            elif isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
                module.weight.copy_(file[f"{index}.scale"][0])
                module.bias.copy_(file[f"{index}.shift"][0])
                module.running_mean, module.running_var = file[f"{index}.moments"]
    if shape(path)["output"] == "sigmoids":
        model[-1].bias -= math.log(len(model[-1].bias))
