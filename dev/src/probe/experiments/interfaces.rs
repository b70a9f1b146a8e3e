//! Interfaces that are made alone. One server brings its own, and a second gets the same address.

use anyhow::{Context, Result};
use reqwest::Method;
use serde_json::{Value, json};

use super::networks::make_network;
use super::servers::boot_up;
use crate::probe::{
    Assumption::{self, *},
    api::items,
    lab::{Lab, fields},
    ledger::{
        Kind::{Nic, PublicIp, SecurityGroup, Server},
        Resource,
    },
    supplies::Supplies,
};

pub const NEEDS: &[&str] = &[
    "2 servers, one after the other, and their boot disks",
    "2 network interfaces",
    "1 more that should be refused, with an address that is taken",
    "1 network, 1 public IP, and 1 security group that lets nothing in",
];

pub async fn run(lab: &mut Lab, supplies: &Supplies) -> Result<()> {
    let network = make_network(lab, "interfaces").await?;
    let group = lab.make(SecurityGroup, "closed", json!({})).await?;
    let closed = json!({"networkId": network.id, "securityGroups": [group.id]});
    let further = lab.make(Nic, "further", closed.clone()).await?;
    order_taken_address(lab, &further, closed.clone()).await?;
    switch_security(lab, &further, &group).await?;
    let address = lab.make(PublicIp, "address", json!({})).await?;
    let patch = json!({"networkInterface": further.id});
    let reply = lab.ask(Method::PATCH, &address, patch).await?;
    let evidence = format!("for a NIC without a server, {reply}");
    lab.note(FreeNicAddress, reply.is_accepted(), evidence);

    let mut wanted = supplies.server(&network.id, &group.id);
    let server = lab.make(Server, "implicit", wanted.clone()).await?;
    boot_up(lab, &server, "implicit").await?;
    let shown = lab.read(&server).await?["nics"][0].take();
    let implicit = Resource::new(Nic, &shown["nicId"]).context("the server names no NIC")?;
    take_over(lab, &server, &implicit).await?;
    plug_and_unplug(lab, &server, &further).await?;
    lab.remove(&server).await?;
    let seen = lab
        .watch(&implicit, lab.pace.write_grace(), Value::is_null)
        .await?;
    let (after, state) = (seen.after, fields(&seen.last, &["device"]));
    let evidence = format!("{after} after its server's 404, {implicit}: {state}");
    lab.note(ImplicitNicGoes, seen.is_so, evidence);
    if !seen.is_so {
        let path = implicit.path_for_writes(&seen.last);
        lab.write(Method::DELETE, path, Value::Null).await?;
    }

    let first = take_address_again(lab, closed, &shown["ipv4"]).await?;
    let patch = json!({"securityGroups": null, "networking": {"networkId": null, "nicIds": [first.id, further.id]}});
    json_patch::merge(&mut wanted, &patch);
    outlive_server(lab, wanted, [&first, &further]).await
}

async fn order_taken_address(lab: &mut Lab, holder: &Resource, mut wanted: Value) -> Result<()> {
    wanted["ipv4"] = lab.read(holder).await?["ipv4"].take();
    let reply = lab.order(Nic, "taken", wanted).await?;
    let evidence = format!("for the address of {holder}, {reply}");
    lab.note(TakenAddress, reply.status == 409, evidence);
    Ok(())
}

/// On with a group and an allowed address, off with neither, and back: one patch each.
async fn switch_security(lab: &mut Lab, nic: &Resource, group: &Resource) -> Result<()> {
    let path = nic.path_for_writes(&lab.read(nic).await?);
    let lists = ["securityGroups", "allowedAddresses"];
    let on = json!({"nicSecurity": true, "securityGroups": [group.id], "allowedAddresses": ["192.0.2.1"]});
    let off = json!({"nicSecurity": false, "securityGroups": [], "allowedAddresses": []});
    for patch in [&on, &off, &on] {
        let reply = lab.ask(Method::PATCH, &path, patch.clone()).await?;
        if reply.is_refused() {
            lab.note(SecuritySwitch, false, reply);
            break;
        }
        let shows = |it: &Value| {
            let has = |list: &&str| items(&it[*list]) == items(&patch[*list]);
            it["nicSecurity"] == patch["nicSecurity"] && lists.iter().all(has)
        };
        let seen = lab.watch(nic, lab.pace.write_grace(), shows).await?;
        let (after, state) = (seen.after, fields(&seen.last, &lists));
        let evidence = format!("{after} after the patch {patch}, {nic} had {state}");
        lab.note(SecuritySwitch, seen.is_so, evidence);
    }
    Ok(())
}

