//! The state, and the shipped pass on it. The clock stands still: `age` moves what is recorded into the past.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::{Value, json};

use super::{
    super::{
        explore::Broken,
        pass::{run, shipped},
    },
    properties,
    scenarios::Scenario,
};
use crate::{
    ingestion::{
        FINALIZER,
        api::{IngestionStatus, Kind, Place},
        decide, deletion,
        memory::{Ending, Memory},
        snapshot::{Answer, Obstacle, Setting, Snapshot, State, Work},
        step::Action,
    },
    pass::{Progress, Reply, Request, Step, Summary},
    rules::{Verdict, ingestion::deletion::Outcome, properties::Workloads},
};

const NOW: i64 = 1_000_000;
/// Longer ago than `lands_within`, and not as long as `remembered_for`.
const EARLIER: i64 = NOW - crate::rules::ingestion::parameters::LANDS_WITHIN.as_secs().cast_signed() - 1;
/// Druid refuses this version of the payload.
pub(super) const BAD: u8 = 9;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Spec {
    pub version: u8,
    pub source: u8,
    pub suspend: bool,
    pub rules: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Edit {
    Payload(u8),
    Source,
    Suspend,
    Rules(Option<u8>),
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Luck {
    Good,
    /// The status is stored, and the pass hears that it was not.
    StatusUnanswered,
    Refused,
    Lost,
    Unanswered,
    Late,
    CrashBefore,
    CrashAfter,
    CrashAndLate,
}

impl Luck {
    pub(super) const BAD: [Self; 8] = {
        use Luck::*;
        [StatusUnanswered, Refused, Lost, Unanswered, Late, CrashBefore, CrashAfter, CrashAndLate]
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Life {
    Alive,
    Deleted { long_ago: bool },
    Gone { warned: bool },
}

/// A task or a supervisor in Druid.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Item {
    pub version: u8,
    pub source: u8,
    pub state: State,
    stamp: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Call {
    Submit(String, Item),
    Stop(String),
    Switch(String, State),
    Rules(u8, Option<u8>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct World {
    pub kind: &'static str,
    pub spec: Spec,
    pub life: Life,
    finalizer: bool,
    /// As JSON.
    status: String,
    memory: Memory,
    pub work: BTreeMap<String, Item>,
    /// By datasource.
    pub rules: [Option<u8>; 2],
    pub late: Option<Call>,
    pub is_down: bool,
    pub was_purged: bool,
    /// How many more tasks the spec has asked for than Druid has started.
    pub tasks_due: i8,
    pub faults_left: u8,
    pub edits_left: u8,
}

#[derive(Default)]
pub(super) struct Report {
    pub verdict: Option<Verdict>,
    pub complete: bool,
    pub called: bool,
}

fn source(number: u8) -> String {
    format!("source{number}")
}

fn rules(version: u8) -> Value {
    json!([{ "version": version }])
}

fn number(value: &Value) -> u8 {
    value.as_u64().expect("the model's own number") as u8
}

impl World {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let mut world = Self {
            kind: scenario.kind,
            spec: Spec { rules: scenario.rules, ..Spec::default() },
            life: Life::Alive,
            finalizer: scenario.adopted,
            status: "{}".into(),
            memory: Memory::default(),
            work: BTreeMap::new(),
            rules: [scenario.rules.filter(|_| scenario.adopted), None],
            late: None,
            is_down: false,
            was_purged: false,
            tasks_due: (!scenario.adopted).into(),
            faults_left: scenario.faults,
            edits_left: scenario.edit_budget,
        };
        if scenario.adopted {
            let (id, state) =
                if world.is_task() { ("go".into(), State::Starting) } else { (source(0), State::Reading) };
            world.status =
                json!({ "taskId": id, "currentIngestionSpec.json": world.payload().to_string() }).to_string();
            world.work.insert(id, Item { version: 0, source: 0, state, stamp: None });
        }
        world
    }

    pub(super) fn is_task(&self) -> bool {
        self.kind == "native-batch"
    }

    pub(super) fn is_active(&self, item: &Item) -> bool {
        !self.is_task() || item.state == State::Starting
    }

    fn payload(&self) -> Value {
        let (type_, Spec { version, source: number, .. }) = (if self.is_task() { "index" } else { "kafka" }, self.spec);
        json!({ "type": type_, "version": version, "source": number, "dataSource": source(number) })
    }

    fn stored(&self) -> IngestionStatus {
        serde_json::from_str(&self.status).unwrap()
    }

    pub(super) fn edit(&mut self, edit: Edit) {
        let (before, payload) = (self.clone(), self.payload());
        match edit {
            Edit::Payload(version) => self.spec.version = version,
            Edit::Source => self.spec.source ^= 1,
            Edit::Suspend => self.spec.suspend ^= true,
            Edit::Rules(rules) => self.spec.rules = rules,
            Edit::Delete if self.finalizer => self.life = Life::Deleted { long_ago: false },
            Edit::Delete => self.life = Life::Gone { warned: false },
        }
        self.tasks_due += i8::from(self.is_task() && self.payload() != payload);
        self.edits_left -= u8::from(*self != before);
    }

    pub(super) fn finish(&mut self) {
        let end = if self.is_task() { State::Succeeded } else { State::Reading };
        self.work.values_mut().filter(|item| item.state == State::Starting).for_each(|item| item.state = end);
    }

    /// Druid keeps a task for longer than the operator needs to see that it has landed.
    pub(super) fn purge(&mut self) {
        let id = self.stored().task_id;
        if self.late.is_none() && self.work.get(&id).is_some_and(|item| !self.is_active(item)) {
            (_, self.was_purged) = (self.work.remove(&id), true);
        }
    }

    pub(super) fn age(&mut self) {
        let mut status = self.stored();
        if let Some(at) = status.record.as_mut().and_then(|record| record.called_at.as_mut()) {
            *at = EARLIER;
            self.status = json!(status).to_string();
        }
        self.memory.backdate(EARLIER);
        if let Life::Deleted { long_ago } = &mut self.life {
            *long_ago = true;
        }
    }

    pub(super) fn land(&mut self) -> Result<(), Broken> {
        self.late.take().map_or(Ok(()), |call| self.take(call).map(drop))
    }

    fn take(&mut self, call: Call) -> Result<Ending, Broken> {
        let is_task = self.is_task();
        match call {
            Call::Submit(_, item) if item.version == BAD => return Ok(Ending::Refused("bad".into())),
            Call::Submit(id, _) if is_task && self.work.contains_key(&id) => {}
            Call::Submit(id, item) => {
                properties::may_replace(self.work.get(&id), &item)?;
                self.tasks_due -= i8::from(is_task);
                self.work.insert(id, item);
            }
            Call::Stop(id) if is_task => {
                self.work
                    .get_mut(&id)
                    .into_iter()
                    .filter(|it| it.state == State::Starting)
                    .for_each(|it| it.state = State::Failed);
            }
            Call::Stop(id) => _ = self.work.remove(&id),
            Call::Switch(id, state) => self.work.get_mut(&id).into_iter().for_each(|item| item.state = state),
            Call::Rules(source, version) => {
                self.rules[usize::from(source)] = version;
                return Ok(Ending::Done(version.map(rules)));
            }
        }
        Ok(Ending::Done(None))
    }

    fn send(&mut self, call: Call, luck: Luck) -> Result<Ending, Broken> {
        match luck {
            Luck::Good | Luck::StatusUnanswered => return self.take(call),
            Luck::Refused => return Ok(Ending::NotTaken("status 503".into())),
            Luck::Lost | Luck::CrashBefore => {}
            Luck::Unanswered | Luck::CrashAfter => _ = self.take(call)?,
            // Only a task's second try can be sent while a call is on its way, and the two are alike.
            Luck::Late | Luck::CrashAndLate => _ = self.late.get_or_insert(call),
        }
        Ok(Ending::Unanswered("no answer".into()))
    }

    fn answer<T>(&self, found: Option<T>) -> Answer<T> {
        if self.is_down { Err(Obstacle::Unavailable("down".into())) } else { Ok(found) }
    }

    fn look(&self, place: &Place) -> Answer<Work> {
        let work = |item: &Item| Work { state: item.state, detail: String::new(), stamp: item.stamp.clone() };
        self.answer(self.work.get(&place.id).map(work))
    }

    fn snapshot(&self) -> Snapshot {
        let time = |second| jiff::Timestamp::from_second(second).unwrap().to_string();
        let deleted = match self.life {
            Life::Deleted { long_ago } => Some(time(if long_ago { 0 } else { NOW })),
            _ => None,
        };
        let resource = json!({
            "metadata": {
                "name": "i", "uid": "u", "creationTimestamp": time(NOW), "deletionTimestamp": deleted,
                "finalizers": Vec::from_iter(self.finalizer.then_some(FINALIZER)),
            },
            "spec": {
                "druidCluster": "d",
                "suspend": self.spec.suspend,
                "ingestion": { "type": self.kind, "nativeSpec": self.payload(), "rules": self.spec.rules.map(rules) },
            },
        });
        let mut resource: crate::ingestion::DruidIngestion = serde_json::from_value(resource).unwrap();
        resource.status = Some(self.stored());
        Snapshot::new(Arc::new(resource), 0, NOW)
    }

    pub(super) fn pass(&mut self, scenario: &Scenario, luck: Luck) -> Result<Report, Broken> {
        match self.life {
            Life::Alive => self.reconcile(scenario, luck),
            Life::Deleted { .. } => self.finalize(luck),
            Life::Gone { .. } => Ok(Report::default()),
        }
    }

    fn reconcile(&mut self, scenario: &Scenario, luck: Luck) -> Result<Report, Broken> {
        let mut snapshot = self.snapshot();
        snapshot.work = snapshot.places().into_iter().map(|place| (place.clone(), self.look(&place))).collect();
        for setting in snapshot.settings_to_read() {
            let held = self.rules[usize::from(self.spec.source)].filter(|_| setting == Setting::Rules);
            snapshot.settings.insert(setting, self.answer(held.map(rules)));
        }
        self.memory.recall(&mut snapshot);
        let mut plan = decide::plan(&snapshot);
        plan.status.shared.observed_uid = Some("u".into());
        // The Go operator's account of the last submission decides nothing, and would only multiply the states.
        (plan.status.type_, plan.status.message, plan.status.reason, plan.status.rules) = (None, None, None, None);
        let complete = plan.evidence.workloads == Workloads::Complete && plan.steps.is_empty();
        let mut called = false;
        run(shipped, &mut Progress::new(false), None, |request| {
            Ok(match request {
                Request::Observe(_) => Reply::Planned(Summary {
                    steps: plan.steps.iter().map(Step::needs).collect(),
                    ..Summary::default()
                }),
                Request::StoreStatus(_) => {
                    called = !plan.steps.is_empty();
                    let status = (scenario.spoil)(plan.status.clone());
                    self.status = json!(status).to_string();
                    if luck == Luck::StatusUnanswered { Reply::Failed } else { Reply::Done }
                }
                Request::Take(index) => self.act(&plan.steps[index].action, luck).map(|()| Reply::Done)?,
                _ => Reply::Done,
            })
        })?;
        if called && matches!(luck, Luck::CrashBefore | Luck::CrashAfter | Luck::CrashAndLate) {
            self.memory = Memory::default();
        }
        Ok(Report { verdict: plan.evidence.verdict, complete, called })
    }

    fn act(&mut self, action: &Action, luck: Luck) -> Result<(), Broken> {
        let call = match action {
            Action::Guard(_) => {
                self.finalizer = !matches!(luck, Luck::Refused | Luck::Lost | Luck::CrashBefore);
                return Ok(());
            }
            Action::Submit(_, submission, body) => {
                let state = if body["suspended"] == true { State::Suspended } else { State::Starting };
                let stamp = body["context"]["rollbook.io/submission"].as_str().map(String::from);
                let id = if submission.place.kind == Kind::Task { &body["id"] } else { &body["dataSource"] };
                let item = Item { version: number(&body["version"]), source: number(&body["source"]), state, stamp };
                Call::Submit(id.as_str().ok_or("a task is posted without an id")?.into(), item)
            }
            Action::Stop(_, place) => Call::Stop(place.id.clone()),
            Action::Suspend(_, place) => Call::Switch(place.id.clone(), State::Suspended),
            Action::Resume(_, place) => Call::Switch(place.id.clone(), State::Starting),
            Action::Post(_, _, value) => Call::Rules(self.spec.source, Some(number(&value[0]["version"]))),
            Action::Remove(..) => Call::Rules(self.spec.source, None),
        };
        properties::may_send(self, &call)?;
        let ending = self.send(call, luck)?;
        self.memory.note(action, &ending, NOW);
        Ok(())
    }

    /// As `io/deletion.rs` carries the table out.
    fn finalize(&mut self, luck: Luck) -> Result<Report, Broken> {
        let (snapshot, mut report) = (self.snapshot(), Report::default());
        let (mut waits, mut warned) = (false, false);
        for place in deletion::places(&snapshot) {
            let mut decision = deletion::decide(&snapshot, &place, &self.look(&place), false);
            if let Outcome::Stop(_) = decision.outcome {
                report.called = true;
                let luck = if self.late.is_some() && luck != Luck::Good { Luck::Refused } else { luck };
                let answer = match self.send(Call::Stop(place.id.clone()), luck)? {
                    Ending::Done(_) => Ok(None),
                    _ => Err(Obstacle::Unavailable("not stopped".into())),
                };
                decision = deletion::decide(&snapshot, &place, &answer, false);
            }
            waits |= matches!(decision.outcome, Outcome::Wait);
            warned |= matches!(decision.outcome, Outcome::Abandon);
            report.verdict = Some(decision.verdict);
        }
        if !waits {
            (self.life, self.status, self.memory) = (Life::Gone { warned }, "{}".into(), Memory::default());
        }
        Ok(report)
    }
}
