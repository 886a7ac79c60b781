//! The sizes of claims.

use super::children::Claim;

/// How a claim compares with the size that the spec wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Size {
    Sufficient,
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
        match (capacity >= wanted, requested >= wanted, self.resize_infeasible) {
            (true, _, _) => Size::Sufficient,
            (false, false, _) => Size::TooSmall,
            (false, true, false) => Size::Growing,
            (false, true, true) => Size::Infeasible,
        }
    }
}

/// The bytes in a Kubernetes quantity.
pub(crate) fn bytes(quantity: &str) -> Option<f64> {
    amount(quantity).map(f64::round)
}

pub(super) fn amount(quantity: &str) -> Option<f64> {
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
    use super::bytes;

    #[test]
    fn spellings_of_one_size_are_equal() {
        assert_eq!(bytes("1.5Gi"), bytes("1536Mi"));
        assert_eq!(bytes("2G"), bytes("2e9"));
        assert_eq!(bytes("1000m"), Some(1.0));
        assert!(bytes("1Gi") > bytes("1G"));
        assert_eq!([bytes("Gi"), bytes("inf"), bytes("10GB")], [None; 3]);
    }
}
