//! Who has written which fields of an object, and how the operator takes them over.
//!
//! Server-side apply removes only fields that the applier alone owns. So what an earlier operator
//! wrote, or a person added, has to become the operator's before an apply can remove it.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{FieldsV1, ManagedFieldsEntry, ObjectMeta};
use serde_json::{Value, json};

use super::{APPLIED, MANAGER, RECORD};

/// The Go Druid operator rewrites an object, whole, unless this annotation has the value that it expects.
pub(crate) const GO_DRUID_HASH: &str = "druidOpResourceHash";
const GO_DRUID_HASH_FIELD: &[&str] = &["f:metadata", "f:annotations", "f:druidOpResourceHash"];
/// The Go Memgraph operator's name as a field manager.
pub(crate) const GO_MEMGRAPH: &str = "memgraph-operator";
/// Owns what this operator once wrote into a pod template that it has since adopted as it is.
const KEEPER: &str = "rollbook-kept";

/// What a pod runs. Labels, annotations and counts are left to whoever else sets them.
const CONTENT: [&[&str]; 3] = [&["f:data"], &["f:binaryData"], &["f:spec", "f:template", "f:spec"]];

pub(crate) fn owns(entry: &ManagedFieldsEntry, path: &[&str]) -> bool {
    entry.fields_v1.as_ref().and_then(|fields| path.iter().try_fold(&fields.0, |at, key| at.get(key))).is_some()
}

pub(crate) fn second(entry: &ManagedFieldsEntry) -> Option<i64> {
    Some(entry.time.as_ref()?.0.as_second())
}

fn is_ours(entry: &ManagedFieldsEntry) -> bool {
    entry.manager.as_deref() == Some(MANAGER) && entry.operation.as_deref() == Some("Apply")
}

fn is_go_memgraph(entry: &ManagedFieldsEntry) -> bool {
    entry.manager.as_deref() == Some(GO_MEMGRAPH)
}

/// People and other controllers edit an object, but only its operator writes these.
fn is_earlier_operator(entry: &ManagedFieldsEntry) -> bool {
    let marks: [&[&str]; 2] = [&["f:metadata", "f:ownerReferences"], GO_DRUID_HASH_FIELD];
    entry.manager.as_deref() == Some(GO_MEMGRAPH)
        || entry.operation.as_deref() == Some("Update") && marks.iter().any(|mark| owns(entry, mark))
}

/// Whoever created the object, such as a backup tool, owns all of it without having changed any.
fn is_hand_edit(entry: &ManagedFieldsEntry) -> bool {
    let created = entry.operation.as_deref() == Some("Update")
        && (owns(entry, &["f:data", "."]) || owns(entry, &["f:spec", "f:selector"]));
    entry.manager.as_deref() != Some(MANAGER) && !created && CONTENT.iter().any(|path| owns(entry, path))
}

pub(super) fn ours(meta: &ObjectMeta) -> Option<&ManagedFieldsEntry> {
    meta.managed_fields.iter().flatten().find(|entry| is_ours(entry))
}

/// When a Go operator last wrote the object, if its mark is still there. An object from a backup may not say when.
pub(super) fn go_operator_write(meta: &ObjectMeta) -> Option<i64> {
    let has = |key| meta.annotations.as_ref().is_some_and(|all| all.contains_key(key));
    let written = |by: fn(&ManagedFieldsEntry) -> bool| {
        meta.managed_fields.iter().flatten().filter(|entry| by(entry)).filter_map(second).max()
    };
    if has(GO_DRUID_HASH) && !has(APPLIED) && !has(RECORD) {
        return written(|entry| owns(entry, GO_DRUID_HASH_FIELD)).or(Some(0));
    }
    written(is_go_memgraph)
}

pub(super) fn hand_edits(meta: &ObjectMeta) -> impl Iterator<Item = &ManagedFieldsEntry> {
    meta.managed_fields.iter().flatten().filter(|entry| is_hand_edit(entry))
}

/// The entries with an earlier operator's fields, or those of hand edits, moved into the operator's
/// own. `None` if there is nothing to move.
pub(crate) fn taken_over(meta: &ObjectMeta, earlier: bool, edits: bool) -> Option<Vec<ManagedFieldsEntry>> {
    let inherited =
        |entry: &ManagedFieldsEntry| earlier && is_earlier_operator(entry) || edits && is_go_memgraph(entry);
    let entries = meta.managed_fields.as_ref()?;
    let first = entries.iter().find(|entry| inherited(entry) || edits && is_hand_edit(entry))?;
    let (mut heir, mut fields, mut kept) = (ours(meta).unwrap_or(first).clone(), json!({}), Vec::new());
    for mut entry in entries.iter().cloned() {
        let (whole, edit) = (is_ours(&entry) || inherited(&entry), edits && is_hand_edit(&entry));
        let owned = &mut entry.fields_v1.get_or_insert_default().0;
        if whole {
            unite(&mut fields, owned);
            continue;
        }
        for path in CONTENT.iter().filter(|_| edit) {
            unite(&mut fields, &cut(owned, path));
        }
        kept.push(entry);
    }
    (heir.manager, heir.operation, heir.fields_v1) =
        (Some(MANAGER.into()), Some("Apply".into()), Some(FieldsV1(fields)));
    kept.push(heir);
    Some(kept)
}

/// The entries with the Go Memgraph operator's fields, and a ConfigMap's files, moved into the operator's own. It gets
/// nothing of a pod template, so that an apply without one leaves that as it is.
pub(crate) fn all_but_the_template(meta: &ObjectMeta) -> Vec<ManagedFieldsEntry> {
    let mut entries = meta.managed_fields.clone().unwrap_or_default();
    let Some(first) = entries.first().cloned() else { return entries };
    let (mut own, mut kept) = (json!({}), json!({}));
    for entry in &mut entries {
        let (go, ours) = (is_go_memgraph(entry), is_ours(entry) || entry.manager.as_deref() == Some(KEEPER));
        let owned = &mut entry.fields_v1.get_or_insert_default().0;
        if go || ours {
            let template = cut(owned, &["f:spec", "f:template"]);
            unite(&mut own, &std::mem::replace(owned, json!({})));
            unite(if go { owned } else { &mut kept }, &template);
        }
        for files in &CONTENT[..2] {
            unite(&mut own, &cut(owned, files));
        }
    }
    entries.extend([(MANAGER, own), (KEEPER, kept)].map(|(manager, fields)| ManagedFieldsEntry {
        manager: Some(manager.into()),
        operation: Some("Apply".into()),
        subresource: None,
        fields_v1: Some(FieldsV1(fields)),
        ..first.clone()
    }));
    entries.retain(|entry| entry.fields_v1.as_ref().is_some_and(|fields| fields.0 != json!({})));
    entries
}

/// Takes the fields at a path out of a set, and returns them as a set of their own.
fn cut(fields: &mut Value, path: &[&str]) -> Value {
    let (Some((key, rest)), Some(map)) = (path.split_first(), fields.as_object_mut()) else {
        return std::mem::replace(fields, json!({}));
    };
    let Some(below) = map.get_mut(*key) else { return Value::Null };
    let taken = cut(below, rest);
    if taken.is_null() {
        return taken;
    }
    // An empty set would stand for the field itself.
    map.retain(|name, left| name != key || *left != json!({}));
    json!({ *key: taken })
}

fn unite(fields: &mut Value, more: &Value) {
    if let (Some(fields), Some(more)) = (fields.as_object_mut(), more.as_object()) {
        for (key, below) in more {
            unite(fields.entry(key).or_insert_with(|| json!({})), below);
        }
    }
}
