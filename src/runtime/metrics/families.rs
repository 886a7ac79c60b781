//! The series of each cluster.

use std::{
    fmt::Display,
    rc::Rc,
    sync::{Arc, Mutex},
};

use super::{
    Key,
    figures::{Figures, ROLLOUT_BUCKETS, Workload},
    lock,
    series::{self, Series},
};
use crate::lifecycle::{Phase, Trigger};

const COUNTER: &str = "counter";
const GAUGE: &str = "gauge";
const HISTOGRAM: &str = "histogram";
/// A part of the page holds one family's series of so many clusters.
const CLUSTERS_IN_A_PART: usize = 64;

type Write = fn(&Figures, &mut Series);
/// Clusters, each with the labels that name it.
type Named = Rc<[(String, Arc<Mutex<Figures>>)]>;

struct Family {
    kind: &'static str,
    name: &'static str,
    help: &'static str,
    write: Write,
}

const fn family(kind: &'static str, name: &'static str, help: &'static str, write: Write) -> Family {
    Family { kind, name, help, write }
}

/// The Go Druid operator's names. They follow `<database>_operator_`, and name the cluster by the
/// labels `namespace` and `<database>_instance`.
const COMPATIBLE: &[Family] = &[
    family(COUNTER, "deployment_lifecycle_transitions_total", "Rollouts that entered a phase.", |cluster, out| {
        for (&(phase, trigger), seen) in &cluster.transitions {
            out.add(&labels("phase", phase, trigger), seen.count);
        }
    }),
    // Present from the start, or increase() would miss a cluster's first failure.
    family(COUNTER, "deployment_lifecycle_completions_total", "Rollouts that succeeded or failed.", |cluster, out| {
        for end in Phase::ALL.into_iter().filter(|phase| phase.is_end()) {
            for trigger in Trigger::ALL {
                let count = cluster.transitions.get(&(end, trigger)).map_or(0, |seen| seen.count);
                out.add(&labels("result", end, trigger), count);
            }
        }
    }),
    family(
        HISTOGRAM,
        "deployment_lifecycle_duration_seconds",
        "Time from the start of a rollout to its success or failure.",
        durations,
    ),
    family(
        GAUGE,
        "deployment_lifecycle_in_progress",
        "1 for the trigger of a rollout that is pending or in progress.",
        |cluster, out| {
            for trigger in Trigger::ALL {
                out.flag(&[("trigger", trigger_label(trigger))], !cluster.phase.is_end() && cluster.trigger == trigger);
            }
        },
    ),
    family(GAUGE, "cluster_fully_deployed", "1 if the current rollout has succeeded.", |cluster, out| {
        out.flag(&[], cluster.phase == Phase::Succeeded);
    }),
    family(GAUGE, "cluster_deployment_phase", "1 for the phase of the current rollout.", phases),
    family(GAUGE, "workload_rollout_in_progress", "1 while the workload rolls.", |cluster, out| {
        per_workload(cluster, out, |workload| u8::from(workload.figures.rolling));
    }),
    family(
        GAUGE,
        "workload_rollout_duration_seconds",
        "How long the workload has been rolling; 0 when it is not.",
        |cluster, out| {
            per_workload(cluster, out, |it| it.rolling_since.map_or(0.0, |since| since.elapsed().as_secs_f64()));
        },
    ),
    family(GAUGE, "workload_desired_replicas", "Pods that the workload should have.", |cluster, out| {
        per_workload(cluster, out, |workload| workload.figures.desired);
    }),
    family(GAUGE, "workload_updated_replicas", "Pods on the workload's current template.", |cluster, out| {
        per_workload(cluster, out, |workload| workload.figures.updated);
    }),
    family(GAUGE, "workload_ready_replicas", "Pods of the workload that are ready.", |cluster, out| {
        per_workload(cluster, out, |workload| workload.figures.ready);
    }),
    family(GAUGE, "workload_generation", "The workload's generation.", |cluster, out| {
        per_workload(cluster, out, |workload| workload.figures.generation);
    }),
    family(
        GAUGE,
        "workload_observed_generation",
        "The generation that the workload's controller has seen.",
        |cluster, out| per_workload(cluster, out, |workload| workload.figures.observed_generation),
    ),
    family(
        GAUGE,
        "workload_force_delete_healthcheck_healthy",
        "0 while a pod of the workload has ended, crash-loops or cannot start.",
        |cluster, out| {
            for workload in &cluster.workloads {
                if let Some(stuck) = workload.figures.stuck {
                    out.flag(&workload_labels(workload), !stuck);
                }
            }
        },
    ),
    family(
        COUNTER,
        "workload_force_delete_actions_total",
        "Stuck pods that the operator has deleted.",
        |cluster, out| {
            for workload in &cluster.workloads {
                let [name, node_type, _] = workload_labels(workload);
                for (reason, count) in &workload.force_deletes {
                    out.add(&[name, node_type, ("reason", reason)], count);
                }
            }
        },
    ),
];

