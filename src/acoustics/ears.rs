//! A pair of ears: a response for each of many directions.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use include_dir::{Dir, include_dir};
use serde::{Serialize, Serializer};

use super::table::Table;
use super::{Direction, head_response, neighbours, sofa};
use crate::digest::Digest;
use crate::error::{Result, ensure};
use crate::signal::{Frame, amplitude};

/// The furthest that a source may lie from a measured direction, in degrees.
const WIDEST_GAP: f64 = 10.0;

/// The same for an echo. KEMAR has nothing within 50 degrees of straight down.
const WIDEST_GAP_IN_ROOMS: f64 = 60.0;

/// The most frames in the response of a head alone: 93 ms.
const LONGEST_HEAD: usize = 4096;

/// How many directions are held against their mirror images, and by what share of energy they may differ.
const MIRROR_PROBES: usize = 64;
const MIRROR_TOLERANCE: f32 = 1e-3;

const VARIANTS_KEPT: usize = 32;

static KEMAR_SOFA: &[u8] = include_bytes!("../../stdlib/data/kemar.sofa");
static STAND_INS: Dir = include_dir!("$CARGO_MANIFEST_DIR/stdlib/data/ears");

/// Responses of one length, at the rendering rate, each with its direction as a unit vector.
#[derive(Debug)]
pub(super) struct Measured {
    pub vectors: Vec<[f64; 3]>,
    pub responses: Vec<Vec<Frame>>,
}

/// What is done to the measurements.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
struct Treatment {
    /// How many terms of each log spectrum are kept.
    terms: Option<usize>,
    interpolated: bool,
    /// How many dB each ear loses.
    #[serde(skip_serializing_if = "Option::is_none")]
    plugs: Option<[f64; 2]>,
}

#[derive(Debug)]
pub struct Ears {
    pub name: String,
    source: Digest,
    measured: Arc<Measured>,
    treatment: Treatment,
    widest_gap: OnceLock<f64>,
    symmetrical: OnceLock<bool>,
    cube: OnceLock<Vec<u16>>,
    /// The responses as the room simulator reads them.
    tables: OnceLock<[Table; 2]>,
    /// The ears made from these. Every trial makes the same ones, and their tables are dear.
    variants: Mutex<Vec<Arc<Ears>>>,
}

impl Serialize for Ears {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.source, self.treatment).serialize(serializer)
    }
}

/// The ears on a shelf that are `wanted`, which are made if they are not there.
fn kept(
    shelf: &Mutex<Vec<Arc<Ears>>>,
    wanted: impl Fn(&Ears) -> bool,
    make: impl FnOnce() -> Ears,
) -> Arc<Ears> {
    let mut shelf = shelf.lock().expect("nothing panics under this lock");
    shelf.iter().find(|known| wanted(known)).cloned().unwrap_or_else(|| {
        shelf.truncate(VARIANTS_KEPT);
        shelf.insert(0, Arc::new(make()));
        shelf[0].clone()
    })
}

impl Ears {
    fn new(name: String, source: Digest, measured: Arc<Measured>, treatment: Treatment) -> Self {
        let (widest_gap, symmetrical, cube, tables, variants) = Default::default();
        Self { name, source, measured, treatment, widest_gap, symmetrical, cube, tables, variants }
    }

    /// The KEMAR mannequin of Gardner & Martin (1994): 710 directions at 44.1 kHz.
    pub fn kemar() -> Arc<Self> {
        static KEMAR: LazyLock<Arc<Ears>> = LazyLock::new(|| {
            Ears::from_sofa("KEMAR", KEMAR_SOFA, false).expect("the embedded file is sound")
        });
        KEMAR.clone()
    }

