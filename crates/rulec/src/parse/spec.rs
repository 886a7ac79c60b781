//! A spec: its `use`, `entry`, `next` and `outcomes`.

use super::layout::Shared;
use super::pattern::Scope;
use super::{Fields, Reader};
use crate::codegen::names::pascal;
use crate::model::{
    Ending, Fact, FactKind, Item, Language, Next, Outcome, OutcomeId, Property, Spec, Target, Vocabulary,
};
use crate::yaml::{Entry, Node, Value};

const KEYS: &[&str] = &[
    "language",
    "doc",
    "published",
    "derived",
    "own_facts",
    "use",
    "entry",
    "members",
    "next",
    "facts",
    "texts",
    "outcomes",
    "invariants",
    "order",
    "phases",
];

/// What outcomes are read against.
#[derive(Clone, Copy)]
pub(super) struct Known<'a> {
    pub words: &'a Vocabulary,
    pub properties: &'a [Property],
    pub language: Language,
}

impl Reader {
    /// `None` if its tables cannot be read against it. A faulty invariant is only left out.
    pub(super) fn spec(
        &mut self,
        area: &str,
        name: &str,
        node: &Node,
        shared: &[Shared],
        properties: &[Property],
    ) -> Option<Spec> {
        let fields = self.fields(node, KEYS)?;
        let mut base = Vocabulary::default();
        let mut uses = None;
        if let Some(node) = fields.get("use") {
            let offered: Vec<_> = shared.iter().filter(|file| file.area == area).collect();
            let index = self.choose_in("facts file", node, offered.iter().map(|file| file.name.as_str()))?;
            base = offered[index].words.clone()?;
            base.facts.iter_mut().for_each(|fact| fact.shared = true);
            uses = Some(offered[index].name.clone());
        }
        let entry = self.require(&fields, "entry").and_then(|node| self.name_in(node));
        let mut words = self.vocabulary(&fields, base)?;
        let next = match fields.get("next") {
            Some(node) => Some(self.next(&mut words, node)?),
            None => None,
        };
        let known = Known { words: &words, properties, language: self.language(&fields, "language") };
        let outcomes = self.outcomes(known, &fields)?;
        let types = outcomes.iter().filter_map(|outcome| match outcome.acts_on {
            Some(_) => Some((pascal(&outcome.item.name), &outcome.item)),
            None if outcome.reasons.is_empty() => None,
            None => Some((pascal(&outcome.item.name) + "Reason", &outcome.item)),
        });
        self.distinct_types(&words, types.collect());
        let derived = self.is_derived(&fields, &outcomes)?;
        let mut spec = Spec {
            area: area.to_owned(),
            name: name.to_owned(),
            uses,
            published: fields.get("published").and_then(|node| self.prose(node)),
            derived,
            takes_own_facts: self.is_yes(&fields, "own_facts")?,
            words,
            properties: properties.to_vec(),
            entry: entry?,
            next,
            outcomes,
            invariants: Vec::new(),
            order: Vec::new(),
            phases: None,
        };
        self.promises(&fields, &mut spec);
        Some(spec)
    }

    fn is_yes(&mut self, fields: &Fields, key: &str) -> Option<bool> {
        fields.get(key).map_or(Some(false), |node| Some(self.choose_in("value", node, ["no", "yes"].into_iter())? == 1))
    }

    fn is_derived(&mut self, fields: &Fields, outcomes: &[Outcome]) -> Option<bool> {
        let derived = self.is_yes(fields, "derived")?;
        let is_bare = |it: &Outcome| it.acts_on.is_none() && it.reasons.is_empty() && it.properties.is_empty();
        match outcomes.iter().find(|outcome| derived && !is_bare(outcome)) {
            Some(outcome) => {
                let help = "remove its `acts_on`, `reasons` and `properties`";
                self.shape(outcome.item.span, "an outcome of a derived fact is only a value", help)
            }
            None => Some(derived),
        }
    }

