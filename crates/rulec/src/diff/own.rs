//! Two folders may declare different facts of their own.

use std::collections::BTreeSet;

use super::report::ParameterChange;
use crate::model::{Decision, FactId};
use crate::show;

/// A new source changes what a row means, as a new parameter does.
pub(super) fn changes(old: &Decision, new: &Decision) -> Vec<ParameterChange> {
    let both = [old, new].map(|decision| &decision.spec.words);
    let names = both.iter().flat_map(|words| words.own().map(|(id, _)| &words.fact(id).item.name));
    let change = |name: &String| {
        let [was, now] = both.map(|words| words.find(name).and_then(|id| words.fact(id).source.as_ref()));
        let [was, now] = [was, now].map(|source| source.map_or("not declared".to_owned(), show::source));
        (was != now).then(|| ParameterChange { parameter: format!("{}/{name}", old.spec.id()), was, now })
    };
    BTreeSet::from_iter(names).into_iter().filter_map(change).collect()
}

/// Gives each the facts of both, so that their inputs can be compared.
pub(super) fn over_the_same_facts(old: &Decision, new: &Decision) -> (Decision, Decision) {
    let (mut old, mut new) = (old.clone(), new.clone());
    let mut places: Vec<_> = old.spec.words.ids().collect();
    for (id, source) in old.spec.words.own() {
        let (fact, words) = (old.spec.words.fact(id), &mut new.spec.words);
        let has_same_values =
            |other: &FactId| words.fact(*other).source.as_ref().is_some_and(|it| it.values() == source.values());
        places[id.0] = words.find(&fact.item.name).filter(has_same_values).unwrap_or(FactId(words.facts.len()));
        if places[id.0].0 == words.facts.len() {
            words.facts.push(fact.clone());
        }
    }
    let rows = old.tables.iter_mut().flat_map(|table| &mut table.rows);
    rows.flat_map(|row| &mut row.when.tests).for_each(|test| test.fact = places[test.fact.0]);
    old.spec.words = new.spec.words.clone();
    (old, new)
}
