//! Decision tables and order tables.

use super::layout::TableFile;
use super::pattern::Scope;
use super::{Fields, Reader};
use crate::diagnostic::{Code, Diagnostic};
use crate::limits;
use crate::model::{
    Example, Item, Language, OrderTable, Parameter, Pattern, Piece, Row, Spec, Table, TableId, Then, Ties, tested,
};
use crate::show;
use crate::source::Span;
use crate::yaml::{Node, Value};

/// What a table's rows are read against.
pub(super) struct Context<'a> {
    pub spec: &'a Spec,
    pub parameters: &'a [Parameter],
    /// The names of the decision's tables, by `TableId`.
    pub tables: &'a [&'a str],
    /// The ids of all rows read so far.
    pub ids: Vec<Item>,
}

impl Reader {
    /// A table that cannot be read still has a name that other rows route to, so it stays, incomplete.
    pub(super) fn table(&mut self, context: &mut Context, file: &TableFile) -> Table {
        let mut table = Table {
            item: file.item.clone(),
            language: Language::One,
            overlaid: file.overlaid,
            rows: Vec::new(),
            examples: Vec::new(),
            complete: false,
        };
        let keys = ["language", "doc", "facts", "reasons", "invariants", "rows", "examples"];
        let Some(fields) = file.node.as_ref().and_then(|node| self.fields(node, &keys)) else {
            return table;
        };
        table.language = self.language(&fields, "language");
        table.item.doc = self.doc(&fields);
        if let Some(nodes) = self.rows(&fields, "rows", &mut table.item) {
            let rows: Vec<_> = nodes.iter().map(|node| self.row(context, node)).collect();
            table.rows = rows.into_iter().map_while(|row| row).collect();
            table.complete = table.rows.len() == nodes.len();
        }
        if !self.is_narrow(context.spec, &table.item, table.rows.iter().map(|row| &row.when)) {
            table.rows.clear();
            table.complete = false;
        }
        for node in fields.get("examples").and_then(|node| self.list(node)).unwrap_or_default() {
            table.examples.extend(self.example(context.spec, node));
        }
        table
    }

    pub(super) fn order_table(&mut self, context: &mut Context, mut item: Item, node: &Node) -> Option<OrderTable> {
        let fields = self.fields(node, &["language", "doc", "order", "ties"])?;
        let language = self.language(&fields, "language");
        item.doc = self.doc(&fields);
        let names = Ties::ALL.iter().map(|ties| ties.name());
        let ties = self.require(&fields, "ties").and_then(|node| self.choose_in("tie-break", node, names));
        let nodes = self.rows(&fields, "order", &mut item)?;
        let rows = self.each(nodes, |reader, node| {
            let fields = reader.fields(node, &["id", "doc", "when"])?;
            let (id, when) = (reader.id(context, &fields), reader.when(context.spec, Scope::Member, &fields));
            Some((id?, when?))
        })?;
        let narrow = self.is_narrow(context.spec, &item, rows.iter().map(|(_, when)| when));
        narrow.then_some(OrderTable { item, language, rows, ties: Ties::ALL[ties?] })
    }

