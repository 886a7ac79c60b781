//! Joins a spec with its tables and follows the routes between them.

use super::layout::TableFile;
use super::table::Context;
use super::{Reader, additions};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Decision, Item, Parameter, RowId, Spec, TableId, Then};

impl Reader {
    pub(super) fn decision(
        &mut self,
        mut spec: Spec,
        parameters: &[Parameter],
        files: Vec<TableFile>,
    ) -> Option<Decision> {
        let by = spec.next.as_ref().map(|next| next.by.clone());
        let tops: Vec<_> = files.iter().filter_map(additions::top).collect();
        self.own_facts(&mut spec, &tops)?;
        tops.iter().for_each(|top| self.own_reasons(&mut spec, top));
        tops.iter().for_each(|top| self.own_invariants(&mut spec, top));
        let (added, mut files): (Vec<_>, Vec<_>) = files.into_iter().partition(additions::is_addition);
        self.each(&added, |reader, addition| reader.add_rows(addition, &mut files))?;
        let (orders, files): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| by.as_ref().is_some_and(|by| by.name == file.item.name));
        let names: Vec<_> = files.iter().map(|file| file.item.name.as_str()).collect();
        let mut context = Context { spec: &spec, parameters, tables: &names, ids: Vec::new() };
        let order = match (orders.first(), by) {
            (Some(TableFile { item, node: Some(node), .. }), _) => self.order_table(&mut context, item.clone(), node),
            (None, Some(by)) => self.fail(missing(&spec, &by)),
            _ => None,
        };
        let mut ids = vec![std::mem::take(&mut context.ids)];
        let mut tables = Vec::new();
        for file in &files {
            tables.push(self.table(&mut context, file));
            ids.push(std::mem::take(&mut context.ids));
        }
        let Some(entry) = names.iter().position(|name| *name == spec.entry.name).map(TableId) else {
            return self.fail(missing(&spec, &spec.entry));
        };
        let mut decision = Decision { spec, tables, entry, flow: Vec::new(), order };
        let mut flow = Vec::new();
        if let Err(cycle) = visit(&decision, entry, &mut Vec::new(), &mut flow) {
            return self.fail(cycle);
        }
        decision.flow = flow.into_iter().rev().collect();

        // An overlay cannot delete a shipped table, so it may leave one unused.
        let overlaid = files.iter().chain(&added).any(|file| file.overlaid);
        for (index, file) in files.iter().enumerate() {
            if decision.flow.contains(&TableId(index)) {
                continue;
            }
            ids[index + 1].clear();
            if decision.is_complete() && (file.overlaid || !overlaid) {
                let Item { name, span, .. } = &decision.tables[index].item;
                self.problems.push(
                    Diagnostic::new(Code::UnreachableTable, format!("no route leads to the table `{name}`"))
                        .at(*span, "these rows are never tried")
                        .note(format!("evaluation begins in `{}`", decision.spec.entry.name))
                        .help(format!("add a row with `then: {{table: {name}}}`, or delete the file")),
                );
            }
        }
        self.distinct("id", ids.iter().flatten().map(|id| (id.name.clone(), id)));
        Some(decision)
    }
}

fn missing(spec: &Spec, table: &Item) -> Diagnostic {
    Diagnostic::new(Code::Layout, format!("the table `{}` is missing", table.name)).at(table.span, "").help(format!(
        "create rules/{}/{}.yaml",
        spec.id(),
        table.name
    ))
}

/// Depth first, so that `done` lists each table after all that it routes to.
fn visit(
    decision: &Decision,
    table: TableId,
    path: &mut Vec<RowId>,
    done: &mut Vec<TableId>,
) -> Result<(), Diagnostic> {
    if let Some(start) = path.iter().position(|row| row.table == table) {
        let message = format!("the table `{}` leads back to itself", decision.table(table).item.name);
        let rows = path[start..].iter().rev().map(|id| decision.row(*id));
        return Err(rows.fold(Diagnostic::new(Code::Cycle, message), |problem, row| {
            problem.at(row.then_span, format!("`{}` is part of the cycle", row.item.name))
        }));
    }
    if !done.contains(&table) {
        // Backwards, so that the reversed result lists tables in the order of their rows.
        for (id, row) in decision.rows(table).collect::<Vec<_>>().into_iter().rev() {
            if let Then::Table(target) = row.then {
                path.push(id);
                visit(decision, target, path, done)?;
                path.pop();
            }
        }
        done.push(table);
    }
    Ok(())
}
