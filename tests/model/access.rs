//! External addresses of a Memgraph cluster whose pods need no restart: one coordinator and one data instance.
//!
//! Claimed: no member gets a pod's address while the spec has `externalAccess`; no object is deleted or loses its load
//! balancer while a member is registered under it; and at rest, addresses and objects are those of the spec.
//! Assumed: a pass sees the objects as they are or not at all, and a controller gives each an address in the end.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{
    claim,
    explore::{Broken, Fate, Model, explore},
    extra_faults, report,
};
use crate::{
    memgraph::{
        api::{AccessType, ExternalAddresses, MemgraphCluster, MemgraphClusterStatus},
        decide,
        readings::{
            leader::Answer,
            optional::{self, Listed, Listings, UNWATCHED, WATCHED},
        },
        render::{self, Layout},
        snapshot::{Desired, Group, Instance, InstanceRow, MemberId, Observation},
        step::Action,
    },
    objects::{Kind, Manifest, Meta, Pod},
    rules::memgraph::{
        cluster::{History, Set},
        optional::Obstacle,
    },
};

const MEMBERS: [MemberId; 2] =
    [MemberId { set: Set::Coordinator, ordinal: 0 }, MemberId { set: Set::Data, ordinal: 0 }];
/// Each member's Service has its index. These are the objects of the type Gateway, in the order of their manifests.
const OBJECTS: usize = 5;
const GATEWAY: usize = 2;
const POD: &str = "pod:7687";
const SPECS: [Spec; 3] = [None, Some(AccessType::LoadBalancer), Some(AccessType::Gateway)];

type Spec = Option<AccessType>;

#[derive(Clone, Default, PartialEq, Eq, Hash, Debug)]
struct World {
    spec: Spec,
    /// The type that each was applied for, and whether it has its address.
    objects: [Option<(AccessType, bool)>; OBJECTS],
    registered: [Option<String>; 2],
    status: (Option<ExternalAddresses>, Vec<String>),
    unreadable: Option<Kind>,
    leaderless: bool,
    edits_left: u8,
    faults_left: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Move {
    /// The operator may die once it has stored the status.
    Pass {
        takes_steps: bool,
    },
    Assign(usize),
    Recover,
    Edit(Spec),
    LoseAddress(usize),
    LoseRegistration,
    LoseLeader,
    FailToList(Kind),
}

struct Scenario {
    /// The objects of each type.
    manifests: [Vec<Manifest>; 2],
    /// Changes an observation before the tables see it. Only a control does that.
    lie: fn(&mut Observation),
}

fn cluster(spec: Spec) -> MemgraphCluster {
    let gateway = (spec == Some(AccessType::Gateway)).then(|| json!({ "gatewayClassName": "any" }));
    let access = spec.map(|through| json!({ "type": through, "gateway": gateway }));
    let spec = json!({ "dataInstances": 1, "externalAccess": access });
    serde_json::from_value(json!({ "metadata": { "name": "g", "uid": "g" }, "spec": spec })).unwrap()
}

fn address(through: AccessType, member: usize) -> String {
    match through {
        AccessType::LoadBalancer => format!("host{member}:7687"),
        AccessType::Gateway => format!("host{GATEWAY}:{}", [7687, 9000][member]),
    }
}

impl Scenario {
    fn new(lie: fn(&mut Observation)) -> Self {
        let manifests = [AccessType::LoadBalancer, AccessType::Gateway].map(|through| {
            let cluster = cluster(Some(through));
            let objects = render::optional::objects(&cluster, &Layout::new(&cluster.spec));
            objects.into_iter().filter_map(Manifest::new).collect()
        });
        Self { manifests, lie }
    }

    fn wanted(&self, spec: Spec) -> &[Manifest] {
        spec.map_or(&[], |through| &self.manifests[through as usize])
    }

