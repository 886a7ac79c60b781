//! Between bytes and objects, in kubectl's dialect: YAML 1.1, where `0644` is octal and `on` is true.

use serde_json::Value;
use serde_saphyr::options::DuplicateKeyPolicy;

use crate::{runtime::Shallow, text::is_unsafe_in_yaml};

/// Every object in a file, with lists taken apart.
pub(super) fn documents(bytes: &[u8]) -> Result<Vec<Value>, String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed || text.contains('\0') {
        return Err("it is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8".into());
    }
    let documents = if text.trim_start().starts_with('{') {
        let json = serde_json::Deserializer::from_str(&text).into_iter::<Shallow<Value>>();
        let json = json.map(|object| object.map(|object| object.0)).collect::<Result<_, _>>();
        // YAML may begin with a brace too.
        json.or_else(|error| yaml(&text).map_err(|_| format!("invalid JSON: {error}")))?
    } else {
        yaml(&text)?
    };
    let mut objects = Vec::new();
    documents.into_iter().for_each(|document| flatten(document, &mut objects));
    Ok(objects)
}

fn yaml(text: &str) -> Result<Vec<Value>, String> {
    let mut options = serde_saphyr::options! {
        legacy_octal_numbers: true,
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        // Neighbouring lines may belong to a Secret.
        with_snippet: false,
    };
    // A rendered chart holds many objects, and whole CRDs.
    if let Some(budget) = &mut options.budget {
        budget.max_documents = 100_000;
        // Above the limit of a spec, whose own check names the field.
        budget.max_depth = 80;
        budget.max_nodes = 5_000_000;
        budget.max_events = 20_000_000;
        budget.enforce_alias_anchor_ratio = false;
    }
    // kubectl reads by lines, and ends the last one. That shows in a final block of text.
    let ended = if text.ends_with('\n') { "" } else { "\n" };
    // In YAML 1.1 this character ends a line.
    let text = text.replace('\u{85}', "\n");
    serde_saphyr::from_multiple_with_options(&format!("{text}{ended}"), options)
        .map_err(|error| format!("invalid YAML: {error}"))
}

fn flatten(mut document: Value, objects: &mut Vec<Value>) {
    let item_kind = document["kind"].as_str().and_then(|kind| kind.strip_suffix("List")).map(Value::from);
    match (item_kind, document.get_mut("items").map(Value::take)) {
        (Some(kind), Some(Value::Array(items))) => {
            for mut item in items {
                // The items of a typed list may leave their type to it.
                if let Some(fields) = item.as_object_mut().filter(|_| kind != "") {
                    fields.entry("kind").or_insert(kind.clone());
                    fields.entry("apiVersion").or_insert(document["apiVersion"].clone());
                }
                flatten(item, objects);
            }
        }
        _ if document.is_null() => {}
        _ => {
            whole_numbers(&mut document);
            objects.push(document);
        }
    }
}

/// kubectl sends `3.0` and `1e3` as integers.
fn whole_numbers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(whole_numbers),
        Value::Object(fields) => fields.values_mut().for_each(whole_numbers),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < 1e18) {
                *value = Value::from(whole as i64);
            }
        }
        _ => {}
    }
}

/// One YAML document that kubectl reads back as `object`.
pub(in crate::cli) fn write(object: &Value) -> Result<String, serde_yaml::Error> {
    // The writer knows YAML 1.2 only, and would leave `on` bare. A control character makes it use
    // quotes, and is then taken out again together with a mark that the object cannot contain.
    let mark = crate::text::digest(object.to_string());
    let yaml = serde_yaml::to_string(&marked(object, &format!("\u{7}{mark}")))?;
    Ok(format!("---\n{}", yaml.replace(&format!("\\a{mark}"), "")))
}

fn marked(value: &Value, mark: &str) -> Value {
    let text = |text: &str| {
        if is_ambiguous(text) || text.contains(is_unsafe_in_yaml) { format!("{text}{mark}") } else { text.into() }
    };
    match value {
        Value::String(string) => text(string).into(),
        Value::Array(items) => items.iter().map(|item| marked(item, mark)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (text(key), marked(field, mark))).collect(),
        other => other.clone(),
    }
}

/// Whether YAML 1.1 takes the bare text for a boolean or a number.
fn is_ambiguous(text: &str) -> bool {
    let text = text.to_ascii_lowercase().replace('_', "");
    let digits = text.trim_start_matches(['+', '-']);
    matches!(text.as_str(), "y" | "n" | "yes" | "no" | "on" | "off" | "<<")
        || digits.parse::<f64>().is_ok()
        || ["0x", "0o", "0b"].iter().any(|radix| digits.starts_with(radix))
}