    /// The rows under `key`, which from here on is where errors about the whole table point.
    fn rows<'a>(&mut self, fields: &Fields<'a>, key: &str, table: &mut Item) -> Option<&'a [Node]> {
        let node = self.require(fields, key)?;
        table.span = fields.entry(key)?.span;
        let rows = self.list(node)?;
        if rows.len() > limits::ROWS_PER_TABLE {
            let message = format!("a table may have at most {} rows", limits::ROWS_PER_TABLE);
            return self.fail(Diagnostic::new(Code::Limit, message).at(table.span, format!("{} rows", rows.len())));
        }
        Some(rows)
    }

    fn is_narrow<'a>(&mut self, spec: &Spec, table: &Item, rows: impl Iterator<Item = &'a Pattern>) -> bool {
        let facts = tested(rows);
        let narrow = facts.len() <= limits::FACTS_PER_TABLE;
        if !narrow {
            let names: Vec<_> = facts.iter().map(|id| spec.words.fact(*id).item.name.as_str()).collect();
            let message = format!("a table may test at most {} facts", limits::FACTS_PER_TABLE);
            self.problems.push(
                Diagnostic::new(Code::Limit, message)
                    .at(table.span, format!("these rows test {}", facts.len()))
                    .note(names.join(", "))
                    .help("move some rows to a new table, and route to it with `then: {table: NAME}`"),
            );
        }
        narrow
    }

    fn id(&mut self, context: &mut Context, fields: &Fields) -> Option<Item> {
        let node = self.require(fields, "id")?;
        let item = Item { doc: self.doc(fields), ..self.name_in(node)? };
        context.ids.push(item.clone());
        Some(item)
    }

    fn when(&mut self, spec: &Spec, scope: Scope, fields: &Fields) -> Option<Pattern> {
        match fields.get("when") {
            Some(node) => self.pattern(&spec.words, scope, node),
            // A misspelt `when` must not be judged as a row that always matches.
            None => (!fields.had_unknown).then(|| Pattern { tests: Vec::new(), span: fields.span }),
        }
    }

    fn row(&mut self, context: &mut Context, node: &Node) -> Option<Row> {
        let fields = self.fields(node, &["id", "doc", "when", "then", "say"])?;
        let item = self.id(context, &fields);
        let when = self.when(context.spec, Scope::Decision, &fields);
        let then = self.require(&fields, "then").and_then(|node| Some((self.then(context, node)?, node.span)));
        let say = match then {
            Some((Then::End(_), _)) if !context.spec.derived => self.require(&fields, "say"),
            _ => fields.get("say"),
        };
        let say_span = say.map_or(fields.span, |node| node.span);
        let say = say.and_then(|node| self.say(context, node)).unwrap_or_default();
        let (then, then_span) = then?;
        Some(Row { item: item?, when: when?, then, then_span, say, say_span })
    }

    fn then(&mut self, context: &Context, node: &Node) -> Option<Then> {
        if let Value::Map(entries) = &node.value
            && let [entry] = &entries[..]
            && &*entry.key == "table"
        {
            let table = self.choose_in("table", &entry.value, context.tables.iter().copied())?;
            return Some(Then::Table(TableId(table)));
        }
        let ending = self.ending(context.spec, node, &["table"])?;
        let outcome = context.spec.outcome(ending.outcome);
        if ending.reason.is_none() && outcome.needs_reason() {
            let name = &outcome.item.name;
            let reasons: Vec<_> = outcome.reasons.iter().map(|reason| reason.item.name.as_str()).collect();
            let help = format!("write `{{{name}: Reason}}` with one of: {}", reasons.join(", "));
            return self.shape(node.span, format!("`{name}` needs a reason"), &help);
        }
        Some(Then::End(ending))
    }

    fn say(&mut self, context: &Context, node: &Node) -> Option<Vec<Piece>> {
        let text = self.prose(node)?;
        let mut pieces = Vec::new();
        let mut literal = String::new();
        let mut rest = text.as_str();
        while let Some(brace) = rest.find(['{', '}']) {
            literal.push_str(&rest[..brace]);
            rest = &rest[brace..];
            if rest.starts_with("{{") || rest.starts_with("}}") {
                literal.push_str(&rest[..1]);
                rest = &rest[2..];
                continue;
            }
            let Some((name, after)) = rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) else {
                return self.shape(node.span, "a brace has no partner", "write `{{` or `}}` for the brace itself");
            };
            pieces.push(Piece::Literal(std::mem::take(&mut literal)));
            pieces.extend(self.placeholder(context, name, node.span));
            rest = after;
        }
        pieces.push(Piece::Literal(literal + rest));
        pieces.retain(|piece| *piece != Piece::Literal(String::new()));
        Some(pieces)
    }

    fn placeholder(&mut self, context: &Context, name: &str, span: Span) -> Option<Piece> {
        let (spec, words) = (context.spec, &context.spec.words);
        let mut known = Vec::new();
        if spec.next.is_some() {
            known.extend([("next", Piece::NextName), ("next.note", Piece::NextNote)]);
        }
        let facts =
            words.ids().filter(|id| Scope::Decision.admits(words.fact(*id)) && words.fact(*id).item.name != "next");
        known.extend(facts.map(|id| (words.fact(id).item.name.as_str(), Piece::Fact(id))));
        known.extend(words.texts.iter().map(|text| (text.name.as_str(), Piece::Text(text.name.clone()))));
        let parameters = context.parameters.iter().filter(|parameter| parameter.area == spec.area);
        known.extend(parameters.map(|it| (it.item.name.as_str(), Piece::Literal(show::setting(&it.value)))));
        let index = self.choose("placeholder", (name, span), known.iter().map(|(name, _)| *name))?;
        Some(known.swap_remove(index).1)
    }

    fn example(&mut self, spec: &Spec, node: &Node) -> Option<Example> {
        let fields = self.fields(node, &["doc", "given", "expect"])?;
        let given = self.require(&fields, "given").and_then(|node| self.pattern(&spec.words, Scope::Decision, node));
        let node = self.require(&fields, "expect")?;
        Some(Example { expect: self.ending(spec, node, &[])?, expect_span: node.span, given: given? })
    }
}
