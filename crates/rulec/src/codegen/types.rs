//! The types of a spec: what Rust must supply, and what it gets back.

use super::Code;
use super::names::{ident, pascal};
use crate::model::{Decision, Fact, FactKind, Item, Parameter, Property, Setting, Spec, Target, Vocabulary};

/// What all decisions share. The verdict has a field for properties only if some are declared.
pub(super) fn prelude(code: &mut Code, properties: &[Property]) {
    let prelude = include_str!("prelude.rs.txt");
    if properties.is_empty() {
        return code.text.push_str(prelude);
    }
    let added =
        "\n    /// What the spec says of the outcome and its reason.\n    pub properties: properties::Properties,\n}";
    code.text.push_str(&prelude.replacen("\n}", added, 1));
    code.lines("\n#[allow(unused, clippy::all, rustdoc::all)]\npub mod properties {");
    code.lines("#[derive(Clone, Copy, Debug, PartialEq)]\npub struct Properties {");
    properties.iter().for_each(|property| field(code, &property.item, &pascal(&property.item.name)));
    code.line("}");
    for Property { item, values, default } in properties {
        let (name, default) = (pascal(&item.name), pascal(&values[*default].name));
        enumeration(code, &name, &item.doc, &values.iter().collect::<Vec<_>>());
        code.lines(&format!(
            "\nimpl ::std::default::Default for {name} {{\nfn default() -> Self {{\nSelf::{default}\n}}\n}}"
        ));
    }
    code.line("}");
}

