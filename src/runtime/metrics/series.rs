//! Writes clusters' series in Prometheus's text format. A large fleet has too many to make an object of each.

use std::fmt::{Display, Write};

pub(super) type Labels<'a> = &'a [(&'a str, &'a str)];

/// The series of one cluster in one family.
pub(super) struct Series<'a> {
    pub page: &'a mut String,
    pub name: &'a str,
    /// The labels that name the cluster, from [`labels`].
    pub cluster: &'a str,
}

impl Series<'_> {
    pub(super) fn add(&mut self, labels: Labels, value: impl Display) {
        self.add_part("", labels, value);
    }

    pub(super) fn flag(&mut self, labels: Labels, is_set: bool) {
        self.add(labels, u8::from(is_set));
    }

    /// For a histogram's `_bucket`, `_sum` and `_count`.
    pub(super) fn add_part(&mut self, suffix: &str, labels: Labels, value: impl Display) {
        self.page.extend([self.name, suffix, "{", self.cluster]);
        for label in labels {
            self.page.push(',');
            write_label(self.page, label);
        }
        // Writing to a String cannot fail.
        let _ = writeln!(self.page, "}} {value}");
    }
}

pub(super) fn labels(all: Labels) -> String {
    let mut text = String::new();
    for label in all {
        text.push_str(if text.is_empty() { "" } else { "," });
        write_label(&mut text, label);
    }
    text
}

fn write_label(page: &mut String, (name, value): &(&str, &str)) {
    page.extend([name, "=\""]);
    match value.bytes().any(|byte| matches!(byte, b'\\' | b'"' | b'\n')) {
        true => page.push_str(&value.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n")),
        false => page.push_str(value),
    }
    page.push('"');
}

#[cfg(test)]
mod tests {
    use prometheus::{GaugeVec, Opts, TextEncoder, core::Collector};

    use super::*;

    #[test]
    fn a_series_is_written_as_the_prometheus_crate_writes_it_whatever_its_labels_hold() {
        let odd = "a\"} 1\nforged{b=\"\\ é";
        let gauges = GaugeVec::new(Opts::new("m", "h"), &["a", "b", "c"]).unwrap();
        gauges.with_label_values(&[odd, "", odd]).set(1.5);
        let mut page = "# HELP m h\n# TYPE m gauge\n".to_owned();
        Series { page: &mut page, name: "m", cluster: &labels(&[("a", odd), ("b", "")]) }.add(&[("c", odd)], 1.5);
        assert_eq!(page, TextEncoder::new().encode_to_string(&gauges.collect()).unwrap());
    }
}
