//! People's responses, as files. tests/node has the page that makes them.

use serde_json::{Value, json};

use crate::workshop::{Finished, Workshop};

const SCRIPT: &str = "use std.listeners
param lead = 300 us
experiment sides {
  vary side in [-1, 1]
  repeat 2
  play noise(50 ms) |> headphones |> itd(side * lead)
  ask heard = azimuth() |> fold
  table judged = mean(heard) by side
  table spread = sd(heard) by side
  expect \"it follows the lead\": judged[side: 1, listener: natural] > 0 deg
}";

/// What an exported page holds.
fn sitting(shop: &Workshop, flags: &[&str]) -> Value {
    shop.locx(&[&["export", "e.loc", "--out", "page"], flags].concat()).exits(0);
    let page = shop.read("page/index.html");
    serde_json::from_str(page.split("id=\"sitting\">").nth(1).unwrap().split("</script>").next().unwrap())
        .unwrap()
}

/// One person's answers to the four trials.
fn file(shop: &Workshop, code: &str, answers: &[i32]) -> String {
    let tracks = sitting(shop, &[])["booklet"]["parts"][0]["tracks"].clone();
    let row = |(track, answer): (&Value, &i32)| {
        format!(
            "{code},sides,{},{},1,{answer},1,0.5,1\n",
            track[0]["0"]["condition"],
            track[0]["0"]["stimulus"].as_str().unwrap()
        )
    };
    locx::people::COLUMNS.join(",")
        + "\n"
        + &tracks.as_array().unwrap().iter().zip(answers).map(row).collect::<String>()
}

fn analyse(shop: &Workshop, flags: &[&str]) -> Finished {
    shop.locx(&[&["run", "e.loc", "--responses", "class", "--json"], flags].concat())
}

fn people(finished: &Finished) -> Vec<Value> {
    let rows = finished.json()["tables"][0]["rows"].as_array().unwrap().clone();
    rows.iter()
        .filter(|row| row["listener"] == "people")
        .map(|row| json!([row["judged_deg"], row["n_members"]]))
        .collect()
}

#[test]
fn a_class_is_averaged_however_its_files_were_saved() {
    let shop = Workshop::new();
    shop.write("e.loc", SCRIPT);
    let [first, second] = [("aa", [-150, -30, 10, 30]), ("bb", [-90, -90, 60, 60])]
        .map(|(code, answers)| file(&shop, code, &answers));
    let resaved = format!(
        "\u{FEFF}Monday;;\r\n\r\n{}",
        second
            .replace(", repeat", "~")
            .replace(',', ";")
            .replace('~', ", repeat")
            .replace("participant", "Participant")
    );
    shop.write("class/a.csv", &first).write("class/a (1).CSV", &first).write("class/late/b.csv", resaved);
    let expected = [json!([-60, 2]), json!([40, 2])];
    assert_eq!(people(&analyse(&shop, &[]).exits(0)), expected);
    assert_eq!(
        people(&shop.locx(&["run", "results/e/manifest.json", "--json", "--out", "again"]).exits(0)),
        expected
    );
    assert!(shop.read("results/e/report.html").contains("2 people"));

    analyse(&shop, &["--set", "lead=200 us"]).refused("heard another sound");
    shop.write("class/c.csv", first.replace("-150", "-145"));
    analyse(&shop, &[]).refused("but differently");
    shop.write("class/c.csv", first.replace("aa", "cc").replace("-150", "over there"));
    analyse(&shop, &[]).refused("c.csv, line 2: `over` is not an answer");
    shop.write("class/c.csv", "name,mark\nx,1\n");
    analyse(&shop, &[]).refused("no column called `participant`");
}

#[test]
fn claims_are_about_the_people_and_too_few_trials_are_reported() {
    let shop = Workshop::new();
    shop.write("e.loc", SCRIPT).write("class/a.csv", file(&shop, "aa", &[30, 30, -30]));
    assert_eq!(analyse(&shop, &[]).exits(1).json()["claims"][0]["evidence"], "-30 deg > 0 deg");
    assert!(shop.read("results/e/report.html").contains("`spread` could not be computed"));
}

#[test]
fn a_budget_drops_repeats_and_then_spreads_over_the_conditions() {
    let shop = Workshop::new();
    shop.write(
        "e.loc",
        "experiment e {\nvary a in 1 .. 6\nvary b in 1 .. 4\nrepeat 9\n\
        play click() |> at(a * b * 1 deg)\nask x = azimuth()\n}",
    );
    let conditions = |trials: &str| -> Vec<String> {
        let tracks = sitting(&shop, &["--trials", trials])["booklet"]["parts"][0]["tracks"].clone();
        tracks
            .as_array()
            .unwrap()
            .iter()
            .map(|track| track[0]["0"]["condition"].as_str().unwrap().into())
            .collect()
    };
    assert_eq!(conditions("60").len(), 48);
    let few = conditions("12");
    assert!(
        (1..=6).all(|a| few.iter().filter(|own| own.contains(&format!("a: {a}"))).count() == 2),
        "{few:?}"
    );
    shop.locx(&["export", "scene_probe.loc"]).refused("a person has no map");
    shop.locx(&["export", "azimuth.loc"]).refused("depend on an earlier one");
}
