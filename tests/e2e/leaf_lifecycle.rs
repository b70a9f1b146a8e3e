//! One suite for the lifecycle that all leaf kinds share, run against each of them.

use serde_json::{Value, json};
use stackit_machine_dev::harness::*;

const NAME: &str = "subject";

macro_rules! suite {
    ($($module:ident: $kind:literal),*) => {$(
        mod $module {
            suite!(@tests $kind:
                is_created_left_in_peace_and_deleted,
                labels_follow_the_spec_and_spare_those_of_others,
                a_vanished_resource_is_made_again_unless_it_held_data,
                an_existing_resource_is_only_observed,
                an_imported_resource_is_managed_and_deleted,
                a_retained_resource_is_found_again,
                a_lost_reply_with_lagging_lists_makes_one_resource,
                a_kill_during_the_create_makes_one_resource,
                a_pause_stops_writes_and_blocks_deletion
            );
        }
    )*};
    (@tests $kind:literal: $($test:ident),*) => {$(
        #[tokio::test]
        async fn $test() {
            let leaf = super::Leaf::new($kind).await;
            super::$test(&leaf).await;
            leaf.world.finish().await;
        }
    )*};
}

suite!(
    network: "Network",
    volume: "Volume",
    image: "Image",
    network_interface: "NetworkInterface",
    server: "Server",
    security_group: "SecurityGroup",
    public_ip: "PublicIp",
    key_pair: "KeyPair"
);

/// One object of the kind under test.
struct Leaf {
    world: World,
    kind: &'static str,
    collection: Collection,
    spec: Value,
    /// The body of a create that makes the same resource by hand.
    by_hand: Value,
}

impl Leaf {
    async fn new(kind: &'static str) -> Self {
        let world = World::start().await;
        let named = |fields: Value| (fields.clone(), merged(fields, json!({"name": NAME})));
        let (spec, by_hand) = match kind {
            "Volume" => named(json!({"availabilityZone": "eu01-1", "size": 10})),
            "Image" => named(json!({"diskFormat": "qcow2"})),
            "KeyPair" => named(json!({"publicKey": PUBLIC_KEY})),
            "PublicIp" => (json!({}), json!({})),
            "NetworkInterface" => named(json!({"networkId": world.network_by_hand()})),
            "Server" => (world.server_spec(), world.server_by_hand(NAME)),
            _ => named(json!({})),
        };
        Self {
            world,
            kind,
            collection: collection(kind),
            spec,
            by_hand,
        }
    }

    async fn apply(&self, extra: Value) {
        let spec = merged(self.spec.clone(), extra);
        self.world.apply(object(self.kind, NAME, spec)).await;
    }

    async fn edit(&self, spec: Value) {
        self.world.edit(self.kind, NAME, spec).await;
    }

    /// Waits for Ready, and returns the cloud ID. It gives an image its data when asked to.
    async fn ready(&self) -> String {
        let can_go_on = |it: &Value| it.is_ready() || it["status"]["uploadUrl"].is_string();
        let found = self
            .world
            .wait(self.kind, NAME, "is Ready", can_go_on)
            .await;
        if !found.is_ready() {
            self.world.upload_image(NAME).await;
        }
        self.world.ready(self.kind, NAME).await.cloud_id().into()
    }

    async fn create(&self, extra: Value) -> String {
        self.apply(extra).await;
        self.ready().await
    }

    async fn remove(&self) {
        self.world.remove(self.kind, NAME).await;
    }

    fn make_by_hand(&self) -> String {
        let body = merged(self.by_hand.clone(), json!({"labels": {"theirs": "kept"}}));
        self.id_of(&self.world.sim.create(self.collection, body))
    }

    fn id_of(&self, resource: &Value) -> String {
        let is_key = self.collection == Collection::KeyPair;
        resource.text(if is_key { "/name" } else { "/id" }).into()
    }

    fn cloud_ids(&self) -> Vec<String> {
        let resources = self.world.sim.list(self.collection);
        resources.iter().map(|it| self.id_of(it)).collect()
    }

    fn labels(&self, id: &str) -> Value {
        self.world.sim.get(self.collection, id).unwrap()["labels"].take()
    }

