//! Image: one that is looked up, or one that we register and that gets its content afterwards.

mod content;
mod lookup;

use serde_json::{Value, json};

use super::{
    blocked::{describe, in_error, in_transition},
    change::{Action, Change},
    kind::{LONGEST_NAME, Leaf, User},
    reader::Reader,
    settings::{self, Setting},
    subject::{InCloud, Subject},
};
use crate::{
    api::{
        ARCHITECTURE_KEY, DEFAULT_ARCHITECTURE, DEFAULT_BOOT_VOLUME_GB, Difference, Image,
        ImageSpec, Reason, Reported,
    },
    reconcile::{Blocked, Ready, Step},
    stackit::{self, Reply, Request, Resource, wire},
};

impl Leaf for Image {
    type Memory = content::Upload;
    type Observed = content::Observed;
    const RECREATES: bool = true;

    fn is_disposable(cloud: &wire::Image) -> bool {
        content::awaits_upload(cloud)
    }

    fn is_lookup(&self) -> bool {
        self.spec.lookup.is_some()
    }

    async fn search(reader: &Reader<'_, Self>) -> Step<Option<String>> {
        match &reader.object.spec.lookup {
            Some(wanted) => lookup::find(reader, wanted).await.map(Some),
            None => Ok(None),
        }
    }

    async fn creation(reader: &Reader<'_, Self>, _: &mut Self::Status) -> Step<Request> {
        content::check_source(reader)?;
        let spec = &reader.object.spec;
        let sent = settings_of(spec, &wire::Image::default());
        let config: Option<wire::ImageConfig> = serde_json::from_value(json!(spec.config))?;
        Ok(Request::create::<wire::Image>(&wire::NewImage {
            name: reader.cloud_name(&spec.name, LONGEST_NAME),
            labels: reader.new_labels(&settings::items(&sent)),
            disk_format: spec.disk_format.map_or("", |format| format.as_str()).into(),
            min_disk_size: spec.min_disk_size,
            min_ram: spec.min_ram,
            protected: spec.protected,
            config: config.filter(|it| *it != wire::ImageConfig::default()),
        }))
    }

    fn after_create(
        reader: &Reader<Self>,
        reply: stackit::Result<Reply>,
        status: &mut Self::Status,
        upload: &mut content::Upload,
    ) -> stackit::Result<wire::Image> {
        let created: wire::CreatedImage = reply?.json()?;
        *upload = content::begin(reader, &created, status);
        Ok(wire::Image {
            id: created.id,
            ..wire::Image::default()
        })
    }

    fn mirror(cloud: &wire::Image, status: &mut Self::Status) {
        status.import_progress = cloud.import_progress;
        status.size = cloud.size;
        if !content::awaits_upload(cloud) {
            status.upload_url = None;
        }
        if cloud.state() != Some("CREATING") {
            status.upload = None;
        }
    }

    async fn observe(
        reader: &Reader<'_, Self>,
        cloud: &wire::Image,
        upload: &mut content::Upload,
    ) -> Step<content::Observed> {
        let is_over = !content::awaits_upload(cloud) && Self::health(cloud).is_ok();
        if is_over || upload.image_id != cloud.id {
            *upload = Default::default();
        }
        Ok(content::observe(reader, cloud, upload))
    }

    fn plan(
        subject: &Subject<Self>,
        cloud: &wire::Image,
        observed: Self::Observed,
        status: &mut Self::Status,
    ) -> Step<Option<Action>> {
        let spec = &subject.object.spec;
        let name = subject.new_name(&spec.name, LONGEST_NAME, &cloud.name);
        let settings = settings_of(spec, cloud);
        let update = settings::update(subject, cloud, name, &settings, &[], &mut status.record);
        if !content::awaits_upload(cloud) {
            Self::health(cloud)?;
        }
        let content = content::plan(subject, cloud, observed, status);
        match (content, update) {
            // An image on its way out gets no update, which would put its protection back.
            (content @ Ok(Some(_)), _) | (content, Ok(None)) => content,
            (_, update) => Ok(update?.map(Action::Change)),
        }
    }

    fn health(cloud: &wire::Image) -> Step<Ready> {
        match cloud.state() {
            Some("AVAILABLE") => Ok(Ready::new(Reason::Available, describe(cloud))),
            Some("DEACTIVATED") => Err(Blocked::stalled(
                Reason::Deactivated,
                "STACKIT has deactivated the image: use another",
            )),
            Some("ERROR") => Err(in_error(cloud)),
            _ => Err(in_transition(cloud)),
        }
    }

