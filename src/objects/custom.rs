//! Kinds of other projects' CRDs. The operator needs only their names.

use std::borrow::Cow;

use k8s_openapi::NamespaceResourceScope;
use kube::{Resource, api::ObjectMeta};

macro_rules! custom_kind {
    ($kind:ident, $plural:literal, $group:literal) => {
        #[derive(Clone, Debug)]
        pub(crate) struct $kind(ObjectMeta);

        impl Resource for $kind {
            type DynamicType = ();
            type Scope = NamespaceResourceScope;

            fn kind((): &()) -> Cow<'_, str> {
                stringify!($kind).into()
            }

            fn group((): &()) -> Cow<'_, str> {
                $group.into()
            }

            fn version((): &()) -> Cow<'_, str> {
                "v1".into()
            }

            fn plural((): &()) -> Cow<'_, str> {
                $plural.into()
            }

            fn meta(&self) -> &ObjectMeta {
                &self.0
            }

            fn meta_mut(&mut self) -> &mut ObjectMeta {
                &mut self.0
            }
        }
    };
}

custom_kind!(Gateway, "gateways", "gateway.networking.k8s.io");
custom_kind!(TCPRoute, "tcproutes", "gateway.networking.k8s.io");
custom_kind!(ServiceMonitor, "servicemonitors", "monitoring.coreos.com");
