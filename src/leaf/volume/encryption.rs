//! A disk's key. STACKIT tells only that a disk is encrypted, so a label records with what.

use crate::{
    api::{self, Difference, Encryption, Reason, Reported, UNKNOWN, VolumeSpec},
    leaf::{
        blocked::describe,
        change::{Action, Recovery, Tries},
    },
    reconcile::Blocked,
    stackit::wire,
};

/// The digest of the `encryption` that we made the disk with. It is a stored format.
const KEY_LABEL: &str = "sostackit.dev.encryption";

pub(super) fn label(spec: &VolumeSpec) -> Option<(String, String)> {
    let digest = spec.encryption.as_ref().map(api::digest)?;
    Some((KEY_LABEL.into(), digest))
}

fn has_label_of(spec: &VolumeSpec, disk: &wire::Volume) -> bool {
    disk.labels.get(KEY_LABEL) == label(spec).map(|(_, digest)| digest).as_ref()
}

pub(super) fn parameters(key: &Encryption) -> wire::EncryptionParameters {
    wire::EncryptionParameters {
        kek_keyring_id: key.keyring_id.clone(),
        kek_key_id: key.key_id.clone(),
        kek_key_version: key.key_version,
        service_account: key.service_account.clone(),
    }
}

/// How the disk falls short of the encryption that the spec asks for, as far as can be told.
pub(super) fn difference(spec: &VolumeSpec, disk: &wire::Volume) -> Option<Difference> {
    let key = spec.encryption.as_ref()?;
    let actual = match disk.labels.get(KEY_LABEL) {
        _ if !disk.encrypted => "none",
        Some(digest) if *digest != api::digest(key) => "another key, version or service account",
        _ => return None,
    };
    let wanted = format!("key {} in version {}", key.key_id, key.key_version);
    Some(Difference::new("encryption", wanted, actual))
}

/// Leaves the spec's `encryption` open to edits where it isn't known to be the disk's: STACKIT has
/// refused it, or somebody else chose the key.
pub(super) fn reported(spec: &VolumeSpec, disk: &wire::Volume) -> Reported {
    let is_known = spec.encryption.is_some() && has_label_of(spec, disk);
    if !disk.has_unusable_key() && (is_known || !disk.encrypted) {
        return Reported::new();
    }
    let any = |path| [UNKNOWN, ""].map(|value| (path, Some(value.into())));
    let fields = Encryption::FIELDS.iter();
    fields.flat_map(|field| any(field.path)).collect()
}

pub(super) fn unusable_key(disk: &wire::Volume) -> Blocked {
    Blocked::stalled(Reason::Error, describe(disk)).with_remedy(
        "check that spec.encryption names an enabled version of a key in this project's KMS, and a \
         service account that may use it",
    )
}

/// A disk that was refused its key is made again with another, or on a person's word with the same.
pub(super) fn recover(spec: &VolumeSpec, disk: &wire::Volume) -> Action {
    Action::Recover(Recovery {
        cause: unusable_key(disk),
        is_proven: false,
        tries: match has_label_of(spec, disk) {
            true => Tries::OnRequest,
            false => Tries::AFew,
        },
    })
}

#[cfg(test)]
mod tests {
    use crate::{api::Volume, leaf::testing::plan};

    #[test]
    #[rustfmt::skip]
    fn a_disk_must_be_encrypted_as_the_spec_says_where_that_can_be_told() {
        let key = "encryption: {keyringId: r, keyId: k, keyVersion: 1, serviceAccount: s}";
        // printf '{"keyId":"k","keyVersion":1,"keyringId":"r","serviceAccount":"s"}' | sha256sum
        let same = "labels: {sostackit.dev.encryption: '4f4a9b6333'}";
        let other = "labels: {sostackit.dev.encryption: other}";
        let (encrypted, refused) = ("status: AVAILABLE, encrypted: true", "status: ERROR_KMS-ENCRYPTION-PARAMS");
        for (spec, state, labels, expected) in [
            (key, encrypted, same, "nothing"),
            (key, encrypted, "", "nothing"),
            ("", encrypted, other, "nothing"),
            (key, encrypted, other, "Conflict"),
            (key, "status: AVAILABLE", same, "Conflict"),
            (key, "status: CREATING", same, "Creating"),
            (key, refused, same, "OnRequest if watched"),
            (key, refused, other, "AFew if watched"),
            ("", refused, other, "AFew if watched"),
            (key, refused, "serverId: s", "Error"),
        ] {
            let disk = format!("{state}, {labels}");
            assert_eq!(plan::<Volume>(spec, &disk, Default::default()), expected, "{spec} on {disk}");
        }
    }
}
