//! Reads a resource however deeply it is nested. One that the JSON parser refuses would fail the
//! whole list or watch that it is in.

use std::{borrow::Cow, collections::BTreeMap};

use kube::{Resource, api::ObjectMeta};
use serde::{Deserialize, Deserializer, de};
use serde_json::{Value, value::RawValue};

use crate::objects::decode;

/// More than a valid spec has, so what is cut here is refused later. The parser stops at 128.
const LEVELS: usize = 80;

/// A `K` whose deepest parts may have been replaced by null.
#[derive(Clone, Debug)]
pub(crate) struct Shallow<K>(pub K);

impl<'de, K: de::DeserializeOwned> Deserialize<'de> for Shallow<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Box::<RawValue>::deserialize(deserializer)?;
        let whole = serde_json::from_str(text.get());
        whole.or_else(|_| decode(&cut(&text, LEVELS))).map(Self).map_err(de::Error::custom)
    }
}

fn cut(value: &RawValue, levels: usize) -> Value {
    let (text, Some(levels)) = (value.get(), levels.checked_sub(1)) else { return Value::Null };
    match text.as_bytes().first() {
        Some(b'{') => serde_json::from_str::<BTreeMap<String, &RawValue>>(text)
            .map(|fields| fields.into_iter().map(|(key, field)| (key, cut(field, levels))).collect()),
        Some(b'[') => serde_json::from_str::<Vec<&RawValue>>(text)
            .map(|items| items.into_iter().map(|item| cut(item, levels)).collect()),
        _ => serde_json::from_str(text),
    }
    .unwrap_or_default()
}

impl<K: Resource> Resource for Shallow<K> {
    type DynamicType = K::DynamicType;
    type Scope = K::Scope;

    fn kind(kind: &K::DynamicType) -> Cow<'_, str> {
        K::kind(kind)
    }

    fn group(kind: &K::DynamicType) -> Cow<'_, str> {
        K::group(kind)
    }

    fn version(kind: &K::DynamicType) -> Cow<'_, str> {
        K::version(kind)
    }

    fn plural(kind: &K::DynamicType) -> Cow<'_, str> {
        K::plural(kind)
    }

    fn meta(&self) -> &ObjectMeta {
        self.0.meta()
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        self.0.meta_mut()
    }

    fn metadata_api() -> bool {
        K::metadata_api()
    }
}
