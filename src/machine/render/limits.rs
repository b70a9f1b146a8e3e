//! What one render may cost. `docs/templates.md` states the same figures.

use serde_json::Value as Json;

use crate::api::{MAPPING_NODES, Size};

/// Jinja's work: an instruction, or 64 bytes of text made or read, costs one unit. It bounds
/// memory too, since three units make a mapping.
pub const FUEL: u64 = 150_000;
/// Bytes of text in the documents of one render, after aliases and values are filled in.
pub const OUTPUT_BYTES: usize = 4 << 20;
/// Nodes in the documents of one render, counted as [`Size`] does.
pub const NODES: usize = 100_000;
/// Levels of nesting in a document or a value.
pub const DEPTH: usize = 64;
/// Bytes in one `{{ }}` or `{% %}`. Jinja takes time by the square of an expression's length.
pub const TAG_BYTES: usize = 8 << 10;
/// Bytes of a machine's `template.values`, as JSON.
pub const VALUES_BYTES: usize = 256 << 10;
/// Nodes in a machine's `values`, in its `overrides`, and in the defaults that it gets. A render has
/// a dozen copies of these.
pub const INPUT_NODES: usize = 30_000;
/// Children of one machine.
pub const CHILDREN: usize = 200;

/// Holds the field `name` to [`INPUT_NODES`].
pub fn check_input(name: &str, input: &Json) -> Result<(), String> {
    match Size::of(input).nodes {
        ..=INPUT_NODES => Ok(()),
        nodes => Err(format!(
            "{name} has {nodes} nodes, and the limit is {INPUT_NODES}; a mapping counts as \
             {MAPPING_NODES}, so use fewer, or keep large content in a ConfigMap"
        )),
    }
}

/// What a tree under construction has used up.
pub struct Budget {
    /// What messages call the text that the tree is built from.
    pub subject: &'static str,
    /// Allowed beyond [`NODES`] and [`OUTPUT_BYTES`].
    extra: usize,
    nodes: usize,
    bytes: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            subject: "the output",
            extra: 0,
            nodes: 0,
            bytes: 0,
        }
    }
}

impl Budget {
    /// A file may be as large as it is. Only its aliases can run away.
    pub fn for_file(text: &str) -> Self {
        Self {
            subject: "the file",
            extra: 2 * text.len(),
            ..Self::default()
        }
    }

    /// Pays for one node that holds `bytes` of text and lies `depth` levels down.
    pub fn spend(&mut self, bytes: usize, depth: usize) -> Result<(), String> {
        self.nodes += 1;
        self.bytes += bytes;
        let (subject, nodes, bytes) = (self.subject, NODES + self.extra, OUTPUT_BYTES + self.extra);
        if depth > DEPTH {
            Err(format!("nested deeper than {DEPTH} levels"))
        } else if self.nodes > nodes {
            Err(format!("{subject} has more than {nodes} nodes"))
        } else if self.bytes > bytes {
            Err(format!("{subject} is larger than {} MiB", bytes >> 20))
        } else {
            Ok(())
        }
    }

    /// Pays what a mapping costs beyond any other node. The next [`Budget::spend`] checks it.
    pub fn add_mapping(&mut self) {
        self.nodes += MAPPING_NODES - 1;
    }

    /// Pays for a whole tree that is about to be copied.
    pub fn spend_on(&mut self, tree: &Json, depth: usize) -> Result<(), String> {
        if tree.is_object() {
            self.add_mapping();
        }
        self.spend(tree.as_str().map_or(0, str::len), depth)?;
        for item in tree.as_array().into_iter().flatten() {
            self.spend_on(item, depth + 1)?;
        }
        for (key, item) in tree.as_object().into_iter().flatten() {
            self.spend(key.len(), depth)?;
            self.spend_on(item, depth + 1)?;
        }
        Ok(())
    }

    /// What was spent, in units of [`FUEL`].
    pub fn fuel(&self) -> u64 {
        (self.nodes + self.bytes / 64) as u64
    }
}
