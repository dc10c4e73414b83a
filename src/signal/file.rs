//! Reading and writing audio files.

use std::io::{Cursor, ErrorKind};

use num_integer::gcd;
use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler, WindowFunction};
use symphonia::core::codecs::audio::well_known::CODEC_ID_MP3;
use symphonia::core::errors::Error as DecodeError;
use symphonia::core::formats::TrackType;
use symphonia::core::io::MediaSourceStream;

use super::{Audio, Frame, RATE, diotic};
use crate::error::{Error, Result, ensure};

/// The longest file that is read, in seconds.
pub const LONGEST_FILE: f64 = 600.0;

/// The sample rates that are read, in Hz.
const RATES: std::ops::RangeInclusive<u32> = 8_000..=384_000;

/// Samples by which an MP3 file may overstate its length.
const PADDING: u64 = 3 * 1152;

/// A decoded file. If it has one channel, both of `audio`'s are that one.
pub struct Decoded {
    pub audio: Audio,
    pub channels: usize,
}

pub fn admit_rate(rate: u32) -> Result<()> {
    ensure!(
        RATES.contains(&rate),
        "its sample rate of {rate} Hz is outside {} to {} Hz",
        RATES.start(),
        RATES.end()
    );
    Ok(())
}

/// A program that writes a WAV file to a pipe cannot know its length, and puts zero or a huge number
/// there. The decoder knows only one such number.
fn mark_if_streamed(bytes: &mut [u8]) {
    let is_longer = bytes.get(4..8).is_some_and(|size| {
        (u32::from_le_bytes([size[0], size[1], size[2], size[3]]) as usize) + 8 < bytes.len()
    });
    let mut chunk = 12;
    while let Some(&[a, b, c, d, e, f, g, h]) =
        bytes.get(chunk..chunk + 8).filter(|_| bytes.starts_with(b"RIFF"))
    {
        let size = u32::from_le_bytes([e, f, g, h]);
        if &[a, b, c, d] != b"data" {
            chunk = chunk.saturating_add(8 + (size as usize).next_multiple_of(2));
            continue;
        } else if (size == 0 && is_longer) || size >= 0x7FFF_0000 {
            [4, chunk + 4].into_iter().for_each(|place| bytes[place..place + 4].fill(0xFF));
        }
        return;
    }
}

/// Decodes a mono or stereo file that holds some sound, all of it finite.
pub fn decode(mut bytes: Vec<u8>) -> Result<Decoded> {
    ensure!(!bytes.is_empty(), "the file is empty");
    mark_if_streamed(&mut bytes);
    let last_page = bytes
        .starts_with(b"OggS")
        .then(|| bytes.windows(6).rfind(|page| page.starts_with(b"OggS\0")))
        .flatten();
    ensure!(
        last_page.is_none_or(|page| page[5] & 4 != 0),
        "the file is damaged: it stops before its last page"
    );

    let damaged = |cause| Error::new(format!("the file is damaged ({cause})"));
    let unknown = |cause| match cause {
        DecodeError::IoError(_) => damaged(cause),
        _ => Error::new(format!("this is not audio that locx can read ({cause})"))
            .hint("save it as WAV, FLAC, AIFF, Ogg Vorbis or MP3"),
    };
    let stream = MediaSourceStream::new(Box::new(Cursor::new(bytes)), Default::default());
    let mut reader = symphonia::default::get_probe()
        .probe(&Default::default(), stream, Default::default(), Default::default())
        .map_err(unknown)?;
    let no_audio = || Error::new("the file has no audio track");
    let track = reader.default_track(TrackType::Audio).ok_or_else(no_audio)?;
    let parameters = track.codec_params.as_ref().and_then(|codec| codec.audio()).ok_or_else(no_audio)?;
    let slack = if parameters.codec == CODEC_ID_MP3 { PADDING } else { 0 };
    let (id, promised, rate) = (track.id, track.num_frames, parameters.sample_rate.unwrap_or(0));
    admit_rate(rate)?;
    let mut decoder = symphonia::default::get_codecs()
        .make_audio_decoder(parameters, &Default::default())
        .map_err(unknown)?;

    let mut audio = Audio { rate, frames: Vec::new() };
    let (mut channels, mut block) = (0, Vec::<f32>::new());
    loop {
        let packet = match reader.next_packet() {
            Ok(Some(packet)) if packet.track_id == id => packet,
            Ok(Some(_)) => continue,
            Ok(None) => break,
            // A WAV that was written to a pipe promises no length, and simply stops.
            Err(DecodeError::IoError(cause))
                if cause.kind() == ErrorKind::UnexpectedEof && promised.is_none() =>
            {
                break;
            }
            Err(cause) => return Err(damaged(cause)),
        };
        let decoded = decoder.decode(&packet).map_err(damaged)?;
        channels = decoded.spec().channels().count();
        ensure!((1..=2).contains(&channels), "it has {channels} channels, and locx reads one or two");
        decoded.copy_to_vec_interleaved(&mut block);
        ensure!(
            block.iter().all(|sample| sample.is_finite()),
            "it holds samples that are not finite (NaN or infinity)"
        );
        audio
            .frames
            .extend(block.chunks_exact(channels).map(|frame| Frame::new(frame[0], frame[channels - 1])));
        ensure!(
            audio.seconds() <= LONGEST_FILE,
            "it is longer than the limit of {LONGEST_FILE} s",
            hint = "cut it into shorter files"
        );
    }
    ensure!(!audio.frames.is_empty(), "the recording is empty: it holds no samples");
    let (found, promised) = (audio.frames.len() as u64, promised.unwrap_or(0));
    ensure!(
        found + slack >= promised,
        "the file is damaged: it ends after {found} of its {promised} samples"
    );
    ensure!(audio.peak() > 0.0, "the recording is silent: every sample is zero");
    Ok(Decoded { audio, channels })
}

