//! Keeps an access token for one credential.

use std::sync::Arc;
use std::time::Duration;

use reqwest::Url;
use secrecy::{ExposeSecret, SecretString, zeroize::Zeroizing};
use serde::Deserialize;
use serde_json::Value;
use tokio::time::Instant;
use tracing::Instrument;

use super::credential::{Flow, claim, clean};
use super::request::Operation;
use super::transport::{MAX_ITEM_BYTES, exchange, read_body};
use super::{Connector, Credential, Error, ErrorKind, Result, decode};

const KEY_GRANT: &str = "urn:ietf:params:oauth:grant-type:jwt-bearer";
const WORKLOAD_ASSERTION: &str = "urn:schwarz:params:oauth:client-assertion-type:workload-jwt";
const LOG_IN: Operation = Operation {
    verb: "create",
    noun: "token",
};
/// For this long after a failed login, callers get its error, and no new login is tried.
const FAILURE_TTL: Duration = Duration::from_secs(3);
/// Assumed for a token that doesn't say when it ends.
const DEFAULT_LIFETIME: Duration = Duration::from_secs(300);
const MAX_LIFETIME: Duration = Duration::from_secs(24 * 3600);

pub(super) struct Session {
    pub credential: Credential,
    connector: Connector,
    state: parking_lot::Mutex<State>,
    /// Held for the length of a login, so that there is one at a time.
    login_lock: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Default)]
struct State {
    token: Option<Token>,
    /// The last failure, and until when it stands.
    failure: Option<(Error, Instant)>,
}

#[derive(Clone)]
struct Token {
    value: Arc<SecretString>,
    renew_at: Instant,
    /// A little before it expires, so that it can't do so on the way.
    usable_until: Instant,
}

impl State {
    fn usable_token(&self) -> Option<Token> {
        self.token
            .clone()
            .filter(|token| Instant::now() < token.usable_until)
    }

    fn recent_failure(&self) -> Option<Error> {
        let (error, until) = self.failure.as_ref()?;
        (Instant::now() < *until).then(|| error.clone())
    }

    fn fail(&mut self, error: &Error) {
        let ttl = error.retry_after.unwrap_or_default().max(FAILURE_TTL);
        self.failure = Some((error.clone(), Instant::now() + ttl));
    }
}

impl Session {
    pub fn new(connector: Connector, credential: Credential) -> Arc<Self> {
        Arc::new(Self {
            credential,
            connector,
            state: Default::default(),
            login_lock: Arc::default(),
        })
    }

    /// The bearer token to send, if the credential uses one. It waits for a login only when there
    /// is no usable token: an ageing one is renewed in the background.
    pub async fn token(self: &Arc<Self>) -> Result<Option<Arc<SecretString>>> {
        let endpoint = match &self.credential.flow {
            Flow::Anonymous => return Ok(None),
            Flow::Token(token) => return Ok(Some(token.0.clone())),
            Flow::Key(key) => &key.endpoint,
            Flow::WorkloadIdentity { endpoint, .. } => endpoint,
        };
        let usable = self.state.lock().usable_token();
        let Some(token) = usable else {
            let _guard = self.login_lock.lock().await;
            return self.renew(endpoint).await.map(Some);
        };
        if Instant::now() >= token.renew_at
            && let Ok(guard) = self.login_lock.clone().try_lock_owned()
        {
            let (session, endpoint) = (self.clone(), endpoint.clone());
            let renewal = async move {
                let _guard = guard;
                // A failure is logged and remembered, and the old token serves on.
                session.renew(&endpoint).await.ok();
            };
            tokio::spawn(renewal.in_current_span());
        }
        Ok(Some(token.value))
    }

    pub fn can_log_in(&self) -> bool {
        matches!(
            self.credential.flow,
            Flow::Key(_) | Flow::WorkloadIdentity { .. }
        )
    }

    /// Forgets a token that the API refused, unless another caller has replaced it already.
    pub fn discard(&self, refused: Option<&str>) {
        self.state
            .lock()
            .token
            .take_if(|token| Some(token.value.expose_secret()) == refused);
    }

    /// Holds off logins for a while, as even a new token was refused.
    pub fn give_up(&self, error: &Error) {
        self.state.lock().fail(error);
    }

