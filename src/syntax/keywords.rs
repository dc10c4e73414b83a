//! The words that start a line, with what they mean.

pub struct Keyword {
    pub word: &'static str,
    pub usage: &'static str,
    pub about: &'static str,
    /// Whether it can stand outside an experiment, and inside one.
    pub outside: bool,
    pub inside: bool,
}

const fn definition(word: &'static str, usage: &'static str, about: &'static str) -> Keyword {
    Keyword { word, usage, about, outside: true, inside: false }
}

const fn statement(word: &'static str, usage: &'static str, about: &'static str) -> Keyword {
    Keyword { word, usage, about, outside: false, inside: true }
}

const fn either(word: &'static str, usage: &'static str, about: &'static str) -> Keyword {
    Keyword { word, usage, about, outside: true, inside: true }
}

pub const KEYWORDS: [Keyword; 21] = [
    definition("use", "use std.listeners", "Brings in the names of a module, and of those that it uses."),
    either("param", "param gap = 5 ms", "Names a value that `--set` can replace."),
    either("let", "let burst = noise(100 ms)", "Names a value. It never changes."),
    either("fn", "fn beep(pitch, duration: 200 ms) = tone(pitch, duration)", "Defines a function."),
    definition(
        "world",
        "world quiet { source: ..., duration: 150 ms }",
        "A random scene, to train in or to play.",
    ),
    definition(
        "listener",
        "listener mine { ear: ..., network: ..., head: ..., training: ... }",
        "Someone who can sit an experiment.",
    ),
    definition(
        "experiment",
        "experiment name { ... }",
        "A design, what it plays and asks, and its analysis.",
    ),
    statement("about", "about \"Which click wins?\"", "The question that the experiment answers."),
    statement("cite", "cite \"Wallach et al. 1949\"", "The paper that it follows."),
    statement(
        "note",
        "note \"The paper has 100 trials.\"",
        "A remark for the report, such as a departure from the paper.",
    ),
    statement(
        "vary",
        "vary gap in [1, 5] ms",
        "A factor. Every combination of the factors' levels is a condition.",
    ),
    statement("repeat", "repeat 20", "The number of trials in each condition."),
    statement("adapt", "adapt lag on correct = staircase(...)", "A factor that follows the answers."),
    statement("skip", "skip gap > 5 ms and level < 40 dB SPL", "Drops the trials in which the test is true."),
    statement(
        "play",
        "play second = burst |> at(30 deg) after 400 ms",
        "What a trial presents. Several need names. For a person, `after` sets the silence before it.",
    ),
    statement(
        "ask",
        "ask heard = azimuth() \"Where was it?\"",
        "Reads the listener's answer. A person is shown the text.",
    ),
    statement(
        "table",
        "table bias = mean(heard) by gap within 2 deg",
        "A result. `within` is the tolerance of its snapshot.",
    ),
    statement("compare", "compare error to yost_2014", "Scores a table against people's."),
    statement("plot", "plot line(bias, x: gap)", "Draws a figure."),
    statement(
        "expect",
        "expect \"the lead wins\": bias > 25 deg",
        "A claim that can fail. With `known miss` before the colon, it fails no run.",
    ),
    statement(
        "headline",
        "headline \"Error\": { ours: error, paper: 4.4 deg }",
        "The numbers that sum up a result.",
    ),
];
