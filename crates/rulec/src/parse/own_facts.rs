//! The `facts` that a team declares beside its rows, each with its source.

use std::collections::BTreeMap;

use jiff::civil::Date;

use super::{Fields, Reader};
use crate::codegen::names::pascal;
use crate::limits;
use crate::model::{Fact, FactKind, Item, Spec};
use crate::own::{self, DAYS, Holder, Source};
use crate::yaml::{Entry, Node, Value};

const SOURCES: [&str; 8] = ["label", "annotation", "weekly", "dates", "prometheus", "soak", "restarting", "rollout_of"];
const DAY_MINUTES: u16 = 24 * 60;

impl Reader {
    /// `None` if a fact is faulty, since rows that test it would only give further errors.
    pub(super) fn own_facts(&mut self, spec: &mut Spec, files: &[Fields]) -> Option<()> {
        let before = self.problems.len();
        for declared in files.iter().filter_map(|fields| fields.entry("facts")) {
            if !spec.takes_own_facts {
                let help = "facts of your own are for `runtime/permit`, which says whether a restart may begin";
                return self.shape(declared.span, format!("`{}` takes no facts of your own", spec.id()), help);
            }
            for entry in self.map(&declared.value).unwrap_or_default() {
                spec.words.facts.extend(self.own_fact(entry));
            }
        }
        if spec.words.facts.iter().any(|fact| fact.source.is_some()) {
            let items = spec.words.facts.iter().map(|fact| &fact.item).chain(&spec.words.texts);
            self.distinct("name", items.map(|item| (item.name.clone(), item)));
            if self.problems.len() == before {
                let taken: Vec<_> =
                    spec.outcomes.iter().map(|it| (pascal(&it.item.name) + "Reason", &it.item)).collect();
                self.distinct_types(&spec.words, taken);
            }
        }
        (self.problems.len() == before).then_some(())
    }

    fn own_fact(&mut self, entry: &Entry) -> Option<Fact> {
        let fields = self.fields(&entry.value, &[&SOURCES[..], &["doc"]].concat())?;
        let item = Item { doc: self.doc(&fields), ..self.field_name(entry)? };
        let given: Vec<_> = SOURCES.iter().filter_map(|key| fields.entry(key)).collect();
        let [Entry { key, value: node, .. }] = given[..] else {
            let help = format!("give one of: {}", SOURCES.join(", "));
            return (!fields.had_unknown).then(|| self.shape(entry.span, "a fact has exactly one source", &help))?;
        };
        let source = match &**key {
            "label" | "annotation" => self.mark(node, &**key == "annotation"),
            "weekly" => self.weekly(node),
            "dates" => self.dates(node),
            "prometheus" => self.prometheus(node),
            "soak" => self.duration(node).map(Source::Soak),
            "restarting" => self.restarting(node),
            _ => self.fields(node, &["labels"]).and_then(|fields| {
                self.require(&fields, "labels")?;
                Some(Source::RolloutOf { labels: self.labels(&fields)? })
            }),
        }?;
        let value = |name: &str| Item { name: name.to_owned(), doc: String::new(), span: node.span };
        let values: Vec<_> = source.values().into_iter().map(value).collect();
        if values.len() > limits::VALUES {
            return self.shape(node.span, format!("a fact has at most {} values", limits::VALUES), "");
        }
        self.distinct_variants("value", &values);
        let (kind, source) = (FactKind::Supplied, Some(source));
        Some(Fact { item, kind, values, shared: false, link: None, usually: None, source })
    }

    fn mark(&mut self, node: &Node, is_annotation: bool) -> Option<Source> {
        let fields = self.fields(node, &["of", "key", "values"])?;
        let of = self
            .require(&fields, "of")
            .and_then(|it| self.choose_in("holder", it, ["resource", "pod", "node"].into_iter()));
        let key = self.require(&fields, "key").and_then(|node| self.prose(node));
        let node = self.require(&fields, "values")?;
        let texts = match &node.value {
            Value::Map(entries) => {
                self.each(entries, |reader, it| Some((reader.prose(&it.value)?, reader.name(&it.key, it.span)?.name)))
            }
            _ => {
                let items = self.one_or_more(node)?;
                self.each(items, |reader, item| reader.name_in(item).map(|it| (it.name.clone(), it.name)))
            }
        };
        Some(Source::Mark {
            of: [Holder::Resource, Holder::Pod, Holder::Node][of?],
            is_annotation,
            key: key?,
            texts: texts?,
        })
    }

    fn weekly(&mut self, node: &Node) -> Option<Source> {
        let fields = self.fields(node, &["days", "from", "to", "zone"])?;
        let days = self.require(&fields, "days").and_then(|node| self.one_or_more(node));
        let days = days.and_then(|days| self.each(days, |reader, day| reader.choose_in("day", day, DAYS.into_iter())));
        let [from, to] =
            [("from", 0), ("to", DAY_MINUTES)].map(|(key, end)| fields.get(key).map_or(Some(end), |it| self.clock(it)));
        let (zone, from, to) = (self.zone(&fields)?, from?, to?);
        if from == to {
            return self.shape(node.span, "this window has no length", "for whole days, leave out `from` and `to`");
        }
        let days = days?.into_iter().map(|day| day as i8).collect();
        Some(Source::Weekly { zone, days, from, to: if to < from { to + DAY_MINUTES } else { to } })
    }

