//! Comparisons with the outputs of the authors' own programs, within their stated tolerances.

use locx::ear::Cochlea;
use locx::signal::Frame;
use ndarray::{Array3, s};

use crate::support::*;

/// Their program drops the travel time exactly; ours is 179.216 samples. This makes that a whole number.
const CLICK: &str = "click() |> delay(180 / 44100 Hz - 1 s * 1.4 / 344.5)";

/// Ours and theirs, aligned on the direct sound and cut to the same length.
fn aligned(ours: &[Frame], theirs: &[Frame]) -> [Vec<Frame>; 2] {
    let likeness = |shift: &usize| {
        ours[*shift..].iter().zip(&theirs[..300]).map(|(a, b)| (a * b.conj()).re).sum::<f32>()
    };
    let shift = (0..400).max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap();
    [ours[shift..][..theirs.len()].to_vec(), theirs.to_vec()]
}

#[test]
fn a_uniform_room_has_the_reference_waveform() {
    let Some(path) = shared("reference/brir_uniform.wav") else { return };
    let room = "room([6.1, 4.3, 2.9] m, material(0.6), head: [2.3, 1.9, 1.3] m, heading: -170 deg, tail: \
        220 ms, jitter: false)";
    let ours = sound(&format!("{CLICK} |> at(-100 deg, 20 deg) |> render({room})"));
    let [ours, theirs] = aligned(&ours, &read_audio(&path).frames)
        .map(|frames| ears(&shaped(&frames, |hertz| f64::from(hertz < 16e3))));
    for (ours, theirs) in ours.iter().zip(&theirs) {
        let correlation = dot(ours, theirs) / (dot(ours, ours) * dot(theirs, theirs)).sqrt();
        println!("correlation {correlation:.5}");
        assert!(correlation > 0.99, "{correlation}");
    }
}

#[test]
fn an_office_has_the_reference_decay_curves() {
    let Some(path) = shared("reference/brir_office.wav") else { return };
    let room = "room([7.2, 5.9, 3.1] m, brick, carpet_on_foam, plaster_on_lath, head: [3.1, 2.4, 1.2] m, \
        tail: 220 ms, jitter: false)";
    let both =
        aligned(&sound(&format!("{CLICK} |> at(35 deg) |> render({room})")), &read_audio(&path).frames);
    for centre in [1e3, 2e3, 4e3, 8e3] {
        let [ours, theirs] =
            both.each_ref().map(|frames| ears(&shaped(frames, octave(centre))).map(|ear| decay(&ear)));
        // The last 10 ms are left out: there the curves plunge, as each file is cut off.
        let gaps = ours
            .iter()
            .zip(&theirs)
            .flat_map(|(ours, theirs)| ours.iter().zip(theirs).rev().skip(441).map(|(a, b)| (a - b).abs()));
        let widest = gaps.fold(0.0, f64::max);
        println!("{centre} Hz: {widest:.2} dB");
        assert!(widest < 1.0, "{centre} Hz: {widest} dB");
    }
}

#[test]
fn the_cochleagram_is_the_reference_one() {
    let Some(path) = shared("reference/cochleagram_input.wav") else { return };
    let expected: Array3<f32> =
        ndarray_npy::read_npy(path.with_file_name("cochleagram_expected.npy")).unwrap();
    let heard = value("cochlea()").get::<Cochlea>().unwrap().hear(&read_audio(&path));
    let expand = |activity: &f32| f64::from(*activity).powf(1.0 / 0.3);
    let (ours, theirs) =
        (heard.slice(s![.., 1000..3000, ..]).permuted_axes([2, 0, 1]).map(expand), expected.map(expand));
    let error = ((&ours - &theirs).pow2().sum() / theirs.pow2().sum()).sqrt();
    println!("relative error {:.3} %", 100.0 * error);
    assert!(error < 0.01, "{error}");
}
