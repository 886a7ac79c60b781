//! A bar on a terminal, and a line for each change anywhere else.

use std::time::Instant;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::cli::output;

const BAR: &str = "{prefix} [{bar:20}] {pos}/{len} {elapsed:>3}  {wide_msg}";

pub(in crate::cli) struct Progress {
    /// Hidden unless standard error is a terminal.
    bar: ProgressBar,
    name: String,
    began: Instant,
    shown: String,
}

impl Progress {
    pub(in crate::cli) fn new(bars: &MultiProgress, name: String) -> Self {
        let style = ProgressStyle::with_template(BAR).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = bars.add(ProgressBar::no_length().with_style(style.progress_chars("=> ")).with_prefix(name.clone()));
        Self { bar, name, began: Instant::now(), shown: String::new() }
    }

    pub(in crate::cli) fn show(&mut self, message: &str, pods: Option<(i64, i64)>) {
        let message = output::plain(message);
        let count = pods.map(|(updated, total)| format!("{updated}/{total} ")).unwrap_or_default();
        let line = format!("{count}{message}");
        if !self.bar.is_hidden() {
            if let Some((updated, total)) = pods {
                self.bar.set_length(total.unsigned_abs());
                self.bar.set_position(updated.unsigned_abs());
            }
            self.bar.set_message(message);
        } else if line != self.shown {
            output::remark(&format!("{:>4}s {}: {line}", self.began.elapsed().as_secs(), self.name));
        }
        self.shown = line;
    }

    pub(in crate::cli) fn last(&self) -> &str {
        &self.shown
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
