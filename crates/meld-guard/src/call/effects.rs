//! A call's effects as history: for each other, and for the calls that follow.

use std::ops::Range;

use ddic_engine::{Bundle, EarlierCall, History, Known, Request, Status, Value};

use crate::session::row::{EffectRow, Ending, MAX_KEPT_BYTES, Stored, StoredStatus};

/// A call with more effects that rules may match has them indexed.
const MAX_SCANNED_EFFECTS: usize = 64;
/// Effects that all read each other cost a step for each pair.
const MAX_SIBLING_WORK: usize = 4_000_000;

/// Where one effect stands among the others of its call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    /// The earlier effects that have surely succeeded when it runs. Others that it sees are `unknown`.
    pub succeeded: Vec<Range<usize>>,
    /// It sees the other effects with an index below this, and may still be running when they begin.
    pub sees_until: usize,
    /// It may run more than once.
    pub sees_itself: bool,
    /// Its status if the call succeeds.
    pub on_success: Status,
    /// Its status if the call fails.
    pub on_failure: Status,
    /// It may still be running when the call has ended.
    pub outlives_call: bool,
}

impl Placement {
    fn after(sees_until: usize, on_failure: Status) -> Placement {
        let (succeeded, on_success) = (Vec::new(), Status::Ok);
        Placement { succeeded, sees_until, sees_itself: false, on_success, on_failure, outlives_call: false }
    }
}

#[derive(Clone)]
struct Entry {
    call: EarlierCall,
    /// It stands for the whole call: it is its one request, or its tool by name.
    is_whole: bool,
    /// Whether some rule may match it.
    is_read: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Effects {
    /// Each with the index after the last effect that it stands for. A search of many files needs only one.
    entries: Vec<(Entry, usize)>,
    placements: Vec<Placement>,
}

impl Effects {
    pub(crate) fn count(&self) -> usize {
        self.entries.last().map_or(0, |(_, end)| *end)
    }

    /// `call` is what the rules keep of `request`.
    pub(super) fn add(
        &mut self,
        rules: &Bundle,
        request: &Request<'_>,
        mut call: EarlierCall,
        is_whole: bool,
    ) {
        let end = self.count() + 1;
        if !is_whole && !request.arguments().is_empty() {
            call.arguments = with_nulls_unknown(call.arguments);
        }
        match self.entries.last_mut() {
            Some((last, last_end)) if last.call == call && last.is_whole == is_whole => *last_end = end,
            _ => self.entries.push((Entry { is_read: rules.may_read(&call), call, is_whole }, end)),
        }
    }

    pub(super) fn place(&mut self, placements: Vec<Placement>) {
        self.placements = placements;
    }

    fn each(&self, is_wanted: fn(&Entry) -> bool) -> impl Iterator<Item = (usize, &Entry)> {
        let starts = std::iter::once(0).chain(self.entries.iter().map(|(_, end)| *end));
        let wanted = starts.zip(&self.entries).filter(move |(_, (entry, _))| is_wanted(entry));
        wanted.flat_map(|(start, (entry, end))| (start..*end).map(move |index| (index, entry)))
    }

    fn placement(&self, index: usize, entry: &Entry) -> std::borrow::Cow<'_, Placement> {
        match self.placements.get(index) {
            Some(placement) => std::borrow::Cow::Borrowed(placement),
            // Another name for the same call is not something that happened before it.
            None if entry.is_whole => std::borrow::Cow::Owned(Placement::after(0, Status::Failed)),
            None => std::borrow::Cow::Owned(Placement::after(index, Status::Unknown)),
        }
    }

    fn ending(&self, index: usize, entry: &Entry) -> Ending {
        let placement = self.placement(index, entry);
        Ending {
            on_success: StoredStatus(placement.on_success),
            on_failure: StoredStatus(placement.on_failure),
            over_at: (!placement.outlives_call).then_some(placement.sees_until.min(self.count()) as u32),
        }
    }

