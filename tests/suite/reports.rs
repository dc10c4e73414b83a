//! Plans, tables and figures of fixed inputs, pinned exactly.

use locx::report::{self, figure, plan};

use crate::support::*;
use crate::workshop::Workshop;

/// The answers are ignored, so that the numbers are the same on every machine.
const FIXED: &str = "vary listener in [natural, anechoic]
vary gap in [0, 2, 10] ms
play click() |> at(0 deg)
ask heard = azimuth()
table shift = mean(0 * heard + (gap / 1 ms + member) * (if listener == natural then 3 deg else -1 deg)) by gap
plot line(shift, x: gap)
plot bars(shift, x: gap)
expect \"it grows\": shift[gap: 10 ms] > shift[gap: 0 ms]";

#[test]
fn the_plan_of_precedence() {
    insta::assert_snapshot!(plan::jobs(&study(include_str!("../../experiments/precedence.loc"), |study| {
        study.forecast()
    })));
}

#[test]
fn a_fixed_table_in_a_terminal_and_as_figures() {
    console::set_colors_enabled(false);
    let outcome = experiment(FIXED);
    insta::assert_snapshot!("terminal", report::terminal(&outcome));
    insta::assert_snapshot!("line", figure::svg(&outcome.findings.figures[0]));
    insta::assert_snapshot!("bars", figure::svg(&outcome.findings.figures[1]));
}

#[test]
fn a_users_text_stays_text() {
    let shop = Workshop::new();
    let script = "experiment e {
      about \"<script>alert(1)</script>\"
      vary label in [\"=1+1\", \"<b>&, \\\"x\\\"\"]
      vary n in 1 .. 2
      table t = mean(n) by label, n
      plot line(t, x: n, colour: label, title: \"</text><script> from $5 to $6_a\")
      expect \"<i>\": t > 0
    }";
    shop.write("e.loc", script).locx(&["run", "e.loc"]).exits(0);
    let [page, figure, table] =
        ["report.html", "t.svg", "t.csv"].map(|file| shop.read(&format!("results/e/{file}")));
    for tag in ["<script>", "<b>", "<i>"] {
        assert!(!page.contains(tag) && !figure.contains(tag), "{tag}");
    }
    assert!(page.contains("&lt;script&gt;") && figure.contains("&lt;script&gt; from $5 to $6_a"));
    assert_eq!(
        table,
        "label,n,t,t_sem,n_members\n'=1+1,1,1,,\n'=1+1,2,2,,\n\"<b>&, \"\"x\"\"\",1,1,,\n\
         \"<b>&, \"\"x\"\"\",2,2,,\n"
    );
}
