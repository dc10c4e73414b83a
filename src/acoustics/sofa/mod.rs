//! Responses of a head, alone or in a room, from a SOFA file (AES69).

mod geometry;

use std::collections::HashSet;

use hdf5_reader::Hdf5File;
use ndarray::{ArrayD, Axis, Ix4};
use num_integer::gcd;

use super::ears::Measured;
use super::{Direction, REFERENCE_DISTANCE, head_response};
use crate::error::{Error, Result, ensure};
use crate::signal::file::{self, Decoded};
use crate::signal::{Audio, Frame, RATE, SILENT};

const MOST_DIRECTIONS: usize = u16::MAX as usize;
/// In seconds.
const LONGEST: f64 = 10.0;
const MOST_NUMBERS: u64 = 50_000_000;

fn numbers(file: &Hdf5File, name: &str) -> Result<ArrayD<f64>> {
    let unreadable = |cause| Error::new(format!("its `{name}` cannot be read ({cause})"));
    let dataset = file.dataset(name).map_err(unreadable)?;
    ensure!(
        dataset.num_elements().map_err(unreadable)? <= MOST_NUMBERS,
        "its `{name}` has more than {MOST_NUMBERS} numbers"
    );
    let numbers = dataset
        .read_array::<f64>()
        .or_else(|_| Ok(dataset.read_array::<f32>()?.mapv(f64::from)))
        .or_else(|_: hdf5_reader::error::Error| Ok(dataset.read_array::<i32>()?.mapv(f64::from)))
        .or_else(|_: hdf5_reader::error::Error| Ok(dataset.read_array::<i64>()?.mapv(|own| own as f64)))
        .map_err(unreadable)?;
    ensure!(
        numbers.iter().all(|number| number.is_finite()),
        "its `{name}` holds numbers that are not finite"
    );
    Ok(numbers)
}

pub(super) fn read(bytes: &[u8], mirrored: bool) -> Result<Measured> {
    let file = Hdf5File::from_bytes(bytes)
        .map_err(|cause| Error::new(format!("this is not a SOFA file ({cause})")))?;
    ensure!(
        file.dataset("Data.IR").is_ok(),
        "it holds no impulse responses",
        hint = "convert a file of transfer functions or filter sections to SimpleFreeFieldHRIR"
    );
    let mut samples = numbers(&file, "Data.IR")?;
    let emitters = if samples.ndim() == 4 { geometry::emitters(&file)? } else { Vec::new() };
    // By measurement, ear, emitter and time, which one convention has the other way round.
    if samples.ndim() == 3 {
        samples.insert_axis_inplace(Axis(2));
    } else if samples.ndim() == 4 && samples.shape()[2] != emitters.len() {
        samples.swap_axes(2, 3);
    }
    let samples = samples
        .into_dimensionality::<Ix4>()
        .map_err(|_| Error::new("its `Data.IR` is not by measurement, ear and time"))?;
    let ((measurements, ears, speakers, taps), rate) = (samples.dim(), numbers(&file, "Data.SamplingRate")?);
    let (count, rate) = (measurements * speakers, rate.first().map_or(0, |rate| rate.round() as u32));
    ensure!(ears == 2, "it has {ears} receivers, and a head has two");
    file::admit_rate(rate)?;
    let longest = LONGEST * f64::from(rate);
    ensure!(
        (1..=MOST_DIRECTIONS).contains(&count) && (1..=longest as usize).contains(&taps),
        "it has {count} responses of {taps} samples, and the limit is {MOST_DIRECTIONS} of {LONGEST} s"
    );
    let places = geometry::places(&file, measurements, &emitters)?;
    ensure!(places.len() == count, "it has {count} responses, and {} source positions", places.len());

    let delays = if file.dataset("Data.Delay").is_ok() {
        numbers(&file, "Data.Delay")?.into_iter().collect()
    } else {
        vec![0.0; 2]
    };
    let (least, most) = delays
        .iter()
        .fold((0.0, 0.0), |(least, most): (f64, f64), delay| (least.min(*delay), most.max(*delay)));
    ensure!(
        [2, 2 * speakers, 2 * count].contains(&delays.len()),
        "its `Data.Delay` does not give each ear a delay"
    );
    ensure!(
        (most - least) * count as f64 <= MOST_NUMBERS as f64 && most - least <= longest,
        "its `Data.Delay` of {most} samples is too long"
    );
    let response = |index: usize| {
        let (measurement, speaker) = (index / speakers, index % speakers);
        let frame = |time| {
            Frame::new(
                samples[[measurement, 0, speaker, time]] as f32,
                samples[[measurement, 1, speaker, time]] as f32,
            )
        };
        let delay = |ear: usize| {
            if delays.len() == 2 {
                delays[ear]
            } else {
                delays[((2 * measurement + ear) * speakers + speaker) % delays.len()]
            }
        };
        let frames: Vec<_> = (0..taps).map(frame).collect();
        if most > least {
            head_response::delayed(
                &frames,
                [0, 1].map(|ear| delay(ear) - least),
                taps + (most - least).ceil() as usize,
            )
        } else {
            frames
        }
    };
    // A direction that was measured at several distances keeps the one that is nearest to the usual.
    let (mut kept, mut seen): (Vec<_>, _) = ((0..count).collect(), HashSet::new());
    kept.sort_by_key(|&index| (1e3 * (places[index].distance - REFERENCE_DISTANCE).abs()) as i64);
    kept.retain(|&index| {
        seen.insert(places[index].direction.vector().map(|part| (1e4 * part).round() as i32))
    });
    kept.sort();
    let vector = |&index: &usize| {
        let Direction { azimuth, elevation } = places[index].direction;
        Direction::new(if mirrored { -azimuth } else { azimuth }, elevation).vector()
    };
    let measured = Measured {
        vectors: kept.iter().map(vector).collect(),
        responses: resampled(kept.into_iter().map(response).collect(), rate)?,
    };
    ensure!(
        measured.responses.iter().flatten().any(|frame| *frame != SILENT),
        "its responses are all silent"
    );
    ensure!(
        handedness(&measured) > -0.1,
        "the ears are mirrored: a sound on the left is louder or earlier in the right ear",
        hint = if mirrored {
            "leave out `mirrored`"
        } else {
            "to flip its azimuths, read it with `sofa(\"FILE\", mirrored: true)`; on the command line \
             that is --set 'NAME=sofa(\"FILE\", mirrored: true)'"
        }
    );
    Ok(measured)
}

