//! The `DruidIngestion` resource: a batch task or a streaming supervisor, with its datasource's retention
//! rules and compaction. Only `io` talks to anything.

pub(crate) mod api;
pub(crate) mod decide;
pub(crate) mod deletion;
mod facts;
mod io;
mod json;
pub(crate) mod memory;
mod peers;
mod preview;
mod record;
mod report;
pub(crate) mod snapshot;
pub(crate) mod step;
#[cfg(test)]
mod tests;
mod wanted;

pub(crate) use api::DruidIngestion;

/// The Go operator's name for it, so that either operator can finish a deletion.
pub(crate) const FINALIZER: &str = "druidingestion.datainfra.io/finalizer";

/// A `DruidIngestion`, as the loop sees it.
pub(crate) struct Driver;
