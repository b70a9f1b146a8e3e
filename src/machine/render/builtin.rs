//! The children that a machine's own fields give, from the Jinja files in `templates/`.

use std::sync::LazyLock;

use minijinja::{Value, value::Serde};
use serde_json::{Value as Json, json};

use super::engine::Source;
use super::{Error, Kept, Machine, Names, child, interfaces, kept};
use crate::api::machine_fields;
use crate::compose::Child;

macro_rules! embed {
    ($($file:literal),+) => {
        [$(Source::compile($file, include_str!(concat!("../../../templates/", $file)))),+]
    };
}

static SOURCES: LazyLock<Result<Vec<Source>, Error>> = LazyLock::new(|| {
    embed!(
        "network.yaml.j2",
        "boot.yaml.j2",
        "volumes.yaml.j2",
        "access.yaml.j2",
        "interfaces.yaml.j2",
        "server.yaml.j2"
    )
    .into_iter()
    .collect()
});

pub fn children(
    machine: &Machine,
    public_key: Option<&str>,
    kept: &Kept,
) -> Result<Vec<Child>, Error> {
    let spec = &machine.spec;
    let interfaces = interfaces::child_names(&machine.name, spec, kept)?;
    let context = Value::from(Serde(json!({
        "machine": machine,
        "names": kept.rename(&Names::new(&machine.name, spec)),
        "interfaceNames": interfaces,
        "keptImageId": kept.image_id,
        "keepsNetwork": kept::keeps_network(spec),
        "keptNetworkId": kept.network_id.as_ref().filter(|_| kept.import_is_done),
        "publicKey": public_key,
        "passedOn": Json::from_iter(machine_fields::passed_on().map(|it| (it.path, spec[it.path].clone()))),
        "common": {
            "projectId": spec["projectId"],
            "region": spec["region"],
            "labels": spec["labels"],
            "credentialsRef": spec["credentialsRef"],
        },
    })));
    let mut children = Vec::new();
    for source in SOURCES.as_ref().map_err(Clone::clone)? {
        children.extend(child::from_documents(source.render(&context)?, machine)?);
    }
    children.iter_mut().for_each(|child| child.builtin = true);
    Ok(children)
}
