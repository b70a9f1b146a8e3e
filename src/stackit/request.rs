//! Calls as plain data.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::{Method, Url};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::wire::{
    Network, NetworkInterface, NewNetworkInterface, NewRule, Resource, SecurityGroup, Server,
    Volume,
};
use super::{Error, ErrorKind, Result};

const ATTACHMENTS: &str = "volume-attachments";
const SERVICE_ACCOUNTS: &str = "service-accounts";

/// Where a resource lives.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Scope {
    pub project: String,
    pub region: String,
}

/// What a call does, in words from a fixed set, so that it can label a metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Operation {
    pub verb: &'static str,
    pub noun: &'static str,
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.verb, self.noun)
    }
}

/// One call, relative to a [`Scope`]. It displays as what it does, such as `resize volume`.
///
/// It serializes whole, user data included, so that it can be digested. `Debug` hides the body.
#[derive(Clone, PartialEq, Serialize)]
pub struct Request {
    #[serde(skip)]
    pub(super) operation: Operation,
    #[serde(serialize_with = "method_name")]
    pub(super) method: Method,
    #[serde(skip)]
    regional: bool,
    path: Vec<String>,
    #[serde(skip)]
    query: Option<&'static str>,
    pub(super) body: Option<Value>,
}

impl Request {
    pub fn create<R: Resource>(body: &impl Serialize) -> Self {
        Self::new::<R>("create", Method::POST, &[]).with(body)
    }

    pub fn create_nic(network: &str, nic: &NewNetworkInterface) -> Self {
        Self::create::<NetworkInterface>(nic).below(Some([Network::COLLECTION, network]))
    }

    pub fn update<R: Resource>(resource: &R, patch: &impl Serialize) -> Self {
        let request = Self::new::<R>("update", Method::PATCH, &[resource.id()]);
        request.below(resource.parent()).with(patch)
    }

    pub fn delete<R: Resource>(resource: &R) -> Self {
        Self::new::<R>("delete", Method::DELETE, &[resource.id()]).below(resource.parent())
    }

    /// `size` is in GB, and must be larger than the present size.
    pub fn resize_volume(id: &str, size: i64) -> Self {
        Self::new::<Volume>("resize", Method::POST, &[id, "resize"]).with(&json!({"size": size}))
    }

    pub fn resize_server(id: &str, machine_type: &str) -> Self {
        Self::action(id, "resize").with(&json!({"machineType": machine_type}))
    }

    pub fn start_server(id: &str) -> Self {
        Self::action(id, "start")
    }

    pub fn stop_server(id: &str) -> Self {
        Self::action(id, "stop")
    }

    pub fn deallocate_server(id: &str) -> Self {
        Self::action(id, "deallocate")
    }

    /// The volume will outlive the server.
    pub fn attach_volume(server: &str, volume: &str) -> Self {
        Self::new::<Server>("attach", Method::PUT, &[server, ATTACHMENTS, volume])
            .on(Volume::NOUN)
            .with(&json!({"deleteOnTermination": false}))
    }

    pub fn detach_volume(server: &str, volume: &str) -> Self {
        Self::new::<Server>("detach", Method::DELETE, &[server, ATTACHMENTS, volume])
            .on(Volume::NOUN)
    }

    pub fn set_delete_on_termination(server: &str, volume: &str, delete: bool) -> Self {
        Self::new::<Server>("update", Method::PATCH, &[server, ATTACHMENTS, volume])
            .on("attachment")
            .with(&json!({"deleteOnTermination": delete}))
    }

    pub fn attach_nic(server: &str, nic: &str) -> Self {
        let path = [server, NetworkInterface::COLLECTION, nic];
        Self::new::<Server>("attach", Method::PUT, &path).on(NetworkInterface::NOUN)
    }

    /// A NIC that STACKIT made along with the server is deleted too.
    pub fn detach_nic(server: &str, nic: &str) -> Self {
        let path = [server, NetworkInterface::COLLECTION, nic];
        Self::new::<Server>("detach", Method::DELETE, &path).on(NetworkInterface::NOUN)
    }

    /// Refused if the server has the group already, or has no NIC yet.
    pub fn add_security_group(server: &str, group: &str) -> Self {
        let path = [server, SecurityGroup::COLLECTION, group];
        Self::new::<Server>("add", Method::PUT, &path).on(SecurityGroup::NOUN)
    }

    pub fn remove_security_group(server: &str, group: &str) -> Self {
        let path = [server, SecurityGroup::COLLECTION, group];
        Self::new::<Server>("remove", Method::DELETE, &path).on(SecurityGroup::NOUN)
    }

    pub fn add_service_account(server: &str, mail: &str) -> Self {
        Self::new::<Server>("add", Method::PUT, &[server, SERVICE_ACCOUNTS, mail])
            .on("service account")
    }

    pub fn remove_service_account(server: &str, mail: &str) -> Self {
        Self::new::<Server>("remove", Method::DELETE, &[server, SERVICE_ACCOUNTS, mail])
            .on("service account")
    }

    pub fn create_rule(group: &str, rule: &NewRule) -> Self {
        Self::new::<SecurityGroup>("create", Method::POST, &[group, "rules"])
            .on("rule")
            .with(rule)
    }

    pub fn delete_rule(group: &str, rule: &str) -> Self {
        Self::new::<SecurityGroup>("delete", Method::DELETE, &[group, "rules", rule]).on("rule")
    }

    pub(super) fn list<R: Resource>() -> Self {
        Self::new::<R>("list", Method::GET, &[]).query(R::LIST_QUERY)
    }