/// The same sound at the rendering rate.
pub fn resample(Decoded { audio, channels }: Decoded) -> Vec<Frame> {
    if audio.rate == RATE {
        return audio.frames;
    }
    let length = audio.frames.len();
    let input = InterleavedSlice::new(bytemuck::cast_slice(&audio.frames), 2, length)
        .expect("frames have two channels");
    // The resampler removes its delay of half a chunk, which must therefore be whole at both rates.
    let chunk = 2048usize.next_multiple_of(2 * (audio.rate / gcd(audio.rate, RATE)) as usize);
    let mut resampler = Fft::<f32>::new_custom(
        audio.rate as usize,
        RATE as usize,
        chunk,
        1,
        2,
        WindowFunction::BlackmanHarris2,
        FixedSync::Both,
    )
    .expect("rates are positive");
    let samples = resampler.process_all(&input, length, None).expect("the buffers fit").take_data();
    samples
        .as_chunks()
        .0
        .iter()
        .take((super::samples(audio.seconds()) as usize).max(1))
        .map(|&[left, right]| if channels == 1 { diotic(left) } else { Frame::new(left, right) })
        .collect()
}

/// A float WAV file in which full scale is 1 Pa (94 dB SPL), so that levels stay as they are.
pub fn wav(audio: &Audio) -> Result<Vec<u8>> {
    let excess = 20.0 * audio.peak().log10();
    ensure!(
        excess <= 0.0,
        "the sound would clip: its peak is {excess:.1} dB above a \
         WAV file's full scale of 94 dB SPL",
        hint = "lower its level"
    );
    Ok(encode(audio, 32, hound::SampleFormat::Float, |sample| sample))
}

/// A 16-bit WAV file, which every browser plays. `gain` must bring the sound within full scale.
pub fn playable(audio: &Audio, gain: f32) -> Vec<u8> {
    encode(audio, 16, hound::SampleFormat::Int, |sample| (sample * gain * f32::from(i16::MAX)).round() as i16)
}

fn encode<S: hound::Sample>(
    audio: &Audio,
    bits_per_sample: u16,
    sample_format: hound::SampleFormat,
    convert: impl Fn(f32) -> S,
) -> Vec<u8> {
    let format = hound::WavSpec { channels: 2, sample_rate: audio.rate, bits_per_sample, sample_format };
    let mut bytes = Cursor::new(Vec::new());
    let write = |bytes| -> hound::Result<()> {
        let mut writer = hound::WavWriter::new(bytes, format)?;
        bytemuck::cast_slice::<_, f32>(&audio.frames)
            .iter()
            .try_for_each(|&sample| writer.write_sample(convert(sample)))?;
        writer.finalize()
    };
    write(&mut bytes).expect("memory can be written");
    bytes.into_inner()
}
