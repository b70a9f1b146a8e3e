//! Removing what the ledger holds, in rounds, so that one stubborn resource holds up no other.

use std::{collections::BTreeSet, time::Instant};

use anyhow::{Result, bail};
use reqwest::Method;
use serde_json::Value;

use super::{
    api::{Denied, items, text},
    lab::Lab,
    ledger::{Kind, Resource},
};

pub async fn clean_up(lab: &mut Lab) -> Result<()> {
    let (mut told, mut troubles) = (BTreeSet::new(), Vec::new());
    let mut poll = lab.poll(lab.pace.patience);
    while poll.again().await {
        troubles = look_for_more(lab).await;
        let is_late = poll.elapsed() > lab.pace.patience / 2;
        // Most of the rest is in use while a server exists, so it isn't asked for before it is late.
        for resource in lab.ledger.made.clone() {
            let has_server = lab.ledger.made.iter().any(|it| it.kind == Kind::Server);
            if resource.kind == Kind::Server || !has_server || is_late {
                troubles.extend(advance(lab, &resource, is_late).await.err());
            }
        }
        for trouble in troubles.iter().map(|trouble| format!("{trouble:#}")) {
            if told.insert(trouble.clone()) {
                say!("  trouble: {trouble}");
            }
        }
        if lab.ledger.is_empty() {
            lab.ledger.ordered.clear();
            return Ok(());
        }
    }
    let left = lab.ledger.made.iter().map(|it| format!("{it} is left"));
    let lines = left.chain(troubles.iter().map(|trouble| format!("{trouble:#}")));
    bail!("the clean-up failed:\n{}", Vec::from_iter(lines).join("\n"))
}

/// Looks by label for what no reply named, and gives what went wrong.
async fn look_for_more(lab: &mut Lab) -> Vec<anyhow::Error> {
    let mut troubles = Vec::new();
    for kind in lab.ledger.ordered.clone() {
        let asked_at = Instant::now();
        match lab.list(kind).await {
            Ok(_) => lab.ledger.expire(kind, asked_at),
            Err(error) if error.is::<Denied>() => {
                if lab.ledger.is_expecting(kind) {
                    lab.ledger.expire(kind, asked_at);
                    troubles
                        .push(error.context(format!("this account may not list {}", kind.path())));
                }
            }
            Err(error) if lab.ledger.is_expecting(kind) => troubles.push(error),
            Err(_) => {}
        }
    }
    troubles
}

/// Takes a resource one step towards being gone.
async fn advance(lab: &mut Lab, resource: &Resource, is_late: bool) -> Result<()> {
    let Some(found) = lab.find(resource).await? else {
        lab.ledger.made.remove(resource);
        say!("  removed {resource}");
        return Ok(());
    };
    // Only its server leads to a new boot disk, so the server stays until it has named it.
    let hides_disk = resource.kind == Kind::Server && Resource::boot_disk_of(&found).is_none();
    match text(&found["status"]) {
        "DELETING" => return Ok(()),
        "CREATING" if hides_disk && !is_late => return Ok(()),
        _ => {}
    }
    // A NIC that was added later may outlive its server, and would then hold its network.
    // Their order is one of the assumptions, so of two NICs both are taken off.
    if let nics @ [_, _, ..] = items(&found["nics"]) {
        let networks =
            (nics.iter()).filter_map(|it| Resource::new(Kind::Network, &it["networkId"]));
        for network in networks.filter(|it| lab.ledger.made.contains(it)) {
            let path = format!("{resource}/{network}");
            _ = lab.api.send(Method::DELETE, &path, Value::Null).await;
        }
    }
    let path = resource.path_for_writes(&found);
    let reply = lab.api.send(Method::DELETE, &path, Value::Null).await?;
    if reply.status != 404 {
        reply.ok()?;
    }
    Ok(())
}
