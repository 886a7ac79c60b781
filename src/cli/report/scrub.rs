//! The second line of defence, for free text: takes out what was withheld elsewhere, and what looks like a password.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::{Regex, RegexBuilder};
use serde_json::Value;

use crate::text::without_secret_names;

pub(super) const WITHHELD: &str = "(withheld)";

/// A shorter value is taken out only if its name gives it away. Otherwise `true` and `8080` would go everywhere.
const SHORTEST: usize = 6;
const SHORTEST_NAMED: usize = 3;
const LONGEST: usize = 512;
const SECRET_NAME: &str =
    r"pass|pwd|secret|token|credential|licen[cs]e_?key|authorization|jaas|(?:access|api|private|account)[._-]?key";
/// The fields that hold sentences.
const PROSE: [&str; 6] = ["message", "reason", "note", "help", "facts", "unread"];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

static IS_SECRET: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i){SECRET_NAME}")));
/// `name=value`, `name: value`, `"name": "value"` and `--name value`.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?:([\w.-]+)\\?["']?[ \t]*[=:]|(--[\w.-]+) )[ \t]*(?:\\?"([^"\\\n]*)|'([^'\n]*)|([^\s"'&;,{}\[\]\\]+))"#)
});
static LOGIN_IN_URL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(://[^\s/:@]*:)([^\s/]+)@"));
/// The rest of a line, after a name that gives it away.
static AFTER_A_SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r#"(?i)((?:{SECRET_NAME})[\w.-]*\\?["']?[ \t]*[=:\[]|(?:password|identified by) +['"])[^\n]+"#))
});

/// `None` if there is too much to look for, in which case no free text is shown.
pub(super) struct Scrubber(Option<Regex>);

impl Scrubber {
    /// What is a part of something `shown`, such as a pod's name, is no secret.
    pub(super) fn new(withheld: &BTreeSet<(String, String)>, shown: &BTreeSet<String>) -> Self {
        let mut values = BTreeSet::new();
        withheld.iter().for_each(|(name, text)| collect(name, text, 3, &mut values));
        let shown = Vec::from_iter(shown.iter().map(String::as_str)).join("\n");
        values.retain(|value| !shown.contains(value));
        // A message may quote a value as it is, or as JSON.
        let quoted = values.iter().map(|value| value.replace('\\', r"\\").replace('"', "\\\""));
        let mut values = Vec::from_iter(quoted.chain(values.iter().cloned()).collect::<BTreeSet<_>>());
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        let all = Vec::from_iter(values.iter().map(|value| regex::escape(value)).chain([regex::escape(WITHHELD)]));
        Self(RegexBuilder::new(&all.join("|")).size_limit(64 << 20).build().ok())
    }

    fn sentence(&self, text: &str) -> String {
        let Some(known) = &self.0 else { return WITHHELD.into() };
        let text = without_secret_names(&known.replace_all(text, WITHHELD));
        LOGIN_IN_URL.replace_all(&text, format!("${{1}}{WITHHELD}@")).into_owned()
    }

    /// A log can also hold what came from a Secret, which a report never reads.
    pub(super) fn log(&self, text: &str) -> String {
        self.sentence(&AFTER_A_SECRET_NAME.replace_all(text, format!("${{1}}{WITHHELD}")))
    }

    pub(super) fn prose(&self, document: &mut Value) {
        self.walk(document, false);
    }

    fn walk(&self, value: &mut Value, is_prose: bool) {
        match value {
            Value::String(text) if is_prose => *text = self.sentence(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.walk(item, is_prose)),
            Value::Object(fields) => {
                fields
                    .iter_mut()
                    .for_each(|(field, part)| self.walk(part, is_prose || PROSE.contains(&field.as_str())));
            }
            _ => {}
        }
    }
}

/// A withheld text, its lines, and the values of the settings in it. A value can hold settings in turn, as a JDBC URL does.
fn collect(name: &str, text: &str, depth: u8, values: &mut BTreeSet<String>) {
    let shortest = if IS_SECRET.is_match(name) { SHORTEST_NAMED } else { SHORTEST };
    values.extend(
        text.lines().map(str::trim).filter(|line| (shortest..=LONGEST).contains(&line.len())).map(String::from),
    );
    values.extend(
        LOGIN_IN_URL.captures_iter(text).map(|login| login[2].to_owned()).filter(|it| it.len() >= SHORTEST_NAMED),
    );
    let Some(depth) = depth.checked_sub(1) else { return };
    if let Ok(Value::Object(fields)) = serde_json::from_str(text) {
        return fields.iter().for_each(|(field, part)| collect_json(field, part, depth, values));
    }
    // In a properties file, the value is the whole rest of the line.
    for (name, rest) in text.lines().filter_map(|line| line.split_once('=')) {
        collect(name, rest, 0, values);
    }
    for setting in SETTING.captures_iter(text) {
        let mut parts = setting.iter().skip(1).flatten().map(|part| part.as_str());
        if let (Some(name), Some(value)) = (parts.next(), parts.next()) {
            collect(name, value, depth, values);
        }
    }
}

fn collect_json(name: &str, value: &Value, depth: u8, values: &mut BTreeSet<String>) {
    match value {
        Value::String(text) => collect(name, text, depth, values),
        Value::Array(items) => items.iter().for_each(|item| collect_json(name, item, depth, values)),
        Value::Object(fields) => fields.iter().for_each(|(field, part)| collect_json(field, part, depth, values)),
        _ => {}
    }
}
