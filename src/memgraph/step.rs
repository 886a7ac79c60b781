//! The steps that the tables can ask for. Each holds the order that only its table can make.

use super::{
    readings::optional::Object,
    snapshot::{Instance, MemberId},
    takeover::Found,
};
use crate::{
    pass::Step,
    rules::{
        Verdict,
        memgraph::{
            cluster::Set, eviction, fence, heartbeat, licence, login, membership, optional, reload, roll, service,
            switchover, takeover, upkeep,
        },
        runtime::agenda::Work,
    },
};

#[derive(Debug)]
pub(crate) enum Action {
    Restart(roll::Restart<Instance>),
    Replace(roll::Replace<Instance>),
    RollBack(roll::RollBack<Instance>),
    Fence(roll::Fence),
    FenceForSwitchover(switchover::Fence),
    Demote(switchover::Demote<Instance>),
    UnblockDemotion(switchover::EndTransactions),
    RestartOldMain(switchover::RestartOld),
    PromoteSuccessor(switchover::Promote),
    RestoreMain(switchover::Restore),
    Terminate(fence::Terminate),
    GiveUp(fence::GiveUp),
    Heartbeat(heartbeat::Commit),
    Register(membership::Register<Instance>),
    Readdress(membership::Readdress<Instance>),
    Promote(membership::Promote<Instance>),
    YieldLeadership(membership::Abdicate),
    Unregister(membership::Unregister<Instance>),
    Shrink(membership::Shrink),
    FinishAdding(membership::FinishAdding),
    PassLeadership(membership::PassLeadership),
    RemoveLeftover(membership::RemoveLeftover),
    LiftFence(upkeep::LiftFence),
    Configure(upkeep::Configure),
    Grow(upkeep::Grow),
    CreateObject(optional::Create<Object>),
    UpdateObject(optional::Update<Object>),
    DeleteObject(optional::Delete<Object>),
    Mark(eviction::Mark),
    Unmark(eviction::Unmark),
    LabelMain(service::LabelMain<MemberId>),
    LabelReplica(service::LabelReplica<MemberId>),
    SetLicence(licence::Set<MemberId>),
    SetLogin(login::Set<MemberId>),
    KeepLogin(login::Keep),
    SetFlags(reload::SetFlags),
    ReloadBolt(reload::ReloadBolt),
    ReloadCluster(reload::ReloadCluster),
    KeepTemplate(takeover::Keep<Found>),
    ReplaceTemplate(takeover::Replace<Found>),
}

impl Action {
    pub(super) fn step(self, verdict: Verdict) -> Step<Self> {
        let member = |done, failed| (Work::Membership, done, failed, "RegistrationFailed");
        let setting = |work, done| (work, done, "SettingRejected", "SettingsRejected");
        let switch = |work, done, failed| (work, done, failed, "SwitchoverFailed");
        let label = |work, done| (work, done, "PodLabelRefused", "ApplyFailed");
        let secret = |done| (Work::Upkeep, done, "SecretRefused", "SecretRefused");
        let object = |done| (Work::Configure, done, "ObjectRefused", "ApplyFailed");
        let is_data = |seen: &Instance| seen.id.set == Set::Data;
        let (work, done, failed, blocked) = match &self {
            Self::Restart(_) | Self::Replace(_) | Self::RollBack(_) | Self::RestartOldMain(_) => {
                (Work::Roll, "PodRestarted", "PodRestartRefused", "ApplyFailed")
            }
            Self::Fence(_) | Self::FenceForSwitchover(_) => setting(Work::Roll, "WritesFenced"),
            Self::Demote(_) => switch(Work::Roll, "MainDemoted", "MainDemotionRefused"),
            Self::PromoteSuccessor(_) => switch(Work::LiftFence, "MainPromoted", "MainPromotionRefused"),
            Self::RestoreMain(_) => switch(Work::LiftFence, "MainRestored", "MainPromotionRefused"),
            Self::UnblockDemotion(_) => switch(Work::LiftFence, "TransactionsTerminated", "TerminationRefused"),
            Self::Terminate(_) => switch(Work::Roll, "TransactionsTerminated", "TerminationRefused"),
            Self::GiveUp(_) => setting(Work::LiftFence, "FenceOverdue"),
            Self::Heartbeat(_) => (Work::Pod, "CommitSent", "CommitRefused", "CommitRefused"),
            Self::Register(it) if is_data(it.target()) => member("InstanceRegistered", "InstanceRegistrationRefused"),
            Self::Register(_) | Self::FinishAdding(_) => member("CoordinatorAdded", "CoordinatorAdditionRefused"),
            Self::Readdress(_) => member("BoltServerUpdated", "BoltServerUpdateRefused"),
            Self::Promote(_) => member("MainPromoted", "MainPromotionRefused"),
            Self::RemoveLeftover(_) => member("LeftoverRemoved", "LeftoverRemovalRefused"),
            Self::YieldLeadership(_) | Self::PassLeadership(_) => member("LeadershipYielded", "LeadershipYieldRefused"),
            Self::Unregister(it) if is_data(it.target()) => {
                member("InstanceUnregistered", "InstanceUnregistrationRefused")
            }
            Self::Unregister(_) => member("CoordinatorRemoved", "CoordinatorRemovalRefused"),
            Self::Shrink(_) => (Work::Membership, "StatefulSetShrunk", "StatefulSetShrinkRefused", "ApplyFailed"),
            Self::LiftFence(_) => setting(Work::LiftFence, "FenceLifted"),
            Self::Configure(_) => setting(Work::Upkeep, "CoordinatorSettingApplied"),
            Self::Grow(_) => {
                (Work::Upkeep, "VolumeExpansionRequested", "VolumeExpansionRefused", "VolumeExpansionRefused")
            }
            Self::CreateObject(_) => object("ObjectCreated"),
            Self::UpdateObject(_) => object("ObjectUpdated"),
            Self::DeleteObject(_) => object("ObjectDeleted"),
            Self::Mark(_) => label(Work::Pod, "EvictionsAllowed"),
            Self::Unmark(_) => label(Work::LiftFence, "EvictionsHeld"),
            Self::LabelMain(_) | Self::LabelReplica(_) => label(Work::LiftFence, "PodLabelled"),
            Self::SetLicence(_) => secret("LicenceSet"),
            Self::SetLogin(_) => secret("LoginSet"),
            Self::KeepLogin(_) => secret("LoginKept"),
            Self::SetFlags(_) => setting(Work::Upkeep, "FlagsSet"),
            Self::ReloadBolt(_) | Self::ReloadCluster(_) => secret("CertificateReloaded"),
            Self::KeepTemplate(_) | Self::ReplaceTemplate(_) => {
                (Work::Workload, "StatefulSetAdopted", "AdoptionRefused", "ApplyFailed")
            }
        };
        Step { action: self, verdict, work, done, failed, blocked }
    }
}
