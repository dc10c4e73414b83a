//! Collections of recorded sounds.

use std::sync::{Arc, LazyLock};

use super::*;
use crate::digest::Digest;
use crate::signal::corpus::{Corpus, Selection, data_folder};

pub(super) const ALL: &[Builtin] = &[
    Builtin {
        name: "starter",
        about: "The built-in corpus: about 200 everyday sounds and voices, and a dozen textures.",
        example: "choose(starter)",
        parameters: &[],
        returns: Returns::Always(CORPUS),
        behaviour: Behaviour::Constant(|| {
            static STARTER: LazyLock<Result<Arc<Corpus>>> = LazyLock::new(|| Corpus::starter().map(Arc::new));
            STARTER.clone().map(Value::Corpus)
        }),
    },
    Builtin {
        name: "folder",
        about: "The audio files in a folder, or those that its index.csv \
            lists in a `file` column.",
        example: "choose(folder(\"my_sounds\"))",
        parameters: &[needs("path", TEXT)],
        returns: Returns::Always(CORPUS),
        behaviour: Behaviour::Plain(|call| {
            let path = call.folder.join(&*call.arguments[0].get::<Arc<str>>()?);
            call.inputs.read(&path, "folder", || {
                let corpus = Corpus::folder(&path.display().to_string(), path.clone(), None)?;
                Ok((Digest::of(&corpus), Value::Corpus(Arc::new(corpus))))
            })
        }),
    },
    Builtin {
        name: "installed",
        about: "A corpus in the data folder, known by its digest. Its files \
            are needed only when a sound is drawn from it.",
        example: "installed(\"birds\", digest: \"5e1f\")",
        parameters: &[needs("name", TEXT), needs("digest", TEXT)],
        returns: Returns::Always(CORPUS),
        behaviour: Behaviour::Plain(|call| {
            let (name, digest): (Arc<str>, Arc<str>) = call.take()?;
            call.inputs.read(Path::new(&*name), &digest, || {
                let corpus = Corpus::folder(&name, data_folder().join(&*name), Some(&digest))?;
                Ok((Digest::of(&corpus), Value::Corpus(Arc::new(corpus))))
            })
        }),
    },
    Builtin {
        name: "having",
        about: "The clips whose entry in a column of the corpus's index is one of these.",
        example: "starter |> having(\"texture\", [\"1\"])",
        parameters: &[needs("corpus", CORPUS), needs("column", TEXT), needs("entries", Accepts::List(&TEXT))],
        returns: Returns::First,
        behaviour: Behaviour::Plain(|call| {
            let (corpus, column, entries): (Arc<Corpus>, Arc<str>, Vec<Arc<str>>) = call.take()?;
            Ok(Value::Corpus(corpus.select(Selection::Having(
                column.to_lowercase(),
                entries.iter().map(|entry| entry.to_string()).collect(),
            ))))
        }),
    },
    Builtin {
        name: "part",
        about: "A fixed share of a corpus. Clips with the same `recording` in its index \
            stay together, so parts that do not overlap share no recording.",
        example: "starter |> part(0% .. 80%)",
        parameters: &[
            needs("corpus", CORPUS),
            needs("share", Accepts::Range(Dimension::Plain)).between(0.0, 1.0),
        ],
        returns: Returns::First,
        behaviour: Behaviour::Plain(|call| {
            call.take().map(|(corpus, (from, to)): (Arc<Corpus>, (f64, f64))| {
                Value::Corpus(corpus.select(Selection::Part(from, to)))
            })
        }),
    },
];
