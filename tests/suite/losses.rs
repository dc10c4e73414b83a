//! Each head's loss has the slopes that it claims, and its map means what it says.

use locx::acoustics::Direction;
use locx::key::Key;
use locx::listener::{Chart, Map, Meaning, Output, Teacher, Truth};
use rand::RngExt;

fn grid(step: usize, elevations: std::ops::RangeInclusive<i32>) -> Vec<Direction> {
    let ring = |up: i32| (0..360).step_by(step).map(move |round| Direction::new(f64::from(round), up.into()));
    elevations.step_by(step).flat_map(ring).collect()
}

fn at(places: &[(f64, f64)]) -> Truth {
    Truth::Sources(places.iter().map(|&(azimuth, elevation)| Direction::new(azimuth, elevation)).collect())
}

#[test]
fn slopes_agree_with_finite_differences() {
    let (directions, several) =
        (grid(30, 0..=30), vec![at(&[(30.0, 0.0), (-100.0, 30.0)]), at(&[(175.0, 10.0)])]);
    let views = [(0, 0.0), (0, 10.0), (0, 40.0), (1, 175.0), (1, -175.0)];
    for (output, truths) in [
        (Output::Classes, vec![at(&[(40.0, 10.0)]), at(&[(180.0, 0.0)])]),
        (Output::Sigmoids, several.clone()),
        (Output::Mixture { components: 3 }, several),
        (
            Output::Embedding { size: 4, views: 5, near: 10.0 },
            views.map(|(scene, heading)| Truth::View { scene, heading }).into(),
        ),
    ] {
        let (teacher, mut generator) = (Teacher::new(output, &directions, 15.0), Key::new(1).generator());
        let count = truths.len() * output.width(directions.len());
        let outputs: Vec<f32> = (0..count).map(|_| generator.random_range(-3.0..4.0)).collect();
        for (index, slope) in teacher.judge(&outputs, &truths).1.into_iter().enumerate() {
            let [above, below] = [0.01, -0.01].map(|nudge| {
                let mut nudged = outputs.clone();
                nudged[index] += nudge;
                teacher.judge(&nudged, &truths).0
            });
            let measured = (above - below) / 0.02;
            assert!(
                (slope - measured).abs() < 1e-3 + 0.01 * slope.abs(),
                "{output:?} {index}: {slope}, {measured}"
            );
        }
    }
}

#[test]
fn a_mixture_is_a_density_at_any_concentration() {
    let (output, directions) = (Output::Mixture { components: 1 }, grid(2, -90..=90));
    let teacher = Teacher::new(output, &directions, 0.0);
    for sharpness in [2.5, 3.1, 6.0, 50.0, 1e30] {
        let outputs = [0.0, -1.0, 1.0, 0.0, sharpness, sharpness];
        let total = output.map(&outputs, &directions).iter().sum::<f32>() * 2f32.to_radians().powi(2);
        assert!((total - 1.0).abs() < 1e-3, "{sharpness}: {total}");
        let [hit, miss] = [135.0, -45.0].map(|azimuth| teacher.judge(&outputs, &[at(&[(azimuth, 0.0)])]));
        assert!(
            hit.0 < miss.0
                && miss.0.is_finite()
                && miss.1.iter().chain(&hit.1).all(|slope| slope.is_finite())
        );
    }
}

#[test]
fn the_sources_of_a_map_are_its_peaks_with_their_shares_and_spreads() {
    let directions = grid(5, -40..=40);
    // A sharp component ahead on the right, and a broad one with twice its weight on the left.
    let outputs = [0.0, 1.0, 1.0, 0.0, 6.0, 6.0, 2f32.ln(), 0.0, -1.0, 0.0, 4.5, 4.5];
    let values = Output::Mixture { components: 2 }.map(&outputs, &directions);
    let sources =
        Map { chart: &Chart::new(&directions, Meaning::Density), values: &values }.sources(0.1).unwrap();
    let found: Vec<_> =
        sources.iter().map(|own| (own.direction.azimuth, (3.0 * own.share).round())).collect();
    assert_eq!(found, [(45.0, 1.0), (-90.0, 2.0)]);
    assert!(sources[0].spread < sources[1].spread);
}
