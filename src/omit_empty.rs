//! How our types are written as JSON: a field that says nothing is left out.

pub(crate) use macro_rules_attribute::apply;

macro_rules_attribute::attribute_alias! {
    #[apply(omit_empty!)] = #[serde_with::apply(
        Option => #[serde(skip_serializing_if = "Option::is_none")],
        Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")],
        BTreeMap => #[serde(default, skip_serializing_if = "BTreeMap::is_empty")],
        Labels => #[serde(skip_serializing_if = "Labels::is_empty")],
        LabelPatch => #[serde(skip_serializing_if = "LabelPatch::is_empty")],
    )];
}
