//! The calls of one credential.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use reqwest::header::CONTENT_LENGTH;
use reqwest::{Method, Response, Url};
use secrecy::ExposeSecret;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::Instant;

use super::decode::{self, ListDecoder, Partial};
use super::limiter::{Class, Limiter};
use super::login::Session;
use super::transport::{LIST_TIMEOUT, MAX_ITEM_BYTES, during, exchange, read_body, stream_body};
use super::wire::{Attachment, MachineType, PerformanceClass, Quotas};
use super::{
    Connector, Credential, Error, ErrorKind, Priority, Request, Resource, Result, Scope, Survey,
};

const MAX_LIST_BYTES: usize = 1 << 30;

/// Calls STACKIT as one account. Clones share the token, the rate limit and any pause that STACKIT
/// has asked for.
///
/// STACKIT has no idempotency key, so nothing is retried here, except once with a new token after
/// a 401.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    account: String,
    connector: Connector,
    limiter: Limiter,
    session: Mutex<Arc<Session>>,
}

/// The body of a successful write.
pub struct Reply(Vec<u8>);

impl Reply {
    /// A single value of an unexpected shape counts as absent.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        decode::lenient(&self.0)
    }

    /// The resource that a create made. Of an image, only the ID is filled in.
    pub fn resource<R: Resource>(&self) -> Result<R> {
        Some(self.json::<R>()?)
            .filter(|resource| !resource.id().is_empty())
            .ok_or_else(decode::unreadable)
    }
}

impl Connector {
    /// A client with a token and a rate limit of its own. It logs in at its first call.
    pub fn client(&self, credential: Credential) -> Client {
        Client(Arc::new(Shared {
            account: credential.account.clone(),
            limiter: Limiter::new(self.call_interval),
            session: Mutex::new(Session::new(self.clone(), credential)),
            connector: self.clone(),
        }))
    }
}

impl Client {
    /// Who it calls as. This is no secret, and never changes.
    pub fn account(&self) -> &str {
        &self.0.account
    }

    /// Switches this client and its clones to a new key, while the rate limit carries on.
    ///
    /// Returns false, and changes nothing, if `credential` is of another account: that one sees
    /// other resources, so it needs a client of its own.
    #[must_use]
    pub fn rotate(&self, credential: &Credential) -> bool {
        let same_account = credential.account == self.0.account;
        let mut session = self.0.session.lock();
        if same_account && session.credential != *credential {
            *session = Session::new(self.0.connector.clone(), credential.clone());
        }
        same_account
    }

    /// Everything of that kind in `scope`. A new resource may take a while to appear.
    pub async fn survey<R: Resource>(&self, scope: &Scope) -> Result<Survey<R>> {
        let entries = self.entries(scope, &Request::list::<R>()).await?;
        Ok(Survey::of(entries))
    }

    /// Like [`Client::survey`], for a caller that needs no list or map but the labels.
    pub async fn list<R: Resource>(&self, scope: &Scope) -> Result<Vec<R>> {
        let survey = self.survey(scope).await?;
        survey.blind_spot.map_or(Ok(survey.resources), Err)
    }

