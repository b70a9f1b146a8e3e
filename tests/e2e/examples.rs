//! The manifests in `examples/`.

use serde_json::{Value, json};
use sha2::Sha256;
use stackit_machine_dev::cluster::Manifest;
use stackit_machine_dev::harness::*;

use crate::image_host::ImageHost;

/// An example whose objects are all Ready.
struct Example {
    world: World,
    documents: Vec<Value>,
    _host: ImageHost,
}

impl Example {
    async fn apply(text: &str) -> Self {
        let host = ImageHost::start().await;
        let world = host.world().await;
        let mut documents = text.documents().unwrap();
        for document in &mut documents {
            for path in ["/spec/source", "/spec/image"] {
                let image = document.pointer_mut(path);
                if let Some(image) = image.filter(|it| it["url"].is_string()) {
                    image["url"] = host.url().into();
                    image["sha256"] = ImageHost::digest::<Sha256>().into();
                }
            }
            assert!(!document.to_string().contains("https://"), "{document}");
            world.apply(&*document).await;
        }
        for object in documents.iter().filter(|it| it["apiVersion"] != "v1") {
            world.ready(object.kind(), object.name()).await;
        }
        Self {
            world,
            documents,
            _host: host,
        }
    }

    /// Replaces a machine's server, and checks that no address of the example has moved.
    async fn replace(&self, machine: &str) {
        let world = &self.world;
        let in_cloud = || [Collection::Nic, Collection::PublicIp].map(|it| world.sim.list(it));
        let (old, mut expected) = (world.ready(MACHINE, machine).await, in_cloud());
        let edit = json!({"updatePolicy": "Replace", "ssh": {"publicKey": PUBLIC_KEY}});
        world.edit(MACHINE, machine, edit).await;
        let new = world.ready(MACHINE, machine).await;
        assert_ne!(new.cloud_id(), old.cloud_id());
        assert_eq!(new["status"]["addresses"], old["status"]["addresses"]);
        let moved = expected[0].iter_mut();
        for nic in moved.filter(|nic| nic["device"] == old.cloud_id()) {
            nic["device"] = new.cloud_id().into();
        }
        assert_eq!(in_cloud(), expected);
    }

    /// Deletes all of it at once, and gives the names of what stays.
    async fn delete(self) -> Vec<String> {
        let world = self.world;
        for object in &self.documents {
            world.delete(object.kind(), object.name()).await;
        }
        for object in &self.documents {
            world.gone(object.kind(), object.name()).await;
        }
        let left = Collection::ALL.map(|collection| world.sim.list(collection));
        world.finish().await;
        let left = left.iter().flatten();
        left.map(|resource| resource.text("/name").into()).collect()
    }
}

#[tokio::test]
async fn each_becomes_ready_and_leaves_only_its_retained_disks() {
    for (example, retained) in [
        (include_str!("../../examples/machine.yaml"), &[][..]),
        (include_str!("../../examples/everything.yaml"), &["db.data"]),
        (include_str!("../../examples/shared-network.yaml"), &[]),
        (include_str!("../../examples/custom-image.yaml"), &[]),
        (include_str!("../../examples/leaves.yaml"), &[]),
    ] {
        assert_eq!(Example::apply(example).await.delete().await, retained);
    }
}

#[tokio::test]
async fn the_floating_address_is_allowed_on_both_servers_and_outlasts_a_replacement() {
    let example = Example::apply(include_str!("../../examples/floating-address.yaml")).await;
    let world = &example.world;
    let floating = world.in_cloud("NetworkInterface", "floating").await;
    assert_eq!(floating["ipv4"], "10.20.0.100");
    assert_eq!(floating["device"], Value::Null);
    let public = world.in_cloud("PublicIp", "floating").await;
    assert_eq!(public["networkInterface"], floating["id"]);
    let group = world.in_cloud("SecurityGroup", "front").await;
    let admits_vrrp = |rule: &Value| {
        rule["protocol"]["name"] == "vrrp" && rule["remoteSecurityGroupId"] == group["id"]
    };
    assert!(group["rules"].as_array().unwrap().iter().any(admits_vrrp));
    for (name, address) in [("front-a", "10.20.0.11"), ("front-b", "10.20.0.12")] {
        let nic = world.in_cloud(MACHINE, name).await["nics"][0].take();
        assert_eq!(nic["ipv4"], address);
        assert_eq!(nic["allowedAddresses"], json!([floating["ipv4"]]));
        assert_eq!(nic["securityGroups"], json!([group["id"]]));
    }

    example.replace("front-a").await;
    assert_eq!(example.delete().await, [""; 0]);
}

#[tokio::test]
async fn the_appliance_has_its_wan_before_its_lan_and_keeps_both_in_a_replacement() {
    let example = Example::apply(include_str!("../../examples/firewall-appliance.yaml")).await;
    example.replace("firewall").await;
    let sim = &example.world.sim;
    let creates = sim.calls("create_server");
    assert_eq!(creates.len(), 2);
    for create in creates {
        assert_eq!(create.body["agent"]["provisioned"], false);
        let ids = create.body["networking"]["nicIds"].as_array().unwrap();
        let nics = ids.iter().map(|id| {
            let nic = sim.get(Collection::Nic, id.as_str().unwrap()).unwrap();
            json!([nic["ipv4"], nic["nicSecurity"]])
        });
        let expected = json!([["10.10.0.10", false], ["10.30.0.1", false]]);
        assert_eq!(Value::from_iter(nics), expected);
    }
    let server = example.world.in_cloud(MACHINE, "firewall").await;
    assert!(server["nics"][0]["publicIp"].is_string());
    assert_eq!(example.delete().await, [""; 0]);
}
