//! What the clients of all credentials share.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use reqwest::Url;

use super::transport::{CALL_TIMEOUT, http_client, root_cause};
use super::{ConfigError, Metrics};
use crate::term::Term;

/// The rate limits that a client can have, in calls a second.
pub const RATES: RangeInclusive<f64> = 0.01..=1e6;

/// An HTTP/1 connection that has carried a long list keeps a buffer of up to a megabyte.
const IDLE_CONNECTIONS: usize = 8;

/// Where STACKIT is.
#[derive(Clone, Debug)]
pub struct Endpoints {
    pub iaas: Url,
    /// Where every key logs in, whatever endpoint it names itself.
    pub token: Option<Url>,
}

/// Makes [`Client`](super::Client)s, which share one pool of connections.
#[derive(Clone)]
pub struct Connector {
    pub(super) http: reqwest::Client,
    pub(super) endpoints: Arc<Endpoints>,
    pub(super) metrics: Metrics,
    pub(super) call_interval: Duration,
    pub(super) term: Option<Term>,
}

impl Connector {
    /// Each client may make `qps` calls a second.
    pub fn new(endpoints: Endpoints, qps: f64, metrics: Metrics) -> Result<Self, ConfigError> {
        if !RATES.contains(&qps) {
            let problem =
                format!("the rate limit must be from 0.01 to 1000000 calls a second, not {qps}");
            return Err(ConfigError(problem));
        }
        let http = http_client()
            .timeout(CALL_TIMEOUT)
            .pool_max_idle_per_host(IDLE_CONNECTIONS)
            .build()
            .map_err(|error| ConfigError(format!("cannot set up HTTPS: {}", root_cause(error))))?;
        Ok(Self {
            http,
            endpoints: Arc::new(endpoints),
            metrics,
            call_interval: Duration::from_secs_f64(qps.recip()),
            term: None,
        })
    }

    /// Its clients send nothing outside `term`.
    pub fn within(mut self, term: Term) -> Self {
        self.term = Some(term);
        self
    }

    pub fn endpoints(&self) -> &Endpoints {
        &self.endpoints
    }
}
