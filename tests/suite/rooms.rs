//! Rooms and ears, held to physics.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use locx::acoustics::{Direction, Ears, Material, Place, Placement, Room, SPEED_OF_SOUND, Shoebox};
use locx::signal::{Frame, RATE, energy};

use crate::support::*;

fn shoebox(size: [f64; 3], absorption: [f64; 6], head: [f64; 3]) -> Shoebox {
    Shoebox { size, surfaces: [Material(absorption); 6], head, heading: 0.0, tail: 0.05, jitter: false }
}

fn response(room: Option<Shoebox>, azimuth: f64, elevation: f64) -> Vec<Frame> {
    let room = room.map_or(Room::FreeField, |room| Room::shoebox(room).unwrap());
    Placement::new(
        Arc::new(room),
        Ears::kemar(),
        Place { direction: Direction::new(azimuth, elevation), distance: 1.4 },
    )
    .unwrap()
    .response()
}

fn swapped(frames: &[Frame]) -> Vec<Frame> {
    frames.iter().map(|frame| Frame::new(frame.im, frame.re)).collect()
}

#[test]
fn the_itd_is_that_of_a_sphere_and_favours_the_near_ear() {
    for azimuth in (-90..=90).step_by(15).map(f64::from) {
        let [left, right] = ears(&response(None, azimuth, 0.0));
        let itd = (transfer(&right, 400.0) / transfer(&left, 400.0)).arg() / (TAU * 400.0);
        // Kuhn (1977): 3a·sin θ / c at low frequencies. KEMAR is a sphere only to within about 10 %.
        let sphere = 3.0 * 0.0875 * azimuth.to_radians().sin() / SPEED_OF_SOUND;
        assert!((itd - sphere).abs() <= 0.12 * sphere.abs() + 1e-6, "{azimuth} deg: {itd} s, not {sphere} s");
        let ild = decibels(dot(&right, &right) / dot(&left, &left));
        assert!(
            if azimuth == 0.0 { ild.abs() < 0.01 } else { ild * azimuth.signum() > 3.0 },
            "{azimuth} deg: {ild} dB"
        );
    }
}

#[test]
fn no_heading_changes_the_direct_sound() {
    let open = Shoebox { tail: 0.03, ..shoebox([9.0, 7.0, 5.0], [1.0; 6], [4.0, 3.0, 2.0]) };
    // At 60 deg up, every other azimuth lies midway between two measurements.
    for elevation in [0.0, 60.0] {
        for azimuth in (0..360).step_by(5).map(f64::from) {
            let free = response(None, azimuth, elevation);
            for heading in (-180..180).step_by(5).map(f64::from) {
                let turned = response(Some(Shoebox { heading, ..open.clone() }), azimuth, elevation);
                assert!(
                    mismatch(&free, &turned) < -80.0,
                    "heading {heading}, azimuth {azimuth}, elevation {elevation}"
                );
            }
        }
    }
}

#[test]
fn turning_the_room_with_the_head_changes_nothing() {
    let [a, b, c, d, floor, ceiling] =
        [0.1, 0.3, 0.5, 0.7, 0.2, 0.6].map(|absorption| Material([absorption; 6]));
    let room = Shoebox {
        surfaces: [a, b, c, d, floor, ceiling],
        ..shoebox([6.1, 4.3, 2.9], [0.0; 6], [2.3, 1.9, 1.3])
    };
    // A quarter turn to the left takes (x, y) to (Y - y, x).
    let turned = Shoebox {
        size: [4.3, 6.1, 2.9],
        surfaces: [d, c, a, b, floor, ceiling],
        head: [4.3 - 1.9, 2.3, 1.3],
        ..room.clone()
    };
    for heading in (-180..180).step_by(37).map(f64::from) {
        for azimuth in (0..360).step_by(45).map(f64::from) {
            let before = response(Some(Shoebox { heading, ..room.clone() }), azimuth, 10.0);
            let after = response(Some(Shoebox { heading: heading - 90.0, ..turned.clone() }), azimuth, 10.0);
            assert!(mismatch(&before, &after) < -80.0, "heading {heading}, azimuth {azimuth}");
        }
    }
}

#[test]
fn mirroring_a_scene_swaps_the_ears() {
    let room = shoebox([6.1, 4.3, 2.9], [0.1, 0.2, 0.3, 0.4, 0.5, 0.6], [2.3, 1.7, 1.3]);
    let mirrored = Shoebox { head: [2.3, 4.3 - 1.7, 1.3], ..room.clone() };
    for (azimuth, elevation) in [(35.0, 0.0), (-100.0, 20.0), (165.0, 30.0), (5.0, 60.0)] {
        let (one, other) = (
            response(Some(room.clone()), azimuth, elevation),
            response(Some(mirrored.clone()), -azimuth, elevation),
        );
        assert!(mismatch(&one, &swapped(&other)) < -80.0, "{azimuth}, {elevation}");
    }
}

