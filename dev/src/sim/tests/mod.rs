//! The simulator, seen through HTTP. Transitions take no time here, unless they are on hold.

mod access;
mod backups;
mod catalogue;
mod faults;
mod images;
mod login;
mod nics;
mod openapi;
mod resources;
mod servers;
mod snapshots;

use std::{ops::Deref, time::Duration};

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{Collection::*, cloud::text, *};

const NO_BODY: Value = Value::Null;
const NO_SUCH_ID: &str = "00000000-0000-4000-8000-000000000000";

/// A simulator, and a caller with a token.
struct Api {
    sim: Sim,
    http: reqwest::Client,
    token: String,
    checks_replies: bool,
}

impl Deref for Api {
    type Target = Sim;

    fn deref(&self) -> &Sim {
        &self.sim
    }
}

impl Api {
    async fn start() -> Self {
        Self::of(Sim::start(Options::default()).await.unwrap())
    }

    fn of(sim: Sim) -> Self {
        sim.set_timings(Timings::quick().scaled(0.0));
        let token = sim.issue_token(&sim.account().email);
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        Self {
            sim,
            http,
            token,
            checks_replies: true,
        }
    }

    /// `line` is a method and a path, which lies in the project unless it starts with a slash.
    fn request(&self, line: &str, body: Value) -> RequestBuilder {
        let (method, path) = line.split_once(' ').unwrap();
        let url = match path.starts_with('/') {
            true => format!("{}{path}", self.url()),
            false => format!(
                "{}/v2/projects/{PROJECT}/regions/{REGION}/{path}",
                self.url()
            ),
        };
        let request = self.http.request(method.parse::<Method>().unwrap(), url);
        match body {
            Value::Null => request.bearer_auth(&self.token),
            body => request.bearer_auth(&self.token).json(&body),
        }
    }

    async fn call(&self, line: &str, body: Value) -> (u16, Value) {
        answer(self.request(line, body)).await
    }

    async fn status(&self, line: &str) -> u16 {
        self.call(line, NO_BODY).await.0
    }

    async fn ok(&self, line: &str, body: Value) -> Value {
        let (status, reply) = self.call(line, body).await;
        assert!(status < 300, "{line}: {status} {reply}");
        reply
    }

    async fn read(&self, path: &str) -> Value {
        self.ok(&format!("GET {path}"), NO_BODY).await
    }

    async fn count(&self, path: &str) -> usize {
        self.read(path).await["items"].as_array().unwrap().len()
    }

    /// Creates a resource, and gives its ID.
    async fn make(&self, path: &str, body: Value) -> String {
        id(&self.ok(&format!("POST {path}"), body).await)
    }

    async fn refuses(&self, line: &str, body: Value, status: u16, message: &str) {
        let (found, reply) = self.call(line, body.clone()).await;
        let as_expected = found == status && text(&reply["msg"]).contains(message);
        assert!(as_expected, "{line} {body}: {found} {reply}");
    }

    fn new_volume(&self, changes: Value) -> String {
        id(&self.create(Volume, volume(changes)))
    }

    /// The body of a server that boots from a public image, in a network of its own.
    fn server(&self, changes: Value) -> Value {
        let network = self.create(Network, json!({"name": "net"}));
        let source = json!({"type": "image", "id": self.public_image("Debian 12")});
        let body = json!({
            "name": "web", "machineType": "g2i.1", "availabilityZone": "eu01-1",
            "networking": {"networkId": network["id"]}, "bootVolume": {"source": source, "size": 10},
        });
        merged(body, changes)
    }

    fn new_server(&self, changes: Value) -> String {
        id(&self.create(Server, self.server(changes)))
    }

    fn field(&self, collection: Collection, id: &str, pointer: &str) -> Value {
        let resource = self.get(collection, id).unwrap();
        resource.pointer(pointer).cloned().unwrap_or_default()
    }
}

/// These tests send bad requests on purpose, but every reply must fit `$STACKIT_OPENAPI`.
impl Drop for Api {
    fn drop(&mut self) {
        let mut violations = self.violations();
        violations.retain(|it| it.contains(": reply") || it.contains("compile"));
        if self.checks_replies && !std::thread::panicking() {
            assert_eq!(violations, [""; 0]);
        }
    }
}

/// The status, and the body as JSON or else as a string.
async fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    let status = response.status().as_u16();
    let body = response.text().await.unwrap();
    (status, serde_json::from_str(&body).unwrap_or(body.into()))
}

fn id(resource: &Value) -> String {
    resource["id"].as_str().unwrap().to_owned()
}

fn merged(mut base: Value, changes: Value) -> Value {
    json_patch::merge(&mut base, &changes);
    base
}

fn volume(changes: Value) -> Value {
    merged(json!({"availabilityZone": "eu01-1", "size": 10}), changes)
}

async fn until(condition: impl Fn() -> bool) {
    let wait = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait)
        .await
        .unwrap();
}
