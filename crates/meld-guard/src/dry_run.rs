//! Asking what would become of a call.

use std::time::SystemTime;

use crate::admission::try_out;
use crate::assessment::{Assessment, Settings};
use crate::call::Call;
use crate::judgement::Judgement;
use crate::judging::{StoreAccess, judge};
use crate::store::Store;

/// Judges a call as [`judge`] does, but counts, holds, uses and records nothing.
pub fn dry_run(
    call: Call<'_>,
    settings: &Settings,
    now: SystemTime,
    access: &mut impl StoreAccess,
) -> Judgement {
    Judgement { dry_run: true, ..judge(call, settings, now, &mut Undoing(access)) }
}

struct Undoing<'a, Access>(&'a mut Access);

impl<Access: StoreAccess> StoreAccess for Undoing<'_, Access> {
    fn with_store<T>(&mut self, work: impl FnOnce(&mut Store) -> T) -> T {
        self.0.with_store(work)
    }

    fn unopened(&mut self) -> Store {
        self.0.unopened()
    }

    fn admit(&mut self, call: Assessment, now: SystemTime) -> Judgement {
        let judged = self.0.with_store(|store| try_out(store, &call, now));
        judged.unwrap_or_else(|error| Judgement::unrecorded(&error, error.help()))
    }
}
