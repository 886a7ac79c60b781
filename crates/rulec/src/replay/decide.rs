//! Runs a decision on one record, as generated code does.
//!
//! Unlike `eval` it explains nothing, and so needs no sets. A fact that the record does not settle may have any of its
//! values, and stops the replay of that record only if the answer depends on it.

use super::line::{Facts, Member, Record};
use super::report::Trouble;
use crate::eval::tie;
use crate::model::{Decision, Ending, FOUND, Fact, FactId, FactKind, Item, Mask, NONE, Pattern, Then, Vocabulary};

/// A fact that the answer depends on, and that has no value.
struct Open(FactId);

/// Where the value of a fact came from.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// The line's facts, or its time.
    Record,
    /// The index of the value.
    Assumed(usize),
}

pub(super) struct Inputs<'a> {
    decision: &'a Decision,
    words: &'a Vocabulary,
    record: &'a Record<'a>,
    members: &'a [Member<'a>],
    /// A mask for each fact of the spec: first the decision's own, then each member's. Zero is no value.
    values: Vec<Mask>,
    origins: Vec<Origin>,
    next: Option<usize>,
    /// Facts that the spec does not have.
    unknown: Vec<&'a str>,
    /// Facts that the answer rests on, and that the record lacks.
    assumed: Vec<FactId>,
}

impl<'a> Inputs<'a> {
    pub fn read(decision: &'a Decision, record: &'a Record<'a>) -> Self {
        let (words, members) = (&decision.spec.words, record.members.as_deref().unwrap_or_default());
        let members = if words.members.is_some() { members } else { &[] };
        let mut inputs = Self {
            decision,
            words,
            record,
            members,
            values: vec![0; words.facts.len() * (members.len() + 1)],
            origins: vec![Origin::Record; words.facts.len()],
            next: None,
            unknown: Vec::new(),
            assumed: Vec::new(),
        };
        inputs.fill(None, &record.facts);
        members.iter().enumerate().for_each(|(index, member)| inputs.fill(Some(index), &member.facts));
        inputs
    }

    fn slot(&self, member: Option<usize>, fact: FactId) -> usize {
        member.map_or(0, |index| index + 1) * self.words.facts.len() + fact.0
    }

    fn fill(&mut self, member: Option<usize>, given: &'a Facts) {
        let is_given = |fact: &Fact| match fact.kind {
            FactKind::Supplied => member.is_none(),
            FactKind::Member => member.is_some(),
            _ => false,
        };
        let (facts, mut used) = (&self.words.facts, 0);
        for (index, fact) in facts.iter().enumerate().filter(|(_, fact)| is_given(fact)) {
            // The operator writes them in the spec's order.
            let found = given.0.get(used).into_iter().chain(&given.0).find(|(name, _)| name.0 == fact.item.name);
            used += usize::from(found.is_some());
            let place = |name: &str| fact.values.iter().position(|it| it.name == name);
            let by_time = fact.source.as_ref().and_then(|source| source.at(self.record.time.parse().ok()?));
            let value = match by_time.or(found.map(|(_, value)| &*value.0)) {
                Some(value) => place(value),
                None => {
                    let assumed = fact.source.as_ref().map_or(fact.usually, |source| place(source.unread()));
                    assumed.inspect(|value| self.origins[index] = Origin::Assumed(*value))
                }
            };
            let slot = self.slot(member, FactId(index));
            self.values[slot] = value.map_or(0, |bit| 1 << bit);
        }
        for (name, _) in given.0.iter().take_while(|_| used < given.0.len()) {
            let is_known = facts.iter().any(|fact| is_given(fact) && fact.item.name == name.0);
            if !is_known && self.unknown.len() < facts.len() && !self.unknown.contains(&&*name.0) {
                self.unknown.push(&name.0);
            }
        }
    }

    /// The row that ends the decision, its outcome, and the name of `next`.
    pub fn decide(&mut self) -> Result<(&'a Item, Ending, Option<&'a str>), (Trouble, String)> {
        if self.words.members.is_some() && self.record.members.is_none() {
            return Err((Trouble::MissingFact, format!("{}: the line has no `members`", self.record.decision)));
        }
        let (row, ending) = self.run().map_err(|open| self.explain(open))?;
        Ok((row, ending, self.next.map(|index| &*self.members[index].name)))
    }

