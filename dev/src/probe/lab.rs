//! The steps that experiments are made of. Each keeps the ledger, and notes what it shows about
//! the assumptions that concern every kind.

use std::{
    fmt,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    Assumption::{self, ListLag, NotFound, WritesShow},
    api::{Api, Reply, text},
    args::Pace,
    findings::Findings,
    ledger::{Kind, Ledger, Resource},
};

pub struct Lab {
    pub api: Api,
    pub pace: Pace,
    pub ledger: Ledger,
    pub findings: Findings,
}

impl Lab {
    pub fn new(api: Api, pace: Pace, ledger: Ledger) -> Self {
        let findings = Findings::default();
        Self {
            api,
            pace,
            ledger,
            findings,
        }
    }

    pub fn note(&mut self, assumption: Assumption, holds: bool, evidence: impl fmt::Display) {
        self.findings.note(assumption, holds, evidence.to_string());
    }

    pub fn poll(&self, limit: Duration) -> Poll {
        Poll {
            began: Instant::now(),
            pause: self.pace.poll_interval,
            limit,
            is_first: true,
        }
    }

    /// A resource as it is now; none after a 404.
    pub async fn find(&mut self, resource: &Resource) -> Result<Option<Value>> {
        let query = match resource.kind {
            Kind::Server => "?details=true",
            _ => "",
        };
        let reply = self.api.get(&format!("{resource}{query}")).await?;
        if reply.status == 404 && !reply.body.is_string() {
            return Ok(None);
        }
        let found = reply.ok()?;
        self.ledger.sight(resource.kind, &found);
        Ok(Some(found))
    }

    pub async fn read(&mut self, resource: &Resource) -> Result<Value> {
        let found = self.find(resource).await?;
        found.with_context(|| format!("{resource} is gone"))
    }

    /// This run's resources of a kind. The labels are checked here, whatever the selector did.
    pub async fn list(&mut self, kind: Kind) -> Result<Vec<Value>> {
        let path = selecting(kind, &self.ledger.label());
        let mut listed = self.api.list(&path).await?;
        listed.retain(|it| self.ledger.part_of(it).is_some());
        listed.iter().for_each(|it| self.ledger.sight(kind, it));
        Ok(listed)
    }

    /// One resource as its list shows it; null if it isn't there.
    pub async fn listed(&mut self, resource: &Resource) -> Result<Value> {
        let mut listed = self.list(resource.kind).await?.into_iter();
        Ok(listed
            .find(|it| it["id"] == resource.id)
            .unwrap_or_default())
    }

    /// Sends a create that may be refused, with this run's labels and a name.
    /// A NIC's `networkId` goes into the path.
    pub async fn order(&mut self, kind: Kind, part: &str, wanted: Value) -> Result<Reply> {
        let mut body = json!({"labels": self.ledger.labels(part)});
        if kind != Kind::PublicIp {
            body["name"] = format!("probe-{}-{part}", self.ledger.run()).into();
        }
        json_patch::merge(&mut body, &wanted);
        let network = body.as_object_mut().and_then(|it| it.remove("networkId"));
        let path = match network.and_then(|id| Resource::new(Kind::Network, &id)) {
            Some(network) => format!("{network}/{}", kind.path()),
            None => kind.path().into(),
        };
        let grace = self.pace.create_grace;
        self.ledger.expect(kind, Some(part), grace);
        let reply = self.api.send(Method::POST, &path, body).await;
        // The grace runs from the end of the call, which may have taken longer than that.
        self.ledger.resolve(kind, part);
        if !reply.as_ref().is_ok_and(Reply::is_refused) {
            self.ledger.expect(kind, Some(part), grace);
        }
        let reply = reply?;
        if let Some(made) = Resource::new(kind, &reply.body["id"]).filter(|_| reply.is_accepted()) {
            say!("  made {made} ({part})");
            self.ledger.made.insert(made);
        }
        reply.decisive()
    }

    /// Waits until the resource of an accepted create shows, and notes how long that took.
    pub async fn arrival(&mut self, kind: Kind, reply: Reply) -> Result<Resource> {
        let resource = Resource::new(kind, &reply.ok()?["id"]).context("a create gave no ID")?;
        let mut poll = self.poll(self.pace.create_grace);
        let mut missing = Some("");
        while missing.is_some() && poll.again().await {
            missing = match self.find(&resource).await? {
                None => Some("a read"),
                Some(_) => (self.listed(&resource).await?.is_null()).then_some("the list by label"),
            };
        }
        let evidence = match missing {
            None => format!("{resource} was read and listed by label after {poll}"),
            Some(place) => format!("{resource} was missing from {place} after {poll}"),
        };
        self.note(ListLag, missing.is_none(), evidence);
        Ok(resource)
    }

    /// Creates a resource, and waits until it shows.
    pub async fn make(&mut self, kind: Kind, part: &str, wanted: Value) -> Result<Resource> {
        let reply = self.order(kind, part, wanted).await?;
        self.arrival(kind, reply).await
    }

