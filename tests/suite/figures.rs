//! Every kind of figure, in every format.

use crate::workshop::Workshop;

#[test]
fn each_figure_is_written_as_svg_png_and_pdf_with_its_labels() {
    let script = "experiment e {
      vary pitch in [100, 1000, 10_000] Hz
      vary height in [0, 20] deg
      repeat 9
      let answer = height + repeat * 1 deg + ln(pitch / 1 Hz) * 1 deg
      let across = mean(answer) by pitch, height
      let people = tabulate({ pitch: [100, 10_000] Hz }, [5, 9] deg, errors: [1, 2] deg)
      plot line(across, x: pitch, panel: height, human: people, log_x: true, log_y: true, title: \"one\")
      plot bars(across, x: pitch, colour: height, title: \"two\")
      plot points(answer, x: repeat, fit: true, title: \"three\")
      plot heatmap(answer, x: height, step: 5 deg, title: \"four\")
      plot letter_values(answer, x: pitch, title: \"five\")
    }";
    let shop = Workshop::new();
    let result = shop.write("e.loc", script).locx(&["run", "e.loc", "--json"]).exits(0).json();
    let files = result["files"].as_array().unwrap().iter().map(|file| file.as_str().unwrap());
    let stems: Vec<_> = files.filter_map(|file| file.strip_suffix(".svg")).collect();
    assert_eq!(stems.len(), 5);
    for (stem, title) in stems.iter().zip(["one", "two", "three", "four", "five"]) {
        let bytes = |extension| std::fs::read(shop.path(&format!("results/e/{stem}.{extension}"))).unwrap();
        assert!(bytes("png").starts_with(b"\x89PNG") && bytes("pdf").starts_with(b"%PDF"), "{stem}");
        let svg = String::from_utf8(bytes("svg")).unwrap();
        assert!(svg.contains(&format!(">{title}<")) && !svg.contains("NaN"), "{stem}");
        assert_eq!(svg.contains(">people<"), title == "one");
    }
}
