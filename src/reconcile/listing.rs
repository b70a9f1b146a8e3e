//! Listing and watching a kind, within a bound on memory.

use std::time::Duration;

use futures::{AsyncReadExt, Stream, StreamExt};
use kube::{
    Client, Resource,
    api::{ApiResource, ListMeta, ListParams, WatchEvent, WatchParams},
    core::Request,
};
use serde::Deserialize;
use tokio::{sync::Semaphore, time::timeout};

use super::Stored;

/// The API server pages by count, and one object can have 1.5 MiB. So a page that turns out longer
/// than this is dropped, and asked for again with fewer objects.
const PAGE_BYTES: u64 = 4 << 20;
const PAGE_OBJECTS: u32 = 500;

/// All kinds and namespaces are listed at once when the process starts.
static PAGES_IN_MEMORY: Semaphore = Semaphore::const_new(2);
/// For a page that stops halfway, and would keep the others waiting.
const PAGE_TIMEOUT: Duration = Duration::from_secs(60);

/// How much of a kind a cache holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Selection {
    Everything,
    /// Only objects that have this label.
    Labelled(&'static str),
    /// Every object, but none of its content, labels or annotations.
    Metadata,
}

/// The selected objects of one kind, in one namespace or in all.
pub(super) struct Listing {
    client: Client,
    request: Request,
    selection: Selection,
}

#[derive(Deserialize)]
struct Page {
    metadata: ListMeta,
    items: Option<Vec<Stored>>,
}

impl Listing {
    pub fn new(
        client: &Client,
        resource: &ApiResource,
        selection: Selection,
        namespace: Option<&str>,
    ) -> Self {
        Self {
            client: client.clone(),
            request: Request::new(Stored::url_path(resource, namespace)),
            selection,
        }
    }

    /// Gives each page to `take`, with the resource version of the list, and returns that.
    pub async fn list(&self, mut take: impl FnMut(&str, Vec<Stored>)) -> kube::Result<String> {
        let (mut limit, mut rest) = (PAGE_OBJECTS, None);
        loop {
            let Some((page, bytes)) = self.page(limit, rest.clone()).await? else {
                limit = limit.div_ceil(8);
                continue;
            };
            let version = page.metadata.resource_version.unwrap_or_default();
            let objects = page.items.into_iter().flatten();
            take(&version, objects.map(|it| self.selected(it)).collect());
            rest = page.metadata.continue_.filter(|token| !token.is_empty());
            if rest.is_none() {
                return Ok(version);
            }
            if bytes < PAGE_BYTES / 3 {
                limit = PAGE_OBJECTS.min(2 * limit);
            }
        }
    }

    /// The changes since `version`, until the API server ends the watch after `seconds`.
    pub async fn watch(
        &self,
        version: &str,
        seconds: u32,
    ) -> kube::Result<impl Stream<Item = kube::Result<WatchEvent<Stored>>> + use<'_>> {
        let params = WatchParams {
            label_selector: self.label(),
            ..WatchParams::default().timeout(seconds)
        };
        let request = match self.selection {
            Selection::Metadata => self.request.watch_metadata(&params, version),
            _ => self.request.watch(&params, version),
        };
        let request = request.map_err(kube::Error::BuildRequest)?;
        let events = self.client.request_events::<Stored>(request).await?;
        Ok(events.map(move |event| match event {
            Ok(WatchEvent::Added(it)) => Ok(WatchEvent::Added(self.selected(it))),
            Ok(WatchEvent::Modified(it)) => Ok(WatchEvent::Modified(self.selected(it))),
            other => other,
        }))
    }

    /// A page and its length, or `None` if it is too long and could be shorter.
    async fn page(&self, limit: u32, rest: Option<String>) -> kube::Result<Option<(Page, u64)>> {
        let params = ListParams {
            label_selector: self.label(),
            limit: Some(limit),
            continue_token: rest,
            ..ListParams::default()
        };
        let request = match self.selection {
            Selection::Metadata => self.request.list_metadata(&params),
            _ => self.request.list(&params),
        };
        let request = request.map_err(kube::Error::BuildRequest)?;
        let body = self.client.request_stream(request).await?;

        let _turn = PAGES_IN_MEMORY.acquire().await;
        let most = if limit == 1 { u64::MAX } else { PAGE_BYTES };
        let (mut body, mut text) = (Box::pin(body).take(most), Vec::new());
        let read = timeout(PAGE_TIMEOUT, body.read_to_end(&mut text)).await;
        let read = read.unwrap_or_else(|elapsed| Err(elapsed.into()));
        let bytes = read.map_err(kube::Error::ReadEvents)? as u64;
        if bytes == most {
            return Ok(None);
        }
        let page = serde_json::from_slice(&text).map_err(kube::Error::SerdeError)?;
        Ok(Some((page, bytes)))
    }

    fn label(&self) -> Option<String> {
        match self.selection {
            Selection::Labelled(key) => Some(key.into()),
            _ => None,
        }
    }

    /// Most Secrets and ConfigMaps are none of our business, and tools keep copies of a whole
    /// manifest in their annotations.
    fn selected(&self, mut object: Stored) -> Stored {
        if self.selection == Selection::Metadata {
            (object.metadata.labels, object.metadata.annotations) = (None, None);
        }
        object
    }
}
