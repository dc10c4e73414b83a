//! Figures.

use super::*;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Plot {
    Line,
    Bars,
    Points,
    Lattice,
    Heatmap,
    Letters,
}

const FIGURE: Returns = Returns::Always(Accepts::Is(Kind::Figure));
const TABLE: Parameter = needs("table", MEASURE);
const X: Parameter = needs("x", Accepts::Key);
const COLOUR: Parameter = needs("colour", Accepts::Key).optional();
const PANEL: Parameter = needs("panel", Accepts::Key).optional();
const HUMAN: Parameter = needs("human", Accepts::InUnitOfFirst).optional();
const LOG_X: Parameter = needs("log_x", TRUTH).or(NO);
const LOG_Y: Parameter = needs("log_y", TRUTH).or(NO);
const TITLE: Parameter = needs("title", TEXT).optional();
const LABEL: Parameter = needs("label", TEXT).optional();

pub(super) const ALL: &[Builtin] = &[
    Builtin {
        name: "line",
        about: "A line for each level of `colour`, which by default is the listener, in a band of one \
            standard error. `panel` takes a key or a list of them, `human` is drawn on the same axes, \
            and `label` names the vertical axis.",
        example: "plot line(mean(heard) by gap, x: gap)",
        parameters: &[TABLE, X, COLOUR, PANEL, HUMAN, LOG_X, LOG_Y, TITLE, LABEL],
        returns: FIGURE,
        behaviour: Behaviour::Figure(Plot::Line),
    },
    Builtin {
        name: "bars",
        about: "Like `line`, with a bar for each row.",
        example: "plot bars(mean(heard), x: listener)",
        parameters: &[TABLE, X, COLOUR, PANEL, HUMAN, TITLE, LABEL],
        returns: FIGURE,
        behaviour: Behaviour::Figure(Plot::Bars),
    },
    Builtin {
        name: "points",
        about: "A scatter plot of one table against another, with the least-squares line if `fit` is true.",
        example: "plot points(heard, x: gap, fit: true)",
        parameters: &[
            TABLE,
            needs("x", MEASURE),
            COLOUR,
            PANEL,
            needs("fit", TRUTH).or(NO),
            LOG_X,
            LOG_Y,
            TITLE,
            LABEL,
        ],
        returns: FIGURE,
        behaviour: Behaviour::Figure(Plot::Points),
    },
    Builtin {
        name: "lattice",
        about: "Judged positions, joined to their neighbours and drawn over the true grid of the keys `x` \
            and `y`.",
        example: "vary side in [-20, 20] deg\nvary height in [0, 20] deg\nplay noise(50 ms) |> at(side, \
            height)\nask heard = direction()\nplot lattice(mean(azimuth(heard)) by side, height, up: \
            mean(elevation(heard)) by side, height, x: side, y: height)",
        parameters: &[
            needs("across", Accepts::AnyNumber),
            needs("up", Accepts::AnyNumber),
            X,
            needs("y", Accepts::Key),
            COLOUR,
            PANEL,
            TITLE,
            LABEL,
        ],
        returns: FIGURE,
        behaviour: Behaviour::Figure(Plot::Lattice),
    },
    Builtin {
        name: "heatmap",
        about: "The density of responses at each level of `x`, in bins that are `step` wide. All other \
            keys are pooled.",
        example: "plot heatmap(heard, x: gap, step: 10 deg)",
        parameters: &[
            needs("values", Accepts::AnyNumber),
            X,
            needs("step", Accepts::StepOfFirst).between(1e-12, 1e12),
            PANEL,
            TITLE,
            LABEL,
        ],
        returns: FIGURE,
        behaviour: Behaviour::Figure(Plot::Heatmap),
    },
    Builtin {
        name: "letter_values",
        about: "The spread of values at each level of `x`: the median, and ever narrower boxes out to the \
            fourths, eighths, sixteenths and extremes. Members are averaged, and all other keys \
            pooled.",
        example: "plot letter_values(heard, x: gap)",
        parameters: &[needs("values", Accepts::AnyNumber), X, PANEL, LOG_Y, TITLE, LABEL],
        returns: FIGURE,
        behaviour: Behaviour::Figure(Plot::Letters),
    },
];
