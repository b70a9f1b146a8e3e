//! A loopback proxy between the operator and the API server, which can disturb writes and watches.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header, request::Parts};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::broadcast;
use tokio_util::sync::{CancellationToken, DropGuard};

/// A request that changes an object in a namespace, other than the operator's own Lease.
#[derive(Debug)]
pub struct ApiWrite {
    /// `create`, `apply`, `patch`, `update` or `delete`.
    pub verb: &'static str,
    /// The plural name, such as `servers`.
    pub resource: String,
    /// Empty for a create.
    pub name: String,
    pub is_status: bool,
    pub body: Value,
}

#[derive(Clone, Copy, Debug)]
pub enum Fate {
    /// Answers with this status, and doesn't pass the write on.
    Refuse(u16),
    /// Passes the write on, then closes the connection.
    LoseReply,
    /// Never passes the write on, and never answers.
    ParkBefore,
    /// Passes the write on, and never answers.
    ParkAfter,
}

/// What can happen to an open watch.
#[derive(Clone, Copy, Debug)]
pub enum Upset {
    /// A 410, which makes the client list again.
    Expire,
    Cut,
    /// Events are held back for this long, so the client's cache is stale.
    Lag(Duration),
}

/// Sees each write on its way in, and may ask to see the object that the API server returns.
pub type Witness = Box<dyn Fn(&ApiWrite) -> Option<OnReply> + Send + Sync>;
pub type OnReply = Box<dyn FnOnce(Value) + Send>;

type Choice = Box<dyn FnMut(&ApiWrite) -> Option<Fate> + Send>;

/// It stops when dropped.
pub struct Proxy {
    pub url: String,
    shared: Arc<Shared>,
    _stop: DropGuard,
}

struct Shared {
    upstream: kube::Client,
    witness: Witness,
    interceptor: Mutex<Option<(Choice, CancellationToken)>>,
    /// Each upset, with the text that a watch's path must contain.
    upsets: broadcast::Sender<(&'static str, Upset)>,
}

impl Proxy {
    /// Every request is passed on with the identity of `upstream`.
    pub async fn start(upstream: kube::Client, witness: Witness) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}", listener.local_addr()?);
        let shared = Arc::new(Shared {
            upstream,
            witness,
            interceptor: Mutex::default(),
            upsets: broadcast::Sender::new(16),
        });
        let stop = CancellationToken::new();
        let router = axum::Router::new().fallback(serve);
        let listener = listener.tap_io(|connection| _ = connection.set_nodelay(true));
        let server = axum::serve(listener, router.with_state(shared.clone()));
        let server = server.with_graceful_shutdown(stop.clone().cancelled_owned());
        tokio::spawn(server.into_future());
        Ok(Self {
            url,
            shared,
            _stop: stop.drop_guard(),
        })
    }

    /// Lets `choose` pick each write's fate from now on. The token fires when one is parked.
    pub fn intercept(
        &self,
        choose: impl FnMut(&ApiWrite) -> Option<Fate> + Send + 'static,
    ) -> CancellationToken {
        let parked = CancellationToken::new();
        *self.shared.interceptor.lock() = Some((Box::new(choose), parked.clone()));
        parked
    }

    pub fn stop_intercepting(&self) {
        *self.shared.interceptor.lock() = None;
    }

    /// Upsets the open watches whose path contains `text`.
    pub fn upset_watches(&self, text: &'static str, upset: Upset) {
        _ = self.shared.upsets.send((text, upset));
    }
}

async fn serve(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    // The server drops the connection when a body fails.
    let disconnect = || Body::from_stream(stream::iter([cut()])).into_response();
    shared.relay(request).await.unwrap_or_else(disconnect)
}

impl Shared {
    /// `None` if the caller is to lose its connection.
    async fn relay(&self, request: Request) -> Option<Response> {
        let (head, body) = request.into_parts();
        let body = to_bytes(body, usize::MAX).await.ok()?;
        if let Some(write) = ApiWrite::parse(&head, &body) {
            return self.relay_write(&write, head, body).await;
        }
        let uri = head.uri.to_string();
        let response = self.forward(head, body).await?;
        Some(match uri.contains("watch=true") {
            true => response.map(|events| self.relay_watch(uri, events)),
            false => response,
        })
    }