    fn set_labels(&self, id: &str, labels: Value) {
        let patch = json!({"labels": labels});
        self.world.sim.edit(self.collection, id, patch);
    }

    fn operation(&self, verb: &str) -> String {
        self.collection.operation(verb)
    }

    fn calls(&self, verb: &str) -> usize {
        self.world.sim.calls(&self.operation(verb)).len()
    }

    /// After a create whose reply never arrived.
    async fn assert_recovers_the_one_resource(&self) {
        let id = self.ready().await;
        self.world.stays_quiet(2).await;
        assert_eq!(self.cloud_ids(), [id]);
        // Only the reply had the upload URL, so an empty image is deleted and registered again.
        let replaced = usize::from(self.collection == Collection::Image);
        assert_eq!(self.calls("create"), 1 + replaced);
        assert_eq!(self.calls("delete"), replaced);
    }
}

async fn is_created_left_in_peace_and_deleted(leaf: &Leaf) {
    let (world, kind) = (&leaf.world, leaf.kind);
    let id = leaf.create(json!({"labels": {"team": "web"}})).await;
    assert_eq!(leaf.cloud_ids(), [id.as_str()]);
    let labels = leaf.labels(&id);
    assert_eq!(labels["team"], "web");
    assert_eq!(labels["sostackit.dev.namespace"], world.namespace);
    assert_eq!(labels["sostackit.dev.name"], NAME);
    let stored = world.get(kind, NAME).await;
    let finalizer = format!("compute.sostackit.dev/{}-finalizer", kind.to_lowercase());
    assert_eq!(stored["metadata"]["finalizers"], json!([finalizer]));
    assert_eq!(stored.kstatus(), Kstatus::Current);
    world.event(kind, NAME, &id).await;

    world.stays_quiet(3).await;
    let before = (world.cloud_writes(), world.kubernetes_writes().len());
    world.start_operator().await;
    world.drift_rounds(3).await;
    let after = (world.cloud_writes(), world.kubernetes_writes().len());
    assert_eq!(after, before, "a restart made it write");

    leaf.remove().await;
    assert_eq!(leaf.cloud_ids(), [""; 0]);
    assert_eq!((leaf.calls("create"), leaf.calls("delete")), (1, 1));
}

async fn labels_follow_the_spec_and_spare_those_of_others(leaf: &Leaf) {
    let id = leaf
        .create(json!({"labels": {"team": "web", "old": "x"}}))
        .await;
    leaf.set_labels(&id, json!({"theirs": "kept"}));
    leaf.edit(json!({"labels": {"team": "db", "old": null}}))
        .await;
    leaf.ready().await;
    let labels = leaf.labels(&id);
    assert_eq!(labels["team"], "db");
    assert_eq!(labels["old"], Value::Null);
    assert_eq!(labels["theirs"], "kept");

    leaf.set_labels(&id, json!({"team": "drifted"}));
    let is_corrected = || leaf.labels(&id) == labels;
    leaf.world
        .until("the drift is corrected", is_corrected)
        .await;
    assert_eq!(leaf.ready().await, id);
    leaf.world.stays_quiet(2).await;
    assert_eq!(leaf.calls("update"), 2);
}

async fn a_vanished_resource_is_made_again_unless_it_held_data(leaf: &Leaf) {
    let (world, kind) = (&leaf.world, leaf.kind);
    let id = leaf.create(json!({})).await;
    world.sim.remove(leaf.collection, &id);

    if leaf.collection == Collection::Volume {
        world.stalled(kind, NAME, "Lost").await;
        world.add_bystander().await;
        world.stays_quiet(3).await;
        assert_eq!(leaf.calls("create"), 1);
        leaf.remove().await;
        leaf.apply(json!({})).await;
    }
    let is_back = || !leaf.cloud_ids().is_empty();
    world.until("it is made again", is_back).await;
    let new = leaf.cloud_ids().remove(0);
    let is_recorded = |it: &Value| it.cloud_id() == new;
    world.wait(kind, NAME, "has the new ID", is_recorded).await;
    leaf.ready().await;
    assert_eq!(leaf.cloud_ids(), [new]);
    assert_eq!(leaf.calls("create"), 2);
    let warning = async || {
        let mut events = world.events(kind, NAME).await.into_iter();
        events.find(|event| event["type"] == "Warning")
    };
    world.eventually("it has warned", warning).await;
}

