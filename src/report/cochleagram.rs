//! A cochleagram as a NumPy file and as a picture.

use ndarray::{Axis, s};
use ndarray_npy::WriteNpyExt;
use serde_json::json;

use crate::ear::{Cochlea, Cochleagram, NERVE_RATE};
use crate::quantity::Dimension;

/// As `[ear, channel, time]`.
pub fn npy(cochleagram: &Cochleagram) -> Vec<u8> {
    let mut bytes = Vec::new();
    cochleagram
        .view()
        .permuted_axes([2, 0, 1])
        .as_standard_layout()
        .write_npy(&mut bytes)
        .expect("memory can be written");
    bytes
}

/// It has at most `columns`, each of which shows the largest activity in its stretch of time.
pub fn svg(cochleagram: &Cochleagram, cochlea: &Cochlea, title: &str, columns: usize) -> String {
    let (channels, samples, _) = cochleagram.dim();
    let peak = cochleagram.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let ears: Vec<_> = ["left", "right"]
        .iter()
        .enumerate()
        .map(|(ear, name)| json!({ "name": name, "png": png(cochleagram, ear, peak, columns) }))
        .collect();
    let frequency = |(channel, centre): (usize, f64)| {
        json!({
            "at": 1.0 - (channel as f64 + 0.5) / channels as f64,
            "label": format!("{:.2}", Dimension::Frequency.of(centre)),
        })
    };
    let frequencies: Vec<_> = cochlea
        .centres()
        .into_iter()
        .enumerate()
        .skip(channels / 16)
        .step_by(channels.div_ceil(6))
        .map(frequency)
        .collect();
    let milliseconds = samples as f64 * 1e3 / NERVE_RATE as f64;
    let times = super::time_ticks(milliseconds);
    super::fill(
        include_str!("cochleagram.svg"),
        json!({
            "title": title,
            "width": columns,
            "height": columns / 4,
            "top": if title.is_empty() { 0 } else { 32 },
            "ears": ears,
            "frequencies": frequencies,
            "times": times,
        }),
    )
}

/// One ear's activity as a PNG file in base 64, with high frequencies at the top.
fn png(cochleagram: &Cochleagram, ear: usize, peak: f32, columns: usize) -> String {
    let activity = cochleagram.slice(s![..;-1, .., ear]);
    let stretch = activity.ncols().div_ceil(columns);
    let mut pixels = Vec::new();
    for channel in activity.outer_iter() {
        let strongest = channel
            .axis_chunks_iter(Axis(0), stretch)
            .map(|part| part.fold(0.0, |most, &value| value.max(most)));
        pixels.extend(
            strongest.flat_map(|value| colorous::MAGMA.eval_continuous(f64::from(value / peak)).as_array()),
        );
    }
    let mut bytes = Vec::new();
    let mut encoder =
        png::Encoder::new(&mut bytes, activity.ncols().div_ceil(stretch) as u32, activity.nrows() as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(&pixels))
        .expect("the pixels fill the picture");
    super::base64(bytes)
}
