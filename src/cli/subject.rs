//! What the on-call verbs share: the one resource that they are about, the only write of the command line, and the answer.

use std::process::ExitCode;

use kube::{
    Api,
    api::{DynamicObject, ObjectMeta, Patch, PatchParams},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    cluster::{self, Cluster, Live, STALE},
    exit::{Exit, Problem},
    kinds::{Family, Name},
    manifest::owners::MANAGER,
    output::{self, Format, plain},
};
use crate::{
    objects::{PAUSED, is_set},
    runtime::{Error, Shallow, within},
};

/// A rollout writes the status about once a second, and each such write can refuse one of ours.
const ATTEMPTS: usize = 10;

#[derive(clap::Args)]
pub(super) struct Target {
    /// Such as druid/analytics or memgraphcluster/graph
    #[arg(value_name = "KIND/NAME", required = true, num_args = 1..=2)]
    resource: Vec<String>,
    /// The format of the answer
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    #[command(flatten)]
    cluster: cluster::Args,
}

impl Target {
    pub(super) async fn connect(&self) -> Result<Subject, Problem> {
        Ok(Subject { name: Name::parse(&self.resource)?, format: self.output, cluster: self.cluster.connect().await? })
    }

    /// For a verb that only Memgraph has. `lacks` completes the sentence "a Druid …".
    pub(super) async fn connect_to_memgraph(&self, lacks: &str) -> Result<Subject, Problem> {
        let kind = Name::parse(&self.resource)?.kind;
        if kind.family() != Family::Memgraph {
            return Err(Problem::usage(format!("a {} {lacks}", kind.api.kind)));
        }
        self.connect().await
    }
}

pub(super) struct Subject {
    pub cluster: Cluster,
    pub name: Name,
    pub format: Format,
}

/// What a verb does about one state of the resource, and what it then says.
pub(super) struct Answer {
    pub exit: Exit,
    /// A merge patch.
    pub patch: Option<Value>,
    pub message: String,
    /// What happens next, or what a person can do.
    pub next: Vec<String>,
    pub warnings: Vec<String>,
    /// The verb's own fields of the JSON.
    pub details: Value,
}

impl Answer {
    pub(super) fn new(exit: Exit, message: impl Into<String>) -> Self {
        Self { exit, patch: None, message: message.into(), next: Vec::new(), warnings: Vec::new(), details: json!({}) }
    }

    pub(super) fn so_already(message: impl Into<String>) -> Self {
        Self::new(Exit::Succeeded, message)
    }

    pub(super) fn refusal(message: impl Into<String>) -> Self {
        Self::new(Exit::Failed, message)
    }

    pub(super) fn change(patch: Value, message: impl Into<String>) -> Self {
        Self { patch: Some(patch), ..Self::new(Exit::Succeeded, message) }
    }

    /// A change that is right only for the very state that it was decided on.
    pub(super) fn change_of(live: &Live, mut patch: Value, message: impl Into<String>) -> Self {
        patch["metadata"]["resourceVersion"] = live.json["metadata"]["resourceVersion"].clone();
        Self::change(patch, message)
    }

    pub(super) fn then(mut self, next: impl Into<String>) -> Self {
        self.next.push(next.into());
        self
    }

    pub(super) fn with(self, details: Value) -> Self {
        Self { details, ..self }
    }
}

pub(super) fn annotating(annotation: &str, value: Option<&str>) -> Value {
    json!({ "metadata": { "annotations": { annotation: value } } })
}

impl Live {
    fn meta(&self) -> ObjectMeta {
        serde_json::from_value(self.json["metadata"].clone()).unwrap_or_default()
    }

    pub(super) fn annotation(&self, name: &str) -> Option<&str> {
        self.json["metadata"]["annotations"][name].as_str()
    }

    pub(super) fn is_set(&self, switch: &str) -> bool {
        is_set(&self.meta(), switch)
    }

    pub(super) fn is_paused(&self) -> bool {
        self.is_set(PAUSED)
    }

    /// Whether the status describes the present spec.
    pub(super) fn is_observed(&self) -> bool {
        self.status.deployment_lifecycle.as_ref().is_some_and(|rollout| rollout.describes(self.generation, None))
    }

    /// One of the kind's own fields of a status that counts.
    pub(super) fn own_status<T: DeserializeOwned>(&self, field: &str) -> Option<T> {
        self.status.deployment_lifecycle.as_ref()?;
        T::deserialize(&self.json["status"][field]).ok()
    }

