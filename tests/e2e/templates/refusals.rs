//! Values and children that are refused.

use super::*;

const NOTE: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: note},
    data: {note: {{ values.note }} }}";

#[tokio::test]
async fn no_refusal_quotes_a_value() {
    let world = World::start().await;
    let service = "{apiVersion: v1, kind: Service, metadata: {name: a},
        spec: {type: 'as-{{ values.password }}', ports: [{port: 1}]}}";
    let schema = json!({"properties": {"password": {"maxLength": 3}}});
    let named = "{apiVersion: v1, kind: Secret, metadata: {name: 'A{{ values.password }}'}}";
    for (name, template, reason, field) in [
        (
            "a",
            json!({"parameters": schema}),
            "InvalidValues",
            "values/password",
        ),
        ("b", only(&[named]), "RenderFailed", "name"),
        ("c", only(&[service]), "ApplyFailed", "spec.type"),
    ] {
        world.set_template(name, template).await;
        let values = json!({"template": {"values": {"password": SECRET_MARK}}});
        world.apply_from_template(name, name, values).await;
        assert_says(&world.stalled(MACHINE, name, reason).await, &[field]);
    }
    world.finish().await;
}

#[tokio::test]
async fn a_child_that_a_policy_refused_is_applied_once_the_policy_is_lifted() {
    let world = World::start().await;
    let name = &world.namespace;
    let policy = format!(
        "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: {name}}}
spec:
  matchConstraints:
    resourceRules:
      - {{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}}
  validations: [{{expression: 'false', messageExpression: \"'no notes like ' + object.data.note\"}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: {name}}}
spec:
  policyName: {name}
  validationActions: [Deny]
  matchResources: {{namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: {name}}}}}}}
"
    );
    world.apply(policy.as_str()).await;
    let create = ["create", "cm", "probe", "--dry-run=server", "-n", name];
    let refusal = async || world.cluster.kubectl(&create).await.err();
    world.eventually("the policy is in force", refusal).await;

    world.set_template("t", only(&[NOTE])).await;
    let values = json!({"template": {"values": {"note": SECRET_MARK}}});
    world.apply_from_template("web", "t", values).await;
    let web = world.stalled(MACHINE, "web", "ApplyFailed").await;
    assert_says(&web, &["ConfigMap/note", "no notes like"]);

    let kinds = "validatingadmissionpolicybinding,validatingadmissionpolicy";
    let lifted = world.cluster.kubectl(&["delete", kinds, name]).await;
    lifted.unwrap();
    world.ready(MACHINE, "web").await;
    world.finish().await;
}