#[test]
fn one_wall_adds_one_echo_from_its_mirror_image() {
    let mut room = shoebox([10.0, 10.0, 10.0], [1.0; 6], [5.0, 3.0, 5.0]);
    room.surfaces[2] = Material([0.36; 6]);
    // The wall at y = 0 is 3 m to the right, so a source 1.4 m to the left has its image 7.4 m to the right.
    let echo = sound("click() |> at(90 deg, distance: 7.4 m) |> render |> gain(20 dB * ln(0.8) / ln(10))");
    let direct = sound("click() |> at(-90 deg) |> render");
    let scale = (energy(&direct) / energy(&response(None, -90.0, 0.0))).sqrt() as f32;
    let expected: Vec<Frame> = echo
        .iter()
        .enumerate()
        .map(|(n, echo)| (echo + direct.get(n).copied().unwrap_or_default()) / scale)
        .collect();
    assert!(mismatch(&expected, &response(Some(room), -90.0, 0.0)) < -60.0);
}

#[test]
fn sound_weakens_and_lags_with_distance() {
    let [near, far] = [1.4, 2.8].map(|distance| {
        ears(&sound(&format!("click() |> at(0 deg, distance: {distance} m) |> render")))[0].clone()
    });
    let ratio = transfer(&far, 200.0) / transfer(&near, 200.0);
    assert!((ratio.norm() - 0.5).abs() < 0.002, "{ratio}");
    assert!(((-ratio.arg()).rem_euclid(TAU) / (TAU * 200.0) - 1.4 / SPEED_OF_SOUND).abs() < 1e-6, "{ratio}");
}

/// The decay of a box with mirror-like walls: each ray loses energy at its own rate of bounces.
fn ray_decay(size: [f64; 3], absorption: f64, samples: usize) -> Vec<f64> {
    let rays: Vec<f64> = (0..400)
        .map(|ray| {
            let (z, turn) = ((f64::from(ray / 20) + 0.5) / 20.0, (f64::from(ray % 20) + 0.5) * PI / 40.0);
            let across = (1.0 - z * z).sqrt();
            SPEED_OF_SOUND * (across * turn.cos() / size[0] + across * turn.sin() / size[1] + z / size[2])
        })
        .collect();
    let pressure = |n: usize| {
        rays.iter().map(|rate| (1.0 - absorption).powf(rate * n as f64 / f64::from(RATE))).sum::<f64>().sqrt()
    };
    decay(&(0..samples).map(pressure).collect::<Vec<_>>())
}

/// Seconds to fall by 60 dB, judged from the fall between -10 and -30 dB.
fn reverberation_time(curve: &[f64]) -> f64 {
    let [early, late] = [-10.0, -30.0].map(|level| curve.iter().position(|&now| now < level).unwrap() as f64);
    3.0 * (late - early) / f64::from(RATE)
}

#[test]
fn each_band_decays_at_the_rate_that_its_absorption_sets() {
    let (size, absorption) = ([7.1, 5.3, 4.2], [0.5, 0.5, 0.5, 0.2, 0.2, 0.35]);
    let frames = response(
        Some(Shoebox { tail: 0.7, jitter: true, ..shoebox(size, absorption, [3.2, 2.1, 1.6]) }),
        30.0,
        0.0,
    );
    for (centre, absorption) in [(330.0, 0.5), (1414.0, 0.2), (8000.0, 0.35)] {
        let measured = ears(&shaped(&frames, octave(centre))).map(|ear| reverberation_time(&decay(&ear)));
        let (measured, predicted) = (
            (measured[0] + measured[1]) / 2.0,
            reverberation_time(&ray_decay(size, absorption, frames.len())),
        );
        // One position in one room is a sample, in which a narrow band scatters by about a tenth.
        assert!((measured / predicted - 1.0).abs() < 0.15, "{centre} Hz: {measured} s, not {predicted} s");
    }
}

#[test]
fn jitter_keeps_the_energy_and_the_early_echoes() {
    let room = Shoebox { tail: 0.2, ..shoebox([6.1, 4.3, 2.9], [0.2; 6], [2.3, 1.9, 1.3]) };
    let [exact, jittered] =
        [false, true].map(|jitter| response(Some(Shoebox { jitter, ..room.clone() }), 30.0, 0.0));
    assert!(mismatch(&exact[..900], &jittered[..900]) < -60.0);
    assert!(mismatch(&exact[4410..], &jittered[4410..]) > -3.0);
    for centre in [2e3, 8e3] {
        let [exact, jittered] =
            [&exact, &jittered].map(|frames| energy(&shaped(frames, octave(centre))[4410..]));
        assert!(decibels(jittered / exact).abs() < 1.0, "{centre} Hz: {} dB", decibels(jittered / exact));
    }
}
