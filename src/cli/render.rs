//! `render`: the children that the operator would make, without a cluster.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value as Json, json};

use super::admission::{Admission, Fault};
use super::input::{Complaints, Document, Input};
use super::output::{self, Format};
use super::{MACHINE, TEMPLATE, mask};
use crate::api::{MachineTemplate, StackitMachine};
use crate::compose::{Child, ChildKind};
use crate::machine::render::{self, Observed, Template};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// YAML documents, or one JSON list
    #[arg(long, short, value_name = "FORMAT", default_value = "yaml")]
    output: Format,
}

/// The input's templates by name, each with its document.
type Templates<'a> = HashMap<&'a str, (Arc<Template>, &'a Document)>;

pub fn main(args: Args) -> Result<()> {
    let mut admission = Admission::new();
    let documents = args.input.read(&mut admission, "default")?;
    let templates = compile(&documents)?;

    let (mut children, mut complaints) = (Vec::new(), Complaints::default());
    for machine in documents.iter().filter(|it| it.kind() == MACHINE) {
        let rendered = preview(machine, &templates, &args.input.allowed_kinds);
        let rendered = rendered.map_err(|complaint| complaints.add(|| complaint));
        for mut child in rendered.unwrap_or_default() {
            if child.id.kind.is_leaf() {
                for fault in admission.admit(&mut child.body).err().unwrap_or_default() {
                    let fault = Fault::new("", format!("its child {}: {fault}", child.id));
                    complaints.add(|| machine.blame(&fault));
                }
            }
            mask::secret(&child.id.kind, &mut child.body);
            children.push(child);
        }
    }
    complaints.into_result()?;
    output::print(&encode(&children, args.output)?)?;
    Ok(())
}

/// Checks every template of the input, whether or not a machine uses it.
pub(super) fn compile(documents: &[Document]) -> Result<Templates<'_>> {
    let (mut templates, mut complaints) = (Templates::new(), Complaints::default());
    for document in documents.iter().filter(|it| it.kind() == TEMPLATE) {
        let compiled = document.decode().and_then(|template: MachineTemplate| {
            Template::compile(&template.spec)
                .map_err(|error| document.blame_render(&error, Some(document)))
        });
        match compiled {
            Ok(template) => drop(templates.insert(document.name(), (template.into(), document))),
            Err(complaint) => complaints.add(|| complaint),
        }
    }
    complaints.into_result().map(|()| templates)
}

fn preview(
    document: &Document,
    templates: &Templates,
    allowed_kinds: &[ChildKind],
) -> Result<Vec<Child>, String> {
    let machine: StackitMachine = document.decode()?;
    let found = machine.spec.template.as_ref().map(|template| {
        let name = template.name.as_str();
        templates.get(name).cloned().ok_or_else(|| {
            let message = format!("{TEMPLATE} {name} is not in the input; add its file with -f");
            document.blame(&Fault::new("spec.template.name", message))
        })
    });
    let (template, written) = found.transpose()?.unzip();
    render::preview(&machine, template, &Observed::default(), allowed_kinds)
        .map_err(|error| document.blame_render(&error, written))
}

fn encode(children: &[Child], format: Format) -> Result<String> {
    if format == Format::Json {
        let items: Vec<&Json> = children.iter().map(|child| &child.body).collect();
        return format.encode(&json!({"apiVersion": "v1", "kind": "List", "items": items}));
    }
    let mut text = String::new();
    for child in children {
        text += "---\n";
        if child.deferred.is_some() {
            text +=
                "# Applied once the server is known. Its ID and addresses here are placeholders.\n";
        }
        text += &format.encode(&child.body)?;
    }
    Ok(text)
}
