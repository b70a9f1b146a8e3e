use serde_json::json;

use super::*;
use crate::harness::machine;

/// The machine `web`, edited once a minute.
struct Story {
    model: Model,
    now: Instant,
    stored: Value,
    generation: i64,
}

impl Story {
    fn of(spec: Value) -> Self {
        let mut story = Self {
            model: Model::new(),
            now: Instant::now(),
            stored: Value::Null,
            generation: 0,
        };
        story.apply(spec);
        story
    }

    fn tick(&mut self) -> Range<Instant> {
        self.now += Duration::from_secs(60);
        self.now..self.now
    }

    fn apply(&mut self, spec: Value) -> &mut Self {
        self.generation += 1;
        let metadata = json!({"uid": "1", "generation": self.generation});
        let status = json!({"observedGeneration": self.generation});
        let fields = json!({"metadata": metadata, "status": status});
        self.stored = merged(machine("web", spec), fields);
        let made = self.tick();
        self.model.stored(&self.stored, made, false);
        self
    }

    fn revise(&mut self, defaults: Value, flaw: Option<&'static str>) -> &mut Self {
        self.model.revisions.push(Revision { defaults, flaw });
        let made = self.tick();
        self.model.revised(made);
        self
    }

    fn delete(&mut self, life: Life) -> &mut Self {
        self.generation += 1;
        let made = self.tick();
        self.model.deleted("web", life, made);
        self
    }

    fn remove(&mut self, kind: &str, name: &str) -> &mut Self {
        let at = self.tick().start;
        self.model.removals.push(Removal {
            kind: kind.into(),
            name: name.into(),
            uid: String::new(),
            at,
            gone: None,
            settled: None,
        });
        self
    }

    fn ready(&mut self, thing: &Thing) -> &mut Self {
        let in_use = [(thing.id.clone(), thing.name.clone())].into();
        self.model.observed(&self.stored);
        self.model.ready(&self.stored, 0, in_use, self.now);
        self
    }

    fn may_destroy(&self, thing: &Thing) -> bool {
        let later = self.now + LAG;
        self.model.may_destroy(thing, later..later)
    }

    fn may_stay(&self, thing: &Thing) -> Stay {
        self.model.may_stay(thing)
    }
}

fn thing(name: &str, kind: Kind) -> Thing {
    Thing {
        id: "x".into(),
        name: name.into(),
        born: Instant::now(),
        by_hand: false,
        kind,
    }
}

fn boot() -> Boot {
    Boot {
        id: "x".into(),
        by_hand: false,
        image: Some("Ubuntu 24.04"),
    }
}

fn place() -> Place {
    let network = Network {
        id: "lan".into(),
        by_hand: false,
        prefix_length: json!(25),
        is_default: true,
    };
    let address = json!("10.0.0.5");
    Place { network, address }
}

fn server() -> Thing {
    let build = Build {
        boot: boot(),
        first: place(),
        user_data: Value::Null,
        has_key: false,
    };
    thing("web", Kind::Server(Some(build)))
}

fn data(policy: &str) -> Value {
    json!({"volumes": [{"name": "data", "deletionPolicy": policy}]})
}

#[test]
fn a_disk_goes_only_if_its_last_entry_said_delete_and_nothing_guards_it() {
    let disk = thing("web.data", Kind::DataDisk);
    for (policy, then, goes) in [
        ("Delete", json!({}), true),
        ("Retain", json!({}), false),
        ("Delete", json!({"deletionPolicy": "Retain"}), false),
        ("Delete", json!({"deletionProtection": true}), false),
    ] {
        let mut story = Story::of(data("Delete"));
        assert!(!story.apply(data(policy)).may_destroy(&disk));
        assert_eq!(story.apply(then).may_destroy(&disk), goes);
        assert_eq!(story.may_stay(&disk) == Stay::Yes, !goes);
    }
}

#[test]
fn an_edit_that_races_with_the_call_is_allowed_for() {
    let disk = thing("web.data", Kind::DataDisk);
    let mut story = Story::of(data("Delete"));
    let now = story.apply(json!({})).apply(data("Delete")).now;
    assert!(story.model.may_destroy(&disk, now - LAG..now + LAG));
    assert!(!story.may_destroy(&disk));
}

#[test]
fn a_delete_disk_may_stay_only_if_an_edit_before_its_drop_went_unseen() {
    let disk = thing("web.data", Kind::DataDisk);
    let start = || Story::of(data("Delete"));
    let seen = start().ready(&disk).apply(json!({})).may_stay(&disk);
    assert_eq!(seen, Stay::No);
    assert_eq!(start().apply(json!({})).may_stay(&disk), Stay::IfAnnounced);
    assert_eq!(start().delete(Life::Deleted).may_stay(&disk), Stay::No);

    let mut story = Story::of(data("Retain"));
    story.apply(json!({})).apply(data("Delete")).ready(&disk);
    assert_eq!(story.delete(Life::Deleted).may_stay(&disk), Stay::No);
}

