//! What `calls` and `called` mean.

use std::borrow::Cow;
use std::sync::Arc;

use smallvec::SmallVec;

use super::fault::{Place, Problem};
use super::frames::weight;
use super::note::Note;
use super::operand::{Found, Gap, Item, Operand};
use super::record::Record;
use super::{EvalContext, Truth};
use crate::expr::Expr;
use crate::format::ids::QueryId;
use crate::history::query::Selector;
use crate::history::rows::{Row, Totals, add_up};
use crate::{EarlierCall, Number, Status};

/// The items of one query. Rows before `start` are none of them.
pub(super) struct Selection<'a> {
    source: &'a Expr,
    query: QueryId,
    calls: &'a [Arc<EarlierCall>],
    rows: Cow<'a, [Row]>,
    start: usize,
    window: Window,
    since: Since,
}

#[derive(Clone, Copy, PartialEq)]
enum Window {
    Any,
    From(i64),
    /// The time or the number of seconds cannot be told.
    Unknown,
}

/// What the calls that match `:since` say of a position in the history.
#[derive(Clone, Copy, Default)]
struct Since {
    last_certain: Option<u32>,
    last_possible: Option<u32>,
    /// Calls before this position began while a match was running,
    end: u32,
    /// and before this one, while a match other than the last was.
    end_of_others: u32,
}

impl Since {
    fn of(rows: &[Row]) -> Since {
        let totals = Totals::before(rows, rows.len());
        let position = |index: Option<u32>| Some(rows.get(index? as usize)?.position);
        Since {
            last_certain: position(totals.last_certain),
            last_possible: position(totals.last_possible),
            end: totals.end,
            end_of_others: Totals::before(rows, totals.last_possible.unwrap_or(0) as usize).end,
        }
    }

    fn allows(self, position: u32) -> Truth {
        let end = if Some(position) == self.last_possible { self.end_of_others } else { self.end };
        if Some(position) < self.last_certain {
            Truth::No
        } else if Some(position) < self.last_possible || position < end {
            Truth::Doubt
        } else {
            Truth::Yes
        }
    }
}

impl Selection<'_> {
    fn rows(&self) -> &[Row] {
        self.rows.get(self.start..).unwrap_or_default()
    }

    fn is_in_window(&self, row: &Row) -> Truth {
        match (self.window, row.time) {
            (Window::Any, _) => Truth::Yes,
            (Window::From(first), Some(time)) => (time >= first).into(),
            _ => Truth::Doubt,
        }
    }

    fn has(&self, row: &Row) -> Truth {
        row.truth.min(self.is_in_window(row)).min(self.since.allows(row.position))
    }

    /// The totals before its rows and after them.
    fn totals(&self) -> (&Totals, &Totals) {
        (Totals::before(&self.rows, self.start), Totals::before(&self.rows, self.rows.len()))
    }

    /// Whether its items are just its true rows, so that the totals tell their count and sum.
    fn is_summed_up(&self) -> bool {
        let (before, after) = self.totals();
        let are_in_window = match self.window {
            Window::Any => true,
            Window::From(_) => before.out_of_order == after.out_of_order,
            Window::Unknown => false,
        };
        are_in_window
            && after.possible - before.possible == after.certain - before.certain
            && self.since.last_possible.is_none()
    }
}

impl<'a> EvalContext<'a> {
    pub(super) fn select(&self, source: &'a Expr) -> Result<Selection<'a>, Gap<'a>> {
        let (Expr::Calls(id, operands) | Expr::Called(id, operands)) = source else {
            return Err(Gap::malformed(source));
        };
        let query = self.bundle.catalog.queries.get(id.index()).ok_or(Gap::malformed(source))?;
        let history = self.facts().and_then(|facts| facts.history.as_deref());
        let calls = &history.ok_or(Gap::unknown(source, Problem::NoHistory))?.calls;
        let (own, rest) =
            operands.split_at_checked(query.calls.compared.len()).ok_or(Gap::malformed(source))?;
        let since_count = query.since.as_ref().map_or(0, |since| since.compared.len());
        let (of_since, seconds) = rest.split_at_checked(since_count).ok_or(Gap::malformed(source))?;

        let rows = self.rows(source, (*id, false), &query.calls, own)?;
        let (mut window, mut since) = (Window::Any, Since::default());
        if !rows.is_empty() {
            window = seconds.first().map_or(Window::Any, |seconds| self.window(seconds));
            if let Some(selector) = &query.since {
                since = Since::of(&self.rows(source, (*id, true), selector, of_since)?);
            }
        }
        let start = rows.partition_point(|row| {
            Some(row.position) < since.last_certain
                || matches!(window, Window::From(first) if row.totals.time < first)
        });
        Ok(Selection { source, query: *id, calls, rows, start, window, since })
    }