    /// A few other ears, measured in front of the head only.
    pub fn stand_ins() -> &'static [Arc<Self>] {
        static READ: LazyLock<Vec<Arc<Ears>>> = LazyLock::new(|| {
            let read = |file: &include_dir::File| {
                let name = file.path().to_str()?.strip_suffix(".sofa")?;
                Some(Ears::from_sofa(name, file.contents(), false).expect("the embedded files are sound"))
            };
            STAND_INS.files().filter_map(read).collect()
        });
        &READ
    }

    /// If `mirrored`, the file counts azimuth the wrong way round.
    pub fn from_sofa(name: &str, bytes: &[u8], mirrored: bool) -> Result<Arc<Self>> {
        let source = Digest::of(&(Digest::of_bytes(bytes), mirrored));
        Ok(Arc::new(Self::new(
            name.into(),
            source,
            Arc::new(sofa::read(bytes, mirrored)?),
            Treatment::default(),
        )))
    }

    /// Two points in the air, this many metres apart, as a source at the reference distance reaches them.
    pub fn microphones(spacing: f64) -> Arc<Self> {
        static MADE: Mutex<Vec<Arc<Ears>>> = Mutex::new(Vec::new());
        let source = Digest::of(&spacing);
        kept(
            &MADE,
            |known| known.source == source,
            || {
                let name = format!("microphones {:.0} cm apart", 100.0 * spacing);
                Self::new(
                    name,
                    source,
                    Arc::new(super::microphones::responses(spacing)),
                    Treatment::default(),
                )
            },
        )
    }

    pub fn smoothed(&self, terms: usize) -> Arc<Self> {
        let terms = self.treatment.terms.map_or(terms, |earlier| earlier.min(terms));
        self.variant(format!("smoothed to {terms} terms"), Treatment { terms: Some(terms), ..self.treatment })
    }

    pub fn interpolated(&self) -> Arc<Self> {
        self.variant("interpolated".into(), Treatment { interpolated: true, ..self.treatment })
    }

    pub fn plugged(&self, [left, right]: [f64; 2]) -> Arc<Self> {
        let earlier = self.treatment.plugs.unwrap_or_default();
        let plugs = Some([earlier[0] + left, earlier[1] + right]);
        self.variant(
            format!("plugged by {left} dB on the left and {right} dB on the right"),
            Treatment { plugs, ..self.treatment },
        )
    }

    /// Without what arrives more than so many seconds after each response's peak.
    pub fn windowed(&self, seconds: f64) -> Arc<Self> {
        // These are new measurements, since windowing and smoothing depend on their order.
        let source = Digest::of(&(self, "windowed", seconds));
        let make = || {
            let window = |direction| head_response::windowed(&self.response(direction), seconds);
            let responses = (0..self.directions()).map(window).collect();
            Self::new(
                format!("{}, windowed to {} ms", self.name, (1000.0 * seconds) as f32),
                source,
                Arc::new(Measured { vectors: self.measured.vectors.clone(), responses }),
                Treatment { interpolated: self.treatment.interpolated, ..Treatment::default() },
            )
        };
        kept(&self.variants, |known| known.source == source, make)
    }

    fn variant(&self, words: String, treatment: Treatment) -> Arc<Self> {
        let make =
            || Self::new(format!("{}, {words}", self.name), self.source, self.measured.clone(), treatment);
        kept(&self.variants, |known| (known.source, known.treatment) == (self.source, treatment), make)
    }

    pub fn directions(&self) -> usize {
        self.measured.vectors.len()
    }

    /// Whether each ear hears a direction as the other hears its mirror image.
    pub fn is_symmetrical(&self) -> bool {
        *self.symmetrical.get_or_init(|| {
            let (mut difference, mut energy) = (0.0, 0.0);
            for direction in (0..self.directions()).step_by(self.directions().div_ceil(MIRROR_PROBES)) {
                let [x, y, z] = self.measured.vectors[direction];
                let image = self.response(self.nearest([x, -y, z]));
                for (own, image) in self.response(direction).iter().zip(image.iter()) {
                    difference += (own - Frame::new(image.im, image.re)).norm_sqr();
                    energy += own.norm_sqr();
                }
            }
            difference <= MIRROR_TOLERANCE * energy
        })
    }

    /// Frames in each response.
    pub(super) fn taps(&self) -> usize {
        self.measured.responses[0].len()
    }

    /// Whether its responses are too long to be those of a head alone.
    pub(super) fn holds_a_room(&self) -> bool {
        self.taps() > LONGEST_HEAD
    }

    pub(super) fn response(&self, direction: usize) -> Cow<'_, [Frame]> {
        let measured = &self.measured.responses[direction];
        let mut response = self
            .treatment
            .terms
            .map_or(Cow::from(measured), |terms| head_response::smoothed(measured, terms).into());
        if let Some([left, right]) =
            self.treatment.plugs.map(|plugs| plugs.map(|loss| amplitude(-loss) as f32))
        {
            response
                .to_mut()
                .iter_mut()
                .for_each(|frame| *frame = Frame::new(frame.re * left, frame.im * right));
        }
        response
    }

    pub(super) fn toward(&self, vector: [f64; 3]) -> Vec<Frame> {
        let corners = match self
            .treatment
            .interpolated
            .then(|| neighbours::surrounding(&self.measured.vectors, vector))
        {
            Some(corners) if corners.len() > 1 => corners,
            _ => return self.response(self.nearest(vector)).into(),
        };
        let responses: Vec<_> = corners.iter().map(|corner| self.response(corner.0)).collect();
        head_response::blended(
            &responses
                .iter()
                .zip(corners)
                .map(|(response, corner)| (&**response, corner.1))
                .collect::<Vec<_>>(),
        )
    }

    /// Ears with the one response that a sound from this direction takes. If `correcting`, it is only
    /// what interpolation adds to the nearest measurement, and `None` if that is nothing.
    pub(super) fn only(&self, direction: Direction, correcting: bool) -> Option<Self> {
        let vector = direction.vector();
        let mut response = (!correcting || self.treatment.interpolated).then(|| self.toward(vector))?;
        if correcting {
            response
                .iter_mut()
                .zip(&*self.response(self.nearest(vector)))
                .for_each(|(frame, nearest)| *frame -= nearest);
        }
        let measured = Arc::new(Measured { vectors: vec![vector], responses: vec![response] });
        Some(Self::new(String::new(), self.source, measured, Treatment::default()))
    }

    pub(super) fn tables(&self) -> &[Table; 2] {
        self.tables.get_or_init(|| Table::both(self))
    }

    pub(super) fn admit(&self, direction: Direction, has_echoes: bool) -> Result<()> {
        let gap = neighbours::gap(&self.measured.vectors, direction.vector());
        ensure!(
            gap <= WIDEST_GAP,
            "{} was not measured near azimuth {} deg, elevation {} deg: \
             the nearest measurement is {gap:.0} deg away",
            self.name,
            direction.azimuth,
            direction.elevation
        );
        ensure!(
            !(has_echoes && self.holds_a_room()),
            "{} was measured in a room of its own, so it cannot be put in another",
            self.name,
            hint = "use these ears in a free field"
        );
        ensure!(
            !has_echoes
                || *self.widest_gap.get_or_init(|| neighbours::widest_gap(&self.measured.vectors))
                    <= WIDEST_GAP_IN_ROOMS,
            "{} was measured on only part of the sphere, and a room's echoes come from all round",
            self.name,
            hint = "use these ears in a free field"
        );
        Ok(())
    }

    /// The measured direction nearest to a unit vector.
    pub(super) fn nearest(&self, vector: [f64; 3]) -> usize {
        neighbours::nearest(&self.measured.vectors, vector)
    }

    /// Like [`Self::nearest`] to within a degree or so, for vectors of any length, in constant time.
    pub(super) fn roughly_nearest(&self) -> impl Fn([f64; 3]) -> usize {
        let cube = self.cube.get_or_init(|| neighbours::cube(&self.measured.vectors));
        move |vector| usize::from(cube[neighbours::cell_of(vector)])
    }
}