    async fn relay_write(&self, write: &ApiWrite, head: Parts, body: Bytes) -> Option<Response> {
        let pass_on = async || {
            let on_reply = (self.witness)(write);
            let (head, reply) = self.forward(head, body).await?.into_parts();
            let reply = to_bytes(reply, usize::MAX).await.ok()?;
            if let Some(on_reply) = on_reply.filter(|_| head.status.is_success()) {
                on_reply(serde_json::from_slice(&reply).unwrap_or_default());
            }
            Some(Response::from_parts(head, reply.into()))
        };
        let Some((fate, parked)) = self.fate_of(write) else {
            return pass_on().await;
        };
        match fate {
            Fate::Refuse(code) => {
                let body = axum::Json(failure(code, "Injected"));
                return Some((StatusCode::from_u16(code).ok()?, body).into_response());
            }
            Fate::LoseReply => return pass_on().await.and(None),
            Fate::ParkBefore => {}
            Fate::ParkAfter => _ = pass_on().await,
        }
        parked.cancel();
        std::future::pending().await
    }

    fn fate_of(&self, write: &ApiWrite) -> Option<(Fate, CancellationToken)> {
        let mut interceptor = self.interceptor.lock();
        let (choose, parked) = interceptor.as_mut()?;
        Some((choose(write)?, parked.clone()))
    }

    async fn forward(&self, mut head: Parts, body: Bytes) -> Option<Response> {
        head.headers.remove(header::HOST);
        let sent = self.upstream.send(Request::from_parts(head, body.into()));
        let mut response = sent.await.ok()?.map(Body::new);
        response.headers_mut().remove(header::TRANSFER_ENCODING);
        Some(response)
    }

    fn relay_watch(&self, uri: String, events: Body) -> Body {
        let watch = Watch {
            uri,
            events: events.into_data_stream(),
            upsets: self.upsets.subscribe(),
            is_mid_event: false,
        };
        Body::from_stream(stream::unfold(Some(watch), async |watch| {
            watch?.next().await
        }))
    }
}

struct Watch {
    uri: String,
    events: axum::body::BodyDataStream,
    upsets: broadcast::Receiver<(&'static str, Upset)>,
    is_mid_event: bool,
}

impl Watch {
    /// The next bytes, and the watch itself unless they are its last.
    async fn next(mut self) -> Option<(io::Result<Bytes>, Option<Self>)> {
        loop {
            tokio::select! {
                biased;
                Ok((text, upset)) = self.upsets.recv(), if !self.is_mid_event => match upset {
                    _ if !self.uri.contains(text) => {}
                    Upset::Lag(time) => tokio::time::sleep(time).await,
                    Upset::Cut => return Some((cut(), None)),
                    Upset::Expire => {
                        let event = json!({"type": "ERROR", "object": failure(410, "Expired")});
                        return Some((Ok(format!("{event}\n").into()), None));
                    }
                },
                chunk = self.events.next() => {
                    let chunk = chunk?.map_err(io::Error::other);
                    self.is_mid_event = chunk.as_ref().is_ok_and(|bytes| !bytes.ends_with(b"\n"));
                    return Some((chunk, Some(self)));
                }
            }
        }
    }
}

impl ApiWrite {
    fn parse(head: &Parts, body: &[u8]) -> Option<Self> {
        let content_type = head.headers.get(header::CONTENT_TYPE);
        let is_apply = content_type.is_some_and(|it| it == "application/apply-patch+yaml");
        let verb = match head.method {
            Method::POST => "create",
            Method::PUT => "update",
            Method::PATCH if is_apply => "apply",
            Method::PATCH => "patch",
            Method::DELETE => "delete",
            _ => return None,
        };
        let (_, path) = head.uri.path().split_once("/namespaces/")?;
        let mut segments = path.split('/').skip(1);
        Some(Self {
            verb,
            resource: segments.next().filter(|it| *it != "leases")?.into(),
            name: segments.next().unwrap_or_default().into(),
            is_status: segments.next() == Some("status"),
            body: serde_json::from_slice(body).unwrap_or_default(),
        })
    }
}

fn cut() -> io::Result<Bytes> {
    Err(io::Error::other("injected fault"))
}

fn failure(code: u16, reason: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code,
        "reason": reason, "message": "injected fault"})
}
