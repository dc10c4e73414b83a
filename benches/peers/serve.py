"""The peers' side of the benchmark: reads one JSON task a line, and answers with one JSON value."""

import functools
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyroomacoustics
import torch
from cochlea import AUDIO_RATE, cochlea
from networks import load, network
from torch import Tensor, nn

Task = dict[str, Any]
Work = Callable[[], object]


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
    sound = torch.from_numpy(np.load(task["sound"])).repeat(task["batch"], 1, 1)
    hear = cochlea(sound.shape[-1])
    ours, theirs = np.load(task["expected"]) ** (1 / 0.3), hear(sound)[0].numpy() ** (1 / 0.3)
    error = np.linalg.norm(ours - theirs) / np.linalg.norm(ours)
    if error > 0.02:
        raise ValueError(f"the two cochleagrams differ by {error:.1%}")
    return lambda: hear(sound)


def activity(task: Task) -> Tensor:
    shape = (task["batch"], 2, task["architecture"]["ear"]["channels"], task["samples"])
    return torch.rand(shape).contiguous(memory_format=torch.channels_last)


def training(task: Task) -> Work:
    device = "cuda" if task.get("card") and torch.cuda.is_available() else "cpu"
    models = [network(task["architecture"], folded=False).to(device) for _ in range(task["members"])]
    optimisers = [torch.optim.AdamW(model.parameters(), fused=True) for model in models]
    batch = activity(task).to(device)
    labels = torch.randint(len(task["architecture"]["head"]), (task["batch"],), device=device)

    def step() -> None:
        for model, optimiser in zip(models, optimisers, strict=True):
            with torch.autocast(device, torch.bfloat16, enabled=task["bf16"]):
                loss = nn.functional.cross_entropy(model(batch), labels)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
        if device == "cuda":
            torch.cuda.synchronize()

    return step


def precision(task: Task) -> torch.dtype:
    return torch.bfloat16 if task["bf16"] else torch.float32


@functools.lru_cache(maxsize=2)
def frozen(architecture: str, dtype: torch.dtype) -> nn.Module:
    return network(json.loads(architecture), folded=True).eval().to(dtype)


def inference(task: Task) -> Work:
    model, batch = (
        frozen(json.dumps(task["architecture"]), precision(task)),
        activity(task).to(precision(task)),
    )
    return lambda: model(batch).softmax(1)


def localize(task: Task) -> Work:
    """One-second sounds, already in memory, through the ear and every member."""
    sound, hear = torch.rand(task["batch"], 2, AUDIO_RATE), cochlea(AUDIO_RATE)
    models = [
        network(task["architecture"], folded=True).eval().to(precision(task)) for _ in range(task["members"])
    ]

    def locate() -> Tensor:
        heard = hear(sound)
        heard = heard.div_(heard.amax((1, 2, 3), keepdim=True)).to(
            precision(task), memory_format=torch.channels_last
        )
        return torch.stack([model(heard).softmax(1) for model in models]).mean(0).argmax(1)

    return locate


def answer(task: Task) -> list[float]:
    """The probabilities that locx's weights give for one cochleagram."""
    model, heard = (
        network(task["architecture"], folded=False).eval(),
        torch.from_numpy(np.load(task["heard"])),
    )
    load(model, task["weights"])
    probabilities: list[float] = model(heard[None] / heard.max()).softmax(1)[0].tolist()
    return probabilities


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
    torch.backends.cudnn.benchmark = True
    card = torch.cuda.get_device_name() if torch.cuda.is_available() else "no CUDA device"
    versions = f"pyroomacoustics {pyroomacoustics.__version__}, PyTorch {torch.__version__} with {card}"
    print(json.dumps(versions), flush=True)
    timed = {work.__name__: work for work in [room, cochleagram, training, inference, localize]}
    for line in sys.stdin:
        task = json.loads(line)
        if task.get("bf16") and not (task.get("card") or torch.ops.mkldnn._is_mkldnn_bf16_supported()):
            # Without the instructions, bfloat16 is many times slower than single precision.
            print(json.dumps(None), flush=True)
            continue
        with torch.inference_mode(task["kind"] != "training"):
            kind = task["kind"]
            reply = answer(task) if kind == "answer" else median_seconds(timed[kind](task), task["budget"])
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
