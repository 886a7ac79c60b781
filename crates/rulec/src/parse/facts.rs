//! The `members`, `facts` and `texts` of a spec or a `.facts.yaml` file.

use super::pattern::Scope;
use super::{Fields, Reader};
use crate::codegen::names::{RESERVED_FIELDS, RESERVED_TYPES, pascal};
use crate::diagnostic::{Code, Diagnostic};
use crate::limits;
use crate::model::{AnyOf, Fact, FactKind, Item, Vocabulary};
use crate::yaml::{Entry, Node, Value};

impl Reader {
    pub(super) fn shared_facts(&mut self, node: &Node) -> Option<Vocabulary> {
        let before = self.problems.len();
        let fields = self.fields(node, &["doc", "members", "facts", "texts"])?;
        let words = self.vocabulary(&fields, Vocabulary::default())?;
        self.distinct_types(&words, Vec::new());
        (self.problems.len() == before).then_some(words)
    }

    /// Extends `words`, which holds what the spec takes in with `use`.
    pub(super) fn vocabulary(&mut self, fields: &Fields, mut words: Vocabulary) -> Option<Vocabulary> {
        let before = self.problems.len();
        words.doc = self.doc(fields);
        if let Some(members) = fields.get("members").and_then(|node| self.fields(node, &["doc", "facts"])) {
            let doc = self.doc(&members);
            words.members = words.members.filter(|_| doc.is_empty()).or(Some(doc));
            for entry in self.section(&members, "facts") {
                words.facts.extend(self.member_fact(entry));
            }
        }
        let mut counts = Vec::new();
        for entry in self.section(fields, "facts") {
            if let Some((fact, count)) = self.fact(entry) {
                counts.extend(count.map(|node| (words.facts.len(), node)));
                words.facts.push(fact);
            }
        }
        for entry in self.section(fields, "texts") {
            if let (Some(item), Some(doc)) = (self.field_name(entry), self.prose(&entry.value)) {
                words.texts.push(Item { doc, ..item });
            }
        }
        if let Some(fact) = words.facts.get(limits::FACTS_PER_SPEC) {
            let message = format!("a spec may declare at most {} facts", limits::FACTS_PER_SPEC);
            return self.fail(Diagnostic::new(Code::Limit, message).at(fact.item.span, ""));
        }
        let items = words.facts.iter().map(|fact| &fact.item).chain(&words.texts);
        self.distinct("name", items.map(|item| (item.name.clone(), item)));
        if self.problems.len() > before {
            return None;
        }
        // Counts come last, as they may test a supplied fact that is declared below them.
        for (index, node) in counts {
            if words.members.is_none() {
                return self.shape(node.span, "a count needs `members` to count", "");
            }
            let pattern = self.any_of(&words, Scope::Member, node);
            if let (FactKind::Count { of, .. }, Some(pattern)) = (&mut words.facts[index].kind, pattern) {
                *of = pattern;
            }
        }
        Some(words)
    }

    fn member_fact(&mut self, entry: &Entry) -> Option<Fact> {
        if ["name", "ordinal", "note", "target"].contains(&&*entry.key) {
            return self.shape(
                entry.span,
                format!("every member already has a `{}`", entry.key),
                "choose another name",
            );
        }
        let fields = self.fields(&entry.value, &["doc", "values", "outcome_of", "from"])?;
        self.with_values(entry, &fields, FactKind::Member)
    }

    /// A fact and, for a count, its pattern still to be read.
    fn fact<'a>(&mut self, entry: &'a Entry) -> Option<(Fact, Option<&'a Node>)> {
        let fields =
            self.fields(&entry.value, &["doc", "values", "outcome_of", "from", "count", "except", "usually"])?;
        let Some(count) = fields.get("count") else {
            if let Some(except) = fields.entry("except") {
                return self.shape(except.span, "`except` belongs to a count", "");
            }
            return Some((self.with_values(entry, &fields, FactKind::Supplied)?, None));
        };
        if let Some(values) = fields.entry("values").or(fields.entry("usually")) {
            return self.shape(values.span, "a fact has `values` or a `count`, not both", "");
        }
        if let Some(link) = fields.entry("outcome_of").or(fields.entry("from")) {
            return self.shape(link.span, "a count is not the outcome of a decision", "");
        }
        let except = fields.get("except");
        let except_next = except.and_then(|node| self.choose_in("exception", node, ["next"].into_iter())).is_some();
        let item = Item { doc: self.doc(&fields), ..self.field_name(entry)? };
        let kind = FactKind::Count { of: AnyOf::always(count.span), except_next };
        Some((
            Fact { item, kind, values: Vec::new(), shared: false, link: None, usually: None, source: None },
            Some(count),
        ))
    }

    pub(super) fn with_values(&mut self, entry: &Entry, fields: &Fields, kind: FactKind) -> Option<Fact> {
        let item = Item { doc: self.doc(fields), ..self.field_name(entry)? };
        let node = self.require(fields, "values")?;
        let values = match &node.value {
            Value::Map(entries) => self.each(entries, |reader, entry| {
                Some(Item { doc: reader.prose(&entry.value)?, ..reader.name(&entry.key, entry.span)? })
            })?,
            _ => {
                let items = self.list(node)?;
                self.each(items, Self::name_in)?
            }
        };
        if !(1..=limits::VALUES).contains(&values.len()) {
            let message = format!("a fact has from 1 to {} values", limits::VALUES);
            return self.fail(Diagnostic::new(Code::Limit, message).at(entry.span, ""));
        }
        self.distinct_variants("value", &values);
        let names = values.iter().map(|value| value.name.as_str());
        let usually = fields.get("usually").and_then(|node| self.choose_in("value", node, names));
        Some(Fact { item, kind, link: self.link(fields, &values), values, shared: false, usually, source: None })
    }

    pub(super) fn field_name(&mut self, entry: &Entry) -> Option<Item> {
        let item = self.name(&entry.key, entry.span)?;
        if item.name.contains(|c: char| c == '-' || c.is_ascii_uppercase()) {
            return self.shape(item.span, "facts and texts are named in lower case, with `_` between words", "");
        }
        if item.name == "next" || item.name == "members" || RESERVED_FIELDS.contains(&item.name.as_str()) {
            return self.reserved(&item);
        }
        Some(item)
    }

    pub(super) fn reserved<T>(&mut self, item: &Item) -> Option<T> {
        self.shape(item.span, format!("the name `{}` is reserved", item.name), "choose another name")
    }

    /// Checks names that become the variants of one enum.
    pub(super) fn distinct_variants<'a>(&mut self, what: &str, items: impl IntoIterator<Item = &'a Item> + Clone) {
        for item in items.clone().into_iter().filter(|item| pascal(&item.name) == "Self") {
            self.reserved::<()>(item);
        }
        self.distinct(what, items.into_iter().map(|item| (pascal(&item.name), item)));
    }

    /// Checks the names of the facts' enums, together with `others` of the same module.
    pub(super) fn distinct_types<'a>(&mut self, words: &'a Vocabulary, others: Vec<(String, &'a Item)>) {
        let enums = words.facts.iter().filter(|fact| matches!(fact.kind, FactKind::Supplied | FactKind::Member));
        let mut types: Vec<_> = enums.map(|fact| (pascal(&fact.item.name), &fact.item)).collect();
        types.extend(others);
        for (_, item) in types.iter().filter(|(name, _)| RESERVED_TYPES.contains(&name.as_str())) {
            self.reserved::<()>(item);
        }
        self.distinct("name", types);
    }
}
