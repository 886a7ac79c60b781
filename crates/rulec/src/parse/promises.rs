//! What a spec promises: `invariants`, `order` and `phases`.

use super::pattern::Scope;
use super::{Fields, Reader};
use crate::diagnostic::Diagnostic;
use crate::model::{AnyOf, Ending, FactKind, Invariant, Item, OrderInvariant, OutcomeId, Phases, Spec, State};
use crate::yaml::{Entry, Node};

impl Reader {
    pub(super) fn promises(&mut self, fields: &Fields, spec: &mut Spec) {
        for entry in self.section(fields, "invariants") {
            let invariant = self.invariant(spec, entry);
            spec.invariants.extend(invariant);
        }
        for entry in self.section(fields, "order") {
            let invariant = self.order_invariant(spec, entry);
            spec.order.extend(invariant);
        }
        spec.phases = fields.get("phases").and_then(|node| self.phases(spec, node));
    }

    /// A pattern that holds everywhere when it is left out.
    fn optional(&mut self, spec: &Spec, scope: Scope, fields: &Fields, key: &str) -> Option<AnyOf> {
        match fields.get(key) {
            Some(node) => self.any_of(&spec.words, scope, node),
            None => (!fields.had_unknown).then(|| AnyOf::always(fields.span)),
        }
    }

    fn endings(&mut self, spec: &Spec, node: &Node) -> Option<Vec<Ending>> {
        let nodes = self.one_or_more(node)?;
        self.each(nodes, |reader, node| reader.ending(spec, node, &[]))
    }

    pub(super) fn invariant(&mut self, spec: &Spec, entry: &Entry) -> Option<Invariant> {
        let fields = self.fields(&entry.value, &["doc", "since", "when", "outcome", "reason", "requires", "always"])?;
        let item = Item { doc: self.doc(&fields), ..self.name(&entry.key, entry.span)? };
        let when = self.optional(spec, Scope::Decision, &fields, "when");
        let (endings, requires) = if let Some(always) = fields.get("always") {
            if let Some(extra) = fields.entry("outcome").or(fields.entry("requires")) {
                return self.shape(extra.span, "an invariant has `always`, or `outcome` with `requires`, not both", "");
            }
            (self.endings(spec, always), None)
        } else {
            let endings = self.require(&fields, "outcome").and_then(|node| self.endings(spec, node));
            let requires = self.require(&fields, "requires")?;
            (endings, Some(self.any_of(&spec.words, Scope::Decision, requires)?))
        };
        let endings = match fields.get("reason") {
            Some(node) => self.narrow(spec, &endings?, node)?,
            None => endings?,
        };
        Some(Invariant { item, since: self.language(&fields, "since"), when: when?, endings, requires, own: false })
    }

    /// Keeps of `endings` only the reasons that `node` lists.
    fn narrow(&mut self, spec: &Spec, endings: &[Ending], node: &Node) -> Option<Vec<Ending>> {
        let mut offered = Vec::new();
        for &Ending { outcome, .. } in endings {
            for (index, reason) in spec.outcome(outcome).reasons.iter().enumerate() {
                offered.push((reason.item.name.as_str(), Ending { outcome, reason: Some(index) }));
            }
        }
        let nodes = self.one_or_more(node)?;
        let chosen = self.each(nodes, |reader, node| {
            Some(offered[reader.choose_in("reason", node, offered.iter().map(|(name, _)| *name))?].0)
        })?;
        Some(offered.iter().filter(|(name, _)| chosen.contains(name)).map(|(_, ending)| *ending).collect())
    }

    fn order_invariant(&mut self, spec: &Spec, entry: &Entry) -> Option<OrderInvariant> {
        if spec.next.is_none() {
            return self.shape(entry.span, "this spec declares no `next` to put in order", "");
        }
        let fields = self.fields(&entry.value, &["doc", "since", "when", "first", "then"])?;
        let item = Item { doc: self.doc(&fields), ..self.name(&entry.key, entry.span)? };
        let when = self.optional(spec, Scope::Supplied, &fields, "when");
        let [first, then] = ["first", "then"].map(|key| {
            let node = self.require(&fields, key)?;
            self.any_of(&spec.words, Scope::Member, node)
        });
        Some(OrderInvariant { item, since: self.language(&fields, "since"), when: when?, first: first?, then: then? })
    }

    fn phases(&mut self, spec: &Spec, node: &Node) -> Option<Phases> {
        let fields = self.fields(node, &["doc", "fact", "within", "stay", "moves", "ends"])?;
        let words = &spec.words;
        let supplied: Vec<_> = words.ids().filter(|id| matches!(words.fact(*id).kind, FactKind::Supplied)).collect();
        let names = supplied.iter().map(|id| words.fact(*id).item.name.as_str());
        let node = self.require(&fields, "fact")?;
        let fact = supplied[self.choose_in("supplied fact", node, names)?];
        let within = self.optional(spec, Scope::Decision, &fields, "within");
        let stay = match fields.get("stay") {
            Some(node) => Some(self.outcome_in(spec, node)?),
            None => None,
        };
        let values = &words.fact(fact).values;
        let names = values.iter().map(|value| value.name.as_str());
        let state = |value: &Item| State {
            outcome: spec.outcomes.iter().position(|outcome| outcome.item.name == value.name).map(OutcomeId),
            moves: None,
            is_end: false,
            span: value.span,
        };
        let mut states: Vec<_> = values.iter().map(state).collect();
        let before = self.problems.len();
        let moves = self.require(&fields, "moves")?;
        for entry in self.map(moves)? {
            let from = self.choose("phase", (&entry.key, entry.span), names.clone());
            let targets = self.list(&entry.value)?;
            let targets = self.each(targets, |reader, node| reader.outcome_in(spec, node));
            if let Some(from) = from {
                (states[from].moves, states[from].span) = (targets, entry.span);
            }
        }
        let ends = self.require(&fields, "ends")?;
        for node in self.one_or_more(ends)? {
            if let Some(end) = self.choose_in("phase", node, names.clone()) {
                states[end].is_end = true;
            }
        }
        if self.problems.len() > before {
            return None;
        }
        for (index, Item { name, span, .. }) in spec.outcomes.iter().map(|outcome| &outcome.item).enumerate() {
            match states.iter().find(|state| state.outcome == Some(OutcomeId(index))) {
                None if stay != Some(OutcomeId(index)) => self.problems.push(
                    Diagnostic::unknown("phase", name, Some(*span), names.clone())
                        .note("every outcome but `stay` must be a value of the phase fact"),
                ),
                Some(State { moves: None, .. }) => {
                    self.shape::<()>(moves.span, format!("`moves` leaves out `{name}`"), "a final phase has `[]`");
                }
                _ => {}
            }
        }
        (self.problems.len() == before).then_some(Phases { fact, within: within?, stay, states })
    }
}
