//! Getting content into a registered image, from `source.url` or by hand.
//!
//! STACKIT gives the upload URL once, in the reply to the create. Without it, the only way forward
//! is to delete the empty image and register another.

use std::time::Duration;

use tokio::time::Instant;

use crate::{
    api::{self, ChecksumAlgorithm, Image, ImageSpec, ImageStatus, Reason, Redacted, UploadStatus},
    leaf::{
        blocked::in_transition,
        change::Action,
        reader::Reader,
        subject::Subject,
        transfer::{self, Expected, State, Transfer},
    },
    reconcile::{Blocked, Step},
    stackit::{Resource, wire},
};

/// The upload that this process knows of.
#[derive(Default)]
pub struct Upload {
    pub image_id: String,
    /// For an upload by hand, in case the status write fails.
    url: Option<Redacted>,
    transfer: Option<Transfer>,
    /// A digest of the URL and checksums that the transfer was started with.
    source_digest: String,
    failed_at: Option<Instant>,
}

/// The state of the upload.
#[derive(Default)]
pub struct Observed {
    pub url: Option<Redacted>,
    /// The state of the transfer that the spec asks for, if this process has one.
    pub transfer: Option<State>,
    /// How long until a failed transfer is tried again.
    pub retry_in: Option<Duration>,
    pub is_retry: bool,
}

/// The image is registered, and STACKIT has nothing to import yet.
pub(super) fn awaits_upload(cloud: &wire::Image) -> bool {
    cloud.state() == Some("CREATING") && cloud.import_progress.unwrap_or(0) == 0
}

pub(super) fn check_source(reader: &Reader<Image>) -> Step {
    let Some(source) = &reader.object.spec.source else {
        return Ok(());
    };
    let checked = reader.shared.transfers.check(&source.url);
    checked.map_err(|error| Blocked::stalled(Reason::ImportFailed, error.to_string()))
}

pub(super) fn begin(
    reader: &Reader<Image>,
    created: &wire::CreatedImage,
    status: &mut ImageStatus,
) -> Upload {
    let spec = &reader.object.spec;
    let transfer = spec.source.as_ref().map(|source| {
        let copy = transfer::Spec {
            source_url: source.url.clone(),
            upload_url: created.upload_url.clone(),
            digests: expected_digests(spec),
        };
        let waker = reader.pass.waker.clone();
        reader.shared.transfers.start(copy, move || waker.wake())
    });
    let is_by_hand = transfer.is_none();
    let url = is_by_hand.then(|| Redacted::from(&created.upload_url));
    (status.upload_url, status.upload) = (url.clone(), None);
    Upload {
        image_id: created.id.clone(),
        url,
        transfer,
        source_digest: source_digest(spec),
        failed_at: None,
    }
}

pub(super) fn observe(
    reader: &Reader<Image>,
    cloud: &wire::Image,
    upload: &mut Upload,
) -> Observed {
    let (spec, is_retry) = (&reader.object.spec, reader.pass.is_retry());
    let is_current = upload.source_digest == source_digest(spec);
    let current = upload.transfer.as_ref().filter(|_| is_current);
    let (transfer, mut retry_in) = (current.map(Transfer::state), None);
    if awaits_upload(cloud) && spec.source.is_some() {
        match transfer {
            Some(State::Failed(_)) if !is_retry => {
                let waited = upload.failed_at.get_or_insert_with(Instant::now).elapsed();
                retry_in = reader.slow_retry().checked_sub(waited);
            }
            // This also stops a transfer that the spec no longer asks for.
            Some(State::Failed(_)) | None => *upload = Upload::default(),
            Some(_) => {}
        }
    }
    let url = upload.url.clone();
    Observed {
        url,
        transfer,
        retry_in,
        is_retry,
    }
}

/// Blocked until the image has the content that the spec asks for.
pub(super) fn plan(
    subject: &Subject<Image>,
    cloud: &wire::Image,
    observed: Observed,
    status: &mut ImageStatus,
) -> Step<Option<Action>> {
    let spec = &subject.object.spec;
    if !awaits_upload(cloud) {
        return check_checksum(spec, cloud).map(|()| None);
    }
    if spec.source.is_some() {
        return plan_transfer(cloud, observed, &mut status.upload).map(Some);
    }
    status.upload_url = observed.url.or(status.upload_url.take());
    match status.upload_url {
        Some(_) => Err(Blocked::waiting(
            Reason::AwaitingUpload,
            "upload the image with an HTTP PUT to status.uploadUrl",
        )
        .doubtful()),
        None if subject.is_import() => Err(in_transition(cloud)),
        None => Ok(Some(Action::Remake("its upload URL was lost".into()))),
    }
}

fn plan_transfer(
    cloud: &wire::Image,
    observed: Observed,
    report: &mut Option<UploadStatus>,
) -> Step<Action> {
    match observed.transfer {
        Some(State::Running { sent, total }) => {
            *report = Some(progress(sent, total, false));
            let percent = (sent * 100).checked_div(total).unwrap_or(0);
            let message = format!("copying the image: {percent}%");
            Err(Blocked::waiting(Reason::Uploading, message))
        }
        Some(State::Done { size }) => {
            *report = Some(progress(size, size, true));
            Err(in_transition(cloud))
        }
        Some(State::Failed(error)) if !observed.is_retry => match observed.retry_in {
            _ if error.is_permanent() => {
                Err(Blocked::stalled(Reason::ImportFailed, error.to_string()))
            }
            Some(left) => {
                Err(Blocked::failed(Reason::ImportFailed, error.to_string()).recheck_after(left))
            }
            None => Ok(Action::Remake("its upload failed".into())),
        },
        None if report.as_ref().is_some_and(|report| report.verified) => Err(in_transition(cloud)),
        _ => Ok(Action::Remake("its upload did not finish".into())),
    }
}

/// A transfer checks the digest itself, and never completes an upload that fails it. Of an upload
/// by hand, we know only the digest that STACKIT reports.
fn check_checksum(spec: &ImageSpec, cloud: &wire::Image) -> Step {
    let (Some(wanted), Some(actual), None) = (&spec.checksum, &cloud.checksum, &spec.source) else {
        return Ok(());
    };
    let comparable = serde_json::to_value(wanted.algorithm)? == actual.algorithm;
    if !comparable || wanted.digest.eq_ignore_ascii_case(&actual.digest) {
        return Ok(());
    }
    let message = format!(
        "spec.checksum: STACKIT reports the digest {}; if the upload was wrong, delete this Image \
         and apply it again",
        actual.digest
    );
    Err(Blocked::stalled(Reason::ImportFailed, message))
}

fn expected_digests(spec: &ImageSpec) -> Vec<Expected> {
    let source = spec.source.as_ref();
    let sha256 = source.and_then(|it| it.sha256.clone().map(Expected::Sha256));
    let checksum = spec.checksum.clone().map(|sum| match sum.algorithm {
        ChecksumAlgorithm::Md5 => Expected::Md5(sum.digest),
        ChecksumAlgorithm::Sha512 => Expected::Sha512(sum.digest),
    });
    sha256.into_iter().chain(checksum).collect()
}

fn source_digest(spec: &ImageSpec) -> String {
    api::digest(&(&spec.source, &spec.checksum))
}

fn progress(sent: u64, total: u64, verified: bool) -> UploadStatus {
    UploadStatus {
        sent_bytes: sent.cast_signed(),
        total_bytes: total.cast_signed(),
        verified,
    }
}
