//! What a machine asks for in this pass, as far as it can be worked out.

use crate::api::{ChildDisposal, Disposal, Kind, Released, StackitMachine};
use crate::compose::{ChildId, Inventory};
use crate::machine::Composer;
use crate::machine::connection::Connection;
use crate::machine::plan::{Rendering, Situation, Stage, TemplateOutline};
use crate::reconcile::Step;

pub struct Intent {
    /// What the status held when the pass began.
    pub earlier: Disposal,
    pub template: Option<TemplateOutline>,
    pub rendering: Step<Rendering>,
    /// Only for a render that is to be applied, and needs generated values.
    pub connection: Option<Connection>,
}

impl Intent {
    pub fn situation<'a>(
        &'a self,
        machine: &'a StackitMachine,
        inventory: &'a Inventory,
    ) -> Situation<'a> {
        Situation {
            machine,
            earlier: &self.earlier,
            template: self.template.as_ref(),
            rendered: self.rendering.as_ref().ok().map(|it| &it.children[..]),
            inventory,
        }
    }

    /// Puts into the status what becomes of each child, with the orders that are due at `stage`.
    pub fn record(&self, composer: &mut Composer, stage: &Stage) {
        let (machine, former) = (&composer.pass.object, composer.former_children());
        let mut disposal = self.situation(machine, &composer.inventory).disposal(stage);
        self.situation(machine, &former)
            .answer_former(&mut disposal);
        let before = composer
            .pass
            .object
            .status_mut()
            .disposal
            .replace(disposal.clone());
        // With no child left to announce that a released resource stays, the machine does.
        for (key, entry) in before.into_iter().flat_map(|it| it.children) {
            let is_kept = |it: &ChildDisposal| it.released.is_some();
            let has_child = |id| composer.inventory.children.contains_key(&id);
            if let Some(Released { id, .. }) = entry.released
                && !disposal.children.get(&key).is_some_and(is_kept)
                && !ChildId::parse_leaf(&key).is_some_and(has_child)
            {
                let message = format!("{id} of {key} stays in STACKIT, and has no object any more");
                composer.pass.announce_before_saving("Retained", message);
            }
        }
    }

    /// Whether the render has the real generated values.
    pub fn uses_connection(&self) -> bool {
        let both = self.connection.as_ref().zip(self.rendering.as_ref().ok());
        both.is_some_and(|(connection, it)| connection.values(&it.blueprint).is_some())
    }
}
