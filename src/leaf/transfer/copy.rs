//! Streams the download into the upload.

use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt, stream};
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE};
use reqwest::{Body, StatusCode};
use tokio::sync::mpsc::{self, error::SendTimeoutError};
use tokio::time::{Instant, timeout};

use super::Spec;
use super::TransferError::{self, Download, Upload};
use super::digest::Verifier;
use super::guard::Guard;
use super::source::{self, STALL_TIMEOUT, Source};
use crate::stackit::{http_client, root_cause};

/// How long STACKIT may take to answer after the last byte.
const FINISH_TIMEOUT: Duration = Duration::from_secs(600);
/// Few transfers run at once, so a slow source must not block the others for ever: after the grace
/// period, it must have averaged this rate.
const MIN_BYTES_PER_SECOND: u64 = 64 << 10;
const GRACE_PERIOD: Duration = Duration::from_secs(600);

/// Returns the file's size. `progress` gets the bytes sent and the size.
pub(super) async fn run(
    guard: &Guard,
    spec: Spec,
    progress: impl FnMut(u64, u64),
) -> Result<u64, TransferError> {
    let source = source::open(guard, &spec.source_url).await?;
    let size = source.size;
    let verifiers = spec.digests.into_iter().map(Verifier::new).collect();

    let (sender, receiver) = mpsc::channel(1);
    let mut upload = pin!(upload(&spec.upload_url, size, receiver));
    let sent = tokio::select! {
        biased;
        sent = pump(source, verifiers, sender, progress) => sent?,
        answer = &mut upload => return answer.and(Err(answered_early())),
    };
    timeout(FINISH_TIMEOUT, upload)
        .await
        .map_err(|_| Upload("timed out".into()))??;
    if sent < size {
        return Err(answered_early());
    }
    Ok(size)
}

fn answered_early() -> TransferError {
    Upload("it was answered before the whole file was sent".into())
}

/// Feeds the download to `upload`, and returns the bytes sent: fewer if the upload ended first.
async fn pump(
    mut source: Source,
    mut verifiers: Vec<Verifier>,
    upload: mpsc::Sender<Bytes>,
    mut progress: impl FnMut(u64, u64),
) -> Result<u64, TransferError> {
    let started = Instant::now();
    let mut sent = 0;
    while sent < source.size {
        if started.elapsed() > GRACE_PERIOD + Duration::from_secs(sent / MIN_BYTES_PER_SECOND) {
            return Err(TransferError::TooSlow);
        }
        let chunk = source.body.chunk().await;
        let chunk = chunk.map_err(|error| Download(root_cause(error)))?;
        let chunk = chunk.ok_or_else(|| Download("the file ended early".into()))?;
        let received = sent + chunk.len() as u64;

        verifiers.iter_mut().for_each(|it| it.update(&chunk));
        if received >= source.size {
            verifiers.drain(..).try_for_each(Verifier::finish)?;
        }
        match upload.send_timeout(chunk, STALL_TIMEOUT).await {
            Ok(()) => sent = received,
            Err(SendTimeoutError::Timeout(_)) => return Err(Upload("timed out".into())),
            Err(SendTimeoutError::Closed(_)) => break,
        }
        progress(sent, source.size);
    }
    Ok(sent)
}

/// The URL is pre-signed, so there is no Authorization header. The body of a refusal is not shown,
/// as object stores quote the signature in it.
async fn upload(
    url: &str,
    size: u64,
    mut chunks: mpsc::Receiver<Bytes>,
) -> Result<(), TransferError> {
    let body = stream::poll_fn(move |context| chunks.poll_recv(context)).map(Ok::<_, Infallible>);
    let client = source::build(http_client()).await.map_err(Upload)?;
    let reply = client
        .put(url)
        .header(CONTENT_TYPE, "application/octet-stream")
        .header(CONTENT_LENGTH, size)
        .body(Body::wrap_stream(body))
        .send()
        .await
        .map_err(|error| Upload(root_cause(error)))?;
    match reply.status() {
        StatusCode::OK => Ok(()),
        status => Err(Upload(format!("it was answered with {status}"))),
    }
}
