//! What a replay found. Text from a journal is cut to length, and shown without its control characters.

use std::fmt::{self, Write};

use serde::Serialize;

use super::line::Record;
use crate::limits::TALLIES;

/// Longer than a kind with the longest name that Kubernetes allows.
const TEXT_BYTES: usize = 400;

/// A recorded decision that the policy makes differently.
///
/// `Display` gives the text for people and `Serialize` the same for programs.
#[derive(Debug, Serialize)]
pub struct Difference {
    line: u64,
    time: String,
    kind: String,
    namespace: String,
    cluster: String,
    decision: String,
    name: Option<String>,
    was: Side,
    now: Side,
}

#[derive(Debug, Serialize)]
pub(super) struct Side {
    pub rule: String,
    outcome: String,
    reason: Option<String>,
    next: Option<String>,
}

/// The totals of a replay, with what it could not read and what it assumed.
///
/// `Display` gives the text for people and `Serialize` the same for programs.
#[derive(Debug, Default, Serialize)]
pub struct Replay {
    digest: String,
    recorded_digests: Vec<String>,
    pub(super) lines: u64,
    replayed: u64,
    different: u64,
    pub(super) lost: u64,
    changes: Vec<Tally>,
    skipped: Vec<Tally>,
    notes: Vec<Tally>,
    /// Those that the policy sets, if the journal may be of other values.
    pub(super) parameters: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Trouble {
    Foreign,
    Damaged,
    TooLong,
    OtherVersion,
    UnknownDecision,
    UnknownValue,
    MissingFact,
    UnknownFact,
    AssumedFact,
    OtherRow,
    More,
}

#[derive(Debug, Serialize)]
struct Tally {
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<Trouble>,
    message: String,
    count: u64,
    first_line: u64,
    last_line: u64,
}

fn clip(text: &str) -> String {
    text[..text.floor_char_boundary(TEXT_BYTES)].to_owned()
}

fn tally(all: &mut Vec<Tally>, code: Option<Trouble>, mut message: String, line: u64) {
    message.truncate(message.floor_char_boundary(TEXT_BYTES));
    let known = all.iter().position(|tally| tally.message == message);
    if let Some(tally) = all.get_mut(known.unwrap_or(TALLIES)) {
        (tally.count, tally.last_line) = (tally.count + 1, line);
        return;
    }
    let (code, message) = if all.len() < TALLIES { (code, message) } else { (Some(Trouble::More), "others".into()) };
    all.push(Tally { code, message, count: 1, first_line: line, last_line: line });
}

impl Side {
    pub fn new(rule: &str, outcome: &str, reason: Option<&str>, next: Option<&str>) -> Self {
        Self { rule: clip(rule), outcome: clip(outcome), reason: reason.map(clip), next: next.map(clip) }
    }

    fn row(&self) -> String {
        match &self.reason {
            Some(reason) => format!("{} ({}: {reason})", self.rule, self.outcome),
            None => format!("{} ({})", self.rule, self.outcome),
        }
    }
}

impl Replay {
    pub(super) fn new(digest: String) -> Self {
        Self { digest, ..Self::default() }
    }

    pub(super) fn skip(&mut self, trouble: Trouble, why: String) {
        tally(&mut self.skipped, Some(trouble), why, self.lines);
    }

    pub(super) fn note(&mut self, trouble: Trouble, what: String) {
        tally(&mut self.notes, Some(trouble), what, self.lines);
    }

    pub(super) fn count(&mut self, record: &Record) {
        self.replayed += 1;
        let (digests, digest) = (&mut self.recorded_digests, &record.rules[..record.rules.floor_char_boundary(64)]);
        if digests.len() < TALLIES && digests.iter().all(|known| known != digest) {
            digests.push(digest.into());
        }
    }

    pub(super) fn has_other_rules(&self) -> bool {
        self.recorded_digests.iter().any(|digest| *digest != self.digest)
    }

    pub(super) fn differ(&mut self, record: &Record, was: Side, now: Side) -> Difference {
        self.different += 1;
        let (decision, rows) = (&record.decision, (was.row(), now.row()));
        let change = match rows {
            (was, now) if was == now => format!("{decision}: {was} is about another member"),
            (was, now) => format!("{decision}: {was} becomes {now}"),
        };
        tally(&mut self.changes, None, change, self.lines);
        Difference {
            line: self.lines,
            time: clip(&record.time),
            kind: clip(&record.kind),
            namespace: clip(&record.namespace),
            cluster: clip(&record.cluster),
            decision: clip(decision),
            name: record.name.as_deref().map(clip),
            was,
            now,
        }
    }
}

/// A journal's text must not steer a terminal, or pass for a line of the report.
struct Plain<'a>(&'a str);

impl fmt::Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.contains(char::is_control) {
            return f.write_str(self.0);
        }
        self.0
            .chars()
            .try_for_each(|c| if c.is_control() { write!(f, "{}", c.escape_debug()) } else { f.write_char(c) })
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { line, time, kind, namespace, cluster, decision, name, was, now } = self;
        let head = format!("{time}  {kind} {namespace}/{cluster}  {decision}");
        write!(f, "{}  (line {line})", Plain(&head))?;
        for (label, side) in [("was", was), ("now", now)] {
            write!(f, "\n  {label}  ")?;
            for subject in name.iter().chain(&side.next) {
                write!(f, "{}: ", Plain(subject))?;
            }
            write!(f, "{}", Plain(&side.row()))?;
        }
        Ok(())
    }
}

impl fmt::Display for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { digest, recorded_digests, replayed, different, lost, parameters, .. } = self;
        if *replayed == 0 {
            write!(f, "No decision was replayed. A journal is what `rollbook run --journal` writes, uncompressed.")?;
        } else {
            let recorded = recorded_digests.join(", ");
            write!(f, "{different} of {replayed} decisions would be different.")?;
            write!(f, " Recorded under the tables {}; replayed under {digest}.", Plain(&recorded))?;
        }
        for (title, tallies) in [("Changes", &self.changes), ("Not replayed", &self.skipped), ("Notes", &self.notes)] {
            if !tallies.is_empty() {
                write!(f, "\n\n{title}:")?;
            }
            for Tally { message, count, first_line, last_line, .. } in tallies {
                write!(f, "\n{count:>7}  {}; ", Plain(message))?;
                match first_line == last_line {
                    true => write!(f, "line {first_line}")?,
                    false => write!(f, "first in line {first_line}, last in line {last_line}")?,
                }
            }
        }
        if *lost > 0 {
            write!(f, "\n\nThe operator could not write {lost} more of its decisions to the journal.")?;
        }
        if !parameters.is_empty() {
            write!(
                f,
                "\n\nA replay does not show the effect of parameters. This policy sets {}.",
                parameters.join(", ")
            )?;
        }
        Ok(())
    }
}