    /// `None` only if STACKIT answers this read with a 404.
    pub async fn get<R: Resource>(&self, scope: &Scope, id: &str) -> Result<Option<R>> {
        match self.fetch(scope, &Request::get::<R>(id), Class::Read).await {
            Ok(reply) => reply.resource().map(Some),
            Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// These say which disks would go with the server, so nothing in them is guessed.
    pub async fn attachments(&self, scope: &Scope, server_id: &str) -> Result<Vec<Attachment>> {
        let items = self.items(scope, &Request::attachments(server_id)).await?;
        decode::strict(Value::Array(items)).ok_or_else(|| Error::unreadable("an attachment"))
    }

    /// Those that can be ordered. A retired type is missing, though servers still run on it.
    pub async fn machine_types(&self, scope: &Scope) -> Result<Vec<MachineType>> {
        let request = Request::read("list", "machine type", &["machine-types"]);
        self.items(scope, &request).await
    }

    pub async fn performance_classes(&self, scope: &Scope) -> Result<Vec<PerformanceClass>> {
        let request = Request::read("list", "performance class", &["volume-performance-classes"]);
        self.items(scope, &request).await
    }

    pub async fn zones(&self, scope: &Scope) -> Result<Vec<String>> {
        #[derive(serde::Deserialize)]
        struct Zones {
            items: Vec<String>,
        }
        let reply = self
            .fetch(scope, &Request::zones(&scope.region), Class::Read)
            .await?;
        Ok(reply.json::<Zones>()?.items)
    }

    pub async fn quotas(&self, scope: &Scope) -> Result<Quotas> {
        let request = Request::read("get", "quota", &["quotas"]);
        self.fetch(scope, &request, Class::Read).await?.json()
    }

    pub async fn has_affinity_group(&self, scope: &Scope, id: &str) -> Result<bool> {
        let request = Request::read("get", "affinity group", &["affinity-groups", id]);
        match self.fetch(scope, &request, Class::Read).await {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(false),
            reply => reply.map(|_| true),
        }
    }

    pub async fn send(
        &self,
        scope: &Scope,
        request: &Request,
        priority: Priority,
    ) -> Result<Reply> {
        self.fetch(scope, request, Class::Write(priority)).await
    }

    async fn fetch(&self, scope: &Scope, request: &Request, class: Class) -> Result<Reply> {
        let reply = self.call(scope, request, class).await?;
        read_body(reply, MAX_ITEM_BYTES).await.map(Reply)
    }

    async fn items<T: DeserializeOwned>(&self, scope: &Scope, request: &Request) -> Result<Vec<T>> {
        let entries = self.entries(scope, request).await?.into_iter();
        let no_object = || Error::unreadable("an entry of a list");
        entries
            .map(|it| it.ok_or_else(no_object)?.whole())
            .collect()
    }

    async fn entries<T: DeserializeOwned>(
        &self,
        scope: &Scope,
        request: &Request,
    ) -> Result<Vec<Option<Partial<T>>>> {
        let reply = self.call(scope, request, Class::Read).await?;
        let mut list = ListDecoder::new();
        stream_body(reply, MAX_LIST_BYTES, |chunk| list.feed(chunk)).await?;
        list.finish()
    }

    async fn call(&self, scope: &Scope, request: &Request, class: Class) -> Result<Response> {
        let url = request.url(&self.0.connector.endpoints.iaas, scope)?;
        // A key that doesn't work should say so at once, not after waiting in the queue.
        self.session().token().await?;
        let mut is_retry = false;
        loop {
            self.admit(class).await?;
            let session = self.session();
            let token = session.token().await?;
            let token = token.as_deref().map(ExposeSecret::expose_secret);
            match self.attempt(&url, request, token).await {
                Err(error) if error.kind == ErrorKind::Unauthorized && session.can_log_in() => {
                    session.discard(token);
                    if is_retry {
                        session.give_up(&error);
                        return Err(error);
                    }
                    is_retry = true;
                }
                outcome => return outcome,
            }
        }
    }

    async fn admit(&self, class: Class) -> Result<()> {
        let metrics = &self.0.connector.metrics;
        let queued = Instant::now();
        let admitted = self.0.limiter.admit(class).await;
        metrics.waits.observe(queued.elapsed().as_secs_f64());
        metrics.throttled.inc_by(admitted.is_err().into());
        admitted
    }

    async fn attempt(&self, url: &Url, request: &Request, token: Option<&str>) -> Result<Response> {
        let Connector {
            http,
            metrics,
            term,
            ..
        } = &self.0.connector;
        let mut call = http.request(request.method.clone(), url.clone());
        if request.operation.verb == "list" {
            call = call.timeout(LIST_TIMEOUT);
        }
        if let Some(token) = token {
            call = call.bearer_auth(token);
        }
        if let Some(body) = &request.body {
            call = call.json(body);
        } else if matches!(request.method, Method::POST | Method::PUT) {
            // As STACKIT's own SDK does: a gateway may answer 411 without it.
            call = call.header(CONTENT_LENGTH, 0);
        }
        let secrets = || [request.secrets(), Vec::from_iter(token.map(Vec::from))].concat();
        let exchange = exchange(call, request.operation, metrics, secrets);
        let outcome = match term {
            Some(term) => during(term, exchange).await,
            None => exchange.await,
        };

        // A full quota concerns one kind in one project, so it is no reason to stop every call.
        if let Err(error) = &outcome
            && matches!(error.kind, ErrorKind::Throttled | ErrorKind::Transient)
            && let Some(wait) = error.retry_after
        {
            metrics.pauses.inc();
            self.0.limiter.pause(wait);
        }
        outcome
    }

    fn session(&self) -> Arc<Session> {
        self.0.session.lock().clone()
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Client").field(&self.0.account).finish()
    }
}
