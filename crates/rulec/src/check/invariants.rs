//! Invariants and worked examples, proved along every route.

use super::Checker;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{AnyOf, Ending, Example, Invariant, Item, Language, TableId};
use crate::sets::{Cube, Set};
use crate::show;
use crate::source::Span;

impl Checker<'_> {
    pub(super) fn invariants(&mut self, since: Language) {
        for invariant in self.decision.spec.invariants.iter().filter(|invariant| invariant.since == since) {
            let when = self.space.any(&invariant.when);
            if self.space.sets.and(when, self.space.possible).is_empty() {
                self.vacuous(&invariant.item, "no input matches its `when`".to_owned());
            } else if let Some(requires) = &invariant.requires {
                self.requires(invariant, when, requires);
            } else {
                self.always(invariant, when);
            }
        }
    }

    fn requires(&mut self, invariant: &Invariant, when: Set, requires: &AnyOf) {
        let (flow, spec) = (self.flow, &self.decision.spec);
        let guarded = |ending: Ending| ending.is_among(&invariant.endings);
        let endings = show::endings(spec, &invariant.endings);
        let allowed = self.space.any(requires);
        let forbidden = self.space.sets.minus(when, allowed);
        if forbidden.is_empty() {
            return self.vacuous(&invariant.item, "every input meets its `requires`".to_owned());
        }
        let mut rows = self.decision.endings().filter(|(_, ending)| guarded(*ending));
        let triggered = rows.any(|(row, _)| !flow.through(&mut self.space.sets, self.reach, row, when).is_empty());
        // A later invariant must not take away a team's freedom to do without an outcome.
        if !triggered && invariant.since == Language::One && self.decision.is_complete() {
            return self.vacuous(&invariant.item, format!("no input that it speaks of ends in {endings}"));
        }
        for (row, _, inputs) in flow.ends(&mut self.space.sets, self.reach, forbidden, guarded) {
            let problem = broken(&self.decision.row(row).item, &invariant.item);
            let label = format!("`{}` requires this for {endings}", invariant.item.name);
            self.report(invariant.since, (row, inputs), problem, &[], |problem, witness| {
                problem.at(unmet(requires, witness), label).note(&invariant.item.doc)
            });
        }
    }

    fn always(&mut self, invariant: &Invariant, when: Set) {
        let other = |ending: Ending| !ending.is_among(&invariant.endings);
        let label = format!("this must always end in {}", show::endings(&self.decision.spec, &invariant.endings));
        for (row, _, inputs) in self.flow.ends(&mut self.space.sets, self.reach, when, other) {
            let problem = broken(&self.decision.row(row).item, &invariant.item);
            self.report(invariant.since, (row, inputs), problem, &[], |problem, _| {
                problem.at(invariant.when.span, &label).note(&invariant.item.doc)
            });
        }
    }

    pub(super) fn vacuous(&mut self, invariant: &Item, why: String) {
        self.problems.push(
            Diagnostic::new(Code::Vacuous, format!("no input can trigger the invariant `{}`", invariant.name))
                .at(invariant.span, why)
                .note(&invariant.doc)
                .help("an invariant that guards nothing proves nothing: a row is missing, or the invariant is wrong"),
        );
    }

    pub(super) fn examples(&mut self) {
        for id in &self.decision.flow {
            for example in &self.decision.table(*id).examples {
                self.example(*id, example);
            }
        }
    }

    fn example(&mut self, table: TableId, example: &Example) {
        let given = self.space.pattern(&example.given);
        let mut given = self.space.sets.and(given, self.space.possible);
        if self.flow.tables[table.0].has_next {
            given = self.space.sets.and(given, self.space.found);
        }
        if given.is_empty() && self.decision.is_complete() {
            let problem = Diagnostic::new(Code::Example, "this example shows nothing");
            self.problems.push(problem.at(example.given.span, "no input of this table matches"));
        }
        let reach = self.flow.reach(&mut self.space.sets, table, given);
        let other = |ending: Ending| !ending.is_among(&[example.expect]);
        // A team that adds a row cannot update the table's examples, so they no longer speak of that row's inputs.
        let file_of = |id: TableId| self.decision.table(id).item.span.file;
        let rows = self.decision.flow.iter().flat_map(|table| self.decision.rows(*table));
        let added = rows
            .filter(|(id, row)| row.item.span.file != file_of(id.table) && example.expect_span.file == file_of(table));
        let spoken_of = added.fold(Set::ALL, |left, (id, _)| {
            let taken = self.flow.through(&mut self.space.sets, &reach, id, Set::ALL);
            self.space.sets.minus(left, taken)
        });
        if let Some((row, _, inputs)) = self.flow.ends(&mut self.space.sets, &reach, spoken_of, other).first() {
            let problem =
                Diagnostic::new(Code::Example, "this example no longer holds").at(example.expect_span, "expected");
            let (problem, _) = self.blame(problem, &reach, *row, *inputs, &[]);
            self.problems.push(problem.help(
                "every input that matches `given` must end as expected; if the change is meant, update the example",
            ));
        }
    }
}

pub(super) fn broken(row: &Item, invariant: &Item) -> Diagnostic {
    Diagnostic::new(Code::Invariant, format!("the row `{}` breaks the invariant `{}`", row.name, invariant.name))
}

/// The one condition to point at, or all of `requires` if it offers alternatives.
pub(super) fn unmet(requires: &AnyOf, witness: &Cube) -> Span {
    let [pattern] = &requires.patterns[..] else {
        return requires.span;
    };
    let fails = |fact, allowed| witness.iter().any(|(other, value)| *other == fact && value & allowed == 0);
    pattern.tests.iter().find(|test| fails(test.fact, test.allowed)).map_or(requires.span, |test| test.span)
}
