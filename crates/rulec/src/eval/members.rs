//! Works out `next` and the counts from a list of members, as generated code does.

use crate::diagnostic::{Code, Diagnostic};
use crate::model::{AnyOf, Decision, FOUND, FactId, FactKind, NONE, Pattern, Piece, Test, Ties, Vocabulary};
use crate::parse::Member;
use crate::sets::Cube;

pub(super) struct Roster<'a> {
    words: &'a Vocabulary,
    ranked: Vec<&'a Member>,
    next: Option<&'a Member>,
    counts: Vec<(FactId, Vec<&'a Member>)>,
}

impl<'a> Roster<'a> {
    pub fn new(decision: &'a Decision, given: &[Test], members: &'a [Member]) -> Result<Self, Diagnostic> {
        let words = &decision.spec.words;
        if let Some(test) = given.iter().find(|test| !matches!(words.fact(test.fact).kind, FactKind::Supplied)) {
            let message = format!("`{}` follows from `members`", words.fact(test.fact).item.name);
            return Err(Diagnostic::new(Code::Shape, message).at(test.span, "").help("give one or the other"));
        }
        let judge = Judge { words, given };
        let mut ranked: Vec<_> = members.iter().collect();
        let mut next = None;
        if let (Some(table), Some(choice)) = (&decision.order, &decision.spec.next) {
            let mut ranks = Vec::new();
            for member in members {
                ranks.push((judge.first(table.rows.iter().map(|(_, when)| when), member)?, member));
            }
            ranks.sort_by(|(rank_a, a), (rank_b, b)| {
                rank_a.cmp(rank_b).then(tie(table.ties, (a.ordinal, &a.name), (b.ordinal, &b.name)))
            });
            ranked = ranks.into_iter().map(|(_, member)| member).collect();
            next = judge.filter(&choice.first, ranked.iter().copied())?.first().copied();
        }
        let mut counts = Vec::new();
        for id in words.ids() {
            if let FactKind::Count { of, except_next } = &words.fact(id).kind {
                let left_out = |member: &Member| *except_next && next.is_some_and(|next| std::ptr::eq(next, member));
                counts.push((id, judge.filter(of, members.iter().filter(|member| !left_out(member)))?));
            }
        }
        Ok(Self { words, ranked, next, counts })
    }

    pub fn facts(&self) -> Cube {
        let mut facts: Cube = self.counts.iter().map(|(fact, members)| (*fact, 1 << members.len().min(63))).collect();
        facts.extend(self.words.next().map(|fact| (fact, if self.next.is_some() { FOUND } else { NONE })));
        let tests = self.next.iter().flat_map(|next| &next.tests);
        facts.extend(tests.map(|test| (self.words.of_next(test.fact), test.allowed)));
        facts
    }

    /// The members' names in order, and the name of `next`.
    pub fn order(&self) -> (Vec<String>, Option<String>) {
        (self.ranked.iter().map(|member| member.name.clone()).collect(), self.next.map(|next| next.name.clone()))
    }

    pub fn fill(&self, piece: &Piece) -> Option<String> {
        match piece {
            Piece::NextName => self.next.map(|next| next.name.clone()),
            Piece::NextNote => self.next.map(|next| next.note.clone()),
            Piece::Fact(id) => self.counts.iter().find(|(fact, _)| fact == id).map(|(_, members)| list(members)),
            Piece::Literal(_) | Piece::Text(_) => None,
        }
    }
}

/// Orders two members of one rank, each given by its ordinal and name.
pub(crate) fn tie(ties: Ties, a: (u32, &str), b: (u32, &str)) -> std::cmp::Ordering {
    match ties {
        Ties::HighestOrdinal => b.0.cmp(&a.0).then(a.1.cmp(b.1)),
        Ties::LowestOrdinal => a.cmp(&b),
        Ties::Name => a.1.cmp(b.1),
        Ties::NameReversed => b.1.cmp(a.1),
    }
}

fn list(members: &[&Member]) -> String {
    let show = |Member { name, note, .. }: &Member| {
        if note.is_empty() { name.clone() } else { format!("{name} ({note})") }
    };
    let shown = members.iter().take(5).map(|member| show(member)).collect::<Vec<_>>().join(", ");
    match members.len() {
        0 => "none".to_owned(),
        1..=5 => shown,
        all => format!("{shown} and {} more", all - 5),
    }
}

/// Matches members against patterns, and refuses to guess a fact that was left out.
struct Judge<'a> {
    words: &'a Vocabulary,
    given: &'a [Test],
}

impl Judge<'_> {
    fn filter<'m>(
        &self,
        any: &AnyOf,
        members: impl Iterator<Item = &'m Member>,
    ) -> Result<Vec<&'m Member>, Diagnostic> {
        let mut matching = Vec::new();
        for member in members {
            matching.extend(self.first(any.patterns.iter(), member)?.map(|_| member));
        }
        Ok(matching)
    }

    fn first<'p>(
        &self,
        patterns: impl Iterator<Item = &'p Pattern>,
        member: &Member,
    ) -> Result<Option<usize>, Diagnostic> {
        let known = |fact: FactId| {
            let given = member.tests.iter().chain(self.given).find(|test| test.fact == fact);
            given.map_or(self.words.fact(fact).all(), |test| test.allowed)
        };
        for (index, pattern) in patterns.enumerate() {
            if pattern.tests.iter().any(|test| known(test.fact) & test.allowed == 0) {
                continue;
            }
            let Some(open) = pattern.tests.iter().find(|test| known(test.fact) & !test.allowed != 0) else {
                return Ok(Some(index));
            };
            let fact = self.words.fact(open.fact);
            let message = format!("ranking and counting `{}` needs the fact `{}`", member.name, fact.item.name);
            let help = format!("give one of: {}", fact.names(fact.all()).join(", "));
            return Err(Diagnostic::new(Code::Shape, message).at(member.span, "").help(help));
        }
        Ok(None)
    }
}
