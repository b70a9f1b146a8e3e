//! Reading an object's status, and the rules that every version of every object must keep.

use std::collections::BTreeSet;

use serde_json::Value;

/// What Flux and Helm make of a custom resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kstatus {
    InProgress,
    Current,
    Failed,
    Terminating,
}

/// Short ways into JSON. A part that is missing reads as empty.
pub trait Json {
    /// The string at a JSON pointer.
    fn text(&self, pointer: &str) -> &str;
    /// The array at a JSON pointer.
    fn items(&self, pointer: &str) -> &[Value];

    fn kind(&self) -> &str {
        self.text("/kind")
    }

    fn name(&self) -> &str {
        self.text("/metadata/name")
    }

    fn uid(&self) -> &str {
        self.text("/metadata/uid")
    }

    fn is_deleted(&self) -> bool {
        !self.text("/metadata/deletionTimestamp").is_empty()
    }

    fn condition(&self, type_: &str) -> &Value {
        let mut conditions = self.items("/status/conditions").iter();
        let found = conditions.find(|condition| condition["type"] == type_);
        found.unwrap_or(&Value::Null)
    }

    /// Whether a condition is True, for whichever generation.
    fn is(&self, type_: &str) -> bool {
        self.condition(type_)["status"] == "True"
    }

    /// The reason of the Ready condition.
    fn reason(&self) -> &str {
        self.condition("Ready").text("/reason")
    }

    /// The message of the Ready condition.
    fn message(&self) -> &str {
        self.condition("Ready").text("/message")
    }

    /// The ID in the status of a leaf or a machine.
    fn cloud_id(&self) -> &str {
        self.text(match self.kind() {
            "Network" => "/status/networkId",
            "Volume" => "/status/volumeId",
            "Image" => "/status/imageId",
            "SecurityGroup" => "/status/securityGroupId",
            "PublicIp" => "/status/publicIpId",
            "NetworkInterface" => "/status/nicId",
            "KeyPair" => "/status/keypairName",
            _ => "/status/serverId",
        })
    }

    /// Whether the status is about the present spec.
    fn is_observed(&self) -> bool;

    /// Beside `Paused`, Ready says only how things stood before the pause.
    fn is_ready(&self) -> bool {
        self.is_observed() && self.is("Ready") && !self.is("Paused")
    }

    /// Follows `Compute` in the kstatus package of sigs.k8s.io/cli-utils.
    fn kstatus(&self) -> Kstatus;
}

impl Json for Value {
    fn text(&self, pointer: &str) -> &str {
        self.pointer(pointer).and_then(Value::as_str).unwrap_or("")
    }

    fn items(&self, pointer: &str) -> &[Value] {
        let array = self.pointer(pointer).and_then(Value::as_array);
        array.map_or(&[], Vec::as_slice)
    }

    fn is_observed(&self) -> bool {
        observed(self) == self["metadata"]["generation"].as_i64()
    }

    fn kstatus(&self) -> Kstatus {
        if self.is_deleted() {
            Kstatus::Terminating
        } else if (observed(self).is_some() && !self.is_observed()) || self.is("Reconciling") {
            Kstatus::InProgress
        } else if self.is("Stalled") {
            Kstatus::Failed
        } else if self.is("Ready") || self.condition("Ready").is_null() {
            Kstatus::Current
        } else {
            Kstatus::InProgress
        }
    }
}

fn observed(object: &Value) -> Option<i64> {
    object["status"]["observedGeneration"].as_i64()
}

