//! What may go wrong at any step, and what people may do to the resource.

use std::rc::Rc;

use super::{calls::Call, properties, setting::Scenario, state::*};
use crate::model::explore::Broken;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    Pod(Id, Trouble),
    /// The pod goes at once, and its volume with it.
    Wipe(Id),
    WipeCoordinators,
    Lag(Id),
    Unregister(Id),
    MoveMain(Id),
    /// The former leader goes on answering as one for a while.
    MoveLeader(Id),
    CrashOperator,
    /// The operator dies with a statement on its way, which commits later.
    CrashOperatorInCall,
    /// A fence stands for longer than the operator allows it.
    Overdue,
    /// The coordinator that is being added gets into Raft, and no further.
    HalfAdd,
    /// An admission policy refuses every deletion of a pod, perhaps for good.
    RefuseDeletes,
}

impl Fault {
    fn strikes_data(self) -> bool {
        match self {
            Self::Pod(id, _) | Self::Wipe(id) => id < DATA.end,
            Self::Lag(_) | Self::Unregister(_) | Self::MoveMain(_) | Self::WipeCoordinators => true,
            Self::MoveLeader(_) | Self::CrashOperator | Self::CrashOperatorInCall => false,
            Self::Overdue | Self::HalfAdd | Self::RefuseDeletes => false,
        }
    }

