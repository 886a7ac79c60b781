//! Worked examples for the order tables. Each lists members in the order that is meant.

mod memgraph {
    use crate::rules::memgraph::{cluster::*, membership, roll};

    type Change = fn(&mut Member<usize>);

    /// Healthy, outdated replicas, each with one change.
    fn members(changes: &[Change], places: &[(usize, u32)]) -> Vec<Member<usize>> {
        let member = |&(target, ordinal): &(usize, u32)| {
            let mut member = Member {
                target,
                name: String::new(),
                ordinal,
                note: String::new(),
                set: Set::Data,
                wanted: Wanted::Declared,
                pod: Pod::Ready,
                revision: Revision::Outdated,
                age: Age::Older,
                registration: Registration::Registered,
                role: Role::Replica,
                health: Health::Up,
                lag: Lag::CaughtUp,
                node: Node::Open,
                ruled_out: false.into(),
            };
            changes[target](&mut member);
            member
        };
        places.iter().map(member).collect()
    }

    #[test]
    fn the_sweep_takes_what_is_down_first_and_what_leads_last() {
        let changes: &[Change] = &[
            |m| (m.pod, m.set) = (Pod::Unready, Set::Coordinator),
            |m| m.pod = Pod::Unready,
            |m| (m.pod, m.registration) = (Pod::Degraded, Registration::Absent),
            |m| m.pod = Pod::Degraded,
            |m| m.pod = Pod::Terminating,
            |_| {},
            |m| (m.lag, m.age) = (Lag::Behind, Age::Newer),
            |m| m.lag = Lag::Behind,
            |m| m.role = Role::Unknown,
            |m| m.role = Role::Main,
            |m| (m.set, m.role, m.health) = (Set::Coordinator, Role::Follower, Health::Down),
            |m| (m.set, m.role) = (Set::Coordinator, Role::Follower),
            |m| (m.set, m.role) = (Set::Coordinator, Role::Unknown),
            |m| (m.set, m.role) = (Set::Coordinator, Role::Leader),
        ];
        let facts = roll::Facts {
            view: View::Established,
            view_problem: String::new(),
            history: History::Used,
            lag_report: LagReport::Supported,
            login: Login::Accepted,
            read_only: ReadOnly::Unset,
            templates: roll::Templates::Settled,
            membership: roll::Membership::Settled,
            rollout: roll::Rollout::Open,
            paused: false.into(),
            approval: roll::Approval::NotRequired,
            fencing: false.into(),
            main_writes: roll::MainWrites::Unknown,
            downgrade: roll::Downgrade::None,
            releases: String::new(),
            setback: roll::Setback::None,
            setback_cause: String::new(),
            wanted_revision: String::new(),
        };
        super::assert_sorts(changes.len(), |places| {
            roll::ranked(&facts, &members(changes, places)).iter().map(|m| m.target).collect()
        });
    }

    #[test]
    fn members_are_added_before_any_is_retired() {
        use {Registration::*, Wanted::*};
        let changes: &[Change] = &[
            |m| (m.registration, m.set) = (Absent, Set::Coordinator),
            |m| m.registration = Absent,
            |m| (m.registration, m.pod) = (Absent, Pod::Unready),
            |m| m.registration = Misaddressed,
            |m| (m.wanted, m.role, m.registration) = (Retiring, Role::Unknown, Absent),
            |m| (m.wanted, m.health) = (Retiring, Health::Down),
            |m| (m.wanted, m.pod) = (Retiring, Pod::Unready),
            |m| m.wanted = Retiring,
            |m| (m.wanted, m.role) = (Retiring, Role::Main),
            |m| (m.wanted, m.role) = (Retiring, Role::Follower),
            |m| (m.wanted, m.role) = (Retiring, Role::Leader),
            |m| (m.wanted, m.role, m.registration, m.pod) = (Retiring, Role::Unknown, Absent, Pod::Unready),
            |m| m.wanted = Leaving,
            |_| {},
            |m| m.set = Set::Coordinator,
        ];
        let facts = membership::Facts {
            view: View::Established,
            view_problem: String::new(),
            history: History::Used,
            lag_report: LagReport::Supported,
            login: Login::Accepted,
            read_only: ReadOnly::Unset,
            mainless: membership::Mainless::Long,
            yielded: membership::Yielded::No,
            held: membership::Held::No,
            half_added: membership::HalfAdded::None,
            half_added_name: String::new(),
            leftover: membership::Leftover::None,
            leftover_name: String::new(),
        };
        super::assert_sorts(changes.len(), |places| {
            membership::ranked(&facts, &members(changes, places)).iter().map(|m| m.target).collect()
        });
    }
}

mod druid {
    use crate::rules::druid::{
        cluster::Spec,
        roll::{Health::*, NodeType::*, Rollout::*, *},
    };

