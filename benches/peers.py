"""The peers' side of the benchmark: reads one JSON task a line, and answers in seconds."""

import json
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyroomacoustics
import torch
from torch import Tensor, nn

Task = dict[str, Any]
Work = Callable[[], object]

NERVE_RATE = 8000
AUDIO_RATE = 48_000


def room(task: Task) -> Work:
    """Two bare microphones and one absorption band, with no more images than locx has."""
    order = 1
    while (2 * order + 3) * (2 * order**2 + 6 * order + 7) / 3 <= task["images"]:
        order += 1
    head = np.array(task["head"])

    def respond() -> object:
        walls = pyroomacoustics.Material(0.2)
        box = pyroomacoustics.ShoeBox(task["size"], fs=44_100, materials=walls, max_order=order)
        box.add_source(head + np.array([1.4, 0, 0]))
        box.add_microphone_array((head + np.array([[0, 0.075, 0], [0, -0.075, 0]])).T)
        box.compute_rir()
        return box.rir

    return respond


def cochleagram(task: Task) -> Work:
    """Batched, with the 18 lowest channels at 16 kHz, and low-passed by truncating the DFT."""
    sound = torch.from_numpy(np.load(task["sound"])).repeat(task["batch"], 1, 1)
    kept = sound.shape[-1] * NERVE_RATE // AUDIO_RATE
    period = 80 * math.ceil(kept / 80 + 4)
    while max(prime_factors(period)) > 5:
        period += 80
    erb = 9.265 * torch.log1p(torch.arange(3 * period + 1) * NERVE_RATE / period / 228.8455)
    knots = torch.linspace(9.265 * math.log1p(30 / 228.8455), 9.265 * math.log1p(2e4 / 228.8455), 41)
    distance = (erb - knots[1:-1, None]) / (knots[1] - knots[0])
    gains = torch.where(distance.abs() < 1, torch.cos(distance * math.pi / 2), 0) / 6
    groups = [(gains[:18, : period + 1].contiguous(), 2), (gains[18:], 6)]

    def hear() -> Tensor:
        spectrum = torch.fft.rfft(sound, 6 * period)[:, :, None]
        parts = []
        for bank, times in groups:
            rectified = torch.fft.irfft(spectrum[..., : bank.shape[1]] * bank, times * period).relu_()
            parts.append(torch.fft.irfft(torch.fft.rfft(rectified)[..., : period // 2 + 1], period))
        return torch.cat(parts, 2)[..., :kept].relu_().pow_(0.3)

    ours, theirs = np.load(task["expected"]) ** (1 / 0.3), hear()[0].numpy() ** (1 / 0.3)
    error = np.linalg.norm(ours - theirs) / np.linalg.norm(ours)
    if error > 0.02:
        raise ValueError(f"the two cochleagrams differ by {error:.1%}")
    return hear


def prime_factors(number: int) -> list[int]:
    factors = []
    for factor in range(2, number + 1):
        while number % factor == 0:
            factors.append(factor)
            number //= factor
    return factors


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


def network(architecture: Task, training: bool) -> nn.Module:
    """The same layers as locx's. For inference, batch normalisation is folded into a bias."""
    layers: list[nn.Module] = []
    height, depth = architecture["ear"]["channels"], 2
    described: list[Task] = architecture["network"]
    for layer, after in zip(described, [*described[1:], {}], strict=True):
        if conv := layer.get("conv"):
            pool = after.get("pool", {"window": [1, 1]})["window"]
            layers.append(
                nn.Conv2d(depth, conv["filters"], conv["kernel"], conv["stride"], bias=not training)
            )
            layers.extend([nn.MaxPool2d(pool)] if "pool" in after else [])
            height = ((height - conv["kernel"][0]) // conv["stride"][0] + 1) // pool[0]
            depth = conv["filters"]
            layers.extend([nn.BatchNorm2d(depth) if training else nn.Identity(), nn.ReLU(inplace=True)])
        elif attend := layer.get("attend"):
            depth *= height
            layers.append(Attend(depth, attend["heads"]))
        elif dense := layer.get("dense"):
            layers.append(nn.Linear(depth, dense["units"], bias=not training))
            depth = dense["units"]
            layers.extend([nn.BatchNorm1d(depth) if training else nn.Identity(), nn.ReLU(inplace=True)])
    model = nn.Sequential(*layers, nn.Linear(depth, len(architecture["head"])))
    model.to(memory_format=torch.channels_last)
    return model.train(training)


def activity(task: Task) -> Tensor:
    shape = (task["batch"], 2, task["architecture"]["ear"]["channels"], task["samples"])
    return torch.rand(shape).contiguous(memory_format=torch.channels_last)


def training(task: Task) -> Work:
    model, batch = network(task["architecture"], training=True), activity(task)
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)
    labels = torch.randint(len(task["architecture"]["head"]), (task["batch"],))

    def step() -> None:
        with torch.autocast("cpu", enabled=task["bf16"]):
            loss = nn.functional.cross_entropy(model(batch), labels)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()

    return step


def inference(task: Task) -> Work:
    model, batch = network(task["architecture"], training=False), activity(task)

    def hear() -> object:
        return model(batch).softmax(1)

    return hear


def median_seconds(work: Work, budget: float) -> float:
    work()
    times: list[float] = []
    while len(times) < 3 or sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    threads = int(os.environ["LOCX_BENCH_THREADS"])
    torch.set_num_threads(threads)
    pyroomacoustics.constants.set("num_threads", threads)
    print(f"pyroomacoustics {pyroomacoustics.__version__}, PyTorch {torch.__version__}", flush=True)
    kinds = {"room": room, "cochleagram": cochleagram, "training": training, "inference": inference}
    for line in sys.stdin:
        task = json.loads(line)
        with torch.inference_mode(task["kind"] != "training"):
            print(median_seconds(kinds[task["kind"]](task), task["budget"]), flush=True)


if __name__ == "__main__":
    main()
