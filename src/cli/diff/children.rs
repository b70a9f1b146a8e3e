//! A machine's plan, with a dry run for each child that it applies.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;
use kube::api::{ApiResource, ListParams, Patch, PatchParams};
use serde_json::json;

use super::addresses;
use super::change::Change;
use super::cloud::Cloud;
use super::would_stall;
use crate::api::{self, Kind, StackitMachine, keys};
use crate::cli::TEMPLATE;
use crate::cli::cluster::{Cluster, own_resource};
use crate::compose::{self, Child, ChildId, ChildKind, Inventory, Live};
use crate::machine::connection::Connection;
use crate::machine::plan::{self, Disruption, Rendering, Situation, TemplateOutline};
use crate::machine::render::{self, Blueprint, Generated, Template};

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
        let leaves = api::LEAVES.iter().map(|leaf| ChildKind::leaf(leaf.kind));
        lists.extend(leaves.chain(others).map(|kind| (machine.namespace(), kind)));
    }
    let mut inventories = HashMap::<_, Inventory>::new();
    let labelled = ListParams::default().labels(keys::MACHINE);
    for (namespace, kind) in lists {
        let resource = resource(cluster, &kind).await?;
        let listed = cluster.list(&resource, namespace.as_deref(), &labelled);
        for live in listed.await? {
            if let Some(owner) = live.stored.controller_uid() {
                let inventory = inventories.entry(owner.into()).or_default();
                let id = ChildId::new(&kind, &live.stored.name_any());
                inventory.children.insert(id, live);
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
            let state = match machine.paused() {
                true => "paused",
                false => "being deleted",
            };
            for own in changes {
                own.note = Some(format!("it is {state}, so its children won't follow"));
            }
            return Ok(());
        }
        let none = Inventory::default();
        let inventory = machine.uid().and_then(|uid| self.inventories.get(&uid));
        let inventory = inventory.unwrap_or(&none);
        let rendered = plan::finishing_take_over(&machine);
        let mut blueprint = Blueprint::new(&rendered, self.template(&machine)?)?;
        let ids = self.cloud_ids(&machine, &blueprint, inventory).await?;
        let resolve = |kind: &str, name: &str| ids.get(&ChildId::leaf(kind, name)).cloned();
        let unresolved = plan::keep_names(&machine, &mut blueprint, inventory, &resolve);
        let generated = self.generated(&machine, &blueprint).await?;
        let observed = plan::observe(&machine.name_any(), inventory);
        let children = blueprint.children(Some(&generated), &observed, self.allowed_kinds)?;
        let rendering = Rendering::new(&machine, blueprint, children, unresolved);
        // The probes only read the cloud, so they aren't shown. This is what follows if they don't
        // find that an existing child can stay.
        let plan = plan::plan(&machine, &rendering, inventory, &resolve);
        let planned = plan.changes.map_err(would_stall)?;

        for child in &rendering.children {
            let disruption = planned.disruptions.iter().find(|(id, _)| *id == child.id);
            let (live, disruption) = (inventory.live(&child.id), disruption.map(|(_, it)| it));
            let change = self.try_child(&machine, child, live, disruption).await?;
            changes.extend(match addresses::taken_from(child, inventory, &planned) {
                Some(server) => Some(Change::first_interface(&child.id, server)),
                None => change,
            });
        }
        let earlier = machine.status().and_then(|it| it.disposal.clone());
        let earlier = earlier.unwrap_or_default();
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
        let children = inventory.children.iter();
        let mut ids: HashMap<_, _> = children.filter_map(|(id, live)| known(id, live)).collect();
        let (cluster, namespace) = (self.cluster, machine.metadata.namespace.as_deref());
        for api::Reference { kind, name } in blueprint.spec().references() {
            if matches!(kind, "Network" | "Image") && api::is_object_name(&name) {
                let found = cluster.get(&own_resource(kind), namespace, &name).await?;
                ids.extend(found.and_then(|live| known(&ChildId::leaf(kind, &name), &live)));
            }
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
        let secrets = ApiResource::erase::<Secret>(&());
        let secret = render::connection_secret(&name);
        let namespace = machine.metadata.namespace.as_deref();
        let secret = self.cluster.get(&secrets, namespace, &secret).await?;
        let connection = Connection::of(&name, secret.map(|it| it.stored)).map_err(would_stall)?;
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
        let resource = resource(self.cluster, &id.kind).await?;
        let namespace = machine.metadata.namespace.as_deref();
        let unowned = match owned {
            Some(_) => None,
            None => self.cluster.get(&resource, namespace, &id.name).await?,
        };
        if let Some(existing) = &unowned {
            compose::check_adoptable::<StackitMachine>(&machine.name_any(), id, &existing.stored)
                .map_err(would_stall)?;
        }
        let before = owned.or(unowned.as_ref());

        let mut desired = child.stored_form();
        if let Some(owners) = before.and_then(|live| live.stored.metadata.owner_references.as_ref())
        {
            // Some clusters let only those who may delete an object change its owners.
            desired["metadata"]["ownerReferences"] = json!(owners);
        }
        let api = self.cluster.api(&resource, namespace);
        let params = PatchParams::apply(keys::FIELD_MANAGER).force().dry_run();
        let after = api.patch(&id.name, &params, &Patch::Apply(&desired)).await;
        let after =
            after.map_err(|error| anyhow!(compose::explain(id, &desired, error).message))?;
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
