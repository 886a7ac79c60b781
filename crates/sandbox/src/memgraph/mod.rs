//! The Memgraph stand-in.
//!
//! [`Model`] is a namespace's instances and coordinators as synchronous data, with a file for each
//! of its concerns. Only `process`, `bolt`, `client`, `writer` and `contract` touch the network.

mod bolt;
mod certificates;
mod changes;
mod client;
mod config;
pub(crate) mod contract;
mod failover;
mod flags;
mod licence;
mod meddling;
mod membership;
mod model;
mod process;
mod queries;
mod raft;
mod replication;
mod reports;
mod roles;
mod routing;
mod server;
mod settings;
mod statement;
#[cfg(test)]
mod tests;
mod tokens;
mod transactions;
pub(crate) mod truth;
mod users;
mod vitals;
mod volume;
pub(crate) mod writer;

pub(crate) use self::model::Model;
pub(crate) use self::process::run;

/// Major and minor.
type Release = (u32, u32);
