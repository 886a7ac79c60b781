//! Sorts files into shared facts, parameters, specs and tables by their paths.

use super::{Reader, is_name};
use crate::codegen::names::{RESERVED_FIELDS, snake};
use crate::diagnostic::{Code, Diagnostic, suggest};
use crate::model::{Decision, Item, Parameter, Property, Vocabulary};
use crate::source::{Sources, Span, stem};
use crate::yaml::{self, Node, Value};

/// A `.facts.yaml` file.
#[derive(Clone, Debug)]
pub(crate) struct Shared {
    pub area: String,
    pub name: String,
    /// `None` if it has errors.
    pub words: Option<Vocabulary>,
}

pub(super) struct TableFile {
    pub item: Item,
    pub node: Option<Node>,
    pub overlaid: bool,
}

pub(crate) struct Parsed {
    pub shared: Vec<Shared>,
    pub parameters: Vec<Parameter>,
    pub properties: Vec<Property>,
    pub decisions: Vec<Decision>,
}

/// Reads all that can be read; `reader` holds what was wrong with the rest.
pub(crate) fn rulebook(sources: &Sources, reader: &mut Reader) -> Parsed {
    let mut shared = Vec::new();
    let (mut parameters, mut settings, mut unreadable) = (Vec::new(), Vec::new(), Vec::new());
    let mut properties = Some(Vec::new());
    let mut specs = Vec::new();
    let mut tables = Vec::new();
    let mut taken: Vec<(String, Span)> = Vec::new();
    for (index, file) in sources.files.iter().enumerate() {
        let span = Span { file: index, start: 0, end: 0 };
        let path = stem(&file.place).unwrap_or_default();
        let facts = path.strip_suffix(".facts").filter(|_| path.starts_with("specs/"));
        let path = facts.unwrap_or(path);
        let parts: Vec<_> = path.split('/').collect();
        let has_place = match parts[..] {
            ["specs", "properties"] => facts.is_none(),
            // The generated module of that name holds the properties.
            ["specs", "properties", _] => !taken.iter().any(|(other, _)| other == "specs/properties"),
            _ => matches!(parts[..], ["specs", _, _] | ["rules", _, "parameters"] | ["rules", _, _, _]),
        };
        if !has_place || !parts.iter().all(|part| is_file_name(part)) {
            reader.problems.push(stray(sources, span));
            continue;
        }
        if let Some((_, first)) = taken.iter().find(|(other, _)| *other == snake(path)) {
            let problem = Diagnostic::new(Code::Duplicate, "two files have the same name");
            reader.problems.push(problem.at(span, "this one").at(*first, "and this one").help("keep one"));
            continue;
        }
        taken.push((snake(path), span));
        let node = yaml::parse(index, &file.text, &mut reader.problems);
        match parts[..] {
            [_, area, name] if facts.is_some() => {
                let words = node.and_then(|node| reader.shared_facts(&node));
                shared.push(Shared { area: area.to_owned(), name: name.to_owned(), words });
            }
            [_, _] => properties = node.and_then(|node| reader.declare_properties(&node)),
            ["rules", area, _] => settings.extend(node.map(|node| (area, node))),
            [_, area, "parameters"] if !node.as_ref().is_some_and(is_decision) => {
                match node.and_then(|node| reader.declare_parameters(area, &node)) {
                    Some(declared) => parameters.extend(declared),
                    None => unreadable.push(area),
                }
            }
            [_, area, name] => specs.push((area, name, node)),
            _ => {
                let item = Item { name: parts[3].to_owned(), doc: String::new(), span };
                tables.push((parts[1], parts[2], TableFile { item, node, overlaid: file.overlaid }));
            }
        }
    }
    for (area, node) in settings.iter().filter(|(area, _)| !unreadable.contains(area)) {
        reader.set_parameters(area, node, &mut parameters);
    }
    let mut decisions = Vec::new();
    for (area, name, node) in &specs {
        let own = tables.extract_if(.., |table| (table.0, table.1) == (area, name));
        let own = own.map(|(_, _, file)| file).collect();
        let spec = node.as_ref().and_then(|node| reader.spec(area, name, node, &shared, properties.as_ref()?));
        if let Some(spec) = spec.filter(|_| !unreadable.contains(area)) {
            decisions.extend(reader.decision(spec, &parameters, own));
        }
    }
    let known: Vec<_> = specs.iter().map(|(area, name, _)| format!("{area}/{name}")).collect();
    let known: Vec<_> = known.iter().map(String::as_str).collect();
    reader.resolve_links(&shared, &decisions, &known);
    for (area, name, file) in tables {
        let name = format!("{area}/{name}");
        let help = match area {
            "specs" => {
                "a folder cannot replace a spec or weaken its invariants; add your own under `invariants` in a table"
                    .into()
            }
            _ => suggest(&name, &known),
        };
        reader.problems.push(
            Diagnostic::new(Code::Layout, "this table belongs to no decision")
                .at(file.item.span, format!("there is no decision `{name}`"))
                .help(help),
        );
    }
    Parsed { shared, parameters, properties: properties.unwrap_or_default(), decisions }
}

/// A decision may be called `parameters` too.
fn is_decision(spec: &Node) -> bool {
    matches!(&spec.value, Value::Map(entries) if entries.iter().any(|entry| &*entry.key == "entry"))
}

fn is_file_name(name: &str) -> bool {
    is_name(name) && !name.contains(|c: char| c.is_ascii_uppercase()) && !RESERVED_FIELDS.contains(&name)
}

fn stray(sources: &Sources, span: Span) -> Diagnostic {
    let help = if sources.files[span.file].place.starts_with("specs/") {
        "a spec's path is specs/<area>/<decision>.yaml, in lower case"
    } else {
        "within the folder of tables, a table's path is <area>/<decision>/<table>.yaml, in lower case;\n\
         parameters are set in <area>/parameters.yaml"
    };
    Diagnostic::new(Code::Layout, "this file belongs to no decision").at(span, "").help(help)
}
