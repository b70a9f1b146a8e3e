//! The calls that the operator and its commands make, and the IAM right that each needs.
//!
//! An end-to-end test fails on any other call. The tests here hold the rights to the OpenAPI file,
//! and the list in `docs/credentials.md` to the rights.

use super::routes::{LOGIN, UPLOAD};

/// Each operation with its right, less the `iaas.` that all of them start with.
const GUARDED: &[(&str, &str)] = &[
    ("get_affinity_group", "affinity-group.get"),
    ("get_backup", "backup.get"),
    ("list_images", "image.list"),
    ("get_image", "image.get"),
    ("create_image", "image.create"),
    ("update_image", "image.update"),
    ("delete_image", "image.delete"),
    ("list_machine_types", "machine-type.list"),
    ("list_networks", "network.list"),
    ("get_network", "network.get"),
    ("create_network", "network.create"),
    ("update_network", "network.update"),
    ("delete_network", "network.delete"),
    ("list_nics", "nic.list"),
    ("get_nic", "nic.get"),
    ("create_nic", "nic.create"),
    ("update_nic", "nic.update"),
    ("delete_nic", "nic.delete"),
    ("list_public_ips", "public-ip.list"),
    ("get_public_ip", "public-ip.get"),
    ("create_public_ip", "public-ip.create"),
    ("update_public_ip", "public-ip.update"),
    ("delete_public_ip", "public-ip.delete"),
    ("get_quotas", "quota.get"),
    ("list_security_groups", "security-group.list"),
    ("get_security_group", "security-group.get"),
    ("create_security_group", "security-group.create"),
    ("update_security_group", "security-group.update"),
    ("delete_security_group", "security-group.delete"),
    ("create_rule", "security-group.rule.create"),
    ("delete_rule", "security-group.rule.delete"),
    ("list_servers", "server.list"),
    ("get_server", "server.get"),
    ("create_server", "server.create"),
    ("update_server", "server.update"),
    ("delete_server", "server.delete"),
    ("start_server", "server.start"),
    ("stop_server", "server.stop"),
    ("deallocate_server", "server.deallocate"),
    ("resize_server", "server.resize"),
    ("attach_nic", "server.nic.add"),
    ("detach_nic", "server.nic.remove"),
    ("add_security_group", "server.security-group.add"),
    ("remove_security_group", "server.security-group.remove"),
    ("add_service_account", "server.service-account.add"),
    ("remove_service_account", "server.service-account.remove"),
    ("list_attachments", "server.volume.list"),
    ("attach_volume", "server.volume.add"),
    ("update_attachment", "server.volume.update"),
    ("detach_volume", "server.volume.remove"),
    ("list_snapshots", "snapshot.list"),
    ("get_snapshot", "snapshot.get"),
    ("list_volumes", "volume.list"),
    ("get_volume", "volume.get"),
    ("create_volume", "volume.create"),
    ("update_volume", "volume.update"),
    ("delete_volume", "volume.delete"),
    ("resize_volume", "volume.resize"),
    ("list_performance_classes", "volume-performance-class.list"),
];

/// The operations that any account may call.
const OPEN: &[&str] = &[
    "list_key_pairs",
    "get_key_pair",
    "create_key_pair",
    "update_key_pair",
    "delete_key_pair",
    "list_zones",
];

/// The operations that the documented rights are for, and those that need none.
pub fn documented_operations() -> impl Iterator<Item = &'static str> {
    let guarded = GUARDED.iter().map(|(operation, _)| operation);
    guarded.chain(OPEN).copied().chain([LOGIN, UPLOAD])
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::fs;

    use axum::http::Method;
    use axum::routing::MethodFilter;
    use regex::Regex;
    use serde_json::{Value, json};

    use super::*;
    use crate::sim::Options;
    use crate::sim::routes::{PROJECT_PATH, ROUTES};

    #[test]
    fn the_docs_list_exactly_the_rights_of_these_calls() {
        let page = fs::read_to_string(crate::repository().join("docs/credentials.md")).unwrap();
        let mut documented = BTreeSet::new();
        for row in page.lines().filter(|line| line.starts_with("| `iaas.")) {
            let mut quoted = row.split('`').skip(1).step_by(2);
            let resource = quoted.next().unwrap();
            documented.extend(quoted.map(|verb| format!("{resource}.{verb}")));
        }
        let needed = GUARDED.iter().map(|(_, right)| format!("iaas.{right}"));
        assert_eq!(documented, needed.collect());
    }

    #[test]
    fn each_call_has_a_route_and_the_right_that_a_given_openapi_file_names() {
        let spec = Options::default().openapi.map(|file| {
            let text = fs::read_to_string(file).unwrap();
            serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}')).unwrap()
        });
        let guarded = GUARDED.iter();
        let guarded = guarded.map(|(name, right)| (name, json!([format!("iaas.{right}")])));
        for (name, rights) in guarded.chain(OPEN.iter().map(|name| (name, Value::Null))) {
            let (_, method, path, _) = ROUTES.iter().find(|it| it.0 == *name).expect(name);
            if let Some(spec) = &spec {
                let operation = operation(spec, *method, &path.replace('~', PROJECT_PATH));
                let authorization = &operation.expect(name)["x-stackit-authorization"];
                assert_eq!(authorization["actions"], rights, "{name}");
            }
        }
    }

    fn operation<'a>(spec: &'a Value, method: MethodFilter, path: &str) -> Option<&'a Value> {
        let parameter = Regex::new(r"\{\w+\}").unwrap();
        let shape = |path: &str| parameter.replace_all(path, "{}").into_owned();
        let mut paths = spec["paths"].as_object()?.iter();
        let (_, item) = paths.find(|(other, _)| shape(other) == shape(path))?;
        item.as_object()?.iter().find_map(|(name, operation)| {
            let named: Method = name.to_uppercase().parse().ok()?;
            (MethodFilter::try_from(named).ok()? == method).then_some(operation)
        })
    }
}
