//! Apache Druid: the `Druid` resource, as the Go operator names it. Only `io` talks to anything.

pub(crate) mod api;
pub(crate) mod decide;
mod dynamic;
pub(crate) mod facts;
pub(crate) mod io;
mod preview;
mod readings;
pub(crate) mod record;
mod render;
mod report;
pub(crate) mod reports;
mod risks;
mod schedule;
pub(crate) mod snapshot;
pub(crate) mod step;
mod takeover;

pub(crate) use api::Druid;

/// The annotation that makes the operator leave a resource alone.
pub(crate) const IGNORED: &str = "druid.apache.org/ignored";
const FINALIZER: &str = "deletepvc.finalizers.druid.apache.org";

/// Druid, as the loop sees it.
pub(crate) struct Driver;
