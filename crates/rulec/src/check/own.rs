//! What rows over a team's own facts must do: say what `unknown` means, and leave a way on.

use super::Checker;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Ending, FactId, FactKind, Mask};
use crate::own::UNKNOWN;
use crate::sets::{Cube, Set};

impl Checker<'_> {
    pub(super) fn own_facts(&mut self) {
        if self.decision.spec.takes_own_facts && self.decision.is_complete() {
            self.decision.spec.words.own().for_each(|(fact, _)| self.is_handled(fact));
            self.can_go_on();
        }
    }

    /// Added rows stand above one that matches everything, so the check for gaps would let `unknown` pass in silence.
    fn is_handled(&mut self, id: FactId) {
        let (decision, fact) = (self.decision, self.decision.spec.words.fact(id));
        let rows = decision.flow.iter().flat_map(|table| &decision.table(*table).rows);
        let tests = rows.flat_map(|row| &row.when.tests).filter(|test| test.fact == id);
        let (tested, name) = (tests.fold(0, |all, test| all | test.allowed), &fact.item.name);
        let problem = if tested == 0 {
            Diagnostic::new(Code::Vacuous, format!("no row tests the fact `{name}`"))
                .help("test it in a row, or delete it")
        } else if fact.names(!tested).contains(&UNKNOWN) {
            Diagnostic::new(Code::Gap, format!("no row says what happens when `{name}` is `{UNKNOWN}`"))
                .note("its source can fail")
                .help(format!("add `{UNKNOWN}` to the values that wait, or give it a row of its own"))
        } else {
            return;
        };
        self.problems.push(problem.at(fact.item.span, "declared here"));
    }

    /// Whatever the spec's own facts are, some values of the team's facts must lead to an outcome that does not wait.
    fn can_go_on(&mut self) {
        let spec = &self.decision.spec;
        let waits = |ending: Ending| !spec.outcome(ending.outcome).postpones.is_empty();
        let going = self.flow.ends(&mut self.space.sets, self.reach, Set::ALL, |ending| !waits(ending));
        let going = going.into_iter().fold(Set::EMPTY, |all, (.., inputs)| self.space.sets.or(all, inputs));
        let shipped = spec.words.ids().map(|id| (id, spec.words.fact(id)));
        let shipped = shipped.filter(|(_, fact)| fact.source.is_none() && matches!(fact.kind, FactKind::Supplied));
        let cases = shipped.fold(vec![Cube::new()], |cases, (id, fact)| {
            let with = |bit: usize| cases.iter().map(move |case| [&case[..], &[(id, (1 as Mask) << bit)]].concat());
            (0..fact.values.len()).flat_map(with).collect()
        });
        for case in cases {
            let mut inputs = self.space.sets.cube(&case);
            // A policy that goes on only while a source is broken waits for ever too.
            for (id, _) in spec.words.own() {
                let unknown = spec.words.fact(id).values.iter().position(|value| value.name == UNKNOWN);
                let broken = unknown.map_or(Set::EMPTY, |bit| self.space.sets.test(id, 1 << bit));
                inputs = self.space.sets.minus(inputs, broken);
            }
            if !self.space.sets.and(inputs, going).is_empty() {
                continue;
            }
            let problem = Diagnostic::new(Code::Invariant, "these rows wait for ever, whatever your own facts are");
            let rows = self.flow.ends(&mut self.space.sets, self.reach, inputs, waits);
            let problem =
                rows.iter().fold(problem, |problem, (row, ..)| problem.at(self.decision.row(*row).then_span, "waits"));
            return self
                .problems
                .push(problem.counterexample(self.input(&case)).help("a wait must depend on a fact that can change"));
        }
    }
}
