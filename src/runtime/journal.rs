//! The decision journal: which of a pass's decisions are new, and the line for each. `docs/journal.md` has the format.

mod writer;

use std::{
    collections::HashSet,
    future::poll_fn,
    hash::{DefaultHasher, Hash, Hasher},
    pin::Pin,
};

use jiff::Timestamp;
use serde::{Serialize, Serializer};
pub(crate) use writer::Journal;

use super::Result;
use crate::rules::{
    DIGEST,
    journal::{self, Decided},
};

/// Changes only when a reader of the present format would misread a line. A new key does not change it.
const VERSION: u32 = 1;

/// The cluster that a line is about.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Subject<'a> {
    pub kind: &'a str,
    pub namespace: &'a str,
    pub cluster: &'a str,
}

/// The decisions of a cluster's last pass, each with a hash of its inputs. They are in the journal already.
#[derive(Default)]
pub(super) struct Written(HashSet<(&'static str, u64)>);

/// Runs a pass, and writes whatever the tables decide in it that they did not decide in the pass before.
pub(super) async fn record<T>(
    journal: Option<&Journal>,
    subject: Subject<'_>,
    written: &mut Written,
    mut pass: Pin<&mut impl Future<Output = Result<T>>>,
) -> Result<T> {
    let Some(journal) = journal else { return pass.await };
    let mut record = Record { journal, subject, written, seen: HashSet::new(), new: Vec::new(), succeeded: false };
    // Passes take turns on one thread, so each listens only while it runs.
    let result = poll_fn(|context| {
        let (polled, heard) = journal::listen(|| pass.as_mut().poll(context));
        record.add(heard);
        polled
    });
    let result = result.await;
    record.succeeded = result.is_ok();
    result
}

/// What one pass has decided. It is written when dropped, so also if the pass is cancelled.
struct Record<'a> {
    journal: &'a Journal,
    subject: Subject<'a>,
    written: &'a mut Written,
    seen: HashSet<(&'static str, u64)>,
    new: Vec<(Timestamp, Decided)>,
    succeeded: bool,
}

impl Record<'_> {
    fn add(&mut self, heard: journal::Heard) {
        if heard.starts_over {
            self.seen.clear();
            self.new.clear();
        }
        for decided in heard.decided {
            let mut hasher = DefaultHasher::new();
            decided.hash(&mut hasher);
            let key = (decided.decision, hasher.finish());
            if self.seen.insert(key) && !self.written.0.contains(&key) {
                self.new.push((Timestamp::now(), decided));
            }
        }
    }
}

impl Drop for Record<'_> {
    fn drop(&mut self) {
        for (time, decided) in &self.new {
            self.journal.write(line(*time, self.subject, decided));
        }
        let earlier = std::mem::replace(&mut self.written.0, std::mem::take(&mut self.seen));
        // A pass that failed has not come to every decision. Those that it missed are no news afterwards.
        if !self.succeeded {
            let asked: HashSet<_> = self.written.0.iter().map(|(decision, _)| *decision).collect();
            self.written.0.extend(earlier.into_iter().filter(|(decision, _)| !asked.contains(decision)));
        }
    }
}

/// A reader looks for the first key, to tell a record from a log line.
#[derive(Serialize)]
struct Line<T> {
    rollbook_journal: u32,
    time: String,
    #[serde(flatten)]
    content: T,
}

fn encode(time: Timestamp, content: impl Serialize) -> String {
    let line = Line { rollbook_journal: VERSION, time: format!("{time:.3}"), content };
    serde_json::to_string(&line).expect("every key is a string") + "\n"
}

#[derive(Serialize)]
struct Decision<'a> {
    #[serde(flatten)]
    subject: Subject<'a>,
    rules: &'a str,
    decision: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    rule: &'a str,
    outcome: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<&'a str>,
    facts: Facts<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    members: Option<Vec<Member<'a>>>,
}

#[derive(Serialize)]
struct Member<'a> {
    name: &'a str,
    ordinal: u32,
    facts: Facts<'a>,
}

struct Facts<'a>(&'a journal::Facts);

impl Serialize for Facts<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

