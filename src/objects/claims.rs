//! The sizes of claims.

use super::children::Claim;
use crate::lifecycle::Condition;

/// How a claim compares with the size that the spec wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Size {
    Sufficient,
    /// The volume is too small, and the claim asks for another size than the wanted one. If it asks for
    /// more, that was a mistake, and Kubernetes lets a request fall while it stays above the capacity.
    TooSmall,
    Growing,
    Infeasible,
    /// Not bound yet, or a quantity cannot be read.
    Unknown,
}

impl Claim {
    pub(crate) fn size(&self, wanted: &str) -> Size {
        let read = |quantity: &Option<String>| quantity.as_deref().and_then(bytes);
        let (true, Some(wanted), Some(requested), Some(capacity)) =
            (self.bound, bytes(wanted), read(&self.requested), read(&self.capacity))
        else {
            return Size::Unknown;
        };
        match (capacity >= wanted, requested == wanted, self.resize_infeasible) {
            (true, _, _) => Size::Sufficient,
            (false, false, _) => Size::TooSmall,
            (false, true, false) => Size::Growing,
            (false, true, true) => Size::Infeasible,
        }
    }

    /// Why the claim goes on asking for more than the wanted size, and what a person can do.
    pub(crate) fn excess(&self, wanted: &str) -> Option<String> {
        let (name, requested) = (&self.meta.name, self.requested.as_deref()?);
        if bytes(requested)? <= bytes(wanted)? {
            return None;
        }
        Some(match self.capacity.as_deref() {
            None => format!(
                "{name} asks for {requested}, which is fixed until it is bound. To start again at {wanted}, \
                 delete any StatefulSet that made it with --cascade=orphan, then the claim and its pod."
            ),
            Some(capacity) if bytes(capacity)? < bytes(wanted)? => return None,
            Some(capacity) if bytes(capacity)? < bytes(requested)? => format!(
                "{name} still asks for {requested}. Kubernetes lowers that only to a size above the volume's \
                 {capacity}, so ask for a little more."
            ),
            Some(capacity) => format!("{name} keeps its {capacity}, since a volume cannot shrink."),
        })
    }
}

/// Names what the spec asks of claims, and they do not get.
pub(crate) fn claims_differ(differences: &[String]) -> Condition {
    const SHOWN: usize = 3;
    let mut message = differences[..differences.len().min(SHOWN)].join(" ");
    if differences.len() > SHOWN {
        message += &format!(" And {} more.", differences.len() - SHOWN);
    }
    match differences {
        [] => Condition::new("ClaimsDiffer", Some(false), "SpecMatches", "No claim is known to refuse the spec."),
        _ => Condition::new("ClaimsDiffer", Some(true), "LiveValuesKept", message),
    }
}

/// The bytes in a Kubernetes quantity.
pub(crate) fn bytes(quantity: &str) -> Option<f64> {
    amount(quantity).map(f64::round)
}

/// The number that a Kubernetes quantity stands for.
pub(crate) fn amount(quantity: &str) -> Option<f64> {
    const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    const DECIMAL: [&str; 6] = ["k", "M", "G", "T", "P", "E"];
    let scaled = |suffixes: [&str; 6], base: f64| {
        suffixes
            .into_iter()
            .zip(1..)
            .find_map(|(suffix, power)| Some((quantity.strip_suffix(suffix)?, base.powi(power))))
    };
    let (number, scale) = scaled(BINARY, 1024.0)
        .or_else(|| scaled(DECIMAL, 1000.0))
        .or_else(|| Some((quantity.strip_suffix('m')?, 0.001)))
        .unwrap_or((quantity, 1.0));
    number.parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| number * scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_falls_only_to_above_the_capacity_and_any_other_excess_is_named() {
        for (requested, capacity, wanted, size, says) in [
            ("10Ti", Some("5Gi"), "10Gi", Size::TooSmall, ""),
            ("10Gi", Some("5Gi"), "10240Mi", Size::Growing, ""),
            ("10Ti", Some("5Gi"), "5Gi", Size::Sufficient, "above the volume's 5Gi"),
            ("10Ti", Some("10Ti"), "10Gi", Size::Sufficient, "cannot shrink"),
            ("500Mi", Some("1Gi"), "500Mi", Size::Sufficient, ""),
            ("10Ti", None, "10Gi", Size::Unknown, "--cascade=orphan"),
            ("1Gi", None, "10Gi", Size::Unknown, ""),
        ] {
            let (requested, capacity) = (Some(requested.into()), capacity.map(String::from));
            let claim = Claim { bound: capacity.is_some(), requested, capacity, ..Claim::default() };
            let excess = claim.excess(wanted).unwrap_or_default();
            assert_eq!(claim.size(wanted), size, "{claim:?}");
            assert!(excess.contains(says) && excess.is_empty() == says.is_empty(), "{claim:?}: {excess}");
        }
    }

    #[test]
    fn spellings_of_one_size_are_equal() {
        assert_eq!(bytes("1.5Gi"), bytes("1536Mi"));
        assert_eq!(bytes("2G"), bytes("2e9"));
        assert_eq!(bytes("1000m"), Some(1.0));
        assert!(bytes("1Gi") > bytes("1G"));
        assert_eq!([bytes("Gi"), bytes("inf"), bytes("10GB")], [None; 3]);
    }
}
