//! One HTTP exchange: its limits, its metrics, its log line, and what a failure means.

use std::time::{Duration, Instant, SystemTime};

use reqwest::header::RETRY_AFTER;
use reqwest::{ClientBuilder, RequestBuilder, Response, StatusCode, redirect};
use serde::de::IgnoredAny;
use tracing::{debug, info, warn};

use super::request::Operation;
use super::{Error, ErrorKind, Metrics, Result, message};
use crate::term::Term;

pub(super) const CALL_TIMEOUT: Duration = Duration::from_secs(30);
/// Lists have no pages, and carry every server's user data.
pub(super) const LIST_TIMEOUT: Duration = Duration::from_secs(180);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The most that one resource may take, alone or in a list.
pub(super) const MAX_ITEM_BYTES: usize = 4 << 20;
const MAX_ERROR_BYTES: usize = 256 << 10;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(300);
/// Assumed for a 429 without `Retry-After`.
const DEFAULT_RETRY_AFTER: Duration = Duration::from_secs(2);

/// What every HTTP client of the program starts from. It heeds `HTTPS_PROXY`, `HTTP_PROXY`,
/// `ALL_PROXY`, `NO_PROXY`, `SSL_CERT_FILE` and `SSL_CERT_DIR`, and follows no redirect.
pub(crate) fn http_client() -> ClientBuilder {
    reqwest::Client::builder()
        .user_agent(concat!(
            env!("CARGO_PKG_NAME"),
            "/",
            env!("CARGO_PKG_VERSION")
        ))
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        // Otherwise a dead HTTP/2 connection stays in the pool, and swallows call after call.
        .http2_keep_alive_interval(Duration::from_secs(15))
}

/// The innermost reason for a failure, which names no URL.
pub(crate) fn root_cause(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return "timed out".to_owned();
    }
    let error = error.without_url();
    let mut cause: &dyn std::error::Error = &error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}

/// Sends `request`, and returns the reply if it is a success. `secrets` gives what a refusal must
/// not quote.
pub(super) async fn exchange(
    request: RequestBuilder,
    operation: Operation,
    metrics: &Metrics,
    secrets: impl FnOnce() -> Vec<Vec<u8>>,
) -> Result<Response> {
    let (http, request) = request.build_split();
    let request = request.map_err(failure)?;
    let is_read = request.method().is_safe();
    let path = request.url().path().to_owned();

    let started = Instant::now();
    let reply = http.execute(request).await;
    let status = reply.as_ref().ok().map(Response::status);
    metrics.called(operation, status, started.elapsed());
    let status = status.map(|status| status.as_u16());
    let request_id = reply.as_ref().ok().and_then(request_id);

    let outcome = match reply {
        Ok(reply) if reply.status().is_success() => Ok(reply),
        Ok(reply) => Err(refusal(reply, &secrets()).await),
        Err(error) => Err(failure(error)),
    };
    match &outcome {
        Err(error) if !(is_read && error.kind == ErrorKind::NotFound) => {
            warn!(%operation, path, status, request_id, %error, "call to STACKIT failed");
        }
        _ if is_read => debug!(%operation, path, status, request_id, "called STACKIT"),
        _ => info!(%operation, path, status, request_id, "called STACKIT"),
    }
    outcome
}

/// Begins an [`exchange`] only during `term`, and gives it up when that ends.
pub(super) async fn during(
    term: &Term,
    exchange: impl Future<Output = Result<Response>>,
) -> Result<Response> {
    term.check()
        .map_err(|lapsed| Error::unsent(ErrorKind::Transient, lapsed.to_string()))?;
    let outcome = term.guard(exchange).await;
    outcome.map_err(|lapsed| Error::unanswered(lapsed.to_string()))?
}

/// Feeds the body to `consume` as it arrives.
pub(super) async fn stream_body(
    mut reply: Response,
    limit: usize,
    mut consume: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mut size = 0;
    while let Some(chunk) = reply.chunk().await.map_err(failure)? {
        size += chunk.len();
        if size > limit {
            return Err(too_large(limit));
        }
        consume(&chunk)?;
    }
    Ok(())
}

pub(super) async fn read_body(reply: Response, limit: usize) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    stream_body(reply, limit, |chunk| {
        body.extend_from_slice(chunk);
        Ok(())
    })
    .await?;
    Ok(body)
}

pub(super) fn too_large(limit: usize) -> Error {
    Error::unanswered(format!(
        "STACKIT's reply is over the limit of {} MiB",
        limit >> 20
    ))
}

fn failure(error: reqwest::Error) -> Error {
    if error.is_connect() || error.is_builder() {
        let message = format!("cannot reach STACKIT: {}", root_cause(error));
        Error::unsent(ErrorKind::Transient, message)
    } else {
        Error::unanswered(format!(
            "no complete reply from STACKIT: {}",
            root_cause(error)
        ))
    }
}

async fn refusal(reply: Response, secrets: &[Vec<u8>]) -> Error {
    let status = reply.status();
    let request_id = request_id(&reply);
    let asked =
        header(&reply, RETRY_AFTER.as_str()).and_then(|v| retry_after(v, SystemTime::now()));
    let body = read_body(reply, MAX_ERROR_BYTES).await;
    let from_the_api = body
        .as_ref()
        .is_ok_and(|body| body.is_empty() || serde_json::from_slice::<IgnoredAny>(body).is_ok());
    let words = message::extract(&body.unwrap_or_default(), secrets);

    let kind = match ErrorKind::of_reply(status, &words) {
        // A proxy's or gateway's own 404 page is no proof that a resource is gone.
        ErrorKind::NotFound if !from_the_api => ErrorKind::Transient,
        kind => kind,
    };
    // 408 and 499 come from a gateway that stopped waiting, while the work may have gone on.
    let refused = status.is_client_error() && !matches!(status.as_u16(), 408 | 499);
    Error {
        kind,
        message: describe(status, &words),
        request_id,
        retry_after: asked.or((kind == ErrorKind::Throttled).then_some(DEFAULT_RETRY_AFTER)),
        may_have_happened: !refused,
    }
}

fn describe(status: StatusCode, words: &str) -> String {
    match words {
        "" => format!("STACKIT answered {status}"),
        words => format!("STACKIT answered {}: {words}", status.as_u16()),
    }
}

fn header<'a>(reply: &'a Response, name: &str) -> Option<&'a str> {
    reply.headers().get(name)?.to_str().ok()
}

fn request_id(reply: &Response) -> Option<String> {
    header(reply, "x-request-id").map(str::to_owned)
}

/// Reads `Retry-After`, which is a number of seconds or a date.
fn retry_after(value: &str, now: SystemTime) -> Option<Duration> {
    let wait = match value.parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => httpdate::parse_http_date(value)
            .ok()?
            .duration_since(now)
            .ok()?,
    };
    Some(wait.min(MAX_RETRY_AFTER))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date_and_has_a_limit() {
        let now = httpdate::parse_http_date("Wed, 21 Oct 2026 07:28:00 GMT").unwrap();
        for (value, seconds) in [
            ("7", Some(7)),
            ("Wed, 21 Oct 2026 07:28:30 GMT", Some(30)),
            ("18446744073709551615", Some(300)),
            ("Wed, 21 Oct 2026 07:00:00 GMT", None),
            ("-1", None),
        ] {
            assert_eq!(
                retry_after(value, now),
                seconds.map(Duration::from_secs),
                "{value}"
            );
        }
    }
}