    /// The caller holds `login_lock`.
    async fn renew(&self, endpoint: &Url) -> Result<Arc<SecretString>> {
        {
            let state = self.state.lock();
            if let Some(token) = state
                .usable_token()
                .filter(|token| Instant::now() < token.renew_at)
            {
                return Ok(token.value);
            }
            if let Some(error) = state.recent_failure() {
                return Err(error);
            }
        }
        let outcome = self
            .log_in(endpoint)
            .await
            .map_err(|error| self.explain(error, endpoint));
        let mut state = self.state.lock();
        let token = outcome.inspect_err(|error| state.fail(error))?;
        Ok(state.token.insert(token).value.clone())
    }

    async fn log_in(&self, endpoint: &Url) -> Result<Token> {
        #[derive(Deserialize)]
        struct Granted {
            access_token: SecretString,
            #[serde(default)]
            expires_in: Value,
        }

        let fields = self.form().await?;
        let form: Vec<_> = fields.iter().map(|(k, v)| (k, v.expose_secret())).collect();
        let request = self.connector.http.post(endpoint.clone()).form(&form);
        let assertion = || Vec::from_iter(form.last().map(|(_, proof)| Vec::from(*proof)));
        let reply = exchange(request, LOG_IN, &self.connector.metrics, assertion).await?;
        let granted = serde_json::from_slice::<Granted>(&read_body(reply, MAX_ITEM_BYTES).await?)
            .ok()
            .filter(|granted| !granted.access_token.expose_secret().is_empty())
            .ok_or_else(decode::unreadable)?;

        let lifetime = lifetime(
            granted.access_token.expose_secret(),
            granted.expires_in.as_u64(),
        );
        let now = Instant::now();
        Ok(Token {
            value: granted.access_token.into(),
            renew_at: now + lifetime * 3 / 4,
            usable_until: now + lifetime * 19 / 20,
        })
    }

    /// The fields of the login request. The last one is the assertion, which no error may quote.
    async fn form(&self) -> Result<Vec<(&'static str, SecretString)>> {
        let unfit = |problem| Error::unsent(ErrorKind::Unauthorized, problem);
        Ok(match &self.credential.flow {
            Flow::Anonymous | Flow::Token(_) => Vec::new(),
            Flow::Key(key) => {
                let assertion = key.assertion().map_err(|error| unfit(error.0))?;
                vec![("grant_type", KEY_GRANT.into()), ("assertion", assertion)]
            }
            Flow::WorkloadIdentity { token_file, .. } => {
                let token = tokio::fs::read(token_file).await.map_err(|error| {
                    unfit(format!("cannot read {}: {error}", token_file.display()))
                })?;
                vec![
                    ("grant_type", "client_credentials".into()),
                    ("client_id", self.credential.account.clone().into()),
                    ("client_assertion_type", WORKLOAD_ASSERTION.into()),
                    ("client_assertion", clean(&Zeroizing::new(token)).into()),
                ]
            }
        })
    }

    /// Restates a failed login as the failure of the call that needed it. That call was never sent,
    /// and above all a 404 from the token endpoint says nothing about its resource.
    fn explain(&self, error: Error, endpoint: &Url) -> Error {
        let place = format!(
            "{}{}",
            endpoint.origin().ascii_serialization(),
            endpoint.path()
        );
        Error {
            kind: match error.kind {
                ErrorKind::Throttled | ErrorKind::Transient => error.kind,
                _ => ErrorKind::Unauthorized,
            },
            message: format!(
                "cannot log in as {} at {place}: {error}",
                self.credential.account
            ),
            may_have_happened: false,
            ..error
        }
    }
}

/// `expires_in` comes first, because unlike the token's `exp` it doesn't depend on our clock.
fn lifetime(token: &str, expires_in: Option<u64>) -> Duration {
    let by_claim = || {
        claim(token, "exp")?
            .as_u64()?
            .checked_sub(jsonwebtoken::get_current_timestamp())
    };
    let seconds = expires_in.or_else(by_claim).filter(|seconds| *seconds > 0);
    seconds
        .map_or(DEFAULT_LIFETIME, Duration::from_secs)
        .min(MAX_LIFETIME)
}
