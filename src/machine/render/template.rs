//! A MachineTemplate, compiled once for all its machines.

use minijinja::{Value, value::Serde};
use serde_json::{Value as Json, json};

use super::engine::Source;
use super::parameters::Parameters;
use super::resources::Resources;
use super::{Error, HOST, Machine, SSH_PRIVATE_KEY, SSH_PUBLIC_KEY, defaults, limits, stack};
use crate::api::{self, MachineTemplateSpec, Reason};

const OWN_KEYS: [&str; 3] = [HOST, SSH_PRIVATE_KEY, SSH_PUBLIC_KEY];

pub struct Template {
    /// A digest of everything that affects a render.
    pub revision: String,
    pub max_unavailable: usize,
    pub(super) passwords: Vec<String>,
    pub(super) builtin: bool,
    pub(super) allow_overrides: bool,
    pub(super) resources: Option<Resources>,
    parameters: Option<Parameters>,
    defaults: Option<Source>,
}

impl Template {
    /// Finds every fault that doesn't depend on a machine.
    pub fn compile(spec: &MachineTemplateSpec) -> Result<Self, Error> {
        stack::on_large_stack(|| Self::build(spec)).map_err(|error| Error {
            reason: Reason::InvalidTemplate,
            ..error
        })
    }

    fn build(spec: &MachineTemplateSpec) -> Result<Self, Error> {
        let mut rendered = json!(spec);
        rendered["maxUnavailable"] = Json::Null;
        let (defaults, resources) = (spec.defaults.as_deref(), spec.resources.as_deref());
        let compile_defaults = |text| Source::compile("spec.defaults", text);
        let parameters = spec.parameters.clone();
        let template = Self {
            revision: api::digest(&rendered),
            max_unavailable: usize::try_from(spec.max_unavailable).unwrap_or(1),
            passwords: spec.generate.iter().map(|it| it.name.clone()).collect(),
            builtin: spec.builtin,
            allow_overrides: spec.allow_overrides,
            parameters: parameters.map(Parameters::compile).transpose()?,
            defaults: defaults.map(compile_defaults).transpose()?,
            resources: resources.map(Resources::compile).transpose()?,
        };
        let mut names = template.passwords.iter();
        if let Some(name) = names.find(|name| OWN_KEYS.contains(&name.as_str())) {
            let message =
                format!("spec.generate: the operator uses the name {name}; choose another");
            return Err(Error::new(Reason::InvalidTemplate, message));
        }
        if let Some(source) = &template.defaults {
            check_variables(source, |path| match path {
                ["generated", ..] => {
                    Some("generated values may go only into a Secret in resources")
                }
                ["machine", "status", ..] => Some("defaults can't depend on status"),
                _ => None,
            })?;
        }
        if let Some(resources) = &template.resources {
            let is_listed = |name: &str| template.passwords.iter().any(|listed| listed == name);
            check_variables(&resources.source, |path| match path {
                ["generated", name, ..] if !is_listed(name) => {
                    Some("spec.generate doesn't list it")
                }
                ["machine", "status", field, ..] if !matches!(*field, "serverId" | "addresses") => {
                    Some("of the status, a template sees serverId and addresses")
                }
                _ => None,
            })?;
        }
        Ok(template)
    }

    /// The machine's `values`, with defaults, checked against `parameters`.
    pub(super) fn values(&self, spec: &Json) -> Result<Json, Error> {
        let values = spec["template"].get("values").cloned().unwrap_or(json!({}));
        let (bytes, limit) = (values.to_string().len(), limits::VALUES_BYTES);
        if bytes > limit {
            let message = format!(
                "spec.template.values has {bytes} bytes, and the limit is {limit}; keep large \
                 content in a ConfigMap, and pass its name"
            );
            return Err(Error::new(Reason::InvalidValues, message));
        }
        let checked = |values| match limits::check_input("spec.template.values", &values) {
            Ok(()) => Ok(values),
            Err(why) => Err(Error::new(Reason::InvalidValues, why)),
        };
        match &self.parameters {
            Some(parameters) => checked(parameters.resolve(checked(values)?)?),
            None => checked(values),
        }
    }

    pub(super) fn add_defaults(&self, machine: &mut Machine, values: &Json) -> Result<(), Error> {
        let Some(source) = &self.defaults else {
            return Ok(());
        };
        let context = Value::from(Serde(json!({"machine": machine, "values": values})));
        let mut documents = source.render(&context)?;
        if let Some(second) = documents.get(1) {
            return Err(second.origin.error("defaults must give one document"));
        }
        documents.pop().map_or(Ok(()), |document| {
            limits::check_input("the output", &document.body)
                .and_then(|()| defaults::merge(&mut machine.spec, document.body))
                .map_err(|why| document.origin.error(why))
        })
    }
}

fn check_variables(
    source: &Source,
    refusal: impl Fn(&[&str]) -> Option<&'static str>,
) -> Result<(), Error> {
    for variable in source.variables() {
        if let Some(why) = refusal(&variable.split('.').collect::<Vec<_>>()) {
            let message = format!("{variable}: {why}");
            return Err(Error::at(source.find(&variable), message));
        }
    }
    Ok(())
}