/// The rules that `object` breaks, given the version just before it.
pub fn broken_rules(previous: Option<&Value>, object: &Value) -> Vec<&'static str> {
    let conditions = object.items("/status/conditions");
    let types: BTreeSet<&str> = conditions.iter().map(|c| c.text("/type")).collect();
    let ready = object.condition("Ready");
    let working = object.is("Reconciling") || object.is("Stalled");
    let children = object.items("/status/resourceStatuses");
    let is_stale = |child: &Value| {
        let generations = child["observedGeneration"].as_i64();
        let generations = generations.zip(child["generation"].as_i64());
        generations.is_some_and(|(observed, generation)| observed < generation)
    };
    let time_moved_alone = |new: &Value| {
        let old = previous.map_or(&Value::Null, |old| old.condition(new.text("/type")));
        old["status"] == new["status"] && old["lastTransitionTime"] != new["lastTransitionTime"]
    };

    let faults = [
        (
            observed(object).is_none(),
            "observedGeneration is missing, so kstatus would call it ready",
        ),
        (
            observed(object) > object["metadata"]["generation"].as_i64(),
            "observedGeneration is ahead of generation",
        ),
        (
            observed(object) < previous.and_then(observed),
            "observedGeneration went back",
        ),
        (
            observed(object) > Some(0) && ready.is_null(),
            "a generation was observed without a Ready condition",
        ),
        (
            object.is("Ready") && ready["observedGeneration"].as_i64() != observed(object),
            "a new observedGeneration stands beside a stale Ready=True",
        ),
        (
            object.is("Reconciling") && object.is("Stalled"),
            "both Reconciling and Stalled are True",
        ),
        (
            object.is("Ready") && working,
            "Ready is True beside Reconciling or Stalled",
        ),
        (
            !ready.is_null() && !object.is("Ready") && !working,
            "Ready is not True, but neither Reconciling nor Stalled says who must act",
        ),
        (
            object.is("Paused") && object.is("Reconciling"),
            "Reconciling is True during a pause, so Flux would wait for ever",
        ),
        (
            ready["status"] == "False" && object.message().is_empty(),
            "Ready is False without a message",
        ),
        (types.len() < conditions.len(), "a condition appears twice"),
        (
            conditions.iter().any(|c| c.text("/reason").is_empty()),
            "a condition has no reason",
        ),
        (
            conditions.iter().any(time_moved_alone),
            "a transition time moved without a transition",
        ),
        (
            object.is("Ready") && children.iter().any(|child| child["ready"] != true),
            "Ready is True while a child is not ready",
        ),
        (
            children.iter().any(|c| c["ready"] == true && is_stale(c)),
            "a child counts as ready for an old generation",
        ),
    ];
    let broken = faults.into_iter().filter(|(broken, _)| *broken);
    broken.map(|(_, rule)| rule).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// An object at generation 2, whose conditions were all written for generation `written`.
    fn object(observed: i64, written: i64, conditions: &[(&str, &str)]) -> Value {
        let condition = |(type_, status): &(&str, &str)| {
            json!({"type": type_, "status": status, "observedGeneration": written,
                "reason": "Reason", "message": "message"})
        };
        let conditions: Vec<_> = conditions.iter().map(condition).collect();
        let status = json!({"observedGeneration": observed, "conditions": conditions});
        json!({"metadata": {"generation": 2}, "status": status})
    }

    const READY: (&str, &str) = ("Ready", "True");
    const UNREADY: (&str, &str) = ("Ready", "False");
    const RECONCILING: (&str, &str) = ("Reconciling", "True");
    const STALLED: (&str, &str) = ("Stalled", "True");
    const PAUSED: (&str, &str) = ("Paused", "True");

    #[test]
    fn sound_statuses_break_no_rule_and_have_the_right_kstatus() {
        for (object, kstatus) in [
            (object(-1, 0, &[]), Kstatus::InProgress),
            (object(1, 1, &[READY]), Kstatus::InProgress),
            (object(2, 2, &[UNREADY, RECONCILING]), Kstatus::InProgress),
            (object(2, 2, &[UNREADY, STALLED]), Kstatus::Failed),
            (object(2, 2, &[READY]), Kstatus::Current),
            (object(2, 2, &[READY, PAUSED]), Kstatus::Current),
            (object(2, 2, &[UNREADY, STALLED, PAUSED]), Kstatus::Failed),
        ] {
            assert_eq!(broken_rules(None, &object), [""; 0], "{object}");
            assert_eq!(object.kstatus(), kstatus, "{object}");
        }
    }

    #[test]
    fn misleading_statuses_are_caught() {
        let mut stale_child = object(2, 2, &[READY]);
        stale_child["status"]["resourceStatuses"] =
            json!([{"ready": true, "generation": 2, "observedGeneration": 1}]);
        for (object, rule) in [
            (json!({"metadata": {"generation": 1}}), "is missing"),
            (object(2, 1, &[READY]), "stale Ready"),
            (object(2, 2, &[UNREADY, RECONCILING, STALLED]), "both"),
            (object(2, 2, &[READY, RECONCILING]), "beside"),
            (object(2, 2, &[UNREADY]), "neither"),
            (object(2, 2, &[("Ready", "Unknown"), PAUSED]), "neither"),
            (object(2, 2, &[UNREADY, RECONCILING, PAUSED]), "pause"),
            (stale_child, "old generation"),
        ] {
            let broken = broken_rules(None, &object);
            assert!(broken.concat().contains(rule), "{object}: {broken:?}");
        }
    }
}
