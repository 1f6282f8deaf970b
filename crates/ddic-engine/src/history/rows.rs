//! The calls that match a selector, in order, with running totals. What lies between two rows is their difference.

use super::call::{EarlierCall, Part};
use super::query::Selector;
use crate::decide::Truth;
use crate::format::catalog::Signature;

#[derive(Clone, Copy)]
pub(crate) struct Row {
    /// In the history.
    pub(crate) position: u32,
    /// Whether its action and arguments match. This is never `No`.
    pub(crate) matches: Truth,
    /// The same with its status.
    pub(crate) truth: Truth,
    pub(crate) time: Option<i64>,
    end: u32,
    /// In millionths, the field that the rules add up.
    amount: Option<i64>,
    /// Of all rows up to this one, and with it.
    pub(crate) totals: Totals,
}

#[derive(Clone, Copy)]
pub(crate) struct Totals {
    /// How many rows are true.
    pub(crate) certain: u32,
    /// How many are true or in doubt.
    pub(crate) possible: u32,
    /// The index of the last true row.
    pub(crate) last_certain: Option<u32>,
    pub(crate) last_possible: Option<u32>,
    /// The latest [`EarlierCall::end`] of a possible row.
    pub(crate) end: u32,
    /// The latest time. One that is unknown counts as the latest of all.
    pub(crate) time: i64,
    /// How many rows have no time, or an earlier one than a row before them.
    pub(crate) out_of_order: u32,
    /// Of the amounts of the true rows.
    pub(crate) sum: i128,
    /// How many true rows have no amount.
    pub(crate) without_amount: u32,
}

impl Totals {
    const NONE: Totals = Totals {
        certain: 0,
        possible: 0,
        last_certain: None,
        last_possible: None,
        end: 0,
        time: i64::MIN,
        out_of_order: 0,
        sum: 0,
        without_amount: 0,
    };

    /// Those of the rows before an index.
    pub(crate) fn before(rows: &[Row], index: usize) -> &Totals {
        index.checked_sub(1).and_then(|last| rows.get(last)).map_or(&Totals::NONE, |row| &row.totals)
    }

    fn with(mut self, row: &Row, index: u32) -> Totals {
        self.out_of_order += u32::from(row.time.is_none_or(|time| time < self.time));
        self.time = self.time.max(row.time.unwrap_or(i64::MAX));
        if row.truth != Truth::No {
            (self.possible, self.last_possible) = (self.possible + 1, Some(index));
            self.end = self.end.max(row.end);
        }
        if row.truth == Truth::Yes {
            (self.certain, self.last_certain) = (self.certain + 1, Some(index));
            self.sum += i128::from(row.amount.unwrap_or(0));
            self.without_amount += u32::from(row.amount.is_none());
        }
        self
    }
}

impl Row {
    /// Its totals are still to be [added up](add_up).
    pub(crate) fn new(position: usize, call: &EarlierCall, matches: Truth, selector: &Selector) -> Row {
        Row {
            position: position as u32,
            matches,
            truth: matches.min(selector.takes(call.status)),
            time: call.time,
            end: call.end,
            amount: None,
            totals: Totals::NONE,
        }
    }

    /// Notes the number at a dotted key of the call.
    pub(crate) fn with_amount(self, call: &EarlierCall, keys: &[String], signature: &Signature) -> Row {
        let (whole, rest) = match keys {
            [first, name, rest @ ..] if first == "args" && !call.has_nameless_argument(signature) => {
                (call.named_argument(name, signature), rest)
            }
            [first, rest @ ..] if first == "result" => (Part::of(&call.result), rest),
            _ => return self,
        };
        let Part::Value(value) = rest.iter().fold(whole, |map, key| map.entry(key)) else { return self };
        Row { amount: value.as_number().and_then(|number| number.to_millionths()), ..self }
    }
}

/// Makes the totals right from an index on.
pub(crate) fn add_up(rows: &mut [Row], first: usize) {
    let mut totals = *Totals::before(rows, first);
    for (index, row) in rows.iter_mut().enumerate().skip(first) {
        totals = totals.with(row, index as u32);
        row.totals = totals;
    }
}
