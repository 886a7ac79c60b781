//! Results go to standard output, progress and warnings to standard error. Either may be closed.

use std::io::{ErrorKind, IsTerminal, Write};

use clap::{
    ValueEnum,
    builder::styling::{AnsiColor, Style},
};
use serde::Serialize;

use super::exit::Problem;

pub(super) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(super) const OPEN: Style = AnsiColor::Yellow.on_default().bold();

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
}

/// Whether anybody still reads. A reader that has left, as `head` does, is no error.
pub(super) fn print(text: impl AsRef<[u8]>) -> Result<bool, Problem> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Problem::usage(format!("cannot write the output: {error}"))),
    }
}

pub(super) fn remark(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

pub(super) fn warn(message: &str) {
    remark(&format!("warning: {}", plain(message)));
}

pub(super) fn json(value: &impl Serialize) -> String {
    format!("{:#}\n", serde_json::json!(value))
}

/// Text from a cluster must not move the cursor, or begin a line that a CI runner would obey.
pub(super) fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub(super) fn paint(style: Style, text: &str) -> String {
    let unwanted = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        || std::env::var_os("TERM").is_some_and(|value| value == "dumb");
    if unwanted || !std::io::stdout().is_terminal() {
        return text.into();
    }
    format!("{style}{text}{style:#}")
}

/// Aligns rows of cells in columns.
pub(super) fn table(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut writer = tabwriter::TabWriter::new(Vec::new()).padding(2);
    for row in rows {
        let cells: Vec<_> = row.iter().map(|cell| plain(cell)).collect();
        let _ = writeln!(writer, "{}", cells.join("\t"));
    }
    let aligned = writer.into_inner().unwrap_or_default();
    let aligned = String::from_utf8_lossy(&aligned);
    aligned.lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

/// Lines of a label and its text, where the texts start in one column.
#[derive(Default)]
pub(super) struct Sheet(pub String);

impl Sheet {
    pub(super) fn line(&mut self, label: &str, text: &str) {
        self.lead(label, "", text);
    }

    /// `painted` comes from [`paint`], and goes before the text.
    pub(super) fn lead(&mut self, label: &str, painted: &str, text: &str) {
        let label = if label.is_empty() { String::new() } else { format!("{label}:") };
        self.0 += &format!("{label:<11}{painted}{}\n", plain(text));
    }

    pub(super) fn gap(&mut self) {
        self.0.push('\n');
    }

    /// The batches, their time, and each gate but the one whose message is `shown` anyway.
    pub(super) fn schedule(&mut self, schedule: &crate::lifecycle::Schedule, shown: Option<&str>) {
        self.gap();
        for (batch, number) in schedule.batches.iter().zip(1_u32..) {
            self.line(&format!("Batch {number}"), &batch.join(", "));
        }
        if !schedule.batches.is_empty() {
            let time = jiff::SignedDuration::from_secs(schedule.estimated_seconds);
            self.line("Estimate", &format!("{time:#}, and more if tasks have to end or segments have to move"));
        }
        for gate in schedule.gates.iter().filter(|gate| shown != Some(&gate.message)) {
            self.line("Gate", &format!("{} [{}]", gate.message, gate.rule));
        }
    }

    /// A rule, what it says, the facts that made it fire, and what a person can do.
    pub(super) fn decision(&mut self, label: &str, decision: &crate::lifecycle::DecisionStatus) {
        self.line(label, &decision.message);
        let reason = decision.reason.iter().map(|reason| format!(" ({reason})"));
        let reason: String = reason.collect();
        let whose = if decision.own_rule { ", your team's own rule," } else { "" };
        self.line("Rule", &format!("{}{whose} says {}{reason}", decision.rule, decision.outcome));
        let facts: Vec<_> = decision.facts.iter().map(|(fact, value)| format!("{fact}={value}")).collect();
        for (index, facts) in facts.chunks(4).enumerate() {
            self.line(if index == 0 { "Facts" } else { "" }, &facts.join("  "));
        }
        if let Some(help) = &decision.help {
            self.line("Help", help);
        }
    }
}
