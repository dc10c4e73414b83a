//! Head responses from a SOFA file (AES69).

use hdf5_reader::Hdf5File;
use ndarray::{ArrayD, Ix2, Ix3};
use num_integer::gcd;

use super::ears::Measured;
use super::{Direction, head_response};
use crate::error::{Error, Result, ensure};
use crate::signal::file::{self, Decoded};
use crate::signal::{Audio, Frame, RATE, SILENT};

const MOST_DIRECTIONS: usize = u16::MAX as usize;
const MOST_TAPS: usize = 4096;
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
    let misshapen = |_| Error::new("it does not hold a response and a position for each direction");
    let samples = numbers(&file, "Data.IR")?.into_dimensionality::<Ix3>().map_err(misshapen)?;
    let positions = numbers(&file, "SourcePosition")?.into_dimensionality::<Ix2>().map_err(misshapen)?;
    let (count, ears, taps) = samples.dim();
    ensure!(ears == 2, "it has {ears} receivers, and a head has two");
    ensure!(
        positions.dim() == (count, 3),
        "it has {count} responses, and {} source positions",
        positions.nrows()
    );
    ensure!(
        (1..=MOST_DIRECTIONS).contains(&count) && (1..=MOST_TAPS).contains(&taps),
        "it has {count} responses of {taps} samples, \
         and the limit for a head is {MOST_DIRECTIONS} of {MOST_TAPS}"
    );
    let kind =
        file.dataset("SourcePosition").and_then(|positions| positions.attribute("Type")?.read_string());
    let is_cartesian = kind.is_ok_and(|kind| kind.to_lowercase().starts_with("cartesian"));
    let vector = |row: ndarray::ArrayView1<f64>| {
        // SOFA counts azimuth to the left.
        let direction = if is_cartesian {
            Direction::along([row[0], row[1], row[2]])
        } else {
            Direction::new(-row[0], row[1])
        };
        Direction::new(if mirrored { -direction.azimuth } else { direction.azimuth }, direction.elevation)
            .vector()
    };
    let response = |pair: ndarray::ArrayView2<f64>| {
        pair.columns().into_iter().map(|ears| Frame::new(ears[0] as f32, ears[1] as f32)).collect()
    };
    let mut responses: Vec<Vec<Frame>> = samples.outer_iter().map(response).collect();

    let delays = if file.dataset("Data.Delay").is_ok() {
        numbers(&file, "Data.Delay")?.into_iter().collect()
    } else {
        vec![0.0; 2]
    };
    let longest = delays.iter().fold(0.0, |longest: f64, delay| longest.max(*delay));
    ensure!(
        [2, 2 * count].contains(&delays.len())
            && delays.iter().all(|delay| (0.0..=MOST_TAPS as f64).contains(delay)),
        "its `Data.Delay` does not give each ear a delay from 0 to {MOST_TAPS} samples"
    );
    for (response, delays) in
        responses.iter_mut().zip(delays.as_chunks().0.iter().cycle()).filter(|_| longest > 0.0)
    {
        *response = head_response::delayed(response, *delays, taps + longest.ceil() as usize);
    }
    let rate = numbers(&file, "Data.SamplingRate")?.first().map_or(0, |rate| rate.round() as u32);
    let measured = Measured {
        vectors: positions.outer_iter().map(vector).collect(),
        responses: resampled(responses, rate)?,
    };
    ensure!(
        shadow(&measured) > -0.1,
        "the ears are mirrored: a sound on the left is louder in the right ear",
        hint = if mirrored {
            "leave out `mirrored`"
        } else {
            "if the file counts azimuth to the right, read it with `sofa(file, mirrored: true)`"
        }
    );
    Ok(measured)
}

/// From -1 to 1: how much the ear that faces a source is favoured.
fn shadow(Measured { vectors, responses }: &Measured) -> f64 {
    let favour = |(vector, response): (&[f64; 3], &Vec<Frame>)| {
        let [left, right] = [|frame: &Frame| frame.re, |frame: &Frame| frame.im]
            .map(|ear| response.iter().map(|frame| ear(frame).powi(2)).sum::<f32>());
        vector[1] * f64::from((left - right) / (left + right).max(f32::MIN_POSITIVE))
    };
    vectors.iter().zip(responses).map(favour).sum::<f64>()
        / vectors.iter().map(|vector| vector[1].abs()).sum::<f64>().max(0.1)
}

/// The responses at the rendering rate, with their gains unchanged.
fn resampled(responses: Vec<Vec<Frame>>, rate: u32) -> Result<Vec<Vec<Frame>>> {
    file::admit_rate(rate)?;
    if rate == RATE {
        return Ok(responses);
    }
    // They go through in a row, a whole number of samples apart at both rates.
    let (taps, ratio) = (responses[0].len(), f64::from(RATE) / f64::from(rate));
    let stride = (2 * taps + 64).next_multiple_of((rate / gcd(rate, RATE)) as usize);
    ensure!(
        (stride * responses.len()) as u64 <= MOST_NUMBERS,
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
