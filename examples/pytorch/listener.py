"""A PyTorch network as a listener. It needs `pip install torch safetensors numpy`.

    locx train precedence.loc --listener natural --out weights
    locx run precedence.loc --program "python listener.py weights/natural-1.safetensors"

For a model of your own, change `main`. docs/your-models.md has the protocol.
"""

import json
import math
import sys
from collections.abc import Callable
from typing import Any

import torch
from networks import load, network, shape
from torch import Tensor


def serve(greeting: dict[str, Any], hear: Callable[[Tensor], Tensor]) -> None:
    """Greets locx, then answers each batch of sounds with their maps."""
    print(json.dumps({"protocol": 1, **greeting}), flush=True)
    while line := sys.stdin.buffer.readline():
        size = json.loads(line)["shape"]
        numbers = bytearray(sys.stdin.buffer.read(4 * math.prod(size)))
        with torch.no_grad():
            maps = hear(torch.frombuffer(numbers, dtype=torch.float32).reshape(size))
        print(json.dumps(maps.tolist()), flush=True)


def main(path: str) -> None:
    described = shape(path)
    if described["output"] not in ("classes", "sigmoids"):
        sys.exit("this example reads heads of `classes` and `sigmoids` only")
    model = network(described).eval()
    load(model, path)
    is_one = described["output"] == "classes"

    def hear(cochleagrams: Tensor) -> Tensor:
        logits = model(cochleagrams / cochleagrams.amax((1, 2, 3), keepdim=True))
        return logits.softmax(1) if is_one else logits.sigmoid()

    greeting = {
        "name": "pytorch",
        "directions": [[own["azimuth"], own["elevation"]] for own in described["head"]],
        "map": "probability" if is_one else "presence",
        "ear": described["ear"],
    }
    serve(greeting, hear)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
