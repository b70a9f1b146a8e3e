//! A template's `resources`.
//!
//! Two rules depend on what a document was made from: generated values go only into Secrets, and
//! a document that reads missing status is deferred. Following a value through Jinja's filters,
//! loops and macros would always leave a gap. So we render again with another value, and see
//! which documents change.

use std::collections::BTreeMap;

use minijinja::{Value, value::Serde};
use serde_json::{Value as Json, json};

use super::engine::Source;
use super::{Error, Machine, child};
use crate::api::AddressType::{self, ExternalIp, InternalIp};
use crate::api::MachineAddress;
use crate::compose::{Child, Deferral};

pub type Passwords = BTreeMap<String, String>;

/// What is known of a machine's server so far.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observed {
    pub server_id: Option<String>,
    pub addresses: Vec<MachineAddress>,
}

/// Two sets of placeholders for a server ID, and for an internal, an external and an IPv6 address.
const SAMPLES: [[&str; 4]; 2] = [
    [
        "00000000-0000-4000-8000-000000000000",
        "192.0.2.1",
        "192.0.2.2",
        "2001:db8::1",
    ],
    [
        "ffffffff-ffff-4fff-bfff-ffffffffffff",
        "203.113.113.113",
        "198.51.100.254",
        "3fff:fff:ffff:ffff::ffff",
    ],
];

/// A placeholder for a password. It has characters that a real one never has.
const DECOY: &str = "_decoy_";

pub struct Resources {
    pub source: Source,
    reads_status: bool,
    pub reads_generated: bool,
}

/// Everything but `status` that the source sees.
pub struct Inputs<'a> {
    pub machine: &'a Machine,
    pub values: &'a Json,
    pub passwords: &'a Passwords,
    /// The built-in templates give the machine a public address.
    pub public_ip: bool,
}

impl Resources {
    pub fn compile(text: &str) -> Result<Self, Error> {
        let source = Source::compile("spec.resources", text)?;
        Ok(Self {
            reads_status: source.reads("machine.status"),
            reads_generated: source.reads("generated"),
            source,
        })
    }

    pub fn render(&self, inputs: &Inputs, observed: &Observed) -> Result<Vec<Child>, Error> {
        let has_server = observed.server_id.is_some() && observed.has(InternalIp);
        let actual = observed.as_status();
        if !self.reads_status || has_server && observed.has(ExternalIp) {
            return self.with_passwords(inputs, &actual);
        }
        let [first, second] = SAMPLES.map(|sample| observed.completed(sample).as_status());
        let sampled = self.with_passwords(inputs, &first);
        let is_public_ip = |child: &Child| child.id.kind.is("PublicIp");
        let public_ip = sampled.iter().flatten().any(is_public_ip);
        if has_server && !public_ip && !inputs.public_ip {
            return self.with_passwords(inputs, &actual);
        }

        let mut children = sampled?;
        let mut empty = actual.clone();
        empty["serverId"] = observed.server_id.clone().unwrap_or_default().into();
        empty["addresses"] = actual.get("addresses").cloned().unwrap_or(json!([]));
        let mut blank = empty.clone();
        let unknown = json!({"type": "", "address": ""});
        let known = |entry: &Json| {
            actual["addresses"]
                .as_array()
                .is_some_and(|all| all.contains(entry))
        };
        let addresses = first["addresses"].as_array().into_iter().flatten();
        blank["addresses"] = addresses
            .map(|entry| if known(entry) { entry } else { &unknown })
            .cloned()
            .collect();

        // The last three catch a mere test for presence. They fail where a value is really needed.
        for status in [second, blank, empty, actual] {
            if let Ok(others) = self.once(inputs, &status, inputs.passwords) {
                for child in &mut children {
                    let is_same = |other: &Child| other.id == child.id && other.body == child.body;
                    if !others.iter().any(is_same) {
                        child.deferred = Some(Deferral::Status);
                    }
                }
            }
        }
        Ok(children)
    }

    fn with_passwords(&self, inputs: &Inputs, status: &Json) -> Result<Vec<Child>, Error> {
        // Decoys go first, so that no error message can hold a password.
        let names = inputs.passwords.keys();
        let decoys = names.map(|name| (name.clone(), DECOY.to_owned())).collect();
        let decoyed = self.once(inputs, status, &decoys)?;
        if !self.reads_generated {
            return Ok(decoyed);
        }
        let refuse = |what: &str| {
            let message = format!("generated values may go only into a Secret's data, but {what}");
            Error::failed(message)
        };
        let real = self
            .once(inputs, status, inputs.passwords)
            .map_err(|error| Error {
                location: error.location,
                ..refuse("the render fails because of one")
            })?;
        if real.len() != decoyed.len() {
            return Err(refuse("the number of documents depends on one"));
        }
        let mut pairs = decoyed.iter().zip(&real);
        match pairs.find(|(decoyed, real)| public(decoyed) != public(real)) {
            Some((leaking, _)) => Err(refuse(&format!("{} depends on one", leaking.id))),
            None => Ok(real),
        }
    }

    fn once(
        &self,
        inputs: &Inputs,
        status: &Json,
        passwords: &Passwords,
    ) -> Result<Vec<Child>, Error> {
        let mut machine = json!(inputs.machine);
        machine["status"] = status.clone();
        let context = json!({"machine": machine, "values": inputs.values, "generated": passwords});
        let documents = self.source.render(&Value::from(Serde(context)))?;
        child::from_documents(documents, inputs.machine)
    }
}

/// The fields of a child that aren't secret.
fn public(child: &Child) -> Vec<(&String, &Json)> {
    let is_secret =
        |field: &str| child.id.kind.is_secret() && matches!(field, "data" | "stringData");
    let fields = child.body.as_object().into_iter().flatten();
    fields.filter(|(field, _)| !is_secret(field)).collect()
}

impl Observed {
    /// The first address of a type.
    pub fn address(&self, type_: AddressType) -> Option<&str> {
        let found = self.addresses.iter().find(|it| it.r#type == type_);
        found.map(|it| it.address.as_str())
    }

    fn has(&self, type_: AddressType) -> bool {
        self.address(type_).is_some()
    }

    /// With placeholders for whatever isn't known yet.
    fn completed(&self, [server_id, internal, external, ipv6]: [&str; 4]) -> Self {
        let entry = |r#type, address: &str| MachineAddress {
            r#type,
            address: address.into(),
        };
        let mut completed = self.clone();
        completed.server_id.get_or_insert_with(|| server_id.into());
        if !self.has(ExternalIp) {
            completed.addresses.push(entry(ExternalIp, external));
        }
        if !self.has(InternalIp) {
            completed.addresses.insert(0, entry(InternalIp, internal));
            completed.addresses.push(entry(InternalIp, ipv6));
        }
        completed
    }

    fn as_status(&self) -> Json {
        let addresses = Some(&self.addresses).filter(|all| !all.is_empty());
        let mut status = json!({"serverId": self.server_id, "addresses": addresses});
        child::drop_nulls(&mut status);
        status
    }
}
