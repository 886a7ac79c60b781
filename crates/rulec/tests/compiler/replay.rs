//! Replays of the sample's roll, from whole journals and from damaged ones.

use rollbook_rulec::Rulebook;
use serde_json::{Value, json};

use crate::sample::{Files, MAIN, SPEC, START, SWEEP};

const LINE: &str = concat!(
    r#"{"rollbook_journal":1,"time":"2026-01-02T21:00:00.000Z","kind":"Demo","namespace":"a","cluster":"db","rules":"0123","#,
    r#""decision":"demo/roll","rule":"roll/replica","outcome":"restart","next":"db-2","facts":{"paused":"no"},"members":["#,
    r#"{"name":"db-0","ordinal":0,"facts":{"role":"main","revision":"outdated","pod":"ready"}},"#,
    r#"{"name":"db-1","ordinal":1,"facts":{"role":"replica","revision":"outdated","pod":"ready"}},"#,
    r#"{"name":"db-2","ordinal":2,"facts":{"role":"replica","revision":"outdated","pod":"ready"}}]}"#,
);

/// The differences and the summary, as JSON.
pub fn replay(book: &Rulebook, journal: impl AsRef<[u8]>) -> (Vec<Value>, Value) {
    let mut found = Vec::new();
    let summary = book.replay(journal.as_ref(), |difference| {
        found.push(json!(difference));
        Ok(())
    });
    (found, json!(summary.unwrap()))
}

fn text(book: &Rulebook, journal: impl AsRef<[u8]>) -> String {
    let mut text = String::new();
    let summary = book.replay(journal.as_ref(), |difference| {
        text += &format!("{difference}\n\n");
        Ok(())
    });
    (text + &summary.unwrap().to_string()).replace(&book.digest(), "DIGEST")
}

fn lowest_first() -> Rulebook {
    Files::sample().edit(SWEEP, "highest_ordinal", "lowest_ordinal").book()
}

fn with(old: &str, new: &str) -> String {
    assert!(LINE.contains(old));
    LINE.replace(old, new)
}

