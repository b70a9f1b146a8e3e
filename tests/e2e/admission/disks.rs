//! The rules for a disk's `encryption` and an image's `architecture`.

use super::Desk;
use super::Verdict::{Accepted, Rule, Schema};

fn key(version: i64) -> String {
    format!(
        "encryption: {{keyringId: $A, keyId: $B, keyVersion: {version}, serviceAccount: a@sa.stackit.cloud}}"
    )
}

#[tokio::test]
#[rustfmt::skip]
async fn a_key_is_whole_and_stands_only_where_it_has_an_effect() {
    let mut desk = Desk::open("Volume").await;
    let with = |rest: &str| format!("{}, {rest}", key(1));
    desk.creates(&[
        (&with("source: {type: backup, id: $A}"), Accepted),
        (&with("importId: $A"), Accepted),
        (&with("source: {type: snapshot, id: $A}"), Rule("has the encryption of its source")),
        (&with("existingId: $A"), Rule("existingId excludes encryption")),
        ("encryption: {keyringId: $A, keyId: $B, keyVersion: 1}", Schema("serviceAccount")),
        (&key(0), Schema("keyVersion")),
    ]).await;
    desk.edits("volumeId: $A, built: $BUILT", &[("", &key(1), Rule("encryption.keyId cannot be changed"))]).await;
    desk.close();

    let mut desk = Desk::open("StackitMachine").await;
    let entry = |rest: &str| format!("volumes: [{{name: a, {}}}]", with(rest));
    desk.creates(&[
        (&entry("source: {type: volume, id: $A}"), Rule("has the encryption of its source")),
        (&entry("ref: {name: other}"), Rule("ref excludes")),
    ]).await;
    let (boot, plain) = (format!("bootVolume: {{{}}}", key(1)), "volumes: [{name: a, size: 1}]");
    desk.edits("built: $BUILT", &[
        ("", &boot, Rule("only a change of image makes a new boot disk")),
        (&boot, "bootVolume: null", Rule("bootVolume.encryption.keyId is fixed")),
        (&boot, "bootVolume: null, template: {name: t}", Accepted),
        ("", &format!("{boot}, updatePolicy: Replace, image: {{name: Debian 12}}"), Accepted),
        ("", &format!("{boot}, image: {{architecture: x86}}"), Rule("bootVolume.encryption.keyId is fixed")),
        ("", &entry("size: 1"), Accepted),
        (plain, &entry("size: 1"), Rule("add an entry of another name")),
        (&entry("size: 1"), plain, Rule("add an entry of another name")),
    ]).await;
    desk.close();
}

#[tokio::test]
#[rustfmt::skip]
async fn an_architecture_goes_with_a_name_or_a_url_and_its_default_is_no_change() {
    let mut desk = Desk::open("StackitMachine").await;
    desk.creates(&[
        ("image: {architecture: arm64}", Accepted),
        ("image: {architecture: amd64}", Schema("spec.image.architecture")),
        ("image: {architecture: arm64, name: null, id: $A}", Rule("architecture excludes id and ref")),
    ]).await;
    desk.edits("built: $BUILT", &[
        ("importId: $A", "image: {architecture: x86}", Accepted),
        ("importId: $A", "image: {architecture: arm64}", Rule("has no effect on an imported boot disk")),
    ]).await;
    desk.close();
}
