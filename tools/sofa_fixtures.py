"""Writes small SOFA files in the forms that different writers use, for the tests.

Each holds one toy head: an impulse at each ear, with the ITD and ILD of its direction.
"""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

FIXTURES = Path(__file__).parent.parent / "tests/fixtures/sofa"
Array = NDArray[np.float64]

# SOFA counts azimuth to the left. Only the front of the horizon is measured.
LEFTWARDS = np.arange(-90.0, 91.0, 30.0)
SIDE = np.sin(np.radians(LEFTWARDS))
SPHERICAL = np.stack([LEFTWARDS % 360, 0 * SIDE, 0 * SIDE + 1.4], 1)
CARTESIAN = 1.4 * np.stack([np.cos(np.radians(LEFTWARDS)), SIDE, 0 * SIDE], 1)
# By direction and ear: seconds, and amplitude.
DELAYS = 0.001 + 300e-6 * np.stack([-SIDE, SIDE], 1)
GAINS = 10 ** (5 * np.stack([SIDE, -SIDE], 1) / 20)


def responses(rate: int, delays: Array = DELAYS, gains: Array = GAINS, seconds: float = 0.003) -> Array:
    time = np.arange(round(seconds * rate)) / rate - delays[..., None]
    pulse = np.sinc(16_000 * time) * np.where(abs(time) < 5e-4, np.cos(np.pi * time / 1e-3) ** 2, 0)
    return np.array(gains[..., None] * pulse * 16_000 / rate)


def write(name: str, rate: int = 44_100, **changes: Any) -> None:  # noqa: ANN401
    """A variable is its values, or those and their type of coordinates."""
    variables = {"Data_IR": responses(rate), "Data_SamplingRate": [float(rate)]}
    with h5py.File(FIXTURES / f"{name}.sofa", "w") as file:
        for key, given in (variables | {"SourcePosition": (SPHERICAL, "spherical")} | changes).items():
            values, kind = given if isinstance(given, tuple) else (given, None)
            squeeze = "gzip" if np.size(values) > 10_000 else None
            dataset = file.create_dataset(key.replace("_", "."), data=values, compression=squeeze)
            if kind:
                dataset.attrs["Type"] = kind


def in_room() -> Array:
    return responses(48_000, seconds=0.25) + 0.1 * responses(48_000, DELAYS + 0.2, seconds=0.25)


def main() -> None:
    ahead = ([[2.0, 0, 0]], "cartesian")
    turned = CARTESIAN * [1, -1, 1]
    write("plain")
    write("96k", 96_000, Data_IR=responses(96_000).astype(np.float32), Data_SamplingRate=[96_000])
    write("cartesian", 32_000, SourcePosition=(CARTESIAN, "cartesian"))
    write("delays", 48_000, Data_IR=responses(48_000, 0 * DELAYS + 0.001), Data_Delay=48_000 * DELAYS)
    write(
        "two_distances",
        Data_IR=np.concatenate([responses(44_100, gains=GAINS**3), responses(44_100)]),
        SourcePosition=(np.concatenate([SPHERICAL * [1, 1, 0.2], SPHERICAL]), "spherical"),
    )
    write(
        "room_turning_head",
        48_000,
        Data_IR=in_room(),
        SourcePosition=ahead,
        ListenerView=(turned, "cartesian"),
    )
    write(
        "room_loudspeakers",
        48_000,
        Data_IR=in_room().transpose(1, 0, 2)[None],
        ListenerPosition=([[3.0, 2.0, 1.2]], "cartesian"),
        SourcePosition=([[3.0, 2.0, 1.2]], "cartesian"),
        EmitterPosition=(CARTESIAN[..., None], "cartesian"),
    )
    write("mirrored", SourcePosition=(SPHERICAL * [-1, 1, 1], "spherical"))
    write(
        "mirrored_delays",
        Data_IR=responses(44_100, 0 * DELAYS + 0.001, 0 * GAINS + 1),
        Data_Delay=44_100 * DELAYS[::-1],
    )


if __name__ == "__main__":
    main()
