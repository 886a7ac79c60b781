//! Measurements on a real Druid: what each kind of disruption costs its clients, and how long the
//! gates' calls take. See docs/sandbox.md.

#[path = "../real-druid/queries.rs"]
mod queries;

mod cluster;
mod operator;
mod scenarios;
mod timing;

use std::time::Instant;

use anyhow::Result;
use rollbook_sandbox::{DruidLoad, Tally};

use crate::{
    cluster::Cluster,
    scenarios::{Mode, PLAN, Scenario},
};

const QUERIES_PER_SECOND: u16 = 15;
const LEAST_QUERIES: usize = 2000;

/// The scenarios that `ROLLBOOK_SCENARIOS` names, such as `pods,groups/roll` or `evict`. By default all.
fn selected() -> Vec<(Mode, Scenario)> {
    let Ok(list) = std::env::var("ROLLBOOK_SCENARIOS") else {
        let has_go = std::env::var_os(operator::GO_OPERATOR).is_some();
        return PLAN.into_iter().filter(|(mode, _)| has_go || *mode != Mode::Go).collect();
    };
    let names = |word: &str, (mode, scenario): &(Mode, Scenario)| {
        let mode = format!("{mode:?}").to_lowercase();
        [&mode, scenario.name(), &format!("{mode}/{}", scenario.name())].contains(&word)
    };
    for word in list.split(',') {
        let known = PLAN.map(|(mode, scenario)| format!("{mode:?}/{}", scenario.name()).to_lowercase());
        assert!(PLAN.iter().any(|run| names(word, run)), "ROLLBOOK_SCENARIOS has {word:?}; choose from {known:?}");
    }
    PLAN.into_iter().filter(|run| list.split(',').any(|word| names(word, run))).collect()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs Java and Maven, and takes most of an hour"]
async fn clients_notice_no_disruption() {
    tracing_subscriber::fmt().with_env_filter("rollbook_sandbox::druid_load=info").with_writer(std::io::stderr).init();
    let plan = selected();
    let cluster = Cluster::start().await.unwrap();
    let mut load = DruidLoad::prepare(&cluster.ns).await.unwrap();
    load.set_rate(QUERIES_PER_SECOND);

    println!(
        "\n| Scenario | Mode | Seconds | Queries right / failed / wrong | Tasks lost / run | Events lost / sent |"
    );
    println!("|---|---|---|---|---|---|");
    let mut misses = Vec::new();
    for (mode, scenario) in plan {
        match measure(&cluster, &mut load, mode, scenario).await {
            Ok(tally) if mode == Mode::Pods && !is_harmless(&tally) => misses.push(format!("{scenario:?}: {tally:?}")),
            Ok(_) => {}
            Err(error) => {
                eprintln!("{scenario:?} under {mode:?}: {error:#}\n{}", cluster.operator.log_tail());
                misses.push(format!("{scenario:?} under {mode:?}: {error:#}"));
            }
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

/// Prints the row, also if the work did not finish. Its seconds are those of the work alone.
async fn measure(cluster: &Cluster, load: &mut DruidLoad, mode: Mode, scenario: Scenario) -> Result<Tally> {
    scenario.prepare(cluster, mode).await?;
    load.settle().await?;
    load.set_least_queries(if mode == Mode::Pods { LEAST_QUERIES } else { 0 });
    cluster.ns.clear_history();
    let began = Instant::now();
    let ((finished, took), tally) = load.during(async { (scenario.run(cluster, mode).await, began.elapsed()) }).await?;
    let Tally { batch, stream, tasks, lost_tasks, events, lost_events, .. } = tally;
    println!(
        "| {} | `{mode:?}` | {}{} | {} / {} / {} | {lost_tasks} / {tasks} | {lost_events} / {events} |",
        scenario.title(),
        took.as_secs(),
        if finished.is_ok() { "" } else { ", unfinished" },
        batch.right + stream.right,
        batch.failed + stream.failed,
        batch.wrong + stream.wrong,
    );
    finished.map(|()| tally)
}

fn is_harmless(Tally { batch, stream, lost_tasks, lost_events, .. }: &Tally) -> bool {
    let harm = batch.failed + batch.wrong + stream.failed + stream.wrong + lost_tasks + lost_events;
    harm == 0 && batch.right + stream.right >= LEAST_QUERIES
}
