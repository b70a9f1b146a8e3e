//! A machine's plan, with a dry run for each child that it applies.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;
use kube::api::{ApiResource, ListParams, Patch, PatchParams};
use serde_json::json;

use super::change::Change;
use super::cloud::Cloud;
use crate::api::{self, Kind, StackitMachine, keys};
use crate::cli::TEMPLATE;
use crate::cli::cluster::{Cluster, own_resource};
use crate::compose::{self, Child, ChildId, ChildKind, Inventory, Live};
use crate::machine::connection::Connection;
use crate::machine::plan::{self, Disruption, Rendering, Situation, TemplateOutline};
use crate::machine::render::{self, Blueprint, Generated, Template};
use crate::reconcile::Blocked;

pub struct Planner<'a> {
    pub cluster: &'a Cluster,
    pub templates: HashMap<String, Arc<Template>>,
    /// By the machine's UID.
    pub inventories: HashMap<String, Inventory>,
    pub allowed_kinds: &'a [ChildKind],
    pub cloud: Cloud,
}

/// The live children of `machines`, with one list per namespace and kind.
pub async fn inventories(
    cluster: &Cluster,
    machines: &[StackitMachine],
) -> Result<HashMap<String, Inventory>> {
    let mut lists = BTreeSet::new();
    for machine in machines {
        let others = machine.status.iter().flat_map(|status| &status.child_kinds);
        let others = others.filter_map(|kind| kind.parse().ok());
        let kinds = api::LEAVES
            .iter()
            .map(|leaf| ChildKind::leaf(leaf.kind))
            .chain(others);
        lists.extend(kinds.map(|kind| (machine.namespace(), kind)));
    }
    let mut inventories = HashMap::<_, Inventory>::new();
    let labelled = ListParams::default().labels(keys::MACHINE);
    for (namespace, kind) in lists {
        let resource = resource(cluster, &kind).await?;
        for live in cluster
            .list(&resource, namespace.as_deref(), &labelled)
            .await?
        {
            if let Some(owner) = live.stored.controller_uid() {
                let id = ChildId {
                    kind: kind.clone(),
                    name: live.stored.name_any(),
                };
                inventories
                    .entry(owner.into())
                    .or_default()
                    .children
                    .insert(id, live);
            }
        }
    }
    Ok(inventories)
}

