//! Reasons with their grounds, in a spec or in a team's own table, and what an outcome postpones.

use super::pattern::Scope;
use super::spec::Known;
use super::{Fields, Reader};
use crate::codegen::names::pascal;
use crate::model::{Item, Language, Outcome, OutcomeId, Reason, Spec, Vocabulary};
use crate::yaml::{Entry, Node};

impl Reader {
    pub(super) fn spec_reason(&mut self, known: Known, entry: &Entry) -> Option<Reason> {
        let fields = self.fields(&entry.value, &["doc", "help", "because", "properties"])?;
        let properties = self.stated(known.properties, &fields);
        Some(Reason { properties, ..self.reason(known.words, known.language, entry, &fields)? })
    }

    /// Grounds that cannot be read are left out, so that rows can still name the reason.
    fn reason(&mut self, words: &Vocabulary, language: Language, entry: &Entry, fields: &Fields) -> Option<Reason> {
        let item = Item { doc: self.doc(fields), ..self.name(&entry.key, entry.span)? };
        let because = match fields.get("because") {
            Some(node) => self.any_of(words, Scope::Decision, node),
            None if language == Language::One || fields.had_unknown => None,
            None => {
                let help = "add `because: {fact: value}`, with the facts that make it true";
                self.shape(entry.span, format!("the reason `{}` has no grounds", item.name), help)
            }
        };
        let help = fields.get("help").and_then(|node| self.prose(node));
        Some(Reason { item, help, because, own: false, properties: Vec::new() })
    }

    /// Adds the reasons that a table declares to the outcomes that they name.
    pub(super) fn own_reasons(&mut self, spec: &mut Spec, table: &Fields) {
        for entry in self.section(table, "reasons") {
            if let Some((outcome, reason)) = self.own_reason(spec, entry) {
                spec.outcomes[outcome.0].reasons.push(reason);
            }
        }
    }

    fn own_reason(&mut self, spec: &Spec, entry: &Entry) -> Option<(OutcomeId, Reason)> {
        let fields = self.fields(&entry.value, &["outcome", "doc", "help", "because"])?;
        let reason = self.reason(&spec.words, Language::Two, entry, &fields)?;
        let node = self.require(&fields, "outcome")?;
        let outcome = self.outcome_in(spec, node)?;
        if spec.outcome(outcome).postpones.is_empty() {
            let waits = spec.outcomes.iter().filter(|outcome| !outcome.postpones.is_empty());
            let waits: Vec<_> = waits.map(|outcome| format!("`{}`", outcome.item.name)).collect();
            let help = match waits.is_empty() {
                true => format!("no outcome of `{}` waits", spec.id()),
                false => format!("use {}", waits.join(" or ")),
            };
            return self.shape(node.span, "only an outcome that waits takes a reason of your own", &help);
        }
        // The status shows a reason without its outcome, so no other outcome may have it either.
        let declared = spec.outcomes.iter().flat_map(|outcome| &outcome.reasons).map(|other| &other.item);
        let namesake = declared.into_iter().find(|other| pascal(&other.name) == pascal(&reason.item.name));
        self.distinct_variants("reason", namesake.into_iter().chain([&reason.item]));
        Some((outcome, Reason { own: true, ..reason }))
    }

    /// Reads each outcome's `postpones`, which may name an outcome that is declared below it.
    pub(super) fn postponements(&mut self, outcomes: &mut [Outcome], nodes: &[Option<&Node>]) {
        for (index, node) in nodes.iter().enumerate() {
            let Some(node) = node else { continue };
            if outcomes[index].acts_on.is_some() {
                self.shape::<()>(node.span, "an action postpones nothing", "`postpones` is for an outcome that waits");
                continue;
            }
            let names = outcomes.iter().map(|outcome| outcome.item.name.as_str());
            let items = self.one_or_more(node).unwrap_or_default();
            let postponed =
                self.each(items, |reader, item| match reader.choose_in("outcome", item, names.clone())? {
                    other if nodes[other].is_some() => {
                        reader.shape(item.span, "this outcome waits too", "leave it out")
                    }
                    other => Some(OutcomeId(other)),
                });
            outcomes[index].postpones = postponed.unwrap_or_default();
        }
    }
}
