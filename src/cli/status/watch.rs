//! `status --watch`: one watch per kind, and a view that follows them.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use futures::{StreamExt, stream};
use k8s_openapi::jiff::Timestamp;
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::{self, Event, watcher};
use tokio::time::{Instant, sleep_until};

use super::Query;
use super::report::{self, Machine};
use crate::cli::cluster::{Cluster, own_resource};
use crate::cli::output::{self, DIM, Format, RED, Reader, Screen, paint, wrap};
use crate::compose::Live;
use crate::reconcile::{ObjectKey, Stored};

/// Changes that come within this time share a frame.
const SETTLE: Duration = Duration::from_millis(100);
/// Ages move on even when nothing else does.
const TICK: Duration = Duration::from_secs(1);

const CURSOR_UP: &str = "\x1b[A";
const ERASE_LINE: &str = "\x1b[2K";
const ERASE_BELOW: &str = "\x1b[J";

/// The objects of one kind.
#[derive(Default)]
struct Mirror {
    /// `None` until the first list is complete.
    objects: Option<BTreeMap<ObjectKey, Live>>,
    listing: BTreeMap<ObjectKey, Live>,
}

pub async fn follow(cluster: &Cluster, query: &Query, format: Option<Format>) -> Result<()> {
    let mut events = stream::select_all(Query::kinds().map(|kind| {
        let selection = query.selection(kind);
        let config = watcher::Config {
            label_selector: selection.label_selector,
            field_selector: selection.field_selector,
            page_size: None,
            ..Default::default()
        };
        let api = cluster.api(&own_resource(kind), query.namespace.as_deref());
        let events = watcher(api, config).default_backoff();
        events.map(move |event| (kind, event)).boxed()
    }));
    let mut mirrors = BTreeMap::from_iter(Query::kinds().map(|kind| (kind, Mirror::default())));
    let mut display = Display {
        query,
        format,
        shown: None,
        height: 0,
        trouble: None,
    };
    let mut due = Instant::now() + TICK;
    loop {
        let is_complete = mirrors.values().all(|mirror| mirror.objects.is_some());
        tokio::select! {
            Some((kind, event)) = events.next() => {
                match event {
                    Ok(event) => {
                        mirrors.entry(kind).or_default().take(event);
                        display.trouble = None;
                    }
                    // The server has ended a watch that fell behind, and a new list follows.
                    Err(watcher::Error::WatchError(status)) if status.code == 410 => {}
                    Err(error) if is_complete => display.warn(&explain(cluster, error)),
                    Err(error) => return Err(explain(cluster, error)),
                }
                due = due.min(Instant::now() + SETTLE);
            }
            () = sleep_until(due), if is_complete => {
                let objects = mirrors.iter().flat_map(|(kind, mirror)| {
                    mirror.objects.iter().flatten().map(|(_, object)| (*kind, object))
                });
                if display.show(report::machines(objects))? == Reader::Gone {
                    return Ok(());
                }
                due = Instant::now() + TICK;
            }
        }
    }
}

fn explain(cluster: &Cluster, error: watcher::Error) -> anyhow::Error {
    use watcher::Error::{InitialListFailed, WatchFailed, WatchStartFailed};
    match error {
        InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => {
            cluster.explain(error)
        }
        other => other.into(),
    }
}

impl Mirror {
    fn take(&mut self, event: Event<Stored>) {
        let entry = |stored: Stored| (stored.key(), Live::new(stored.into()));
        match (event, &mut self.objects) {
            (Event::Init, _) => self.listing.clear(),
            (Event::InitApply(stored), _) => self.listing.extend([entry(stored)]),
            (Event::InitDone, objects) => *objects = Some(std::mem::take(&mut self.listing)),
            (Event::Apply(stored), Some(objects)) => objects.extend([entry(stored)]),
            (Event::Delete(stored), Some(objects)) => drop(objects.remove(&stored.key())),
            (_, None) => {}
        }
    }
}

/// A terminal gets one frame, drawn over and over. Anything else gets a frame per change.
struct Display<'a> {
    query: &'a Query,
    format: Option<Format>,
    shown: Option<Vec<Machine>>,
    /// The lines of the frame that is on the terminal.
    height: usize,
    /// Why the view may be out of date.
    trouble: Option<String>,
}

impl Display<'_> {
    fn screen(&self) -> Option<Screen> {
        Screen::get().filter(|_| self.format.is_none())
    }

    fn warn(&mut self, error: &anyhow::Error) {
        let trouble = format!("out of date since the last change shown: {error}");
        if self.screen().is_none() && self.trouble.is_none() {
            output::note(&trouble);
        }
        self.trouble = Some(trouble);
    }

    fn show(&mut self, machines: Vec<Machine>) -> Result<Reader> {
        if let Some(screen) = self.screen() {
            return self.redraw(&machines, screen);
        }
        if self.shown.as_ref() == Some(&machines) {
            return Ok(Reader::Present);
        }
        let reader = match self.format {
            Some(Format::Yaml) => {
                output::print(&format!("---\n{}", Format::Yaml.encode_list(&machines)?))
            }
            Some(format) => output::print(&format.encode_list(&machines)?),
            None => output::print_styled(&(self.frame(&machines, usize::MAX) + "\n")),
        };
        self.shown = Some(machines);
        reader
    }

    fn frame(&self, machines: &[Machine], width: usize) -> String {
        match machines {
            [] => wrap(&self.query.nothing_found(), width).join("\n") + "\n",
            _ => self.query.view(width, Timestamp::now()).draw(machines),
        }
    }

    /// The cursor can't go back to what has scrolled away, so the frame is cut to the screen.
    fn redraw(&mut self, machines: &[Machine], screen: Screen) -> Result<Reader> {
        let trouble = wrap(self.trouble.as_deref().unwrap_or_default(), screen.columns);
        let mut lines: Vec<_> = trouble.iter().map(|line| paint(RED, line)).collect();
        let frame = self.frame(machines, screen.columns);
        lines.extend(frame.lines().map(String::from));
        if lines.len() >= screen.rows {
            let hidden = lines.split_off(screen.rows.saturating_sub(2)).len();
            lines.push(paint(DIM, &format!("… and {hidden} more lines")));
        }
        // Line by line, because clearing the whole frame flickers and fills tmux's history.
        output::print(&format!("\r{}", CURSOR_UP.repeat(self.height)))?;
        for line in &lines {
            output::print(ERASE_LINE)?;
            output::print_styled(&format!("{line}\n"))?;
        }
        self.height = lines.len();
        output::print(ERASE_BELOW)
    }
}