    fn run(&mut self) -> Result<(&'a Item, Ending), Open> {
        let decision = self.decision;
        self.next = self.choose()?;
        let mut table = decision.table(decision.entry);
        loop {
            let index = self.first(table.rows.iter().map(|row| &row.when), None)?;
            let row = &table.rows[index.expect("a checked table covers every input")];
            match row.then {
                Then::Table(next) => table = decision.table(next),
                Then::End(ending) => return Ok((&row.item, ending)),
            }
        }
    }

    fn choose(&mut self) -> Result<Option<usize>, Open> {
        let (Some(order), Some(choice)) = (&self.decision.order, &self.decision.spec.next) else { return Ok(None) };
        let (mut best, members) = (None, self.members);
        for (index, member) in members.iter().enumerate() {
            if self.first(choice.first.patterns.iter(), Some(index))?.is_none() {
                continue;
            }
            let rank = self.first(order.rows.iter().map(|(_, when)| when), Some(index))?;
            let tie = |other: &Member| tie(order.ties, (member.ordinal, &member.name), (other.ordinal, &other.name));
            if best.is_none_or(|(least, at)| rank.cmp(&least).then(tie(&members[at])).is_lt()) {
                best = Some((rank, index));
            }
        }
        Ok(best.map(|(_, index)| index))
    }

    /// The index of the first pattern that matches.
    fn first(
        &mut self,
        patterns: impl Iterator<Item = &'a Pattern>,
        member: Option<usize>,
    ) -> Result<Option<usize>, Open> {
        'patterns: for (index, pattern) in patterns.enumerate() {
            let mut open = None;
            for test in &pattern.tests {
                match self.value(test.fact, member) {
                    Ok(value) if value & test.allowed == 0 => continue 'patterns,
                    Ok(_) => {}
                    Err(fact) => open = open.or(Some(fact)),
                }
            }
            return open.map_or(Ok(Some(index)), Err);
        }
        Ok(None)
    }

    fn value(&mut self, id: FactId, member: Option<usize>) -> Result<Mask, Open> {
        let member = match &self.words.fact(id).kind {
            FactKind::Supplied => None,
            FactKind::Member => member,
            FactKind::Next => return Ok(if self.next.is_some() { FOUND } else { NONE }),
            // Without a `next`, no condition on it holds.
            FactKind::OfNext(of) => return self.next.map_or(Ok(0), |next| self.value(*of, Some(next))),
            FactKind::Count { of, except_next } => {
                if self.values[id.0] == 0 {
                    let (mut count, left_out) = (0, self.next.filter(|_| *except_next));
                    for index in (0..self.members.len()).filter(|index| Some(*index) != left_out) {
                        count += usize::from(self.first(of.patterns.iter(), Some(index))?.is_some());
                    }
                    self.values[id.0] = 1 << count.min(63);
                }
                None
            }
        };
        if self.origins[id.0] != Origin::Record && !self.assumed.contains(&id) {
            self.assumed.push(id);
        }
        Some(self.values[self.slot(member, id)]).filter(|value| *value != 0).ok_or(Open(id))
    }

    fn explain(&self, Open(id): Open) -> (Trouble, String) {
        let (Record { decision, facts, .. }, fact) = (self.record, self.words.fact(id));
        let name = &fact.item.name;
        let mut given = facts.0.iter().chain(self.members.iter().flat_map(|member| &member.facts.0));
        match given.find(|(other, value)| other.0 == *name && fact.values.iter().all(|it| it.name != value.0)) {
            Some((_, value)) => (
                Trouble::UnknownValue,
                format!("{decision}: the fact `{name}` has no value `{}` in this policy", value.0),
            ),
            None => (Trouble::MissingFact, format!("{decision}: a row needs the fact `{name}`, which the line lacks")),
        }
    }

    /// What the answer takes for granted.
    pub fn notes(&self) -> impl Iterator<Item = (Trouble, String)> {
        let decision = &self.record.decision;
        let unknown = self.unknown.iter().map(move |name| {
            (Trouble::UnknownFact, format!("{decision}: ignored the fact `{name}`, which this policy does not have"))
        });
        unknown.chain(self.assumed.iter().filter_map(move |id| {
            let (fact, Origin::Assumed(value)) = (self.words.fact(*id), self.origins[id.0]) else { return None };
            let (name, value) = (&fact.item.name, &fact.values[value].name);
            Some((Trouble::AssumedFact, format!("{decision}: `{name}` is not in the line, and was taken as `{value}`")))
        }))
    }
}
