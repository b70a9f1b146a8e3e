//! A volume is backed up, deleted, and made again from its backup.

use anyhow::Result;
use reqwest::Method;
use serde_json::{Value, json};

use crate::probe::{
    Assumption::*,
    lab::{Lab, fields, has_failed},
    ledger::Kind::{Backup, Volume},
    supplies::Supplies,
};

pub const NEEDS: &[&str] = &["2 volumes of 1 GB, one after the other", "1 backup of 1 GB"];

pub async fn run(lab: &mut Lab, supplies: &Supplies) -> Result<()> {
    let original = lab.make_volume("original", supplies.volume()).await?;
    let of_original = json!({"source": {"type": "volume", "id": original.id}});
    let backup = lab.make(Backup, "backup", of_original).await?;
    lab.reach(&backup, &["AVAILABLE"]).await?;
    lab.reach(&original, &["AVAILABLE"]).await?;

    let reply = lab.ask(Method::DELETE, &original, Value::Null).await?;
    if reply.is_refused() {
        lab.note(
            BackupOutlivesVolume,
            false,
            format!("while it had a backup, {reply}"),
        );
        return Ok(());
    }
    lab.until(&original, "gone", Value::is_null).await?;
    let left = lab.find(&backup).await?.unwrap_or_default();
    let evidence = format!(
        "with its volume gone, {backup}: {}",
        fields(&left, &["status"])
    );
    let is_usable = left["status"] == "AVAILABLE";
    lab.note(BackupOutlivesVolume, is_usable, evidence);
    if !is_usable {
        return Ok(());
    }

    let mut wanted = supplies.volume();
    let source = json!({"type": "backup", "id": backup.id});
    wanted["source"] = source.clone();
    let reply = lab.order(Volume, "restored", wanted).await?;
    if reply.is_refused() {
        lab.note(
            BackupOutlivesVolume,
            false,
            format!("for a volume from it, {reply}"),
        );
        return Ok(());
    }
    let restored = lab.arrival(Volume, reply).await?;
    let has_ended = |it: &Value| it["status"] == "AVAILABLE" || has_failed(it);
    let read = lab.until(&restored, "restored", has_ended).await?;
    let evidence = format!("a volume from it had {}", fields(&read, &["status"]));
    lab.note(BackupOutlivesVolume, !has_failed(&read), evidence);
    let evidence = format!("a volume from {backup} had {}", fields(&read, &["source"]));
    lab.note(SourceReadsBack, read["source"] == source, evidence);
    Ok(())
}
