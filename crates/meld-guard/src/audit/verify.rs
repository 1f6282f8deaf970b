//! Checking the chain.

use std::ops::ControlFlow;
use std::time::Duration;

use crate::error::Result;
use crate::head::{ChainFault, Head};
use crate::record::Event;
use crate::store::{Index, Link, Selection, Store, Transaction};

/// What [`Store::verify`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// The head before the first record that was checked. Its number is 0 unless older ones have been pruned.
    pub start: Head,
    /// The last record that is sound.
    pub head: Head,
    /// The first thing that is wrong.
    pub fault: Option<String>,
}

/// Follows a chain, record by record.
pub(super) struct Verifier<'a> {
    start: Head,
    pub(super) head: Head,
    /// A head that was kept elsewhere.
    earlier: Option<&'a Head>,
    pub(super) fault: Option<ChainFault>,
}

impl<'a> Verifier<'a> {
    pub(super) fn new(start: Head, earlier: Option<&'a Head>) -> Verifier<'a> {
        let fault = match earlier {
            Some(earlier) if (1..start.number).contains(&earlier.number) => {
                Some(ChainFault::Pruned(earlier.number))
            }
            Some(earlier) if earlier.number == start.number && *earlier != start => {
                Some(ChainFault::OtherHash(start.number))
            }
            _ => None,
        };
        Verifier { head: start.clone(), start, earlier, fault }
    }

    /// Moves on by one record, or breaks off at a fault. `end` is where the chain claims to end.
    pub(super) fn follow(&mut self, link: &Link, end: &Head) -> ControlFlow<()> {
        let next = self.head.then(&link.body);
        let differs = |known: &Head| known.number == next.number && *known != next;
        let fault = if link.number != next.number {
            ChainFault::Missing(next.number)
        } else if link.hash.as_ref() != Some(&next.hash) || !link.is_intact || differs(end) {
            ChainFault::Changed(next.number)
        } else if next.number > end.number {
            ChainFault::PastTheEnd(next.number)
        } else if self.earlier.is_some_and(differs) {
            ChainFault::OtherHash(next.number)
        } else {
            self.head = next;
            return ControlFlow::Continue(());
        };
        self.fault.get_or_insert(fault);
        ControlFlow::Break(())
    }

    /// Notes a fault unless the chain has come as far as `number`.
    pub(super) fn expect(&mut self, number: u64) {
        if self.head.number < number {
            self.fault.get_or_insert(ChainFault::Missing(self.head.number + 1));
        }
    }

    pub(super) fn finish(mut self) -> Verification {
        self.expect(self.earlier.map_or(0, Head::number));
        Verification { start: self.start, head: self.head, fault: self.fault.map(|fault| fault.to_string()) }
    }
}

/// Whether the latest record of a pruning names `start`. Otherwise the oldest records could be removed unseen.
fn is_pruning_on_record(store: &dyn Transaction, start: &Head) -> Result<bool> {
    let index = Some(Index::Kind(Event::Pruned.as_str()));
    let latest = store
        .links(Selection { first: start.number, last: u64::MAX, index, limit: 1, is_checked: false })?
        .pop();
    Ok(latest.and_then(|link| link.into_record().ok()?.pruned).as_ref() == Some(start))
}

impl Store {
    /// Checks the whole chain. With an `earlier` head, it also finds a trail that was cut or written anew.
    pub fn verify(&mut self, earlier: Option<&Head>) -> Result<Verification> {
        self.extend_chain(Duration::MAX)?;
        let (start, end, other_fault) = self.read(|store| {
            store.check_integrity()?;
            let (start, end) = (store.start()?, store.head()?);
            let mut fault = store.fault_after(&end)?;
            if start.number > 0 && !is_pruning_on_record(store, &start)? {
                fault = Some(ChainFault::UnrecordedPruning(start.number));
            }
            Ok((start, end, fault))
        })?;
        let numbers = start.number.saturating_add(1)..=end.number;
        let mut verifier = Verifier::new(start, earlier);
        self.each_link(numbers, true, |link| Ok(verifier.follow(&link, &end)))?;
        verifier.expect(end.number);
        verifier.fault = verifier.fault.or(other_fault);
        Ok(verifier.finish())
    }
}
