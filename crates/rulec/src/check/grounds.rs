//! A wait must be true and needed.
//!
//! It is true where the grounds of its reason hold. It is needed where the spec permits none of the
//! outcomes that it postpones. So the invariants that say when a step may be taken also say when it
//! is due, and no second list of conditions can drift from them.

use super::Checker;
use super::invariants::unmet;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Ending, Language, OutcomeId, RowId, Target};
use crate::sets::Set;
use crate::show;

impl Checker<'_> {
    pub(super) fn false_reasons(&mut self) {
        let spec = &self.decision.spec;
        for ending in (0..spec.outcomes.len()).flat_map(|outcome| spec.endings(OutcomeId(outcome))) {
            let Some(reason) = spec.reason(ending) else { continue };
            let Some(because) = &reason.because else { continue };
            let name = &reason.item.name;
            let grounds = self.space.any(because);
            let unfounded = self.space.sets.minus(self.space.possible, grounds);
            if unfounded.is_empty() || unfounded == self.space.possible {
                let label = if unfounded.is_empty() { "every input meets them" } else { "no input meets them" };
                let problem = Diagnostic::new(Code::Vacuous, format!("the grounds of `{name}` say nothing"));
                self.problems.push(problem.at(because.span, label).help("list the facts that make the reason true"));
                continue;
            }
            for (row, _, inputs) in self.flow.ends(&mut self.space.sets, self.reach, unfounded, |end| end == ending) {
                let found = self.decision.row(row);
                let message = format!("the row `{}` gives the reason `{name}` without its grounds", found.item.name);
                let help = match spec.outcome(ending.outcome).postpones.is_empty() || reason.own {
                    true => "narrow the row's `when`, or give a reason that is true there".to_owned(),
                    false => format!("give a reason that is true there, or {}", self.own_reason(row, ending)),
                };
                let problem = Diagnostic::new(Code::FalseReason, message);
                self.report(Language::Two, (row, inputs), problem, &[], |problem, witness| {
                    let label = format!("`{name}` is true only with this");
                    problem.at(unmet(because, witness), label).note(&reason.item.doc).help(help)
                });
            }
        }
    }

    pub(super) fn needless_waits(&mut self) {
        let spec = &self.decision.spec;
        let permitted: Vec<_> = (0..spec.outcomes.len()).map(|outcome| self.permitted(OutcomeId(outcome))).collect();
        for (row, ending) in self.decision.endings() {
            // A reason of its own is how a team says that it means to be stricter.
            if spec.reason(ending).is_some_and(|reason| reason.own) {
                continue;
            }
            let wait = spec.outcome(ending.outcome);
            let mut steps = wait.postpones.iter().map(|step| {
                (spec.outcome(*step), self.flow.through(&mut self.space.sets, self.reach, row, permitted[step.0]))
            });
            let Some((step, inputs)) = steps.find(|(_, inputs)| !inputs.is_empty()) else { continue };
            let (name, due) = (&self.decision.row(row).item.name, &step.item.name);
            let problem = Diagnostic::new(Code::NeedlessWait, format!("the row `{name}` waits where `{due}` is due"));
            let help = format!("to be stricter than the spec, {}", self.own_reason(row, ending));
            self.report(Language::Two, (row, inputs), problem, &[], |problem, _| {
                problem.at(step.item.span, "no invariant forbids this for these facts").help(help)
            });
        }
    }

    /// The inputs for which a row could give `outcome` and break no invariant and no grounds.
    fn permitted(&mut self, outcome: OutcomeId) -> Set {
        let (spec, space) = (&self.decision.spec, &mut self.space);
        if !spec.outcomes.iter().any(|wait| wait.postpones.contains(&outcome)) {
            return Set::EMPTY;
        }
        let mut any = Set::EMPTY;
        for ending in spec.endings(outcome) {
            let grounds = spec.reason(ending).and_then(|reason| reason.because.as_ref());
            let mut permitted = grounds.map_or(Set::ALL, |grounds| space.any(grounds));
            // A team's invariant must not excuse a wait under one of the spec's reasons.
            for invariant in spec.invariants.iter().filter(|invariant| !invariant.own) {
                let excused = match (&invariant.requires, ending.is_among(&invariant.endings)) {
                    (Some(requires), true) => space.any(requires),
                    (None, false) => Set::EMPTY,
                    _ => continue,
                };
                let when = space.any(&invariant.when);
                let forbidden = space.sets.minus(when, excused);
                permitted = space.sets.minus(permitted, forbidden);
            }
            any = space.sets.or(any, permitted);
        }
        if spec.outcome(outcome).acts_on == Some(Target::Next) { space.sets.and(any, space.found) } else { any }
    }

    /// How to declare a reason for `row`, as YAML that can be pasted.
    fn own_reason(&self, row: RowId, ending: Ending) -> String {
        let (spec, when) = (&self.decision.spec, &self.decision.row(row).when);
        let outcome = &spec.outcome(ending.outcome).item.name;
        let because = if when.tests.is_empty() { "{FACT: VALUE}".to_owned() } else { show::pattern(&spec.words, when) };
        format!(
            "declare a reason of your own at the top of the file,\n\
             and write `then: {{{outcome}: OurReason}}` in the row:\n\
             reasons:\n  OurReason: {{outcome: {outcome}, because: {because}}}"
        )
    }
}