/// These follow `rollbook_`, and name the cluster by the labels `database`, `namespace` and `name`,
/// so that one alert covers both databases.
const OWN: &[Family] = &[
    family(GAUGE, "rollout_phase", "1 for the phase of the current rollout.", phases),
    family(
        GAUGE,
        "rollout_verified",
        "1 if the current rollout has succeeded with the expected build on every pod.",
        |cluster, out| out.flag(&[], cluster.verified),
    ),
    family(
        GAUGE,
        "rollout_seconds_since_progress",
        "Time since the rollout last made progress; 0 while it is held and once it has succeeded.",
        |cluster, out| {
            let running = cluster.clock.as_ref().filter(|clock| clock.stopped_at.is_none());
            out.add(&[], running.map_or(0, |clock| clock.idle(jiff::Timestamp::now().as_second())));
        },
    ),
    family(
        GAUGE,
        "gate_held_seconds",
        "How long the cluster has been waiting on a rule; absent when it is not.",
        |cluster, out| {
            for wait in &cluster.waits {
                let labels = [("decision", wait.decision), ("rule", wait.rule), ("reason", wait.reason)];
                out.add(&labels, wait.since.elapsed().as_secs_f64());
            }
        },
    ),
    family(GAUGE, "condition", "A condition of the resource; always 1.", |cluster, out| {
        for [condition, status, reason] in &cluster.conditions {
            out.add(&[("condition", condition), ("status", status), ("reason", reason)], 1);
        }
    }),
];

/// The text of every family, in parts that are made as they are sent. `clusters` is sorted.
pub(super) fn all(clusters: Vec<(Key, Arc<Mutex<Figures>>)>) -> impl Iterator<Item = String> {
    let mut groups: Vec<(&[Family], String, Named)> = Vec::new();
    for clusters in clusters.chunk_by(|(a, _), (b, _)| a.database == b.database) {
        let database = clusters[0].0.database;
        let instance = format!("{database}_instance");
        let name = |key: &Key| series::labels(&[("namespace", &key.namespace), (&instance, &key.name)]);
        let named = clusters.iter().map(|(key, figures)| (name(key), figures.clone()));
        groups.push((COMPATIBLE, format!("{database}_operator"), named.collect()));
    }
    let name =
        |key: &Key| series::labels(&[("database", key.database), ("namespace", &key.namespace), ("name", &key.name)]);
    groups.push((OWN, "rollbook".into(), clusters.into_iter().map(|(key, figures)| (name(&key), figures)).collect()));
    groups.into_iter().flat_map(|(families, prefix, clusters)| {
        families.iter().flat_map(move |family| family.parts(format!("{prefix}_{}", family.name), clusters.clone()))
    })
}

impl Family {
    /// None if it has no series.
    fn parts(&self, name: String, clusters: Named) -> impl Iterator<Item = String> {
        let mut head = Some(format!("# HELP {name} {}\n# TYPE {name} {}\n", self.help, self.kind));
        (0..clusters.len()).step_by(CLUSTERS_IN_A_PART).filter_map(move |first| {
            let mut page = String::new();
            for (cluster, figures) in clusters[first..].iter().take(CLUSTERS_IN_A_PART) {
                (self.write)(&lock(figures), &mut Series { page: &mut page, name: &name, cluster });
            }
            if page.is_empty() {
                return None;
            }
            page.insert_str(0, &head.take().unwrap_or_default());
            Some(page)
        })
    }
}

fn phases(cluster: &Figures, out: &mut Series) {
    for phase in Phase::ALL {
        out.flag(&[("phase", phase_label(phase))], cluster.phase == phase);
    }
}

fn durations(cluster: &Figures, out: &mut Series) {
    for (&(end, trigger), seen) in cluster.transitions.iter().filter(|((phase, _), _)| phase.is_end()) {
        let [result, trigger] = labels("result", end, trigger);
        for (bound, within) in ROLLOUT_BUCKETS.into_iter().zip(seen.within) {
            out.add_part("_bucket", &[result, trigger, ("le", &bound.to_string())], within);
        }
        out.add_part("_bucket", &[result, trigger, ("le", "+Inf")], seen.count);
        out.add_part("_sum", &[result, trigger], seen.seconds);
        out.add_part("_count", &[result, trigger], seen.count);
    }
}

fn per_workload<V: Display>(cluster: &Figures, out: &mut Series, value: fn(&Workload) -> V) {
    for workload in &cluster.workloads {
        out.add(&workload_labels(workload), value(workload));
    }
}

fn workload_labels(Workload { figures, .. }: &Workload) -> [(&str, &str); 3] {
    [("workload", &figures.name), ("node_type", figures.node_type), ("kind", figures.kind)]
}

fn labels(phase_name: &str, phase: Phase, trigger: Trigger) -> [(&str, &str); 2] {
    [(phase_name, phase_label(phase)), ("trigger", trigger_label(trigger))]
}

fn phase_label(phase: Phase) -> &'static str {
    match phase {
        Phase::Pending => "pending",
        Phase::InProgress => "in_progress",
        Phase::Succeeded => "succeeded",
        Phase::Failed => "failed",
    }
}

fn trigger_label(trigger: Trigger) -> &'static str {
    match trigger {
        Trigger::SpecChange => "spec_change",
        Trigger::ImageChange => "image_change",
        Trigger::ManualRollout => "manual_rollout",
    }
}