fn line(time: Timestamp, subject: Subject, decided: &Decided) -> String {
    let Decided { decision, rule, outcome, reason, name, next, facts, members } = decided;
    let members = members.as_ref().map(|members| {
        members.iter().map(|(name, ordinal, facts)| Member { name, ordinal: *ordinal, facts: Facts(facts) }).collect()
    });
    let (name, next, reason, facts) = (name.as_deref(), next.as_deref(), *reason, Facts(facts));
    encode(time, Decision { subject, rules: DIGEST, decision, name, rule, outcome, reason, next, facts, members })
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use serde_json::Value;

    use super::*;
    use crate::{
        rules::{
            lifecycle::trigger::{self, Baseline, Images, Token},
            memgraph::service,
        },
        runtime::Error,
    };

    fn ask(name: &str, images: Images) {
        journal::about(name, || {
            trigger::decide(&trigger::Facts { baseline: Baseline::Recorded, images, token: Token::Same })
        });
    }

    async fn pass(journal: &Journal, cluster: &str, written: &mut Written, work: impl Future<Output = Result<()>>) {
        let subject = Subject { kind: "Druid", namespace: "a", cluster };
        drop(record(Some(journal), subject, written, pin!(work)).await);
    }

    /// Two fields of each line that `work` leads to.
    async fn lines(fields: [&str; 2], work: impl AsyncFnOnce(&Journal)) -> Vec<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        let journal = Journal::open(file.path()).unwrap();
        work(&journal).await;
        assert!(journal.flush(std::time::Duration::from_secs(60)));
        let text = std::fs::read_to_string(file.path()).unwrap();
        let lines = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines
            .map(|line| fields.map(|field| line.pointer(field).and_then(Value::as_str).unwrap_or("-")).join(" "))
            .collect()
    }

    #[tokio::test]
    async fn a_decision_is_written_when_it_differs_from_the_pass_before() {
        use Images::{Changed, Same, Unknown};
        let passes: [(&[(&str, Images)], bool); 8] = [
            (&[("a", Same), ("b", Same), ("a", Same)], true),
            (&[("b", Same), ("a", Same)], true),
            // The same row, on other facts.
            (&[("a", Unknown), ("b", Same)], true),
            (&[], false),
            (&[("a", Unknown), ("b", Changed)], false),
            (&[("a", Unknown), ("b", Same)], true),
            (&[], true),
            (&[("b", Same)], true),
        ];
        let written = lines(["/name", "/facts/images"], async |journal| {
            let mut written = Written::default();
            for (asked, succeeds) in passes {
                let work = async {
                    asked.iter().for_each(|(name, images)| ask(name, *images));
                    if succeeds { Ok(()) } else { Err(Error::NotLeader) }
                };
                pass(journal, "c", &mut written, work).await;
            }
        });
        assert_eq!(written.await, ["a same", "b same", "a unknown", "b changed", "b same", "b same"]);
    }

    #[tokio::test]
    async fn passes_that_take_turns_keep_their_own_decisions_without_supposed_or_overtaken_ones() {
        let written = lines(["/cluster", "/name"], async |journal| {
            let work = async |name| {
                ask("cached", Images::Same);
                tokio::task::yield_now().await;
                journal::start_over();
                journal::suppose(|| ask("supposed", Images::Same));
                ask(name, Images::Same);
                tokio::task::yield_now().await;
                ask("later", Images::Same);
                Ok(())
            };
            let (mut one, mut two) = Default::default();
            tokio::join!(biased; pass(journal, "1", &mut one, work("a")), pass(journal, "2", &mut two, work("b")));
            ask("no pass", Images::Same);
        });
        assert_eq!(written.await, ["1 a", "1 later", "2 b", "2 later"]);
    }

    #[tokio::test]
    async fn a_cancelled_pass_is_written_and_no_note_is() {
        let written = lines(["/next", "/members/0/note"], async |journal| {
            let work = async {
                let (role, label) = (service::Role::Main, service::Label::None);
                let member =
                    service::Member { target: (), name: "p".into(), ordinal: 0, note: "hunter2".into(), role, label };
                service::decide(&service::Facts {}, &[member]);
                std::future::pending().await
            };
            assert_eq!(futures::FutureExt::now_or_never(pass(journal, "c", &mut Written::default(), work)), None);
        });
        assert_eq!(written.await, ["p -"]);
    }
}
