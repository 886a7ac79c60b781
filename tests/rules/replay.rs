//! `rollbook rules replay` on lines that an operator wrote while it built and rolled a cluster of each database.

use std::{
    fs::{self, File},
    process::Command,
};

use serde_json::{Value, json};

use crate::team::{ROOT, Team};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rules/journals/format-1.jsonl");

/// Teams keep their journals. If this fails, change the specs or the reader and not the sample: a new fact needs `usually`.
#[test]
fn every_line_of_the_first_format_is_still_read() {
    let summary = &Team::empty().run(&["replay", "-o", "json", SAMPLE]).json()["summary"];
    assert_eq!(summary["skipped"], json!([]));
    assert_eq!(summary["replayed"], fs::read_to_string(SAMPLE).unwrap().lines().count());
}

#[test]
fn a_changed_order_and_a_stricter_row_show_with_the_time_the_cluster_the_pod_and_both_rows() {
    let report = Team::empty().run(&["replay", SAMPLE, &format!("{ROOT}/tests/rules/frozen")]).success();
    for difference in [
        "2026-12-29T22:09:57.964Z  MemgraphCluster prod/g  memgraph/roll  (line ",
        "\n  was  g-data-2: roll/restart-replica (restart)\n  now  g-data-1: roll/restart-replica (restart)\n",
        "\n  was  g-data-0: roll/survivor-ready (restart)\n  now  g-data-0: roll/second-survivor (wait: NoCaughtUpSurvivor)\n",
    ] {
        assert!(report.contains(difference), "{report}");
    }
}

#[test]
fn a_maintenance_window_is_tried_at_the_time_of_each_line() {
    let (team, window) = (Team::empty(), format!("{ROOT}/examples/rules/maintenance-window"));
    let line = |time: &str| {
        let facts = json!({ "database": "druid", "target": "serving", "under_way": "no" });
        let mut line: Value =
            serde_json::from_str(fs::read_to_string(SAMPLE).unwrap().lines().next().unwrap()).unwrap();
        let fields = line.as_object_mut().unwrap();
        fields.retain(|field, _| !["members", "next", "reason"].contains(&field.as_str()));
        let permit = json!({ "time": time, "decision": "runtime/permit", "rule": "permit/permitted", "outcome": "go", "facts": facts });
        fields.extend(permit.as_object().unwrap().clone());
        format!("{line}\n")
    };
    let (thursday, friday) = ("2027-01-07T14:59:59.000Z", "2027-01-08T10:00:00.000Z");
    fs::write(team.path("journal"), line(thursday) + &line(friday)).unwrap();
    let report = team.run(&["replay", "-o", "json", "journal", &window]).json();
    assert_eq!((&report["summary"]["replayed"], &report["summary"]["skipped"]), (&json!(2), &json!([])));
    let [difference] = &report["differences"].as_array().unwrap()[..] else { panic!("{report}") };
    assert!([friday, "OutsideWindow"].iter().all(|part| difference.to_string().contains(part)), "{difference}");
}

#[test]
fn standard_input_as_powershell_saves_it_gives_the_same_report() {
    let (team, frozen) = (Team::empty(), format!("{ROOT}/tests/rules/frozen"));
    let text = format!("\u{feff}{}", fs::read_to_string(SAMPLE).unwrap().replace('\n', "\r\n"));
    fs::write(team.path("saved"), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_rollbook"));
    command.args(["rules", "replay", "-o", "json", "-", &frozen]).stdin(File::open(team.path("saved")).unwrap());
    let piped: Value = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
    assert!(piped["differences"].as_array().unwrap().len() > 1);
    assert_eq!(piped, team.run(&["replay", "-o", "json", SAMPLE, &frozen]).json());
}

#[test]
fn an_empty_journal_is_said_to_be_so_and_an_unreadable_one_fails() {
    let team = Team::empty();
    fs::write(team.path("empty"), "").unwrap();
    assert!(team.run(&["replay", "empty"]).success().starts_with("No decision was replayed."));
    for path in ["missing", "."] {
        assert!(team.run(&["replay", path]).failure().contains(&format!("cannot read the journal {path}")));
    }
}
