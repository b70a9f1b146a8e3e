//! Labels, lists, errors and snapshots, tried on volumes.

use anyhow::{Result, ensure};
use reqwest::Method;
use serde_json::{Value, json};

use crate::probe::{
    Assumption::*,
    api::items,
    lab::{Lab, fields, selecting},
    ledger::{
        Kind::{Snapshot, Volume},
        Resource,
    },
    supplies::Supplies,
};

pub const NEEDS: &[&str] = &[
    "2 volumes of 1 GB",
    "2 more that should be refused, of a class that doesn't exist",
    "1 snapshot of 1 GB",
];

/// Like the labels by which the operator finds its resources, with dots on both sides.
const DOTTED_KEY: &str = "sostackit.dev.probe";
const DOTTED_VALUE: &str = "web.volumes.data";

pub async fn run(lab: &mut Lab, supplies: &Supplies) -> Result<()> {
    order_the_impossible(lab, supplies).await?;
    let volume = lab.make_volume("plain", supplies.volume()).await?;
    compare_list_and_read(lab, &volume).await?;
    use_dots(lab, supplies).await?;
    delete_under_snapshot(lab, &volume).await
}

async fn order_the_impossible(lab: &mut Lab, supplies: &Supplies) -> Result<()> {
    let mut impossible = supplies.volume();
    impossible["performanceClass"] = "no_such_class".into();
    let first = lab.order(Volume, "refused-1", impossible.clone()).await?;
    ensure!(
        first.is_refused(),
        "{first}, for a class that doesn't exist"
    );
    let second = lab.order(Volume, "refused-2", impossible).await?;
    lab.note(
        RefusalRepeats,
        second.is_refused(),
        format!("{first}; then {second}"),
    );
    Ok(())
}

/// `volume` was ordered after the refused ones, so a list that has it would have them too.
async fn compare_list_and_read(lab: &mut Lab, volume: &Resource) -> Result<()> {
    let read = lab.label(volume, json!({"changed": "yes"})).await?;
    let all = lab.list(Volume).await?;
    let Some(listed) = all.iter().find(|it| it["id"] == volume.id) else {
        return Ok(());
    };
    let [read, listed] = [&read, listed].map(|it| fields(it, &["status", "labels"]));
    let evidence = match read == listed {
        true => format!("straight after a change, a read and the list both had {read}"),
        false => format!("a read had {read}, and then the list had {listed}"),
    };
    lab.note(CurrentLists, read == listed, evidence);

    let parts: Vec<_> = all.iter().filter_map(|it| lab.ledger.part_of(it)).collect();
    let evidence = format!("after refused-1 was refused, the list had {parts:?}");
    lab.note(RefusalIsVoid, !parts.contains(&"refused-1"), evidence);
    Ok(())
}

async fn use_dots(lab: &mut Lab, supplies: &Supplies) -> Result<()> {
    let mut wanted = supplies.volume();
    wanted["labels"] = json!({DOTTED_KEY: DOTTED_VALUE});
    let reply = lab.order(Volume, "dotted", wanted).await?;
    if reply.is_refused() {
        lab.note(DottedLabels, false, reply);
        return Ok(());
    }
    let volume = lab.arrival(Volume, reply).await?;
    let read = lab.reach(&volume, &["AVAILABLE"]).await?;
    let is_kept = read["labels"][DOTTED_KEY] == DOTTED_VALUE;
    let evidence = format!("{volume} read back with {}", fields(&read, &["labels"]));
    lab.note(DottedLabels, is_kept, evidence);

    // A list that lags says nothing about dots.
    if !lab.listed(&volume).await?.is_null() {
        let path = selecting(Volume, &format!("{DOTTED_KEY}={DOTTED_VALUE}"));
        let reply = lab.api.get(&path).await?.decisive()?;
        let mut selected = items(&reply.body["items"]).iter();
        let is_found = selected.any(|it| it["id"] == volume.id);
        let verb = if is_found { "with" } else { "without" };
        lab.note(
            DottedLabels,
            is_found,
            format!("{reply}, {verb} the volume"),
        );
    }
    Ok(())
}

async fn delete_under_snapshot(lab: &mut Lab, volume: &Resource) -> Result<()> {
    let wanted = json!({"volumeId": volume.id});
    let snapshot = lab.make(Snapshot, "snapshot", wanted).await?;
    lab.reach(&snapshot, &["AVAILABLE"]).await?;
    lab.reach(volume, &["AVAILABLE"]).await?;
    let reply = lab.ask(Method::DELETE, volume, Value::Null).await?;
    let is_held = matches!(reply.status, 400 | 409);
    lab.note(
        SnapshotHoldsVolume,
        is_held,
        format!("while it had a snapshot, {reply}"),
    );
    if is_held {
        lab.remove(&snapshot).await?;
        lab.remove(volume).await?;
    }
    Ok(())
}
