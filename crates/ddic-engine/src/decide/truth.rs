//! Three-valued logic.

/// A test's answer. `and` is the minimum and `or` the maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Truth {
    No,
    Doubt,
    Yes,
}

impl From<bool> for Truth {
    #[inline]
    fn from(holds: bool) -> Truth {
        if holds { Truth::Yes } else { Truth::No }
    }
}

impl Truth {
    #[inline]
    pub(crate) fn not(self) -> Truth {
        match self {
            Truth::No => Truth::Yes,
            Truth::Doubt => Truth::Doubt,
            Truth::Yes => Truth::No,
        }
    }

    #[inline]
    pub(crate) fn and(self, next: impl FnOnce() -> Truth) -> Truth {
        if self == Truth::No { self } else { self.min(next()) }
    }

    #[inline]
    pub(crate) fn all(truths: impl Iterator<Item = Truth>) -> Truth {
        let mut all = Truth::Yes;
        for truth in truths {
            all = all.min(truth);
            if all == Truth::No {
                break;
            }
        }
        all
    }

    #[inline]
    pub(crate) fn any(truths: impl Iterator<Item = Truth>) -> Truth {
        Truth::all(truths.map(Truth::not)).not()
    }
}
