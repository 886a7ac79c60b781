//! The functions of a decision. Each table is one `match` with an arm per row and no other, so
//! rustc checks again that it is total.

use super::names::{ident, pascal, snake};
use super::{Code, types};
use crate::analysis::TableFlow;
use crate::model::{
    AnyOf, Decision, Ending, FOUND, Fact, FactId, FactKind, Mask, NONE, Next, OrderTable, Pattern, Piece, Row, TableId,
    Target, Then, Ties, ranges, tested,
};
use crate::source::Sources;

pub(super) struct Writer<'a> {
    pub code: &'a mut Code,
    pub sources: &'a Sources,
    pub decision: &'a Decision,
    pub flows: &'a [TableFlow],
}

impl<'a> Writer<'a> {
    pub fn all(&mut self) {
        let Decision { spec, order, entry, flow, .. } = self.decision;
        let result = self.result();
        let entry = format!("table_{}", snake(&self.decision.table(*entry).item.name));
        self.code.lines("\n/// Runs the tables, beginning with the entry.");
        if spec.words.members.is_some() {
            self.code.line(format!("pub fn decide<T: Clone>(facts: &Facts, members: &[Member<T>]) -> {result} {{"));
            match &spec.next {
                Some(Next { first, .. }) => {
                    let first = self.predicate(first, "facts");
                    self.code.line(format!("let next = ranked(facts, members).into_iter().find(|member| {first});"));
                }
                None => self.code.line("let next = None;"),
            }
            self.code.lines(&format!(
                "Pass {{ facts, members, next, noted: Vec::new() }}.{entry}()
                }}

                struct Pass<'a, T> {{
                    facts: &'a Facts,
                    members: &'a [Member<T>],
                    next: Option<&'a Member<T>>,
                    noted: Vec<(&'static str, String)>,
                }}

                impl<'a, T: Clone> Pass<'a, T> {{"
            ));
        } else {
            self.code.lines(&format!(
                "pub fn decide(facts: &Facts) -> {result} {{
                    Pass {{ facts, noted: Vec::new() }}.{entry}()
                }}

                struct Pass<'a> {{
                    facts: &'a Facts,
                    noted: Vec<(&'static str, String)>,
                }}

