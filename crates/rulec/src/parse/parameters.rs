//! An area's `parameters.yaml`: under `specs` it declares parameters, and under `rules` it sets them.

use std::time::Duration;

use jiff::fmt::friendly::SpanParser;

use super::{Fields, Reader};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Bounds, Item, Parameter, Setting};
use crate::show;
use crate::yaml::{Entry, Node, Value};

impl Reader {
    pub(super) fn declare_parameters(&mut self, area: &str, node: &Node) -> Option<Vec<Parameter>> {
        let entries = self.parameter_entries(node)?;
        self.each(entries, |reader, entry| reader.parameter(area, entry))
    }

    pub(super) fn set_parameters(&mut self, area: &str, node: &Node, all: &mut [Parameter]) {
        let mut declared: Vec<_> = all.iter_mut().filter(|parameter| parameter.area == area).collect();
        for entry in self.parameter_entries(node).unwrap_or_default() {
            let names = declared.iter().map(|parameter| parameter.item.name.as_str());
            let Some(index) = self.choose(&format!("`{area}` parameter"), (&entry.key, entry.span), names) else {
                continue;
            };
            let parameter = &mut *declared[index];
            let value = match &parameter.default {
                Setting::Duration(_) => self.duration(&entry.value).map(Setting::Duration),
                Setting::Names(default) => self.amended(default, entry).map(Setting::Names),
            };
            if let Some(value) = value {
                parameter.value = value;
                self.within_bounds(parameter, &entry.value);
            }
        }
    }

    fn parameter_entries<'a>(&mut self, node: &'a Node) -> Option<&'a [Entry]> {
        let fields = self.fields(node, &["language", "doc", "parameters"])?;
        self.language(&fields, "language");
        let node = self.require(&fields, "parameters")?;
        self.map(node)
    }

    fn parameter(&mut self, area: &str, entry: &Entry) -> Option<Parameter> {
        let is_list = |field: &Entry| &*field.key == "default" && matches!(field.value.value, Value::List(_));
        let is_list = self.map(&entry.value)?.iter().any(is_list);
        let keys: &[_] = if is_list { &["doc", "default", "never"] } else { &["doc", "default", "min", "max"] };
        let fields = self.fields(&entry.value, keys)?;
        let item = Item { doc: self.doc(&fields), ..self.field_name(entry)? };
        let (default, bounds) = if is_list {
            let [default, never] = ["default", "never"].map(|key| self.names(&fields, key));
            (Setting::Names(sorted(default?)), Bounds::Names { never: sorted(never?) })
        } else {
            let [default, min, max] = ["default", "min", "max"].map(|key| {
                let node = self.require(&fields, key)?;
                self.duration(node)
            });
            (Setting::Duration(default?), Bounds::Duration { min: min?, max: max? })
        };
        let parameter = Parameter { area: area.to_owned(), item, value: default.clone(), default, bounds };
        self.within_bounds(&parameter, fields.get("default")?);
        Some(parameter)
    }

    pub(super) fn duration(&mut self, node: &Node) -> Option<Duration> {
        let text = self.text(node)?;
        // The parser takes a comma for a decimal point, so `1,500s` would be a second and a half.
        let parsed = SpanParser::new().parse_unsigned_duration(text.trim()).ok().filter(|_| !text.contains(','));
        let help = "write a number with a unit up to hours, such as `1.5s`, `15m` or `48h`";
        parsed.or_else(|| self.shape(node.span, "this is not a duration", help))
    }

    fn names(&mut self, fields: &Fields, key: &str) -> Option<Vec<Item>> {
        let nodes = match fields.get(key) {
            Some(Node { value: Value::List(items), .. }) => items,
            Some(node) => std::slice::from_ref(node),
            None => &[],
        };
        self.each(nodes, Self::name_in)
    }

    /// A list is amended and not replaced, so that adding one name cannot drop the others by mistake.
    fn amended(&mut self, default: &[String], entry: &Entry) -> Option<Vec<String>> {
        if !matches!(entry.value.value, Value::Map(_)) {
            let help = "write `{add: [Name]}`, `{remove: [Name]}` or both";
            return self.shape(entry.value.span, format!("`{}` is set by what changes in it", entry.key), help);
        }
        let fields = self.fields(&entry.value, &["add", "remove"])?;
        let [added, removed] = ["add", "remove"].map(|key| self.names(&fields, key));
        let (mut names, removed) = (added?, removed?);
        self.distinct("name", names.iter().chain(&removed).map(|item| (item.name.clone(), item)));
        let removed = self.each(&removed, |reader, item| {
            reader.choose("name", (&item.name, item.span), default.iter().map(String::as_str))
        })?;
        let kept = default.iter().enumerate().filter(|(index, _)| !removed.contains(index));
        names.extend(kept.map(|(_, name)| Item { name: name.clone(), ..Item::default() }));
        Some(sorted(names))
    }

    fn within_bounds(&mut self, Parameter { item, value, bounds, .. }: &Parameter, node: &Node) {
        let within = match (value, bounds) {
            (Setting::Duration(time), Bounds::Duration { min, max }) => (min..=max).contains(&time),
            (Setting::Names(names), Bounds::Names { never }) => !names.iter().any(|name| never.contains(name)),
            _ => false,
        };
        if !within {
            let problem = Diagnostic::new(Code::Bounds, format!("this value of `{}` is out of bounds", item.name));
            self.problems
                .push(problem.at(node.span, "").note(&item.doc).help(format!("allowed: {}", show::bounds(bounds))));
        }
    }
}

fn sorted(items: Vec<Item>) -> Vec<String> {
    let names: std::collections::BTreeSet<_> = items.into_iter().map(|item| item.name).collect();
    names.into_iter().collect()
}
