//! A Kubernetes operator for Apache Druid and Memgraph HA whose rollout policy is proved at build time.

mod cli;
mod druid;
#[cfg(test)]
mod fuzz;
mod ingestion;
mod lifecycle;
mod memgraph;
#[cfg(test)]
#[path = "../tests/model/mod.rs"]
mod model;
mod objects;
mod pass;
mod rules;
mod runtime;
mod schema;
mod text;

fn main() -> std::process::ExitCode {
    cli::main()
}
