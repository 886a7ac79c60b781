//! What a team adds: rows, invariants and facts of its own.

use std::{fs, path::Path};

use rollbook_rulec::{Rulebook, Sources};

use crate::team::ROOT;

const WINDOW: &str = include_str!("../../examples/rules/maintenance-window/runtime/permit/window.yaml");
const ERRORS: &str = include_str!("../../examples/rules/error-rate/runtime/permit/errors.yaml");
const SURVIVOR: &str = include_str!("../../examples/rules/second-survivor/memgraph/roll/second-survivor.yaml");

/// Only the shipped files that `runtime/permit` needs, which is much quicker than all.
fn permit(files: &[&str]) -> Result<Rulebook, String> {
    let mut sources = Sources::default();
    for place in
        ["specs/properties", "specs/runtime/permit", "rules/runtime/permit/entry", "rules/runtime/permit/start"]
    {
        let place = format!("{place}.yaml");
        sources.add(&place, &fs::read_to_string(Path::new(ROOT).join(&place)).unwrap());
    }
    for (index, text) in files.iter().enumerate() {
        sources.overlay_file(&format!("rules/runtime/permit/ours{index}.yaml"), text);
    }
    Rulebook::compile_strict(&sources).map_err(|errors| errors.to_string())
}

fn whole(files: &[(&str, &str)]) -> Result<Rulebook, String> {
    let mut sources = Sources::read(Path::new(ROOT)).unwrap();
    files.iter().for_each(|(path, text)| sources.overlay_file(&format!("rules/{path}.yaml"), text));
    Rulebook::compile(&sources).map_err(|errors| errors.to_string())
}

#[track_caller]
fn assert_refused(result: Result<Rulebook, String>, message: &str) {
    let errors = result.err().unwrap_or_else(|| panic!("accepted, and should say: {message}"));
    assert!(errors.contains(message), "expected {message:?} in:\n{errors}");
}

#[test]
fn each_rule_of_the_cookbook_waits_where_it_says_alone_and_beside_the_others() {
    let calm = "{database: druid, target: serving, under_way: no}";
    let recipes = [
        ("maintenance-window", "window", "{window: inside}", "{window: outside}", "outside-window"),
        ("change-freeze", "freeze", "{freeze: outside, urgent: absent}", "{freeze: inside}", "frozen"),
        ("soak", "soak", "{soak: over}", "{soak: running}", "soaking"),
        ("error-rate", "errors", "{errors: normal}", "{errors: unknown}", "errors-up"),
        ("staging-first", "staging", "{tier: production, staging: succeeded}", "{staging: failed}", "staging-first"),
        ("fleet", "fleet", "{fleet: below_limit}", "{fleet: at_limit}", "fleet-busy"),
    ];
    let read = |folder, file| {
        fs::read_to_string(format!("{ROOT}/examples/rules/{folder}/runtime/permit/{file}.yaml")).unwrap()
    };
    let texts = recipes.map(|(folder, file, ..)| read(folder, file));
    let all = permit(&texts.each_ref().map(String::as_str)).unwrap();
    let rule = |book: &Rulebook, facts: &[&str]| {
        let facts: Vec<_> = [calm].iter().chain(facts).map(|facts| ("facts", *facts)).collect();
        book.eval("runtime/permit", None, &facts).unwrap().rule().unwrap().to_owned()
    };
    let open = recipes.map(|(_, _, open, ..)| open);
    for ((_, _, goes, waits, id), text) in recipes.iter().zip(&texts) {
        for (book, goes) in [(&permit(&[text]).unwrap(), &[*goes][..]), (&all, &open[..])] {
            let with = |more: &[&str]| rule(book, &[goes, more].concat());
            assert_eq!([with(&[]), with(&[waits])], ["permit/permitted".into(), format!("permit/{id}")]);
            assert_eq!(
                [with(&[waits, "{target: broken}"]), with(&[waits, "{under_way: yes}"])],
                ["permit/permitted", "permit/under-way"]
            );
        }
    }
}