    /// For adding them to a history that has so many calls.
    pub(super) fn siblings(&self, first: usize, time: Option<i64>) -> Siblings<'_> {
        let read = self.each(|entry| entry.is_read).collect();
        Siblings { effects: self, read, first, time, count: 0, succeeded: Vec::new(), skipped: None, work: 0 }
    }

    /// As the session's log keeps them.
    pub(crate) fn rows(&self) -> Vec<EffectRow> {
        let (mut rows, mut room): (Vec<EffectRow>, usize) = (Vec::new(), MAX_KEPT_BYTES);
        for (index, entry) in self.each(|_| true) {
            let (ending, call) = (self.ending(index, entry), &entry.call);
            let args = Stored::cut(call.arguments.clone(), &mut room);
            // Effects that are each over before the next begins can share one ending.
            let is_alike = |last: &EffectRow| {
                let is_over_by =
                    |ending: Ending, next: usize| ending.over_at.is_some_and(|it| it as usize <= next);
                let is_same_end = last.ending.over_at == ending.over_at
                    || is_over_by(last.ending, index) && is_over_by(ending, index + 1);
                let is_same_call = last.action == call.action && last.args.0 == args.0;
                is_same_call && is_same_end && Ending { over_at: ending.over_at, ..last.ending } == ending
            };
            match rows.last_mut() {
                Some(last) if is_alike(last) => last.times += 1,
                _ => rows.push(EffectRow { action: call.action.clone(), args, times: 1, ending }),
            }
        }
        rows
    }
}

/// Keeps at the end of a history the effects that one effect sees. The next most often sees the same, or a few more.
pub(super) struct Siblings<'a> {
    effects: &'a Effects,
    /// Those that some rule may match.
    read: Vec<(usize, &'a Entry)>,
    /// Where in the history they start.
    first: usize,
    time: Option<i64>,
    /// So many of `read` are there, but for the one that is `skipped`.
    count: usize,
    succeeded: Vec<Range<usize>>,
    skipped: Option<usize>,
    /// How many calls have been added or indexed.
    work: usize,
}

impl Siblings<'_> {
    /// Gives `false` once that has taken too much work.
    pub(super) fn show_to(&mut self, index: usize, history: &mut History, rules: &Bundle) -> bool {
        let entries = &self.effects.entries;
        let Some((entry, _)) = entries.get(entries.partition_point(|(_, end)| *end <= index)) else {
            return true;
        };
        let own = self.effects.placement(index, entry);
        let until = own.sees_until.max(if own.sees_itself { index + 1 } else { 0 });
        let skipped = (entry.is_read && !own.sees_itself && index < until).then_some(index);
        let count = self.read.partition_point(|it| it.0 < until);
        let is_indexed = self.read.len() > MAX_SCANNED_EFFECTS;
        if count < self.count || skipped != self.skipped || own.succeeded != self.succeeded {
            history.truncate(self.first);
            self.work += if is_indexed { self.first } else { 0 };
            (self.count, self.skipped, self.succeeded) = (0, skipped, own.succeeded.clone());
        }
        for &(other, entry) in self.read[self.count..count].iter().filter(|it| Some(it.0) != skipped) {
            let has_succeeded = self.succeeded.iter().any(|range| range.contains(&other));
            let mut call =
                entry.call.clone().status(if has_succeeded { Status::Ok } else { Status::Unknown });
            (call.time, call.record, call.is_unproven) = (self.time, Some(0), !has_succeeded);
            call.end = self.effects.ending(other, entry).over_at.map_or(EarlierCall::RUNNING, |over_at| {
                let before = self.read.partition_point(|it| it.0 < over_at as usize);
                (self.first + before - usize::from(skipped.is_some_and(|it| it < over_at as usize))) as u32
            });
            history.push(call);
        }
        (self.work, self.count) = (self.work + count - self.count, count);
        if is_indexed {
            history.prepare(rules);
        }
        self.work <= MAX_SIBLING_WORK
    }
}

/// In an effect, null stands for a path or a word that cannot be told.
fn with_nulls_unknown(known: Known) -> Known {
    match known {
        Known::Whole(Value::Null) => Known::Nothing,
        Known::Whole(Value::List(items)) if has_null(&items) => {
            Known::Items(items.into_iter().map(|item| with_nulls_unknown(Known::Whole(item))).collect())
        }
        Known::Items(items) => Known::Items(items.into_iter().map(with_nulls_unknown).collect()),
        other => other,
    }
}

fn has_null(items: &[Value<'_>]) -> bool {
    items.iter().any(|item| *item == Value::Null || item.as_list().is_some_and(has_null))
}
