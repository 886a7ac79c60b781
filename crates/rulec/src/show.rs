//! The model in the words of the language, for errors, tools and docs.

use std::collections::BTreeMap;

use crate::own::{DAYS, Source};
use std::time::Duration;

use jiff::fmt::friendly::{Designator, FractionalUnit, Spacing, SpanPrinter};

use crate::model::{
    AnyOf, Bounds, Decision, Ending, Fact, FactId, Mask, Pattern, Piece, Setting, Spec, Then, Vocabulary, ranges,
};

/// A condition as one would write it in a table.
pub(crate) fn condition(fact: &Fact, mask: Mask) -> String {
    if fact.is_count() {
        let range = |run: &(u32, Option<u32>)| match *run {
            (min, Some(max)) if min == max => min.to_string(),
            (0, Some(max)) => format!("{{max: {max}}}"),
            (min, Some(max)) => format!("{{min: {min}, max: {max}}}"),
            (min, None) => format!("{{min: {min}}}"),
        };
        return match (&ranges(mask)[..], &ranges(!mask)[..]) {
            ([run], _) => range(run),
            (_, [run]) => format!("{{not: {}}}", range(run)),
            (runs, _) => format!("[{}]", runs.iter().map(range).collect::<Vec<_>>().join(", ")),
        };
    }
    let list = |names: &[&str]| match names {
        [one] => (*one).to_owned(),
        _ => format!("[{}]", names.join(", ")),
    };
    let (allowed, refused) = (fact.names(mask), fact.names(!mask));
    if allowed.len() > 2 && (1..allowed.len()).contains(&refused.len()) {
        format!("{{not: {}}}", list(&refused))
    } else {
        list(&allowed)
    }
}

/// `fact: condition`.
pub(crate) fn test(words: &Vocabulary, fact: FactId, mask: Mask) -> String {
    let fact = words.fact(fact);
    format!("{}: {}", fact.item.name, condition(fact, mask))
}

/// Tests as a YAML map that can be pasted into a row or given to `eval`.
pub(crate) fn tests(words: &Vocabulary, tests: &[(FactId, Mask)]) -> String {
    let parts: Vec<_> = tests.iter().map(|(fact, mask)| test(words, *fact, *mask)).collect();
    format!("{{{}}}", parts.join(", "))
}

pub(crate) fn pattern(words: &Vocabulary, pattern: &Pattern) -> String {
    let mut pairs: Vec<_> = pattern.tests.iter().map(|test| (test.fact, test.allowed)).collect();
    pairs.sort();
    tests(words, &pairs)
}

pub(crate) fn any_of(words: &Vocabulary, any: &AnyOf) -> String {
    let parts: Vec<_> = any.patterns.iter().map(|one| pattern(words, one)).collect();
    parts.join(" or ")
}

/// `restart` or `wait: Reason`.
pub(crate) fn ending(spec: &Spec, ending: Ending) -> String {
    let outcome = &spec.outcome(ending.outcome).item.name;
    match spec.reason(ending) {
        Some(reason) => format!("{outcome}: {}", reason.item.name),
        None => outcome.clone(),
    }
}

pub(crate) fn endings(spec: &Spec, endings: &[Ending]) -> String {
    let parts: Vec<_> = endings.iter().map(|one| format!("`{}`", ending(spec, *one))).collect();
    parts.join(" or ")
}

pub(crate) fn then(decision: &Decision, then: Then) -> String {
    match then {
        Then::End(end) => ending(&decision.spec, end),
        Then::Table(table) => format!("table: {}", decision.table(table).item.name),
    }
}

/// A message with its placeholders.
pub(crate) fn say(words: &Vocabulary, pieces: &[Piece]) -> String {
    let show = |piece: &Piece| match piece {
        Piece::Literal(text) => text.replace('{', "{{").replace('}', "}}"),
        Piece::NextName => "{next}".to_owned(),
        Piece::NextNote => "{next.note}".to_owned(),
        Piece::Fact(fact) => format!("{{{}}}", words.fact(*fact).item.name),
        Piece::Text(name) => format!("{{{name}}}"),
    };
    pieces.iter().map(show).collect()
}

/// A parameter's value, in words that can be read back.
pub(crate) fn setting(setting: &Setting) -> String {
    match setting {
        Setting::Duration(time) => duration(*time),
        Setting::Names(names) if names.is_empty() => "none".to_owned(),
        Setting::Names(names) => names.join(", "),
    }
}

pub(crate) fn duration(time: Duration) -> String {
    let printer = SpanPrinter::new().designator(Designator::Verbose).spacing(Spacing::BetweenUnitsAndDesignators);
    printer.fractional(Some(FractionalUnit::Second)).unsigned_duration_to_string(&time)
}

pub(crate) fn bounds(bounds: &Bounds) -> String {
    match bounds {
        Bounds::Duration { min, max } => format!("from {} to {}", duration(*min), duration(*max)),
        Bounds::Names { never } if never.is_empty() => "any names".to_owned(),
        Bounds::Names { never } => format!("any names but {}", never.join(", ")),
    }
}

/// Where a team's own fact comes from.
pub(crate) fn source(source: &Source) -> String {
    let chosen = |labels: &BTreeMap<String, String>| {
        labels.iter().map(|(key, value)| format!(" {key}={value}")).collect::<String>()
    };
    let clock = |minutes: &u16| format!("{:02}:{:02}", minutes / 60 % 24, minutes % 60);
    match source {
        Source::Mark { of, is_annotation, key, texts } => {
            let texts: Vec<_> = texts.iter().map(|(text, _)| text.as_str()).collect();
            let (mark, of) = (if *is_annotation { "annotation" } else { "label" }, format!("{of:?}").to_lowercase());
            format!("the {mark} {key} of the {of}: {}", texts.join(", "))
        }
        Source::Weekly { zone, days, from, to } => {
            let days: Vec<_> = days.iter().map(|day| DAYS[usize::from(day.unsigned_abs())]).collect();
            format!("{} from {} to {} in {zone}", days.join(", "), clock(from), clock(to))
        }
        Source::Dates { zone, ranges } => {
            let ranges: Vec<_> = ranges.iter().map(|(first, last)| format!("{first}..{last}")).collect();
            format!("{} in {zone}", ranges.join(", "))
        }
        Source::Prometheus { url, query, thresholds } => {
            let thresholds: Vec<_> = thresholds.iter().map(|(value, least)| format!("{value} from {least}")).collect();
            format!("{} at {url}: {}", query.split_whitespace().collect::<Vec<_>>().join(" "), thresholds.join(", "))
        }
        Source::Soak(time) => format!("a soak of {}", setting(&Setting::Duration(*time))),
        Source::Restarting { labels, limit } => format!("at most {limit} of the clusters{} at once", chosen(labels)),
        Source::RolloutOf { labels } => format!("the rollouts of the clusters{}", chosen(labels)),
    }
}
