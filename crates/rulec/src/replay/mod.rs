//! Decides again what a journal records. `docs/journal.md` describes the format.

mod decide;
mod line;
mod report;

use std::io::{self, BufRead, Read};

pub use report::{Difference, Replay};

use crate::Rulebook;
use crate::limits::LINE_BYTES;
use decide::Inputs;
use line::{Entry, Record};
use report::{Side, Trouble};

pub(crate) fn replay(
    book: &Rulebook,
    mut journal: impl BufRead,
    mut differs: impl FnMut(&Difference) -> io::Result<()>,
) -> io::Result<Replay> {
    let ids = book.decisions.iter().map(|decision| decision.spec.id()).collect();
    let mut run = Run { book, ids, report: Replay::new(book.digest()) };
    let mut line = Vec::new();
    loop {
        line.clear();
        if journal.by_ref().take(LINE_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(run.finish());
        }
        run.report.lines += 1;
        if line.len() > LINE_BYTES && !line.ends_with(b"\n") {
            journal.skip_until(b'\n')?;
            run.report.skip(Trouble::TooLong, format!("longer than {} MiB", LINE_BYTES >> 20));
            continue;
        }
        // The first is many times quicker.
        let text = str::from_utf8(&line).map_or_else(|_| String::from_utf8_lossy(&line), Into::into);
        for entry in line::entries(&text) {
            if let Some(difference) = run.entry(entry) {
                differs(&difference)?;
            }
        }
    }
}

struct Run<'a> {
    book: &'a Rulebook,
    /// Those of the book's decisions, in its order.
    ids: Vec<String>,
    report: Replay,
}

impl Run<'_> {
    fn entry(&mut self, entry: Entry) -> Option<Difference> {
        match entry {
            Entry::Decision(record) => return self.decision(&record),
            Entry::Lost(count) => self.report.lost = self.report.lost.saturating_add(count),
            Entry::Unread(trouble, why) => self.report.skip(trouble, why),
        }
        None
    }

    fn decision(&mut self, record: &Record) -> Option<Difference> {
        let Some(index) = self.ids.iter().position(|id| *id == record.decision) else {
            let why = format!("this release has no decision `{}`", record.decision);
            self.report.skip(Trouble::UnknownDecision, why);
            return None;
        };
        let decision = &self.book.decisions[index];
        let mut inputs = Inputs::read(decision, record);
        let decided = inputs.decide();
        inputs.notes().for_each(|(trouble, what)| self.report.note(trouble, what));
        let (row, ending, next) = decided.map_err(|(trouble, why)| self.report.skip(trouble, why)).ok()?;
        self.report.count(record);

        let spec = &decision.spec;
        let (outcome, reason) = (&spec.outcome(ending.outcome).item.name, spec.reason(ending).map(|it| &*it.item.name));
        let same_result =
            (&**outcome, reason, next) == (&*record.outcome, record.reason.as_deref(), record.next.as_deref());
        if same_result && record.rule.split_once('/') == Some((&spec.name, &row.name)) {
            return None;
        }
        let was = Side::new(&record.rule, &record.outcome, record.reason.as_deref(), record.next.as_deref());
        let now = Side::new(&decision.rule_id(row), outcome, reason, next);
        if same_result {
            let what = format!("{}: `{}` decides as `{}` did", spec.id(), now.rule, was.rule);
            self.report.note(Trouble::OtherRow, what);
            return None;
        }
        Some(self.report.differ(record, was, now))
    }

    fn finish(mut self) -> Replay {
        if self.report.has_other_rules() {
            let set = self.book.parameters.iter().filter(|parameter| parameter.value != parameter.default);
            self.report.parameters = set.map(|it| format!("{}/{}", it.area, it.item.name)).collect();
        }
        self.report
    }
}