    fn listed(&self, index: usize, (through, has_address): (AccessType, bool)) -> Listed {
        let manifest = &self.wanted(Some(through))[index];
        let (mut object, host): (Value, _) = (manifest.body(), format!("host{index}"));
        if has_address {
            object["status"] =
                json!({ "loadBalancer": { "ingress": [{ "ip": host }] }, "addresses": [{ "value": host }] });
        }
        let (kind, name, applied) = (manifest.kind, manifest.name.clone(), Some(manifest.digest.clone()));
        Listed {
            meta: Meta { kind, name, applied, owner: Some("g".into()), ..Meta::default() },
            object,
            untouched: true,
        }
    }

    fn observe(&self, world: &World) -> Observation {
        let (mut cluster, wanted) = (cluster(world.spec), self.wanted(world.spec));
        let (external_access, optional_kinds) = world.status.clone();
        cluster.status = Some(MemgraphClusterStatus { external_access, optional_kinds, ..Default::default() });
        let live = world.objects.iter().enumerate().filter_map(|(index, it)| Some(self.listed(index, (*it)?)));
        let live = Vec::from_iter(live);
        let kinds =
            WATCHED.into_iter().chain(UNWATCHED.into_iter().filter(|&it| optional::may_exist(&cluster, wanted, it)));
        let listings = Listings::from_iter(kinds.map(|kind| match world.unreadable == Some(kind) {
            true => (kind, Err((Obstacle::Failure, "it fails".into()))),
            false => (kind, Ok(live.iter().filter(|it| it.meta.kind == kind).cloned().collect())),
        }));

        let pod = Arc::new(Pod { revision: Some("same".into()), ready: true, ..Pod::default() });
        let members = MEMBERS.map(|id| Instance::new(id, Some(pod.clone()), POD.into()));
        let group = Group { declared: 1, replicas: 1, revision: Some("same".into()), ..Group::default() };
        let mut seen = Observation::new("g".into(), [group.clone(), group], members.into(), Desired::default());
        (seen.history, seen.succeeded) = (History::Used, true);
        let rows = MEMBERS.iter().zip(["leader", "main"]).zip(&world.registered).filter_map(|((id, role), address)| {
            let (name, bolt_server) = (id.instance(), address.clone()?);
            Some(InstanceRow { name, bolt_server, role: role.into(), health: "up".into(), ..InstanceRow::default() })
        });
        seen.take_answers(&[(
            MEMBERS[0],
            if world.leaderless { Answer::Follows } else { Answer::Leads(rows.collect()) },
        )]);
        optional::observe(&mut seen, &cluster, wanted, &listings);
        seen.optional.is_current = true;
        (self.lie)(&mut seen);
        seen
    }

    fn take(&self, world: &mut World, action: &Action) -> Result<(), Broken> {
        let (object, applied) = match action {
            Action::Register(it) => return world.register(it.target()),
            Action::Readdress(it) => return world.register(it.target()),
            Action::CreateObject(it) => (it.target(), world.spec),
            Action::UpdateObject(it) => (it.target(), world.spec),
            Action::DeleteObject(it) => (it.target(), None),
            other => return Err(format!("{other:?} is taken for an address")),
        };
        let index = self.manifests[1].iter().position(|it| it.name == object.name).expect("it is one of the cluster's");
        for (member, registered) in world.registered.iter().enumerate() {
            let is_under = |through| *registered == Some(address(through, member));
            let balanced = index == member && applied != Some(AccessType::LoadBalancer);
            let routed = [member, GATEWAY, GATEWAY + 1 + member].contains(&index) && applied.is_none();
            let is_cut = balanced && is_under(AccessType::LoadBalancer) || routed && is_under(AccessType::Gateway);
            claim(!is_cut || world.objects[index].is_none(), "clients are sent to an address that is gone")?;
        }
        world.objects[index] = applied.map(|through| (through, false));
        Ok(())
    }
}

impl World {
    fn register(&mut self, seen: &Instance) -> Result<(), Broken> {
        let registered = &mut self.registered[usize::from(seen.id.set == Set::Data)];
        let was_external = registered.replace(seen.address.clone()).is_some_and(|address| address != POD);
        claim(!(was_external && seen.address == POD && self.spec.is_some()), "clients outside are sent to a pod")
    }
}

impl Model for Scenario {
    type State = World;
    type Move = Move;

