//! The operator's own credential.

use std::time::Duration;

use parking_lot::Mutex;
use tracing::{info, warn};

use super::Account;
use crate::api::Reason;
use crate::reconcile::{Blocked, Step, Subscribers, Waker};
use crate::stackit::{ConfigError, Connector, Credential};

/// The kubelet itself takes up to a minute to update a mounted Secret.
const REREAD_INTERVAL: Duration = Duration::from_secs(5);

pub(super) struct OwnKey {
    connector: Connector,
    namespaces: Vec<String>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    credential: Option<Credential>,
    account: Option<Account>,
    users: Subscribers<()>,
}

impl OwnKey {
    pub fn load(connector: Connector, namespaces: Vec<String>) -> Result<Self, ConfigError> {
        let credential = Credential::from_env(connector.endpoints())?;
        let own = Self {
            connector,
            namespaces,
            state: Mutex::default(),
        };
        match credential {
            Some(credential) => own.set(credential),
            None => {
                info!("no STACKIT credential in the environment, so objects need credentialsRef")
            }
        }
        Ok(own)
    }

    pub fn account_for(&self, namespace: &str, waker: &Waker) -> Step<Account> {
        let refuse = |problem: &str| {
            let message =
                format!("{problem}; set credentialsRef to a Secret with a service account key");
            Blocked::stalled(Reason::InvalidCredentials, message)
        };
        let allowed = &self.namespaces;
        if !allowed.is_empty() && !allowed.iter().any(|it| it == namespace) {
            return Err(refuse(&format!(
                "namespace {namespace} may not use the operator's own key (--key-namespace)"
            )));
        }
        let mut state = self.state.lock();
        state.users.add((), waker);
        let account = state.account.clone();
        account.ok_or_else(|| refuse("the operator has no key of its own"))
    }

    /// Picks up a rotated key. One that is broken, perhaps half written, leaves the last in use.
    pub async fn reload(&self) {
        let mut last_problem = None;
        loop {
            tokio::time::sleep(REREAD_INTERVAL).await;
            let connector = self.connector.clone();
            let read =
                tokio::task::spawn_blocking(move || Credential::from_env(connector.endpoints()));
            let Ok(read) = read.await else { continue };
            let problem = read.as_ref().err().cloned();
            if let Ok(Some(credential)) = read {
                self.set(credential);
            }
            if let Some(error) = problem.as_ref().filter(|_| problem != last_problem) {
                warn!(%error, "the operator's credential can't be read; keeping the previous one");
            }
            last_problem = problem;
        }
    }

    fn set(&self, credential: Credential) {
        let mut state = self.state.lock();
        if state.credential.as_ref() == Some(&credential) {
            return;
        }
        let account = credential.account();
        info!(account, "loaded the operator's credential");
        state.credential = Some(credential.clone());
        let previous = state.account.as_ref();
        let account = Account::renewed(previous, "operator", credential, &self.connector);
        state.account = Some(account);
        state.users.wake_all();
    }
}
