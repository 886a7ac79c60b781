//! The `MemgraphDBCluster` resource: the name that Memgraph's own operator has since given the same kind.

use std::{borrow::Cow, sync::Arc};

use k8s_openapi::{
    NamespaceResourceScope, apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
};
use kube::{CustomResourceExt, Resource, api::ObjectMeta, core::ApiResource};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::json;

use super::MemgraphCluster;

const KIND: &str = "MemgraphDBCluster";
const PLURAL: &str = "memgraphdbclusters";
const SHORT_NAMES: &[&str] = &["mgdbc"];

/// Only its name differs, so all that follows the API call works on a [`MemgraphCluster`].
#[derive(Clone, Debug)]
pub struct MemgraphDBCluster(pub Arc<MemgraphCluster>);

impl<'de> Deserialize<'de> for MemgraphDBCluster {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        MemgraphCluster::deserialize(deserializer).map(Arc::new).map(Self)
    }
}

impl Serialize for MemgraphDBCluster {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut resource = json!(*self.0);
        resource["kind"] = KIND.into();
        resource.serialize(serializer)
    }
}

impl Resource for MemgraphDBCluster {
    type DynamicType = ();
    type Scope = NamespaceResourceScope;

    fn kind((): &()) -> Cow<'_, str> {
        KIND.into()
    }

    fn group((): &()) -> Cow<'_, str> {
        MemgraphCluster::group(&())
    }

    fn version((): &()) -> Cow<'_, str> {
        MemgraphCluster::version(&())
    }

    fn plural((): &()) -> Cow<'_, str> {
        PLURAL.into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.0.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut Arc::make_mut(&mut self.0).metadata
    }
}

impl CustomResourceExt for MemgraphDBCluster {
    fn crd() -> CustomResourceDefinition {
        let mut crd = MemgraphCluster::crd();
        crd.metadata.name = Some(Self::crd_name().into());
        let names = &mut crd.spec.names;
        (names.kind, names.plural, names.singular) = (KIND.into(), PLURAL.into(), Some(KIND.to_lowercase()));
        names.short_names = Some(SHORT_NAMES.iter().map(ToString::to_string).collect());
        names.categories = Some(vec!["memgraph".into()]);
        let schemas = crd.spec.versions.iter_mut().filter_map(|it| it.schema.as_mut()?.open_api_v3_schema.as_mut());
        schemas.for_each(|schema| schema.title = schema.title.take().map(|_| KIND.into()));
        crd
    }

    fn crd_name() -> &'static str {
        "memgraphdbclusters.memgraph.com"
    }

    fn api_resource() -> ApiResource {
        ApiResource::erase::<Self>(&())
    }

    fn shortnames() -> &'static [&'static str] {
        SHORT_NAMES
    }
}
