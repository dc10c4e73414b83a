//! Collections of recorded sounds.

use std::sync::Arc;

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
        behaviour: Behaviour::Constant(|| Corpus::built_in("starter").map(Value::Corpus)),
    },
    Builtin {
        name: "stand_in_speech",
        about: "Synthetic talkers that stand in for recorded speech. They hold nothing above 11 kHz.",
        example: "choose(stand_in_speech)",
        parameters: &[],
        returns: Returns::Always(CORPUS),
        behaviour: Behaviour::Constant(|| Corpus::built_in("stand_in_speech").map(Value::Corpus)),
    },
    Builtin {
        name: "stand_in_notes",
        about: "Notes from a synthesiser that stand in for recorded instruments, each named in the column \
            `category`.",
        example: "choose(stand_in_notes)",
        parameters: &[],
        returns: Returns::Always(CORPUS),
        behaviour: Behaviour::Constant(|| Corpus::built_in("stand_in_notes").map(Value::Corpus)),
    },
    Builtin {
        name: "folder",
        about: "The audio files in a folder, or those that its index.csv \
            lists in a `file` column. Without an index, a clip's `category` is its subfolder.",
        example: "choose(folder(\"my_sounds\"))",
        parameters: &[needs("path", TEXT)],
        returns: Returns::Always(CORPUS),
        behaviour: Behaviour::Plain(|call| {
            let path = call.path()?;
            call.inputs.read(&path, "folder", || {
                let corpus = Corpus::folder(&path.display().to_string(), path.clone(), None)?;
                corpus.admit()?;
                Ok((Digest::of(&corpus), Value::Corpus(Arc::new(corpus))))
            })
        }),
    },
    Builtin {
        name: "data",
        about: "The folder of a data set that `locx data add` has installed.",
        example: "folder(data(\"esc50\"))",
        parameters: &[needs("name", TEXT)],
        returns: Returns::Always(TEXT),
        behaviour: Behaviour::Plain(|call| {
            let (name,): (Arc<str>,) = call.take()?;
            let folder =
                std::path::absolute(data_folder().join(&*name)).ok().filter(|folder| folder.is_dir());
            let absent = || {
                Error::new(format!("the data set {name} is not installed"))
                    .hint(format!("a script never downloads anything; run `locx data add {name}`"))
            };
            Ok(Value::Text(folder.ok_or_else(absent)?.to_string_lossy().into()))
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
        name: "clips",
        about: "The names of a corpus's files, to be the levels of a factor.",
        example: "clips(starter)",
        parameters: &[needs("corpus", CORPUS)],
        returns: Returns::Always(Accepts::List(&TEXT)),
        behaviour: Behaviour::Plain(|call| {
            let (corpus,): (Arc<Corpus>,) = call.take()?;
            let name = |index| corpus.entry(index, "file").map(|name| Value::Text(name.into()));
            Value::list((0..corpus.size()?).map(name).collect::<Result<Vec<_>>>()?)
        }),
    },
    Builtin {
        name: "clip",
        about: "The sound in one of a corpus's files.",
        example: "clip(starter, clips(starter)[1])",
        parameters: &[needs("corpus", CORPUS), needs("file", TEXT), USUAL_LEVEL],
        returns: Returns::Always(SOUND),
        behaviour: Behaviour::Plain(|call| {
            let (corpus, file, level): (Arc<Corpus>, Arc<str>, f64) = call.take()?;
            sounds::at_level(corpus.clip(corpus.find(&file)?)?, level)
        }),
    },
    Builtin {
        name: "entry",
        about: "What a column of a corpus's index says of one file.",
        example: "entry(stand_in_notes, clips(stand_in_notes)[1], \"category\")",
        parameters: &[needs("corpus", CORPUS), needs("file", TEXT), needs("column", TEXT)],
        returns: Returns::Always(TEXT),
        behaviour: Behaviour::Plain(|call| {
            let (corpus, file, column): (Arc<Corpus>, Arc<str>, Arc<str>) = call.take()?;
            Ok(Value::Text(corpus.entry(corpus.find(&file)?, &column.to_lowercase())?.into()))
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
