//! `rollbook plan` for an ingestion. It cannot ask Druid, and takes the status's word for what is there.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::ResourceExt;
use serde_json::{Value, json};

use super::{
    FINALIZER,
    api::{DruidIngestion, Kind, Place},
    decide,
    memory::{Ending, Memory},
    snapshot::{Setting, Snapshot, State, Work},
    step::Action,
    wanted::Wanted,
};
use crate::{
    pass::{
        forecast::{Forecast, Preview, Situation},
        rehearsal::{Hold, Inheritance, Rehearsal},
    },
    rules::Verdict,
};

/// More than the longest way from a spec to its success takes.
const MOST_PASSES: usize = 16;

impl Preview for DruidIngestion {
    const COLUMNS: &'static [&'static str] = &[];

    fn render(&self) -> Result<Vec<Value>, String> {
        Wanted::of(self).map(|_| Vec::new())
    }

    fn forecast(Situation { wanted, live, now, .. }: Situation<Self>) -> Forecast {
        let druid = live.map(|live| Assumed::of(&Snapshot::new(Arc::new(live), 0, now)));
        play(wanted, druid.unwrap_or_default(), 0, now)
    }

    fn rehearse(Inheritance { resource, now, .. }: Inheritance<Self>) -> Option<Rehearsal> {
        let druid = Assumed::of(&Snapshot::new(Arc::new(resource.clone()), i64::MAX, now));
        let object = format!("DruidIngestion {}", resource.name_any());
        let Forecast { evidence, steps, obstacle, mut notes, .. } = play(resource, druid, i64::MAX, now);
        notes.push("rollbook also holds a task that Druid has forgotten, a supervisor that was suspended or terminated by hand, and rules that Druid lacks".into());
        let hold = |verdict: Verdict| Hold {
            object,
            help: verdict.help.unwrap_or_default().into(),
            difference: verdict.message,
            ..Hold::default()
        };
        let holds = obstacle.filter(|_| evidence.invalid_spec.is_none()).map(hold).into_iter().collect();
        Some(Rehearsal { invalid: evidence.invalid_spec, holds, steps, notes })
    }
}

fn play(mut resource: DruidIngestion, mut druid: Assumed, watched_since: i64, now: i64) -> Forecast {
    resource.metadata.creation_timestamp.get_or_insert(Time(jiff::Timestamp::MAX));
    // The status has only a digest of what Druid made of a setting. Here it holds each as it was given.
    for record in resource.status.iter_mut().flat_map(|status| &mut status.record) {
        record.called_at = None;
        for posted in record.rules.iter_mut().chain(&mut record.compaction).filter(|it| !it.held.is_empty()) {
            posted.held.clone_from(&posted.digest);
        }
    }
    let (mut forecast, mut memory) = (Forecast::default(), Memory::default());
    forecast.notes.push("Druid is not asked. It is taken to hold what the status records, and nothing else".into());
    for _ in 0..MOST_PASSES {
        let mut snapshot = Snapshot::new(Arc::new(resource.clone()), watched_since, now);
        snapshot.work =
            snapshot.places().into_iter().map(|it| (it.clone(), Ok(druid.work.get(&it).cloned()))).collect();
        snapshot.settings = Setting::ALL.map(|it| (it, Ok(druid.settings.get(&it).cloned()))).into();
        memory.recall(&mut snapshot);
        let mut plan = decide::plan(&snapshot);
        for step in &plan.steps {
            memory.note(&step.action, &druid.take(&step.action), now);
            match step.action.calls_druid() {
                true => forecast.steps.push((&step.verdict).into()),
                false => resource.metadata.finalizers.get_or_insert_default().push(FINALIZER.into()),
            }
        }
        plan.status.shared.observed_uid.get_or_insert_default();
        resource.status = Some(plan.status);
        forecast.obstacle = plan.evidence.verdict.clone().filter(|it| matches!(it.outcome, "hold" | "fail"));
        forecast.evidence = plan.evidence;
    }
    forecast
}

/// A Druid in which every call works.
#[derive(Default)]
struct Assumed {
    work: BTreeMap<Place, Work>,
    settings: BTreeMap<Setting, Value>,
}

impl Assumed {
    fn of(live: &Snapshot) -> Self {
        let mut assumed = Self::default();
        let conditions = live.resource.status.iter().flat_map(|status| &status.shared.conditions);
        let readiness = conditions.into_iter().find(|it| it.type_ == "Ready").map(|it| it.reason.as_str());
        if let Some(submitted) = &live.record.submitted {
            let state = match (readiness, submitted.place.kind) {
                (Some("Suspended"), _) => State::Suspended,
                (Some("InProgress"), Kind::Task) => State::Starting,
                _ => working(submitted.place.kind),
            };
            let work = Work { state, detail: "under way".into(), stamp: submitted.stamp.clone() };
            assumed.work.insert(submitted.place.clone(), work);
        }
        for setting in Setting::ALL {
            assumed.settings.extend(live.wanted().and_then(|it| it.setting(setting)).map(|it| (setting, it.clone())));
        }
        assumed
    }

    fn take(&mut self, action: &Action) -> Ending {
        let mut set = |place: &Place, state| self.work.get_mut(place).map(|work| work.state = state);
        match action {
            Action::Guard(_) => {}
            Action::Suspend(_, place) => _ = set(place, State::Suspended),
            Action::Resume(_, place) => _ = set(place, State::Reading),
            Action::Stop(_, place) => _ = self.work.remove(place),
            Action::Submit(_, submission, body) => {
                let state =
                    if body["suspended"] == json!(true) { State::Suspended } else { working(submission.place.kind) };
                let work = Work { state, detail: String::new(), stamp: submission.stamp.clone() };
                self.work.insert(submission.place.clone(), work);
            }
            Action::Remove(_, setting) => _ = self.settings.remove(setting),
            Action::Post(_, setting, value) => {
                self.settings.insert(*setting, value.clone());
                return Ending::Done(Some(value.clone()));
            }
        }
        Ending::Done(None)
    }
}

fn working(kind: Kind) -> State {
    if kind == Kind::Task { State::Succeeded } else { State::Reading }
}
