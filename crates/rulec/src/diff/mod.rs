//! The inputs on which two sets of tables for the same specs disagree.

mod order;
mod own;
mod report;

pub use report::Diff;

use crate::analysis::{Flow, Space};
use crate::diagnostic::{Code, Diagnostic, Errors};
use crate::model::{Decision, Ending, RowId};
use crate::sets::Set;
use crate::{Rulebook, check, show};
use report::{Change, Class, DecisionDiff, ParameterChange, Side};

/// Patterns listed for one class of inputs, beyond which a review would not read on.
const PATTERNS: usize = 8;

pub(crate) fn diff(old: &Rulebook, new: &Rulebook) -> Result<Diff, Errors> {
    if !old.sources.specs().eq(new.sources.specs()) {
        let problem = Diagnostic::new(Code::Layout, "tables can be compared only under the same specs");
        return Err(Errors::new(&new.sources, vec![problem]));
    }
    let mut decisions = Vec::new();
    let mut sources = Vec::new();
    for (old, changed) in old.decisions.iter().zip(&new.decisions) {
        sources.extend(own::changes(old, changed));
        let (old, changed) = &own::over_the_same_facts(old, changed);
        let mut space = Space::new(old);
        let outcomes = outcomes(&mut space, old, changed);
        let (order, ties) = order::changes(&mut space, old, changed);
        if space.sets.is_exhausted() {
            return Err(Errors::new(&new.sources, vec![check::too_intricate(changed)]));
        }
        if !outcomes.is_empty() || !order.is_empty() || ties.is_some() {
            decisions.push(DecisionDiff { decision: old.spec.id(), outcomes, order, ties });
        }
    }
    let changed = old.parameters.iter().zip(&new.parameters).filter(|(was, now)| was.value != now.value);
    let parameters = changed.map(|(was, now)| ParameterChange {
        parameter: format!("{}/{}", was.area, was.item.name),
        was: show::setting(&was.value),
        now: show::setting(&now.value),
    });
    let parameters = parameters.chain(sources).collect();
    Ok(Diff { old_digest: old.digest(), new_digest: new.digest(), parameters, decisions })
}

fn outcomes(space: &mut Space, old: &Decision, new: &Decision) -> Vec<Change> {
    let [before, after] = [old, new].map(|decision| {
        let flow = Flow::new(decision, space);
        let reach = flow.reach(&mut space.sets, decision.entry, space.possible);
        flow.ends(&mut space.sets, &reach, Set::ALL, |_| true)
    });
    let mut changes = Vec::new();
    for (old_row, was, decided) in before {
        let same = after.iter().filter(|(_, now, _)| *now == was);
        let changed = same.fold(decided, |left, (_, _, inputs)| space.sets.minus(left, *inputs));
        for (new_row, now, inputs) in &after {
            let moved = space.sets.and(changed, *inputs);
            if !moved.is_empty() {
                let example = space.witness(moved, &[]);
                changes.push(Change {
                    was: side(old, old_row, was),
                    now: side(new, *new_row, *now),
                    when: describe(space, moved, decided),
                    example: show::tests(space.words, &example),
                });
            }
        }
    }
    changes
}

fn side(decision: &Decision, row: RowId, ending: Ending) -> Side {
    Side { rule: decision.rule_id(&decision.row(row).item), outcome: show::ending(&decision.spec, ending) }
}

/// Patterns that pick exactly `part` out of `whole`. They do not repeat what all of `whole` has in common.
fn describe(space: &mut Space, part: Set, whole: Set) -> Class {
    let others = space.sets.minus(whole, part);
    let permitted = space.sets.minus(Set::ALL, others);
    let mut left = part;
    let mut any_of = Vec::new();
    while !left.is_empty() && any_of.len() < PATTERNS {
        let sample = space.sets.sample(left);
        let mut cube = space.sets.widen(sample, permitted);
        for (fact, allowed) in &mut cube {
            *allowed &= space.sets.values(part, *fact);
        }
        let cube = space.tidy(cube);
        let covered = space.cube(&cube);
        left = space.sets.minus(left, covered);
        any_of.push(show::tests(space.words, &cube));
    }
    Class { any_of, complete: left.is_empty() }
}
