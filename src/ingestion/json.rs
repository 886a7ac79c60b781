//! Compares payloads, and finds the passwords in them.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::Regex;
use serde_json::{Number, Value};

use crate::text::digest;

/// Blind to key order and to the spelling of numbers.
pub(super) fn exact_digest(value: &Value) -> String {
    digest(canonical(value, |number| match number.as_f64() {
        Some(float) if number.is_f64() => float.to_string(),
        _ => number.to_string(),
    }))
}

/// The Go operator's copy of a payload has been through 64-bit floats. Two spellings of one float
/// can be read a bit apart, so the last digits of a fraction do not count.
pub(super) fn float_digest(value: &Value) -> String {
    digest(canonical(value, |number| match number.as_f64().unwrap_or_default() {
        whole if whole.fract() == 0.0 && whole.abs() < 1e19 => whole.to_string(),
        float => format!("{float:.13e}"),
    }))
}

fn canonical(value: &Value, spell: fn(&Number) -> String) -> String {
    match value {
        Value::Number(number) => spell(number),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(|it| canonical(it, spell))).join(",")),
        Value::Object(fields) => {
            let sorted = BTreeMap::from_iter(fields).into_iter();
            let fields = sorted.map(|(key, it)| format!("{}:{}", Value::from(key.as_str()), canonical(it, spell)));
            format!("{{{}}}", Vec::from_iter(fields).join(","))
        }
        _ => value.to_string(),
    }
}

/// Whether Druid's value has all that was given. Druid adds its defaults, and the order of rules matters.
pub(super) fn contains(live: &Value, given: &Value) -> bool {
    match (live, given) {
        (Value::Object(_), Value::Object(given)) => given.iter().all(|(key, value)| contains(&live[key], value)),
        (Value::Array(live), Value::Array(given)) => {
            live.len() == given.len() && live.iter().zip(given).all(|(live, given)| contains(live, given))
        }
        (Value::Number(live), Value::Number(given)) => live.as_f64() == given.as_f64(),
        (_, Value::Null) => true,
        _ => live == given,
    }
}

/// Whether a payload may hold a password. It errs towards yes, which only withholds a copy or a message.
pub(super) fn may_hold_secret(value: &Value) -> bool {
    fn search(value: &Value, under_suspect_key: bool) -> bool {
        static KEY: LazyLock<Regex> =
            LazyLock::new(|| pattern("pass|pwd|secret|token|credential|jaas|auth|private|user.?info|key$|headers$"));
        static TEXT: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"://[^/\s]*@|://\S*[?;]|(password|pwd|secret|token)\W?\s*[=:]|PRIVATE KEY"));
        match value {
            Value::String(text) => under_suspect_key || TEXT.is_match(text),
            Value::Array(items) => items.iter().any(|item| search(item, under_suspect_key)),
            // Druid's own way to keep a password out of a spec names only variables.
            Value::Object(_) if value["type"] == "environment" => false,
            Value::Object(fields) => fields.iter().any(|(key, it)| search(it, under_suspect_key || KEY.is_match(key))),
            _ => false,
        }
    }
    search(value, false)
}

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?i){text}")).expect("a valid pattern")
}
