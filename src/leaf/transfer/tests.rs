//! Transfers between endpoints of one loopback server.

use std::convert::Infallible;

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::Redirect;
use axum::routing::{get, put};
use futures::{StreamExt, stream};
use sha2::Digest;
use tokio::net::TcpListener;
use tokio::sync::{Notify, mpsc};

use super::*;

const SIZE: usize = 1 << 20;

fn disk() -> Vec<u8> {
    (0..SIZE).map(|at| (at % 251) as u8).collect()
}

/// What the upload endpoint saw. The body is `None` if it never arrived whole.
struct Upload {
    headers: axum::http::HeaderMap,
    body: Option<Vec<u8>>,
}

struct Fixture {
    base: String,
    transfers: Transfers,
    changed: Arc<Notify>,
    upload_began: Arc<Notify>,
    /// Lets `/held` send its second half.
    release: Arc<Notify>,
    uploads: mpsc::UnboundedReceiver<Upload>,
}

impl Fixture {
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let (record, uploads) = mpsc::unbounded_channel();
        let (upload_began, release) = (Arc::new(Notify::new()), Arc::new(Notify::new()));

        let began = upload_began.clone();
        let receive = async move |request: Request| {
            let (parts, body) = request.into_parts();
            began.notify_one();
            // A task of its own, which outlives a broken connection.
            let reading = tokio::spawn(async move {
                let body = axum::body::to_bytes(body, SIZE).await.ok().map(Vec::from);
                let headers = parts.headers;
                _ = record.send(Upload { headers, body });
            });
            reading.await.unwrap();
        };
        let released = release.clone();
        let held = async move || {
            let half = || Ok::<_, Infallible>(vec![7; SIZE / 2]);
            let rest = stream::once(async move {
                released.notified().await;
                half()
            });
            let body = Body::from_stream(stream::iter([half()]).chain(rest));
            ([("content-length", SIZE)], body)
        };
        let unsized_disk = async || Body::from_stream(stream::iter([Ok::<_, Infallible>(disk())]));
        let redirect = |to: String| get(async move || Redirect::temporary(&to));
        let by_name = |scheme| redirect(format!("{scheme}://localhost:{port}/disk"));
        let expired = async || (StatusCode::FORBIDDEN, "signature=s3cret");
        let routes = Router::new()
            .route("/disk", get(async || disk()))
            .route("/held", get(held))
            .route("/unsized", get(unsized_disk))
            .route("/empty", get(async || ()))
            .route("/busy", get(async || StatusCode::SERVICE_UNAVAILABLE))
            .route("/moved", redirect("/disk".into()))
            .route("/loop", redirect("/loop".into()))
            .route("/to-http", by_name("http"))
            .route("/to-private", by_name("https"))
            .route("/upload", put(receive))
            .route("/expired", put(expired));
        tokio::spawn(axum::serve(listener, routes).into_future());

        Self {
            base: format!("http://127.0.0.1:{port}"),
            transfers: Transfers::new(vec!["127.0.0.1".into()]),
            changed: Arc::default(),
            upload_began,
            release,
            uploads,
        }
    }

    fn transfer(&self, from: &str, to: &str, digests: Vec<Expected>) -> Transfer {
        let url = |path| format!("{}/{path}?signature=s3cret", self.base);
        let spec = Spec {
            source_url: url(from),
            upload_url: url(to),
            digests,
        };
        let changed = self.changed.clone();
        self.transfers.start(spec, move || changed.notify_one())
    }

    async fn outcome(&self, transfer: &Transfer) -> Result<u64, TransferError> {
        loop {
            match transfer.state() {
                State::Running { .. } => self.changed.notified().await,
                State::Done { size } => return Ok(size),
                State::Failed(error) => {
                    assert!(!format!("{error} {error:?}").contains("s3cret"), "{error}");
                    return Err(error);
                }
            }
        }
    }
}

#[tokio::test]
async fn a_redirected_file_arrives_whole_with_its_length_and_no_authorization() {
    let mut fixture = Fixture::start().await;
    let digests = vec![
        Expected::Sha256(hex::encode_upper(sha2::Sha256::digest(disk()))),
        Expected::Sha512(hex::encode(sha2::Sha512::digest(disk()))),
        Expected::Md5(hex::encode(md5::Md5::digest(disk()))),
    ];
    let transfer = fixture.transfer("moved", "upload", digests);
    assert_eq!(fixture.outcome(&transfer).await, Ok(SIZE as u64));

    let upload = fixture.uploads.recv().await.unwrap();
    assert!(upload.body == Some(disk()));
    assert_eq!(upload.headers["content-length"], SIZE.to_string());
    assert_eq!(upload.headers["content-type"], "application/octet-stream");
    assert!(!upload.headers.contains_key("authorization"));
}

#[tokio::test]
async fn a_file_with_the_wrong_digest_is_never_uploaded_whole() {
    let mut fixture = Fixture::start().await;
    let transfer = fixture.transfer("held", "upload", vec![Expected::Sha256("0".repeat(64))]);
    fixture.upload_began.notified().await;
    fixture.release.notify_one();

    let error = fixture.outcome(&transfer).await.unwrap_err();
    let is_wrong = matches!(error, TransferError::WrongDigest { .. });
    assert!(is_wrong && error.is_permanent(), "{error}");
    assert!(fixture.uploads.recv().await.unwrap().body.is_none());
}

#[tokio::test]
async fn a_running_transfer_shows_progress_and_stops_when_dropped() {
    let mut fixture = Fixture::start().await;
    let transfer = fixture.transfer("held", "upload", vec![]);
    fixture.upload_began.notified().await;
    fixture.changed.notified().await;
    assert!(
        matches!(transfer.state(), State::Running { sent: 1.., total } if total == SIZE as u64)
    );

    drop(transfer);
    assert!(fixture.uploads.recv().await.unwrap().body.is_none());
}

#[tokio::test]
async fn a_stalled_transfer_times_out_and_may_be_tried_again() {
    let fixture = Fixture::start().await;
    let transfer = fixture.transfer("held", "upload", vec![]);
    fixture.upload_began.notified().await;
    tokio::time::pause();

    let error = fixture.outcome(&transfer).await.unwrap_err();
    let timed_out = error.to_string().ends_with("timed out");
    assert!(timed_out && !error.is_permanent(), "{error}");
}

#[tokio::test]
async fn a_failed_transfer_says_why_and_whether_to_try_again() {
    let fixture = Fixture::start().await;
    for (from, to, words, permanent) in [
        // Each redirect is checked by its scheme, and by the addresses that its name resolves to.
        ("to-http", "upload", "localhost would not use https", true),
        ("to-private", "upload", "localhost is not at a public", true),
        ("loop", "upload", "redirected more than 10 times", true),
        ("unsized", "upload", "no Content-Length", true),
        ("empty", "upload", "is empty", true),
        ("missing", "upload", "404 Not Found", true),
        ("busy", "upload", "503 Service Unavailable", false),
        ("disk", "expired", "the upload to STACKIT failed", false),
    ] {
        let transfer = fixture.transfer(from, to, vec![]);
        let error = fixture.outcome(&transfer).await.unwrap_err();
        assert!(error.to_string().contains(words), "{from}: {error}");
        assert_eq!(error.is_permanent(), permanent, "{from}");
    }
}