async fn an_existing_resource_is_only_observed(leaf: &Leaf) {
    let (world, kind) = (&leaf.world, leaf.kind);
    let id = leaf.make_by_hand();
    let spec = json!({"existingId": id, "labels": {"team": "web"}});
    world.apply(object(kind, NAME, spec.clone())).await;
    let stored = world.ready(kind, NAME).await;
    assert_eq!(stored.cloud_id(), id);
    assert_eq!(stored["metadata"]["finalizers"], Value::Null);
    leaf.remove().await;
    assert_eq!(leaf.cloud_ids(), [id.as_str()]);

    world.apply(object(kind, NAME, spec)).await;
    world.ready(kind, NAME).await;
    world.sim.remove(leaf.collection, &id);
    assert!(!world.reason(kind, NAME, "NotFound").await.is("Ready"));
    assert_eq!(world.cloud_writes(), [""; 0]);
}

async fn an_imported_resource_is_managed_and_deleted(leaf: &Leaf) {
    let id = leaf.make_by_hand();
    let spec = json!({"importId": id, "labels": {"team": "web"}});
    assert_eq!(leaf.create(spec).await, id);
    let labels = leaf.labels(&id);
    assert_eq!(labels["team"], "web");
    assert_eq!(labels["theirs"], "kept");
    assert_eq!(labels["sostackit.dev.name"], NAME);

    leaf.remove().await;
    assert_eq!(leaf.cloud_ids(), [""; 0]);
    assert_eq!(leaf.calls("create"), 0);
}

async fn a_retained_resource_is_found_again(leaf: &Leaf) {
    let id = leaf.create(json!({"deletionPolicy": "Retain"})).await;
    leaf.remove().await;
    assert_eq!(leaf.cloud_ids(), [id.as_str()]);

    assert_eq!(leaf.create(json!({})).await, id);
    assert_eq!((leaf.calls("create"), leaf.calls("delete")), (1, 0));
    leaf.remove().await;
    assert_eq!(leaf.cloud_ids(), [""; 0]);
}

async fn a_lost_reply_with_lagging_lists_makes_one_resource(leaf: &Leaf) {
    let sim = &leaf.world.sim;
    sim.set_list_lag(CREATE_GRACE / 2);
    let fault = sim.inject(Fault::on(&leaf.operation("create"), Effect::LoseReply));
    leaf.apply(json!({})).await;
    leaf.assert_recovers_the_one_resource().await;
    assert_eq!(fault.hits(), 1);
}

async fn a_kill_during_the_create_makes_one_resource(leaf: &Leaf) {
    let (world, sim) = (&leaf.world, &leaf.world.sim);
    sim.set_list_lag(CREATE_GRACE / 2);
    let fault = sim.inject(Fault::on(&leaf.operation("create"), Effect::ParkAfter));
    leaf.apply(json!({})).await;
    world
        .until("the create is done", || fault.hits() == 1)
        .await;
    world.operator.kill();
    fault.abandon();
    world.start_operator().await;
    leaf.assert_recovers_the_one_resource().await;
}

async fn a_pause_stops_writes_and_blocks_deletion(leaf: &Leaf) {
    let (world, kind) = (&leaf.world, leaf.kind);
    let id = leaf.create(json!({"labels": {"team": "web"}})).await;
    world.add_bystander().await;
    leaf.edit(json!({"paused": true, "labels": {"team": "db"}}))
        .await;
    world.condition(kind, NAME, "Paused").await;
    leaf.set_labels(&id, json!({"team": "drifted"}));
    world.stays_quiet(2).await;

    world.delete(kind, NAME).await;
    let blocked = world.condition(kind, NAME, "Stalled").await;
    assert!(blocked.message().contains("spec.paused"));
    world.stays_quiet(2).await;
    assert_eq!((leaf.calls("update"), leaf.calls("delete")), (0, 0));

    leaf.edit(json!({"paused": false})).await;
    world.gone(kind, NAME).await;
    assert_eq!(leaf.cloud_ids(), [""; 0]);
}
