//! Runs one decision on given facts, and explains each row on the way.

mod members;
mod report;

pub(crate) use members::tie;
pub use report::Evaluation;

use crate::analysis::{Flow, Space};
use crate::diagnostic::{Code, Diagnostic, Errors};
use crate::model::{Decision, FOUND, FactId, Item, Mask, NONE, OrderTable, Pattern, Piece, Row, TableId, Then};
use crate::parse::{Input, Reader, Scope};
use crate::sets::{Cube, Set};
use crate::source::Sources;
use crate::{Rulebook, check, show, yaml};
use members::Roster;
use report::{Answer, Status, Step};

pub(crate) fn eval(
    book: &Rulebook,
    name: &str,
    table: Option<&str>,
    facts: &[(&str, &str)],
) -> Result<Evaluation, Errors> {
    let given = Sources::loose(facts);
    let refuse = |problem| Errors::new(&given, vec![problem]);
    let decision = find(book, name).map_err(refuse)?;
    let start = start(decision, table).map_err(refuse)?;
    let scope = if matches!(start, Start::Order(_)) { Scope::Member } else { Scope::Decision };
    let (mut reader, mut input) = (Reader::default(), Input::default());
    for (index, file) in given.files.iter().enumerate() {
        if let Some(node) = yaml::parse(index, &file.text, &mut reader.problems) {
            reader.input(&decision.spec.words, scope, &node, &mut input);
        }
    }
    if !reader.problems.is_empty() {
        return Err(Errors::new(&given, reader.problems));
    }
    let mut known: Cube = input.tests.iter().map(|test| (test.fact, test.allowed)).collect();
    let roster = input.members.as_deref().map(|members| Roster::new(decision, &input.tests, members));
    let roster = roster.transpose().map_err(refuse)?;
    known.extend(roster.iter().flat_map(Roster::facts));

    for (index, fact) in decision.spec.words.facts.iter().enumerate() {
        let missing = known.iter().all(|(given, _)| given.0 != index);
        known.extend(fact.usually.filter(|_| missing).map(|value| (FactId(index), 1 << value)));
    }

    let mut space = Space::new(decision);
    let flow = Flow::new(decision, &mut space);
    let words = &decision.spec.words;
    let entered_with_next = matches!(start, Start::Table(table) if flow.tables[table.0].has_next);
    if entered_with_next || known.iter().any(|(fact, _)| words.is_of_next(*fact)) {
        known.extend(words.next().map(|next| (next, FOUND)));
    }
    let inputs = space.sets.cube(&known);
    let inputs = space.sets.and(inputs, space.possible);
    if inputs.is_empty() {
        return Err(refuse(impossible(decision)));
    }
    let report = Evaluation::new(decision.spec.id(), roster.as_ref().map(Roster::order));
    let mut walk = Walk { book, decision, space, inputs, roster, report };
    match start {
        Start::Table(table) => walk.tables(&flow, table),
        Start::Order(table) => walk.order(table),
    }
    if walk.space.sets.is_exhausted() {
        return Err(Errors::new(&book.sources, vec![check::too_intricate(decision)]));
    }
    Ok(walk.report)
}

/// By its full name, or by its own if only one area has it.
fn find<'a>(book: &'a Rulebook, name: &str) -> Result<&'a Decision, Diagnostic> {
    let named = book.decisions.iter().filter(|one| one.spec.id() == name || one.spec.name == name);
    let named: Vec<_> = named.collect();
    if let [decision] = named[..] {
        return Ok(decision);
    }
    let offered = book.decisions.iter().filter(|one| named.is_empty() || one.spec.name == name);
    let ids: Vec<_> = offered.map(|one| one.spec.id()).collect();
    Err(Diagnostic::unknown("decision", name, None, ids.iter().map(String::as_str)))
}

#[derive(Clone, Copy)]
enum Start<'a> {
    Table(TableId),
    Order(&'a OrderTable),
}

fn start<'a>(decision: &'a Decision, name: Option<&str>) -> Result<Start<'a>, Diagnostic> {
    let Some(name) = name else {
        return Ok(Start::Table(decision.entry));
    };
    let tables = decision.flow.iter().map(|id| (decision.table(*id).item.name.as_str(), Start::Table(*id)));
    let tables = tables.chain(decision.order.iter().map(|table| (table.item.name.as_str(), Start::Order(table))));
    let found = tables.clone().find(|(other, _)| *other == name).map(|(_, start)| start);
    found.ok_or_else(|| Diagnostic::unknown("table", name, None, tables.map(|(name, _)| name)))
}

fn impossible(decision: &Decision) -> Diagnostic {
    let first = decision.spec.next.iter().map(|next| show::any_of(&decision.spec.words, &next.first));
    Diagnostic::new(Code::Shape, "these facts cannot hold together")
        .note("a fact of `next`, and a table that is entered only with one, rule out `next: none`")
        .note(format!("`next` is always a member with {}", first.collect::<String>()))
}

struct Walk<'a> {
    book: &'a Rulebook,
    decision: &'a Decision,
    space: Space<'a>,
    /// Every input that agrees with the given facts.
    inputs: Set,
    roster: Option<Roster<'a>>,
    report: Evaluation,
}

