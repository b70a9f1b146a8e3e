//! One upload is cut short, and another is completed.

use std::io;

use anyhow::{Result, ensure};
use futures::{StreamExt, stream};
use reqwest::Body;
use serde_json::{Value, json};

use crate::probe::{
    Assumption::*,
    api::text,
    lab::{Lab, fields, has_failed},
    ledger::{Kind::Image, Resource},
};

pub const NEEDS: &[&str] = &["2 images of 1 MiB"];

const SIZE: usize = 1 << 20;
const PROGRESS: &[&str] = &["status", "importProgress"];

pub async fn run(lab: &mut Lab) -> Result<()> {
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
    Ok(())
}

fn has_data(image: &Value) -> bool {
    image["status"] == "AVAILABLE" || image["importProgress"].as_u64() > Some(0)
}

/// A new image, and its upload URL, which is a secret.
async fn register(lab: &mut Lab, part: &str) -> Result<(Resource, String)> {
    let reply = lab.order(Image, part, json!({"diskFormat": "raw"})).await?;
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
