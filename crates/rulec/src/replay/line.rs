//! Finds the records in one line of a journal, whatever a log has put around them.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::report::Trouble;

/// The key that holds the format's version, and by which a record is told from a log line.
const KEY: &str = "rollbook_journal";
const START: &str = "{\"rollbook_journal\"";
const VERSION: u64 = 1;
/// Each try may read to the end of the line.
const MOST_DAMAGED: usize = 8;

#[expect(clippy::large_enum_variant, reason = "nearly every line is a decision")]
pub(super) enum Entry<'a> {
    Decision(Record<'a>),
    /// The operator could not write so many decisions.
    Lost(u64),
    Unread(Trouble, String),
}

/// Keys that a later release adds are ignored.
#[derive(Deserialize)]
pub(super) struct Record<'a> {
    rollbook_journal: u64,
    #[serde(borrow)]
    pub time: Cow<'a, str>,
    #[serde(borrow)]
    pub kind: Cow<'a, str>,
    #[serde(borrow)]
    pub namespace: Cow<'a, str>,
    #[serde(borrow)]
    pub cluster: Cow<'a, str>,
    #[serde(borrow)]
    pub rules: Cow<'a, str>,
    #[serde(borrow)]
    pub decision: Cow<'a, str>,
    #[serde(borrow)]
    pub rule: Cow<'a, str>,
    #[serde(borrow)]
    pub outcome: Cow<'a, str>,
    pub reason: Option<String>,
    pub name: Option<String>,
    pub next: Option<String>,
    #[serde(borrow)]
    pub facts: Facts<'a>,
    #[serde(borrow)]
    pub members: Option<Vec<Member<'a>>>,
}

#[derive(Deserialize)]
pub(super) struct Member<'a> {
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    pub ordinal: u32,
    #[serde(borrow)]
    pub facts: Facts<'a>,
}

/// Names and values. Most of a journal is these, so they are neither copied nor hashed.
pub(super) struct Facts<'a>(pub Vec<(Word<'a>, Word<'a>)>);

#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct Word<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl<'de: 'a, 'a> Deserialize<'de> for Facts<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Pairs;
        impl<'de> Visitor<'de> for Pairs {
            type Value = Facts<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a map of facts")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut pairs = Vec::with_capacity(16);
                while let Some(pair) = map.next_entry()? {
                    pairs.push(pair);
                }
                Ok(Facts(pairs))
            }
        }
        deserializer.deserialize_map(Pairs)
    }
}

/// What is read of a record that is no decision of this version.
#[derive(Deserialize)]
struct Head {
    rollbook_journal: u64,
    lost: Option<u64>,
}

/// Usually one. After a write that was cut short, the next record is on the same line.
pub(super) fn entries(line: &str) -> impl Iterator<Item = Entry<'_>> {
    let mut foreign = None;
    // A tool may have put the keys in another order.
    let mut start = if line.starts_with(START) { Some(0) } else { line.find(START) };
    if start.is_none() && line.contains(KEY) {
        start = Some(line.find('{').unwrap_or(0));
    } else if start.is_none() && !line.trim().is_empty() {
        foreign = Some(Entry::Unread(Trouble::Foreign, "not a journal's line".into()));
    }
    let mut damaged = 0;
    foreign.into_iter().chain(std::iter::from_fn(move || {
        let at = start?;
        let (entry, length) = entry(&line[at..]);
        damaged += usize::from(length.is_none());
        let end = line.ceil_char_boundary(at + length.unwrap_or(1));
        let goes_on = damaged < MOST_DAMAGED && line.len() - end > START.len();
        start = goes_on.then(|| line[end..].find(START)).flatten().map(|offset| end + offset);
        Some(entry)
    }))
}

/// The entry at the start of `text`, and its length if it is whole.
fn entry(text: &str) -> (Entry<'_>, Option<usize>) {
    let error = match first::<Record>(text) {
        Ok((record, length)) if record.rollbook_journal == VERSION => return (Entry::Decision(record), Some(length)),
        Ok(_) => None,
        Err(error) => error,
    };
    let damaged = |why: &str| (Entry::Unread(Trouble::Damaged, why.into()), None);
    match first::<Head>(text) {
        Ok((Head { rollbook_journal: VERSION, lost: Some(count) }, length)) => (Entry::Lost(count), Some(length)),
        Ok((Head { rollbook_journal: version, .. }, length)) if version != VERSION => {
            let why = format!("in format {version}, and this release reads format {VERSION}");
            (Entry::Unread(Trouble::OtherVersion, why), Some(length))
        }
        _ if text.contains("\\\"rollbook_journal\\\"") => damaged("quoted inside other JSON; take it out with `jq -r`"),
        _ if !text.starts_with('{') => damaged("a part of a record; `jq -c` puts each on one line"),
        // The cause of any other error may quote the line, and differs for each.
        Ok(_) => match error.map(|error| error.to_string()).filter(|cause| cause.starts_with("missing field")) {
            Some(cause) => damaged(&format!("damaged: {}", cause.split(" at ").next().unwrap_or_default())),
            None => damaged("damaged: a field has the wrong type, or is there twice"),
        },
        Err(_) => damaged("cut short or damaged"),
    }
}

fn first<'a, T: Deserialize<'a>>(text: &'a str) -> Result<(T, usize), Option<serde_json::Error>> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next().ok_or(None)??;
    Ok((value, values.byte_offset()))
}
