//! The simulated cloud, seen from the objects.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::objects::must;
use super::{Json, World, object};
use crate::sim::{Call, Collection};

/// The cloud's collection for a leaf kind. A machine stands for its server.
pub fn collection(kind: &str) -> Collection {
    match kind {
        "Network" => Collection::Network,
        "Volume" => Collection::Volume,
        "Image" => Collection::Image,
        "Server" | super::MACHINE => Collection::Server,
        "SecurityGroup" => Collection::SecurityGroup,
        "PublicIp" => Collection::PublicIp,
        "NetworkInterface" => Collection::Nic,
        "KeyPair" => Collection::KeyPair,
        other => panic!("{other} has no cloud resource"),
    }
}

impl World {
    /// The cloud resource whose ID is in an object's status.
    pub async fn in_cloud(&self, kind: &str, name: &str) -> Value {
        let object = self.get(kind, name).await;
        let resource = self.sim.get(collection(kind), object.cloud_id());
        resource.unwrap_or_else(|| panic!("the cloud has nothing for {kind}/{name}"))
    }

    /// Waits until a cloud resource exists and `is_so` holds for it.
    pub async fn until_cloud(&self, kind: &str, id: &str, is_so: impl Fn(&Value) -> bool) {
        let is_so = || {
            self.sim
                .get(collection(kind), id)
                .as_ref()
                .is_some_and(&is_so)
        };
        let goal = format!("{kind} {id} is as expected in the cloud");
        self.until(&goal, is_so).await;
    }

    /// The spec of a Server that needs no other object: it boots from a public image, in a network
    /// made by hand.
    pub fn server_spec(&self) -> Value {
        json!({
            "machineType": "g2i.2",
            "availabilityZone": "eu01-1",
            "imageId": self.sim.public_image("Ubuntu 24.04"),
            "bootVolume": {"size": 10},
            "networkId": self.network_by_hand(),
        })
    }

    /// The body for `sim.create` that matches [`server_spec`](Self::server_spec).
    pub fn server_by_hand(&self, name: &str) -> Value {
        let spec = self.server_spec();
        let source = json!({"type": "image", "id": spec["imageId"]});
        json!({
            "name": name,
            "machineType": spec["machineType"],
            "availabilityZone": spec["availabilityZone"],
            "bootVolume": {"size": 10, "source": source, "deleteOnTermination": true},
            "networking": {"networkId": spec["networkId"]},
        })
    }

    /// The ID of a network that no object manages. It is made on first use.
    pub fn network_by_hand(&self) -> String {
        let (name, networks) = ("by-hand", self.sim.list(Collection::Network));
        let found = networks.into_iter().find(|network| network["name"] == name);
        let create = || self.sim.create(Collection::Network, json!({"name": name}));
        found.unwrap_or_else(create).text("/id").into()
    }

    /// Waits until an Image shows its upload URL, and sends a few bytes there as a user would.
    pub async fn upload_image(&self, name: &str) {
        let has_url = |image: &Value| image["status"]["uploadUrl"].is_string();
        let image = self.wait("Image", name, "has an upload URL", has_url).await;
        let upload = async {
            let client = reqwest::Client::builder().no_proxy().build()?;
            let request = client
                .put(image.text("/status/uploadUrl"))
                .body("image data");
            let request = request.header("Content-Type", "application/octet-stream");
            Ok(request.send().await?.error_for_status()?)
        };
        must(upload.await);
    }

    /// The operations of all cloud writes so far, such as `create_server`, in order.
    pub fn cloud_writes(&self) -> Vec<&'static str> {
        self.sim
            .writes()
            .iter()
            .map(|call| call.operation)
            .collect()
    }

    #[track_caller]
    pub fn assert_no_write_was_refused(&self) {
        let mut writes = self.sim.writes();
        writes.retain(|call| !call.took_effect);
        assert!(writes.is_empty(), "refused: {writes:#?}");
    }

    /// Like [`cloud_writes`](Self::cloud_writes), without those that only keep the operator's own
    /// labels up to date.
    pub fn cloud_changes(&self) -> Vec<&'static str> {
        let is_bookkeeping = |call: &Call| {
            let labels = call.body["labels"].as_object();
            call.operation.starts_with("update_")
                && call.body.as_object().is_some_and(|body| body.len() == 1)
                && labels.is_some_and(|it| it.keys().all(|key| key.starts_with("sostackit.dev.")))
        };
        let changes = self
            .sim
            .writes()
            .into_iter()
            .filter(|it| !is_bookkeeping(it));
        changes.map(|call| call.operation).collect()
    }

    /// Waits until the operator has listed some collection `rounds` more times. This is the clock
    /// for showing that something doesn't happen: unlike a sleep, it slows down with the operator.
    pub async fn drift_rounds(&self, rounds: usize) {
        let start = self.sim.request_count();
        let have_passed = || {
            let mut lists = BTreeMap::<_, usize>::new();
            for call in self.sim.requests_since(start) {
                if call.operation.starts_with("list_") && call.id.is_none() {
                    *lists
                        .entry((call.operation, call.project, call.account))
                        .or_default() += 1;
                }
            }
            lists.values().any(|&count| count >= rounds)
        };
        let goal = "the operator has listed the cloud; if it has no reason to, add a bystander";
        self.until(goal, have_passed).await;
    }

    /// Keeps [`drift_rounds`](Self::drift_rounds) going when every other object is paused, stalled
    /// or gone. It is a SecurityGroup `bystander` that only observes the project's default group.
    pub async fn add_bystander(&self) {
        let spec = json!({"existingId": self.sim.default_security_group()});
        self.apply(object("SecurityGroup", "bystander", spec)).await;
        self.ready("SecurityGroup", "bystander").await;
    }

    /// Asserts that the operator writes nothing, to the cloud or to Kubernetes, for `rounds` drift
    /// checks. It may first finish reporting what it has done.
    pub async fn stays_quiet(&self, rounds: usize) {
        let cloud_before = self.cloud_writes();
        let mut before = self.kubernetes_writes().len();
        for _ in 0..3 {
            self.drift_rounds(2).await;
            let now = self.kubernetes_writes().len();
            if std::mem::replace(&mut before, now) == now {
                break;
            }
        }
        self.drift_rounds(rounds).await;
        assert_eq!(self.cloud_writes(), cloud_before, "it wrote to the cloud");
        let writes = self.kubernetes_writes().split_off(before);
        assert!(writes.is_empty(), "it wrote to Kubernetes: {writes:#?}");
    }

    /// The last writes and failed calls, and how often each operation was called.
    pub(super) fn call_report(&self) -> String {
        let mut calls = self.sim.requests();
        calls.retain(|call| call.is_write() || call.status != Some(200));
        let last = calls.split_off(calls.len().saturating_sub(30));
        let lines: String = last.iter().map(describe).collect();
        format!("{lines}{:?}", self.sim.counts())
    }
}

fn describe(call: &Call) -> String {
    let (age, id) = (call.at.elapsed(), call.id.as_deref().unwrap_or("-"));
    let status = call
        .status
        .map_or("no reply".into(), |code| code.to_string());
    format!(
        "{age:.1?} ago: {} {id} {} -> {status}\n",
        call.operation, call.body
    )
}
