//! One pass: asks the shipped code, and keeps what it decides in the operator's memory and in the status.

use super::{
    calls::{self, Call, Queued},
    observe::tag,
    setting::{Labels, Scenario},
    state::*,
};
use crate::{
    lifecycle::{Phase, Workloads},
    memgraph::{
        api::{InstanceContainer, RequestState},
        decide::{self, Decisions},
        names::SETS,
        readings::kubernetes::fit_pods,
        request,
        snapshot::Observation,
        step::Action,
    },
    pass::Needs,
    rules::{
        Verdict,
        memgraph::{membership::Mainless, roll::Downgrade},
    },
};

/// Changes an observation before the tables see it. Only a control does that.
pub(super) type Lie = fn(&mut Observation);

/// What the shipped code made of one observation.
pub(super) struct Decided {
    /// Each step's calls, and the rule that asked for it.
    pub steps: Vec<(Vec<Queued>, &'static str)>,
    pub needs: Vec<Needs>,
    /// A step that could do harm needs no live read. This covers the worlds whose watches never stall.
    pub unconfirmed: Option<&'static str>,
    pub believed: Option<Id>,
    pub workloads: Workloads,
    /// The decision that the status gives as the reason for `workloads`.
    pub verdict: Verdict,
    pub membership: Verdict,
    /// What the status says of a drain.
    pub drain: Verdict,
    /// The status, but for its phase.
    status: Status,
    /// The StatefulSets are not applied.
    held: bool,
    budget: u8,
    awaits_fence: bool,
    mainless: bool,
    main_drains: bool,
    finishing: bool,
    broken_streams: Vec<Id>,
}

pub(super) fn decide(world: &World, scenario: &Scenario) -> Decided {
    let mut seen = world.observe(scenario);
    (scenario.lie)(&mut seen);
    let mut decisions = decide::decide(&seen);
    if let Some(token) = approved_token(world, &seen, &decisions) {
        seen.desired.approved_revision = Some(token);
        decisions = decide::decide(&seen);
    }
    let (workloads, verdict) = decide::progress(&decisions);
    let recorded = |container: &InstanceContainer| Recorded {
        id: DATA.filter(|&id| member_id(id).instance() == container.instance).next().expect("it is an instance"),
        replaced: container.restarts > 0,
    };
    let counts = [seen.coordinators.replicas, seen.data.replicas - u32::from(seen.holds_main())];
    let pods =
        |set| Vec::from_iter(seen.members.iter().filter(|one| one.id.set == set).filter_map(|one| one.pod.as_deref()));
    let mut decided = Decided {
        steps: Vec::new(),
        needs: Vec::new(),
        unconfirmed: None,
        believed: seen.listed_as("leader").map(|leader| id(leader.id)),
        workloads,
        verdict: verdict.clone(),
        membership: decisions.membership.verdict.clone(),
        drain: if decisions.switches() { &decisions.switchover.verdict } else { &decisions.eviction.verdict }.clone(),
        status: Status {
            phase: None,
            main_seen: world.status.main_seen,
            fenced: decide::fenced(&seen, &decisions),
            switchover: decide::switchover_record(&seen, &decisions).map(|it| [&it.from, &it.to].map(recorded)),
            answer: request::answer(&seen, &decisions).map(|it| it.state).filter(|it| *it != RequestState::Waiting),
            upgraded: decide::highest_main(&seen, &decisions) == Some(tag(true)),
        },
        held: decisions.downgrade == Downgrade::Held,
        budget: if seen.rights.label_pods { fit_pods(counts, &SETS.map(pods)) as u8 } else { 0 },
        awaits_fence: seen.fence_may_commit(),
        mainless: seen.mainless_for.is_some(),
        finishing: false,
        main_drains: seen.draining_main().is_some(),
        broken_streams: seen.members.iter().filter(|one| one.streaming == Some(false)).map(|one| id(one.id)).collect(),
    };
    let mut steps = decide::steps(decisions, false);
    if scenario.labels != Labels::MarksAndRoles {
        steps.retain(|step| !matches!(step.action, Action::LabelMain(_) | Action::LabelReplica(_)));
    }
    decided.status.main_seen |= decide::main_seen(&seen, &steps);
    for step in steps {
        decided.needs.push(step.needs());
        decided.finishing |= decided.mainless && step.verdict.decision == "memgraph/switchover";
        let harmless =
            matches!(step.action, Action::Grow(_) | Action::Heartbeat(_) | Action::GiveUp(_) | Action::LabelReplica(_));
        if !step.needs_live_read() && !harmless {
            decided.unconfirmed = Some(step.verdict.rule);
        }
        decided.steps.push((calls::of(&step.action, &seen), step.verdict.rule));
    }
    decided
}

/// A person approves the step that the status names.
fn approved_token(world: &World, seen: &Observation, decisions: &Decisions) -> Option<String> {
    let Some(Approval::Move(main)) = world.approved else { return None };
    let start = format!("{}-", seen.pod_name(member_id(main)));
    let quoted = decisions.switchover.verdict.message.split(' ').find(|word| word.starts_with(&start));
    decisions
        .awaiting_approval
        .iter()
        .map(|it| it.step.as_str())
        .chain(quoted)
        .find(|it| it.starts_with(&start))
        .map(String::from)
}

impl Decided {
    pub(super) fn unmarks(&self) -> bool {
        self.steps.iter().flat_map(|(calls, _)| calls).any(|queued| queued.call == Call::Unmark)
    }
}

impl World {
    /// What the operator's memory keeps of an observation.
    pub(super) fn remember(&mut self, decided: &Decided, scenario: &Scenario) {
        let operator = &mut self.operator;
        (operator.awaits_fence, operator.overdue) = (decided.awaits_fence, operator.overdue && decided.mainless);
        operator.mainless = match (decided.mainless, operator.mainless) {
            (false, _) => Mainless::No,
            (true, Mainless::No) => Mainless::Briefly,
            (true, longer) => longer,
        };
        operator.finishing = decided.finishing;
        operator.patience = match (decided.main_drains, operator.patience) {
            (false, _) => Patience::Unused,
            (true, Patience::Unused) => Patience::Waiting,
            (true, longer) => longer,
        };
        if operator.setback == Setback::Fresh {
            operator.setback = Setback::Heeded;
        }
        // Where clients write, a commit proves the replica as soon as it follows.
        if !scenario.busy || scenario.read_only {
            for &id in &decided.broken_streams {
                if self[id].heard == Heard::Up {
                    self[id].proof = Proof::StreamBroke;
                }
            }
        }
    }

