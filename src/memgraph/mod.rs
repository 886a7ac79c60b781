//! Memgraph high availability. Only `io` talks to Kubernetes or to the database.

pub(crate) mod api;
pub(crate) mod decide;
pub(crate) mod facts;
pub(crate) mod io;
pub(crate) mod names;
mod preview;
pub(crate) mod readings;
pub(crate) mod release;
pub(crate) mod render;
mod report;
pub(crate) mod request;
mod risks;
pub(crate) mod snapshot;
pub(crate) mod step;
pub(crate) mod takeover;

/// Memgraph, as the loop sees it.
pub(crate) struct Driver;

/// The same for the kind `MemgraphDBCluster`.
pub(crate) struct RenamedDriver;
