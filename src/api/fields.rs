//! How each field of a spec can change. Every kind has one table of this, beside its spec.
//!
//! Admission rules, the record of what was built, and every comparison with it come from the table.

use serde_json::Value as Json;

use super::digest;

/// The fields of a kind, by their dotted paths. A test checks it against the kind's schema.
pub struct Fields {
    pub in_place: &'static [&'static str],
    /// Numbers that the status reports under the same name.
    pub grow_only: &'static [&'static str],
    pub create_only: &'static [Field],
}

impl Fields {
    pub fn is_replaceable(&self) -> bool {
        self.create_only.iter().any(|field| field.replaceable)
    }
}

/// A create-only field of a spec.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// Dotted, below `spec`.
    pub path: &'static str,
    pub form: Form,
    /// What an unset field means, in normal form.
    pub default: &'static str,
    pub unset: Unset,
    /// The field means nothing while this other one is set.
    pub ignored_with: Option<&'static str>,
    /// `updatePolicy: Replace` can change it, by making the resource anew.
    pub replaceable: bool,
    /// CEL: it can still be changed, though the resource has an ID.
    pub unless: Option<&'static str>,
    /// A Server's field that a machine has too, and passes on as it is.
    pub on_machine: bool,
    /// For a Server's field that STACKIT takes and reports as it is: its dotted path there.
    pub in_cloud: Option<&'static str>,
}

/// How a value is brought into its normal form, in which two spellings of it are equal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// Text or a number, as written.
    Scalar,
    Flag,
    /// Hex digits, in either case.
    Hex,
    /// An OpenSSH key, without its comment and white space.
    PublicKey,
    /// Text that may be secret. Only its digest is recorded, and its length for admission.
    Secret,
    /// A `userDataFrom`.
    KeyRef,
    /// A ref to an object of this kind. It is the same as the ID that it leads to, which is
    /// recorded under the path `id`.
    Ref {
        kind: &'static str,
        id: &'static str,
    },
}

/// What it means when a spec leaves a field out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unset {
    /// It asks for the default.
    Default,
    /// It asks for nothing: STACKIT chooses, or the value mattered only at the start.
    Open,
    /// It asks for nothing if this other way to say the same is used, and else for the default.
    OpenWith(&'static str),
}

pub const fn field(path: &'static str) -> Field {
    Field {
        path,
        form: Form::Scalar,
        default: "",
        unset: Unset::Default,
        ignored_with: None,
        replaceable: false,
        unless: None,
        on_machine: false,
        in_cloud: None,
    }
}

impl Field {
    pub const fn form(mut self, form: Form) -> Self {
        self.form = form;
        self
    }

    pub const fn refers(self, kind: &'static str, id: &'static str) -> Self {
        self.form(Form::Ref { kind, id })
    }

    pub const fn or(mut self, default: &'static str) -> Self {
        self.default = default;
        self
    }

    pub const fn flag(self, default: bool) -> Self {
        self.form(Form::Flag)
            .or(if default { "true" } else { "false" })
    }

    pub const fn open(mut self) -> Self {
        self.unset = Unset::Open;
        self
    }

    pub const fn open_with(mut self, other: &'static str) -> Self {
        self.unset = Unset::OpenWith(other);
        self
    }

    pub const fn ignored_with(mut self, other: &'static str) -> Self {
        self.ignored_with = Some(other);
        self
    }

    pub const fn replaceable(mut self) -> Self {
        self.replaceable = true;
        self
    }

    pub const fn unless(mut self, condition: &'static str) -> Self {
        self.unless = Some(condition);
        self
    }

    pub const fn on_machine(mut self) -> Self {
        self.on_machine = true;
        self
    }

    pub const fn in_cloud(mut self, path: &'static str) -> Self {
        self.in_cloud = Some(path);
        self
    }

    /// Copies the value from a spec into the body of a create.
    pub fn send(self, spec: &Json, body: &mut Json) {
        if let Some((path, value)) = self.in_cloud.zip(self.written(spec)) {
            *path.split('.').fold(body, |node, step| &mut node[step]) = value.clone();
        }
    }

    /// What a resource reports of the field, in normal form.
    pub fn reported(self, resource: &Json) -> Option<String> {
        let field = Self {
            path: self.in_cloud?,
            ..self
        };
        field.wanted(resource)
    }

    /// The value as it is written, unless it is unset or ignored.
    pub fn written(self, spec: &Json) -> Option<&Json> {
        let is_ignored = self.ignored_with.is_some_and(|it| at(spec, it).is_some());
        at(spec, self.path).filter(|_| !is_ignored)
    }

    /// The value in normal form, unless it is unset or ignored.
    pub fn value(self, spec: &Json) -> Option<String> {
        let written = self.written(spec)?;
        let text = |value: &Json| value.as_str().map_or(value.to_string(), String::from);
        Some(match self.form {
            Form::Ref { .. } => text(&written["name"]),
            Form::KeyRef => {
                let (source, key) = written.as_object()?.iter().next()?;
                format!("{source}/{}/{}", text(&key["name"]), text(&key["key"]))
            }
            _ => self.normalise(&text(written)),
        })
    }

    pub fn normalise(self, text: &str) -> String {
        match self.form {
            Form::Hex => text.to_ascii_lowercase(),
            Form::PublicKey => text.split_whitespace().nth(1).unwrap_or(text).into(),
            Form::Secret => digest(&text),
            _ => text.into(),
        }
    }

    /// What the spec asks for, in normal form. `None` if any value will do.
    pub fn wanted(self, spec: &Json) -> Option<String> {
        let is_set = |path| at(spec, path).is_some();
        let is_open = match self.unset {
            Unset::Default => false,
            Unset::Open => true,
            Unset::OpenWith(other) => is_set(other),
        };
        let is_open = is_open || self.ignored_with.is_some_and(is_set);
        let default = || (!is_open).then(|| self.default.into());
        self.value(spec).or_else(default)
    }
}

/// An empty text counts as unset, as it does for stackit-compute-operator.
fn at<'a>(spec: &'a Json, path: &str) -> Option<&'a Json> {
    let value = path.split('.').try_fold(spec, |node, step| node.get(step));
    value.filter(|value| !value.is_null() && *value != "")
}

/// The fields that say where a resource lives.
pub const PLACE: &[Field] = &[field("projectId"), field("region")];

/// The other fields that every leaf has. `existingId` and `importId` have rules of their own.
pub const COMMON: &[&str] = &[
    "labels",
    "credentialsRef",
    "deletionPolicy",
    "paused",
    "existingId",
    "importId",
];
