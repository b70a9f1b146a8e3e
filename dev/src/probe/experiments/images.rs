//! One upload is cut short, and another is completed, used and patched.

use std::{collections::BTreeSet, io};

use anyhow::{Result, ensure};
use futures::{StreamExt, stream};
use reqwest::{Body, Method};
use serde_json::{Value, json};

use crate::probe::{
    Assumption::*,
    api::text,
    lab::{Lab, fields, has_failed},
    ledger::{Kind::Image, Resource},
    supplies::Supplies,
};

pub const NEEDS: &[&str] = &["2 images of 1 MiB", "1 volume of 1 GB"];

const SIZE: usize = 1 << 20;
const PROGRESS: &[&str] = &["status", "importProgress"];

pub async fn run(lab: &mut Lab, supplies: &Supplies) -> Result<()> {
    compare_scopes(lab).await?;
    let (cut, url) = register(lab, "cut").await?;
    upload_half(lab, &url).await?;

    let (whole, url) = register(lab, "whole").await?;
    let status = lab.api.upload(&url, SIZE, vec![0; SIZE].into()).await?;
    ensure!(status == 200, "the upload gave {status}");
    let has_begun = |it: &Value| has_data(it) || has_failed(it);
    let seen = lab.watch(&whole, lab.pace.write_grace(), has_begun).await?;
    let (after, state) = (seen.after, fields(&seen.last, PROGRESS));
    lab.note(
        ImportProgress,
        seen.is_so,
        format!("{after} after its upload, {whole} had {state}"),
    );

    // The cut upload came first, so by now it has had its turn.
    lab.reach(&whole, &["AVAILABLE"]).await?;
    let read = lab.read(&cut).await?;
    let state = fields(&read, PROGRESS);
    let evidence = format!("when a later image was AVAILABLE, the one that got half had {state}");
    lab.note(CutUpload, has_failed(&read) || !has_data(&read), evidence);

    let mut wanted = supplies.volume();
    wanted["source"] = json!({"type": "image", "id": whole.id});
    wanted["description"] = "to be cleared".into();
    let volume = lab.make_volume("from-image", wanted).await?;
    let read = lab.read(&volume).await?;
    let evidence = format!("a volume from {whole} had {}", fields(&read, &["bootable"]));
    lab.note(BootableFromImage, read["bootable"] == true, evidence);

    let patch = json!({"config": {"diskBus": null}, "minDiskSize": 0, "minRam": 0});
    clear(
        lab,
        &whole,
        patch,
        &["/config/diskBus", "/minDiskSize", "/minRam"],
    )
    .await?;
    clear(lab, &volume, json!({"description": ""}), &["/description"]).await
}

/// Looks among what only `all=true` lists for old builds of public images.
async fn compare_scopes(lab: &mut Lab) -> Result<()> {
    let plain = lab.api.list("images").await?;
    let mut added = lab.api.list("images?all=true").await?;
    added.retain(|image| plain.iter().all(|it| it["id"] != image["id"]));
    let is_old_build = |image: &&Value| {
        let mut public = plain.iter().filter(|it| it["scope"] == "public");
        public.any(|it| it["name"] == image["name"] && it["owner"] == image["owner"])
    };
    let old_builds = added.iter().filter(is_old_build);
    let scopes = BTreeSet::from_iter(old_builds.map(|it| text(&it["scope"])));
    if !added.is_empty() {
        let look_shared = scopes.contains("projects") || scopes.contains("organization");
        let all = BTreeSet::from_iter(added.iter().map(|it| text(&it["scope"])));
        let evidence =
            format!("all=true added the scopes {all:?}; old public builds had {scopes:?}");
        lab.note(ImageScopes, !look_shared, evidence);
    }
    Ok(())
}

/// Sends a patch that should empty the fields at `pointers`.
async fn clear(lab: &mut Lab, resource: &Resource, patch: Value, pointers: &[&str]) -> Result<()> {
    let reply = lab.ask(Method::PATCH, resource, patch).await?;
    if reply.is_refused() {
        lab.note(PatchClears, false, reply);
        return Ok(());
    }
    let left = |it: &Value| -> Vec<&str> {
        let is_set = |value: &Value| !(value.is_null() || *value == 0 || *value == "");
        let all = pointers.iter().copied();
        all.filter(|at| it.pointer(at).is_some_and(is_set))
            .collect()
    };
    let is_clear = |it: &Value| !it.is_null() && left(it).is_empty();
    let seen = lab
        .watch(resource, lab.pace.write_grace(), is_clear)
        .await?;
    let evidence = format!("of {pointers:?}, {resource} kept {:?}", left(&seen.last));
    lab.note(PatchClears, seen.is_so, evidence);
    Ok(())
}

fn has_data(image: &Value) -> bool {
    image["status"] == "AVAILABLE" || image["importProgress"].as_u64() > Some(0)
}

/// A new image, and its upload URL, which is a secret.
async fn register(lab: &mut Lab, part: &str) -> Result<(Resource, String)> {
    let wanted = json!({
        "diskFormat": "raw", "config": {"diskBus": "virtio"}, "minDiskSize": 1, "minRam": 1,
    });
    let reply = lab.order(Image, part, wanted).await?;
    let url = text(&reply.body["uploadUrl"]).to_owned();
    Ok((lab.arrival(Image, reply).await?, url))
}

async fn upload_half(lab: &Lab, url: &str) -> Result<()> {
    let (cutting, was_cut) = tokio::sync::oneshot::channel();
    let pause = lab.pace.poll_interval;
    let cut = async move {
        // The first half has to leave before the connection closes.
        tokio::time::sleep(pause).await;
        _ = cutting.send(());
        Err(io::Error::other("cut on purpose"))
    };
    let content = stream::iter([Ok(vec![0_u8; SIZE / 2])]).chain(stream::once(cut));
    let outcome = lab.api.upload(url, SIZE, Body::wrap_stream(content)).await;
    // An upload that failed by itself, or was refused, shows nothing.
    match (outcome, was_cut.await) {
        (Ok(status), _) => ensure!(status == 200, "half of an upload gave {status}"),
        (Err(_), Ok(())) => {}
        (Err(error), Err(_)) => return Err(error),
    }
    Ok(())
}
