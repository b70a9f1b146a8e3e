//! Opens the download, checking the URL and each redirect against the guard.

use std::net::SocketAddr;
use std::time::Duration;

use reqwest::header::{ACCEPT_ENCODING, LOCATION};
use reqwest::{Client, ClientBuilder, Response, StatusCode, Url};

use super::TransferError::{self, Download};
use super::guard::{Access, Guard, check_addresses};
use crate::stackit::{http_client, root_cause};

const MAX_REDIRECTS: usize = 10;
/// How long either side may go without progress.
pub(super) const STALL_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct Source {
    pub body: Response,
    pub size: u64,
}

pub(super) fn parse(url: &str) -> Result<Url, TransferError> {
    url.parse().map_err(|_| TransferError::InvalidUrl)
}

pub(super) async fn open(guard: &Guard, url: &str) -> Result<Source, TransferError> {
    let mut url = parse(url)?;
    for _ in 0..=MAX_REDIRECTS {
        let reply = get(guard, &url).await?;
        let host = url.host_str().unwrap_or_default().to_owned();
        match (reply.status(), reply.headers().get(LOCATION)) {
            (StatusCode::OK, _) => {
                return match reply.content_length() {
                    None => Err(TransferError::UnknownLength { host }),
                    Some(0) => Err(TransferError::Empty),
                    Some(size) => Ok(Source { body: reply, size }),
                };
            }
            (status, Some(location)) if status.is_redirection() => {
                let location = String::from_utf8_lossy(location.as_bytes());
                url = url.join(&location).map_err(|_| TransferError::InvalidUrl)?;
            }
            (status, _) => return Err(TransferError::SourceRefused { host, status }),
        }
    }
    Err(TransferError::TooManyRedirects {
        limit: MAX_REDIRECTS,
    })
}

/// The name is resolved here, not in the HTTP client, which would skip that behind a proxy. Without
/// a proxy, the client then connects only to the addresses that were checked. A proxy resolves the
/// name once more, but whatever it finds must still show a certificate for that name.
async fn get(guard: &Guard, url: &Url) -> Result<Response, TransferError> {
    let mut builder = http_client().read_timeout(STALL_TIMEOUT);
    if guard.check(url)? == Access::IfPublic {
        let host = url.host_str().unwrap_or_default();
        let addresses: Vec<_> = tokio::net::lookup_host((host, 0))
            .await
            .map_err(|error| Download(format!("cannot resolve {host}: {error}")))?
            .collect();
        check_addresses(host, addresses.iter().map(SocketAddr::ip))?;
        builder = builder.resolve_to_addrs(host, &addresses);
    }
    let client = build(builder).await.map_err(Download)?;
    let request = client.get(url.clone()).header(ACCEPT_ENCODING, "identity");
    let reply = request.send().await;
    reply.map_err(|error| Download(root_cause(error)))
}

/// Builds the client on a blocking thread, since that reads every trusted CA from disk. It uses
/// HTTP/1, which buffers little and breaks the connection if a body is short of its Content-Length.
pub(super) async fn build(builder: ClientBuilder) -> Result<Client, String> {
    tokio::task::spawn_blocking(|| builder.http1_only().build().map_err(root_cause))
        .await
        .map_err(|error| error.to_string())?
}
