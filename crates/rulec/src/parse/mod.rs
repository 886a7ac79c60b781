//! YAML trees to the model. Each mistake is recorded and reading goes on, so one run finds them all.

mod additions;
mod decision;
mod facts;
mod input;
mod layout;
mod links;
mod own_facts;
mod parameters;
mod pattern;
mod promises;
mod properties;
mod reasons;
mod spec;
mod table;

pub(crate) use input::{Input, Member};
pub(crate) use layout::{Parsed, Shared, rulebook};
pub(crate) use pattern::Scope;

use crate::diagnostic::{Code, Diagnostic};
use crate::limits;
use crate::model::{Item, Language};
use crate::source::Span;
use crate::yaml::{Entry, Node, Value};

/// Reads nodes. A method that returns `None` has recorded why.
#[derive(Default)]
pub(crate) struct Reader {
    pub problems: Vec<Diagnostic>,
}

/// A map whose keys are known to be allowed.
struct Fields<'a> {
    entries: &'a [Entry],
    span: Span,
    /// Whether a key was refused; it may be a missing one misspelt, which is then no second error.
    had_unknown: bool,
}

impl<'a> Fields<'a> {
    fn entry(&self, key: &str) -> Option<&'a Entry> {
        self.entries.iter().find(|entry| &*entry.key == key)
    }

    fn get(&self, key: &str) -> Option<&'a Node> {
        self.entry(key).map(|entry| &entry.value)
    }
}

impl Reader {
    fn fail<T>(&mut self, problem: Diagnostic) -> Option<T> {
        self.problems.push(problem);
        None
    }

    fn shape<T>(&mut self, span: Span, message: impl Into<String>, help: &str) -> Option<T> {
        self.fail(Diagnostic::new(Code::Shape, message).at(span, "").help(help))
    }

    fn expected<T>(&mut self, what: &str, node: &Node, help: &str) -> Option<T> {
        let found = match &node.value {
            Value::Text(text) if text.is_empty() => "nothing",
            Value::Text(_) => "text",
            Value::List(items) if items.is_empty() => "an empty list",
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
        };
        self.shape(node.span, format!("expected {what}, found {found}"), help)
    }

    /// Reads every item, even after one has failed.
    fn each<I, T>(
        &mut self,
        items: impl IntoIterator<Item = I>,
        mut read: impl FnMut(&mut Self, I) -> Option<T>,
    ) -> Option<Vec<T>> {
        let all: Vec<_> = items.into_iter().map(|item| read(self, item)).collect();
        all.into_iter().collect()
    }

