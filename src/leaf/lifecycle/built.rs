//! Keeping `status.built`, and holding the spec to it.

use super::Job;
use crate::{
    api::{self, Built, Difference, Reason, fields},
    leaf::{identity::BUILD, kind::Leaf},
    reconcile::{Blocked, Step},
    stackit::Resource,
};

/// The key in `status.built` of the build labels that the recorded server has had.
pub const BUILD_KEY: &str = "build";

impl<L: Leaf> Job<'_, L> {
    pub fn built(&self) -> Option<&Built> {
        self.object().record()?.built.as_ref()
    }

    /// Notes that the resource is what the spec says now.
    pub fn record_built(&mut self) -> &mut Built {
        let fields = [L::INFO.fields.create_only, fields::PLACE].concat();
        let built = Built::from_spec(&fields, &self.object().spec_json());
        self.pass.object.record_mut().built.insert(built)
    }

    /// The digest of what a server was made from. Most of that can't be read back.
    pub fn build_label<'c>(&self, cloud: &'c L::Cloud) -> Option<&'c String> {
        let label = cloud.labels().get(BUILD);
        label.filter(|_| self.is_labelled(cloud))
    }

    /// While a server is being replaced, the record still describes the old one.
    pub fn is_recorded(&self, cloud: &L::Cloud) -> bool {
        let label = self.build_label(cloud);
        let describes = |built: &Built| label.is_none_or(|label| built.has(BUILD_KEY, label));
        self.built().is_some_and(describes)
    }

    /// Works out the record of a resource that has none, and adds what STACKIT chose.
    pub async fn update_built(&mut self, cloud: &L::Cloud) -> Step {
        if self.built().is_none() && self.build_label(cloud).is_none() {
            self.check_matches(cloud, !self.is_labelled(cloud)).await?;
            self.record_built();
        }
        if self.is_recorded(cloud) {
            let reported = L::reported(self, cloud).await?;
            if let Some(built) = &mut self.pass.object.record_mut().built {
                built.learn(L::INFO.fields.create_only, reported);
            }
        }
        Ok(())
    }

    /// Stalls if what can be read of a resource contradicts the spec. One that is `new_to_us` must
    /// also match in whatever it would harm to change.
    pub(super) async fn check_matches(&self, cloud: &L::Cloud, new_to_us: bool) -> Step {
        if self.build_label(cloud).is_some() {
            return Ok(());
        }
        let (spec, reported) = (self.object().spec_json(), L::reported(self, cloud).await?);
        let mut differences = api::contradictions(L::INFO.fields.create_only, &spec, &reported);
        if new_to_us {
            differences.extend(L::mismatches(self, cloud).await?);
        }
        conflict(cloud, &differences)
    }

    /// The create-only fields in which the spec asks for something else than was built.
    pub fn differences(&self) -> Option<Vec<Difference>> {
        let resolve = |kind: &str, name: &str| self.pass.cloud_id_of(kind, name);
        let spec = self.object().spec_json();
        Some(
            self.built()?
                .differences(L::INFO.fields.create_only, &spec, &resolve),
        )
    }

    /// Admission lets through what it can't judge, and such an edit is never in effect.
    pub fn check_as_built(&self, cloud: &L::Cloud) -> Step {
        conflict(cloud, &self.differences().unwrap_or_default())
    }
}

fn conflict<R: Resource>(cloud: &R, differences: &[Difference]) -> Step {
    match differences {
        [] => Ok(()),
        _ => Err(mismatch(cloud, differences)),
    }
}

pub fn mismatch<R: Resource>(cloud: &R, differences: &[Difference]) -> Blocked {
    let (noun, id, differences) = (R::NOUN, cloud.id(), Difference::list(differences));
    let message = format!(
        "{noun} {id} differs from the spec in {differences}: make the spec match it, or use \
         another name for a new {noun}"
    );
    Blocked::stalled(Reason::Conflict, message)
}
