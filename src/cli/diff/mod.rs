//! `diff`: what applying the files would do. Every write that it sends is a dry run.

mod addresses;
mod change;
mod children;
mod cloud;
mod objects;
mod view;

use std::collections::{BTreeMap, HashMap};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use futures::{StreamExt, stream};
use kube::ResourceExt;
use kube::api::ListParams;

use super::admission::{Admission, Fault};
use super::cluster::{Access, Cluster, own_resource};
use super::input::{Complaints, Document, Input};
use super::output::{self, Format, Screen};
use super::{MACHINE, TEMPLATE, render};
use crate::api::{MachineTemplate, StackitMachine};
use crate::compose::Live;
use crate::json::{apply, omit_empty};
use crate::machine::render::Template;
use crate::reconcile::{Blocked, ObjectKey};
use change::Change;
use children::Planner;

pub const EXIT_STATUS: &str =
    "Exit status: 0 if nothing would change, 1 if something would, 2 after an error.";

/// Requests in flight.
const CONCURRENCY: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// Print data instead of text
    #[arg(long, short, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    access: Access,
}

/// What would happen to one object and its children.
#[apply(omit_empty!)]
#[derive(serde::Serialize)]
struct Plan {
    kind: String,
    namespace: Option<String>,
    name: String,
    #[serde_with(skip_apply)]
    changes: Vec<Change>,
}

/// An object as it would be stored, and the document that says so, if one does.
struct Subject<'a> {
    kind: &'a str,
    before: Option<Live>,
    object: Live,
    change: Option<Change>,
    document: Option<&'a Document>,
}

pub async fn main(args: Args) -> ExitCode {
    match show(args).await {
        Ok(differs) => u8::from(differs).into(),
        Err(error) => output::fail(&error, 2),
    }
}

/// Tells whether anything would change.
async fn show(args: Args) -> Result<bool> {
    let cluster = args.access.connect().await?;
    let namespace = cluster.client.default_namespace();
    let documents = args.input.read(&mut Admission::new(), namespace)?;
    let written = render::compile(&documents)?.into_iter();
    let templates = written.map(|(name, (template, _))| (name.to_owned(), template));

    let mut complaints = Complaints::default();
    let mut subjects = try_documents(&cluster, &documents, &mut complaints).await?;
    subjects.extend(followers(&cluster, &subjects, &documents).await?);
    let machines = subjects.iter().filter(|subject| subject.kind == MACHINE);
    let machines: Vec<StackitMachine> = machines
        .filter_map(|it| it.object.stored.decode().ok())
        .collect();
    let planner = Planner {
        templates: add_templates(&cluster, &machines, templates.collect()).await?,
        inventories: children::inventories(&cluster, &machines).await?,
        allowed_kinds: &args.input.allowed_kinds,
        cluster: &cluster,
        cloud: cloud::Cloud::from_env(),
    };

    let mut plans = Vec::new();
    let planned = stream::iter(subjects).map(|subject| subject.plan(&planner));
    for plan in planned.buffered(CONCURRENCY).collect::<Vec<_>>().await {
        match plan {
            Ok(plan) => plans.extend(Some(plan).filter(|plan| !plan.changes.is_empty())),
            Err(complaint) => complaints.add(|| complaint),
        }
    }
    match args.output {
        Some(format) => output::print(&format.encode_list(&plans)?)?,
        None => output::print_styled(&view::draw(&plans, Screen::width()))?,
    };
    complaints.into_result()?;
    Ok(!plans.is_empty())
}