    /// Reads `next` and adds the facts that it brings.
    fn next(&mut self, words: &mut Vocabulary, node: &Node) -> Option<Next> {
        let fields = self.fields(node, &["doc", "first", "by"])?;
        if words.members.is_none() {
            return self.shape(fields.span, "`next` needs `members` to choose from", "");
        }
        let doc = self.doc(&fields);
        let first = self.require(&fields, "first").and_then(|node| self.any_of(words, Scope::Member, node));
        let by = self.require(&fields, "by").and_then(|node| self.name_in(node));
        let item = |name: &str, doc: &str| Item { name: name.to_owned(), doc: doc.to_owned(), span: fields.span };
        let values = vec![item("none", ""), item("found", "")];
        words.facts.push(Fact {
            item: item("next", &doc),
            kind: FactKind::Next,
            values,
            shared: false,
            link: None,
            usually: None,
            source: None,
        });
        for id in words.ids() {
            if matches!(words.fact(id).kind, FactKind::Member) {
                let mut twin = words.fact(id).clone();
                twin.item.name.insert_str(0, "next.");
                twin.kind = FactKind::OfNext(id);
                words.facts.push(twin);
            }
        }
        Some(Next { first: first?, by: by? })
    }

    fn outcomes(&mut self, known: Known, fields: &Fields) -> Option<Vec<Outcome>> {
        let node = self.require(fields, "outcomes")?;
        let entries = self.map(node)?;
        let read = self.each(entries, |reader, entry| reader.outcome(known, entry))?;
        let (mut outcomes, postpones): (Vec<_>, Vec<_>) = read.into_iter().unzip();
        self.postponements(&mut outcomes, &postpones);
        self.distinct_variants("outcome", outcomes.iter().map(|outcome| &outcome.item));
        Some(outcomes)
    }

    /// An outcome, and its `postpones` still to be read.
    fn outcome<'a>(&mut self, known: Known, entry: &'a Entry) -> Option<(Outcome, Option<&'a Node>)> {
        let fields = self.fields(&entry.value, &["doc", "reasons", "acts_on", "postpones", "properties"])?;
        let item = Item { doc: self.doc(&fields), ..self.name(&entry.key, entry.span)? };
        if item.name == "table" {
            return self.reserved(&item);
        }
        let entries = self.section(&fields, "reasons");
        let reasons = self.each(entries, |reader, entry| reader.spec_reason(known, entry))?;
        self.distinct_variants("reason", reasons.iter().map(|reason| &reason.item));
        let properties = self.stated(known.properties, &fields);
        let outcome = Outcome { item, acts_on: None, reasons, postpones: Vec::new(), properties };
        let Some(node) = fields.get("acts_on") else {
            return Some((outcome, fields.get("postpones")));
        };
        let target =
            [Target::Next, Target::Cluster][self.choose_in("target", node, ["next", "cluster"].into_iter())?];
        if target == Target::Next && known.words.next().is_none() {
            return self.shape(node.span, "this spec declares no `next` to act on", "");
        }
        if outcome.needs_reason() {
            return self.shape(node.span, "an action has no reasons", "its rule id says why it was taken");
        }
        Some((Outcome { acts_on: Some(target), ..outcome }, fields.get("postpones")))
    }

    pub(super) fn outcome_in(&mut self, spec: &Spec, node: &Node) -> Option<OutcomeId> {
        let names = spec.outcomes.iter().map(|outcome| outcome.item.name.as_str());
        self.choose_in("outcome", node, names).map(OutcomeId)
    }

    /// `restart` or `{wait: Reason}`. `also` lists other keys that the caller would have accepted.
    pub(super) fn ending(&mut self, spec: &Spec, node: &Node, also: &[&str]) -> Option<Ending> {
        let entry = match &node.value {
            Value::Text(_) => {
                return Some(Ending { outcome: self.outcome_in(spec, node)?, reason: None });
            }
            Value::Map(entries) if entries.len() == 1 => &entries[0],
            _ => {
                return self.shape(node.span, "expected one outcome", "write `outcome` or `{outcome: Reason}`");
            }
        };
        let names = spec.outcomes.iter().map(|outcome| outcome.item.name.as_str());
        let index = self.choose("outcome", (&entry.key, entry.span), names.chain(also.iter().copied()))?;
        let Outcome { reasons, postpones, .. } = spec.outcomes.get(index)?;
        if reasons.is_empty() {
            let or = if postpones.is_empty() { "" } else { ", or declare the reason under `reasons` in this file" };
            let help = format!("write the outcome alone{or}");
            return self.shape(entry.value.span, format!("`{}` takes no reason", entry.key), &help);
        }
        let reason = self.choose_in("reason", &entry.value, reasons.iter().map(|reason| reason.item.name.as_str()))?;
        Some(Ending { outcome: OutcomeId(index), reason: Some(reason) })
    }
}
