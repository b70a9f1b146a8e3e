//! The checks that end every test, and the report that a failed one prints.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use serde_json::json;

use super::objects::must;
use super::{Json, World, kinds};
use crate::process::tail;
use crate::sim::documented_operations;

/// Put this into user data, and the test fails if it reaches a log, event, metric or condition.
pub const SECRET_MARK: &str = "do-not-disclose-7f3a9c";

/// The start of any JWT, and of any private key in PEM.
const CREDENTIAL: &str = r"eyJ[\w-]{8,}\.eyJ|PRIVATE KEY-----(\s|\\n)+[A-Za-z0-9+/]{32}";

impl World {
    /// Fails the test if `secret` ever reaches a log, event, metric or condition.
    pub fn keep_secret(&self, secret: impl Into<String>) {
        self.secrets.lock().push(secret.into());
    }

    /// Ends a test, with the checks of [`faults`](Self::faults).
    pub async fn finish(mut self) {
        let faults = self.faults().await;
        assert!(faults.is_empty(), "{}", faults.join("\n"));
        self.delete_templates().await;
        self.must_finish = false;
    }

    /// What must never happen, in any test: a broken status rule, a cloud call or reply that the
    /// OpenAPI file forbids, a call without a documented right, a panic or death of the operator, or
    /// a disclosed secret.
    pub async fn faults(&self) -> Vec<String> {
        for kind in kinds() {
            // A test may have removed the CRD.
            for object in self.objects.list(kind).await.unwrap_or_default() {
                let is_checked = || self.monitor.has_seen(&object);
                self.until("every version is checked", is_checked).await;
            }
        }
        let mut faults = self.monitor.violations();
        faults.extend(self.sim.violations());
        for operation in self.sim.counts().into_keys() {
            if !documented_operations().any(|it| it == operation) {
                let remedy = "add it to dev/src/sim/iam.rs and docs/credentials.md";
                faults.push(format!("{operation} has no documented right; {remedy}"));
            }
        }

        let versions = self.monitor.history();
        // The rest of a status may hold an upload URL, which is there to be read.
        let conditions = versions
            .iter()
            .map(|seen| &seen.object["status"]["conditions"]);
        let conditions: Vec<_> = conditions.collect();
        let mut public = vec![
            ("an event", json!(self.list("Event").await).to_string()),
            ("a condition", json!(conditions).to_string()),
        ];
        for operator in self.operators() {
            faults.extend(operator.ensure_alive().err().map(|error| error.to_string()));
            let log = operator.log();
            let panics = log.lines().filter(|line| line.contains("panicked at"));
            faults.extend(panics.map(String::from));
            public.push(("the log", log));
            if operator.pid().is_some() {
                public.push(("a metric", must(operator.get("/metrics").await).1));
            }
        }
        let secrets = self.secret_pattern();
        for (place, text) in public {
            if let Some(found) = secrets.find(&text) {
                faults.push(format!("{place} discloses {}", found.as_str()));
            }
        }
        faults
    }

    fn secret_pattern(&self) -> Regex {
        let mut secrets = self.secrets.lock().clone();
        secrets.extend([SECRET_MARK, self.cluster.operator_token()].map(String::from));
        secrets.extend(self.sim.secrets());
        pattern_of(&secrets)
    }

    /// The objects, the last cloud calls and the end of each log, which has the events too.
    pub fn report(&self) -> String {
        let mut report = String::from("---- objects\n");
        let mut objects = self.monitor.live();
        objects.sort_by_key(|object| format!("{}/{}", object.kind(), object.name()));
        for object in objects {
            let (kind, name, metadata) = (object.kind(), object.name(), &object["metadata"]);
            let deleted = if object.is_deleted() { ", deleted" } else { "" };
            let generation = &metadata["generation"];
            let _ = writeln!(report, "{kind}/{name} (generation {generation}{deleted})");
            let _ = writeln!(report, "  spec: {}", object["spec"]);
            let _ = writeln!(report, "  status: {}", object["status"]);
        }
        let _ = writeln!(report, "---- cloud calls\n{}", self.call_report());
        for operator in self.operators() {
            let _ = writeln!(report, "---- operator\n{}", tail(&operator.log(), 40));
        }
        report
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.report());
        } else {
            assert!(!self.must_finish, "end the test with world.finish().await");
        }
    }
}

/// Matches any credential, and each secret as text or inside base64.
fn pattern_of(secrets: &[String]) -> Regex {
    let mut patterns = vec![CREDENTIAL.to_owned()];
    for secret in secrets {
        patterns.push(regex::escape(secret));
        // Base64 works in groups of three bytes, and the secret may start anywhere in one.
        for start in 0..3 {
            let bytes = secret.as_bytes().get(start..).unwrap_or_default();
            let groups = bytes.as_chunks::<3>().0.as_flattened();
            if groups.len() >= 9 {
                patterns.push(regex::escape(&BASE64_STANDARD.encode(groups)));
            }
        }
    }
    must(Regex::new(&patterns.join("|")).map_err(Into::into))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_as_text_and_at_any_offset_in_base64() {
        let pattern = pattern_of(&[SECRET_MARK.into()]);
        for prefix in ["", "a", "ab"] {
            let text = format!("{prefix}{SECRET_MARK}\n");
            assert!(pattern.is_match(&text));
            assert!(pattern.is_match(&BASE64_STANDARD.encode(text)));
        }
        assert!(pattern.is_match("Bearer eyJhbGciOiJSUzUxMiJ9.eyJzdWIiOiJ4In0.c2ln"));
        assert!(!pattern.is_match("the key has no BEGIN PRIVATE KEY line"));
    }
}