    pub(super) fn tell(self) -> String {
        match self {
            Self::Pod(id, Trouble::Crashed) => format!("Memgraph crashes in {}", name(id)),
            Self::Pod(id, Trouble::CutOff) => format!("{} is cut off, yet Ready", name(id)),
            Self::Pod(id, Trouble::SidecarDown) => format!("a sidecar fails in {}", name(id)),
            Self::Pod(id, Trouble::Evicted) => format!("{} is evicted", name(id)),
            Self::Wipe(id) => format!("{} is lost with its volume", name(id)),
            Self::WipeCoordinators => "every coordinator is lost with its volume".into(),
            Self::Lag(id) => format!("{} stops following the MAIN", name(id)),
            Self::Unregister(id) => format!("somebody unregisters {}", name(id)),
            Self::MoveMain(id) => format!("the MAIN moves to {}", name(id)),
            Self::MoveLeader(id) => format!("leadership moves to {}", name(id)),
            Self::CrashOperator => "the operator crashes".into(),
            Self::CrashOperatorInCall => "the operator crashes with its statement sent".into(),
            Self::Overdue => "the time for the fence runs out".into(),
            Self::HalfAdd => "the addition of the coordinator times out half way".into(),
            Self::RefuseDeletes => "a policy begins to refuse deletions".into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Edit {
    Templates(Template),
    DataTemplate(Template),
    CoordinatorTemplate(Template),
    Data(u8),
    Coordinators(u8),
    Paused(bool),
    Approve,
    ApproveMove,
    AcceptDowngrade,
    /// With the successor that it names.
    RequestMove(Option<Id>),
    RequestLapses,
    Cordon(Id),
    Drain(Id),
}

impl World {
    pub(super) fn faults(&self) -> Vec<Fault> {
        let mut faults = vec![Fault::CrashOperator];
        match self.next_call() {
            Some(call) if call.can_stray() && self.raft.stray.is_none() => faults.push(Fault::CrashOperatorInCall),
            Some(Call::Register(id)) if id >= DATA.end && !self[id].is_member() && self[id].answers() => {
                faults.extend(self.ready_leader().map(|_| Fault::HalfAdd));
            }
            Some(Call::Delete(_) | Call::Rehearse) if !self.deletes_refused => faults.push(Fault::RefuseDeletes),
            None if self.status.fenced && self.raft.read_only && self.raft.main.is_some() => {
                faults.push(Fault::Overdue)
            }
            _ => {}
        }
        if self.raft.leader.is_some() {
            faults.push(Fault::WipeCoordinators);
        }
        let led = self.ready_leader().is_some();
        for id in ALL {
            let Some(pod) = self[id].pod else { continue };
            faults.push(Fault::Wipe(id));
            if !pod.terminating && pod.trouble.is_none() {
                faults.push(Fault::Pod(id, Trouble::Evicted));
                if pod.running {
                    let troubles = [Trouble::Crashed, Trouble::CutOff, Trouble::SidecarDown];
                    faults.extend(troubles.map(|trouble| Fault::Pod(id, trouble)));
                }
            }
            if self[id].link == Link::Live {
                faults.push(Fault::Lag(id));
                if led {
                    faults.extend([Fault::MoveMain(id), Fault::Unregister(id)]);
                }
            }
            if id >= DATA.end && led && self[id].votes() && self.raft.leader != Some(id) {
                faults.push(Fault::MoveLeader(id));
            }
        }
        faults
    }

    pub(super) fn suffer(&mut self, fault: Fault, scenario: &Scenario) -> Result<(), Broken> {
        self.ghost.faults_left -= 1;
        self.ghost.undisturbed = None;
        self.ghost.unprotected |= properties::endangers_writes(self, fault, scenario);
        let unrecorded = self.ghost.upgrade_served && !self.status.upgraded;
        self.ghost.upgrade_missed |= unrecorded && fault.strikes_data();
        self.ghost.laggard_disturbed |= scenario.laggard.is_some() && fault.strikes_data();
        self.ghost.marks_outdated |=
            !matches!(fault, Fault::CrashOperator | Fault::CrashOperatorInCall | Fault::Overdue | Fault::RefuseDeletes);
        match fault {
            Fault::Pod(id, trouble) => {
                let pod = self.pod(id);
                pod.trouble = Some(trouble);
                pod.running &= trouble != Trouble::Crashed;
                pod.terminating = trouble == Trouble::Evicted;
            }
            Fault::Wipe(id) => self.wipe(id),
            Fault::WipeCoordinators => COORDINATORS.into_iter().for_each(|id| self.wipe(id)),
            Fault::Lag(id) => self[id].link = Link::Broken,
            Fault::Unregister(id) => self[id].entry = Entry::Absent,
            Fault::MoveMain(id) => self.crown(id, scenario)?,
            Fault::Overdue => self.operator.overdue = true,
            Fault::RefuseDeletes => self.deletes_refused = true,
            Fault::HalfAdd => {
                if let Some(Call::Register(id)) = self.next_call() {
                    (self[id].entry, self[id].holds) = (Entry::Unaddressed, Holds::Everything);
                }
            }
            Fault::MoveLeader(id) => {
                self.raft.deposed = self.raft.leader;
                self.elect(id);
            }
            Fault::CrashOperator | Fault::CrashOperatorInCall => {
                if fault == Fault::CrashOperatorInCall {
                    self.raft.stray = self.next_call();
                }
                self.operator = Operator { awaits_fence: self.status.fenced, ..Operator::NEW };
                self.cache = None;
                self.doubt_probes();
            }
        }
        Ok(())
    }

    fn wipe(&mut self, id: Id) {
        self.remove_pod(id);
        if id >= DATA.end || self.ghost.had_main {
            (self[id].holds, self[id].upgraded) = (Holds::TooLittle, false);
        }
        if !COORDINATORS.any(|id| self[id].is_member() && self[id].holds == Holds::Everything) {
            (self.raft, self.ghost.read_only) = (Raft::default(), false);
            ALL.into_iter().for_each(|id| self[id].entry = Entry::Absent);
        }
    }

    pub(super) fn stall_watches(&mut self) {
        self.ghost.may_stall = false;
        self.cache = Some(Rc::new(Cache {
            pods: self.nodes.map(|node| node.pod),
            groups: [self.data, self.coordinators].map(|group| (group.applied, group.replicas)),
            observed: self.observed,
        }));
    }

    pub(super) fn recover(&mut self, id: Id) {
        self.pod(id).trouble = None;
    }

    pub(super) fn edit(&mut self, edit: Edit) {
        let before = (self.data, self.coordinators);
        match edit {
            Edit::Templates(both) => (self.data.wanted, self.coordinators.wanted) = (both, both),
            Edit::DataTemplate(template) => self.data.wanted = template,
            Edit::CoordinatorTemplate(template) => self.coordinators.wanted = template,
            Edit::Data(count) => self.data.declared = count,
            Edit::Coordinators(count) => self.coordinators.declared = count,
            Edit::Paused(paused) => self.paused = paused,
            Edit::Approve => self.approved = Some(Approval::Revision(self.data.wanted)),
            Edit::ApproveMove => self.approved = self.raft.main.map(Approval::Move),
            Edit::RequestMove(to) => {
                self.request = self.request.or(self.raft.main.map(|from| Asked { from, to, expired: false }));
            }
            Edit::RequestLapses => self.request.iter_mut().for_each(|request| request.expired = true),
            Edit::AcceptDowngrade => self.downgrade_accepted = true,
            Edit::Cordon(id) => self[id].pod.iter_mut().for_each(|pod| pod.host = Host::Cordoned),
            Edit::Drain(id) => self[id].pod.iter_mut().for_each(|pod| pod.host = Host::Drained),
        }
        // An annotation makes no new generation.
        if before != (self.data, self.coordinators) {
            (self.status.phase, self.operator.setback) = (None, Setback::None);
            self.approved.take_if(|approved| matches!(approved, Approval::Move(_)));
        }
        if before.0.wanted != self.data.wanted {
            self.ghost.awaited = 0;
        }
    }
}
