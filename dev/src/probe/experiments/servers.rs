//! One server lives a whole life and leaves its boot disk behind. A second takes its own along.

use anyhow::{Context, Result};
use reqwest::Method;
use serde_json::{Value, json};

use super::{deallocation, networks::make_network};
use crate::probe::{
    Assumption::*,
    api::items,
    lab::{Lab, fields, has_failed},
    ledger::{
        Kind::{PublicIp, SecurityGroup, Server},
        Resource,
    },
    supplies::Supplies,
};

pub const NEEDS: &[&str] = &[
    "2 servers, one after the other, and their boot disks",
    "1 more that should be refused, of a one-core type that the catalogue lacks",
    "1 volume of 1 GB that grows to 3 GB at most",
    "2 networks, 1 public IP, and 1 security group that lets nothing in",
];

/// One-core types that are retired in some regions, or offered only in others.
const RARE_TYPES: [&str; 6] = ["c1.1", "g1.1", "t1.1", "s3i.1", "c3i.1", "c2i.1"];

pub async fn run(lab: &mut Lab, supplies: &Supplies) -> Result<()> {
    let network = make_network(lab, "first").await?;
    let group = lab.make(SecurityGroup, "closed", json!({})).await?;
    let plain = supplies.server(&network.id, &group.id);
    order_unlisted_type(lab, supplies, plain.clone()).await?;

    let data = lab.make_volume("data", supplies.volume()).await?;
    let address = lab.make(PublicIp, "address", json!({})).await?;
    let mut wanted = plain.clone();
    wanted["volumes"] = json!([data.id]);
    wanted["metadata"] = json!({"probe": "yes"});
    let server = lab.make(Server, "first", wanted).await?;
    let nic = associate_early(lab, &server, &address).await?;
    lab.reach(&server, &["ACTIVE"]).await?;
    let read = lab.read(&data).await?;
    let state = fields(&read, &["status", "serverId"]);
    let evidence = format!("when {server} turned ACTIVE, its data disk had {state}");
    lab.note(DisksAtBoot, is_attached(&read, &server), evidence);
    let boot = boot_up(lab, &server, "first").await?;

    patch_address(lab, &address, &nic).await?;
    grow(lab, &server, &data).await?;
    add_nic(lab, &server, &nic).await?;
    let keep = json!({"deleteOnTermination": false});
    let attachment = format!("{server}/volume-attachments/{}", boot.id);
    let kept = lab.ask(Method::PATCH, attachment, keep).await?;
    deallocation::there_and_back(lab, &server, [&boot, &data]).await?;
    free_quota(lab, &server).await?;

    take_boot_disk_along(lab, plain).await?;
    // A deletion of the first boot disk has had a server's whole life in which to show.
    let left = lab.find(&boot).await?.unwrap_or_default();
    let evidence = format!(
        "{kept}; with the server gone: {}",
        fields(&left, &["status"])
    );
    lab.note(
        BootDiskStays,
        kept.is_accepted() && left["status"] == "AVAILABLE",
        evidence,
    );
    Ok(())
}

pub(super) fn is_attached(volume: &Value, server: &Resource) -> bool {
    volume["status"] == "ATTACHED" && volume["serverId"] == server.id
}

/// Waits until a new server runs. Gives its boot disk, labelled so that `--clean-up` can find it.
pub(super) async fn boot_up(lab: &mut Lab, server: &Resource, part: &str) -> Result<Resource> {
    let read = lab.reach(server, &["ACTIVE"]).await?;
    note_launch(lab, &read);
    let boot = Resource::boot_disk_of(&read).context("the server names no boot disk")?;
    let labels = lab.ledger.labels(&format!("{part}-boot"));
    lab.label(&boot, labels).await?;
    Ok(boot)
}

pub(super) fn note_launch(lab: &mut Lab, server: &Value) {
    let evidence = format!(
        "a server that ran had {}",
        fields(server, &["status", "launchedAt"])
    );
    lab.note(LaunchShows, server["launchedAt"].is_string(), evidence);
}

async fn order_unlisted_type(lab: &mut Lab, supplies: &Supplies, mut wanted: Value) -> Result<()> {
    let is_listed = |name: &&str| supplies.listed_types.iter().any(|it| it == name);
    let Some(unlisted) = RARE_TYPES.into_iter().find(|name| !is_listed(name)) else {
        return Ok(());
    };
    wanted["machineType"] = unlisted.into();
    let reply = lab.order(Server, "unlisted", wanted).await?;
    let evidence = format!("for {unlisted}, which the catalogue lacks, {reply}");
    lab.note(ListedTypes, reply.is_refused(), evidence);
    if reply.is_accepted() {
        let server = lab.arrival(Server, reply).await?;
        let has_ended = |it: &Value| it["status"] == "ACTIVE" || it["status"] == "ERROR";
        lab.until(&server, "built", has_ended).await?;
        lab.write(Method::DELETE, &server, Value::Null).await?;
        lab.watch(&server, lab.pace.patience, Value::is_null)
            .await?;
    }
    Ok(())
}