#[test]
fn a_changed_row_or_order_differs_and_a_renamed_row_is_only_noted() {
    let (found, summary) = replay(&Files::sample().book(), LINE);
    assert_eq!((found.len(), &summary["replayed"], &summary["notes"]), (0, &json!(1), &json!([])));

    let (found, _) = replay(&lowest_first(), LINE);
    assert_eq!([&found[0]["was"]["next"], &found[0]["now"]["next"]], ["db-2", "db-1"]);

    // No row on the way to `replica` has tested `survivors` before.
    let lone = with(r#""ordinal":1,"facts":{"role":"replica""#, r#""ordinal":1,"facts":{"role":"unknown""#);
    let row = "  - {id: last, when: {survivors: 1}, then: {wait: Spare}, say: Wait}\n  - id: replica";
    let (found, _) = replay(&Files::sample().edit(START, "  - id: replica", row).book(), format!("{LINE}\n{lone}"));
    let now = json!({"rule": "roll/last", "outcome": "wait", "reason": "Spare", "next": "db-2"});
    assert_eq!((found.len(), &found[0]["line"], &found[0]["now"]), (1, &json!(2), &now));

    let (found, summary) = replay(&Files::sample().edit(START, "id: replica", "id: copy").book(), LINE);
    assert_eq!((found.len(), &summary["notes"][0]["code"]), (0, &json!("other-row")));
}

#[test]
fn what_can_be_read_is_replayed_and_the_rest_is_named() {
    let lines = [
        format!("[pod/rollbook-1/rollbook] 2026-01-02T21:00:00.123456789Z {LINE}\r"),
        "2026-01-02T21:00:00Z  INFO pass{name=\"db\"}: starting".into(),
        r#"{"level":"INFO","message":"starting"}"#.into(),
        String::new(),
        format!("{}{LINE}", &LINE[..200]),
        serde_json::from_str::<Value>(LINE).unwrap().to_string(),
        json!({ "log": LINE }).to_string(),
        r#"  "rollbook_journal": 1,"#.into(),
        with(r#"journal":1"#, r#"journal":2"#),
        r#"{"rollbook_journal":3,"anything":[]}"#.into(),
        r#"{"rollbook_journal":1,"time":"2026-01-02T21:00:00.000Z","lost":7}"#.into(),
        with("demo/roll", "demo/later"),
        with(r#""paused":"no""#, r#""paused":"partly""#),
        with(r#""paused":"no""#, ""),
        with(r#""paused":"no""#, r#""paused":false"#),
        with(r#""cluster":"db","#, ""),
        with(r#""members":"#, r#""others":"#),
        with(r#""facts":{"paused""#, r#""later":[1],"facts":{"moon":"full","paused""#)
            .replace("\"a\"", r#""\u001b[2J\n""#),
        with("db-2", &"x".repeat(1 << 20)),
        LINE[..300].into(),
    ];
    insta::assert_snapshot!(text(&lowest_first(), [b"\xff\n", lines.join("\n").as_bytes()].concat()));
}

#[test]
fn a_missing_fact_has_its_usual_value_and_otherwise_matters_only_where_a_row_needs_it() {
    let facts = "facts:\n  drift: {values: [none, found], usually: none}\n  tide: {values: [low, high]}\n";
    let row =
        |fact| format!("rows:\n  - {{id: new, when: {{{fact}, survivors: 0}}, then: {{wait: Spare}}, say: Wait}}\n");
    let files = Files::sample().edit(SPEC, "facts:\n", facts).edit(START, "rows:\n", &row("drift: found"));
    let book = files.edit(MAIN, "rows:\n", &row("tide: high").replace("new", "newer")).book();
    let main = with(r#""replica","revision":"outdated""#, r#""replica","revision":"current""#);
    let alone = main.replace(r#""role":"replica""#, r#""role":"unknown""#);
    let (found, summary) = replay(&book, [LINE, &main, &alone].join("\n"));
    assert_eq!((found.len(), &found[0]["now"]["rule"]), (1, &json!("roll/survivor-ready")));
    assert_eq!(summary["notes"][0]["message"], "demo/roll: `drift` is not in the line, and was taken as `none`");
    assert_eq!(
        (&summary["skipped"][0]["code"], &summary["skipped"][0]["first_line"]),
        (&json!("missing-fact"), &json!(3))
    );
}

#[test]
fn a_set_parameter_is_named_as_something_that_a_replay_cannot_show() {
    let (_, summary) = replay(&Files::with_parameters("parameters: {patience: 10m}").book(), LINE);
    assert_eq!(summary["parameters"], json!(["demo/patience"]));
}

#[test]
fn a_damaged_line_is_always_accounted_for_and_the_summary_stays_small() {
    let (book, mut random) = (lowest_first(), fastrand::Rng::with_seed(19));
    let mut journal = Vec::new();
    for _ in 0..3000 {
        let mut line = LINE.as_bytes().to_vec();
        let at = random.usize(1..line.len());
        match random.u8(..3) {
            0 => line.truncate(at),
            1 => line[at] = random.u8(11..),
            _ => line.insert(at, random.alphanumeric() as u8),
        }
        let (_, summary) = replay(&book, &line);
        assert!(summary["replayed"] == 1 || summary["skipped"][0]["count"] == 1, "{}", String::from_utf8_lossy(&line));
        journal.extend(line.into_iter().chain([b'\n']));
    }
    (0..500).for_each(|number| journal.extend(with("demo/roll", &format!("demo/{number}")).bytes().chain([b'\n'])));
    let (_, summary) = replay(&book, journal);
    let skipped = summary["skipped"].as_array().unwrap();
    let unread: u64 = skipped.iter().map(|tally| tally["count"].as_u64().unwrap()).sum();
    assert_eq!((skipped.len(), unread + summary["replayed"].as_u64().unwrap()), (101, 3500));
}
