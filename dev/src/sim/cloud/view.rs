//! Reads: what the API shows of the documents.

use serde_json::Value;

use super::{
    Cloud, Collection, Entry, Home, Outcome, Refusal, Reply, Request, attachment, nic,
    request::require, security_group, server_nic, text, without,
};
use crate::sim::Quirk;

impl Cloud {
    pub fn get(&self, request: &Request, collection: Collection) -> Outcome {
        let entry = self.target(request, collection)?;
        let body = self.text_of(entry, request.flag("details"));
        Ok(Reply::text(200, body.to_owned()))
    }

    pub fn list(&mut self, request: &Request, collection: Collection) -> Outcome {
        self.list_where(request, collection, |_| true)
    }

    pub(super) fn list_where(
        &mut self,
        request: &Request,
        collection: Collection,
        is_wanted: impl Fn(&Value) -> bool,
    ) -> Outcome {
        if collection == Collection::SecurityGroup {
            security_group::default_group(self, &request.scope);
        }
        let selector = parse_selector(request)?;
        let (details, all) = (request.flag("details"), request.flag("all"));
        let public = self.store.at_home(collection, Home::Public);
        let own = self.store.at_home(collection, request.home(collection));
        let listed = public.chain(own).filter(|entry| {
            let lagging = (entry.ordered_at).is_some_and(|at| at + self.list_lag > self.store.now);
            let is_shared = matches!(text(&entry.document["scope"]), "projects" | "organization");
            let is_plain = !entry.hidden.superseded && !is_shared;
            let is_seen = !lagging && !entry.hidden.plug.is_unborn() && (all || is_plain);
            is_seen && is_selected(entry, &selector) && is_wanted(&entry.document)
        });
        let items: Vec<_> = listed.map(|entry| self.text_of(entry, details)).collect();
        let body = format!(r#"{{"items":[{}]}}"#, items.join(","));
        Ok(Reply::text(200, body))
    }

    /// A write's reply, which has no details.
    pub(super) fn reply(&self, status: u16, key: &str) -> Reply {
        let entry = self.store.get(key);
        let body = entry.map_or("", |entry| self.text_of(entry, false));
        Reply {
            status,
            body: body.to_owned(),
            key: Some(key.to_owned()),
        }
    }

    /// A resource as a read with details shows it.
    pub fn show(&self, entry: &Entry) -> Value {
        match entry.collection {
            Collection::Server => self.show_server(entry),
            Collection::Nic => nic::show(self, entry),
            Collection::Volume if attachment::is_pending(entry) => {
                without(&entry.document, &["serverId"])
            }
            _ => entry.document.clone(),
        }
    }

    fn show_server(&self, server: &Entry) -> Value {
        let mut unseen = Vec::new();
        if server.status() == "DEALLOCATED" {
            unseen.push("availabilityZone");
        }
        let mut shown = without(&server.document, &unseen);
        let volumes = attachment::attached(self, &server.key);
        shown["volumes"] = volumes.map(Entry::id).collect();
        let nics = server_nic::connected(self, &server.key);
        let is_hidden = server.status() == "DEALLOCATED" && self.has(Quirk::DeallocatedHidesNics);
        if !nics.is_empty() && !is_hidden {
            shown["nics"] = nics
                .iter()
                .map(|it| server_nic::describe(self, it))
                .collect();
        }
        shown
    }

    fn text_of<'a>(&self, entry: &'a Entry, details: bool) -> &'a str {
        let [brief, detailed] = &entry.text;
        let cached = if details { detailed } else { brief };
        cached.get_or_init(|| {
            let mut shown = self.show(entry);
            if let Some(fields) = shown.as_object_mut() {
                fields.retain(|name, _| match name.as_str() {
                    "nics" | "userData" | "serviceAccountMails" => details,
                    "keypairName" => !self.has(Quirk::MissingKeypairName),
                    _ => true,
                });
            }
            shown.to_string()
        })
    }
}

/// Label keys that must be there, each with the value that it must have, if any.
type Selector<'a> = Vec<(&'a str, Option<&'a str>)>;

fn parse_selector(request: &Request) -> Result<Selector<'_>, Refusal> {
    let terms = request.query.get("label_selector").into_iter();
    let terms = terms.flat_map(|selector| selector.split(','));
    terms
        .map(|term| {
            let (key, value) = match term.split_once('=') {
                Some((key, value)) => (key, Some(value)),
                None => (term, None),
            };
            require!(super::shape::is_label(key), 400, "invalid label selector");
            Ok((key, value))
        })
        .collect()
}

fn is_selected(entry: &Entry, selector: &Selector) -> bool {
    selector.iter().all(|(key, wanted)| {
        let found = entry.document["labels"][key].as_str();
        found.is_some() && (wanted.is_none() || found == *wanted)
    })
}
