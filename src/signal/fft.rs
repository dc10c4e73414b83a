//! Fourier transforms from one shared planner, and convolution.

use std::cell::RefCell;
use std::sync::{Arc, LazyLock, Mutex};

use rustfft::{Fft, FftDirection, FftPlanner};

use super::{Frame, SILENT};

static PLANNER: LazyLock<Mutex<FftPlanner<f32>>> = LazyLock::new(|| Mutex::new(FftPlanner::new()));

thread_local! {
    static SCRATCH: RefCell<Vec<Frame>> = const { RefCell::new(Vec::new()) };
}

/// A transform of one length. The inverse leaves out the division by that length.
pub struct Plan(Arc<dyn Fft<f32>>);

impl Plan {
    /// The forward transform and the inverse.
    pub fn both(length: usize) -> [Self; 2] {
        [FftDirection::Forward, FftDirection::Inverse].map(|direction| Self::new(length, direction))
    }

    fn new(length: usize, direction: FftDirection) -> Self {
        Self(PLANNER.lock().expect("planning does not panic").plan_fft(length, direction))
    }

    pub fn apply(&self, data: &mut [Frame]) {
        SCRATCH.with_borrow_mut(|scratch| {
            scratch.resize(scratch.len().max(self.0.get_inplace_scratch_len()), SILENT);
            self.0.process_with_scratch(data, scratch);
        });
    }
}

pub fn forward(frames: &mut [Frame]) {
    Plan::new(frames.len(), FftDirection::Forward).apply(frames);
}

pub fn inverse(bins: &mut [Frame]) {
    Plan::new(bins.len(), FftDirection::Inverse).apply(bins);
}

/// The shortest quick length of at least `least`. There are few of them, so plans are reused.
pub fn quick_length(least: usize) -> usize {
    [1, 3, 5, 9, 15, 27]
        .into_iter()
        .map(|odd| odd * least.div_ceil(odd).next_power_of_two())
        .fold(usize::MAX, usize::min)
}

/// The spectrum of `frames`, padded with silence to `length`.
pub fn spectrum(frames: &[Frame], length: usize) -> Vec<Frame> {
    let mut bins = Vec::with_capacity(length);
    bins.extend_from_slice(frames);
    bins.resize(length, SILENT);
    forward(&mut bins);
    bins
}

/// The spectra of the left and the right channel, from zero up to the Nyquist frequency.
pub fn halves(frames: &[Frame], length: usize) -> [Vec<Frame>; 2] {
    let bins = spectrum(frames, length);
    let pairs = (0..=length / 2).map(|bin| (bins[bin], bins[(length - bin) % length].conj()));
    [
        pairs.clone().map(|(a, b)| (a + b) / 2.0).collect(),
        pairs.map(|(a, b)| (a - b) * Frame::new(0.0, -0.5)).collect(),
    ]
}

/// The `length` real samples that have this spectrum. Bins that it lacks are silent.
pub fn real_samples(half: &[Frame], length: usize) -> Vec<f32> {
    let mut bins = vec![SILENT; length];
    for (index, (bin, &value)) in bins.iter_mut().zip(half).enumerate() {
        *bin = value * if index == 0 || 2 * index == length { 1.0 } else { 2.0 } / length as f32;
    }
    inverse(&mut bins);
    bins.iter().map(|sample| sample.re).collect()
}

/// The spectra of both channels in each Hann window of this length, half a window apart.
/// The sound is padded to fill the last one.
pub fn short_time(frames: &[Frame], length: usize) -> impl Iterator<Item = [Vec<Frame>; 2]> {
    let hann: Vec<_> =
        (0..length).map(|n| (std::f32::consts::PI * n as f32 / length as f32).sin().powi(2)).collect();
    (0..frames.len().saturating_sub(length / 2).max(1)).step_by(length / 2).map(move |start| {
        halves(
            &frames[start..].iter().zip(&hann).map(|(frame, gain)| frame * gain).collect::<Vec<_>>(),
            length,
        )
    })
}

/// Convolves the left channel of `sound` with both channels of `response`, and adds the result,
/// from its sample `skip` onwards, to `out`.
pub fn convolve(sound: &[Frame], response: &[Frame], skip: usize, out: &mut [Frame]) {
    let whole = sound.len() + response.len() - 1;
    let end = whole.min(skip + out.len());
    // What wraps round may land on the samples that are skipped.
    let length = quick_length(end.max(whole.saturating_sub(skip)).max(sound.len()).max(response.len()));
    let scale = 1.0 / length as f32;
    let mono: Vec<Frame> = sound.iter().map(|frame| Frame::new(frame.re * scale, 0.0)).collect();
    let mut bins = spectrum(&mono, length);
    bins.iter_mut().zip(spectrum(response, length)).for_each(|(bin, gain)| *bin *= gain);
    inverse(&mut bins);
    out.iter_mut().zip(&bins[skip.min(end)..end]).for_each(|(out, frame)| *out += frame);
}

/// A sound with the phase of all that lies within a band advanced by `angle` radians. Its end wraps round to
/// its start.
pub fn shifted(frames: &[Frame], angle: f64, (low, high): (f64, f64)) -> Vec<Frame> {
    let length = quick_length(frames.len());
    let mut bins = spectrum(frames, length);
    for (index, bin) in bins.iter_mut().enumerate() {
        let hertz = index.min(length - index) as f64 * f64::from(super::RATE) / length as f64;
        let turn = Frame::cis(if (low..=high).contains(&hertz) { angle as f32 } else { 0.0 });
        // The two ends of the spectrum have no phase, only a sign.
        let turn = if (2 * index).is_multiple_of(length) {
            turn.re.into()
        } else if 2 * index < length {
            turn
        } else {
            turn.conj()
        };
        *bin *= turn / length as f32;
    }
    inverse(&mut bins);
    bins.truncate(frames.len());
    bins
}
