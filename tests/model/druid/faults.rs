//! What may go wrong at any step, and what people may do to the resource.

use std::rc::Rc;

use super::world::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    Crash(usize, usize),
    Evict(usize, usize),
    /// Somebody edits the workload's template directly.
    Tamper(usize),
    CrashOperator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Edit {
    Templates(Template),
    Template(usize, Template),
    Replicas(usize, u8),
    Listed(usize, bool),
    Paused(bool),
    /// Other labels and another class of attributes in the claim template.
    ClaimTemplate(u8),
    Invalid(bool),
    Unreadable(bool),
    AcceptTakeover,
}

impl World {
    pub(super) fn edit(&mut self, edit: Edit) {
        let before = (self.groups, self.invalid, self.claim_template);
        match edit {
            Edit::Templates(template) => self.groups.iter_mut().for_each(|group| group.wanted = template),
            Edit::Template(group, template) => self.groups[group].wanted = template,
            Edit::Replicas(group, count) => self.groups[group].replicas = count,
            Edit::Listed(group, listed) => self.groups[group].listed = listed,
            Edit::ClaimTemplate(edit) => self.claim_template = edit,
            Edit::Paused(paused) => self.paused = paused,
            Edit::Invalid(invalid) => self.invalid = invalid,
            Edit::Unreadable(unreadable) => self.unreadable = unreadable,
            Edit::AcceptTakeover => self.takeover_accepted = true,
        }
        if before != (self.groups, self.invalid, self.claim_template) {
            self.phase = None;
        }
    }

    pub(super) fn faults(&self) -> Vec<Fault> {
        let mut faults = Vec::from_iter((!self.calls.is_empty()).then_some(Fault::CrashOperator));
        for (group, slot, _) in self.pods().filter(|(.., pod)| pod.serves()) {
            faults.extend([Fault::Crash(group, slot), Fault::Evict(group, slot)]);
        }
        let managed = |group: &usize| self.groups[*group].workload.is_some_and(|live| live.record.is_some());
        faults.extend(GROUPS.into_iter().filter(managed).map(Fault::Tamper));
        faults
    }

    pub(super) fn stall_watches(&mut self) {
        self.ghost.may_stall = false;
        self.cache = Some(Rc::new(Cache { groups: self.groups, claims: self.claims }));
    }

    pub(super) fn suffer(&mut self, fault: Fault) {
        self.ghost.faults_left -= 1;
        self.ghost.undisturbed = false;
        match fault {
            Fault::Crash(group, slot) => {
                let pod = self.pod(group, slot);
                (pod.life, pod.troubled) = (Life::Starting, true);
            }
            Fault::Evict(group, slot) => self.pod(group, slot).terminating = true,
            Fault::Tamper(group) => {
                if let Some(live) = self.groups[group].workload {
                    self.write(group, Workload { template: Template::Tuned, ..live });
                }
            }
            Fault::CrashOperator => (self.calls, self.cache) = Default::default(),
        }
    }
}