    /// Creates a volume, and waits until it can be used.
    pub async fn make_volume(&mut self, part: &str, wanted: Value) -> Result<Resource> {
        let volume = self.make(Kind::Volume, part, wanted).await?;
        self.reach(&volume, &["AVAILABLE"]).await?;
        Ok(volume)
    }

    /// Reads a resource until `is_so`, or until `limit` is over. What is gone reads as null.
    pub async fn watch(
        &mut self,
        resource: &Resource,
        limit: Duration,
        is_so: impl Fn(&Value) -> bool,
    ) -> Result<Watched> {
        let (mut poll, mut last) = (self.poll(limit), Value::Null);
        while poll.again().await {
            last = self.find(resource).await?.unwrap_or_default();
            if is_so(&last) {
                break;
            }
        }
        let (is_so, after) = (is_so(&last), poll.to_string());
        Ok(Watched { is_so, last, after })
    }

    /// Waits for something that the experiment can't go on without.
    pub async fn until(
        &mut self,
        resource: &Resource,
        goal: &str,
        is_so: impl Fn(&Value) -> bool,
    ) -> Result<Value> {
        let has_ended = |it: &Value| is_so(it) || has_failed(it);
        let Watched { last, after, .. } =
            self.watch(resource, self.pace.patience, has_ended).await?;
        let state = fields(&last, &["status", "errorMessage"]);
        ensure!(
            is_so(&last),
            "{resource} was not {goal} after {after}: {state}"
        );
        Ok(last)
    }

    pub async fn reach(&mut self, resource: &Resource, states: &[&str]) -> Result<Value> {
        let is_there = |it: &Value| states.contains(&text(&it["status"]));
        self.until(resource, &states.join(" or "), is_there).await
    }

    /// Sends a write that may be refused.
    pub async fn ask(&self, method: Method, path: impl fmt::Display, body: Value) -> Result<Reply> {
        let reply = self.api.send(method, &path.to_string(), body).await?;
        reply.decisive()
    }

    /// Sends a write that the experiment can't go on without.
    pub async fn write(&self, method: Method, path: impl fmt::Display, body: Value) -> Result<()> {
        self.ask(method, path, body).await?.ok().map(drop)
    }

    /// Sets labels, notes how soon they show, and gives the resource as it is then.
    pub async fn label(&mut self, resource: &Resource, labels: Value) -> Result<Value> {
        let patch = json!({"labels": labels});
        self.write(Method::PATCH, resource, patch).await?;
        let wanted = labels.as_object().cloned().unwrap_or_default();
        let shows = |it: &Value| {
            wanted
                .iter()
                .all(|(key, value)| it["labels"][key] == *value)
        };
        let Watched { is_so, last, after } =
            self.watch(resource, self.pace.write_grace(), shows).await?;
        let verb = if is_so { "showed" } else { "lacked" };
        let evidence = format!("{resource} {verb} its new labels after {after}");
        self.note(WritesShow, is_so, evidence);
        Ok(last)
    }

    /// Deletes a resource, waits for its 404, and notes whether that was the last word.
    pub async fn remove(&mut self, resource: &Resource) -> Result<()> {
        self.write(Method::DELETE, resource, Value::Null).await?;
        self.until(resource, "gone", Value::is_null).await?;
        tokio::time::sleep(self.pace.poll_interval).await;
        let again = self.api.get(&resource.to_string()).await?.decisive()?;
        self.note(
            NotFound,
            again.status == 404,
            format!("after a first 404, {again}"),
        );
        Ok(())
    }
}

/// The end of a [`Lab::watch`].
pub struct Watched {
    pub is_so: bool,
    pub last: Value,
    /// How long it took, in words.
    pub after: String,
}

/// Paces a loop, which runs at least once. It shows as the time that has passed.
pub struct Poll {
    began: Instant,
    pause: Duration,
    limit: Duration,
    is_first: bool,
}

impl Poll {
    pub async fn again(&mut self) -> bool {
        if std::mem::take(&mut self.is_first) {
            return true;
        }
        let has_time = self.elapsed() < self.limit;
        if has_time {
            tokio::time::sleep(self.pause).await;
        }
        has_time
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }
}

impl fmt::Display for Poll {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1} s", self.elapsed().as_secs_f64())
    }
}

pub fn has_failed(document: &Value) -> bool {
    let status = text(&document["status"]);
    status.starts_with("ERROR") || status == "FAILED"
}

/// The path that lists a kind by one `key=value`.
pub fn selecting(kind: Kind, label: &str) -> String {
    let selector: String = form_urlencoded::byte_serialize(label.as_bytes()).collect();
    format!("{}?label_selector={selector}", kind.path())
}

/// Chosen fields of a resource, as evidence. A whole document is never printed.
pub fn fields(document: &Value, names: &[&str]) -> String {
    if document.is_null() {
        return "not found".into();
    }
    let shown = names.iter().map(|name| match &document[name] {
        Value::Null => format!("no {name}"),
        value => format!("{name} {value}"),
    });
    Vec::from_iter(shown).join(", ")
}
