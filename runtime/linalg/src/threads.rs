//! Work for the threads of the caller. It is cut up by shapes alone, so no result depends on how many there are.

use std::sync::{Mutex, PoisonError};

use faer::MatMut;

/// Whatever can run tasks side by side.
pub trait Threads {
    /// Calls `task` once on each number below `count`, and returns when all have ended.
    fn run(&mut self, count: usize, task: &(dyn Fn(usize) + Sync));
}

/// The calling thread alone.
pub(crate) struct OneThread;

impl Threads for OneThread {
    fn run(&mut self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(task);
    }
}

/// Gives each of `items` to `work`, on some thread.
pub(crate) fn for_each<I: Send>(
    threads: &mut dyn Threads,
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) + Sync,
) {
    let items: Vec<_> = items.into_iter().map(|item| Mutex::new(Some(item))).collect();
    threads.run(items.len(), &|number| {
        let item = items[number].lock().unwrap_or_else(PoisonError::into_inner).take();
        work(item.expect("each task runs once"));
    });
}

/// `matrix` in strips of `width` columns. The last may be narrower.
pub(crate) fn column_strips<T>(matrix: MatMut<'_, T>, width: usize) -> impl Iterator<Item = MatMut<'_, T>> {
    let mut rest = Some(matrix);
    std::iter::from_fn(move || {
        let whole = rest.take().filter(|rest| rest.ncols() > 0)?;
        let columns = width.min(whole.ncols());
        let (strip, after) = whole.split_at_col_mut(columns);
        rest = Some(after);
        Some(strip)
    })
}