#[test]
fn a_diff_shows_a_new_fact_and_a_changed_source_also_beside_other_facts() {
    let diff = |old: &[&str], new: &[&str]| permit(old).unwrap().diff(&permit(new).unwrap()).unwrap().to_string();
    let added = diff(&[ERRORS], &[WINDOW]);
    assert!(
        ["permit/outside-window", "permit/errors-up", "not declared"].iter().all(|part| added.contains(part)),
        "{added}"
    );
    let moved = diff(&[WINDOW], &[&WINDOW.replace("16:00", "17:00")]);
    assert!(moved.contains("from 09:00 to 17:00 in Europe/Berlin") && !moved.contains("outside-window"), "{moved}");
}

#[test]
fn a_harmful_or_mistyped_rule_is_refused_with_its_cause() {
    for (text, from, to, message) in [
        (WINDOW, "adds_to: start", "adds_to: entry", "breaks the invariant `what-has-begun-is-finished`"),
        (WINDOW, "adds_to: start", "adds_to: strat", "did you mean `start`"),
        (WINDOW, "adds_to: start", "adds_to: start\nbefore: gone", "unknown row `gone`"),
        (WINDOW, "Europe/Berlin", "Berlin", "this is not a time zone"),
        (WINDOW, "16:00", "4pm", "this is not a time of day"),
        (WINDOW, "16:00", "09:00", "this window has no length"),
        (WINDOW, "mon,", "monday,", "unknown day `monday`"),
        (WINDOW, "  window: {weekly", "  target: {weekly", "`target` is used twice"),
        (WINDOW, "window: outside", "database: druid", "these rows wait for ever"),
        (ERRORS, "[high, unknown]", "high", "no row says what happens when `errors` is `unknown`"),
        (ERRORS, "http://", "http://admin:secret@", "this is not a server's address"),
        (ERRORS, "prometheus.monitoring", "prometheus.$namespace", "this is not a server's address"),
        (ERRORS, "0.01", "1%", "this is not a number"),
        (ERRORS, "high: 0.01", "normal: 0.01", "`normal` is used twice"),
    ] {
        assert!(text.contains(from), "{from}");
        assert_refused(permit(&[&text.replace(from, to)]), message);
    }
}

#[test]
fn a_teams_invariant_binds_the_shipped_tables_and_its_own_row_keeps_it() {
    let (row, invariant) = SURVIVOR.split_at(SURVIVOR.find("invariants:").unwrap());
    whole(&[("memgraph/roll/ours", row), ("memgraph/roll/promises", invariant)]).unwrap();

    // The shipped invariants allow this edit.
    let laxer = row.replace("min: 3", "min: 4");
    whole(&[("memgraph/roll/ours", &laxer)]).unwrap();
    let refused = whole(&[("memgraph/roll/ours", &laxer), ("memgraph/roll/promises", invariant)]);
    assert_refused(refused, "the row `survivor-ready` breaks the invariant `two-could-take-over`");
}

#[test]
fn a_shipped_invariant_cannot_be_weakened_and_a_shipped_gate_takes_no_new_fact() {
    let errors = whole(&[
        ("druid/roll/ours", "invariants:\n  pause-holds: {outcome: roll, requires: {spec: valid}}"),
        ("specs/druid/roll", "invariants: {}"),
        ("memgraph/roll/ours", WINDOW),
        (
            "druid/prune/ours",
            "adds_to: entry\nrows:\n  - {id: eager, when: {inherited: yes, owned: yes}, then: delete, say: Gone}",
        ),
    ]);
    let errors = errors.err().unwrap();
    for message in [
        "the invariant `pause-holds` is rollbook's, and cannot be changed or dropped",
        "a folder cannot replace a spec",
        "`memgraph/roll` takes no facts of your own",
        "the row `eager` breaks the invariant `only-what-is-owned`",
    ] {
        assert!(errors.contains(message), "expected {message:?} in:\n{errors}");
    }
}

#[test]
fn a_row_can_be_added_to_an_order_table() {
    let sweep =
        "adds_to: sweep\nbefore: workers\norder:\n  - {id: brokers-early, when: {node_type: broker, images: new}}";
    let diff = whole(&[]).unwrap().diff(&whole(&[("druid/roll/ours", sweep)]).unwrap()).unwrap().to_string();
    assert!(diff.contains("druid/roll") && diff.contains("broker"), "{diff}");
}
