//! From what Kubernetes and the database answer to one pass's observation.

pub(crate) mod addresses;
pub(super) mod attempts;
pub(crate) mod kubernetes;
pub(crate) mod leader;
pub(crate) mod optional;
pub(crate) mod servers;
pub(super) mod timers;