    /// Minutes after midnight.
    fn clock(&mut self, node: &Node) -> Option<u16> {
        let (hours, minutes) = self.text(node)?.split_once(':').filter(|(_, minutes)| minutes.len() == 2).unzip();
        let number = |part: Option<&str>| part?.parse::<u8>().ok().map(u16::from);
        let time =
            number(hours).zip(number(minutes).filter(|it| *it < 60)).map(|(hours, minutes)| hours * 60 + minutes);
        let help = "write hours and minutes from `00:00` to `24:00`";
        time.filter(|it| *it <= DAY_MINUTES).or_else(|| self.shape(node.span, "this is not a time of day", help))
    }

    fn zone(&mut self, fields: &Fields) -> Option<String> {
        let node = self.require(fields, "zone")?;
        let name = self.text(node)?;
        let help = "write a name of the tz database, such as `Europe/Berlin` or `UTC`";
        own::zone(name).map(|_| name.to_owned()).or_else(|| self.shape(node.span, "this is not a time zone", help))
    }

    fn dates(&mut self, node: &Node) -> Option<Source> {
        let fields = self.fields(node, &["days", "zone"])?;
        let zone = self.zone(&fields);
        let days = self.require(&fields, "days").and_then(|node| self.one_or_more(node))?;
        let ranges = self.each(days, |reader, node| {
            let text = reader.text(node)?;
            let (first, last) = text.split_once("..").unwrap_or((text, text));
            // The parser would take a time of day as well, and drop it.
            let day = |text: &str| text.trim().parse::<Date>().ok().filter(|day| day.to_string() == text.trim());
            let range = day(first).zip(day(last)).filter(|(first, last)| first <= last);
            let help = "write `2027-12-24`, or `2027-12-24..2028-01-01` with the earlier day first";
            let range = range.map(|(first, last)| (first.to_string(), last.to_string()));
            range.or_else(|| reader.shape(node.span, "this is not a day or a range of days", help))
        });
        Some(Source::Dates { zone: zone?, ranges: ranges? })
    }

    fn prometheus(&mut self, node: &Node) -> Option<Source> {
        let fields = self.fields(node, &["url", "query", "thresholds"])?;
        let url = self.require(&fields, "url").and_then(|node| {
            let url = self.text(node)?.trim_end_matches('/');
            // The tables are no secret, and no resource may choose where a query goes.
            let is_plain = |uri: http::Uri| {
                matches!(uri.scheme_str(), Some("http" | "https")) && !url.contains(['@', '?', '#', '$'])
            };
            let help = "write `http://HOST:PORT` or `https://HOST/PATH`, without a login, a query or a `$`";
            url.parse()
                .is_ok_and(is_plain)
                .then(|| url.to_owned())
                .or_else(|| self.shape(node.span, "this is not a server's address", help))
        });
        let query = self.require(&fields, "query").and_then(|node| self.text(node));
        let node = self.require(&fields, "thresholds")?;
        let entries = self.map(node)?;
        let mut thresholds = self.each(entries, |reader, entry| {
            let least = reader.text(&entry.value)?.parse::<f64>().ok().filter(|it| it.is_finite());
            let least =
                least.or_else(|| reader.shape(entry.value.span, "this is not a number", "for 5%, write `0.05`"));
            Some((reader.name(&entry.key, entry.span)?.name, least?))
        })?;
        thresholds.sort_by(|a, b| a.1.total_cmp(&b.1));
        if thresholds.is_empty() || thresholds.windows(2).any(|pair| pair[0].1 == pair[1].1) {
            return self.shape(node.span, "expected one or more different thresholds", "write `{high: 0.05}`");
        }
        Some(Source::Prometheus { url: url?, query: query?.trim().to_owned(), thresholds })
    }

    fn restarting(&mut self, node: &Node) -> Option<Source> {
        let fields = self.fields(node, &["labels", "limit"])?;
        let (labels, node) = (self.labels(&fields), self.require(&fields, "limit")?);
        let limit = self.text(node)?.parse().ok().filter(|limit| *limit > 0);
        let limit = limit.or_else(|| self.shape(node.span, "this is not a number of clusters", "write 1 or more"));
        Some(Source::Restarting { labels: labels?, limit: limit? })
    }

    fn labels(&mut self, fields: &Fields) -> Option<BTreeMap<String, String>> {
        let entries = fields.get("labels").map_or(Some(&[][..]), |node| self.map(node))?;
        self.each(entries, |reader, it| Some((it.key.to_string(), reader.prose(&it.value)?))).map(BTreeMap::from_iter)
    }
}
