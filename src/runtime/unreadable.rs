//! Reports a stored resource whose spec does not decode. Its workloads stay as they are.

use kube::runtime::events::EventType;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    Database, Error, Pass, Result,
    report::{self, Reporter},
};
use crate::{
    lifecycle::{Changes, Condition, Evidence, Status, WholeStatus},
    objects::decode,
    pass::status::advance,
    text::without_secret_names,
};

/// More than any part of a spec has. Each try decodes the whole resource.
const FIELDS_TRIED: usize = 100;

pub(super) async fn report<D: Database>(pass: &Pass<'_>, reporter: &mut Reporter<D>) -> Result<()> {
    // The cache keeps only the metadata of such a resource.
    let what = || format!("read {}", pass.name);
    let live = pass.resource::<D>().await?.ok_or_else(|| Error::Outdated(what()))?;
    // It may have been corrected since the cache saw it.
    let problem = decoding_problem::<D::Resource>(&json!(live)).ok_or_else(|| Error::Outdated(what()))?;

    let stored = &live.data["status"];
    let previous = decode::<Status>(stored).ok().filter(|status| !status.is_restored(&live.metadata));
    let (mut status, read) = (previous.clone().unwrap_or_default(), report::stored(pass, &live.metadata, None));
    status.set_condition(&Condition::new("Converged", Some(false), "InvalidSpec", &problem), read.generation, read.now);
    let evidence = Evidence { invalid_spec: Some(problem.clone()), ..Evidence::default() };
    let verdicts = advance(&mut status, read, &evidence, Changes::Pending);

    if previous.as_ref() != Some(&status) {
        let mut whole = stored.as_object().cloned().unwrap_or_default();
        whole.remove("decision");
        if let Value::Object(shared) = json!(status) {
            whole.extend(shared);
        }
        let mut whole = Value::Object(whole);
        if let Ok(mut typed) = decode::<D::Status>(&whole) {
            typed.follow_phase();
            whole = json!(typed);
        }
        match reporter.store.write(pass, live.metadata.resource_version.as_deref(), &whole).await {
            // The API server applies nothing to a resource whose types are not the definition's.
            Err(Error::Kubernetes { .. } | Error::Rejected { .. }) => {
                pass.event(EventType::Warning, "InvalidSpec", &problem).await;
                return Ok(());
            }
            stored => stored?,
        }
    }
    reporter.announce(pass, previous.as_ref(), &status, &evidence, &verdicts.each_ref()).await;
    Ok(())
}

/// Names the field that does not decode, if there is one.
fn decoding_problem<T: DeserializeOwned>(object: &Value) -> Option<String> {
    let error = serde_path_to_error::deserialize::<_, T>(object).err()?;
    let (path, why) = (error.path().to_string(), error.inner().to_string());
    // The path ends where a struct is flattened. The next field is the one whose removal helps.
    let pointer = format!("/{}", path.replace('.', "/"));
    let is_cause = |field: &&String| {
        let mut rest = object.clone();
        rest.pointer_mut(&pointer).and_then(|parent| parent.as_object_mut()?.remove(*field));
        serde_path_to_error::deserialize::<_, T>(&rest)
            .err()
            .map(|error| error.inner().to_string())
            .is_none_or(|left| left != why && !left.starts_with("missing field"))
    };
    let fields = object.pointer(&pointer).and_then(Value::as_object);
    let (cause, why) =
        (fields.and_then(|fields| fields.keys().take(FIELDS_TRIED).find(is_cause)), without_secret_names(&why));
    Some(match cause {
        Some(field) => format!("Cannot read {path}.{field}: {why}"),
        None => format!("Cannot read {path}: {why}"),
    })
}
