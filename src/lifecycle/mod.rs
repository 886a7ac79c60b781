//! `status.deploymentLifecycle` and the rest of the status that both kinds share.
//!
//! A database describes each pass as [`Evidence`]. [`advance`] turns that into the facts of three
//! decisions (trigger, verification, phase) and records what their tables say. Nothing here does I/O.

mod advance;
mod clock;
mod contract;
mod evidence;
mod rollout;
mod status;
#[cfg(test)]
mod tests;
mod trigger;
mod verification;

pub(crate) use advance::{Changes, Circumstances, UNVERIFIED, advance, preview};
pub(crate) use evidence::{Build, Builds, Evidence, PodBuild, Subject, WorkloadFigures, Workloads};
pub(crate) use rollout::{Clock, Lifecycle, PastRollout, Phase, Trigger};
pub(crate) use status::{Condition, DecisionStatus, EXPIRING, MemberStatus, Schedule, Status, Takeover, WholeStatus};
