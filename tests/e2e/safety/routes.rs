//! The ways in which a machine's edits can fail to reach its children.

use super::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    Paused,
    OperatorDown,
    TemplateBroken,
    WaitingForRollout,
}

/// A machine that was Ready, and now applies nothing.
pub struct Held {
    pub world: World,
    pub name: String,
    route: Route,
}

impl Held {
    pub async fn by(route: Route, spec: Value) -> Self {
        eprintln!("route: {route:?}");
        let world = World::start().await;
        let mut name = "web".to_owned();
        match route {
            Route::Paused => {
                world.ready_machine("web", spec).await;
                world.edit(MACHINE, "web", json!({"paused": true})).await;
                world.condition(MACHINE, "web", "Paused").await;
            }
            Route::OperatorDown => {
                world.ready_machine("web", spec).await;
                world.operator.kill();
            }
            Route::TemplateBroken => {
                from_template(&world, &["web"], MINIMAL, spec).await;
                break_template(&world).await;
            }
            Route::WaitingForRollout => {
                from_template(&world, &["web", "db"], MINIMAL, spec).await;
                name = halt_rollout(&world, MINIMAL).await;
            }
        }
        Self { world, name, route }
    }

    pub async fn edit(&self, spec: Value) {
        self.world.edit(MACHINE, &self.name, spec).await;
    }

    pub async fn release(&self) {
        match self.route {
            Route::Paused => self.edit(json!({"paused": false})).await,
            Route::OperatorDown => self.world.start_operator().await,
            Route::TemplateBroken | Route::WaitingForRollout => {
                self.world.sim.clear_faults();
                set_defaults(&self.world, MINIMAL).await;
            }
        }
    }

    /// Deletes the machine while it is held, and waits until it is gone.
    pub async fn remove(&self, cascade: Cascade) {
        self.world.delete_with(MACHINE, &self.name, cascade).await;
        if matches!(self.route, Route::Paused | Route::OperatorDown) {
            self.release().await;
        }
        self.world.gone(MACHINE, &self.name).await;
    }
}

pub async fn set_defaults(world: &World, defaults: &str) {
    world.set_template("t", json!({"defaults": defaults})).await;
}

/// Ready machines of the template `t`.
pub async fn from_template(world: &World, names: &[&str], defaults: &str, spec: Value) {
    set_defaults(world, defaults).await;
    for name in names {
        world.apply_from_template(name, "t", spec.clone()).await;
    }
    for name in names {
        world.ready(MACHINE, name).await;
    }
}

pub async fn break_template(world: &World) {
    set_defaults(world, "machineType: {{ oops").await;
    world.condition(MACHINE, "web", "Stalled").await;
}

/// Sets these defaults with a resize that never works, and names a machine that waits for its turn.
pub async fn halt_rollout(world: &World, defaults: &str) -> String {
    let refusal = Fault::on("resize_server", Effect::error(400, "not now"));
    let refusal = world.sim.inject(refusal.forever());
    set_defaults(world, &defaults.replace("g2i.2", "g2i.4")).await;
    world.until("one has its turn", || refusal.hits() > 0).await;
    let waits = |it: &Value| it.condition("Applied")["reason"] == "WaitingForRollout";
    let look = async || {
        let resized = world.sim.calls("resize_server").remove(0).id?;
        let mut machines = world.list(MACHINE).await.into_iter();
        machines.find(|it| waits(it) && it.cloud_id() != resized)
    };
    let waiting = world.eventually("the other waits", look).await;
    waiting.name().into()
}
