//! `status`: each machine as a tree of its children.

mod report;
#[cfg(test)]
mod tests;
mod tree;
mod watch;

use anyhow::{Result, bail};
use futures::future::try_join_all;
use k8s_openapi::jiff::Timestamp;
use kube::api::ListParams;

use super::MACHINE;
use super::cluster::{Access, Cluster, own_resource};
use super::output::{self, Format, Screen};
use crate::api::{LEAVES, keys};
use crate::operator::dns_label;

#[derive(clap::Args)]
pub struct Args {
    /// The machine to show [default: all]
    #[arg(value_parser = dns_label)]
    name: Option<String>,
    /// The namespace to look in [default: that of the context]
    #[arg(long, short, value_name = "NAME", value_parser = dns_label)]
    namespace: Option<String>,
    /// Look in every namespace
    #[arg(long, short = 'A')]
    all_namespaces: bool,
    /// Keep the view up to date, until Ctrl-C
    #[arg(long, short)]
    watch: bool,
    /// Print data instead of trees
    #[arg(long, short, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    access: Access,
}

/// The machines that were asked for.
struct Query {
    name: Option<String>,
    namespace: Option<String>,
}

pub async fn main(args: Args) -> Result<()> {
    let cluster = args.access.connect().await?;
    let of_context = || cluster.client.default_namespace().to_owned();
    let query = Query {
        name: args.name,
        namespace: (!args.all_namespaces).then(|| args.namespace.unwrap_or_else(of_context)),
    };
    match args.watch {
        true => watch::follow(&cluster, &query, args.output).await,
        false => show(&cluster, &query, args.output).await,
    }
}

async fn show(cluster: &Cluster, query: &Query, format: Option<Format>) -> Result<()> {
    let lists = try_join_all(Query::kinds().map(async |kind| {
        let (resource, params) = (own_resource(kind), query.selection(kind));
        let objects = cluster.list(&resource, query.namespace.as_deref(), &params);
        anyhow::Ok((kind, objects.await?))
    }));
    let lists = lists.await?;
    let objects = lists
        .iter()
        .flat_map(|(kind, objects)| objects.iter().map(|object| (*kind, object)));
    let machines = report::machines(objects);
    match format {
        _ if machines.is_empty() && query.name.is_some() => bail!(query.nothing_found()),
        Some(format) => _ = output::print(&format.encode_list(&machines)?)?,
        None if machines.is_empty() => output::note(&query.nothing_found()),
        None => {
            let view = query.view(Screen::width(), Timestamp::now());
            output::print_styled(&view.draw(&machines))?;
        }
    }
    Ok(())
}

impl Query {
    /// Children of other kinds are taken from their machine's report. So it takes no right to read
    /// Secrets to see how a machine is doing.
    fn kinds() -> impl Iterator<Item = &'static str> {
        std::iter::once(MACHINE).chain(LEAVES.iter().map(|leaf| leaf.kind))
    }

    fn selection(&self, kind: &str) -> ListParams {
        let all = ListParams::default();
        match (kind, &self.name) {
            (MACHINE, None) => all,
            (MACHINE, Some(name)) => all.fields(&format!("metadata.name={name}")),
            (_, None) => all.labels(keys::MACHINE),
            (_, Some(name)) => all.labels(&format!("{}={name}", keys::MACHINE)),
        }
    }

    fn view(&self, width: usize, now: Timestamp) -> tree::View {
        tree::View {
            width,
            now,
            with_namespaces: self.namespace.is_none(),
        }
    }

    fn nothing_found(&self) -> String {
        let name = self.name.as_ref().map(|name| format!(" named {name}"));
        let place = match &self.namespace {
            Some(namespace) => format!("namespace {namespace}; -A looks in all namespaces"),
            None => "any namespace".into(),
        };
        format!("no machine{} in {place}", name.unwrap_or_default())
    }
}
