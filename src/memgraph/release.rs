//! A Memgraph release, as far as its files and features depend on it.

use std::fmt;

use crate::objects::{tag_version, version};

/// The major and the minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Release(pub u64, pub u64);

impl Release {
    pub(crate) const UPDATE_CONFIG: Self = Self(3, 8);
    pub(crate) const LIVE_LICENCE: Self = Self(3, 9);
    pub(crate) const BOLT_RELOAD: Self = Self(3, 10);
    pub(crate) const METRICS_FORMAT: Self = Self(3, 11);

    /// From a tag or a version that starts with one, such as `3.12.1-relwithdebinfo` or `v3.12`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        Self::of(&tag_version(text)?)
    }

    pub(crate) fn of_image(image: &str) -> Option<Self> {
        Self::of(&version(image)?)
    }

    /// High availability came with 3.0. Any other number is a date, or a team's own.
    fn of(numbers: &[u64]) -> Option<Self> {
        Some(Self(*numbers.first().filter(|major| (3..100).contains(*major))?, *numbers.get(1)?))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.0, self.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_is_read_from_the_tag_and_compared_by_number() {
        for (image, release) in [
            ("memgraph/memgraph:3.12.1", Some(Release(3, 12))),
            ("registry:5000/memgraph:v3.9-malloc@sha256:4.5", Some(Release(3, 9))),
            ("registry:5.1/memgraph", None),
            ("memgraph:latest", None),
            ("ours/graph:1.4.0", None),
            ("memgraph:2026.08.21", None),
        ] {
            assert_eq!(Release::of_image(image), release, "{image}");
        }
        assert!(Release(3, 9) < Release(3, 10));
    }
}