impl Walk<'_> {
    fn tables(&mut self, flow: &Flow, start: TableId) {
        let decision = self.decision;
        let mut table = decision.table(start);
        while let Some(index) = self.first(&table.item, table.rows.iter().map(|row| (&row.item, &row.when))) {
            match table.rows[index].then {
                Then::Table(next) => table = decision.table(next),
                Then::End(_) => return self.report.answer = self.answer(&table.rows[index]),
            }
        }
        // A row is open, yet all ways on from it may still meet.
        let reach = flow.reach(&mut self.space.sets, start, self.inputs);
        let ends = flow.ends(&mut self.space.sets, &reach, Set::ALL, |_| true);
        if let [(row, ..)] = ends[..] {
            self.report.answer = self.answer(decision.row(row));
            return self.report.missing.clear();
        }
        for (_, ending, _) in ends {
            let ending = show::ending(&decision.spec, ending);
            if !self.report.possible.contains(&ending) {
                self.report.possible.push(ending);
            }
        }
    }

    fn order(&mut self, table: &OrderTable) {
        if let Some(index) = self.first(&table.item, table.rows.iter().map(|(item, when)| (item, when))) {
            self.report.answer = Some(Answer {
                rule: self.decision.rule_id(&table.rows[index].0),
                outcome: format!("rank {} of {}", index + 1, table.rows.len()),
                reason: None,
                message: format!("Lower ranks go first; ties: {}", table.ties.name()),
                help: None,
            });
        }
    }

    /// The first row that matches, unless the given facts leave a row before it open.
    fn first<'r>(&mut self, table: &Item, rows: impl Iterator<Item = (&'r Item, &'r Pattern)>) -> Option<usize> {
        let words = self.space.words;
        for (index, (item, when)) in rows.enumerate() {
            let mut tests: Cube = when.tests.iter().map(|test| (test.fact, test.allowed)).collect();
            if tests.iter().any(|(fact, _)| words.is_of_next(*fact)) {
                match words.next().map(|next| (next, self.known(next))) {
                    Some((next, NONE)) => tests = vec![(next, FOUND)],
                    Some((next, known)) if known != FOUND => tests.insert(0, (next, FOUND)),
                    _ => {}
                }
            }
            let matching = self.space.pattern(when);
            let (status, because) = if self.space.sets.within(self.inputs, matching) {
                (Status::Matched, tests.iter().map(|(fact, _)| show::test(words, *fact, self.known(*fact))).collect())
            } else if self.space.sets.and(self.inputs, matching).is_empty() {
                (Status::Skipped, self.failures(&tests))
            } else {
                let open = tests.iter().filter(|(fact, allowed)| self.known(*fact) & !allowed != 0);
                self.report.missing = open.map(|(fact, _)| words.fact(*fact).item.name.clone()).collect();
                (
                    Status::Open,
                    tests
                        .iter()
                        .map(|(fact, allowed)| format!("needs {}", show::test(words, *fact, *allowed)))
                        .collect(),
                )
            };
            let (rule, source) = (self.decision.rule_id(item), self.book.sources.cite(item.span));
            self.report.steps.push(Step { table: table.name.clone(), rule, source, status, because });
            match status {
                Status::Matched => return Some(index),
                Status::Open => return None,
                Status::Skipped => {}
            }
        }
        None
    }

    fn known(&self, fact: FactId) -> Mask {
        self.space.sets.values(self.inputs, fact)
    }

    fn failures(&self, tests: &Cube) -> Vec<String> {
        let failed = tests.iter().filter(|(fact, allowed)| self.known(*fact) & allowed == 0);
        let explain = |(fact, allowed): &(FactId, Mask)| {
            let given = show::condition(self.space.words.fact(*fact), self.known(*fact));
            format!("needs {}, has {given}", show::test(self.space.words, *fact, *allowed))
        };
        let failures: Vec<_> = failed.map(explain).collect();
        if failures.is_empty() { vec!["no such member can be `next`".to_owned()] } else { failures }
    }

    fn answer(&self, row: &Row) -> Option<Answer> {
        let Then::End(ending) = row.then else {
            return None;
        };
        let spec = &self.decision.spec;
        let reason = spec.reason(ending);
        Some(Answer {
            rule: self.decision.rule_id(&row.item),
            outcome: spec.outcome(ending.outcome).item.name.clone(),
            reason: reason.map(|reason| reason.item.name.clone()),
            message: row.say.iter().map(|piece| self.fill(piece)).collect(),
            help: reason.and_then(|reason| reason.help.clone()),
        })
    }

    /// A placeholder stays as it is when the input does not settle it.
    fn fill(&self, piece: &Piece) -> String {
        let words = self.space.words;
        let filled = match piece {
            Piece::Literal(text) => Some(text.clone()),
            Piece::Fact(id) if !words.fact(*id).is_count() => match words.fact(*id).names(self.known(*id))[..] {
                [value] => Some(value.to_owned()),
                _ => None,
            },
            _ => self.roster.as_ref().and_then(|roster| roster.fill(piece)),
        };
        filled.unwrap_or_else(|| show::say(words, std::slice::from_ref(piece)))
    }
}
