//! Finding an object's resource: by its recorded ID, by `importId`, or by its labels.

use tokio::time::Instant;

use super::Job;
use crate::{
    api::{Reason, import_digest, keys},
    leaf::{
        blocked::{describe, how_to_give_up, lost},
        identity::{CLUSTER, HOLDER, IMPORTED, PROJECT},
        kind::Leaf,
        observer::Seen,
        owner,
        subject::InCloud,
    },
    reconcile::{Blocked, Step},
    stackit::Resource,
};

type Found<L> = Option<Seen<<L as InCloud>::Cloud>>;

impl<L: Leaf> Job<'_, L> {
    /// `None` means that there is none, and that it is safe to make one.
    pub(super) async fn locate(&mut self) -> Step<Found<L>> {
        self.resume_released().await?;
        if let Some(cloud) = self.recorded().await? {
            return Ok(Some(cloud));
        }
        self.check_not_taken_over(None, None)?;
        let recorded_id = self.object().cloud_id().map(str::to_owned);
        let import_id = self.object().common().import_id.clone();
        if recorded_id.is_none()
            && let Some(cloud) = self.to_import().await?
        {
            return self.import(&cloud).await.map(|()| Some(cloud));
        }

        let cutoff = self.list_cutoff();
        let recreates = L::RECREATES || self.never_worked();
        let may_adopt = recreates || recorded_id.is_none();
        if may_adopt && let Some(cloud) = self.adopt_labelled(cutoff).await? {
            return Ok(Some(cloud));
        }
        self.wait_for_pending_create(cutoff, Blocked::creating)?;
        self.mirror(&L::Cloud::default());

        let existed = self.reader().attempt().is_some_and(|attempt| attempt.found);
        match (recorded_id, import_id) {
            (None, Some(id)) => Err(self.reader().not_found("importId", &id)),
            (id, _) if !recreates && (id.is_some() || existed) => Err(lost::<L>(id)),
            _ => Ok(None),
        }
    }

    /// Takes the ID that the owner saved when an earlier object of this name was deleted by hand. A
    /// search by labels could miss a new resource, or take a lost one for one that never existed.
    async fn resume_released(&mut self) -> Step {
        let is_new = self.object().cloud_id().is_none();
        let entry = is_new.then(|| owner::cached_entry(&*self.pass)).flatten();
        let Some(released) = entry.and_then(|entry| entry.released) else {
            return Ok(());
        };
        let id = released.id;
        let is_another =
            |named: &String| *named != id && released.imported != Some(import_digest(named));
        if self
            .object()
            .common()
            .import_id
            .as_ref()
            .is_some_and(is_another)
        {
            return Ok(());
        }
        let cloud = self.reader().get::<L::Cloud>(&id).await?;
        if cloud.is_none() && L::RECREATES {
            // Its successor may want what it had, such as an address.
            let built = released.built.filter(|_| !L::INFO.fields.is_replaceable());
            self.pass.object.record_mut().built = built;
            return self.pass.save_status().await;
        }
        if cloud.is_some_and(|cloud| self.other_object(&cloud).is_some()) {
            return Ok(());
        }
        self.record_found(released.imported).await?;
        self.pass.object.record_mut().built = released.built;
        self.pass.object.set_cloud_id(Some(id));
        self.pass.save_status().await
    }

    /// The resource whose ID is in the status, unless it is gone.
    pub(super) async fn recorded(&mut self) -> Step<Found<L>> {
        let Some(id) = self.object().cloud_id() else {
            return Ok(None);
        };
        let found = self.reader().get(id).await?;
        let account = self.account.client.account();
        let seen_by = self.object().record().and_then(|r| r.account.as_deref());
        match seen_by.filter(|seen_by| found.is_none() && *seen_by != account) {
            None => Ok(found),
            Some(_) if self.is_given_up(id) => {
                self.pass.object.record_mut().account = Some(account.into());
                Ok(None)
            }
            Some(seen_by) => Err(Blocked::stalled(
                Reason::NotFound,
                format!(
                    "account {account} can't find {} {id}, which may exist all the same: use \
                     account {seen_by} again, or {} to treat it as gone",
                    L::Cloud::NOUN,
                    how_to_give_up::<L>(id),
                ),
            )),
        }
    }

    /// The resources that this cluster labelled for this object, each confirmed by a fresh read.
    pub(super) async fn labelled(&self, cutoff: Instant) -> Step<Vec<Seen<L::Cloud>>> {
        let waker = &self.pass.waker;
        let mut confirmed = Vec::new();
        for listed in self.observer.find(&self.identity, cutoff, waker).await? {
            if self.reader().is_from_this_cluster(&*listed) {
                confirmed.extend(self.reader().get_fresh(listed.id()).await?);
            }
        }
        Ok(confirmed)
    }

    async fn adopt_labelled(&mut self, cutoff: Instant) -> Step<Found<L>> {
        let mut matches = self.labelled(cutoff).await?;
        // An import is newer than whatever an earlier object of this name retained.
        let is_imported = |cloud: &Seen<L::Cloud>| cloud.labels().contains_key(IMPORTED);
        if matches.iter().any(is_imported) {
            matches.retain(is_imported);
        }
        let Some(cloud) = matches.first() else {
            return self.check_for_predecessor().map(|()| None);
        };
        self.check_not_taken_over(Some(cloud), cloud.labels().get(HOLDER))?;
        let (noun, id) = (L::Cloud::NOUN, cloud.id());
        if cloud.state() == Some("DELETING") {
            self.expect_change(id);
            let message = format!("an earlier {}", describe(&**cloud));
            return Err(Blocked::creating(message));
        }
        if matches.len() > 1 && !matches.iter().all(|cloud| L::is_disposable(cloud)) {
            let ids: Vec<_> = matches.iter().map(|cloud| cloud.id()).collect();
            return Err(Blocked::conflict(format!(
                "more than one {noun} bears this object's labels ({}): delete the wrong ones in \
                 STACKIT, or remove their {} labels",
                ids.join(", "),
                keys::CLOUD_LABEL_PREFIX,
            )));
        }
        self.adopt(cloud, false).await?;
        Ok(Some(cloud.clone()))
    }

    /// A rebuilt cluster has a new default ID, and must not quietly create every resource again.
    fn check_for_predecessor(&self) -> Step {
        if self.shared.settings.cluster.id_is_chosen {
            return Ok(());
        }
        let labelled = self.observer.labelled(&self.identity, &self.pass.waker);
        // Clusters that share an account see each other's key pairs, whatever their projects.
        let mut in_project = labelled.iter().filter(|cloud| {
            L::Cloud::REGIONAL || cloud.labels().get(PROJECT) == Some(&self.scope.project)
        });
        let Some(foreign) = in_project.find(|c| !self.reader().is_from_this_cluster(&***c)) else {
            return Ok(());
        };
        let other = foreign.labels().get(CLUSTER).map_or("", String::as_str);
        Err(Blocked::conflict(format!(
            "{} {} was made for {} by cluster {other}. If this cluster succeeds that one, run the \
             operator with --cluster-id {other}. To make a second one beside it, give --cluster-id \
             any other value. To take over only this one, set spec.importId",
            L::Cloud::NOUN,
            foreign.id(),
            self.identity,
        )))
    }

    pub(super) async fn adopt(&mut self, cloud: &L::Cloud, is_import: bool) -> Step {
        let (noun, id) = (L::Cloud::NOUN, cloud.id());
        self.check_matches(cloud, true).await?;
        self.record_existing(cloud, is_import).await?;
        if self.reader().build_label(cloud).is_none() {
            self.record_built_as_found(cloud).await?;
        }
        self.pass.object.set_cloud_id(Some(id.into()));
        // `status.holder` was about an earlier resource, if any.
        self.pass.object.record_mut().holder = None;
        self.pass
            .announce("Adopted", format!("took over {noun} {id}"));
        Ok(())
    }
}
