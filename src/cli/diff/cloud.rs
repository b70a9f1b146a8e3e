//! What the operator would learn from STACKIT before it acts. It only reads.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use serde::Deserialize;

use super::change::{Action, Change};
use super::would_stall;
use crate::api::{self, LeafKind, Reason, Server, ServerSpec};
use crate::cli::output;
use crate::compose::Live;
use crate::leaf::catalogue::{Catalogue, Claims, Unfit};
use crate::leaf::identity::Identity;
use crate::leaf::{mismatch, take_over};
use crate::reconcile::Blocked;
use crate::stackit::{self, Client, Connector, Credential, Endpoints, Scope, wire};

const CALLS_PER_SECOND: f64 = 20.0;

/// Without a credential in the environment, it checks nothing.
pub struct Cloud {
    client: std::sync::LazyLock<Option<Client>>,
    catalogues: Mutex<HashMap<Scope, Arc<Catalogue>>>,
    complaint: std::sync::Once,
}

impl Cloud {
    pub fn from_env() -> Self {
        let connect = || {
            let endpoints = Endpoints::from_env().ok()?;
            let credential = Credential::from_env(&endpoints).ok()??;
            let metrics = stackit::Metrics::register(&mut Default::default());
            let connector = Connector::new(endpoints, CALLS_PER_SECOND, metrics).ok()?;
            Some(connector.client(credential))
        };
        Self {
            client: std::sync::LazyLock::new(connect),
            catalogues: Mutex::default(),
            complaint: std::sync::Once::new(),
        }
    }

    /// Fails if the operator would stall on this change of a Server or a Volume.
    pub async fn check(&self, change: &Change, before: Option<&Live>, after: &Live) -> Result<()> {
        let (kind, spec) = (change.kind.as_str(), &after.body["spec"]);
        let is_ours = matches!(kind, "Server" | "Volume") && spec.get("existingId").is_none();
        let Some(client) = is_ours.then(|| self.client.as_ref()).flatten() else {
            return Ok(());
        };
        let text = |field: &str| spec[field].as_str().unwrap_or_default();
        let scope = Scope {
            project: text("projectId").into(),
            region: text("region").into(),
        };
        let open = || Catalogue::new(client.clone(), scope.clone()).into();
        let catalogue = {
            let mut catalogues = self.catalogues.lock();
            catalogues.entry(scope.clone()).or_insert_with(open).clone()
        };
        let old_type = before.and_then(|live| live.status::<api::ServerStatus>().machine_type);
        let old_type = old_type.as_deref();
        let is_resize = old_type.is_some_and(|old| old != text("machineType"));
        let checked = match change.action {
            Action::Import if kind == "Server" => {
                return self.check_import(client, &scope, after).await;
            }
            Action::Create => catalogue.check_names(spec).await,
            _ if change.action == Action::Replace || is_resize => catalogue
                .check_server(text("machineType"), old_type, &Claims::default())
                .await
                .map(drop),
            _ => Ok(()),
        };
        match checked {
            Ok(()) => {}
            Err(Unfit::Unreadable(cause)) => self.complain(&cause),
            Err(Unfit::Name(message)) if change.action == Action::Create => {
                return Err(would_stall(Blocked::stalled(Reason::CreateFailed, message)));
            }
            Err(unfit) => return Err(would_stall(unfit.into())),
        }
        Ok(())
    }

    async fn check_import(&self, client: &Client, scope: &Scope, object: &Live) -> Result<()> {
        let json = &object.body["spec"];
        let spec = ServerSpec::deserialize(json)?;
        let id = spec.common.import_id.as_deref().unwrap_or_default();
        let read = client.get::<wire::Server>(scope, id).await;
        let read = read.inspect_err(|error| self.complain(&error.to_string()));
        let server = read.ok().flatten();
        // One that is gone or labelled may be the machine's own, in a cluster that is being rebuilt.
        let Some(server) = server.filter(|it| Identity::from_labels(&it.labels).is_none()) else {
            return Ok(());
        };
        let reported = take_over::reported(&server);
        let mut differences = api::contradictions(Server::INFO.fields.create_only, json, &reported);
        differences.extend(take_over::disruptions(&spec, &server));
        match differences.is_empty() {
            true => Ok(()),
            false => Err(would_stall(mismatch(&server, &differences))),
        }
    }

    fn complain(&self, cause: &str) {
        let note = || output::note(&format!("not checked against STACKIT: {cause}"));
        self.complaint.call_once(note);
    }
}
