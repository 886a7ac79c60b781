//! What a takeover from a Go operator would do, worked out from the objects as they stand.

use serde::Serialize;
use serde_json::Value;

use super::forecast::{Files, Foreseen};
use crate::objects::{Children, Kind};

/// A cluster as the Go operator has left it.
pub(crate) struct Inheritance<R> {
    /// With the defaults of this operator's CRD.
    pub resource: R,
    pub children: Children,
    pub objects: Objects,
    /// Or which ConfigMap is missing.
    pub files: Result<Files, String>,
    /// Unix seconds.
    pub now: i64,
}

/// Each of the children, whole.
#[derive(Default)]
pub(crate) struct Objects(pub Vec<(Kind, Value)>);

impl Objects {
    pub(crate) fn get(&self, kind: Kind, name: &str) -> Option<&Value> {
        self.0.iter().find(|(of, object)| *of == kind && object["metadata"]["name"] == name).map(|(_, object)| object)
    }
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Rehearsal {
    /// Why the operator would refuse the spec, and leave the cluster as it is.
    pub invalid: Option<String>,
    pub holds: Vec<Hold>,
    /// What would happen without anybody's consent, apart from the adoption itself.
    pub steps: Vec<Foreseen>,
    pub notes: Vec<String>,
}

/// Something that the operator would leave as it is until a person acts.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Hold {
    /// Such as `StatefulSet druid-a-brokers`.
    pub object: String,
    pub difference: String,
    /// How to go on.
    pub help: String,
    /// The pods that `rollbook.io/accept-takeover` would restart.
    pub restarts_if_accepted: Vec<String>,
}