/// Puts the address on the server's NIC as soon as that shows, and gives the NIC's ID.
async fn associate_early(lab: &mut Lab, server: &Resource, address: &Resource) -> Result<Value> {
    let has_nic = |it: &Value| it["nics"][0]["nicId"].is_string();
    let read = lab.until(server, "given a NIC", has_nic).await?;
    let nic = read["nics"][0]["nicId"].clone();
    if read["status"] == "CREATING" {
        let patch = json!({"networkInterface": nic});
        let reply = lab.ask(Method::PATCH, address, patch).await?;
        let evidence = format!("while the server was CREATING, {reply}");
        lab.note(EarlyAddress, reply.is_accepted(), evidence);
    }
    Ok(nic)
}

async fn patch_address(lab: &mut Lab, address: &Resource, nic: &Value) -> Result<()> {
    let is_on_nic = |it: &Value| it["networkInterface"] == *nic;
    if !is_on_nic(&lab.read(address).await?) {
        let patch = json!({"networkInterface": nic});
        lab.write(Method::PATCH, address, patch).await?;
        lab.until(address, "on its NIC", is_on_nic).await?;
    }
    let read = lab.label(address, json!({"changed": "yes"})).await?;
    let state = fields(&read, &["networkInterface"]);
    let evidence = format!("after a patch of its labels, {address} had {state}");
    lab.note(AddressKeepsNic, is_on_nic(&read), evidence);
    Ok(())
}

async fn grow(lab: &mut Lab, server: &Resource, data: &Resource) -> Result<()> {
    lab.until(data, "attached", |it| is_attached(it, server))
        .await?;
    let resize = format!("{data}/resize");
    let reply = lab.ask(Method::POST, resize, json!({"size": 2})).await?;
    if reply.is_refused() {
        lab.note(AttachedGrowth, false, reply);
        return Ok(());
    }
    let has_grown = |it: &Value| it["size"] == 2 && is_attached(it, server);
    let has_ended = |it: &Value| has_grown(it) || has_failed(it);
    let seen = lab.watch(data, lab.pace.patience, has_ended).await?;
    let (after, state) = (seen.after, fields(&seen.last, &["status", "size"]));
    let evidence = format!("{after} after a resize to 2 GB, {data} had {state}");
    lab.note(AttachedGrowth, has_grown(&seen.last), evidence);
    Ok(())
}

async fn add_nic(lab: &mut Lab, server: &Resource, first: &Value) -> Result<()> {
    let network = make_network(lab, "second").await?;
    let path = format!("{server}/{network}");
    let has_nics = |count| move |it: &Value| items(&it["nics"]).len() == count;
    lab.write(Method::POST, &path, Value::Null).await?;
    let read = lab.until(server, "given a second NIC", has_nics(2)).await?;
    let (one, other) = (&read["nics"][0]["nicId"], &read["nics"][1]["nicId"]);
    let evidence = format!("a server made with the NIC {first} later listed {one}, then {other}");
    lab.note(FirstNic, one == first, evidence);
    lab.write(Method::DELETE, &path, Value::Null).await?;
    lab.until(server, "rid of its second NIC", has_nics(1))
        .await?;
    lab.reach(server, &["ACTIVE"]).await.map(drop)
}

async fn free_quota(lab: &mut Lab, server: &Resource) -> Result<()> {
    let before = cores_in_use(lab).await?;
    lab.remove(server).await?;
    let (mut poll, mut now) = (lab.poll(lab.pace.write_grace()), before);
    while now >= before && poll.again().await {
        now = cores_in_use(lab).await?;
    }
    let evidence = format!("vCPUs in use were {before}, and {now} at {poll} after the 404");
    lab.note(QuotaFreed, now < before, evidence);
    Ok(())
}

async fn cores_in_use(lab: &Lab) -> Result<i64> {
    let read = lab.api.get("quotas").await?.ok()?;
    let usage = read["quotas"]["vcpu"]["usage"].as_i64();
    usage.context("the quotas show no usage of vCPUs")
}

async fn take_boot_disk_along(lab: &mut Lab, wanted: Value) -> Result<()> {
    let server = lab.make(Server, "second", wanted).await?;
    let boot = boot_up(lab, &server, "second").await?;
    lab.remove(&server).await?;
    let is_going = |it: &Value| it.is_null() || it["status"] == "DELETING";
    let seen = lab.watch(&boot, lab.pace.write_grace(), is_going).await?;
    let (after, state) = (seen.after, fields(&seen.last, &["status"]));
    lab.note(
        BootDiskGoes,
        seen.is_so,
        format!("{after} after its server's 404, {boot}: {state}"),
    );
    Ok(())
}
