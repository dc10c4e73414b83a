"""Writes the PyTorch weights that the tests import, and what PyTorch makes of one sound with them.

python tools/pytorch_fixture.py LOCX
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

FIXTURES = Path(__file__).parent.parent / "tests/fixtures/pytorch"


class Model(nn.Module):
    """As someone would write it who had never seen locx."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(2, 4, (1, 9), stride=(1, 4), groups=2)
        self.bn1 = nn.BatchNorm2d(4)
        self.conv2 = nn.Conv2d(4, 4, (3, 2), stride=(2, 1), bias=False)
        self.bn2 = nn.BatchNorm2d(4)
        self.hidden = nn.Linear(4 * 3, 6)
        self.out = nn.Linear(6, 3)

    def forward(self, heard: Tensor) -> Tensor:
        heard = self.bn1(nn.functional.max_pool2d(self.conv1(heard), (1, 2))).relu()
        heard = self.bn2(self.conv2(heard)).relu()
        logits: Tensor = self.out(self.hidden(heard.amax(3).flatten(1)).relu())
        return logits


def main(locx: str) -> None:
    torch.manual_seed(1)
    model = Model().eval()
    for name, values in model.state_dict().items():
        if values.is_floating_point():
            values.uniform_(0.2 if "var" in name else -0.6, 1.0).mul_(0.1 if "out" in name else 1)
    save_file(model.state_dict(), FIXTURES / "model.safetensors")
    torch.save(model.state_dict(), FIXTURES / "model.pt")
    torch.save({"epoch": 3, "state_dict": model.state_dict()}, FIXTURES / "checkpoint.pt")
    with tempfile.TemporaryDirectory() as out:
        subprocess.run([locx, "render", FIXTURES / "theirs.loc", "--activations", "--out", out], check=True)
        heard = np.load(next(Path(out).glob("*.npz")))["theirs.1.input"]
    with torch.no_grad():
        chances = model(torch.from_numpy(heard)[None]).softmax(1)[0].tolist()
    (FIXTURES / "chances.json").write_text(json.dumps(chances) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
