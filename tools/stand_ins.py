"""Rebuild the stand-in ears, speech and notes in stdlib/data from Debian 12's packages.

It needs espeak-ng, fluidsynth and fluidr3mono-gm-soundfont, and the source package of libmysofa.

Usage: python tools/stand_ins.py PATH/TO/libmysofa-1.3.1
"""

import csv
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
import soundfile
from numpy.typing import NDArray

DATA = Path(__file__).resolve().parent.parent / "stdlib" / "data"
SOUNDFONT = "/usr/share/sounds/sf3/FluidR3Mono_GM.sf3"

EARS = {
    "stand_in_cipic_003": "CIPIC_subject_003_hrir_final",
    "stand_in_listen_1002": "LISTEN_1002_IRC_1002_C_HRIR",
    "stand_in_ku100": "FHK_HRIR_L2354",
}
TAPS = 256

VOICES = ["en-us+m1", "en-gb+m3", "en-us+m7", "en-us+f2", "en-gb+f3", "en-us+f4"]
SENTENCES = ["She sells fresh fish", "Close the kitchen door", "Six boats sail past"]

# General MIDI programs, counted from 1: at least one for each family of NSynth but the synthesiser.
INSTRUMENTS = {
    "piano": 1,
    "harpsichord": 7,
    "vibraphone": 12,
    "marimba": 13,
    "organ": 20,
    "nylon guitar": 25,
    "steel guitar": 26,
    "bass": 34,
    "violin": 41,
    "choir": 53,
    "trumpet": 57,
    "horn": 61,
    "saxophone": 66,
    "oboe": 69,
    "clarinet": 72,
    "flute": 74,
}
PITCHES = [55, 60, 66]
NOTE_S = 0.6


def ears(source: Path, name: str) -> None:
    """Keep the frontal directions, and the start of each response in 16 bits."""
    with h5py.File(source) as whole, h5py.File(DATA / "ears" / f"{name}.sofa", "w") as part:
        positions = whole["SourcePosition"][:]
        azimuth, elevation = (positions[:, 0] + 180) % 360 - 180, positions[:, 1]
        kept = (np.abs(azimuth) <= 46) & (elevation >= -16) & (elevation <= 46)
        responses = np.round(whole["Data.IR"][:][kept, :, :TAPS] * 2**13) / 2**13
        part.create_dataset(
            "Data.IR", data=responses.astype("f4"), chunks=responses.shape, shuffle=True, compression=9
        )
        part["SourcePosition"] = positions[kept]
        part["Data.SamplingRate"] = whole["Data.SamplingRate"][:]


def save(path: Path, sound: NDArray[np.float64], rate: int) -> None:
    """Write a clip that peaks at 0.8 and ends on a 20 ms fade."""
    fade = np.minimum(np.arange(len(sound))[::-1] / (0.02 * rate), 1)
    soundfile.write(path, 0.8 * sound * fade / np.abs(sound).max(), rate, compression_level=0.6)


def index(folder: Path, rows: list[list[str]]) -> None:
    with (folder / "index.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def speech(scratch: Path) -> None:
    rows = [["file", "talker", "sentence"]]
    for talker, voice in enumerate(VOICES, start=1):
        for number, sentence in enumerate(SENTENCES, start=1):
            subprocess.run(["espeak-ng", "-z", "-s", "200", "-v", voice, "-w", scratch, sentence], check=True)
            sound, rate = soundfile.read(scratch)
            rows.append([f"talker-{talker}-{number}.ogg", str(talker), sentence])
            save(DATA / "speech" / rows[-1][0], np.trim_zeros(sound)[:rate], rate)
    index(DATA / "speech", rows)


def midi(program: int, pitch: int) -> bytes:
    """Make a file with one note that is held for a second."""
    track = bytes([0, 0xC0, program - 1, 0, 0x90, pitch, 100, 100, 0x80, pitch, 0, 0, 0xFF, 0x2F, 0])
    return b"MThd" + struct.pack(">IHHH", 6, 0, 1, 50) + b"MTrk" + struct.pack(">I", len(track)) + track


def notes(scratch: Path) -> None:
    rows, score = [["file", "category", "pitch"]], scratch.with_suffix(".mid")
    dry = ["fluidsynth", "-niq", "-R0", "-C0", "-r44100", "-Ofloat", "-o", "synth.dynamic-sample-loading=1"]
    for instrument, program in INSTRUMENTS.items():
        for pitch in PITCHES:
            score.write_bytes(midi(program, pitch))
            subprocess.run([*dry, "-F", str(scratch), SOUNDFONT, str(score)], check=True)
            sound, rate = soundfile.read(scratch)
            rows.append([f"{instrument.replace(' ', '-')}-{pitch}.ogg", instrument, str(pitch)])
            save(DATA / "notes" / rows[-1][0], sound.mean(axis=1)[: int(NOTE_S * rate)], rate)
    index(DATA / "notes", rows)


def main(libmysofa: Path) -> None:
    for folder in ["ears", "speech", "notes"]:
        (DATA / folder).mkdir(exist_ok=True)
    for name, file in EARS.items():
        ears(libmysofa / "tests" / f"{file}.sofa", name)
    with tempfile.TemporaryDirectory() as scratch:
        speech(Path(scratch) / "speech.wav")
        notes(Path(scratch) / "note.wav")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
