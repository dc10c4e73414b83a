//! `--executor slurm`, against a real Slurm: run these under tools/slurm-node.

use crate::training::{SCRIPT, weights};
use crate::workshop::Workshop;

const SLURM: [&str; 2] = ["--executor", "slurm"];

const MORE: &str = "
experiment many {
  about \"$(touch x) `touch y`\"
  vary listener in [small]
  repeat 600
  play noise(30 ms) |> at(uniform(-60 deg, 60 deg))
  ask heard = strength(at: 0 deg)
  table usual = mean(heard)
}
experiment least {
  vary listener in [small]
  adapt side on correct = staircase(60 deg, 5 deg .. 60 deg, factor: 2, reversals: 2, max_trials: 6)
  play noise(30 ms + 10 ms * many.usual) |> at(side)
  ask correct = azimuth() > 0 deg
}";

#[test]
#[ignore = "it needs Slurm"]
fn members_and_shards_give_the_local_result_though_a_task_fails() {
    let (here, there, file) = (Workshop::new(), Workshop::new(), "my 'script' $x.loc");
    let run = ["run", file, "--train", "--set", "examples=3200", "--out", "out"];
    here.write(file, [SCRIPT, MORE].concat()).locx(&run).exits(0);
    // The first attempt's tasks are given a setting that stops them.
    let sbatch = "#!/bin/sh\nPATH=${PATH#*:}\nmkdir \"$LOCX_DATA\" 2>/dev/null && set -- \
        --export=ALL,LOCX_CACHE_MB=wrong \"$@\"\nexec sbatch \"$@\"\n";
    there.write(file, [SCRIPT, MORE].concat()).write("bin/sbatch", sbatch);
    let finished =
        there.limited("chmod +x bin/sbatch; PATH=$PWD/bin:$PATH", &[&run[..], &SLURM].concat()).exits(0);
    for words in ["2 of 2 tasks to Slurm;", "2 of 2 tasks to Slurm again", "3 of 3 tasks"] {
        assert!(finished.err.contains(words), "{}", finished.err);
    }
    assert!(!finished.err.contains("examples, loss"), "nothing was trained here");
    assert_eq!(here.read("out/trials.csv"), there.read("out/trials.csv"));
    assert!(weights(&here) == weights(&there) && there.files("cache/jobs").is_empty());
}

#[test]
#[ignore = "it needs Slurm"]
fn a_search_ranks_its_candidates_as_it_does_locally() {
    let networks = "[[conv([1, 16], n, [1, 8]), conv([8, 2], n), strongest()] for n in [4, 16]]";
    let script = format!(
        "{}let rivals = small with {{ network: {networks} }}",
        SCRIPT.split("experiment").next().unwrap()
    );
    let search = |flags: &[&str]| {
        Workshop::new()
            .write("s.loc", &script)
            .locx(&[&["search", "s.loc", "--keep", "1", "--json"], flags].concat())
            .exits(0)
    };
    let (here, there) = (search(&[]), search(&SLURM));
    assert!(here.out == there.out && there.err.matches("to Slurm").count() == 3, "{}", there.err);
}

#[test]
#[ignore = "it needs Slurm"]
fn a_refusal_by_slurm_is_passed_on() {
    Workshop::new()
        .locx(&["run", "precedence.loc", "--executor", "slurm", "--sbatch=--partition=absent"])
        .refused("Slurm refused the job");
}
