//! Room for Jinja's recursion.

use std::thread;

use super::Error;

/// Only the pages that get used take up memory.
pub const BYTES: usize = 256 << 20;
/// The name of any thread that has such a stack.
pub const THREAD_NAME: &str = "render";

/// Runs `work` on a large stack. Jinja recurses once for each link of an expression like
/// `a + a + ...`, and once for each level of a value that it drops. The limits on a source's length
/// and on fuel bound both, but far above an ordinary stack, whose overflow would end the process.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    if thread::current().name() == Some(THREAD_NAME) {
        return work();
    }
    let failed = |why: &str| Error::failed(format!("the render broke off: {why}"));
    thread::scope(|scope| {
        let builder = thread::Builder::new().name(THREAD_NAME.into());
        let worker = builder.stack_size(BYTES).spawn_scoped(scope, work);
        let outcome = worker.map_err(|error| failed(&error.to_string()))?.join();
        outcome.map_err(|_| failed("the template engine panicked"))?
    })
}
