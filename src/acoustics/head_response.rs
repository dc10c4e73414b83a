//! What is done to single head responses: delays, windows, smoothing and interpolation.

use std::f64::consts::PI;

use crate::signal::measure::best_lag;
use crate::signal::synth::ramp;
use crate::signal::{Frame, NYQUIST, SILENT, fft, samples};

/// Samples within which one response is looked for in a neighbour's.
const NEIGHBOURLY: f64 = 24.0;

/// In Hz: the top of the band in which fine timing tells direction.
const TIMED: f64 = 1500.0;

/// Long enough that nothing which is shifted or correlated wraps round.
fn padded(taps: usize) -> usize {
    2 * taps.next_power_of_two().max(512)
}

fn later(half: &[Frame], samples: f64) -> impl Iterator<Item = Frame> {
    let turn = -PI * samples / (half.len() - 1) as f64;
    half.iter()
        .enumerate()
        .map(move |(bin, value)| value * Frame::cis((turn * bin as f64 % (2.0 * PI)) as f32))
}

/// The first `taps` frames of the response whose ears have these spectra.
fn joined(ears: [Vec<Frame>; 2], taps: usize) -> Vec<Frame> {
    let [left, right] = ears.map(|half| fft::real_samples(&half, 2 * (half.len() - 1)));
    left.into_iter().zip(right).take(taps).map(|(left, right)| Frame::new(left, right)).collect()
}

/// Each ear delayed by its number of samples.
pub(super) fn delayed(response: &[Frame], delays: [f64; 2], taps: usize) -> Vec<Frame> {
    let ears = fft::halves(response, padded(taps));
    joined([0, 1].map(|ear| later(&ears[ear], delays[ear]).collect()), taps)
}

/// Silent from so many seconds after its peak. It fades over the last third of them.
pub(super) fn windowed(response: &[Frame], seconds: f64) -> Vec<Frame> {
    let peak = (0..response.len()).max_by(|&a, &b| response[a].norm_sqr().total_cmp(&response[b].norm_sqr()));
    let length = samples(seconds) as f64;
    let end = peak.unwrap_or_default() as f64 + length;
    response.iter().enumerate().map(|(tap, frame)| frame * ramp(end - tap as f64, length / 3.0)).collect()
}

/// The minimum-phase spectrum whose log magnitude is the first `terms` of this one's cosine series.
fn minimum_phase(half: &[Frame], terms: usize) -> Vec<Frame> {
    let (length, floor) =
        (2 * (half.len() - 1), 1e-5 * half.iter().map(|bin| bin.norm()).fold(1e-20, f32::max));
    let levels: Vec<_> = half.iter().map(|bin| Frame::from(bin.norm().max(floor).ln())).collect();
    let cepstrum = fft::real_samples(&levels, length).into_iter().take(terms.min(length / 2));
    let causal: Vec<_> =
        cepstrum.enumerate().map(|(n, term)| Frame::from(if n == 0 { term } else { 2.0 * term })).collect();
    fft::spectrum(&causal, length)[..half.len()].iter().map(|bin| bin.exp()).collect()
}

/// Kulkarni & Colburn's (1998) smoothing. Each ear keeps its overall delay, as it is in the band in which
/// time differences are heard, and the pair keeps its polarity.
pub(super) fn smoothed(response: &[Frame], terms: usize) -> Vec<Frame> {
    let ears = fft::halves(response, padded(response.len()));
    let (timed, prompt) = (TIMED / NYQUIST, ears.each_ref().map(|half| minimum_phase(half, usize::MAX)));
    let fit = |sign: f32| {
        let lag = |ear: usize| {
            let mut low: Vec<_> = ears[ear].iter().map(|bin| bin * sign).collect();
            low[(timed * ears[ear].len() as f64) as usize..].fill(SILENT);
            best_lag(&prompt[ear], &low, response.len() as f64)
        };
        let [left, right] = [0, 1].map(lag);
        (left.1 + right.1, [left.0, right.0], sign)
    };
    let (upright, inverted) = (fit(1.0), fit(-1.0));
    let (_, delays, sign) = if upright.0 >= inverted.0 { upright } else { inverted };
    let ear =
        |ear: usize| later(&minimum_phase(&ears[ear], terms), delays[ear]).map(|bin| bin * sign).collect();
    joined([0, 1].map(ear), response.len())
}

/// The weighted mean of responses, each ear's moved first to their mean delay, so that none cancels another.
pub(super) fn blended(responses: &[(&[Frame], f64)]) -> Vec<Frame> {
    let taps = responses[0].0.len();
    let spectra: Vec<_> = responses.iter().map(|(response, _)| fft::halves(response, padded(taps))).collect();
    let ear = |ear: usize| {
        let lags: Vec<_> =
            spectra.iter().map(|other| best_lag(&spectra[0][ear], &other[ear], NEIGHBOURLY).0).collect();
        let mean: f64 = lags.iter().zip(responses).map(|(lag, (_, weight))| lag * weight).sum();
        let mut sum = vec![SILENT; spectra[0][ear].len()];
        for ((spectrum, lag), (_, weight)) in spectra.iter().zip(lags).zip(responses) {
            sum.iter_mut()
                .zip(later(&spectrum[ear], mean - lag))
                .for_each(|(sum, bin)| *sum += bin * *weight as f32);
        }
        sum
    };
    joined([0, 1].map(ear), taps)
}
