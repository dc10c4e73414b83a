"""The cochleagram in PyTorch, as fast as it could be made."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

NERVE_RATE = 8000
AUDIO_RATE = 48_000


def cochlea(samples: int) -> Callable[[Tensor], Tensor]:
    """Batched, with the 18 lowest channels at 16 kHz, and low-passed by truncating the DFT."""
    kept = samples * NERVE_RATE // AUDIO_RATE
    period = 80 * math.ceil(kept / 80 + 4)
    while max(prime_factors(period)) > 5:
        period += 80
    erb = 9.265 * torch.log1p(torch.arange(3 * period + 1) * NERVE_RATE / period / 228.8455)
    knots = torch.linspace(9.265 * math.log1p(30 / 228.8455), 9.265 * math.log1p(2e4 / 228.8455), 41)
    distance = (erb - knots[1:-1, None]) / (knots[1] - knots[0])
    gains = torch.where(distance.abs() < 1, torch.cos(distance * math.pi / 2), 0) / 6
    groups = [(gains[:18, : period + 1].contiguous(), 2), (gains[18:], 6)]

    def hear(sound: Tensor) -> Tensor:
        spectrum = torch.fft.rfft(sound, 6 * period)[:, :, None]
        parts = []
        for bank, times in groups:
            rectified = torch.fft.irfft(spectrum[..., : bank.shape[1]] * bank, times * period).relu_()
            parts.append(torch.fft.irfft(torch.fft.rfft(rectified)[..., : period // 2 + 1], period))
        return torch.cat(parts, 2)[..., :kept].relu_().pow_(0.3)

    return hear


def prime_factors(number: int) -> list[int]:
    factors = []
    for factor in range(2, number + 1):
        while number % factor == 0:
            factors.append(factor)
            number //= factor
    return factors
