//! The part of the experiment with servers in which one is deallocated, and started again.

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};

use super::servers::{is_attached, note_launch};
use crate::probe::{
    Assumption::*,
    api::items,
    lab::{Lab, fields},
    ledger::Resource,
};

/// How the operator tells a 400 that will pass from one that will not.
const STATE_WORDS: [&str; 2] = ["status must be", "current status"];

/// `disks` are the boot disk and the data disk.
pub async fn there_and_back(lab: &mut Lab, server: &Resource, disks: [&Resource; 2]) -> Result<()> {
    let action = |name| format!("{server}/{name}");
    lab.write(Method::POST, action("deallocate"), Value::Null)
        .await?;
    lab.reach(server, &["DEALLOCATED"]).await?;
    note_disks(lab, "DEALLOCATED", disks, is_reserved).await?;

    let read = lab.read(server).await?;
    note_launch(lab, &read);
    let [_, data] = disks;
    let has_data = items(&read["volumes"]).contains(&json!(data.id));
    let state = fields(&read, &["metadata", "volumes"]);
    let evidence = format!("a server with {data} and the metadata probe=yes had {state}");
    lab.note(
        DeallocatedServer,
        has_data && read["metadata"]["probe"] == "yes",
        evidence,
    );
    if is_reserved(&lab.read(data).await?) {
        write_to_reserved(lab, data).await?;
    }

    lab.write(Method::POST, action("start"), Value::Null)
        .await?;
    lab.reach(server, &["ACTIVE"]).await?;
    note_disks(lab, "ACTIVE again", disks, |it| is_attached(it, server)).await
}

fn is_reserved(volume: &Value) -> bool {
    volume["status"] == "RESERVED" && volume["serverId"].is_null()
}

async fn note_disks(
    lab: &mut Lab,
    phase: &str,
    disks: [&Resource; 2],
    is_right: impl Fn(&Value) -> bool,
) -> Result<()> {
    for (role, disk) in ["boot", "data"].into_iter().zip(disks) {
        let seen = lab.watch(disk, lab.pace.write_grace(), &is_right).await?;
        let (after, state) = (seen.after, fields(&seen.last, &["status", "serverId"]));
        let evidence = format!("{after} after the server was {phase}, its {role} disk had {state}");
        lab.note(DeallocatedDisks, seen.is_so, evidence);
    }
    Ok(())
}

async fn write_to_reserved(lab: &mut Lab, data: &Resource) -> Result<()> {
    let patch = json!({"labels": {"changed": "yes"}});
    let reply = lab.ask(Method::PATCH, data, patch).await?;
    lab.note(ReservedWrites, reply.is_accepted(), &reply);

    let resize = format!("{data}/resize");
    let reply = lab.ask(Method::POST, resize, json!({"size": 3})).await?;
    lab.note(ReservedWrites, reply.is_refused(), &reply);
    if reply.is_accepted() {
        let has_grown = |it: &Value| it["size"] == 3 && it["status"] != "RESIZING";
        lab.until(data, "3 GB", has_grown).await?;
    } else if matches!(reply.status, 400 | 422) {
        let said = reply.to_string().to_lowercase();
        let names_state = STATE_WORDS.iter().any(|words| said.contains(words));
        lab.note(
            RefusalRepeats,
            names_state,
            format!("in the wrong state, {reply}"),
        );
    }
    Ok(())
}