    /// Says whether an object changed.
    pub(super) fn apply(&mut self, decided: &Decided) -> bool {
        let changes = self.needs_apply() && !decided.held;
        if changes {
            for group in [&mut self.data, &mut self.coordinators] {
                (group.applied, group.replicas) = (group.wanted, group.replicas.max(group.declared));
            }
            self.observed = false;
        }
        std::mem::replace(&mut self.budget, decided.budget) != decided.budget || changes
    }

    pub(super) fn store_status(&mut self, decided: &Decided, phase: Phase) {
        self.status = Status { phase: Some(phase), ..decided.status };
    }

    pub(super) fn queue(&mut self, queued: Queued, decided: &Decided) {
        *self.operator.calls.iter_mut().find(|slot| slot.is_none()).expect("a pass makes few calls") = Some(queued);
        self.operator.believed = decided.believed;
        // A failure that the leader has not noticed counts as coming during this restart.
        if self.unseated.is_some_and(|old| queued.call == Call::Delete(old)) {
            self.ghost.unprotected |= DATA.any(|id| self.is_replica(id) && !self[id].answers());
        }
        self.ghost.request_spent |= matches!(queued.call, Call::Demote(_)) && self.moves_on_request();
        self.operator.yielded |= queued.call == Call::Yield;
    }

    pub(super) fn moves_on_request(&self) -> bool {
        self.status.answer == Some(RequestState::Begun)
    }

    pub(super) fn needs_apply(&self) -> bool {
        !(self.data.is_applied() && self.coordinators.is_applied())
    }
}