/// Labels the NIC that came with a server, and finds it by its label.
async fn take_over(lab: &mut Lab, server: &Resource, nic: &Resource) -> Result<()> {
    let path = nic.path_for_writes(&lab.read(nic).await?);
    let patch = json!({"labels": lab.ledger.labels("implicit")});
    let reply = lab.ask(Method::PATCH, path, patch).await?;
    let (mut poll, mut listed) = (lab.poll(lab.pace.write_grace()), Value::Null);
    while reply.is_accepted() && listed.is_null() && poll.again().await {
        listed = lab.listed(nic).await?;
    }
    let evidence = format!("{reply}; by label: {}", fields(&listed, &["device"]));
    lab.note(ImplicitNicLabels, listed["device"] == server.id, evidence);
    Ok(())
}

async fn plug_and_unplug(lab: &mut Lab, server: &Resource, nic: &Resource) -> Result<()> {
    for (method, device) in [(Method::PUT, Some(server)), (Method::DELETE, None)] {
        let reply = lab
            .ask(method, format!("{server}/{nic}"), Value::Null)
            .await?;
        if reply.is_refused() {
            lab.note(HotPlug, false, reply);
            break;
        }
        note_device(lab, HotPlug, &reply.to_string(), nic, device).await?;
        lab.reach(server, &["ACTIVE"]).await?;
    }
    Ok(())
}

/// Gives a new NIC, which has the address if that can be had.
async fn take_address_again(lab: &mut Lab, plain: Value, address: &Value) -> Result<Resource> {
    let mut wanted = plain.clone();
    wanted["ipv4"] = address.clone();
    let reply = lab.order(Nic, "again", wanted).await?;
    let evidence = format!("for {address}, whose NIC had just gone, {reply}");
    lab.note(AddressFreed, reply.is_accepted(), evidence);
    match reply.is_accepted() {
        true => lab.arrival(Nic, reply).await,
        false => lab.make(Nic, "other", plain).await,
    }
}

async fn outlive_server(lab: &mut Lab, wanted: Value, nics: [&Resource; 2]) -> Result<()> {
    let server = lab.make(Server, "given", wanted).await?;
    boot_up(lab, &server, "given").await?;
    let read = lab.read(&server).await?;
    let listed = Value::from_iter(items(&read["nics"]).iter().map(|it| it["nicId"].clone()));
    let sent = json!(nics.map(|it| &it.id));
    let evidence = format!("a server made with {sent} listed {listed}");
    lab.note(NicOrder, listed == sent, evidence);

    let deallocate = format!("{server}/deallocate");
    lab.write(Method::POST, deallocate, Value::Null).await?;
    lab.reach(&server, &["DEALLOCATED"]).await?;
    let [first, _] = nics;
    note_device(
        lab,
        DeallocatedNics,
        "its server was DEALLOCATED",
        first,
        Some(&server),
    )
    .await?;
    lab.remove(&server).await?;
    note_device(lab, NicStays, "its server's 404", first, None).await
}

/// Notes whether a NIC exists, and comes to name this server or none.
async fn note_device(
    lab: &mut Lab,
    assumption: Assumption,
    event: &str,
    nic: &Resource,
    server: Option<&Resource>,
) -> Result<()> {
    let is_so = |it: &Value| {
        let device = Resource::new(Server, &it["device"]);
        !it.is_null() && device.as_ref() == server
    };
    let seen = lab.watch(nic, lab.pace.write_grace(), is_so).await?;
    let (after, state) = (seen.after, fields(&seen.last, &["device"]));
    let evidence = format!("{after} after {event}, {nic}: {state}");
    lab.note(assumption, seen.is_so, evidence);
    Ok(())
}
