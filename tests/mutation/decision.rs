//! One spec with its tables, and what the compiler makes of an edit to them.

use std::{collections::BTreeSet, fs, path::Path};

use rollbook_rulec::{Rulebook, Sources};
use serde_yaml::Value;

use crate::operators::Mutant;

/// Compiling one decision alone keeps thousands of mutants quick.
pub struct Decision {
    pub name: String,
    pub spec: Value,
    /// The `.facts.yaml` file that the spec uses, or null.
    pub shared: Value,
    /// By their places, and without their examples, which a team's edit would change as well.
    pub tables: Vec<(String, Value)>,
    sources: Sources,
    /// The same under a spec that promises nothing, to learn what a refused mutant would do.
    lax: Sources,
    shipped: Rulebook,
}

pub enum Fate {
    /// It leaves a gap or a dead row, or acts on a member that may not exist.
    Malformed,
    /// Every input gets the same outcome and reason, and the members keep their order.
    Equivalent,
    Differs(Difference),
}

pub struct Difference {
    pub refused: bool,
    /// No outcome and no order changes.
    pub only_reasons: bool,
    /// Each shipped row that loses inputs, with the reason or outcome that they get instead.
    /// For an order, each rank with one that it gains on.
    pub changes: BTreeSet<(String, String)>,
}

fn entries(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("{folder}: {error}"));
    let mut names: Vec<_> =
        entries.map(|entry| format!("{folder}/{}", entry.unwrap().file_name().to_string_lossy())).collect();
    names.sort();
    names
}

pub fn all() -> Vec<Decision> {
    let folders = entries("rules").into_iter().filter(|area| Path::new(area).is_dir());
    let folders = folders.flat_map(|area| entries(&area)).filter(|folder| Path::new(folder).is_dir());
    folders.map(|folder| Decision::read(&folder)).collect()
}

fn without(mut map: Value, keys: &[&str]) -> Value {
    map.as_mapping_mut().unwrap().retain(|key, _| !keys.contains(&key.as_str().unwrap()));
    map
}

/// A link would need the other decision, and no check of a table depends on it.
fn unlink(value: &mut Value) {
    if let Some(map) = value.as_mapping_mut() {
        if map.remove("outcome_of").is_some() {
            map.remove("from");
        }
        map.values_mut().for_each(unlink);
    }
}

fn without_promises(spec: &Value) -> Value {
    let mut spec = without(spec.clone(), &["language", "invariants", "order", "phases", "own_facts"]);
    for outcome in spec["outcomes"].as_mapping_mut().unwrap().values_mut() {
        *outcome = without(outcome.clone(), &["postpones"]);
        for reason in
            outcome.get_mut("reasons").and_then(Value::as_mapping_mut).into_iter().flat_map(|all| all.values_mut())
        {
            *reason = without(reason.clone(), &["because"]);
        }
    }
    spec
}

impl Decision {
    fn read(folder: &str) -> Self {
        let name = folder.strip_prefix("rules/").unwrap().to_owned();
        let mut sources = Sources::default();
        let mut load = |place: &str| {
            let mut file: Value = serde_yaml::from_str(&fs::read_to_string(place).unwrap()).unwrap();
            unlink(&mut file);
            sources.add(place, &serde_yaml::to_string(&file).unwrap());
            file
        };
        let place = format!("specs/{name}.yaml");
        let spec = load(&place);
        let shared = spec["use"].as_str().zip(name.split_once('/'));
        let shared =
            shared.map_or(Value::Null, |(shared, (area, _))| load(&format!("specs/{area}/{shared}.facts.yaml")));
        load("specs/properties.yaml");
        let parameters = format!("specs/{}/parameters.yaml", name.split('/').next().unwrap());
        if Path::new(&parameters).exists() {
            load(&parameters);
        }
        let tables = entries(folder).into_iter().map(|place| (place.clone(), without(load(&place), &["examples"])));
        let tables: Vec<_> = tables.collect();
        for (place, table) in &tables {
            sources.add(place, &serde_yaml::to_string(table).unwrap());
        }
        let mut lax = sources.clone();
        lax.add(&place, &serde_yaml::to_string(&without_promises(&spec)).unwrap());
        // Otherwise the compiler would refuse each mutant for the way in which it is written.
        let [_, shipped] = [&sources, &lax].map(|it| Rulebook::compile(it).unwrap_or_else(|errors| panic!("{errors}")));
        Self { name, spec, shared, tables, sources, lax, shipped }
    }

    pub fn judge(&self, mutant: &Mutant) -> Fate {
        let text = mutant.text();
        let compile = |sources: &Sources| {
            let mut sources = sources.clone();
            sources.overlay_file(mutant.place, &text);
            Rulebook::compile(&sources)
        };
        let book = match compile(&self.lax) {
            Ok(book) => book,
            Err(errors) => {
                let codes = serde_json::to_value(&errors).unwrap();
                let expected = |error: &serde_json::Value| {
                    matches!(error["code"].as_str(), Some("gap" | "dead-row" | "no-member" | "limit"))
                };
                assert!(codes.as_array().unwrap().iter().all(expected), "{}: {errors}", mutant.name);
                return Fate::Malformed;
            }
        };
        let diff = serde_json::to_value(self.shipped.diff(&book).unwrap()).unwrap();
        let Some(diff) = diff["decisions"].get(0) else {
            return Fate::Equivalent;
        };
        let (outcomes, order) = (diff["outcomes"].as_array().unwrap(), diff["order"].as_array().unwrap());
        let part = |text: &serde_json::Value, separator: &str, index: usize| {
            let parts: Vec<_> = text.as_str().unwrap().split(separator).collect();
            parts[index.min(parts.len() - 1)].to_owned()
        };
        let mut changes = BTreeSet::new();
        let mut only_reasons = order.is_empty();
        for change in outcomes {
            let (was, now) = (&change["was"], &change["now"]);
            only_reasons &= part(&was["outcome"], ": ", 0) == part(&now["outcome"], ": ", 0);
            changes.insert((format!("{}/{}", self.name, part(&was["rule"], "/", 1)), part(&now["outcome"], ": ", 1)));
        }
        for change in order {
            for other in change["others"].as_array().unwrap() {
                changes.insert((format!("{}/{}", self.name, part(&change["members"], "`", 1)), part(other, "`", 1)));
            }
        }
        Fate::Differs(Difference { refused: compile(&self.sources).is_err(), only_reasons, changes })
    }
}
