use anstream::adapter::strip_str;
use serde_json::{Value, json};

use super::{MACHINE, report, tree::View};
use crate::cli::output::Format;
use crate::compose::Live;
use crate::reconcile::Stored;

const ID: &str = "5f0c1d52-6f0e-4c55-9f5b-0a7d1c2e3b4a";

/// `raised` is the condition that is True.
fn object(name: &str, raised: &str, reason: &str, message: &str, mut status: Value) -> Live {
    let condition = |type_: &str| {
        let status = if type_ == raised { "True" } else { "False" };
        json!({"type": type_, "status": status, "reason": reason, "message": message,
               "lastTransitionTime": "2030-01-01T00:00:00Z"})
    };
    status["conditions"] = json!([condition("Ready"), condition(raised)]);
    let owner = json!({"apiVersion": "v1", "kind": MACHINE, "name": "web", "uid": "web", "controller": true});
    let metadata = json!({"name": name, "namespace": "shop", "uid": name, "generation": 1,
        "creationTimestamp": "2030-01-01T00:00:00Z", "ownerReferences": [owner]});
    let stored: Stored =
        serde_json::from_value(json!({"metadata": metadata, "status": status})).unwrap();
    Live::new(stored.into())
}

fn fleet() -> Vec<report::Machine> {
    let reported = |group: &str, kind: &str, name: &str, reason: &str, message: &str| {
        let version = if group.is_empty() { "v1" } else { "v1alpha1" };
        json!({"resource": {"group": group, "version": version, "kind": kind, "name": name},
               "ready": reason == "Applied", "reason": reason, "message": message})
    };
    let ours = crate::api::GROUP;
    let mut gone = reported(ours, "Image", "web.gone", "Deleting", "being deleted");
    gone["generation"] = 2.into();
    let status = json!({
        "addresses": [{"type": "InternalIP", "address": "10.0.0.5"}],
        "resourceStatuses": [
            gone,
            reported(ours, "Volume", "web.boot.0123456789", "Superseded", "kept until what replaces it is ready"),
            reported(ours, "Server", "web", "Creating", "an older report"),
            reported("", "Secret", "web-app", "Deferred", "waiting for the machine's status"),
            reported("", "ConfigMap", "web", "Applied", "applied"),
        ],
    });
    let quota = "STACKIT refused to create the server: the quota for vCPUs is used up\x1b[2J; ask \
                 for more in the portal, or delete another server";
    let server = object("web", "Stalled", "QuotaExceeded", quota, json!({}));
    let disk = json!({"volumeId": ID});
    let disk = object("web.boot.0123456789", "Ready", "Attached", "", disk);
    let network = object("web", "Ready", "Created", "", json!({"networkId": ID}));
    let quoted = "Server/web: QuotaExceeded: quota";
    let web = object("web", "Stalled", "QuotaExceeded", quoted, status);
    let reason = "WaitingForReference";
    let message = "MachineTemplate redis does not exist";
    let cache = object("cache", "Reconciling", reason, message, json!({}));
    let objects = [
        ("Server", server),
        ("Volume", disk),
        ("Network", network),
        (MACHINE, web),
        (MACHINE, cache),
    ];
    report::machines(objects.iter().map(|(kind, object)| (*kind, object)))
}

fn draw(width: usize, with_namespaces: bool) -> String {
    let view = View {
        width,
        with_namespaces,
        now: "2030-01-01T03:00:00Z".parse().unwrap(),
    };
    strip_str(&view.draw(&fleet())).to_string()
}

#[test]
fn a_terminal_gets_short_ids_and_wrapped_messages() {
    insta::assert_snapshot!("terminal", draw(80, false));
}

#[test]
fn a_pipe_gets_everything_whole() {
    insta::assert_snapshot!("pipe", draw(usize::MAX, true));
}

#[test]
fn scripts_get_the_same_as_data() {
    insta::assert_snapshot!("data", Format::Yaml.encode_list(&fleet()).unwrap());
}

#[test]
fn no_line_is_wider_than_a_narrow_terminal() {
    for width in 40..100 {
        let tree = draw(width, true);
        let fits = |line: &str| line.chars().count() <= width;
        assert!(tree.lines().all(fits), "{tree}");
    }
}
