//! A person's request to move the MAIN: the annotation that makes it, and the status that answers it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    api::{RequestState, SwitchoverRequest},
    decide::Decisions,
    snapshot::{Instance, Observation},
};
use crate::{
    rules::memgraph::{
        cluster::View,
        request::{self, Asked, Main, Outcome, Record},
        switchover,
    },
    text::{clip, digest},
};

pub(crate) const SWITCHOVER: &str = "rollbook.io/switchover";

const POD_NAME_BYTES: usize = 253;

/// The annotation's value, as JSON. Instances go by their pods' names.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Order {
    pub from: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// In RFC 3339. It also tells one request from the next.
    pub until: String,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    pub id: String,
    pub order: Order,
    pub expired: bool,
}

impl Request {
    /// One that cannot be read has expired.
    pub(crate) fn read(annotation: &str, now: Timestamp) -> Self {
        let order: Order = serde_json::from_str(annotation).unwrap_or_default();
        let expired = order.from.is_empty() || !order.until.parse().is_ok_and(|until: Timestamp| now < until);
        Self { id: digest(annotation), order, expired }
    }
}

impl Observation {
    /// The pod that was the MAIN when the request in question was made.
    fn requested_from(&self) -> Option<&str> {
        let begun = self.answer.as_ref().filter(|answer| answer.state == RequestState::Begun);
        begun.map(|answer| answer.from.as_str()).or(self.request.as_ref().map(|request| request.order.from.as_str()))
    }

    pub(crate) fn request_stands(&self) -> Outcome {
        let main = self.listed_as("main").filter(|_| self.view == View::Established);
        request::decide(&request::Facts {
            asked: self
                .request
                .as_ref()
                .map_or(Asked::None, |it| if it.expired { Asked::Expired } else { Asked::Current }),
            record: match (&self.answer, &self.request) {
                (Some(answer), _) if answer.state == RequestState::Begun => Record::Begun,
                (Some(answer), Some(request)) if answer.id == request.id && answer.state.is_end() => Record::Ended,
                _ => Record::None,
            },
            main: match main.zip(self.requested_from().filter(|from| !from.is_empty())) {
                Some((main, from)) if self.pod_name(main.id) == from => Main::Same,
                Some(_) => Main::Other,
                None if self.outside_main && self.view == View::Established => Main::Other,
                None => Main::Unknown,
            },
        })
    }

    pub(crate) fn open_request(&self) -> Option<&Order> {
        self.request.as_ref().filter(|_| matches!(self.request_stands(), Outcome::Open)).map(|request| &request.order)
    }

    /// The MAIN, if a person wants it moved.
    pub(crate) fn requested_main(&self) -> Option<&Instance> {
        self.open_request().and_then(|_| self.listed_as("main")).filter(|main| main.serves())
    }

    pub(crate) fn is_ruled_out(&self, seen: &Instance) -> bool {
        self.open_request().and_then(|order| order.to.as_ref()).is_some_and(|to| *to != self.pod_name(seen.id))
    }
}

impl Decisions {
    /// Whether the switchover has come to its outcome for a request, rather than for a roll, a scale-down or a drain.
    pub(crate) fn serves_request(&self) -> bool {
        self.switches() && self.switchover.verdict.facts.iter().any(|(fact, _)| *fact == "request")
    }
}

/// The answer that the status has to record. It says `Begun` before the demotion is sent, which spends the request.
pub(crate) fn answer(seen: &Observation, decisions: &Decisions) -> Option<SwitchoverRequest> {
    let (verdict, recorded) = (&decisions.switchover.verdict, seen.answer.as_ref());
    let from = clip(seen.requested_from().unwrap_or_default(), POD_NAME_BYTES);
    let id = match recorded {
        Some(begun) if begun.state == RequestState::Begun => Some(&begun.id),
        _ => seen.request.as_ref().map(|request| &request.id),
    };
    let earlier = recorded.filter(|recorded| Some(&recorded.id) == id);
    let main = seen.listed_as("main").map(|main| seen.pod_name(main.id));
    let demotes = matches!(decisions.switchover.outcome, switchover::Outcome::Demote(_)) && decisions.serves_request();
    let (state, message) = match seen.request_stands() {
        Outcome::None => return recorded.filter(|recorded| recorded.state.is_end()).cloned(),
        Outcome::Open if demotes => (RequestState::Begun, verdict.message.clone()),
        Outcome::Open if decisions.switches() => (RequestState::Waiting, verdict.message.clone()),
        Outcome::Open if seen.requested_main().is_none() => (RequestState::Waiting, "No MAIN is known to serve".into()),
        Outcome::Open => (RequestState::Waiting, format!("A roll goes first: {}", decisions.roll.verdict.message)),
        Outcome::Begun => (RequestState::Begun, verdict.message.clone()),
        Outcome::Moved => {
            let main = main.as_deref().unwrap_or("an instance that was registered by hand");
            (RequestState::Moved, format!("The MAIN is now {main}, in place of {from}"))
        }
        Outcome::Undone => {
            let last = earlier.map_or("", |earlier| &earlier.message);
            (RequestState::Undone, format!("{from} is still the MAIN. The last step was: {last}"))
        }
        Outcome::Lapsed if from.is_empty() => (
            RequestState::Lapsed,
            format!("The annotation {SWITCHOVER} cannot be read; let rollbook switchover write it"),
        ),
        Outcome::Lapsed => {
            let last = earlier.map_or("The operator saw the request only after its time", |earlier| &earlier.message);
            (RequestState::Lapsed, last.into())
        }
    };
    let to = main.filter(|_| state == RequestState::Moved);
    Some(SwitchoverRequest { id: id?.clone(), from: from.into(), to, state, message })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_current_only_if_it_can_be_read_and_its_time_has_not_passed() {
        let is_current = |text| !Request::read(text, "2030-01-01T00:00:00Z".parse().unwrap()).expired;
        assert!(is_current(r#"{"from":"g-data-0","until":"2030-01-01T00:00:01Z"}"#));
        for text in [
            r#"{"from":"g-data-0","until":"2030-01-01T00:00:00Z"}"#,
            r#"{"from":"g-data-0","until":"soon"}"#,
            r#"{"from":"g-data-0","too":"g-data-1","until":"2031-01-01T00:00:00Z"}"#,
            r#"{"from":"","until":"2031-01-01T00:00:00Z"}"#,
            r#"{"from":"g-data-0"}"#,
            "true",
        ] {
            assert!(!is_current(text), "{text}");
        }
    }
}
