//! Reading manifests as kubectl does, for `render` and `diff`.

mod document;
mod line;
mod source;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde_json::Value as Json;

use super::admission::{Admission, Fault, suggest};
use super::{MACHINE, TEMPLATE};
use crate::api::keys;
use crate::compose::ChildKind;
use crate::operator::dns_label;
pub use document::Document;

/// Each costs a second parse, to find its line.
const FAULTS_SHOWN: usize = 20;
/// A group that is this few edits from ours is a slip, not somebody else's API.
const MISSPELT_GROUP: usize = 3;

#[derive(clap::Args)]
pub struct Input {
    /// A file, a folder, or - for standard input; repeatable
    #[arg(long = "filename", short, value_name = "FILE", required = true, num_args = 1..)]
    files: Vec<PathBuf>,
    /// Read folders within folders too
    #[arg(long, short = 'R')]
    recursive: bool,
    /// The namespace of objects that name none [default: that of the context; for render, default]
    #[arg(long, short, value_name = "NAME", value_parser = dns_label)]
    namespace: Option<String>,
    /// As given to the operator: lets templates render this kind; repeatable
    #[arg(long = "allow-kind", value_name = "KIND")]
    pub allowed_kinds: Vec<ChildKind>,
}

impl Input {
    /// The objects of our kinds, as the API server would store them. Others are passed over.
    pub fn read(
        &self,
        admission: &mut Admission,
        default_namespace: &str,
    ) -> Result<Vec<Document>> {
        let (mut ours, mut complaints) = (Vec::new(), Complaints::default());
        for source in source::read(&self.files, self.recursive)? {
            for mut document in Document::parse(source)? {
                match self.admit(&mut document, admission, default_namespace) {
                    Ok(true) => ours.push(document),
                    Ok(false) => {}
                    Err(faults) => {
                        (faults.iter()).for_each(|fault| complaints.add(|| document.blame(fault)))
                    }
                }
            }
        }
        let mut seen = HashMap::new();
        for document in &ours {
            let key = (document.kind(), document.namespace(), document.name());
            if let Some(first) = seen.insert(key, document) {
                complaints.add(|| {
                    let message =
                        format!("it is also at {}; keep one", first.place("metadata.name"));
                    document.blame(&Fault::new("metadata.name", message))
                });
            }
        }
        complaints.into_result()?;
        ensure!(
            !ours.is_empty(),
            "the input has no object of {}; -R reads folders within folders",
            keys::GROUP
        );
        Ok(ours)
    }

    fn admit(
        &self,
        document: &mut Document,
        admission: &mut Admission,
        default_namespace: &str,
    ) -> Result<bool, Vec<Fault>> {
        if !is_ours(&document.body).map_err(|fault| [fault])? {
            return Ok(false);
        }
        admission.admit(&mut document.body)?;
        let namespace = match (document.namespace(), self.namespace.as_deref()) {
            _ if document.kind() == TEMPLATE => Json::Null,
            (Some(own), Some(flag)) if own != flag => {
                let message = format!("it is {own}, but --namespace is {flag}; drop one of them");
                return Err(vec![Fault::new("metadata.namespace", message)]);
            }
            (own, flag) => own.or(flag).unwrap_or(default_namespace).into(),
        };
        document.body["metadata"]["namespace"] = namespace;
        Ok(true)
    }
}

fn is_ours(body: &Json) -> Result<bool, Fault> {
    let text = |field: &'static str| {
        body[field].as_str().ok_or_else(|| {
            let keys = body.as_object().into_iter().flat_map(|it| it.keys());
            let slip = suggest(field, keys.map(String::as_str)).filter(|key| *key != field);
            let message = match slip {
                Some(_) => format!("unknown field; did you mean {field}?"),
                None => format!("this is no Kubernetes object: it has no {field}"),
            };
            Fault::new(slip.unwrap_or_default(), message)
        })
    };
    let (api_version, kind) = (text("apiVersion")?, text("kind")?);
    let expected = format!("{}/{}", keys::GROUP, keys::VERSION);
    let group = api_version.split('/').next().unwrap_or_default();
    let is_meant = strsim::levenshtein(&group.to_lowercase(), keys::GROUP) <= MISSPELT_GROUP
        || kind == MACHINE && !group.contains('.');
    match is_meant && api_version != expected {
        true => Err(Fault::new("apiVersion", format!("write {expected}"))),
        false => Ok(is_meant),
    }
}

/// Everything that is wrong with the input, so that one run shows it all.
#[derive(Default)]
pub struct Complaints {
    shown: Vec<String>,
    more: usize,
}

impl Complaints {
    pub fn add(&mut self, complaint: impl FnOnce() -> String) {
        match self.shown.len() < FAULTS_SHOWN {
            true => self.shown.push(complaint()),
            false => self.more += 1,
        }
    }

    pub fn into_result(mut self) -> Result<()> {
        if self.shown.is_empty() {
            return Ok(());
        }
        self.shown
            .extend((self.more > 0).then(|| format!("and {} more", self.more)));
        bail!(self.shown.join("\n"))
    }
}