                impl Pass<'_> {{"
            ));
        }
        flow.iter().for_each(|table| self.table(*table));
        spec.words.facts.iter().for_each(|fact| self.count(fact));
        self.tell();
        self.code.line("}");
        if let Some(order) = order {
            self.order(order);
        }
    }

    /// A derived fact is asked for each pod, so it does without the strings of a verdict.
    fn result(&self) -> String {
        let spec = &self.decision.spec;
        if spec.derived { "Outcome".to_owned() } else { format!("Decision{}", types::generics(spec)) }
    }

    fn fact(&self, id: FactId) -> &'a Fact {
        self.decision.spec.words.fact(id)
    }

    fn count(&mut self, fact: &Fact) {
        let FactKind::Count { of, except_next } = &fact.kind else {
            return;
        };
        self.code.doc(&fact.item.doc);
        self.code.line(format!("fn count_{}(&self) -> impl Iterator<Item = &'a Member<T>> {{", fact.item.name));
        self.code.line("let (facts, next) = (self.facts, self.next);");
        self.code.line("let members = self.members.iter();");
        if *except_next {
            self.code.line(
                "let members = members.filter(move |member| !next.is_some_and(|next| ::std::ptr::eq(*member, next)));",
            );
        }
        self.code.line(format!("members.filter(move |member| {})", self.predicate(of, "facts")));
        self.code.lines("}\n\n");
    }

    /// Gives the journal every input, since a changed row may test what no row tests today.
    fn tell(&mut self) {
        let spec = &self.decision.spec;
        let pairs = |chosen: fn(&FactKind) -> bool| {
            let ids = spec.words.ids().filter(|id| chosen(&self.fact(*id).kind));
            let pair = |id| format!("({:?}, {}.as_str())", self.fact(id).item.name, self.value(id, "self.facts"));
            format!("vec![{}]", ids.map(pair).collect::<Vec<_>>().join(", "))
        };
        let facts = pairs(|kind| matches!(kind, FactKind::Supplied));
        let of_member = pairs(|kind| matches!(kind, FactKind::Member));
        let is_named = spec.words.texts.iter().any(|text| text.name == "name");
        let name = if is_named { "Some(self.facts.name.clone())" } else { "None" };
        let (next, members) = match spec.words.members {
            Some(_) => (
                "self.next.map(|next| next.name.clone())",
                format!(
                    "Some(self.members.iter().map(|member| (member.name.clone(), member.ordinal, {of_member})).collect())"
                ),
            ),
            None => ("None", "None".to_owned()),
        };
        self.code.lines(&format!(
            "fn tell(&self, rule: &'static str, outcome: &'static str, reason: Option<&'static str>) {{
                if super::super::_journal::is_heard() {{
                    super::super::_journal::tell(super::super::_journal::Decided {{
                        decision: {:?},
                        rule,
                        outcome,
                        reason,
                        name: {name},
                        next: {next},
                        facts: {facts},
                        members: {members},
                    }});
                }}
            }}",
            spec.id()
        ));
    }

    /// An expression over `member` and the supplied facts.
    fn predicate(&self, any: &AnyOf, facts: &str) -> String {
        let all = |pattern: &Pattern| {
            let tests = pattern.tests.iter().map(|test| {
                format!("matches!({}, {})", self.value(test.fact, facts), self.condition(test.fact, test.allowed))
            });
            if pattern.tests.is_empty() { "true".to_owned() } else { tests.collect::<Vec<_>>().join(" && ") }
        };
        any.patterns.iter().map(all).collect::<Vec<_>>().join(" || ")
    }

    fn value(&self, id: FactId, facts: &str) -> String {
        let name = &self.fact(id).item.name;
        match self.fact(id).kind {
            FactKind::Supplied => format!("{facts}.{}", ident(name)),
            FactKind::Member => format!("member.{}", ident(name)),
            FactKind::Count { .. } => format!("self.count_{name}().count()"),
            FactKind::OfNext(member) => format!("next.{}", ident(&self.fact(member).item.name)),
            FactKind::Next => r#"if self.next.is_some() { "found" } else { "none" }"#.to_owned(),
        }
    }

    /// A Rust pattern for the values in `mask`.
    fn condition(&self, id: FactId, mask: Mask) -> String {
        let fact = self.fact(id);
        let alternatives: Vec<_> = if fact.is_count() {
            let range = |run| match run {
                (min, Some(max)) if min == max => format!("{min}"),
                (min, Some(max)) => format!("{min}..={max}"),
                (min, None) => format!("{min}.."),
            };
            ranges(mask).into_iter().map(range).collect()
        } else {
            let kind = pascal(fact.item.name.trim_start_matches("next."));
            fact.names(mask).into_iter().map(|value| format!("{kind}::{}", pascal(value))).collect()
        };
        alternatives.join(" | ")
    }

    /// Whether a fact is a field of the table's `Tested`; `next` is matched beside it.
    fn is_plain(&self, id: FactId) -> bool {
        !matches!(self.fact(id).kind, FactKind::Next | FactKind::OfNext(_))
    }

    /// Declares and fills the struct of the facts that a table tests.
    fn tested(&mut self, rows: impl Iterator<Item = &'a Pattern>, facts: &str) {
        let ids: Vec<_> = tested(rows).into_iter().filter(|id| self.is_plain(*id)).collect();
        self.code.line("struct Tested {");
        for fact in ids.iter().map(|id| self.decision.spec.words.fact(*id)) {
            let kind = if fact.is_count() { "usize".to_owned() } else { pascal(&fact.item.name) };
            self.code.line(format!("{}: {kind},", ident(&fact.item.name)));
        }
        self.code.lines("}\nlet tested = Tested {");
        for id in ids {
            self.code.line(format!("{}: {},", ident(&self.fact(id).item.name), self.value(id, facts)));
        }
        self.code.line("};");
    }

    /// `Name { fact: condition, .. }` for the chosen tests of a pattern.
    fn fields(&self, name: &str, pattern: &Pattern, chosen: impl Fn(FactId) -> bool) -> String {
        let fields = pattern.tests.iter().filter(|test| chosen(test.fact)).map(|test| {
            let field = ident(self.fact(test.fact).item.name.trim_start_matches("next."));
            format!("{field}: {}, ", self.condition(test.fact, test.allowed))
        });
        format!("{name} {{ {}.. }}", fields.collect::<String>())
    }

    fn table(&mut self, id: TableId) {
        let (spec, table, flow) = (&self.decision.spec, self.decision.table(id), &self.flows[id.0]);
        let (parameter, scrutinee) = match (&spec.next, flow.has_next) {
            (None, _) => ("", "tested"),
            (_, true) => (", next: &'a Member<T>", "(&tested, next)"),
            (_, false) => ("", "(&tested, self.next)"),
        };
        self.code.doc(&table.item.doc);
        let name = snake(&table.item.name);
        self.code.line(format!("fn table_{name}(mut self{parameter}) -> {} {{", self.result()));
        self.tested(table.rows.iter().map(|row| &row.when), "self.facts");
        self.code.line(format!("match {scrutinee} {{"));
        for (row, has_next) in table.rows.iter().zip(&flow.row_has_next) {
            let plain = self.fields("Tested", &row.when, |id| self.is_plain(id));
            let arm = match spec.next {
                Some(_) => format!("({plain}, {})", self.next_pattern(&row.when, flow.has_next, *has_next)),
                None => plain,
            };
            self.code.comment(&format!("{}: {}", self.sources.cite(row.item.span), row.item.name));
            self.code.line(format!("{arm} => {{"));
            self.arm(row);
            self.code.line("}");
        }
        self.code.lines("}\n}\n\n");
    }

    fn next_pattern(&self, when: &Pattern, table_has_next: bool, row_has_next: bool) -> String {
        let words = &self.decision.spec.words;
        let member = self.fields("Member", when, |id| words.is_of_next(id));
        let test = when.tests.iter().find(|test| Some(test.fact) == words.next());
        match test.map_or(NONE | FOUND, |test| test.allowed) {
            _ if table_has_next => member,
            // Earlier rows have taken whatever this narrower pattern leaves out.
            _ if row_has_next => format!("Some(next @ {member})"),
            NONE => "None".to_owned(),
            _ => "_".to_owned(),
        }
    }

    fn arm(&mut self, row: &Row) {
        let spec = &self.decision.spec;
        for test in row.when.tests.iter().filter(|_| !spec.derived) {
            let fact = self.fact(test.fact);
            let value = match fact.kind {
                FactKind::Count { .. } => format!("tested.{}", ident(&fact.item.name)),
                FactKind::Next => self.value(test.fact, ""),
                _ => format!("{}.as_str()", self.value(test.fact, "self.facts")),
            };
            self.code.line(format!("note(&mut self.noted, {:?}, {value});", fact.item.name));
        }
        if let Then::End(ending) = row.then {
            let (rule, outcome) = (self.decision.rule_id(&row.item), &spec.outcome(ending.outcome).item.name);
            let reason = spec.reason(ending).map(|reason| &reason.item.name);
            self.code.line(format!("self.tell({rule:?}, {outcome:?}, {reason:?});"));
        }
        match row.then {
            Then::End(ending) if spec.derived => {
                self.code.line(format!("Outcome::{}", pascal(&spec.outcome(ending.outcome).item.name)));
            }
            Then::End(ending) => self.end(row, ending),
            Then::Table(target) => {
                let next = if self.flows[target.0].has_next { "next" } else { "" };
                self.code.line(format!("self.table_{}({next})", snake(&self.decision.table(target).item.name)));
            }
        }
    }

    fn end(&mut self, row: &Row, ending: Ending) {
        let spec = &self.decision.spec;
        let (outcome, reason) = (spec.outcome(ending.outcome), spec.reason(ending));
        let (name, rule) = (pascal(&outcome.item.name), self.decision.rule_id(&row.item));
        let payload = match (outcome.acts_on, reason) {
            (Some(Target::Next), _) => {
                format!("({name} {{ rule: {rule:?}, name: next.name.clone(), target: next.target.clone() }})")
            }
            (Some(Target::Cluster), _) => format!("({name} {{ rule: {rule:?} }})"),
            (None, Some(reason)) if outcome.needs_reason() => format!("({name}Reason::{})", pascal(&reason.item.name)),
            (None, _) => String::new(),
        };
        let pieces: Vec<_> = row.say.iter().map(|piece| self.piece(piece)).collect();
        self.code.line("Decision {");
        self.code.line(format!("outcome: Outcome::{name}{payload},"));
        self.code.line("verdict: Verdict {");
        self.code.line(format!("decision: {:?},", spec.id()));
        self.code.line(format!("rule: {rule:?},"));
        self.code.line(format!("outcome: {:?},", outcome.item.name));
        self.code.line(format!("reason: {:?},", reason.map(|reason| &reason.item.name)));
        self.code.line(format!("message: [{}].concat(),", pieces.join(", ")));
        self.code.line(format!("help: {:?},", reason.and_then(|reason| reason.help.as_ref())));
        if !spec.properties.is_empty() {
            self.code.line("properties: super::super::properties::Properties {");
            for (property, value) in spec.properties_of(ending) {
                let (name, value) = (&property.item.name, pascal(&value.name));
                self.code.line(format!("{}: super::super::properties::{}::{value},", ident(name), pascal(name)));
            }
            self.code.line("},");
        }
        self.code.lines("facts: self.noted,\n},\n}");
    }

    /// An expression of type `&str`.
    fn piece(&self, piece: &Piece) -> String {
        match piece {
            Piece::Literal(text) => format!("{text:?}"),
            Piece::NextName => "next.name.as_str()".to_owned(),
            Piece::NextNote => "next.note.as_str()".to_owned(),
            Piece::Text(name) => format!("self.facts.{}.as_str()", ident(name)),
            Piece::Fact(id) if self.fact(*id).is_count() => {
                format!("list(self.count_{}().map(|m| (&m.name, &m.note))).as_str()", self.fact(*id).item.name)
            }
            Piece::Fact(id) => format!("{}.as_str()", self.value(*id, "self.facts")),
        }
    }

    fn order(&mut self, table: &'a OrderTable) {
        let tie = match table.ties {
            Ties::HighestOrdinal => "::std::cmp::Reverse(member.ordinal), &member.name",
            Ties::LowestOrdinal => "member.ordinal, &member.name",
            Ties::Name => "&member.name",
            Ties::NameReversed => "::std::cmp::Reverse(&member.name)",
        };
        self.code.lines(&format!(
            "
            /// All members, in the order table's order.
            pub fn ranked<'a, T>(facts: &Facts, members: &'a [Member<T>]) -> Vec<&'a Member<T>> {{
                let mut ranked: Vec<_> = members.iter().collect();
                ranked.sort_by_key(|&member| (rank(facts, member), {tie}));
                ranked
            }}\n\n"
        ));
        self.code.doc(&table.item.doc);
        self.code.line("fn rank<T>(facts: &Facts, member: &Member<T>) -> usize {");
        self.tested(table.rows.iter().map(|(_, when)| when), "facts");
        self.code.line("match tested {");
        for (rank, (item, when)) in table.rows.iter().enumerate() {
            self.code.comment(&format!("{}: {}", self.sources.cite(item.span), item.name));
            self.code.line(format!("{} => {rank},", self.fields("Tested", when, |_| true)));
        }
        self.code.lines("}\n}");
    }
}