    fn start(&self) -> World {
        let registered = [POD; 2].map(|address| Some(address.into()));
        World { registered, edits_left: 3, faults_left: 1 + extra_faults(), ..World::default() }
    }

    fn moves(&self, world: &World) -> Vec<(Move, Fate)> {
        let gets_address = |index, through| index == GATEWAY || index < GATEWAY && through == AccessType::LoadBalancer;
        let with_address = |has: bool| {
            (0..OBJECTS).filter(move |&n| world.objects[n].is_some_and(|it| it.1 == has && gets_address(n, it.0)))
        };
        let bound = with_address(false).map(Move::Assign).chain([Move::Recover, Move::Pass { takes_steps: true }]);
        let faults = [Kind::Service, Kind::Gateway, Kind::TCPRoute].map(Move::FailToList).into_iter();
        let faults =
            faults.chain([Move::LoseLeader, Move::LoseRegistration]).chain(with_address(true).map(Move::LoseAddress));
        let edits = SPECS.into_iter().filter(|spec| *spec != world.spec && world.edits_left > 0).map(Move::Edit);
        let optional = faults.filter(|_| world.faults_left > 0).chain(edits).chain([Move::Pass { takes_steps: false }]);
        bound.map(|step| (step, Fate::Bound)).chain(optional.map(|step| (step, Fate::Optional))).collect()
    }

    fn after(&mut self, world: &World, step: Move) -> Result<World, Broken> {
        let mut next = world.clone();
        match step {
            Move::Pass { takes_steps } => {
                let seen = self.observe(world);
                next.status = (seen.optional.addresses.status.clone(), seen.optional.kinds());
                if takes_steps {
                    let steps = decide::steps(decide::decide(&seen), false);
                    steps.iter().try_for_each(|step| self.take(&mut next, &step.action))?;
                }
            }
            Move::Assign(index) => next.objects[index] = world.objects[index].map(|(through, _)| (through, true)),
            Move::Recover => (next.unreadable, next.leaderless) = (None, false),
            Move::Edit(spec) => (next.spec, next.edits_left) = (spec, world.edits_left - 1),
            Move::LoseAddress(index) => next.objects[index] = world.objects[index].map(|(through, _)| (through, false)),
            Move::LoseRegistration => next.registered[1] = None,
            Move::LoseLeader => next.leaderless = true,
            Move::FailToList(kind) => next.unreadable = Some(kind),
        }
        let is_fault = !matches!(step, Move::Pass { .. } | Move::Assign(_) | Move::Recover | Move::Edit(_));
        next.faults_left -= u8::from(is_fault);
        Ok(next)
    }

    fn at_rest(&mut self, world: &World) -> Result<(), Broken> {
        let wanted = [0, 1].map(|member| Some(world.spec.map_or(POD.into(), |through| address(through, member))));
        claim(world.registered == wanted, "a member rests with a wrong address")?;
        let is_right =
            |n: usize| world.objects[n].map(|it| it.0) == world.spec.filter(|_| n < self.wanted(world.spec).len());
        claim((0..OBJECTS).all(is_right), "the objects are not those of the spec")
    }

    fn tell(&mut self, _: &World, step: Move) -> String {
        format!("{step:?}")
    }

    fn describe(&mut self, world: &World) -> String {
        format!("{world:?}")
    }
}

#[test]
fn clients_outside_keep_an_address_through_every_change_of_access() {
    report(explore(&mut Scenario::new(|_| {})));
}

#[test]
fn pruning_what_is_in_use_cuts_clients_off() {
    let lie = |seen: &mut Observation| seen.optional.objects.iter_mut().for_each(|object| object.in_use = false);
    let story = explore(&mut Scenario::new(lie)).unwrap_err();
    assert!(story.ends_with("an address that is gone"), "{story}");
}

#[test]
fn falling_back_to_pods_in_a_gap_cuts_clients_off() {
    let lie = |seen: &mut Observation| {
        if !seen.optional.addresses.pending.is_empty() {
            seen.members.iter_mut().for_each(|member| member.address = POD.into());
        }
    };
    let story = explore(&mut Scenario::new(lie)).unwrap_err();
    assert!(story.ends_with("sent to a pod"), "{story}");
}
