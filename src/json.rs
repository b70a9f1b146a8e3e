//! How our types are written as JSON: names are in camel case, and an empty field is left out.

pub(crate) use macro_rules_attribute::apply;

macro_rules_attribute::attribute_alias! {
    #[apply(omit_empty!)] = #[serde_with::apply(
        Option => #[serde(skip_serializing_if = "Option::is_none")],
        Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")],
        BTreeMap => #[serde(default, skip_serializing_if = "BTreeMap::is_empty")],
        // The API server stores a null for a map that an apply has emptied.
        BTreeMap => #[serde(deserialize_with = "serde_with::As::<serde_with::DefaultOnNull>::deserialize")],
        Labels => #[serde(skip_serializing_if = "Labels::is_empty")],
        LabelPatch => #[serde(skip_serializing_if = "LabelPatch::is_empty")],
    )];

    // A struct within a spec or a status.
    #[apply(api_struct!)] =
        #[crate::json::apply(crate::json::omit_empty!)]
        #[derive(Clone, Debug, Default, PartialEq)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")];

    // The spec of one of our kinds. A `#[kube]` attribute below it names the kind.
    #[apply(custom_resource!)] =
        #[crate::json::apply(crate::json::omit_empty!)]
        #[derive(kube::CustomResource, Clone, Debug, PartialEq)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[kube(group = "compute.sostackit.dev", version = "v1alpha1", derive = "PartialEq")]
        #[serde(rename_all = "camelCase")];

    // The body of a request to STACKIT.
    #[apply(request_body!)] =
        #[crate::json::apply(crate::json::omit_empty!)]
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
        #[serde(rename_all = "camelCase")];
}
