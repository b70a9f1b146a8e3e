//! `orphans`: cloud resources that bear this cluster's labels, and that no object claims.

use std::collections::HashSet;

use anyhow::{Context, Result};
use futures::future::{FutureExt, try_join_all};
use kube::ResourceExt;
use kube::api::ListParams;
use serde::Serialize;
use uuid::Uuid;

use super::cluster::{Access, Cluster, own_resource};
use super::output::{self, Format};
use super::table::{self, Cell};
use crate::compose::ChildKind;
use crate::json::{apply, omit_empty};
use crate::leaf::identity::{self, Identity};
use crate::stackit::{self, Client, Connector, Credential, Endpoints, Resource, Scope, wire};
use crate::{api, operator};

/// One list of each kind is all that is sent.
const CALLS_PER_SECOND: f64 = 20.0;

#[derive(clap::Args)]
pub struct Args {
    /// The STACKIT project to search
    #[arg(long, value_name = "ID")]
    project_id: Uuid,
    /// The region to search
    #[arg(long, default_value = api::DEFAULT_REGION, value_parser = operator::dns_label)]
    region: String,
    /// The operator's --cluster-id, or that of an earlier cluster
    /// [default: the UID of the namespace kube-system]
    #[arg(long, value_name = "ID", value_parser = operator::cluster_id)]
    cluster_id: Option<String>,
    /// Print data instead of a table
    #[arg(long, short, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    access: Access,
}

#[apply(omit_empty!)]
#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "camelCase")]
struct Found {
    /// Of the object that it belonged to.
    namespace: String,
    name: String,
    kind: &'static str,
    id: String,
    state: Option<String>,
}

struct Search {
    cloud: Client,
    scope: Scope,
    identity: identity::Cluster,
    cluster: Cluster,
}

pub async fn main(args: Args) -> Result<()> {
    let endpoints = Endpoints::from_env()?;
    let credential = Credential::from_env(&endpoints)?.context(
        "no STACKIT credential; set STACKIT_SERVICE_ACCOUNT_KEY_PATH to a service account key",
    )?;
    let metrics = stackit::Metrics::register(&mut Default::default());
    let cluster = args.access.connect().await?;
    let holder = operator::cluster::identity(&cluster.client).await?;
    let search = Search {
        cloud: Connector::new(endpoints, CALLS_PER_SECOND, metrics)?.client(credential),
        scope: Scope {
            project: args.project_id.to_string(),
            region: args.region,
        },
        identity: identity::Cluster::new(args.cluster_id, holder),
        cluster,
    };
    let orphans = search.orphans().await?;
    match args.output {
        Some(format) => _ = output::print(&format.encode_list(&orphans)?)?,
        None if orphans.is_empty() => output::note(&format!(
            "no orphans of cluster {} in {}",
            search.identity.id, search.scope.region
        )),
        None => _ = output::print_styled(&draw(&orphans))?,
    }
    Ok(())
}

impl Search {
    async fn orphans(&self) -> Result<Vec<Found>> {
        macro_rules! search {
            ($($kind:ident),*) => { [$(self.unclaimed::<wire::$kind>(stringify!($kind)).boxed()),*] };
        }
        let kinds = api::with_leaf_kinds!(search);
        let mut orphans: Vec<_> = try_join_all(kinds).await?.into_iter().flatten().collect();
        orphans.sort();
        Ok(orphans)
    }

    /// The cloud is read first, so that whatever is made meanwhile is not taken for an orphan.
    async fn unclaimed<R: Resource>(&self, kind: &'static str) -> Result<Vec<Found>> {
        let resources = self.cloud.list::<R>(&self.scope).await;
        let resources = resources.with_context(|| format!("cannot list the {}s", R::NOUN))?;
        let (resource, everything) = (own_resource(kind), ListParams::default());
        let objects = self.cluster.list(&resource, None, &everything).await?;

        // An object that has recorded no ID yet will find its resource by the labels.
        let (mut ids, mut unbound) = (HashSet::new(), HashSet::new());
        for object in &objects {
            let (namespace, name) = (object.stored.namespace(), object.stored.name_any());
            match object.cloud_id(&ChildKind::leaf(kind)) {
                Some(id) => ids.insert(id),
                None => unbound.insert(Identity::new(&namespace.unwrap_or_default(), &name)),
            };
        }
        let unclaimed = resources.iter().filter_map(|resource| {
            let owner = Identity::from_labels(resource.labels())?;
            let is_claimed = ids.contains(resource.id()) || unbound.contains(&owner);
            (self.identity.recognises(resource.labels()) && !is_claimed).then(|| Found {
                namespace: owner.namespace,
                name: owner.name,
                kind,
                id: resource.id().into(),
                state: resource.state().map(String::from),
            })
        });
        Ok(unclaimed.collect())
    }
}

fn draw(orphans: &[Found]) -> String {
    let mut rows = vec![table::header(["KIND", "BELONGED TO", "STATE", "CLOUD ID"])];
    rows.extend(orphans.iter().map(|found| {
        let owner = format!("{}/{}", found.namespace, found.name);
        let state = found.state.as_deref().unwrap_or("-");
        [found.kind, &owner, state, &found.id].map(Cell::plain)
    }));
    let widths = table::widths(&rows);
    rows.iter().map(|row| table::line(row, widths)).collect()
}