impl Planner<'_> {
    /// Adds what would happen to the children, if the machine were stored as `object`.
    pub async fn add_changes(&self, object: &Live, changes: &mut Vec<Change>) -> Result<()> {
        let machine: StackitMachine = object.stored.decode()?;
        if machine.paused() || object.is_deleted() {
            let state = if machine.paused() {
                "paused"
            } else {
                "being deleted"
            };
            for own in changes {
                own.note = Some(format!("it is {state}, so its children won't follow"));
            }
            return Ok(());
        }
        let none = Inventory::default();
        let inventory = machine
            .uid()
            .and_then(|uid| self.inventories.get(&uid))
            .unwrap_or(&none);
        let mut blueprint = Blueprint::new(&machine, self.template(&machine)?)?;
        let ids = self.cloud_ids(&machine, &blueprint, inventory).await?;
        let resolve = |kind: &str, name: &str| ids.get(&ChildId::leaf(kind, name)).cloned();
        let unresolved = plan::keep_names(&machine, &mut blueprint, inventory, &resolve);
        let generated = self.generated(&machine, &blueprint).await?;
        let observed = plan::observe(&machine.name_any(), inventory);
        let children = blueprint.children(Some(&generated), &observed, self.allowed_kinds)?;
        let rendering = Rendering::new(&machine, blueprint, children, unresolved);
        // The probes only look. What is shown is what follows if they find nothing unchanged.
        let planned = plan::plan(&machine, &rendering, inventory, &resolve)
            .changes
            .map_err(would_stall)?;

        for child in &rendering.children {
            let disruption = planned.disruptions.iter().find(|(id, _)| *id == child.id);
            let (live, disruption) = (
                inventory.children.get(&child.id),
                disruption.map(|(_, it)| it),
            );
            changes.extend(self.try_child(&machine, child, live, disruption).await?);
        }
        let status = machine.status.as_ref();
        let earlier = status
            .and_then(|it| it.disposal.clone())
            .unwrap_or_default();
        // This edit is the next that the operator will see, whatever it does to the template.
        let outline = earlier.template.clone().map(|version| TemplateOutline {
            version,
            ..TemplateOutline::default()
        });
        let situation = Situation {
            machine: &machine,
            earlier: &earlier,
            template: outline.as_ref(),
            rendered: Some(&rendering.children),
            inventory,
        };
        let is_removed = |id| planned.orphans.contains(id) || planned.superseded.contains(id);
        for (id, live) in &inventory.children {
            if is_removed(id) && !live.is_deleted() {
                changes.push(Change::removal(&situation, id, live));
            }
        }
        Ok(())
    }

    /// Those of the machine's children, and of the network and image that it refers to.
    async fn cloud_ids(
        &self,
        machine: &StackitMachine,
        blueprint: &Blueprint,
        inventory: &Inventory,
    ) -> Result<HashMap<ChildId, String>> {
        let known = |id: &ChildId, live: &Live| Some((id.clone(), live.cloud_id(&id.kind)?.into()));
        let mut ids: HashMap<_, _> = inventory
            .children
            .iter()
            .filter_map(|(id, live)| known(id, live))
            .collect();
        let references = blueprint
            .spec()
            .references()
            .filter(|it| api::is_object_name(&it.name));
        for api::Reference { kind, name } in
            references.filter(|it| matches!(it.kind, "Network" | "Image"))
        {
            let name = &name;
            let api = self
                .cluster
                .api(&own_resource(kind), machine.namespace().as_deref());
            let found = api
                .get_opt(name)
                .await
                .map_err(|error| self.cluster.explain(error))?;
            ids.extend(
                found.and_then(|it| known(&ChildId::leaf(kind, name), &Live::new(it.into()))),
            );
        }
        Ok(ids)
    }

    fn template(&self, machine: &StackitMachine) -> Result<Option<Arc<Template>>> {
        let named = machine.spec.template.as_ref().map(|template| {
            let name = &template.name;
            self.templates.get(name).cloned().with_context(|| {
                format!("{TEMPLATE} {name} is neither in the cluster nor in the input; add its file with -f")
            })
        });
        named.transpose()
    }

    /// The real values where they exist, or every Secret that holds one would seem to change.
    async fn generated(
        &self,
        machine: &StackitMachine,
        blueprint: &Blueprint,
    ) -> Result<Generated> {
        let mut generated = blueprint.placeholders();
        if generated.is_empty() {
            return Ok(generated);
        }
        let name = machine.name_any();
        let secrets = self.cluster.api(
            &ApiResource::erase::<Secret>(&()),
            machine.namespace().as_deref(),
        );
        let secret = secrets.get_opt(&render::connection_secret(&name)).await;
        let secret = secret.map_err(|error| self.cluster.explain(error))?;
        let connection = Connection::of(&name, secret.map(Arc::new)).map_err(would_stall)?;
        for (key, value) in &mut generated {
            if let Some(real) = connection.value(key) {
                *value = real;
            }
        }
        Ok(generated)
    }

    async fn try_child(
        &self,
        machine: &StackitMachine,
        child: &Child,
        owned: Option<&Live>,
        disruption: Option<&Disruption>,
    ) -> Result<Option<Change>> {
        let id = &child.id;
        if child.deferred.is_some() {
            return Ok(owned.is_none().then(|| Change::deferred(id)));
        }
        let api = self.cluster.api(
            &resource(self.cluster, &id.kind).await?,
            machine.namespace().as_deref(),
        );
        let mut stray = None;
        if owned.is_none()
            && let Some(existing) = api
                .get_opt(&id.name)
                .await
                .map_err(|error| self.cluster.explain(error))?
        {
            compose::check_adoptable::<StackitMachine>(&machine.name_any(), id, &existing)
                .map_err(would_stall)?;
            stray = Some(Live::new(existing.into()));
        }
        let before = owned.or(stray.as_ref());

        let mut desired = child.stored_form();
        if let Some(owners) = before.and_then(|live| live.stored.metadata.owner_references.as_ref())
        {
            // Some clusters let only those who may delete an object change its owners.
            desired["metadata"]["ownerReferences"] = json!(owners);
        }
        let params = PatchParams::apply(keys::FIELD_MANAGER).force().dry_run();
        let after = api.patch(&id.name, &params, &Patch::Apply(desired)).await;
        let after = after.map_err(|error| anyhow!(compose::explain(id, error).message))?;
        let after = Live::new(after.into());
        let change = Change::between(id, before, &after, disruption)?;
        if let Some(change) = &change {
            self.cloud.check(change, before, &after).await?;
        }
        Ok(change)
    }
}

async fn resource(cluster: &Cluster, kind: &ChildKind) -> Result<ApiResource> {
    if kind.is_leaf() {
        return Ok(own_resource(&kind.kind));
    }
    let found = compose::discover(&cluster.client, kind).await;
    found
        .map_err(|blocked| anyhow!(blocked.message))?
        .with_context(|| format!("the cluster has no kind {kind}; install its CRD"))
}

pub fn would_stall(blocked: Blocked) -> anyhow::Error {
    anyhow!(
        "it would stall with {}: {}",
        blocked.reason,
        blocked.message
    )
}
