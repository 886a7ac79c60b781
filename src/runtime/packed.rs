//! A resource as the cache keeps it: as text, which takes less memory than its decoded form.

use std::{borrow::Cow, collections::BTreeMap, fmt, marker::PhantomData};

use k8s_openapi::NamespaceResourceScope;
use kube::{
    Resource,
    api::ObjectMeta,
    core::{DeserializeGuard, error_boundary::InvalidObject},
};
use serde::{Deserialize, Deserializer, de};
use serde_json::value::{RawValue, to_raw_value};

use super::{Database, Shallow};
use crate::{
    objects::LAST_APPLIED,
    pass::permit::{self, Peer},
};

/// A resource, or the metadata of one that does not decode.
pub(super) type Guarded<D> = DeserializeGuard<<D as Database>::Resource>;

pub(super) struct Packed<D> {
    /// Only what identifies it.
    meta: ObjectMeta,
    json: Box<str>,
    /// It asks to be left alone.
    pub ignored: bool,
    /// The namespace and name of each ConfigMap that its spec reads.
    pub config_maps: Vec<(String, String)>,
    /// What a team's rule may ask about it, if one does.
    pub peer: Option<Box<Peer>>,
    database: PhantomData<D>,
}

impl<D: Database> Packed<D> {
    /// The guard's own decoder would first make two copies of the resource.
    pub(super) fn unpack(&self) -> Guarded<D> {
        #[derive(Deserialize)]
        struct Head {
            metadata: ObjectMeta,
        }
        let invalid = |error: serde_json::Error| InvalidObject {
            error: error.to_string(),
            metadata: serde_json::from_str(&self.json).map_or_else(|_| self.meta.clone(), |head: Head| head.metadata),
        };
        DeserializeGuard(serde_json::from_str(&self.json).map(|Shallow(resource)| resource).map_err(invalid))
    }

    fn pack(text: &RawValue) -> serde_json::Result<Self> {
        let mut fields: BTreeMap<String, &RawValue> = serde_json::from_str(text.get())?;
        // `managedFields` are nested as deeply as the spec.
        let Shallow::<ObjectMeta>(mut meta) = serde_json::from_str(fields.get("metadata").map_or("{}", |it| it.get()))?;
        // Each is about as large as the spec.
        meta.managed_fields = None;
        meta.annotations.as_mut().and_then(|all| all.remove(LAST_APPLIED));
        let slim = to_raw_value(&meta)?;
        fields.insert("metadata".into(), &slim);
        let json = serde_json::to_string(&fields)?.as_str().into();

        let ignored = D::ignores(&meta);
        let ObjectMeta { name, namespace, uid, resource_version, .. } = meta;
        let meta = ObjectMeta { name, namespace, uid, resource_version, ..ObjectMeta::default() };
        let mut packed = Self { meta, json, ignored, config_maps: Vec::new(), peer: None, database: PhantomData };
        if D::CONFIG_MAPS.is_some() || permit::needs_peers() {
            let resource = packed.unpack();
            packed.config_maps = D::CONFIG_MAPS.zip(resource.0.as_ref().ok()).map_or(Vec::new(), |(of, it)| of(it));
            packed.peer = permit::needs_peers().then(|| Box::new(peer::<D>(&resource)));
        }
        Ok(packed)
    }
}

fn peer<D: Database>(resource: &Guarded<D>) -> Peer {
    match &resource.0 {
        Ok(read) => Peer::of(read.meta(), D::status(read).map(AsRef::as_ref).filter(|it| !it.is_restored(read.meta()))),
        Err(_) => Peer { restarting: None, ..Peer::of(resource.meta(), None) },
    }
}

impl<'de, D: Database> Deserialize<'de> for Packed<D> {
    fn deserialize<T: Deserializer<'de>>(deserializer: T) -> Result<Self, T::Error> {
        Self::pack(&Box::<RawValue>::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

impl<D> Clone for Packed<D> {
    fn clone(&self) -> Self {
        let (meta, json, config_maps) = (self.meta.clone(), self.json.clone(), self.config_maps.clone());
        Self { meta, json, ignored: self.ignored, config_maps, peer: self.peer.clone(), database: PhantomData }
    }
}

/// A spec may hold a password.
impl<D> fmt::Debug for Packed<D> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.meta.fmt(f)
    }
}

impl<D: Database> Resource for Packed<D> {
    type DynamicType = ();
    type Scope = NamespaceResourceScope;

    fn kind(_: &()) -> Cow<'_, str> {
        D::Resource::kind(&())
    }

    fn group(_: &()) -> Cow<'_, str> {
        D::Resource::group(&())
    }

    fn version(_: &()) -> Cow<'_, str> {
        D::Resource::version(&())
    }

    fn plural(_: &()) -> Cow<'_, str> {
        D::Resource::plural(&())
    }

    fn meta(&self) -> &ObjectMeta {
        &self.meta
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.meta
    }
}