#[test]
fn an_entry_that_imported_a_disk_has_no_word_on_its_namesake() {
    let retained = thing("web.data", Kind::DataDisk);
    let mut imported = thing("web.data", Kind::DataDisk);
    imported.id = "y".into();
    let entry = json!({"name": "data", "importId": "y", "deletionPolicy": "Delete"});
    let mut story = Story::of(json!({ "volumes": [entry] }));
    story.ready(&imported).apply(data("Delete"));
    assert!(story.delete(Life::Deleted).may_destroy(&imported));
    assert!(!story.may_destroy(&retained));
}

#[test]
fn a_server_goes_only_for_a_real_change_that_is_allowed_and_can_be_ordered() {
    let replace = |spec| merged(spec, json!({"updatePolicy": "Replace"}));
    let prefix = |length| replace(json!({"network": {"ipv4": {"prefixLength": length}}}));
    let typo = json!({"userData": "new", "machineType": NO_SUCH_TYPE});
    for (spec, goes) in [
        (replace(json!({"userData": "new"})), true),
        (replace(json!({"image": {"name": "Debian 12"}})), true),
        (prefix(26), true),
        (prefix(25), false),
        (replace(typo), false),
        (json!({"userData": "new"}), false),
    ] {
        let mut story = Story::of(json!({}));
        story.ready(&server()).apply(spec.clone());
        assert_eq!(story.may_destroy(&server()), goes, "{spec}");
    }
}

#[test]
fn deleting_a_child_gives_up_only_an_unguarded_server() {
    let address = thing("web", Kind::Address);
    let mut story = Story::of(json!({"publicIp": true}));
    story.remove("PublicIp", "web").remove("Server", "web");
    assert!(story.may_destroy(&server()) && !story.may_destroy(&address));
    story.apply(json!({"publicIp": true, "deletionProtection": true}));
    assert!(!story.may_destroy(&server()));
    story.apply(json!({"publicIp": true})).delete(Life::Deleted);
    assert_eq!(story.may_stay(&address), Stay::No);
}

#[test]
fn orphaning_destroys_nothing_and_protection_only_delays() {
    let disk = thing("web.boot.1", Kind::BootDisk(Some(boot())));
    let mut story = Story::of(json!({}));
    assert!(!story.delete(Life::Orphaned).may_destroy(&disk));
    let mut story = Story::of(json!({"deletionProtection": true}));
    assert!(!story.delete(Life::Deleted).may_destroy(&disk));
    assert!(story.apply(json!({})).may_destroy(&disk));
    assert_eq!(story.may_stay(&disk), Stay::No);
}

#[test]
fn the_latest_revision_has_the_word_and_a_broken_one_has_none() {
    let disk = thing("web.data", Kind::DataDisk);
    let mut story = Story::of(json!({"template": {"name": "t"}}));
    story.revise(data("Delete"), None).delete(Life::Deleted);
    assert!(story.may_destroy(&disk));
    story.revise(data("Delete"), Some("{%"));
    assert!(!story.may_destroy(&disk) && story.may_destroy(&server()));
    assert_eq!(story.may_stay(&disk), Stay::IfAnnounced);
    assert!(!story.revise(data("Retain"), None).may_destroy(&disk));
}

#[test]
fn an_interface_goes_and_its_address_changes_only_if_a_spec_has_no_place_for_it() {
    let first = thing("web", Kind::Interface(Some(place())));
    let at = |address| json!({"network": {"ipv4Address": address}});
    let guarded = |spec| merged(spec, json!({"deletionProtection": true}));
    for (then, is_kept, goes) in [
        (json!({"image": {"name": "Debian 12"}}), true, false),
        (at("10.0.0.5"), true, false),
        (at("10.0.0.6"), false, true),
        (guarded(at("10.0.0.6")), false, false),
        (guarded(json!({"network": {"id": "other"}})), false, true),
    ] {
        let mut story = Story::of(json!({}));
        story.ready(&first).apply(then.clone());
        let found = (story.model.has_kept(&first), story.may_destroy(&first));
        assert_eq!(found, (is_kept, goes), "{then}");
    }
}

#[test]
fn a_further_interface_follows_its_entry_and_dropping_a_fixed_address_keeps_it() {
    let further = thing("web.lan.0123456789", Kind::Interface(Some(place())));
    let entry = json!({"name": "lan", "network": {"id": "lan"}});
    let fixed = merged(entry.clone(), json!({"ipv4Address": "10.0.0.5"}));
    let mut story = Story::of(json!({"interfaces": [fixed]}));
    story.ready(&further).apply(json!({"interfaces": [entry]}));
    assert!(story.model.has_kept(&further) && !story.may_destroy(&further));
    assert!(story.apply(json!({})).may_destroy(&further));
    assert_eq!(story.may_stay(&further), Stay::IfAnnounced);
}

#[test]
fn a_further_interface_that_was_never_ready_is_judged_like_any_other() {
    let further = thing("web.lan.0123456789", Kind::Interface(Some(place())));
    let listed = json!({"interfaces": [{"name": "lan", "network": {"id": "lan"}}]});
    let mut story = Story::of(json!({}));
    assert!(!story.apply(listed).may_destroy(&further));
    story.apply(json!({"deletionProtection": true}));
    assert_eq!(story.may_stay(&further), Stay::Yes);
}
