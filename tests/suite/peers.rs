//! Statistics beside SciPy, and classical listeners beside pyroomacoustics. `tools/peer_values.py`
//! records their answers.

use locx::acoustics::Direction;
use locx::lang::value::Value;
use locx::listener::{Classical, Covariances, Method};
use locx::signal::Frame;
use serde_json::Map;

use crate::support::*;

fn recorded(part: &str) -> Map<String, serde_json::Value> {
    let all: serde_json::Value = serde_json::from_str(include_str!("peer_values.json")).unwrap();
    all[part].as_object().unwrap().clone()
}

#[test]
fn statistics_and_fits_agree_with_scipy() {
    for (expression, wanted) in recorded("statistics") {
        let wanted = wanted.as_f64().unwrap();
        assert_near(&expression, wanted, 1e-5 * wanted.abs());
    }
}

/// The scene of `tools/peer_values.py`.
fn scene(lag: i64) -> Vec<Frame> {
    const LENGTH: i64 = 8192;
    let [source, left, right] = [1u32, 2, 3].map(|mut state| {
        let mut next = || {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (f64::from(state) / 2f64.powi(32) - 0.5) as f32
        };
        (0..LENGTH).map(|_| next()).collect::<Vec<_>>()
    });
    let at = |n: i64| source[n.rem_euclid(LENGTH) as usize] + source[(n - 1).rem_euclid(LENGTH) as usize];
    let frame = |n: i64| {
        let hiss = Frame::new(left[n as usize], right[n as usize]);
        Frame::new(at(n - lag) + 0.4 * at(n - 50), at(n) + 0.4 * at(n - 61)) + 0.3 * hiss
    };
    (0..LENGTH).map(frame).collect()
}

#[test]
fn classical_listeners_score_every_azimuth_as_pyroomacoustics_does() {
    let head: Vec<_> = (-18..=18).map(|step| Direction::new(5.0 * f64::from(step), 0.0)).collect();
    for (lag, methods) in recorded("spectra") {
        let heard = Covariances::of(&scene(lag.parse().unwrap()));
        for (name, theirs) in methods.as_object().unwrap() {
            let Value::Method(Method::Microphones(method)) =
                value(&format!("two_microphones(\"{name}\", 26 cm)"))
            else {
                panic!()
            };
            let ours = Classical::new(method, head.clone().into()).unwrap().hear(&heard);
            let gaps = ours.iter().zip(theirs.as_array().unwrap());
            let gap = gaps.map(|(ours, theirs)| (f64::from(*ours) - theirs.as_f64().unwrap()).abs());
            let widest = gap.fold(0.0, f64::max);
            assert!(widest < 0.01, "{name} at a lag of {lag}: {widest}\n{ours:?}\n{theirs}");
        }
    }
}

#[test]
fn classical_listeners_find_a_source_through_bare_microphones() {
    let script = "use std.classical
        experiment e {
          vary listener in [srp_phat, music, tops]
          vary source in [-60, 0, 25] deg
          play noise(200 ms) |> at(source) |> render(ears: microphones(26 cm))
          ask heard = azimuth()
          table worst = max(abs(heard - source))
        }";
    let outcome = study(script, |study| study.run(false)).remove(0);
    assert_eq!(rows(&outcome, "worst"), ["srp_phat = 0 deg", "music = 0 deg", "tops = 0 deg"]);
}
