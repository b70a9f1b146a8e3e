//! A network and security groups, with no server in them.

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};

use crate::probe::{
    Assumption::*,
    api::{items, text},
    lab::{Lab, fields},
    ledger::{
        Kind::{Network, SecurityGroup},
        Resource,
    },
};

pub const NEEDS: &[&str] = &[
    "1 network",
    "2 security groups",
    "1 more that should be refused, named default",
];

const READY: &[&str] = &["CREATED", "UPDATED"];

pub async fn run(lab: &mut Lab) -> Result<()> {
    add_nameservers(lab).await?;
    let group = lab.make(SecurityGroup, "listed", json!({})).await?;
    list_rules(lab, &group).await?;
    delete_named_group(lab, &group).await?;
    let wanted = json!({"name": "default"});
    let before = lab.api.list(SecurityGroup.path()).await?;
    let reply = lab.order(SecurityGroup, "default", wanted).await?;
    // STACKIT may answer with the group that has this name already.
    for theirs in before
        .iter()
        .filter(|it| lab.ledger.part_of(it).is_none())
        .collect::<Vec<_>>()
    {
        lab.ledger.made.retain(|it| theirs["id"] != it.id);
    }
    lab.note(
        DefaultGroup,
        reply.is_refused(),
        format!("for the name default, {reply}"),
    );
    Ok(())
}

/// Creates a network from a name alone, and waits until it can be used.
pub(super) async fn make_network(lab: &mut Lab, part: &str) -> Result<Resource> {
    let network = lab.make(Network, part, json!({})).await?;
    lab.reach(&network, READY).await?;
    Ok(network)
}

async fn add_nameservers(lab: &mut Lab) -> Result<()> {
    let network = make_network(lab, "plain").await?;
    // An address that is set aside for documentation.
    let wanted = json!(["192.0.2.1"]);
    let patch = json!({"ipv4": {"nameservers": wanted}});
    let reply = lab.ask(Method::PATCH, &network, patch).await?;
    if reply.is_refused() {
        lab.note(LateNameservers, false, reply);
        return Ok(());
    }
    let has_them = |it: &Value| it["ipv4"]["nameservers"] == wanted;
    let seen = lab
        .watch(&network, lab.pace.write_grace(), has_them)
        .await?;
    let (after, found) = (seen.after, &seen.last["ipv4"]["nameservers"]);
    let evidence = format!("{after} after a patch to {wanted}, {network} had {found}");
    lab.note(LateNameservers, seen.is_so, evidence);
    Ok(())
}

async fn list_rules(lab: &mut Lab, group: &Resource) -> Result<()> {
    let rule = json!({
        "direction": "egress", "ipRange": "192.0.2.0/24",
        "protocol": "icmp", "icmpParameters": {"type": 8, "code": 0},
    });
    let made = lab
        .ask(Method::POST, format!("{group}/rules"), rule)
        .await?
        .ok()?;
    let path = format!("{group}/rules/{}", text(&made["id"]));
    let read = lab.api.get(&path).await?.ok()?;
    let evidence = format!(
        "type 8 with code 0 read back with {}",
        fields(&read, &["icmpParameters"])
    );
    lab.note(IcmpType, read["icmpParameters"]["type"] == 8, evidence);

    let has_rule = |it: &Value| items(&it["rules"]).iter().any(|it| it["id"] == made["id"]);
    let (mut poll, mut listed) = (lab.poll(lab.pace.write_grace()), Value::Null);
    while !has_rule(&listed) && poll.again().await {
        listed = lab.listed(group).await?;
    }
    // A list that lags says nothing about rules.
    if !listed.is_null() {
        let verb = if has_rule(&listed) { "had" } else { "lacked" };
        let rule = text(&made["id"]);
        let evidence = format!("after {poll}, the list of groups {verb} the new rule {rule}");
        lab.note(ListedRules, has_rule(&listed), evidence);
    }
    Ok(())
}

/// Deletes a group that a rule of its own names, and one of `other`.
async fn delete_named_group(lab: &mut Lab, other: &Resource) -> Result<()> {
    let named = lab.make(SecurityGroup, "named", json!({})).await?;
    let rule = json!({"direction": "ingress", "remoteSecurityGroupId": named.id});
    for (method, path, body) in [
        (Method::POST, format!("{named}/rules"), rule.clone()),
        (Method::POST, format!("{other}/rules"), rule),
        (Method::DELETE, named.to_string(), Value::Null),
    ] {
        let reply = lab.ask(method, path, body).await?;
        if reply.is_refused() {
            lab.note(NamedGroupGoes, false, reply);
            return Ok(());
        }
    }
    // A rule that stayed and lost its group would let everyone in.
    let is_closed = |it: &Value| {
        items(&it["rules"])
            .iter()
            .all(|it| it["direction"] != "ingress")
    };
    let seen = lab.watch(other, lab.pace.write_grace(), is_closed).await?;
    let verb = if seen.is_so { "had lost" } else { "still had" };
    let evidence = format!(
        "{} after {named} was deleted, {other} {verb} its rule",
        seen.after
    );
    lab.note(NamedGroupGoes, seen.is_so, evidence);
    Ok(())
}