    /// Why the operator may not act on the resource, or the status may not be true of it.
    pub(super) fn neglect(&self, name: &Name) -> Option<String> {
        let ask = "Check that an operator runs and watches this namespace.";
        match () {
            () if self.deleting => Some("It is being deleted.".into()),
            () if (name.kind.ignores)(&self.meta()) => Some("An annotation tells the operator to ignore it.".into()),
            () if let Some(why) = self.status.observation_failure(self.generation) => {
                Some(format!("The operator cannot observe it: {why}"))
            }
            () if self.status.deployment_lifecycle.as_ref().is_none_or(|rollout| rollout.rollout == 0) => {
                Some(format!("No rollbook operator has seen it. {ask}"))
            }
            () if !self.is_observed() => {
                Some(format!("The operator has not seen generation {} yet. {ask}", self.generation))
            }
            () => None,
        }
    }
}

/// A command as a person would type it for this resource.
pub(super) fn command(verb: &str, name: &Name, live: &Live) -> String {
    format!("rollbook {verb} {name} -n {}", live.json["metadata"]["namespace"].as_str().unwrap_or_default())
}

impl Subject {
    pub(super) async fn read(&self) -> Result<Live, Problem> {
        let mut follower = self.cluster.follow(&self.cluster.namespace, &self.name);
        follower.read().await?.ok_or_else(|| follower.not_found())
    }

    /// Returns the resource as it is afterwards. If it changes before the patch lands, `decide` is asked again.
    pub(super) async fn change(&self, decide: impl Fn(&Live) -> Answer) -> Result<(Live, Answer), Problem> {
        let (Cluster { client, namespace, .. }, name) = (&self.cluster, &self.name);
        let api: Api<Shallow<DynamicObject>> = Api::namespaced_with(client.clone(), namespace, &name.kind.api);
        // Another operator's CRD would drop a field of ours in silence.
        let params = PatchParams { field_manager: Some(MANAGER.into()), ..PatchParams::default() }.validation_strict();
        for _ in 0..ATTEMPTS {
            let live = self.read().await?;
            let mut answer = decide(&live);
            answer.warnings.extend(live.neglect(name).filter(|why| !answer.message.contains(why)));
            let Some(patch) = &answer.patch else { return Ok((live, answer)) };
            match within(format!("change {name}"), api.patch(&name.name, &params, &Patch::Merge(patch))).await {
                Ok(Shallow(changed)) => return Ok((changed.into(), answer)),
                Err(Error::Outdated(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Err(Problem::cluster(format!("{name} keeps changing, so nothing was done; try again")))
    }

    pub(super) async fn tell(&self, live: &Live, mut answer: Answer) -> anyhow::Result<ExitCode> {
        let (namespace, name) = (&self.cluster.namespace, &self.name);
        if self.cluster.is_stale(namespace, name, live).await == Some(true) {
            answer.warnings.push(format!("{STALE} Check that the operator runs."));
        }
        answer.warnings.iter().for_each(|warning| output::warn(warning));
        let text = match self.format {
            Format::Text => {
                let next: String = answer.next.iter().map(|line| format!("  {}\n", plain(line))).collect();
                format!("{name}: {}\n{next}", plain(&answer.message))
            }
            Format::Json => {
                let mut all = json!({
                    "kind": name.kind.api.kind,
                    "namespace": namespace,
                    "name": name.name,
                    "generation": live.generation,
                    "result": answer.exit,
                    "changed": answer.patch.is_some(),
                    "message": answer.message,
                    "next": answer.next,
                    "warnings": answer.warnings,
                });
                answer.details.as_object().into_iter().flatten().for_each(|(field, it)| all[field] = it.clone());
                output::json(&all)
            }
        };
        output::print(text)?;
        Ok(answer.exit.into())
    }
}

#[cfg(test)]
pub(super) mod fixtures {
    use super::*;

    pub(in crate::cli) fn name(text: &str) -> Name {
        Name::parse(&[text.into()]).unwrap()
    }

    /// A resource whose first rollout has succeeded, with the value at each of these paths replaced.
    pub(in crate::cli) fn live(changes: &[(&[&str], Value)]) -> Live {
        let mut object = json!({
            "metadata": { "name": "g", "namespace": "n", "uid": "u", "generation": 1, "resourceVersion": "7" },
            "status": { "deploymentLifecycle": { "rollout": 1, "observedGeneration": 1, "phase": "Succeeded" } },
        });
        for (path, value) in changes {
            *path.iter().fold(&mut object, |parent, field| &mut parent[field]) = value.clone();
        }
        serde_json::from_value::<DynamicObject>(object).unwrap().into()
    }
}
