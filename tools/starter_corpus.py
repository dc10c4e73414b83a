"""Rebuild stdlib/data/starter from Debian 12's openclonk-data package.

Usage: python tools/starter_corpus.py PATH/TO/Sound.ocg
"""

import csv
import gzip
import io
import re
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy.signal import resample_poly

OUT = Path(__file__).resolve().parent.parent / "stdlib" / "data" / "starter"
RATE = 44_100
SHORTEST_S = 0.5
EVENT_S = 2
TEXTURE_S = 5
TEXTURE_CLIPS = 2

# The stationary recordings, which serve as backgrounds.
TEXTURES = {
    "Animals/MosquitoBuzz",
    "Environment/BirdsLoop",
    "Environment/WindLoop",
    "Fire/Fire",
    "Fire/Fuse",
    "Liquids/Boiling",
    "Liquids/StereoRain",
    "Objects/Electrical",
    "Structures/Elevator/Moving",
    "Structures/Furnace/Loop",
    "Structures/SteamEngine",
    "Structures/WheelsTurn",
}


def entries(group: bytes, folder: str = "") -> Iterator[tuple[str, bytes]]:
    """Yield the path and contents of each file in an unpacked Clonk group."""
    header = bytearray(byte ^ 237 for byte in group[:204])
    header[0::3], header[2::3] = header[2::3], header[0::3]
    (count,) = struct.unpack_from("<i", header, 36)
    table_end = 204 + 316 * count
    for start in range(204, table_end, 316):
        name = group[start : start + 260].split(b"\0")[0].decode("latin-1")
        _, is_folder, size, _, offset = struct.unpack_from("<5i", group, start + 260)
        contents = group[table_end + offset : table_end + offset + size]
        if is_folder:
            yield from entries(contents, f"{folder}{name.removesuffix('.ocg')}/")
        else:
            yield folder + name, contents


def clips(sound: NDArray[np.float64], texture: bool) -> list[NDArray[np.float64]]:
    """Cut a recording into clips that peak at 0.8 and end on a 10 ms fade."""
    length = RATE * (TEXTURE_S if texture else EVENT_S)
    count = min(max(len(sound) // length, 1), TEXTURE_CLIPS) if texture else 1
    cut = [sound[n * length : (n + 1) * length] for n in range(count)]
    fades = [np.minimum(np.arange(len(clip))[::-1] / (0.01 * RATE), 1) for clip in cut]
    return [0.8 * clip * fade / np.abs(clip).max() for clip, fade in zip(cut, fades, strict=True)]


def main(archive: Path) -> None:
    # The archive is gzip with another magic number.
    group = gzip.decompress(b"\x1f\x8b" + archive.read_bytes()[2:])
    OUT.mkdir(parents=True, exist_ok=True)
    rows = []
    for path, contents in sorted(entries(group)):
        name, _, extension = path.rpartition(".")
        if path == "authors.txt":
            text = contents.decode("latin-1").replace("\r\n", "\n")
            (OUT / "AUTHORS.txt").write_text(text, encoding="utf-8")
        # Interface sounds are jingles, not things in the world.
        if extension not in {"ogg", "wav"} or name.startswith("UI/"):
            continue
        samples, rate = soundfile.read(io.BytesIO(contents), always_2d=True)
        if rate < RATE or len(samples) < SHORTEST_S * rate:
            continue
        texture = name in TEXTURES
        sound = resample_poly(samples.mean(axis=1), RATE, rate)
        for number, clip in enumerate(clips(sound, texture), start=1):
            file = name.replace("/", "-").lower() + (f"-{number}" if texture else "") + ".ogg"
            soundfile.write(OUT / file, clip, RATE, compression_level=0.6)
            # Numbered takes of one sound count as one recording.
            rows.append([file, re.sub(r"\d+$", "", name), int(texture), path])
    with (OUT / "index.csv").open("w", newline="", encoding="utf-8") as index:
        writer = csv.writer(index, lineterminator="\n")
        writer.writerows([["file", "recording", "texture", "original"], *rows])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
