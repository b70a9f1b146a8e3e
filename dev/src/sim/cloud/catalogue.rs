//! What STACKIT offers: regions, zones, machine types, performance classes and public images.

use serde_json::{Value, json};

use super::{
    Cloud, Collection, Entry, Home, Outcome, Refusal, Reply, Request, Scope, image,
    request::require, without,
};

const EU01_TYPES: &str = "t1.1 t1.2 c1.1 c1.2 c1.3 c1.4 g1.1 g1.2 g1.3 g1.4 s1.2 \
    c2i.1 c2i.2 c2i.4 c2i.8 c2i.16 g2i.1 g2i.2 g2i.4 g2i.8 g2i.16 m2i.1 m2i.2 m2i.4 m2i.8 m2i.16 \
    c3i.8 s3i.16 c1a.8d c2a.8d m2a.8d b1a.60d";
const EU02_TYPES: &str = "s3i.1 c3i.1 c3i.2 c3i.4 g3i.1 g3i.2 g3i.4 m3i.1 m3i.2 b3i.1 \
    c2a.1d g2a.1d m2a.1d";

/// The local disk of every machine type, in GB: too small for any public image.
pub const EPHEMERAL_DISK: i64 = 1;

pub fn is_region(region: &str) -> bool {
    matches!(region, "eu01" | "eu02")
}

fn zones(region: &str) -> [String; 4] {
    ["1", "2", "3", "m"].map(|zone| format!("{region}-{zone}"))
}

pub(super) fn check_zone(scope: &Scope, zone: &str) -> Result<(), Refusal> {
    let known = zones(&scope.region).iter().any(|known| known == zone);
    require!(known, 400, "availability zone {zone} is not valid");
    Ok(())
}

pub fn list_zones(_: &mut Cloud, request: &Request) -> Outcome {
    Ok(Reply::items(200, zones(&request.scope.region)))
}

fn performance_classes() -> impl Iterator<Item = String> {
    (0..=29).map(|level| format!("storage_premium_perf{level}"))
}

pub(super) fn check_performance_class(class: &str) -> Result<(), Refusal> {
    let known = performance_classes().any(|known| known == class);
    require!(known, 400, "performance class {class} is not valid");
    Ok(())
}

pub fn list_performance_classes(_: &mut Cloud, _: &Request) -> Outcome {
    let classes = performance_classes().map(|name| json!({"name": name}));
    Ok(Reply::items(200, Vec::from_iter(classes)))
}

#[derive(Default)]
pub(super) struct MachineType {
    pub vcpus: i64,
    /// In MiB.
    pub ram: i64,
}

impl MachineType {
    /// Reads the size from a name such as `g2i.4`.
    pub fn named(name: &str) -> Option<Self> {
        let (family, suffix) = name.split_once('.')?;
        let suffix = i64::from(suffix.trim_end_matches('d').parse::<u8>().ok()?);
        let (vcpus, ram_per_vcpu) = match family.chars().next()? {
            't' => (1, 512 * suffix),
            's' => (suffix, 1024),
            'c' => (suffix, 2048),
            'g' => (suffix, 4096),
            'm' => (suffix, 8192),
            _ => (suffix, 16384),
        };
        // The first generation counts in doublings.
        let vcpus = match (family.ends_with('1'), vcpus) {
            (true, 1..=8) => 1 << (vcpus - 1),
            _ => vcpus,
        };
        let ram = vcpus * ram_per_vcpu;
        Some(Self { vcpus, ram })
    }

    /// The type, if the region offers it.
    pub fn order(cloud: &Cloud, scope: &Scope, name: &str) -> Result<Self, Refusal> {
        let offered = type_names(cloud, scope).find(|offered| *offered == name);
        (offered.and_then(Self::named)).ok_or_else(|| Refusal::invalid("machine type is not valid"))
    }
}

fn type_names(cloud: &Cloud, scope: &Scope) -> impl Iterator<Item = &'static str> {
    let all = match scope.region.as_str() {
        "eu01" => EU01_TYPES.split_whitespace(),
        _ => EU02_TYPES.split_whitespace(),
    };
    all.filter(|name| !cloud.retired_types.contains(*name))
}

fn describe_type(name: &str) -> Value {
    let MachineType { vcpus, ram } = MachineType::named(name).unwrap_or_default();
    json!({"name": name, "vcpus": vcpus, "ram": ram, "disk": EPHEMERAL_DISK})
}

pub fn list_machine_types(cloud: &mut Cloud, request: &Request) -> Outcome {
    let types: Vec<_> = type_names(cloud, &request.scope)
        .map(describe_type)
        .collect();
    Ok(Reply::items(200, types))
}

pub fn get_machine_type(cloud: &mut Cloud, request: &Request) -> Outcome {
    let name = type_names(cloud, &request.scope).find(|name| *name == request.id);
    let name = name.ok_or_else(|| Refusal::not_found("machine type"))?;
    Ok(Reply::json(200, &describe_type(name)))
}

pub(super) fn publish_images(cloud: &mut Cloud) {
    // The ARM twin is first and newest, to catch a client that matches on the name alone.
    for (name, distro, version, architecture, created) in [
        ("Ubuntu 24.04", "ubuntu", "24.04", "arm64", "2025-03-02"),
        ("Ubuntu 24.04", "ubuntu", "24.04", "x86", "2025-03-01"),
        ("Ubuntu 22.04", "ubuntu", "22.04", "x86", "2025-02-01"),
        ("Debian 12", "debian", "12", "x86", "2025-01-01"),
    ] {
        let image = json!({
            "name": name,
            "createdAt": format!("{created}T00:00:00Z"),
            "config": {
                "architecture": architecture,
                "operatingSystem": "linux",
                "operatingSystemDistro": distro,
                "operatingSystemVersion": version,
            },
        });
        publish(cloud, &image);
    }
}

/// Adds a public image with these fields, and gives its ID.
pub fn publish(cloud: &mut Cloud, fields: &Value) -> String {
    let mut image = image::defaults();
    let public = json!({
        "status": "AVAILABLE", "scope": "public", "protected": true, "labels": {},
        "diskFormat": "qcow2", "minDiskSize": 4, "size": 600_000_000,
    });
    json_patch::merge(&mut image, &public);
    json_patch::merge(&mut image, fields);
    cloud
        .store
        .insert(Collection::Image, Home::Public, image, true)
}

/// The newest x86 build of a public image.
pub fn current_image<'a>(cloud: &'a Cloud, name: &str) -> Option<&'a Entry> {
    let images = cloud.store.at_home(Collection::Image, Home::Public);
    let builds = images.filter(|image| {
        image.document["name"] == name && image.document["config"]["architecture"] == "x86"
    });
    builds.last()
}

/// Supersedes a public image with a new build, and gives the new ID.
pub fn patch_image(cloud: &mut Cloud, name: &str) -> Option<String> {
    let old = current_image(cloud, name)?;
    let (key, fields) = (
        old.key.clone(),
        without(&old.document, &["id", "createdAt"]),
    );
    cloud.store.hidden_mut(&key)?.superseded = true;
    Some(publish(cloud, &fields))
}
