//! What the API server accepts and refuses, with no operator running.
//!
//! Each case also goes through the offline CEL engine, which must agree, and each accepted object
//! must decode.

mod creates;
mod disks;
mod edits;
mod emptying;
mod network_interface;
mod stored;

use kube::core::cel::{CompiledSchema, Validator, compile_schema};
use serde_json::{Value, json};
use stackit_machine::api;
use stackit_machine_dev::cluster::{API_VERSION, Cluster, Objects};

const PROJECT: &str = "5f0c1d52-6f0e-4c55-9f5b-0a7d1c2e3b4a";

#[derive(Clone, Copy, Debug)]
enum Verdict {
    Accepted,
    /// Refused by a CEL rule whose message has this text.
    Rule(&'static str),
    /// Refused by the OpenAPI schema, with this text.
    Schema(&'static str),
}

/// A namespace of its own for trying objects of one kind.
struct Desk {
    objects: Objects,
    kind: &'static str,
    /// The smallest valid spec. Cases are merge patches on it.
    base: Value,
    offline: CompiledSchema,
    cases: usize,
    faults: Vec<String>,
}

impl Desk {
    async fn open(kind: &'static str) -> Self {
        let namespace = format!("admission-{}", uuid::Uuid::new_v4());
        let cluster = Cluster::shared().await.unwrap();
        let objects = cluster.objects(&namespace).await.unwrap();
        let manifest =
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}});
        objects.apply(manifest).await.unwrap();
        let crd = json!(
            api::crds()
                .into_iter()
                .find(|crd| crd.spec.names.kind == kind)
        );
        let offline = compile_schema(&crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]);
        Self {
            objects,
            kind,
            base: smallest_spec(kind),
            offline,
            cases: 0,
            faults: Vec::new(),
        }
    }

    fn manifest(&mut self, spec: &str) -> Value {
        self.cases += 1;
        let name = format!("case-{}", uuid::Uuid::new_v4());
        let spec = merged(&self.base, &fields(spec));
        json!({"apiVersion": API_VERSION, "kind": self.kind, "metadata": {"name": name}, "spec": spec})
    }

    async fn creates(&mut self, cases: &[(&str, Verdict)]) {
        for (spec, verdict) in cases {
            let manifest = self.manifest(spec);
            self.create(spec, &manifest, *verdict).await;
        }
    }

    async fn create(&mut self, case: &str, manifest: &Value, verdict: Verdict) {
        let reply = self.objects.apply(manifest).await;
        self.judge(case, reply, manifest, None, verdict);
    }

    /// Each case is a spec, an edit of it once the object has `status`, and the verdict on the edit.
    /// In the status, `$BUILT` records that the spec was built as it is written.
    async fn edits(&mut self, status: &str, cases: &[(&str, &str, Verdict)]) {
        for (before, edit, verdict) in cases {
            let manifest = self.manifest(before);
            let name = manifest["metadata"]["name"].as_str().unwrap();
            self.objects.apply(&manifest).await.unwrap();
            let built = json!(built(self.kind, &manifest["spec"])).to_string();
            let old = self
                .objects
                .patch_status(self.kind, name, fields(&status.replace("$BUILT", &built)))
                .await
                .unwrap();
            let patch = json!({"spec": fields(edit)});
            let new = merged(&old, &patch);
            let reply = self.objects.patch(self.kind, name, patch).await;
            let case = format!("{{{before}}} edited by {{{edit}}}");
            self.judge(&case, reply, &new, Some(&old), *verdict);
        }
    }

    fn judge(
        &mut self,
        case: &str,
        reply: anyhow::Result<Value>,
        new: &Value,
        old: Option<&Value>,
        verdict: Verdict,
    ) {
        let online = reply.and_then(decode).err().map(|error| error.to_string());
        let offline = Validator::new()
            .validate_compiled(&self.offline, new, old)
            .err()
            .map(|errors| errors.to_string());
        let says =
            |error: &Option<String>, text| error.as_ref().is_some_and(|error| error.contains(text));
        let as_expected = match verdict {
            Verdict::Accepted => online.is_none() && offline.is_none(),
            Verdict::Rule(text) => says(&online, text) && says(&offline, text),
            Verdict::Schema(text) => says(&online, text),
        };
        if !as_expected {
            self.faults.push(format!("{case:.200}\n  expected: {verdict:?}\n  API server: {online:.600?}\n  offline: {offline:?}"));
        }
    }

    fn close(self) {
        assert!(
            self.faults.is_empty(),
            "{} of {} cases of {}:\n{}",
            self.faults.len(),
            self.cases,
            self.kind,
            self.faults.join("\n")
        );
    }
}

