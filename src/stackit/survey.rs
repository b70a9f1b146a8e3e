//! A list of resources, with what could not be read of it.

use std::collections::HashSet;

use super::decode::Partial;
use super::{Error, Resource};

/// One odd resource, which may be a stranger's, must not hide all the others.
pub struct Survey<R> {
    pub resources: Vec<R>,
    /// The IDs of those with a list or map that is empty only because it could not be read.
    pub partial: HashSet<String>,
    /// Set if an entry could be anybody's. The list then can't show that something is missing.
    pub blind_spot: Option<Error>,
}

impl<R: Resource> Survey<R> {
    pub(super) fn of(entries: Vec<Option<Partial<R>>>) -> Self {
        let mut resources = Vec::with_capacity(entries.len());
        let (mut partial, mut blind_spots) = (HashSet::new(), Vec::new());
        for entry in entries {
            let Some(Partial { value, unread }) = entry else {
                blind_spots.push(format!("an entry of the {} list", R::NOUN));
                continue;
            };
            if unread.iter().any(|field| field == "labels") {
                blind_spots.push(format!("the labels of {} {}", R::NOUN, value.id()));
            }
            if !value.id().is_empty() {
                partial.extend((!unread.is_empty()).then(|| value.id().to_owned()));
                resources.push(value);
            } else if !value.labels().is_empty() {
                blind_spots.push(format!("the ID of a labelled {}", R::NOUN));
            }
        }
        Self {
            resources,
            partial,
            // The same one whatever the order of the list, since it is shown in conditions.
            blind_spot: blind_spots.iter().min().map(|part| Error::unreadable(part)),
        }
    }
}