pub(super) fn vocabulary(code: &mut Code, words: &Vocabulary, uses: Option<&str>) {
    if let Some(shared) = uses {
        code.line(format!("pub use super::{}::*;", ident(shared)));
    }
    let observed = |fact: &&Fact| matches!(fact.kind, FactKind::Supplied | FactKind::Member);
    for fact in words.facts.iter().filter(observed).filter(|fact| !fact.shared) {
        enumeration(code, &pascal(&fact.item.name), &fact.item.doc, &fact.values.iter().collect::<Vec<_>>());
    }
    let Some(doc) = &words.members else { return };
    let facts: Vec<_> = words.facts.iter().filter(|fact| matches!(fact.kind, FactKind::Member)).collect();
    if !facts.is_empty() && facts.iter().all(|fact| fact.shared) {
        return;
    }
    code.line("");
    code.doc(doc);
    code.lines(
        "#[derive(Clone, Debug)]
        pub struct Member<T> {
            /// What an action on this member hands to its executor.
            pub target: T,
            pub name: String,
            pub ordinal: u32,
            /// Shown after the name in lists; may be empty.
            pub note: String,",
    );
    facts.into_iter().for_each(|fact| field(code, &fact.item, &pascal(&fact.item.name)));
    code.line("}");
}

/// For each linked fact, the conversion from its source's outcome.
pub(super) fn links(code: &mut Code, words: &Vocabulary, decisions: &[Decision]) {
    for (fact, link) in words.links() {
        let Some(Decision { spec, .. }) = decisions.iter().find(|it| it.spec.id() == link.source.name) else {
            continue;
        };
        let (path, generics) =
            (format!("super::super::{}::{}::Outcome", ident(&spec.area), ident(&spec.name)), generics(spec));
        code.lines(&format!(
            "
            impl{generics} From<&{path}{generics}> for {} {{
                fn from(outcome: &{path}{generics}) -> Self {{
                    match outcome {{",
            pascal(&fact.item.name)
        ));
        for Item { name, .. } in spec.outcomes.iter().map(|outcome| &outcome.item) {
            if let Some(value) = fact.value_for(name) {
                code.line(format!("{path}::{} {{ .. }} => Self::{},", pascal(name), pascal(&value.name)));
            }
        }
        code.lines("}\n}\n}");
    }
}

/// One area's parameters as constants.
pub(super) fn parameters(code: &mut Code, parameters: &[&Parameter]) {
    if parameters.is_empty() {
        return;
    }
    code.line("pub mod parameters {");
    for Parameter { item, value, .. } in parameters {
        let value = match value {
            Setting::Duration(time) => {
                format!(
                    "::std::time::Duration = ::std::time::Duration::new({}, {})",
                    time.as_secs(),
                    time.subsec_nanos()
                )
            }
            Setting::Names(names) => format!("&[&str] = &{names:?}"),
        };
        code.doc(&item.doc);
        code.line(format!("pub const {}: {value};", item.name.to_uppercase()));
    }
    code.lines("}\n\n");
}

fn field(code: &mut Code, item: &Item, kind: &str) {
    code.doc(&item.doc);
    code.line(format!("pub {}: {kind},", ident(&item.name)));
}

fn enumeration(code: &mut Code, name: &str, doc: &str, values: &[&Item]) {
    code.line("");
    code.doc(doc);
    code.line("#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]");
    code.line(format!("pub enum {name} {{"));
    for value in values {
        code.doc(&value.doc);
        code.line(format!("{},", pascal(&value.name)));
    }
    code.lines("}\n\n");
    let all: Vec<_> = values.iter().map(|value| format!("Self::{}", pascal(&value.name))).collect();
    code.line(format!("impl {name} {{"));
    code.line(format!("pub const ALL: [Self; {}] = [{}];", all.len(), all.join(", ")));
    code.lines("\npub fn as_str(self) -> &'static str {\nmatch self {");
    for (variant, value) in all.iter().zip(values) {
        code.line(format!("{variant} => {:?},", value.name));
    }
    code.lines(
        "}
        }

        pub fn parse(text: &str) -> Option<Self> {
            Self::ALL.into_iter().find(|value| value.as_str() == text)
        }
        }",
    );
    if values.len() == 2 && values.iter().all(|value| value.name == "yes" || value.name == "no") {
        code.lines(&format!(
            "
            impl From<bool> for {name} {{
                fn from(holds: bool) -> Self {{
                    if holds {{ Self::Yes }} else {{ Self::No }}
                }}
            }}"
        ));
    }
}

/// `<T>` if some outcome carries a member's target.
pub(super) fn generics(spec: &Spec) -> &'static str {
    if spec.outcomes.iter().any(|outcome| outcome.acts_on == Some(Target::Next)) { "<T>" } else { "" }
}

pub(super) fn contract(code: &mut Code, spec: &Spec) {
    code.lines(
        "
        /// What Rust observes. There is no default, so a new fact cannot be left unsupplied.
        #[derive(Clone, Debug)]
        pub struct Facts {",
    );
    for fact in spec.words.facts.iter().filter(|fact| matches!(fact.kind, FactKind::Supplied)) {
        field(code, &fact.item, &pascal(&fact.item.name));
    }
    spec.words.texts.iter().for_each(|text| field(code, text, "String"));
    code.line("}");
    if spec.takes_own_facts {
        own_facts(code, &spec.words);
    }

    let mut variants = Vec::new();
    for outcome in &spec.outcomes {
        let name = pascal(&outcome.item.name);
        let payload = match outcome.acts_on {
            Some(target) => format!("({})", action(code, &name, target)),
            None if !outcome.needs_reason() => String::new(),
            None => {
                let reasons: Vec<_> = outcome.reasons.iter().map(|reason| &reason.item).collect();
                let doc = format!("The reasons for `{}`.", outcome.item.name);
                enumeration(code, &format!("{name}Reason"), &doc, &reasons);
                format!("({name}Reason)")
            }
        };
        variants.push((&outcome.item.doc, format!("{name}{payload},")));
    }
    let generics = generics(spec);
    code.lines(&format!("\n#[derive(Debug)]\npub enum Outcome{generics} {{"));
    for (doc, variant) in variants {
        code.doc(doc);
        code.line(variant);
    }
    code.lines(&format!(
        "}}

        #[derive(Debug)]
        pub struct Decision{generics} {{
            pub outcome: Outcome{generics},
            pub verdict: Verdict,
        }}"
    ));
}

/// Rust cannot name a team's facts, so it gets their sources, and a way to give their values.
fn own_facts(code: &mut Code, words: &Vocabulary) {
    let sources: Vec<_> = words.own().map(|(id, source)| (&words.fact(id).item.name, source)).collect();
    code.lines("\n/// The name and source of each of a team's own facts, as JSON.");
    code.line(format!("pub const OWN_FACTS: &str = {:?};", serde_json::json!(sources).to_string()));
    code.lines(
        "
        impl Facts {
            /// Takes the values in the order of `OWN_FACTS`. Every other field has yet to be set.
            pub fn own(values: &[&str]) -> Option<Self> {
                let mut values = values.iter();
                let facts = Self {",
    );
    for fact in words.facts.iter().filter(|fact| matches!(fact.kind, FactKind::Supplied)) {
        let value = if fact.source.is_some() { "parse(values.next()?)?" } else { "ALL[0]" };
        code.line(format!("{}: {}::{value},", ident(&fact.item.name), pascal(&fact.item.name)));
    }
    words.texts.iter().for_each(|text| code.line(format!("{}: String::new(),", ident(&text.name))));
    code.lines("};\nSome(facts)\n}\n}");
}

/// Writes an action's struct and returns its type.
fn action(code: &mut Code, name: &str, target: Target) -> String {
    let generics = if target == Target::Next { "<T>" } else { "" };
    code.lines(&format!(
        "
        /// Leave to act once. Only a row can make one, and it cannot be copied.
        #[derive(Debug)]
        pub struct {name}{generics} {{
            rule: &'static str,"
    ));
    if target == Target::Next {
        code.lines("name: String,\ntarget: T,");
    }
    code.lines(&format!(
        "}}

        impl{generics} {name}{generics} {{
            pub fn rule(&self) -> &'static str {{
                self.rule
            }}"
    ));
    if target == Target::Next {
        code.lines(
            "
            pub fn name(&self) -> &str {
                &self.name
            }

            pub fn target(&self) -> &T {
                &self.target
            }

            pub fn into_target(self) -> T {
                self.target
            }",
        );
    }
    code.line("}");
    format!("{name}{generics}")
}
