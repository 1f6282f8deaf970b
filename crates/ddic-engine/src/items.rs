//! A short list that costs nothing to drop while it only borrows.

use std::fmt;
use std::mem::{self, ManuallyDrop};
use std::ops::Deref;

use smallvec::SmallVec;

/// Holds `N` items in place. Dropping them one by one would take a quarter as long as deciding.
#[derive(Clone)]
pub(crate) struct Items<T, const N: usize> {
    items: ManuallyDrop<SmallVec<[T; N]>>,
    owns_memory: bool,
}

impl<T, const N: usize> Items<T, N> {
    #[inline(always)]
    pub(crate) fn new() -> Items<T, N> {
        Items { items: ManuallyDrop::new(SmallVec::new()), owns_memory: false }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, only_borrows: bool, item: T) {
        self.owns_memory |= !only_borrows || self.items.len() == N;
        self.items.push(item);
    }

    pub(crate) fn map<U>(mut self, change: impl FnMut(T) -> U) -> Items<U, N> {
        Items { items: ManuallyDrop::new(self.take().into_iter().map(change).collect()), owns_memory: true }
    }

    fn take(&mut self) -> SmallVec<[T; N]> {
        mem::take(&mut self.items)
    }

    #[inline(never)]
    fn release(&mut self) {
        drop(self.take());
    }
}

impl<T, const N: usize> Drop for Items<T, N> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.owns_memory {
            self.release();
        }
    }
}

impl<T, const N: usize> Deref for Items<T, N> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T: PartialEq, const N: usize> PartialEq for Items<T, N> {
    fn eq(&self, other: &Items<T, N>) -> bool {
        self.items == other.items
    }
}

impl<T: Eq, const N: usize> Eq for Items<T, N> {}

impl<T: fmt::Debug, const N: usize> fmt::Debug for Items<T, N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(formatter)
    }
}