    pub(super) fn get<R: Resource>(id: &str) -> Self {
        Self::new::<R>("get", Method::GET, &[id]).query(R::QUERY)
    }

    pub(super) fn attachments(server: &str) -> Self {
        Self::new::<Server>("list", Method::GET, &[server, ATTACHMENTS]).on("attachment")
    }

    /// A read below the project of something that is not a [`Resource`].
    pub(super) fn read(verb: &'static str, noun: &'static str, path: &[&str]) -> Self {
        Self {
            operation: Operation { verb, noun },
            method: Method::GET,
            regional: true,
            path: path.iter().map(|step| (*step).into()).collect(),
            query: None,
            body: None,
        }
    }

    pub(super) fn zones(region: &str) -> Self {
        Self {
            regional: false,
            ..Self::read("list", "zone", &["regions", region, "availability-zones"])
        }
    }

    /// Whether it acts on what exists, as opposed to describing a resource.
    pub(super) fn is_action(&self) -> bool {
        !matches!(self.operation.verb, "create" | "update")
    }

    fn action(server: &str, verb: &'static str) -> Self {
        Self::new::<Server>(verb, Method::POST, &[server, verb])
    }

    fn new<R: Resource>(verb: &'static str, method: Method, path: &[&str]) -> Self {
        Self {
            method,
            regional: R::REGIONAL,
            ..Self::read(verb, R::NOUN, &[&[R::COLLECTION], path].concat())
        }
    }

    fn below(mut self, parent: Option<[&str; 2]>) -> Self {
        let steps = parent.into_iter().flatten().map(String::from);
        self.path.splice(..0, steps);
        self
    }

    fn on(mut self, noun: &'static str) -> Self {
        self.operation.noun = noun;
        self
    }

    fn query(self, query: Option<&'static str>) -> Self {
        Self { query, ..self }
    }

    fn with(mut self, body: &impl Serialize) -> Self {
        self.body = serde_json::to_value(body).ok();
        self
    }

    /// Each ID becomes exactly one path segment, so no text can address another resource.
    pub(super) fn url(&self, base: &Url, scope: &Scope) -> Result<Url> {
        let mut segments = vec!["v2"];
        if self.regional {
            segments.extend(["projects", &scope.project, "regions", &scope.region]);
        }
        segments.extend(self.path.iter().map(String::as_str));

        // URL parsers resolve dots and drop tabs and line breaks, whatever the encoding.
        let unfit = |id: &&&str| matches!(**id, "" | "." | "..") || id.contains(char::is_control);
        if let Some(id) = segments.iter().find(unfit) {
            let message = format!("{id:?} is not a valid project, region or ID");
            return Err(Error::unsent(ErrorKind::Invalid, message));
        }

        let mut url = base.clone();
        url.path_segments_mut()
            .map_err(|()| Error::unsent(ErrorKind::Invalid, "the IaaS endpoint has no path"))?
            .pop_if_empty()
            .extend(segments);
        url.set_query(self.query);
        Ok(url)
    }

    /// The parts of the body that an error message must not repeat.
    pub(super) fn secrets(&self) -> Vec<Vec<u8>> {
        let body = self.body.as_ref();
        let Some(text) = body.and_then(|body| body.get("userData")?.as_str()) else {
            return Vec::new();
        };
        let decoded = BASE64_STANDARD.decode(text);
        [Vec::from(text)].into_iter().chain(decoded).collect()
    }
}

fn method_name<S: Serializer>(method: &Method, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(method.as_str())
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.operation.fmt(f)
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path.join("/"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stackit::wire::{KeyPair, NewServer, PublicIp, PublicIpPatch};

    fn url(request: Request) -> Result<String> {
        let scope = Scope {
            project: "p".into(),
            region: "eu01".into(),
        };
        request
            .url(&"http://localhost/api/".parse().unwrap(), &scope)
            .map(String::from)
    }

    #[test]
    fn an_id_is_one_path_segment_whatever_it_holds() {
        assert_eq!(
            url(Request::get::<Server>("../a?b#c%2e\\")).unwrap(),
            "http://localhost/api/v2/projects/p/regions/eu01/servers/..%2Fa%3Fb%23c%252e%5C?details=true"
        );
        assert_eq!(
            url(Request::get::<KeyPair>("%2e%2e")).unwrap(),
            "http://localhost/api/v2/keypairs/%252e%252e"
        );
        for id in ["", ".", "..", ".\t."] {
            let error = url(Request::detach_volume("server", id)).unwrap_err();
            assert!(
                error.kind() == ErrorKind::Invalid && !error.may_have_happened(),
                "{id:?}"
            );
        }
    }

    #[test]
    fn a_patch_keeps_absent_and_null_apart() {
        let body = |patch| Request::update(&PublicIp::default(), &patch).body.unwrap();
        let relabel = PublicIpPatch {
            labels: [("old".into(), None)].into(),
            network_interface: None,
        };
        assert_eq!(body(relabel), json!({"labels": {"old": null}}));
        let detach = PublicIpPatch {
            network_interface: Some(None),
            ..Default::default()
        };
        assert_eq!(body(detach), json!({"networkInterface": null}));
    }

    #[test]
    fn user_data_is_a_secret_in_both_its_forms_and_is_never_printed() {
        let server = NewServer {
            user_data: Some("c2VjcmV0".into()),
            ..Default::default()
        };
        let request = Request::create::<Server>(&server);
        assert_eq!(request.secrets(), [&b"c2VjcmV0"[..], b"secret"]);
        assert_eq!(
            format!("{request}, {request:?}"),
            "create server, POST servers"
        );
    }
}
