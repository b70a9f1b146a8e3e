//! Image: one that is looked up, or one that we register and that gets its content afterwards.

mod content;
mod lookup;

use serde_json::Value;

use super::{
    blocked::{describe, in_error, in_transition},
    change::{Action, Change, changed},
    kind::{LONGEST_NAME, Leaf, User},
    reader::Reader,
    subject::Subject,
};
use crate::{
    api::{Difference, Image, ImageConfig, Reason, Reported},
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
        Ok(Request::create::<wire::Image>(&wire::NewImage {
            name: reader.cloud_name(&spec.name, LONGEST_NAME),
            labels: reader.new_labels(&[]),
            disk_format: spec.disk_format.map_or("", |format| format.as_str()).into(),
            min_disk_size: spec.min_disk_size,
            min_ram: spec.min_ram,
            protected: spec.protected,
            config: config_changes(&spec.config, &wire::ImageConfig::default())?,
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
        let labels = subject.label_patch(cloud, &[], &mut status.record);
        let spec = &subject.object.spec;
        let patch = wire::ImagePatch {
            name: subject.new_name(&spec.name, LONGEST_NAME, &cloud.name),
            labels,
            disk_format: None,
            min_disk_size: changed(&spec.min_disk_size, Some(&cloud.min_disk_size.unwrap_or(0))),
            min_ram: changed(&spec.min_ram, Some(&cloud.min_ram.unwrap_or(0))),
            protected: changed(&spec.protected, Some(&cloud.protected.unwrap_or(false))),
            config: config_changes(&spec.config, &cloud.config)?,
        };
        if !content::awaits_upload(cloud) {
            Self::health(cloud)?;
        }
        let content = content::plan(subject, cloud, observed, status);
        match (content, Change::patch(cloud, &patch)) {
            // An image on its way out gets no update, which would put its protection back.
            (content @ Ok(Some(_)), _) | (content, None) => content,
            (_, Some(change)) => Ok(Some(Action::Change(change))),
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
        Ok(vec![("diskFormat", format)])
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
        let unprotect = wire::ImagePatch {
            protected: Some(false),
            ..wire::ImagePatch::default()
        };
        Ok(Change::patch(cloud, &unprotect))
    }
}

/// The settings that the user wrote, if the cloud differs in any. They are sent together, since
/// some are only valid in pairs.
fn config_changes(
    wanted: &Option<ImageConfig>,
    actual: &wire::ImageConfig,
) -> Step<Option<wire::ImageConfig>> {
    let (wanted, actual) = (serde_json::to_value(wanted)?, serde_json::to_value(actual)?);
    let differs = |(key, value): (&String, &Value)| match actual.get(key) {
        Some(actual) => actual != value,
        None => !value.is_null(),
    };
    match wanted.as_object().into_iter().flatten().any(differs) {
        true => Ok(Some(serde_json::from_value(wanted)?)),
        false => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::leaf::testing::plan;

    #[test]
    #[rustfmt::skip]
    fn an_image_without_content_waits_for_it_or_is_registered_again() {
        for (spec, cloud, seen, expected) in [
            ("minRam: 512", "status: AVAILABLE", None, "update minRam"),
            ("", "status: DEACTIVATED", None, "Deactivated"),
            ("", "status: CREATING", Some("url"), "AwaitingUpload"),
            ("protected: true", "status: CREATING", None, "remake: its upload URL was lost"),
            ("source: {url: u}", "status: CREATING", None, "remake: its upload did not finish"),
        ] {
            let seen = content::Observed { url: seen.map(Into::into), ..Default::default() };
            assert_eq!(plan::<Image>(spec, cloud, seen), expected, "{spec} on {cloud}");
        }
    }
}
