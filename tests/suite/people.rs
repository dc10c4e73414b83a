//! Human data: from the standard library and from files, and the scores against it.

use crate::support::*;
use crate::workshop::{Finished, Workshop};

#[test]
fn the_published_models_means_earn_its_published_score() {
    let script = "use std.human
        experiment e {
          let widths = [0, 1 / 20, 1 / 10, 1 / 6, 1 / 3, 1, 2] oct
          table model = tabulate({ width: widths }, [21.6, 21.8, 21.3, 20.1, 15.8, 4.1, 2.1] deg)
          compare model to yost_2014
        }";
    let score = &study(script, |study| study.run(false))[0].findings.scores[0];
    // The means were published to a tenth of a degree.
    assert!((score.r - 0.892).abs() < 0.003 && (score.nrmse - 0.474).abs() < 0.003, "{score:?}");
}

#[test]
fn a_flat_result_has_no_correlation() {
    let people = "tabulate({ n: [1, 2, 3] }, [1, 3, 5])";
    let outcome = experiment(&format!("vary n in 1 .. 3\ntable flat = 3 + 0 * n\ncompare flat to {people}"));
    let score = &outcome.findings.scores[0];
    assert_eq!(score.r, 0.0);
    assert!((score.nrmse - (8f64 / 3.0).sqrt() / 4.0).abs() < 1e-12);
}

fn read(file: &str) -> Finished {
    let script = "experiment e {
          vary gap in [1, 2.5] ms
          vary band in [\"low\", \"high\"]
          table error = mean(gap / 1 ms * 1 deg) by gap, band
          table people = csv(\"people.csv\", like: error)
        }";
    Workshop::new().write("e.loc", script).write("people.csv", file).locx(&["run", "e.loc", "--json"])
}

#[test]
fn a_file_as_a_spreadsheet_saves_it_reads_like_a_clean_one() {
    let table = |file| read(file).exits(0).json()["tables"][1].clone();
    let clean = table("gap_ms,band,error_deg\n1,low,4.5\n1,high,6\n2.5,low,7\n2.5,high,-8\n");
    assert_eq!(clean["rows"][3]["people_deg"], -8.0);
    for file in [
        "\u{feff}Our class;;\r\n;;\r\nGap (ms);BAND;Error (deg)\r\n1;Low;4,5\r\n1;HIGH;6\r\n;;\r\n\
         2,5;low;7\r\n2,5;high;−8",
        "error\tname\tband\tgap_us\n-8\ta\thigh\t2500\n7\ta\tlow\t2500\n6\tb\thigh\t1000\n\
         4.5\tb\tlow\t1000\n\n",
        "gap, band, mean\r1 ms, low, 4.5\r1 ms, high, 6\r2.5 ms, low, 7\r2.5 ms, high, -8\r",
    ] {
        assert_eq!(table(file), clean, "{file}");
    }
}

#[test]
fn a_file_that_could_mean_two_things_is_refused() {
    for (file, words) in [
        ("gap,band,error\n1,low,4", "with its unit"),
        ("gap_ms,band,a,b\n1,low,4,5", "which of these columns"),
        ("gap_ms,band,error\n1,low,4,5", "more cells"),
        ("gap_ms,band,error\n1,middle,4", "`middle` is not a level"),
        ("gap_ms,band,error\n1,low,n/a", "line 2"),
        ("gap_ms,error\n1,4", "no column called `band`"),
        ("", "no column called `gap`"),
    ] {
        let result = read(file).exits(2);
        assert!(result.out.contains(words), "{file}: {}", result.out);
    }
}