fn built(kind: &str, spec: &Value) -> api::Built {
    let spec = &merged(&fields("region: eu01"), spec);
    if kind != "StackitMachine" {
        return api::Built::from_spec(
            &[
                api::LeafInfo::of(kind).unwrap().fields.create_only,
                api::fields::PLACE,
            ]
            .concat(),
            spec,
        );
    }
    let own = api::machine_fields::of_build().map(|(field, ..)| field);
    let all: Vec<_> = own.chain(api::fields::PLACE.iter().copied()).collect();
    let has_user_data = spec["userData"].as_str().is_some_and(|it| !it.is_empty());
    let spec = &merged(&json!({"configDrive": has_user_data}), spec);
    let mut built = api::Built::from_spec(&all, spec);
    let zone = format!("{}-1", spec["region"].as_str().unwrap());
    built.add(
        "availabilityZone",
        spec["availabilityZone"].as_str().unwrap_or(&zone),
    );
    built.add("importId", PROJECT);
    let boot = merged(
        &fields("size: 32"),
        spec.get("bootVolume").unwrap_or(&json!({})),
    );
    let volumes = spec["volumes"].as_array().into_iter().flatten();
    let volumes = volumes.map(|it| (format!("volumes.{}", it["name"].as_str().unwrap()), it));
    for (disk, spec) in volumes.chain([("bootVolume".into(), &boot)]) {
        let id = spec["importId"].as_str().unwrap_or(PROJECT);
        built.add(&format!("{disk}.importId"), id);
        built.add(&format!("{disk}.size"), spec["size"].to_string());
        for field in api::machine_fields::DISK {
            built.set(
                format!("{disk}.{}", field.path),
                field.value(spec).as_slice(),
            );
        }
    }
    built
}

fn smallest_spec(kind: &str) -> Value {
    let own = match kind {
        "MachineTemplate" => return json!({}),
        "StackitMachine" => "machineType: g2i.2, image: {name: Ubuntu 24.04}",
        "Volume" => "availabilityZone: eu01-1, size: 10",
        "Image" => "diskFormat: qcow2",
        "Server" => "machineType: g2i.2, networkRef: {name: net}, bootVolumeRef: {name: boot}",
        "NetworkInterface" => "networkRef: {name: net}",
        "KeyPair" => "publicKey: $KEY",
        _ => "",
    };
    merged(&json!({"projectId": PROJECT}), &fields(own))
}

/// Reads the inside of a YAML flow mapping, in which `$A` and `$B` are UUIDs and `$KEY` is a key.
fn fields(text: &str) -> Value {
    let text = text
        .replace("$A", "aaaaaaaa-0000-4000-8000-000000000001")
        .replace("$B", "bbbbbbbb-0000-4000-8000-000000000002")
        .replace("$KEY", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA== me");
    serde_saphyr::from_str(&format!("{{{text}}}")).unwrap()
}

fn merged(base: &Value, patch: &Value) -> Value {
    let mut result = base.clone();
    json_patch::merge(&mut result, patch);
    result
}

fn decode(object: Value) -> anyhow::Result<()> {
    use serde_json::from_value;
    Ok(match object["kind"].as_str() {
        Some("StackitMachine") => from_value::<api::StackitMachine>(object).map(drop),
        Some("MachineTemplate") => from_value::<api::MachineTemplate>(object).map(drop),
        Some("Network") => from_value::<api::Network>(object).map(drop),
        Some("Volume") => from_value::<api::Volume>(object).map(drop),
        Some("Image") => from_value::<api::Image>(object).map(drop),
        Some("Server") => from_value::<api::Server>(object).map(drop),
        Some("SecurityGroup") => from_value::<api::SecurityGroup>(object).map(drop),
        Some("NetworkInterface") => from_value::<api::NetworkInterface>(object).map(drop),
        Some("PublicIp") => from_value::<api::PublicIp>(object).map(drop),
        _ => from_value::<api::KeyPair>(object).map(drop),
    }?)
}
