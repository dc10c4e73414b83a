"""Write tests/suite/peer_values.json: what SciPy and pyroomacoustics answer where the tests ask locx.

Usage: python tools/peer_values.py
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyroomacoustics as pra
from numpy.typing import NDArray
from scipy import optimize, stats

Samples = NDArray[np.float64]

A = [2.1, 3.4, 1.9, 5.6, 4.4, 3.4, 7.2, 6.1]
B = [1.0, 2.9, 2.2, 4.1, 4.1, 2.0, 5.5, 7.3]
C = [5.2, 9.1, 7.7, 4.3, 11.0]
LEVELS, SHARES = [-12.0, -9.0, -6.0, -3.0, 0.0, 3.0], [0.5, 0.55, 0.6, 0.85, 0.9, 1.0]
CHANGES, JUDGED = [0, 10, 20, 30, 40, 50, 60], [0, -2, 3, 3, 1, 7, 6]

RATE, LENGTH, WINDOW, SPACING = 44_100, 8_192, 512, 0.26
AZIMUTHS = np.radians(np.arange(-90, 91, 5))
METHODS = {"SRP-PHAT": "SRP", "MUSIC": "MUSIC", "CSSM": "CSSM", "WAVES": "WAVES", "TOPS": "TOPS"}


def psychometric() -> float:
    def surprise(curve: Samples) -> float:
        right = np.clip(0.5 + 0.5 * stats.norm.cdf(LEVELS, *curve), 1e-12, 1 - 1e-12)
        return float(-np.sum(SHARES * np.log(right) + (1 - np.array(SHARES)) * np.log(1 - right)))

    curve = optimize.minimize(
        surprise, [-4, 3], method="Nelder-Mead", options={"xatol": 1e-9, "fatol": 1e-12}
    ).x
    return float(stats.norm.ppf((0.707 - 0.5) / 0.5, *curve))


def discrimination() -> float:
    changes = np.subtract.outer(CHANGES, CHANGES)
    wins = (np.sign(np.subtract.outer(JUDGED, JUDGED)) + 1) / 2
    steps = np.unique(changes[changes != 0])
    shares = [wins[changes == step].mean() for step in steps]
    (width,), _ = optimize.curve_fit(
        lambda step, width: stats.norm.cdf(step / width),
        steps,
        shares,
        [20],
        np.abs(steps),
        ftol=1e-14,
        xtol=1e-14,
    )
    return float(stats.norm.ppf(0.707) * width)


def statistics() -> dict[str, float]:
    pooled = np.sqrt((stats.tvar(A) + stats.tvar(C)) / 2)
    return {
        f"sd({A})": stats.tstd(A),
        f"geomean({A})": stats.gmean(A),
        f"slope({A}, on: {B})": stats.linregress(B, A).slope,
        f"pearson({A}, {B})": stats.pearsonr(A, B).statistic,
        f"spearman({A}, {B})": stats.spearmanr(A, B).statistic,
        f"correlation_test({A}, {B})": stats.pearsonr(A, B).pvalue,
        f"t_test([a - b for a, b in zip({A}, {B})])": stats.ttest_rel(A, B).pvalue,
        f"welch_test({A}, {C})": stats.ttest_ind(A, C, equal_var=False).pvalue,
        f"cohens_d({A}, {C})": (np.mean(A) - np.mean(C)) / pooled,
        "dprime([n <= 7 or n == 20 for n in 1 .. 20], truth: [n <= 8 for n in 1 .. 20])": (
            stats.norm.ppf(7.5 / 9) - stats.norm.ppf(1.5 / 13)
        ),
        f"psychometric({SHARES}, on: {LEVELS})": psychometric(),
        f"discrimination({JUDGED}, on: {CHANGES}, limit: 1000)": discrimination(),
    }


def hiss(state: int) -> Samples:
    """Make a noise that the tests can make too."""
    samples = np.zeros(LENGTH)
    for index in range(LENGTH):
        state = (state * 1_664_525 + 1_013_904_223) % 2**32
        samples[index] = state / 2**32 - 0.5
    return samples


def spectra(lag: int) -> dict[str, list[float]]:
    """Locate a source that reaches the left microphone `lag` samples late, with an echo and noise."""
    source = hiss(1) + np.roll(hiss(1), 1)
    left = np.roll(source, lag) + 0.4 * np.roll(source, 50) + 0.3 * hiss(2)
    right = source + 0.4 * np.roll(source, 61) + 0.3 * hiss(3)
    windows = np.lib.stride_tricks.sliding_window_view(np.stack([left, right]), WINDOW, axis=1)[
        :, :: WINDOW // 2
    ]
    bins = np.fft.rfft(windows * np.sin(np.pi * np.arange(WINDOW) / WINDOW) ** 2).transpose(0, 2, 1)
    # Azimuth is counted from x towards y, so the right microphone is at positive y.
    microphones = np.array([[0, 0], [-SPACING / 2, SPACING / 2]])
    found = {}
    for name, theirs in METHODS.items():
        method = pra.doa.algorithms[theirs](microphones, RATE, WINDOW, c=343, num_src=1, azimuth=AZIMUTHS)
        # Its TOPS is right only for bins that start at 0, and drops the last. Its WAVES needs a loud sound.
        spare = int(theirs == "TOPS")
        method.locate_sources(
            1e4 * bins, freq_bins=np.arange(1 - spare, round(20_000 * WINDOW / RATE) + spare)
        )
        scores = method.grid.values
        found[name] = np.round(scores / scores.max(), 5).tolist()
    return found


def main() -> None:
    values: dict[str, Any] = {
        "statistics": statistics(),
        "spectra": {lag: spectra(lag) for lag in [-23, 6, 17]},
    }
    path = Path(__file__).resolve().parent.parent / "tests" / "suite" / "peer_values.json"
    path.write_text(json.dumps(values) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