/// A refusal of one document holds up no other. Any other failure would only repeat itself.
async fn try_documents<'a>(
    cluster: &Cluster,
    documents: &'a [Document],
    complaints: &mut Complaints,
) -> Result<Vec<Subject<'a>>> {
    let replies = stream::iter(documents)
        .map(async |document| (document, objects::try_document(cluster, document).await));
    let (mut replies, mut subjects) = (replies.buffered(CONCURRENCY), Vec::new());
    while let Some((document, reply)) = replies.next().await {
        match reply {
            Ok((before, object)) => subjects.push(Subject {
                kind: document.kind(),
                change: objects::change(document, before.as_ref(), &object)?,
                document: Some(document),
                before,
                object,
            }),
            Err(kube::Error::Api(status)) if status.code == 422 => {
                for fault in objects::faults(*status) {
                    complaints.add(|| document.blame(&fault));
                }
            }
            Err(error) => return Err(cluster.explain(error)),
        }
    }
    Ok(subjects)
}

/// The machines outside the input that an edit of a template would reach.
async fn followers(
    cluster: &Cluster,
    subjects: &[Subject<'_>],
    documents: &[Document],
) -> Result<Vec<Subject<'static>>> {
    let is_edited = |it: &&Subject| it.kind == TEMPLATE && it.change.is_some();
    let edited = subjects.iter().filter(is_edited);
    let edited: Vec<_> = edited.map(|it| it.object.stored.name_any()).collect();
    if edited.is_empty() {
        return Ok(Vec::new());
    }
    let (resource, everything) = (own_resource(MACHINE), ListParams::default());
    let machines = cluster.list(&resource, None, &everything).await;
    let machines = machines.context("cannot tell which machines use the edited template")?;
    let mut machines = BTreeMap::from_iter(machines.into_iter().map(|it| (it.stored.key(), it)));
    for document in documents.iter().filter(|it| it.kind() == MACHINE) {
        let namespace = document.namespace().unwrap_or_default();
        machines.remove(&ObjectKey::new(namespace, document.name()));
    }
    machines.retain(|_, machine| {
        let template = &machine.body["spec"]["template"]["name"];
        edited.iter().any(|name| template == name)
    });
    let subject = |object| Subject {
        kind: MACHINE,
        before: None,
        object,
        change: None,
        document: None,
    };
    Ok(machines.into_values().map(subject).collect())
}

/// Adds the cluster's templates that `machines` name and the input doesn't have.
async fn add_templates(
    cluster: &Cluster,
    machines: &[StackitMachine],
    mut templates: HashMap<String, Arc<Template>>,
) -> Result<HashMap<String, Arc<Template>>> {
    let api = kube::Api::<MachineTemplate>::all(cluster.client.clone());
    let explain = |error| cluster.explain(error);
    for named in machines.iter().filter_map(|it| it.spec.template.as_ref()) {
        let name = &named.name;
        if !templates.contains_key(name)
            && let Some(live) = api.get_opt(name).await.map_err(explain)?
        {
            let template = Template::compile(&live.spec);
            let template = template
                .map_err(|error| anyhow!("the cluster's {TEMPLATE} {name} is broken: {error}"))?;
            templates.insert(name.clone(), template.into());
        }
    }
    Ok(templates)
}

fn would_stall(blocked: Blocked) -> anyhow::Error {
    let (reason, message) = (blocked.reason, blocked.message);
    anyhow!("it would stall with {reason}: {message}")
}

impl Subject<'_> {
    async fn plan(self, planner: &Planner<'_>) -> Result<Plan, String> {
        let stored = &self.object.stored;
        let mut changes = Vec::from_iter(self.change);
        let blame = |error: anyhow::Error| match (self.document, error.downcast_ref()) {
            (Some(document), Some(error)) => document.blame_render(error, None),
            (Some(document), None) => document.blame(&Fault::new("", format!("{error:#}"))),
            (None, _) => format!("{MACHINE} {}: {error:#}", stored.key()),
        };
        let (before, after) = (self.before.as_ref(), &self.object);
        let checked = match (self.kind, changes.first()) {
            (MACHINE, _) => planner.add_changes(after, &mut changes).await,
            (_, Some(change)) => planner.cloud.check(change, before, after).await,
            _ => Ok(()),
        };
        checked.map_err(blame)?;
        Ok(Plan {
            kind: self.kind.into(),
            namespace: stored.namespace(),
            name: stored.name_any(),
            changes,
        })
    }
}
