//! The steps that the tables can ask for. Each carries the permit that only a row can make.

use serde_json::Value;

use super::{
    api::{Place, Submission},
    snapshot::Setting,
};
use crate::{
    pass::Step,
    rules::{
        Verdict,
        ingestion::{setting, work},
        runtime::agenda::Work,
    },
};

#[expect(dead_code, reason = "a permit is held, not read")]
pub(crate) enum Action {
    Guard(work::Guard),
    Stop(work::Stop, Place),
    /// With the body to post.
    Submit(work::Submit, Submission, Value),
    Suspend(work::Suspend, Place),
    Resume(work::Resume, Place),
    Post(setting::Post, Setting, Value),
    Remove(setting::Remove, Setting),
}

impl Action {
    pub(super) fn calls_druid(&self) -> bool {
        !matches!(self, Self::Guard(_))
    }

    /// The events' reasons are the Go operator's, where it has one.
    pub(super) fn step(self, verdict: Verdict, is_first: bool) -> Step<Self> {
        const CREATE: [&str; 2] = ["DruidIngestionControllerCreateSuccess", "DruidIngestionControllerCreateFail"];
        const UPDATE: [&str; 2] = ["DruidIngestionControllerUpdateSuccess", "DruidIngestionControllerUpdateFail"];
        let (work, [done, failed], blocked) = match self {
            Self::Guard(_) => (Work::Finalizer, ["FinalizerAdded", "FinalizerRefused"], "FinalizerRefused"),
            Self::Stop(..) => (Work::Configure, SHUT_DOWN, "StopFailed"),
            Self::Submit(..) => (Work::Configure, if is_first { CREATE } else { UPDATE }, "SubmitFailed"),
            Self::Suspend(..) | Self::Resume(..) => (Work::Configure, UPDATE, "SuspendFailed"),
            Self::Post(..) | Self::Remove(..) => (Work::Configure, UPDATE, "SettingFailed"),
        };
        Step { action: self, verdict, work, done, failed, blocked }
    }
}

pub(super) const SHUT_DOWN: [&str; 2] =
    ["DruidIngestionControllerShutDownSuccess", "DruidIngestionControllerShutDownFail"];
