//! The one place that decides whether a child's cloud resource may be destroyed. There is no I/O.
//!
//! A resource is destroyed only if the machine's latest spec, with its template's latest revision,
//! asks for it. Where that can't be worked out, the resource stays. The result goes into
//! `status.disposal`, where the leaves read it.

mod interfaces;
mod orders;
mod policy;
#[cfg(test)]
mod tests;

use kube::ResourceExt;
use serde_json::json;

pub use self::orders::Stage;
use super::import;
use crate::api::{ChildDisposal, DeletionPolicy, Disposal, Kind, StackitMachine, TemplateVersion};
use crate::compose::{Child, ChildId, Inventory, Live};
use crate::machine::leaves::LeafObject;

/// What can be told of a template without compiling it.
#[derive(Clone, Debug, Default)]
pub struct TemplateOutline {
    pub version: TemplateVersion,
    pub builtin: bool,
    pub has_resources: bool,
}

/// Everything that the decision rests on.
pub struct Situation<'a> {
    pub machine: &'a StackitMachine,
    /// What the status held when this pass began.
    pub earlier: &'a Disposal,
    /// `None` if the machine names none, or that one is gone.
    pub template: Option<&'a TemplateOutline>,
    /// `None` if the render failed.
    pub rendered: Option<&'a [Child]>,
    pub inventory: &'a Inventory,
}

impl Situation<'_> {
    /// Why the child's resource stays if the child goes now. `None` means that it is destroyed.
    pub fn reason_to_retain(&self, id: &ChildId) -> Option<String> {
        let (name, live) = (self.machine.name_any(), self.inventory.live(id));
        let is_unconfirmed = |id| self.policy(id).unconfirmed;
        let mut servers = self.inventory.of("Server");
        if self.goes_with_its_network(id) {
            None
        } else if is_unconfirmed(id)
            || self.is_deleted() && servers.any(|(id, _)| is_unconfirmed(id))
        {
            Some(format!(
                "whether machine {name} wants it deleted can't be told, because its template \
                 doesn't render or an edit may have been missed"
            ))
        } else if self.policy(id).policy == DeletionPolicy::Retain {
            Some("its deletion policy is Retain".into())
        } else if let Some(field) = self
            .retaining_field()
            .filter(|_| id.kind.is_precious() || self.is_deleted())
        {
            Some(format!("machine {name} has {field}"))
        } else if live.is_some_and(|live| self.is_part_of_unfinished_import(live)) {
            Some(format!(
                "machine {name} never finished taking over the server that it belongs to"
            ))
        } else if self.is_used_by_what_stays(id) {
            Some(interfaces::STILL_IN_USE.into())
        } else {
            self.is_named_elsewhere(id)
                .then(|| format!("the spec of machine {name} still names it"))
        }
    }

    /// The record for the status, with the orders that are due at `stage`.
    pub fn disposal(&self, stage: &Stage) -> Disposal {
        let rendered = self.rendered.unwrap_or_default().iter().map(|it| &it.id);
        let released: Vec<_> = (self.earlier.children.iter())
            .filter(|(_, it)| it.released.is_some())
            .filter_map(|(key, _)| ChildId::parse_leaf(key))
            .collect();
        let ids = rendered
            .chain(self.inventory.children.keys())
            .chain(&released);
        let entry = |id: &ChildId| {
            let mut entry = self.policy(id);
            self.add_orders(id, stage, &mut entry);
            let is_there = self.inventory.children.contains_key(id) || self.child(id).is_some();
            (is_there || entry.released.is_some()).then(|| (id.to_string(), entry))
        };
        Disposal {
            generation: self.machine.metadata.generation.unwrap_or_default(),
            template: self.template.map(|template| template.version.clone()),
            rendered_spec: match self.rendered {
                Some(_) => self.template.map(|_| self.spec_digest()),
                // With no record, the children are what a template that is gone last rendered.
                None if self.template.is_none() && *self.earlier == Disposal::default() => {
                    Some(self.spec_digest())
                }
                None => self.earlier.rendered_spec.clone(),
            },
            children: ids
                .filter(|id| id.kind.is_leaf())
                .filter_map(entry)
                .collect(),
        }
    }

    /// The field by which the machine keeps its server, disks and address.
    fn retaining_field(&self) -> Option<&'static str> {
        let spec = &self.machine.spec;
        if spec.deletion_policy == Some(DeletionPolicy::Retain) {
            return Some("deletionPolicy: Retain");
        }
        (spec.deletion_protection == Some(true)).then_some("deletionProtection")
    }

    fn is_part_of_unfinished_import(&self, live: &Live) -> bool {
        let (inventory, status) = (self.inventory, self.machine.status());
        let mut servers = inventory.of("Server").peekable();
        // A foreground delete can take the Server object first.
        let is_unfinished = match (servers.peek(), self.rendered) {
            (Some(_), _) => servers.any(|(id, it)| import::is_unfinished(id, it, inventory)),
            (None, None) => self.machine.spec.import_id.is_some(),
            (None, Some(children)) => {
                let mut children = children.iter();
                children.any(|it| import::is_unfinished(&it.id, it, inventory))
            }
        };
        let has_no_server = is_unfinished && status.is_none_or(|it| it.server_id.is_none());
        live.is_import() && (has_no_server || status.is_some_and(|it| it.take_over.is_some()))
    }

    /// Whether a child that is no longer rendered is wanted under another name, as a ref or an ID.
    fn is_named_elsewhere(&self, id: &ChildId) -> bool {
        let Some(children) = self.rendered.filter(|_| self.child(id).is_none()) else {
            return self.rendered.is_none() && self.is_referenced(id);
        };
        let live = self.inventory.live(id);
        let quoted = live
            .and_then(|live| live.cloud_id(&id.kind))
            .map(|id| json!(id).to_string());
        let names_it = |child: &Child| {
            quoted
                .as_ref()
                .is_some_and(|id| child.body["spec"].to_string().contains(id))
        };
        self.is_referenced(id)
            || children
                .iter()
                .filter(|it| it.id.kind.is_leaf())
                .any(names_it)
    }

    fn is_referenced(&self, id: &ChildId) -> bool {
        let mut references = self.machine.references().into_iter();
        references.any(|to| id.kind.is(to.kind) && id.name == to.name)
    }

    fn child(&self, id: &ChildId) -> Option<&Child> {
        self.rendered?.iter().find(|child| child.id == *id)
    }

    fn earlier(&self, id: &ChildId) -> Option<&ChildDisposal> {
        self.earlier.children.get(&id.to_string())
    }

    fn is_deleted(&self) -> bool {
        self.machine.metadata.deletion_timestamp.is_some()
    }
}
