//! Files by which a team adds rows and invariants to a decision, and leaves the shipped tables in place.

use super::layout::TableFile;
use super::{Fields, Reader};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Invariant, Language, Spec};
use crate::yaml::{Entry, Node, Value};

const KEYS: &[&str] =
    &["language", "doc", "adds_to", "before", "facts", "reasons", "invariants", "rows", "order", "examples"];

/// The top of a file. Whatever is wrong with it is reported when its rows are read.
pub(super) fn top(file: &TableFile) -> Option<Fields<'_>> {
    let Node { value: Value::Map(entries), span } = file.node.as_ref()? else { return None };
    Some(Fields { entries, span: *span, had_unknown: false })
}

/// Whether the file is no table of its own.
pub(super) fn is_addition(file: &TableFile) -> bool {
    top(file).is_some_and(|top| {
        let has = |key| top.get(key).is_some();
        has("adds_to") || has("before") || has("invariants") && !has("rows") && !has("order")
    })
}

impl Reader {
    /// Puts a file's rows and examples into the table that it names. They keep their positions in their own file.
    pub(super) fn add_rows(&mut self, addition: &TableFile, tables: &mut [TableFile]) -> Option<()> {
        let fields = self.fields(addition.node.as_ref()?, KEYS)?;
        self.language(&fields, "language");
        if ["adds_to", "before", "examples"].iter().all(|key| fields.get(key).is_none()) {
            return Some(());
        }
        let named = self.require(&fields, "adds_to")?;
        if self.text(named)? == addition.item.name {
            return self.shape(named.span, "this file takes the place of the table that it adds to", "rename the file");
        }
        let index = self.choose_in("table", named, tables.iter().map(|file| file.item.name.as_str()))?;
        let own_file = tables[index].item.span.file;
        let Value::Map(table) = &mut tables[index].node.as_mut()?.value else { return None };
        let (key, other) =
            if table.iter().any(|it| &*it.key == "order") { ("order", "rows") } else { ("rows", "order") };
        if let Some(wrong) = fields.entry(other) {
            return self.shape(wrong.span, format!("that table has `{key}`, not `{other}`"), "");
        }
        let added = self.require(&fields, key).and_then(|node| self.list(node))?;
        let rows = list_mut(table, key)?;
        let place = match fields.get("before") {
            Some(id) => self.choose_in("row", id, rows.iter().map(id_of))?,
            // The rows of earlier files stay above.
            None => rows.iter().take_while(|row| row.span.file != own_file).count(),
        };
        rows.splice(place..place, added.iter().cloned());
        if let Some(examples) = fields.entry("examples") {
            let added = self.list(&examples.value)?;
            match list_mut(table, "examples") {
                Some(all) => all.extend_from_slice(added),
                None => table.push(examples.clone()),
            }
        }
        Some(())
    }

    /// They bind every table of the decision, whatever its language.
    pub(super) fn own_invariants(&mut self, spec: &mut Spec, file: &Fields) {
        for entry in self.section(file, "invariants") {
            let items = spec
                .invariants
                .iter()
                .map(|it| (&it.item, it.own))
                .chain(spec.order.iter().map(|it| (&it.item, false)));
            let problem = match items.into_iter().find(|(item, _)| item.name == *entry.key) {
                Some((first, true)) => {
                    Diagnostic::new(Code::Duplicate, format!("the invariant `{}` is declared twice", entry.key))
                        .at(entry.span, "again here")
                        .at(first.span, "first here")
                }
                Some((shipped, false)) => {
                    let message =
                        format!("the invariant `{}` is rollbook's, and cannot be changed or dropped", entry.key);
                    Diagnostic::new(Code::Invariant, message)
                        .at(entry.span, "this would take its place")
                        .at(shipped.span, "declared here")
                        .note(&shipped.doc)
                        .help("to promise more, give your invariant another name; both then hold")
                }
                None => {
                    let invariant = self.invariant(spec, entry);
                    spec.invariants.extend(invariant.map(|it| Invariant { own: true, since: Language::One, ..it }));
                    continue;
                }
            };
            self.problems.push(problem);
        }
    }
}

fn list_mut<'a>(entries: &'a mut [Entry], key: &str) -> Option<&'a mut Vec<Node>> {
    match &mut entries.iter_mut().find(|entry| &*entry.key == key)?.value.value {
        Value::List(items) => Some(items),
        _ => None,
    }
}

fn id_of(row: &Node) -> &str {
    let Value::Map(entries) = &row.value else { return "" };
    match entries.iter().find(|entry| &*entry.key == "id").map(|entry| &entry.value.value) {
        Some(Value::Text(id)) => id,
        _ => "",
    }
}
