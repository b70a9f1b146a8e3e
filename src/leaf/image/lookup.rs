//! Finding an image by name, distribution or version.
//!
//! Every OS patch gets a new ID under the same name, so a lookup is resolved once and then pinned.
//! Nothing that runs depends on the image any more, so it stays Ready if STACKIT withdraws it.

use kube::ResourceExt;

use crate::{
    api::{DEFAULT_ARCHITECTURE, Image, ImageLookup, Reason, keys},
    leaf::{
        catalogue::nearest,
        identity::{IMPORTED, Identity},
        reader::Reader,
    },
    reconcile::{Blocked, Step},
    stackit::{Resource, wire},
};

pub(super) async fn find(reader: &Reader<'_, Image>, wanted: &ImageLookup) -> Step<String> {
    let (recovered, found) = tokio::join!(source_of_disk(reader), search(reader, wanted));
    recovered?.map_or(found, Ok)
}

/// A restore can lose the pin, but the machine's boot disk remembers what it was made from.
async fn source_of_disk(reader: &Reader<'_, Image>) -> Step<Option<String>> {
    let Some(disk) = reader.object.annotations().get(keys::PINNED_BY) else {
        return Ok(None);
    };
    let disk = Identity::new(reader.pass.namespace(), disk);
    let mut found = reader.labelled::<wire::Volume>(&disk).await?;
    // An imported disk wasn't made from this lookup, whatever image its spec names.
    found
        .retain(|disk| reader.is_from_this_cluster(&**disk) && !disk.labels.contains_key(IMPORTED));
    let mut sources = found.iter().filter_map(|disk| disk.source.clone());
    Ok(sources.find(|it| it.kind == "image").map(|it| it.id))
}

async fn search(reader: &Reader<'_, Image>, wanted: &ImageLookup) -> Step<String> {
    let is_usable = |image: &wire::Image| {
        image.state() == Some("AVAILABLE") && reader.check_namespace(image).is_ok()
    };
    // Only these are read whole, so that an odd image holds up no lookup of another.
    let is_candidate = |image: &wire::Image| is_usable(image) && may_match(wanted, image);
    let plain = reader.list_recent(is_candidate).await?;
    if let Ok(id) = choose(wanted, &Vec::from_iter(plain.iter().map(|seen| &**seen))) {
        return Ok(id);
    }
    // Other projects' images come last, and only they are taken from the longer list: it doesn't
    // say which of the public ones are superseded.
    let is_shared = |wire::AnyImage(image): &wire::AnyImage| {
        matches!(image.scope.as_deref(), Some("projects" | "organization")) && is_candidate(image)
    };
    let shared = reader.list_recent(is_shared).await?;
    // The others only lend their names to the message.
    let others = reader.list_recent(is_usable).await.unwrap_or(plain);
    let images = (others.iter().map(|seen| &**seen)).chain(shared.iter().map(|seen| &seen.0));
    let not_found = |message| Blocked::stalled(Reason::NotFound, message);
    let chosen = choose(wanted, &Vec::from_iter(images));
    chosen.map_err(|it| not_found(it).recheck_after(reader.slow_retry()))
}

/// Goes by a list, in which a `config` that can't be read is empty.
fn may_match(wanted: &ImageLookup, image: &wire::Image) -> bool {
    let distro = &image.config.operating_system_distro;
    wanted.name.as_ref().is_none_or(|name| *name == image.name)
        && (wanted.distro.is_none() || distro.is_none() || *distro == wanted.distro)
}

/// The ID of the best match, or else a message with the near ones.
fn choose(wanted: &ImageLookup, images: &[&wire::Image]) -> Result<String, String> {
    let architecture = or_default(&wanted.architecture);
    let is_compatible =
        |image: &&&wire::Image| or_default(&image.config.architecture) == architecture;
    let fits = |wanted: &Option<String>, actual| wanted.is_none() || wanted.as_ref() == actual;
    let mut matches = images.iter().filter(|image| {
        let config = &image.config;
        fits(&wanted.name, Some(&image.name))
            && fits(&wanted.distro, config.operating_system_distro.as_ref())
            && fits(&wanted.version, config.operating_system_version.as_ref())
    });
    // Public images win, so that nobody in the project can slip in one of the same name.
    let is_public = |image: &wire::Image| image.scope.as_deref() == Some("public");
    let compatible = matches.clone().filter(is_compatible);
    let best = compatible.max_by_key(|i| (is_public(i), &i.name, &i.created_at, &i.id));
    if let Some(image) = best {
        return Ok(image.id.clone());
    }

    let terms = [&wanted.name, &wanted.distro, &wanted.version];
    let terms: Vec<_> = terms.into_iter().flatten().map(String::as_str).collect();
    let terms = terms.join(" ");
    if let Some(image) = matches.next() {
        let other = or_default(&image.config.architecture);
        return Err(format!(
            "{terms:?} exists only for {other}, not for {architecture}; set architecture: {other} \
             and a machine type to match, or choose another image"
        ));
    }
    let images = images.iter().filter(is_compatible);
    let names = nearest(&terms, images.map(|image| image.name.as_str()));
    Err(format!(
        "no {architecture} image matches {terms:?}; the nearest names are {names:?}"
    ))
}

fn or_default(architecture: &Option<String>) -> &str {
    architecture.as_deref().unwrap_or(DEFAULT_ARCHITECTURE)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::leaf::testing::merged;

    #[test]
    fn the_newest_public_image_of_the_architecture_wins_or_the_nearest_names_are_listed() {
        let image = |id: &str, name: &str, scope: &str, day: u8, architecture: &str| {
            json!({
                "id": id, "name": name, "scope": scope, "createdAt": format!("2026-01-0{day}"),
                "config": {"architecture": architecture},
            })
        };
        let images: Vec<wire::Image> = serde_json::from_value(json!([
            image("old", "Ubuntu 24.04", "public", 1, "x86"),
            image("new", "Ubuntu 24.04", "public", 2, "x86"),
            image("arm", "Ubuntu 24.04", "public", 3, "arm64"),
            image("namesake", "Ubuntu 24.04", "local", 4, "x86"),
            image("only-arm", "Ubuntu 24.04 ARM64", "public", 3, "arm64"),
            image("debian", "Debian 12", "public", 1, "x86"),
        ]))
        .unwrap();
        let images = Vec::from_iter(&images);
        let by_name = |name| choose(&merged(&[&format!("name: {name}")]), &images);
        assert_eq!(by_name("Ubuntu 24.04").unwrap(), "new");
        let message = by_name("Ubuntu 24.04 ARM64").unwrap_err();
        assert!(message.contains("only for arm64"), "{message}");
        let message = by_name("ubuntu 24").unwrap_err();
        let nearest = r#"["Ubuntu 24.04", "Debian 12"]"#;
        assert!(message.ends_with(nearest), "{message}");
    }
}
