//! A fingerprint of what the tables do, which comments, docs, examples and layout leave alone.

use sha2::{Digest, Sha256};

use crate::model::{Decision, FactKind, OutcomeId, Parameter};
use crate::show;

pub(crate) fn digest(decisions: &[Decision], parameters: &[Parameter]) -> String {
    let set =
        parameters.iter().map(|it| format!("parameter {}/{} {}", it.area, it.item.name, show::setting(&it.value)));
    let hash = Sha256::digest(decisions.iter().flat_map(meaning).chain(set).collect::<Vec<_>>().join("\n"));
    hash[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn meaning(decision: &Decision) -> Vec<String> {
    let words = &decision.spec.words;
    let mut lines = vec![format!("decision {}", decision.spec.id())];
    for fact in &words.facts {
        if let FactKind::Count { of, except_next } = &fact.kind {
            lines.push(format!("count {} {} {except_next}", fact.item.name, show::any_of(words, of)));
        }
    }
    lines.extend(words.own().map(|(id, source)| format!("source {} {source:?}", words.fact(id).item.name)));
    let spec = &decision.spec;
    for fact in &words.facts {
        let listed = fact.link.iter().flat_map(|link| &link.from);
        lines.extend(listed.map(|(outcome, value)| format!("link {} {} {value}", fact.item.name, outcome.name)));
    }
    for ending in (0..spec.outcomes.len()).flat_map(|outcome| spec.endings(OutcomeId(outcome))) {
        let values = spec.properties_of(ending).map(|(property, value)| (&property.item.name, &value.name));
        lines.extend(values.map(|(name, value)| format!("property {} {name} {value}", show::ending(spec, ending))));
    }
    if let (Some(next), Some(order)) = (&decision.spec.next, &decision.order) {
        lines.push(format!("next {} {}", show::any_of(words, &next.first), order.ties.name()));
        lines.extend(order.rows.iter().map(|(id, when)| format!("rank {} {}", id.name, show::pattern(words, when))));
    }
    for table in decision.flow.iter().map(|id| decision.table(*id)) {
        lines.push(format!("table {}", table.item.name));
        for row in &table.rows {
            let (when, then) = (show::pattern(words, &row.when), show::then(decision, row.then));
            lines.push(format!("row {} {when} {then} {:?}", row.item.name, show::say(words, &row.say)));
        }
    }
    lines
}