    fn window(&self, seconds: &'a Expr) -> Window {
        let (Ok(seconds), Some(now)) = (self.number_of(seconds), self.facts().and_then(|facts| facts.time))
        else {
            return Window::Unknown;
        };
        Window::From(now.saturating_sub(seconds.floor()))
    }

    /// The calls that may match a selector whose compared places must equal `operands`.
    fn rows(
        &self,
        source: &'a Expr,
        (query, is_since): (QueryId, bool),
        selector: &'a Selector,
        operands: &'a [Expr],
    ) -> Result<Cow<'a, [Row]>, Gap<'a>> {
        let history =
            self.facts().and_then(|facts| facts.history.as_deref()).ok_or(Gap::malformed(source))?;
        let values: SmallVec<[Found<'a>; 2]> = operands.iter().map(|operand| self.operand(operand)).collect();
        let mut positions: Vec<u32> = Vec::new();
        let index = history.index_for(self.bundle);
        let unindexed = index.map_or(0, |index| index.length)..history.calls.len();
        if let Some(table) = index.and_then(|index| index.table(self.vocabulary, query, is_since)) {
            let plain = || {
                values.iter().map(|found| match found {
                    Ok(Operand::Plain(value, text_type)) => Some((&**value, *text_type)),
                    _ => None,
                })
            };
            self.charge(source, || plain().flatten().map(|(value, _)| weight(value)).sum())?;
            match table.rows_with(plain()) {
                Some(rows) if table.irregular.is_empty() && unindexed.is_empty() => return Ok(rows.into()),
                Some(rows) => {
                    positions
                        .extend(rows.iter().map(|row| row.position).chain(table.irregular.iter().copied()));
                    positions.sort_unstable();
                }
                None => positions.clone_from(&table.all),
            }
        }
        self.charge_always(source, || positions.len() + unindexed.len())?;
        let mut rows: Vec<Row> = Vec::new();
        for position in positions.into_iter().map(|position| position as usize).chain(unindexed) {
            let call: &'a EarlierCall = history.calls.get(position).ok_or(Gap::malformed(source))?;
            let fits =
                self.bundle.with_candidate(call, self.vocabulary, |candidate| candidate.fits(selector));
            let matches = fits.and(|| {
                let signature = self.bundle.signature_of(call, self.vocabulary);
                Truth::all(selector.compared.iter().zip(&values).map(|(place, value)| {
                    let (part, text_type) = call.at(place, signature);
                    let pair = self.found(source, part, text_type).ok().zip(value.clone().ok());
                    let equal = pair.map(|(one, other)| self.are_equal((source, one), (source, other)));
                    equal.and_then(Result::ok).unwrap_or(Truth::Doubt)
                }))
            });
            if matches != Truth::No {
                rows.push(Row::new(position, call, matches, selector));
            }
        }
        add_up(&mut rows, 0);
        Ok(rows.into())
    }

    pub(super) fn called(&self, source: &'a Expr) -> Result<Truth, Gap<'a>> {
        let selection = self.select(source)?;
        let (before, after) = selection.totals();
        // Where no row is true, the first one in doubt is as good as it gets.
        let best = if after.certain > before.certain { Truth::Yes } else { Truth::Doubt };
        let last = if best == Truth::Yes { after.last_certain } else { after.last_possible };
        let rows = selection.rows.get(selection.start..last.map_or(0, |last| last as usize + 1));
        let mut found: Option<(Truth, &Row)> = None;
        for (passed, row) in rows.unwrap_or_default().iter().rev().enumerate() {
            if passed % 16 == 15 {
                self.charge_always(source, || 1)?;
            }
            let truth = selection.has(row);
            if truth > found.map_or(Truth::No, |found| found.0) {
                found = Some((truth, row));
            }
            if truth == best {
                break;
            }
        }
        if found.is_none() && after.last_possible > last {
            let later = selection.rows().iter().rev().find(|row| selection.has(row) != Truth::No);
            self.charge_always(source, || selection.rows().len() / 16)?;
            found = later.map(|row| (Truth::Doubt, row));
        }
        Ok(match found {
            Some((Truth::Yes, row)) => {
                self.note(|| Note::Call(row.position));
                Truth::Yes
            }
            Some((_, row)) => self.doubt_about(&selection, row),
            None => {
                self.note(|| Note::Count(selection.query, 0, selection.since.last_certain));
                Truth::No
            }
        })
    }

    /// Gives doubt, and notes why a row may or may not be an item.
    #[cold]
    fn doubt_about(&self, selection: &Selection<'a>, row: &Row) -> Truth {
        let call = |position: u32| selection.calls.get(position as usize);
        let (position, cause) = match call(row.position) {
            _ if row.matches == Truth::Doubt => {
                (row.position, "may or may not match: an argument cannot be compared")
            }
            Some(call) if row.truth == Truth::Doubt && call.is_unproven => (
                row.position,
                "ran in a command whose exit status does not prove that it succeeded; run it alone, or before `&&`",
            ),
            _ if row.truth == Truth::Doubt => {
                (row.position, "may or may not have succeeded: its status is unknown")
            }
            _ if selection.window == Window::Unknown => {
                return self.doubt(Place::Operand(selection.source), Problem::NoWindow);
            }
            _ if selection.is_in_window(row) == Truth::Doubt => (row.position, "has no time"),
            _ => match selection.since.last_possible.filter(|&last| last > row.position) {
                Some(later) if call(later).is_some_and(|call| call.status == Status::Unknown) => {
                    (later, "may have happened since: its status is unknown")
                }
                Some(later) => (later, "may be what `:since` means: an argument cannot be compared"),
                None => (row.position, "began before a call that `:since` means was reported as ended"),
            },
        };
        self.doubt(Place::Call(position), Problem::Stated(cause))
    }

    fn item_of(&self, selection: &Selection<'a>, row: &Row) -> Option<Item<'a>> {
        let truth = selection.has(row);
        let call = selection.calls.get(row.position as usize).filter(|_| truth != Truth::No)?;
        let found = Ok(Operand::Record(Record::Call(row.position, call)));
        Some(Item { found, is_doubtful: truth == Truth::Doubt })
    }

    pub(super) fn list_of_calls(&self, selection: &Selection<'a>) -> Found<'a> {
        self.charge_always(selection.source, || selection.rows().len())?;
        let items: Vec<Item<'a>> =
            selection.rows().iter().filter_map(|row| self.item_of(selection, row)).collect();
        if self.faults.is_some()
            && let Some(row) = selection.rows().iter().rfind(|row| selection.has(row) == Truth::Doubt)
        {
            self.doubt_about(selection, row);
        }
        self.note(|| Note::Count(selection.query, items.len(), selection.since.last_certain));
        Ok(Operand::Built(items.into()))
    }

    /// `(count (calls …))`.
    pub(super) fn count_calls(&self, source: &'a Expr) -> Found<'a> {
        let selection = self.select(source)?;
        if !selection.is_summed_up() {
            return Ok(Operand::number(
                self.certain_list(source, &self.list_of_calls(&selection)?)?.len() as u64
            ));
        }
        let (before, after) = selection.totals();
        let count = after.certain - before.certain;
        self.note(|| Note::Count(selection.query, count as usize, None));
        Ok(Operand::number(u64::from(count)))
    }

    /// `(sum list)`, if the index has the answer.
    pub(super) fn indexed_sum(&self, list: &'a Expr) -> Option<Number> {
        let (calls @ Expr::Calls(query, _), variable, keys) = list.as_field_of_calls()? else { return None };
        if !self.is_next_variable(variable) || self.bundle.reads().get(query.index())?.summed != keys {
            return None;
        }
        let selection = self.select(calls).ok().filter(Selection::is_summed_up)?;
        let (before, after) = selection.totals();
        let sum = Number::from_millionths(after.sum - before.sum)
            .filter(|_| after.without_amount == before.without_amount)?;
        self.note(|| Note::Count(*query, (after.certain - before.certain) as usize, None));
        Some(sum)
    }

    /// `(at (calls …) key)`, which looks only at the end that it counts from.
    pub(super) fn call_at(&self, at: &'a Expr, calls: &'a Expr, key: &'a Expr) -> Found<'a> {
        let selection = self.select(calls)?;
        let (is_from_end, mut distance) = self.distance(key)?;
        let mut rows = selection.rows().iter();
        let mut passed: usize = 0;
        while let Some(row) = if is_from_end { rows.next_back() } else { rows.next() } {
            passed += 1;
            if passed.is_multiple_of(16) {
                self.charge_always(at, || 1)?;
            }
            match self.item_of(&selection, row) {
                Some(item) if item.is_doubtful => {
                    self.doubt_about(&selection, row);
                    return Err(Gap::unknown(at, Problem::Inherited));
                }
                Some(item) if distance == 0 => {
                    self.note(|| Note::Call(row.position));
                    return item.found;
                }
                Some(_) => distance -= 1,
                None => {}
            }
        }
        Err(Gap { problem: Problem::NoSuchCall, ..Gap::absent(calls) })
    }
}