/// Above zero if the direct sound is louder and earlier at the ear that faces its source. Each cue gives at
/// most 1.
fn handedness(Measured { vectors, responses }: &Measured) -> f64 {
    let favour = |(vector, response): (&[f64; 3], &Vec<Frame>)| {
        let [(left_onset, left), (right_onset, right)] = [|frame: &Frame| frame.re, |frame: &Frame| frame.im]
            .map(|ear| {
                let powers = response.iter().map(|frame| f64::from(ear(frame)).powi(2));
                let peak = powers.clone().fold(0.0, f64::max);
                let onset = powers.clone().position(|power| power >= peak / 16.0).unwrap_or(0);
                (onset as f64, powers.skip(onset).take(crate::signal::samples(0.0025) as usize).sum::<f64>())
            });
        let lead = (right_onset - left_onset) / (700e-6 * f64::from(RATE));
        vector[1] * ((left - right) / (left + right).max(f64::MIN_POSITIVE) + lead.clamp(-1.0, 1.0))
    };
    vectors.iter().zip(responses).map(favour).sum::<f64>()
        / vectors.iter().map(|vector| vector[1].abs()).sum::<f64>().max(0.1)
}

/// The responses at the rendering rate, with their gains unchanged.
fn resampled(responses: Vec<Vec<Frame>>, rate: u32) -> Result<Vec<Vec<Frame>>> {
    if rate == RATE {
        return Ok(responses);
    }
    // They go through in a row, a whole number of samples apart at both rates.
    let (taps, ratio) = (responses[0].len(), f64::from(RATE) / f64::from(rate));
    let stride = (2 * taps + 64).next_multiple_of((rate / gcd(rate, RATE)) as usize);
    ensure!(
        (stride * responses.len()) as f64 * ratio.max(1.0) <= 2.0 * MOST_NUMBERS as f64,
        "it has too many responses to resample from {rate} Hz"
    );
    let frames = responses
        .into_iter()
        .flat_map(|response| response.into_iter().chain(std::iter::repeat(SILENT)).take(stride));
    let frames = file::resample(Decoded { audio: Audio { rate, frames: frames.collect() }, channels: 2 });
    let cut = |row: &[Frame]| {
        row[..(taps as f64 * ratio).ceil() as usize].iter().map(|frame| frame / ratio as f32).collect()
    };
    Ok(frames.chunks((stride as f64 * ratio).round() as usize).map(cut).collect())
}
