//! The model check: the shipped pass, facts and tables, driven through every state of a small world.
//!
//! An invariant in `specs/` covers one pass. This covers sequences of passes, with Kubernetes, the
//! database, people and faults moving in between. Each database has the same files:
//!
//! - `properties` says what is claimed, and what is assumed;
//! - `scenarios` sets the bounds;
//! - `world` is the state, and how it moves without the operator;
//! - `faults` is what may go wrong, and what people may edit;
//! - `operator` shows the world to the shipped code, and carries out what that decides.
//!
//! `gates` has Druid's single pods, and `secrets` the licence, login and certificates of Memgraph.
//! `takeover` has the adoption of a Memgraph cluster.
//! `access`, for Memgraph's external addresses, is small enough for one file.
//! `resource` has a cache that shows an old spec or status, under any tables at all.
//! `ingestion` is small enough to have its world and its operator in one file.

mod access;
mod druid;
mod explore;
mod gates;
mod ingestion;
mod memgraph;
mod memo;
mod pass;
mod phase;
mod resource;
mod secrets;
mod takeover;

use explore::{Broken, Explored};

use crate::rules::{OWN_REASONS, Verdict};

fn claim(holds: bool, otherwise: &str) -> Result<(), Broken> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

fn has_own_tables() -> bool {
    option_env!("ROLLBOOK_RULES").is_some_and(|folder| !folder.is_empty())
}

/// Whether a verdict gives one of the `fitting` reasons, with help. A team's own reason fits any obstacle.
fn explains(verdict: &Verdict, fitting: &[&str]) -> bool {
    verdict.reason.is_some_and(|reason| match OWN_REASONS.contains(&(verdict.decision, reason)) {
        true => !fitting.is_empty(),
        false => verdict.help.is_some() && fitting.contains(&reason),
    })
}

/// How many faults to add to every scenario's budget. Each one multiplies the states by about 20.
fn extra_faults() -> u8 {
    std::env::var("ROLLBOOK_MODEL_EXTRA_FAULTS")
        .map_or(0, |extra| extra.parse().expect("ROLLBOOK_MODEL_EXTRA_FAULTS must be a small number"))
}

fn report(result: Result<Explored, String>) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    match result {
        Ok(Explored { states, moves, ends }) => println!("{test}: {states} states, {moves} moves, {ends} ends"),
        Err(story) => panic!("\n{story}\n"),
    }
}
