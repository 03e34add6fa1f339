//! Lets a test act between two of the steps that a swap takes on this thread.

use std::cell::RefCell;

use anyhow::{Result, ensure};

type Hook = Box<dyn FnMut() -> Result<()>>;

thread_local! {
    static HOOK: RefCell<Option<Hook>> = const { RefCell::new(None) };
}

pub(in crate::workspace::swap) fn before_step() -> Result<()> {
    HOOK.with_borrow_mut(|hook| hook.as_mut().map_or(Ok(()), |hook| hook()))
}

/// Does `work`, of which only so many `steps` reach the disk.
pub(super) fn cut_after<T>(steps: usize, work: impl FnOnce() -> T) -> T {
    let mut taken = 0;
    let hook = move || {
        taken += 1;
        ensure!(taken <= steps, "the power is cut");
        Ok(())
    };
    with_hook(Box::new(hook), work)
}

/// Does `work`, and `action` after so many of its `steps`. Returns whether there were that many.
pub(super) fn act_after(
    steps: usize,
    action: impl FnOnce() + 'static,
    work: impl FnOnce(),
) -> bool {
    let (acted, has_acted) = std::sync::mpsc::channel();
    let mut action = Some(action);
    let mut taken = 0;
    let hook = move || {
        taken += 1;
        if let Some(action) = action.take_if(|_| taken > steps) {
            action();
            acted.send(())?;
        }
        Ok(())
    };
    with_hook(Box::new(hook), work);
    has_acted.try_recv().is_ok()
}

fn with_hook<T>(hook: Hook, work: impl FnOnce() -> T) -> T {
    HOOK.set(Some(hook));
    let result = work();
    HOOK.set(None);
    result
}
