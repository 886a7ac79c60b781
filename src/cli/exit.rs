//! Exit codes. Pipelines branch on them, so none may ever change its meaning.

use std::process::ExitCode;

use serde::Serialize;

pub(super) const HELP: &str = "\
Exit codes:
  0  succeeded
  1  the rollout failed, the operator would refuse the spec, or what you ask cannot be done now
  2  a mistake in the command line or the file
  3  timed out
  4  superseded by a later change
  5  the cluster cannot be reached, refuses access, or has no such resource
  6  plan --gate found a risk that --allow does not name";

/// Ordered by which should speak for several resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) enum Exit {
    Succeeded,
    TimedOut,
    Superseded,
    Risky,
    Failed,
    Usage,
    Cluster,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Succeeded => 0,
            Exit::Failed => 1,
            Exit::Usage => 2,
            Exit::TimedOut => 3,
            Exit::Superseded => 4,
            Exit::Cluster => 5,
            Exit::Risky => 6,
        })
    }
}

/// An error that knows its exit code.
#[derive(Debug, thiserror::Error)]
#[error("{}", super::output::plain(message))]
pub(super) struct Problem {
    pub exit: Exit,
    message: String,
}

impl Problem {
    pub(super) fn usage(message: impl Into<String>) -> Self {
        Self { exit: Exit::Usage, message: message.into() }
    }

    pub(super) fn cluster(message: impl Into<String>) -> Self {
        Self { exit: Exit::Cluster, message: message.into() }
    }
}

impl From<crate::runtime::Error> for Problem {
    fn from(error: crate::runtime::Error) -> Self {
        Self::cluster(error.to_string())
    }
}