    fn map<'a>(&mut self, node: &'a Node) -> Option<&'a [Entry]> {
        match &node.value {
            Value::Map(entries) => Some(entries),
            _ => self.expected("a map", node, "a map looks like `{key: value}`, with a space after the colon"),
        }
    }

    /// The entries of an optional map.
    fn section<'a>(&mut self, fields: &Fields<'a>, key: &str) -> &'a [Entry] {
        fields.get(key).and_then(|node| self.map(node)).unwrap_or_default()
    }

    fn list<'a>(&mut self, node: &'a Node) -> Option<&'a [Node]> {
        match &node.value {
            Value::List(items) => Some(items),
            _ => self.expected("a list", node, "each item of a list starts with `- `"),
        }
    }

    fn one_or_more<'a>(&mut self, node: &'a Node) -> Option<&'a [Node]> {
        match &node.value {
            Value::List(items) if items.is_empty() => self.expected("at least one item", node, ""),
            Value::List(items) => Some(items),
            _ => Some(std::slice::from_ref(node)),
        }
    }

    fn fields<'a>(&mut self, node: &'a Node, allowed: &[&str]) -> Option<Fields<'a>> {
        let entries = self.map(node)?;
        let mut had_unknown = false;
        for entry in entries.iter().filter(|entry| !allowed.contains(&&*entry.key)) {
            had_unknown = true;
            let mut problem = Diagnostic::unknown("key", &entry.key, Some(entry.span), allowed.iter().copied());
            if entry.key.contains(' ') {
                problem = problem.note("inside `{...}` a comma ends the text, unless the text is in quotes");
            }
            self.problems.push(problem);
        }
        let span = entries.first().map_or(node.span, |entry| entry.span);
        Some(Fields { entries, span, had_unknown })
    }

    fn require<'a>(&mut self, fields: &Fields<'a>, key: &str) -> Option<&'a Node> {
        match fields.get(key) {
            None if !fields.had_unknown => self.shape(fields.span, format!("`{key}` is missing here"), ""),
            found => found,
        }
    }

    fn text<'a>(&mut self, node: &'a Node) -> Option<&'a str> {
        match &node.value {
            Value::Text(text) if !text.trim().is_empty() => Some(text),
            Value::Text(_) => self.shape(node.span, "expected text, found nothing", ""),
            _ => self.expected("text", node, "put text that starts with `{` or `[` in quotes"),
        }
    }

    /// Text for people, on one line and free of characters that could disguise it.
    fn prose(&mut self, node: &Node) -> Option<String> {
        let text = self.text(node)?;
        if text.chars().nth(limits::TEXT_CHARS).is_some() {
            let message = format!("this text is longer than {} characters", limits::TEXT_CHARS);
            return self.fail(Diagnostic::new(Code::Limit, message).at(node.span, ""));
        }
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let hidden = |c: &char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match text.chars().find(hidden) {
            Some(c) => self.shape(node.span, format!("this text holds the control character {c:?}"), "remove it"),
            None => Some(text),
        }
    }

    fn doc(&mut self, fields: &Fields) -> String {
        fields.get("doc").and_then(|node| self.prose(node)).unwrap_or_default()
    }

    /// The version under `key`; without one, the first.
    fn language(&mut self, fields: &Fields, key: &str) -> Language {
        let Some(node) = fields.get(key) else {
            return Language::One;
        };
        let known = match self.text(node) {
            Some("1") => Some(Language::One),
            Some("2") => Some(Language::Two),
            Some(_) => {
                let help = format!("write `{key}: 2`; a file for a later language needs a later rollbook");
                self.shape(node.span, format!("`{key}` must be 1 or 2"), &help)
            }
            None => None,
        };
        known.unwrap_or_default()
    }

    /// Names become Rust identifiers and metric labels, so their alphabet is narrow.
    fn name(&mut self, name: &str, span: Span) -> Option<Item> {
        if !is_name(name) {
            let help = format!(
                "a name starts with a letter and has at most {} ASCII letters, digits, `_` and `-`",
                limits::NAME_CHARS
            );
            return self.shape(span, "this is not a valid name", &help);
        }
        Some(Item { name: name.to_owned(), doc: String::new(), span })
    }

    fn name_in(&mut self, node: &Node) -> Option<Item> {
        let text = self.text(node)?;
        self.name(text, node.span)
    }

    /// The position of `name` among `known`.
    fn choose<'a>(
        &mut self,
        what: &str,
        (name, span): (&str, Span),
        known: impl Iterator<Item = &'a str> + Clone,
    ) -> Option<usize> {
        let found = known.clone().position(|other| other == name);
        found.or_else(|| self.fail(Diagnostic::unknown(what, name, Some(span), known)))
    }

    fn choose_in<'a>(
        &mut self,
        what: &str,
        node: &Node,
        known: impl Iterator<Item = &'a str> + Clone,
    ) -> Option<usize> {
        let name = self.text(node)?;
        self.choose(what, (name, node.span), known)
    }

    /// Reports each item whose key an earlier one has.
    fn distinct<'a>(&mut self, what: &str, items: impl IntoIterator<Item = (String, &'a Item)>) {
        let mut seen = std::collections::HashMap::new();
        for (key, item) in items {
            let Some(first) = seen.get(&key) else {
                seen.insert(key, item);
                continue;
            };
            let message = if first.name == item.name {
                format!("the {what} `{}` is used twice", item.name)
            } else {
                format!("`{}` and `{}` would both be `{key}` in Rust", first.name, item.name)
            };
            let problem = Diagnostic::new(Code::Duplicate, message);
            self.problems.push(problem.at(item.span, "again here").at(first.span, "first here"));
        }
    }
}

fn is_name(name: &str) -> bool {
    name.len() <= limits::NAME_CHARS
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}
