//! About how much memory a pass over a machine takes.

use super::{Composer, render::Blueprint};
use crate::api::Size;
use crate::compose::Child;
use crate::reconcile::{Step, Stored};

/// As decoded, on its way to the renderer, and while its blueprint is made.
const COPIES_OF_MACHINE: usize = 5;
/// As rendered, in its stored form, as a manifest, and as the reply.
const COPIES_OF_CHILD: usize = 4;
/// For the children of an ordinary machine, so that few passes have to ask for more.
const ALLOWANCE: usize = 256 << 10;

/// What can be told before the machine is decoded.
pub fn at_first(machine: &Stored) -> usize {
    COPIES_OF_MACHINE * machine.size().memory() + ALLOWANCE
}

/// Reserves memory for the machine, its live children, and as much of a render as there is.
pub fn reserve(
    composer: &mut Composer<'_>,
    blueprint: Option<&Blueprint>,
    rendered: &[Child],
) -> Step {
    let live = composer.inventory.children.values();
    let live: usize = live.map(|it| it.stored.size().memory()).sum();
    let rendered: usize = rendered.iter().map(|it| Size::of(&it.body).memory()).sum();
    let all = blueprint.map_or(0, Blueprint::memory) + live + COPIES_OF_CHILD * rendered;
    composer.pass.reserve(all.saturating_sub(ALLOWANCE))
}
