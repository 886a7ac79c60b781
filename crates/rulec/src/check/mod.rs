//! The checks. Each is exact over all combinations of the declared facts.

mod grounds;
mod invariants;
mod order;
mod own;
pub(crate) mod phases;
mod tables;

use crate::analysis::{Flow, Reach, Space, TableFlow};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Decision, FactId, Language, RowId};
use crate::sets::{Cube, Set};
use crate::show;

struct Checker<'a> {
    decision: &'a Decision,
    space: Space<'a>,
    flow: &'a Flow<'a>,
    /// From the entry table.
    reach: &'a Reach,
    /// The rows reported so far, each with whether that was a warning.
    blamed: Vec<(RowId, bool)>,
    problems: Vec<Diagnostic>,
}

/// Checks one decision, and returns what code generation needs to know of its tables.
pub(crate) fn decision(decision: &Decision, problems: &mut Vec<Diagnostic>) -> Vec<TableFlow> {
    let mut space = Space::new(decision);
    let flow = Flow::new(decision, &mut space);
    let reach = flow.reach(&mut space.sets, decision.entry, space.possible);
    let mut checker = Checker { decision, space, flow: &flow, reach: &reach, blamed: Vec::new(), problems: Vec::new() };
    checker.tables();
    checker.order(Language::One);
    checker.invariants(Language::One);
    checker.examples();
    checker.phases();
    checker.own_facts();
    if checker.space.sets.is_exhausted() {
        problems.push(too_intricate(decision));
        return flow.tables;
    }
    problems.append(&mut checker.problems);
    checker.order(Language::Two);
    checker.false_reasons();
    checker.invariants(Language::Two);
    checker.needless_waits();
    if checker.space.sets.is_exhausted() {
        let has_older = decision.flow.iter().any(|table| decision.table(*table).language < Language::Two);
        checker.problems = vec![too_intricate(decision).warning_if(has_older)];
    }
    problems.append(&mut checker.problems);
    flow.tables
}

pub(crate) fn too_intricate(decision: &Decision) -> Diagnostic {
    Diagnostic::new(Code::Limit, format!("`{}` takes too much work to analyse", decision.spec.id()))
        .at(decision.table(decision.entry).item.span, "")
        .help("let rows that test the same facts stand together, and move unrelated ones to their own table")
}

impl Checker<'_> {
    /// Blames `row` for what a check of the language `since` has found. `finish` adds the check's own words.
    fn report(
        &mut self,
        since: Language,
        (row, mut inputs): (RowId, Set),
        problem: Diagnostic,
        mention: &[FactId],
        finish: impl FnOnce(Diagnostic, &Cube) -> Diagnostic,
    ) {
        let table = self.decision.table(row.table);
        let mut lenient = table.language < since;
        let mut reach = None;
        if since == Language::Two && !lenient && !table.overlaid {
            // A shipped row that goes wrong only behind a team's older table is that table's doing.
            let modern = self.flow.reach_in(since, &mut self.space.sets, self.decision.entry, self.space.possible);
            match self.flow.through(&mut self.space.sets, &modern, row, inputs) {
                Set::EMPTY => lenient = true,
                through => (inputs, reach) = (through, Some(modern)),
            }
        }
        // A wrong wait fails several of these checks, and the first says enough.
        if since == Language::Two && self.blamed.iter().any(|(other, warned)| *other == row && (lenient || !warned)) {
            return;
        }
        self.blamed.push((row, lenient));
        let (problem, witness) = self.blame(problem, reach.as_ref().unwrap_or(self.reach), row, inputs, mention);
        self.problems.push(finish(problem, &witness).warning_if(lenient));
    }

    /// Points at `row`, at the rows that route `inputs` to it, and gives one such input.
    fn blame(
        &mut self,
        problem: Diagnostic,
        reach: &Reach,
        row: RowId,
        inputs: Set,
        mention: &[FactId],
    ) -> (Diagnostic, Cube) {
        let decision = self.decision;
        let (route, inputs) = self.flow.route(&mut self.space.sets, reach, row, inputs);
        let last = decision.row(row);
        let label = format!("`{}` decides `{}`", last.item.name, show::then(decision, last.then));
        let mut problem = problem.at(last.then_span, label);
        for row in route.iter().map(|id| decision.row(*id)) {
            problem = problem.at(row.then_span, format!("reached through `{}`", row.item.name));
        }
        let witness = self.space.witness(inputs, mention);
        (problem.counterexample(self.input(&witness)), witness)
    }

    fn input(&self, cube: &Cube) -> String {
        if cube.is_empty() { "any input".to_owned() } else { show::tests(self.space.words, cube) }
    }
}
