//! The flags of `run`.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::time::Duration;

use super::election::{Election, ReplicaLease};
use crate::compose::ChildKind;
use crate::stackit::RATES;

const HOUR: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug, clap::Args)]
pub struct Settings {
    /// Where to serve /healthz, /readyz and /metrics
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    pub listen: SocketAddr,

    /// Serve only this namespace; repeatable [default: all]
    #[arg(long = "namespace", short, value_name = "NAME", value_parser = dns_label)]
    pub namespaces: Vec<String>,

    /// Let only this namespace use the operator's own key; repeatable [default: all that are served]
    #[arg(long = "key-namespace", value_name = "NAME", value_parser = dns_label)]
    pub key_namespaces: Vec<String>,

    /// Marks this cluster's cloud resources; a rebuilt cluster with the same ID takes them over
    /// [default: the UID of the namespace kube-system]
    #[arg(long, value_name = "ID", value_parser = cluster_id)]
    pub cluster_id: Option<String>,

    /// How often to look for changes made in the cloud
    #[arg(long, value_name = "TIME", default_value = "30s")]
    #[arg(value_parser = time(Duration::from_millis(10)..=24 * HOUR))]
    pub drift_interval: Duration,

    /// How long a create of unknown outcome gets to show up before it is sent again
    #[arg(long, value_name = "TIME", default_value = "60s")]
    #[arg(value_parser = time(Duration::ZERO..=24 * HOUR))]
    pub create_grace: Duration,

    /// How long an object waits for something that may need a person, before it is Stalled
    #[arg(long, value_name = "TIME", default_value = "60s")]
    #[arg(value_parser = time(Duration::ZERO..=24 * HOUR))]
    pub stall_after: Duration,

    /// Calls a second to STACKIT, per credential
    #[arg(long, value_name = "N", default_value = "20", value_parser = rate)]
    pub cloud_qps: f64,

    /// Objects worked on at once, per kind and credential
    #[arg(long, value_name = "N", default_value = "16")]
    pub concurrency: NonZeroUsize,

    /// Let templates render this kind: Kind.group/version, or Kind for core v1; repeatable
    #[arg(long = "allow-kind", value_name = "KIND")]
    pub allowed_kinds: Vec<ChildKind>,

    /// Fetch images from this host although it is private or speaks plain http; repeatable
    #[arg(long = "allow-image-host", value_name = "HOST[:PORT]")]
    pub allowed_image_hosts: Vec<String>,

    /// Run as one of several replicas: hold the Lease below too, and exit if it can't be renewed
    #[arg(long)]
    leader_elect: bool,

    /// That Lease's namespace [default: that of the pod, or of the kubeconfig's context]
    #[arg(long, value_name = "NAME", value_parser = dns_label, requires = "leader_elect")]
    leader_elect_namespace: Option<String>,

    /// That Lease's name
    #[arg(long, value_name = "NAME", default_value = "stackit-machine")]
    #[arg(value_parser = dns_label, requires = "leader_elect")]
    leader_elect_lease: String,

    /// How long a standby waits for a silent leader, who stops after two thirds of it
    #[arg(long, value_name = "TIME", default_value = "15s")]
    #[arg(value_parser = time(Duration::from_secs(1)..=HOUR))]
    leader_elect_duration: Duration,
}

impl Settings {
    pub(super) fn election(&self) -> Election {
        Election {
            served: self.watched(),
            replica_lease: self.leader_elect.then(|| ReplicaLease {
                namespace: self.leader_elect_namespace.clone(),
                name: self.leader_elect_lease.clone(),
            }),
            // A Lease holds whole seconds, and the leader must not count on more than it wrote.
            duration: Duration::from_secs(self.leader_elect_duration.as_secs()),
        }
    }

    /// The served namespaces, each once. Empty means all.
    pub(super) fn watched(&self) -> Vec<String> {
        let mut namespaces = self.namespaces.clone();
        namespaces.sort();
        namespaces.dedup();
        namespaces
    }
}

pub fn dns_label(text: &str) -> Result<String, &'static str> {
    label(text, |c| c.is_ascii_lowercase() || c == '-')
        .ok_or("give one name of at most 63 lowercase letters, digits and inner dashes")
}

/// It becomes the value of a STACKIT label.
pub fn cluster_id(text: &str) -> Result<String, &'static str> {
    label(text, |c| c.is_ascii_alphabetic() || "-_.".contains(c))
        .ok_or("use at most 63 letters and digits, with - _ or . between them")
}

/// `text`, if it has 1 to 63 digits or `allowed` characters, and no punctuation at either end.
fn label(text: &str, allowed: impl Fn(char) -> bool) -> Option<String> {
    let alphanumeric = |c: char| c.is_ascii_alphanumeric();
    let valid = text.len() <= 63
        && text.starts_with(alphanumeric)
        && text.ends_with(alphanumeric)
        && text.chars().all(|c| c.is_ascii_digit() || allowed(c));
    valid.then(|| text.to_owned())
}

fn rate(text: &str) -> Result<f64, String> {
    let rate = text.parse().ok().filter(|rate| RATES.contains(rate));
    let (least, most) = RATES.into_inner();
    rate.ok_or_else(|| format!("give a number of calls a second from {least} to {most}"))
}

fn time(range: RangeInclusive<Duration>) -> impl Fn(&str) -> Result<Duration, String> + Clone {
    move |text| {
        let time = humantime::parse_duration(text).ok();
        time.filter(|time| range.contains(time)).ok_or_else(|| {
            let [least, most] = [*range.start(), *range.end()].map(humantime::format_duration);
            format!("give a time with its unit, such as 30s, from {least} to {most}")
        })
    }
}
