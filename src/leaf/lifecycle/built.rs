//! Keeping `status.built`, the create-only fields of the resource, and comparing the spec with it.

use super::Job;
use crate::{
    api::{self, Built},
    leaf::{blocked::check_no_differences, kind::Leaf},
    reconcile::Step,
    stackit::Resource,
};

impl<L: Leaf> Job<'_, L> {
    /// Notes that the resource is what the spec says now.
    pub fn record_built(&mut self) -> &mut Built {
        let built = self.reader().built_from_spec();
        self.pass.object.record_mut().built.insert(built)
    }

    /// The same for a resource that was found. What STACKIT reports goes in at once, or admission
    /// would refuse a spec that only writes that down.
    pub async fn record_built_as_found(&mut self, cloud: &L::Cloud) -> Step {
        let reported = L::reported(&self.reader(), cloud).await?;
        self.record_built()
            .learn(L::INFO.fields.create_only, reported);
        Ok(())
    }

    /// Fills in `status.built` if it is missing, and adds the values that STACKIT chose.
    pub async fn update_built(&mut self, cloud: &L::Cloud) -> Step {
        if self.reader().built().is_none() && self.reader().build_label(cloud).is_none() {
            let new_to_us = !self.reader().is_labelled(cloud);
            self.check_matches(cloud, new_to_us).await?;
            return self.record_built_as_found(cloud).await;
        }
        if self.reader().is_recorded(cloud) {
            let reported = L::reported(&self.reader(), cloud).await?;
            if let Some(built) = &mut self.pass.object.record_mut().built {
                built.learn(L::INFO.fields.create_only, reported);
            }
        }
        Ok(())
    }

    /// Stalls if what can be read of a resource contradicts the spec. One that is `new_to_us` must
    /// also match in whatever it would harm to change.
    pub(super) async fn check_matches(&self, cloud: &L::Cloud, new_to_us: bool) -> Step {
        if self.reader().build_label(cloud).is_some() {
            return Ok(());
        }
        let spec = self.object().spec_json();
        let reported = L::reported(&self.reader(), cloud).await?;
        let mut differences = api::contradictions(L::INFO.fields.create_only, &spec, &reported);
        if new_to_us {
            differences.extend(L::mismatches(&self.reader(), cloud).await?);
        }
        check_no_differences::<L::Cloud>(cloud.id(), &differences)
    }

    /// Stalls if a create-only field was edited. Admission can't catch every such edit.
    pub fn check_as_built(&self, id: &str) -> Step {
        check_no_differences::<L::Cloud>(id, &self.reader().differences().unwrap_or_default())
    }
}
