//! A client for STACKIT's IaaS API, version 2. It knows nothing of Kubernetes.
//!
//! A [`Connector`] makes one [`Client`] per [`Credential`]. The client reads any [`Resource`] and
//! sends [`Request`]s, which are plain data, so that a write can be planned without being sent.

mod client;
mod connector;
mod credential;
mod decode;
mod environment;
mod error;
mod limiter;
mod login;
mod message;
mod metrics;
mod request;
mod survey;
mod transport;
pub mod wire;

pub use client::{Client, Reply};
pub use connector::{Connector, Endpoints, RATES};
pub use credential::Credential;
pub use error::{ConfigError, Error, ErrorKind};
pub use limiter::Priority;
pub use metrics::Metrics;
pub use request::{Request, Scope};
pub use survey::Survey;

pub(crate) use transport::{http_client, root_cause};
pub use wire::{LabelPatch, Labels, Resource};

pub type Result<T, E = Error> = std::result::Result<T, E>;
