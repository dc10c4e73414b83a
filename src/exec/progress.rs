//! Tells the user how the work is going, on standard error.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Progress {
    /// Bars on a terminal, and a few lines anywhere else.
    Shown,
    Hidden,
}

impl Progress {
    pub fn bar(self, task: &str, length: usize) -> ProgressBar {
        let bar = if self == Self::Shown { ProgressBar::new(length as u64) } else { ProgressBar::hidden() };
        let style =
            ProgressStyle::with_template("{prefix} [{bar:30}] {human_pos}/{human_len}, {eta} left {msg}")
                .expect("the template is sound");
        bar.with_style(style.progress_chars("=> "))
            .with_prefix(task.to_string())
            .with_finish(ProgressFinish::AndClear)
    }

    /// A bar that counts bytes, of which there may be no telling how many.
    pub fn bytes(self, task: &str, done: u64, length: Option<u64>) -> ProgressBar {
        let template = if length.is_some() {
            "{prefix} [{bar:30}] {bytes}/{total_bytes}, {eta} left"
        } else {
            "{prefix} {bytes}"
        };
        let style =
            ProgressStyle::with_template(template).expect("the templates are sound").progress_chars("=> ");
        self.bar(task, length.unwrap_or(u64::MAX) as usize).with_style(style).with_position(done)
    }

    pub fn say(self, line: impl std::fmt::Display) {
        use std::io::Write;
        if self == Self::Shown {
            // A closed pipe is no reason to stop training.
            let _ = writeln!(std::io::stderr(), "{line}");
        }
    }
}
