//! A call that two guards judge, each under rules of its own.

use super::Call;
use crate::judgement::{Outcome, note};
use crate::objection::{Objection, Source};

#[doc(hidden)]
impl Call<'_> {
    /// Leaves to the other rules each later effect to which no norm applies.
    pub fn abstaining(mut self, abstains: bool) -> Self {
        self.abstains = abstains;
        self
    }

    /// What will come of it, unless a limit, a pause or an approval says otherwise. `None` if that depends on its facts.
    pub fn outlook(&self) -> Option<Outcome> {
        if self.is_refused() {
            Some(Outcome::Deny)
        } else if self.needs_person() {
            Some(Outcome::Hold)
        } else {
            (!self.is_deferred()).then_some(Outcome::Allow)
        }
    }

    /// If a person is asked, also shows them why the checks of `other` hold it. Their files lie in `folder`.
    pub fn hold_also(&mut self, other: &Call<'_>, folder: &str) {
        for hold in &other.holds {
            if let Objection::Check(source, result) = hold
                && !self.holds.contains(hold)
            {
                let source = Source { rule: format!("{folder}/{}", source.rule), ..source.clone() };
                note(&mut self.other_holds, Objection::Check(source, result.clone()));
            }
        }
    }
}
