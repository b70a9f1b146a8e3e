//! From a machine and its template to its children. There is no I/O here.
//!
//! A [`Blueprint`] holds the machine's effective spec, which says what secrets it needs. Given
//! those and what is known of its server, it gives the children. [`preview`] does both with
//! placeholders, for use without a cluster.

mod builtin;
mod child;
mod cloud_config;
mod defaults;
mod engine;
mod error;
mod filters;
mod imports;
mod interfaces;
mod kept;
pub mod limits;
mod nested;
mod order;
mod overrides;
mod parameters;
mod resources;
mod slots;
pub(super) mod stack;
mod template;
#[cfg(test)]
mod tests;
pub mod yaml;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use error::{Error, Location};
pub use interfaces::{GROUP_FIELDS, Interface, is_interface_for};
pub use kept::{Kept, Names};
pub use resources::Observed;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
pub use template::Template;

use crate::api::{DeletionPolicy, Size, StackitMachine, StackitMachineSpec, UpdatePolicy, keys};
use crate::compose::{Child, ChildId, ChildKind, Deferral};

// The keys of the connection Secret, beside those that a template generates.
pub const HOST: &str = "host";
pub const SSH_PRIVATE_KEY: &str = "ssh-privatekey";
pub const SSH_PUBLIC_KEY: &str = "ssh-publickey";

/// Generated values by their key in the connection Secret.
pub type Generated = BTreeMap<String, String>;

pub fn connection_secret(machine: &str) -> String {
    format!("{machine}-connection")
}

/// The children of a machine, with a placeholder for each generated value.
pub fn preview(
    machine: &StackitMachine,
    template: Option<Arc<Template>>,
    observed: &Observed,
    allowed_kinds: &[ChildKind],
) -> Result<Vec<Child>, Error> {
    let blueprint = Blueprint::new(machine, template)?;
    blueprint.children(Some(&blueprint.placeholders()), observed, allowed_kinds)
}

/// All that templates see of a machine, apart from status. Its labels and annotations are not
/// here, so they can't reach a child.
#[derive(Serialize)]
struct Machine {
    name: String,
    namespace: String,
    spec: Json,
}

pub struct Blueprint {
    machine: Machine,
    /// `machine.spec`, typed.
    spec: StackitMachineSpec,
    values: Json,
    template: Option<Arc<Template>>,
    /// `spec.bootVolume` before our own defaults are added.
    boot_volume: Json,
    /// Those that the machine itself sets, by the value of the annotation `disk`.
    disk_policies: BTreeMap<String, DeletionPolicy>,
    pub kept: Kept,
}

impl Blueprint {
    /// `template` is the one that the machine's spec names.
    pub fn new(machine: &StackitMachine, template: Option<Arc<Template>>) -> Result<Self, Error> {
        let volumes = machine.spec.volumes.iter();
        let volumes = volumes.map(|it| (format!("volumes/{}", it.name), it.deletion_policy));
        let boot = machine.spec.boot_volume.iter();
        let disks = volumes.chain(boot.map(|it| ("boot".into(), it.deletion_policy)));
        let disk_policies = disks.filter_map(|(disk, it)| Some((disk, it?))).collect();
        let mut machine = Machine {
            name: machine.metadata.name.clone().unwrap_or_default(),
            namespace: machine.metadata.namespace.clone().unwrap_or_default(),
            spec: defaults::to_json(&machine.spec),
        };
        overrides::check_size(&machine.spec["overrides"])?;
        let mut values = json!({});
        if let Some(template) = &template {
            values = template.values(&machine.spec)?;
            stack::on_large_stack(|| template.add_defaults(&mut machine, &values))?;
        }
        let boot_volume = machine.spec["bootVolume"].clone();
        defaults::complete(&mut machine.spec)?;
        let spec = StackitMachineSpec::deserialize(&machine.spec);
        Ok(Self {
            spec: spec.map_err(|error| Error::failed(error.to_string()))?,
            boot_volume,
            disk_policies,
            kept: Kept::default(),
            machine,
            values,
            template,
        })
    }

    /// The machine's spec with the template's defaults and our own.
    pub fn spec(&self) -> &StackitMachineSpec {
        &self.spec
    }

    /// About how many bytes it takes. Defaults can make that far more than the machine's own.
    pub fn memory(&self) -> usize {
        Size::of(&self.values).memory() + 2 * Size::of(&self.machine.spec).memory()
    }

    pub fn written_names(&self) -> Names {
        Names::new(&self.machine.name, &self.machine.spec)
    }

    /// The interfaces that the machine owns, the first one first.
    pub fn interfaces(&self) -> Vec<Interface> {
        Interface::all(&self.machine.name, &self.machine.spec)
    }

    /// Whether the effective spec names the object as one that the machine doesn't own.
    pub fn refers_to(&self, id: &ChildId) -> bool {
        let mut references = self.spec.references();
        references.any(|to| id.kind.is(to.kind) && id.name == to.name)
    }

    pub fn template(&self) -> Option<&Template> {
        self.template.as_deref()
    }

    /// The keys that the connection Secret must have.
    pub fn generated_keys(&self) -> impl Iterator<Item = &str> {
        self.passwords()
            .chain(self.generates_ssh_key().then_some(SSH_PUBLIC_KEY))
    }