    async fn reported(reader: &Reader<'_, Self>, cloud: &wire::Image) -> Step<Reported> {
        // STACKIT may convert what is uploaded, so an image of our own can have another format.
        let format = (!reader.is_labelled(cloud)).then(|| cloud.disk_format.clone());
        let architecture = cloud.config.architecture.clone();
        let architecture = architecture.filter(|it| it != DEFAULT_ARCHITECTURE);
        Ok(vec![
            ("diskFormat", format),
            (ARCHITECTURE_KEY, architecture),
        ])
    }

    async fn mismatches(reader: &Reader<'_, Self>, cloud: &wire::Image) -> Step<Vec<Difference>> {
        let project = &reader.scope.project;
        let other = cloud.owner.iter().filter(|owner| *owner != project);
        let differences = other.map(|owner| Difference::new("projectId", project, owner));
        Ok(differences.collect())
    }

    fn is_needed_by(_: &wire::Image, user: &User) -> bool {
        user.is_being_created
    }

    async fn before_delete(reader: &Reader<'_, Self>, cloud: &wire::Image) -> Step<Option<Change>> {
        if cloud.protected != Some(true) {
            return Ok(None);
        }
        // Starting an upload again removes an image that has no content to protect.
        let is_fresh_start = !reader.pass.is_deleted() && content::awaits_upload(cloud);
        if reader.object.spec.protected != Some(false) && !is_fresh_start {
            return Err(Blocked::stalled(
                Reason::DeleteFailed,
                "the image is protected: set spec.protected to false to delete it, \
                 or deletionPolicy to Retain to keep it",
            ));
        }
        Ok(Change::patch(cloud, &json!({"protected": false})))
    }
}

fn settings_of(spec: &ImageSpec, cloud: &wire::Image) -> Vec<Setting> {
    let (wanted, actual) = (json!(spec.config), json!(cloud.config));
    // Some of these are valid only in pairs.
    let config = |path: &'static str| {
        let key = path.trim_start_matches("config.");
        Setting::new(path, &wanted[key], &actual[key]).with_siblings()
    };
    vec![
        Setting::new("minDiskSize", spec.min_disk_size, cloud.min_disk_size).or(0),
        Setting::new("minRam", spec.min_ram, cloud.min_ram).or(0),
        Setting::new("protected", spec.protected, cloud.protected).or(false),
        config("config.architecture").or(DEFAULT_ARCHITECTURE),
        config("config.bootMenu").or(false),
        config("config.cdromBus").or(Value::Null),
        config("config.diskBus").or(Value::Null),
        config("config.nicModel").or(Value::Null),
        // STACKIT takes no null for this one.
        config("config.operatingSystem"),
        config("config.operatingSystemDistro").or(Value::Null),
        config("config.operatingSystemVersion").or(Value::Null),
        config("config.rescueBus").or(Value::Null),
        config("config.rescueDevice").or(Value::Null),
        config("config.secureBoot").or(false),
        config("config.uefi").or(true),
        config("config.videoModel").or(Value::Null),
        config("config.virtioScsi").or(false),
    ]
}

/// The size in GB of a new boot disk for which the spec gives none.
pub(super) async fn default_boot_size<L: InCloud>(
    reader: &Reader<'_, L>,
    image: &str,
) -> Step<i64> {
    let image = reader.get::<wire::Image>(image).await?;
    Ok(image.map_or(DEFAULT_BOOT_VOLUME_GB, |image| boot_size_for(&image)))
}

fn boot_size_for(image: &wire::Image) -> i64 {
    let content = image.size.unwrap_or(0).saturating_add((1 << 30) - 1) >> 30;
    let least = image.min_disk_size.unwrap_or(0);
    DEFAULT_BOOT_VOLUME_GB.max(least).max(content)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::leaf::testing::{merged, plan};

    #[test]
    #[rustfmt::skip]
    fn an_image_without_content_waits_for_it_or_is_registered_again() {
        for (spec, cloud, seen, expected) in [
            ("minRam: 512", "status: AVAILABLE", None, "update labels, minRam"),
            ("", "status: DEACTIVATED", None, "Deactivated"),
            ("", "status: CREATING", Some("url"), "AwaitingUpload"),
            ("protected: true", "status: CREATING", None, "remake: its upload URL was lost"),
            ("source: {url: u}", "status: CREATING", None, "remake: its upload did not finish"),
        ] {
            let seen = content::Observed { url: seen.map(Into::into), ..Default::default() };
            assert_eq!(plan::<Image>(spec, cloud, seen), expected, "{spec} on {cloud}");
        }
    }

    #[test]
    fn a_boot_disk_holds_the_images_content_and_meets_its_minimum() {
        for (image, expected) in [
            ("minDiskSize: 4", 32),
            ("minDiskSize: 50", 50),
            ("minDiskSize: 4, size: 42949672961", 41),
        ] {
            assert_eq!(boot_size_for(&merged(&[image])), expected, "{image}");
        }
    }
}
