//! The steps that the tables can ask for. Each holds the order that only its table can make.

use std::sync::Arc;

use super::{api::Drain, snapshot::Dynamic};
use crate::{
    objects::{Claim, Meta, Pod},
    pass::Step,
    rules::{
        Verdict,
        druid::{
            brake, claim, claim_settings, configure, finalizer, gate, mark, pod, prune, roll, turn, undo,
            workload as upkeep,
        },
        runtime::agenda::Work,
    },
};

/// A `usize` is the index of a group in the snapshot.
#[expect(dead_code, reason = "an order is held as proof, not read")]
pub(crate) enum Action {
    Roll(roll::Roll<usize>),
    Create(upkeep::Create, usize),
    Adopt(upkeep::Adopt, usize),
    Scale(upkeep::Scale, usize),
    Update(upkeep::Update, usize),
    Close(upkeep::Close, usize),
    SetBrake(brake::Set, usize),
    LiftBrake(brake::Lift, usize),
    /// One batch.
    Replace(Vec<(Arc<Pod>, turn::Replace<usize>)>),
    Remove(Arc<Pod>, turn::Remove<usize>),
    Release(Arc<Pod>, turn::Release<usize>),
    Fit(Vec<(Arc<Pod>, mark::Label)>),
    Unfit(Vec<(Arc<Pod>, mark::Unlabel)>),
    Decommission(Vec<(gate::Decommission, Drain)>),
    Disable(gate::Disable, Drain),
    HandOff(gate::HandOff, Drain),
    Withdraw(gate::Withdraw, Drain),
    Undo(undo::Undo, Drain),
    /// Names a Service.
    Widen(undo::Undo, String),
    DeletePod(pod::Delete, Arc<Pod>),
    Prune(prune::Delete, Meta),
    /// Also names the pod that answered for the leader.
    Configure(configure::Post, Dynamic, String),
    Grow(claim::Grow, Arc<Claim>, String),
    /// These hold a merge patch.
    SetClaimMetadata(claim_settings::SetMetadata, Arc<Claim>, serde_json::Value),
    SetClaimClass(claim_settings::SetClass, Arc<Claim>, serde_json::Value),
    Mark(claim::Label, Arc<Claim>),
    Unmark(claim::Unlabel, Arc<Claim>),
    Confirm(claim::Confirm),
    DeleteClaim(claim::Delete, Arc<Claim>),
    AddFinalizer(finalizer::Add),
    RemoveFinalizer(finalizer::Remove),
}

impl Action {
    /// What has to be in the status before the step is taken.
    pub(super) fn drains(&self) -> Vec<&Drain> {
        match self {
            Self::Decommission(all) => all.iter().map(|(_, drain)| drain).collect(),
            Self::Disable(_, drain) | Self::HandOff(_, drain) | Self::Withdraw(_, drain) => vec![drain],
            _ => Vec::new(),
        }
    }

    /// The events' reasons are the Go operator's, where it has one.
    pub(super) fn step(self, verdict: Verdict) -> Step<Self> {
        const CREATE: [&str; 2] = ["DruidOperatorCreateSuccess", "DruidOperatorCreateFail"];
        const UPDATE: [&str; 2] = ["DruidOperatorUpdateSuccess", "DruidOperatorUpdateFail"];
        const DELETE: [&str; 2] = ["DruidOperatorDeleteSuccess", "DruidOperatorDeleteFail"];
        const CONFIGURE: [&str; 2] = ["DruidAPIUpdateConfigsSuccess", "DruidAPIUpdateConfigsFailed"];
        const GROW: [&str; 2] = ["DruidOperatorPvcReSizeDetected", "DruidOperatorPatchFail"];
        const MARK: [&str; 2] = ["PodMarked", "PodMarkRefused"];
        let (work, [done, failed], blocked) = match self {
            Self::Roll(_) => (Work::Roll, UPDATE, "RollFailed"),
            Self::Create(..) => (Work::Workload, CREATE, "CreateFailed"),
            Self::Adopt(..) => (Work::Workload, UPDATE, "TakeoverFailed"),
            Self::Scale(..) | Self::Update(..) => (Work::Workload, UPDATE, "UpdateFailed"),
            Self::Close(..) => (Work::Close, ["DruidGroupRolled", UPDATE[1]], "UpdateFailed"),
            Self::SetBrake(..) | Self::LiftBrake(..) => (Work::Close, UPDATE, "UpdateFailed"),
            Self::Replace(_) => (Work::Pod, ["PodRestarted", "PodRestartRefused"], "DeleteFailed"),
            Self::Remove(..) => (Work::Pod, ["PodRemoved", UPDATE[1]], "UpdateFailed"),
            Self::Release(..) => (Work::Pod, ["PodReleased", MARK[1]], "MarkFailed"),
            Self::Fit(_) => (Work::Pod, MARK, "MarkFailed"),
            Self::Unfit(_) => (Work::LiftFence, ["PodUnmarked", MARK[1]], "MarkFailed"),
            Self::Decommission(_) | Self::Disable(..) | Self::HandOff(..) | Self::Withdraw(..) => {
                (Work::Pod, ["PodDraining", "PodDrainRefused"], "DrainFailed")
            }
            Self::Undo(..) | Self::Widen(..) => (Work::LiftFence, ["DrainUndone", "DrainUndoRefused"], "DrainFailed"),
            Self::DeletePod(..) => (Work::Pod, DELETE, "DeleteFailed"),
            Self::Prune(..) => (Work::Prune, DELETE, "DeleteFailed"),
            Self::Confirm(_) | Self::DeleteClaim(..) => (Work::Claim, DELETE, "DeleteFailed"),
            Self::Configure(..) => (Work::Configure, CONFIGURE, "DynamicConfigFailed"),
            Self::Grow(..) => (Work::Claim, GROW, "VolumeGrowthFailed"),
            Self::SetClaimMetadata(..) | Self::SetClaimClass(..) => (Work::Claim, UPDATE, "ClaimUpdateFailed"),
            Self::Mark(..) | Self::Unmark(..) => (Work::Claim, UPDATE, "UpdateFailed"),
            Self::AddFinalizer(_) | Self::RemoveFinalizer(_) => (Work::Finalizer, UPDATE, "UpdateFailed"),
        };
        Step { action: self, verdict, work, done, failed, blocked }
    }
}
