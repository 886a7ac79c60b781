//! A real Kubernetes control plane with a simulated node, on which Memgraph and Druid pods
//! run as stand-ins that speak Bolt and HTTP. Druid pods can also run as real JVMs.
//!
//! A test takes a [`Namespace`] from [`Sandbox::shared`], applies manifests, injects faults,
//! and judges the outcome by a history that the node keeps without the operator's help.
#![warn(missing_docs)]

mod apply;
mod audit;
mod control_plane;
mod dns;
mod druid;
mod druid_client;
mod druid_load;
mod faults;
mod history;
mod http_client;
mod image;
mod inject;
mod memgraph;
mod namespace;
mod network;
mod node;
mod process;
mod proxy;
mod real_druid;
mod sandbox;
mod tls;
mod tools;
mod vitals;
mod wait;
mod world;

pub use audit::Request;
pub use druid::build_revision as druid_build_revision;
pub use druid_load::{Answers, DruidLoad, Stream, Tally};
pub use faults::{Build, Reply};
pub use history::{Deletion, Event, Happening, Role, Statement};
pub use inject::Fault;
pub use memgraph::contract::check_memgraph_contract;
pub use memgraph::truth::{MemgraphPod, OpenTransaction, licence_expiring_in};
pub use memgraph::writer::{Outage, Writer, Written};
pub use namespace::Namespace;
pub use network::PodNetwork;
pub use node::{launch::Started, run_node, run_node_with_real_druid};
pub use process::Process;
pub use proxy::Proxy;
pub use sandbox::{Options, Sandbox};
pub use tls::Authority;
pub use tools::tool;
pub use vitals::Vitals;
pub use wait::{Condition, wait_for, wait_for_within};
