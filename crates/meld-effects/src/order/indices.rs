//! Sets of effects.

use std::ops::Range;
use std::rc::Rc;

/// A set holds effects that are sure to have ended in some way, so it is safe to forget the oldest.
const MAX_RANGES: usize = 256;

/// Ranges in rising order, which do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Indices(Option<Rc<[Range<usize>]>>);

impl Indices {
    pub(super) fn of(range: Range<usize>) -> Indices {
        Indices::from_sorted(vec![range])
    }

    fn from_sorted(ranges: Vec<Range<usize>>) -> Indices {
        Indices((!ranges.is_empty()).then(|| ranges[ranges.len().saturating_sub(MAX_RANGES)..].into()))
    }

    pub(super) fn ranges(&self) -> &[Range<usize>] {
        self.0.as_deref().unwrap_or_default()
    }

    pub(super) fn union(&self, other: &Indices) -> Indices {
        if self.0.is_none() || other.0.is_none() {
            return Indices(self.0.clone().or_else(|| other.0.clone()));
        }
        let mut ranges = [self.ranges(), other.ranges()].concat();
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        Indices::from_sorted(ranges)
    }

    pub(super) fn intersection(&self, other: &Indices) -> Indices {
        if self == other {
            return self.clone();
        }
        let (mut left, mut right, mut common) = (self.ranges(), other.ranges(), Vec::new());
        while let ([one, ..], [another, ..]) = (left, right) {
            let both = one.start.max(another.start)..one.end.min(another.end);
            if !both.is_empty() {
                common.push(both);
            }
            if one.end < another.end {
                left = &left[1..];
            } else {
                right = &right[1..];
            }
        }
        Indices::from_sorted(common)
    }
}