    fn healthy(node_type: NodeType) -> Member<usize> {
        Member {
            target: 0,
            name: String::new(),
            ordinal: 0,
            note: String::new(),
            node_type,
            template: Template::Outdated,
            image: Image::Different,
            rollout: Idle,
            health: Ready,
        }
    }

    /// Groups that need attention go ahead of the healthy ones, whatever they run.
    fn assert_order(images: Images, moving: Image, node_types: [NodeType; 6]) {
        let last = || healthy(node_types[5]);
        let urgent = [
            Member { template: Template::Differs, ..last() },
            Member { health: Down, ..last() },
            Member { rollout: Moving, health: Failing, ..last() },
            Member { rollout: Moving, image: moving, ..last() },
            Member { health: Failing, ..last() },
        ];
        let groups: Vec<_> = urgent.into_iter().chain(node_types.map(healthy)).collect();
        let member =
            |&(target, ordinal): &(usize, u32)| Member { target, name: ordinal.to_string(), ..groups[target].clone() };
        let facts = Facts {
            spec: Spec::Valid,
            paused: false.into(),
            rolling_deploy: true.into(),
            images,
            extra_config: ExtraConfig::Readable,
            takeover_accepted: false.into(),
            surplus: false.into(),
            inherited: false.into(),
            upkeep: Upkeep::Settled,
            leftovers: false.into(),
            volumes: Volumes::Sufficient,
            dynamic_config: DynamicConfig::Applied,
            problem: String::new(),
            surplus_counts: String::new(),
            kept_objects: String::new(),
            leftover_names: String::new(),
            short_claims: String::new(),
            dynamic_problem: String::new(),
        };
        super::assert_sorts(groups.len(), |places| {
            ranked(&facts, &places.iter().map(member).collect::<Vec<_>>()).iter().map(|m| m.target).collect()
        });
    }

    #[test]
    fn a_new_image_follows_druids_documented_order() {
        assert_order(Images::New, Image::Same, [Historical, MiddleManager, Broker, Router, Overlord, Coordinator]);
    }

    #[test]
    fn a_return_to_the_last_good_image_reverses_it() {
        assert_order(
            Images::LastSuccessful,
            Image::Different,
            [Coordinator, Overlord, Router, Broker, Indexer, Historical],
        );
    }
}

mod druid_pods {
    use crate::rules::druid::turn::{Errand::*, *};

    fn pod(errand: Errand) -> Member<usize> {
        Member {
            target: 0,
            name: String::new(),
            ordinal: 0,
            note: String::new(),
            errand,
            in_line: true.into(),
            gate: Gate::Closed,
            ready: true.into(),
            draining: false.into(),
            follower: false.into(),
            mark: Mark::None,
        }
    }

    /// Whatever is in `between`, a broken or a released pod goes first, and a held or a paused one last.
    fn assert_order(historicals: bool, between: &[Member<usize>]) {
        let first = [
            Member { ready: false.into(), gate: Gate::Open, ..pod(Removal) },
            Member { mark: Mark::Released, ..pod(Eviction) },
        ];
        let last = [Member { gate: Gate::Held, ..pod(Eviction) }, pod(Paused)];
        let pods = [&first, between, &last].concat();
        let member = |&(target, ordinal): &(usize, u32)| Member { target, ordinal, ..pods[target].clone() };
        super::assert_sorts(pods.len(), |places| {
            let members: Vec<_> = places.iter().map(member).collect();
            ranked(&Facts { historicals: historicals.into() }, &members).iter().map(|m| m.target).collect()
        });
    }

    #[test]
    fn a_drain_is_finished_before_an_eviction_and_followers_restart_before_their_leader() {
        let draining = Member { draining: true.into(), ..pod(Removal) };
        let follower = Member { follower: true.into(), ..pod(Restart) };
        assert_order(false, &[draining, pod(Eviction), follower, pod(Restart), pod(Removal)]);
    }

    #[test]
    fn a_node_does_not_wait_for_a_tier_to_empty() {
        let emptying = Member { draining: true.into(), ..pod(Removal) };
        assert_order(true, &[pod(Eviction), emptying, pod(Restart), pod(Removal)]);
    }
}

/// `ranked` gets the members backwards, each as its place in the meant order with an ordinal.
/// The ordinals run both ways, so that neither the input's order nor a tie can pass for a rank.
fn assert_sorts(count: usize, ranked: impl Fn(&[(usize, u32)]) -> Vec<usize>) {
    let ordinals: [fn(u32) -> u32; 2] = [|place| 10 + place, |place| 99 - place];
    for ordinal in ordinals {
        let backwards: Vec<_> = (0..count).rev().map(|place| (place, ordinal(place as u32))).collect();
        assert_eq!(ranked(&backwards), Vec::from_iter(0..count));
    }
}