    pub fn placeholders(&self) -> Generated {
        let placeholder = |key: &str| match key {
            // In the form of a key, so that a schema check passes.
            SSH_PUBLIC_KEY => "ssh-ed25519 AAAA <generated>".to_owned(),
            password => format!("<generated {password}>"),
        };
        self.generated_keys()
            .map(|key| (key.to_owned(), placeholder(key)))
            .collect()
    }

    /// Without `generated`, whatever needs such a value is deferred.
    pub fn children(
        &self,
        generated: Option<&Generated>,
        observed: &Observed,
        allowed_kinds: &[ChildKind],
    ) -> Result<Vec<Child>, Error> {
        let placeholders = self.placeholders();
        let mut children = self.documents(generated.unwrap_or(&placeholders), observed)?;
        check_set(&children, allowed_kinds)?;
        let open = self.template().is_some_and(|it| it.allow_overrides);
        overrides::apply(&self.machine.spec["overrides"], &mut children, open)?;
        interfaces::link(&mut children, &self.kept)?;
        imports::link(&mut children, &self.kept, &self.boot_volume);
        self.kept.add_aliases(&mut children, &self.machine.spec);
        self.set_disk_policies(&mut children);
        order::link(&mut children)?;

        let lacks_values = generated.is_none() && !placeholders.is_empty();
        for child in &mut children {
            if lacks_values && self.needs_generated(child) {
                child.deferred.get_or_insert(Deferral::GeneratedValues);
            }
            if child.id.kind.is("Server") {
                self.set_update_policy(&mut child.body["spec"]);
            }
        }
        Ok(children)
    }

    fn documents(&self, generated: &Generated, observed: &Observed) -> Result<Vec<Child>, Error> {
        let (machine, spec) = (&self.machine, &self.machine.spec);
        let mut children = Vec::new();
        if self.template().is_none_or(|template| template.builtin) {
            defaults::require_server_fields(spec)?;
            let public_key = match self.generates_ssh_key() {
                true => generated.get(SSH_PUBLIC_KEY).map(String::as_str),
                false => spec["ssh"]["publicKey"].as_str(),
            };
            children = builtin::children(machine, public_key, &self.kept)?;
        }
        if let Some(resources) = self.resources() {
            let listed = |name: &str| Some((name.to_owned(), generated.get(name)?.clone()));
            let inputs = resources::Inputs {
                machine,
                values: &self.values,
                passwords: &self.passwords().filter_map(listed).collect(),
                public_ip: children.iter().any(|child| child.id.kind.is("PublicIp")),
            };
            let render = || resources.render(&inputs, observed);
            children.extend(stack::on_large_stack(render)?);
        }
        Ok(children)
    }

    /// A server counts too: it would boot without its key or its user data.
    fn needs_generated(&self, child: &Child) -> bool {
        let kind = &child.id.kind;
        kind.is("Server")
            || kind.is("KeyPair") && child.builtin && self.generates_ssh_key()
            || kind.is_secret() && self.resources().is_some_and(|r| r.reads_generated)
    }

    /// A template's Volume follows the machine if it stands for one of the machine's disks. Else it
    /// is retained by default, like any data disk.
    fn set_disk_policies(&self, children: &mut [Child]) {
        let boots = |child: &Child| child.body["spec"]["bootVolumeRef"]["name"].clone();
        let boot_disks: Vec<_> = children.iter().map(boots).collect();
        for Child { id, body, .. } in children.iter_mut().filter(|it| it.id.kind.is("Volume")) {
            let disk = body["metadata"]["annotations"][keys::DISK].as_str();
            let has_none = body["spec"].get("deletionPolicy").is_none();
            let is_data = !boot_disks.iter().any(|name| *name == id.name);
            let default = (has_none && is_data).then_some(&DeletionPolicy::Retain);
            let on_machine = disk.and_then(|disk| self.disk_policies.get(disk));
            if let Some(policy) = on_machine.or(default) {
                body["spec"]["deletionPolicy"] = json!(policy);
            }
        }
    }

    /// The machine alone decides whether a server may be replaced, whoever rendered that server.
    fn set_update_policy(&self, server: &mut Json) {
        let keeps_its_disk = server.get("bootVolumeRef").is_some();
        let replace = self.spec.update_policy == Some(UpdatePolicy::Replace) && keeps_its_disk;
        server["updatePolicy"] = if replace { "Replace" } else { "InPlace" }.into();
    }

    fn resources(&self) -> Option<&resources::Resources> {
        self.template()?.resources.as_ref()
    }

    fn passwords(&self) -> impl Iterator<Item = &str> {
        let names = self.template.iter().flat_map(|it| &it.passwords);
        names.map(String::as_str)
    }

    fn generates_ssh_key(&self) -> bool {
        self.machine.spec["ssh"]["generate"] == true
    }
}

fn check_set(children: &[Child], allowed_kinds: &[ChildKind]) -> Result<(), Error> {
    if children.len() > limits::CHILDREN {
        return Err(Error::failed(child::too_many()));
    }
    let (mut seen, mut versions) = (BTreeSet::new(), BTreeMap::new());
    for Child { id, .. } in children {
        let group_kind = (&id.kind.group, &id.kind.kind);
        let version = &id.kind.version;
        let clash = if !seen.insert(id) {
            Some("it is rendered twice; give each its own name")
        } else if *versions.entry(group_kind).or_insert(version) != version {
            Some("its kind is rendered in two versions; use one")
        } else {
            None
        };
        if let Some(why) = id.kind.refusal(allowed_kinds).or(clash.map(String::from)) {
            return Err(Error::failed(format!("{id}: {why}")));
        }
    }
    Ok(())
}
