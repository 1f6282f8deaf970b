//! Up to 64 norms, tested together. Each has a bit, one for each vocabulary that it is read under.
//!
//! All start out as applying. Each column reads one value of the request and clears the bits of the norms that it
//! rules out. A column whose norms are all ruled out already is skipped.

use std::collections::BTreeMap;

use super::shortcut::Kind;
use super::subject::Subject;
use super::table::{Entry, Table};
use crate::Bundle;
use crate::decide::{Atom, EvalContext, Match, Matches, Truth};
use crate::expr::{Expr, Operator};
use crate::format::records::{NormRecord, Pattern};

/// A bit for each norm of a group.
pub(super) type Bits = u64;
pub(super) const MAX_NORMS: usize = Bits::BITS as usize;

pub(super) struct Group {
    columns: Box<[Column]>,
    /// By bit.
    norms: Box<[Match]>,
}

struct Column {
    /// The norms that it can rule out.
    users: Bits,
    subject: Subject,
    table: Table,
    /// What the table stands for. These are tested if the value is not an ordinary one.
    atoms: Box<[AtomRow]>,
}

struct AtomRow {
    atom: Atom,
    vocabulary: u32,
    norms: Bits,
}

/// `norms` if a test ruled them out, and otherwise none. It takes no branch, as no predictor could learn one.
#[inline(always)]
pub(super) fn bits_if(is_ruled_out: bool, norms: Bits) -> Bits {
    norms & Bits::from(is_ruled_out).wrapping_neg()
}

impl Group {
    #[inline(always)]
    pub(super) fn find_matches(
        &self,
        context: &mut EvalContext<'_>,
        vocabularies: u32,
        matches: &mut Matches,
    ) {
        let mut possible = Bits::MAX.unbounded_shr((MAX_NORMS - self.norms.len()) as u32);
        let mut in_doubt: Bits = 0;
        for column in &self.columns {
            if possible & column.users == 0 {
                continue;
            }
            match column.table.look_up(&column.subject, context, vocabularies, possible) {
                Some(ruled_out) => possible &= !ruled_out,
                None => (possible, in_doubt) = column.test_atoms(context, possible, in_doubt),
            }
        }
        while let Some(&norm) = self.norms.get(possible.trailing_zeros() as usize) {
            if vocabularies >> norm.run.vocabulary() & 1 != 0 {
                matches.push(norm.with_doubt(in_doubt >> possible.trailing_zeros() & 1 != 0));
            }
            possible &= possible - 1;
        }
    }
}

impl Column {
    /// Gives the norms that are still possible, and those that are in doubt.
    #[inline(never)]
    fn test_atoms(
        &self,
        context: &mut EvalContext<'_>,
        mut possible: Bits,
        mut in_doubt: Bits,
    ) -> (Bits, Bits) {
        for row in &self.atoms {
            if row.norms & possible == 0 {
                continue;
            }
            context.vocabulary = row.vocabulary;
            match context.holds(row.atom) {
                Truth::No => possible &= !row.norms,
                Truth::Doubt => in_doubt |= row.norms,
                Truth::Yes => {}
            }
        }
        (possible, in_doubt)
    }
}

impl Group {
    pub(super) fn new(bundle: &Bundle, norms: &[Match]) -> Group {
        // Each distinct atom is tested once, for all the norms that have it.
        let mut users: BTreeMap<(Atom, u32), Bits> = BTreeMap::new();
        for (bit, norm) in norms.iter().enumerate() {
            for atom in bundle.open_atoms(&bundle.image.get::<NormRecord>(norm.index)) {
                let vocabulary = if bundle.reads_hierarchy(atom) { norm.run.vocabulary() } else { 0 };
                *users.entry((atom, vocabulary)).or_default() |= 1 << bit;
            }
        }
        let mut drafts: BTreeMap<(Kind, Subject), (Vec<Entry>, Vec<AtomRow>)> = BTreeMap::new();
        let mut uncommon: Vec<AtomRow> = Vec::new();
        for ((atom, vocabulary), norms) in users {
            let shortcuts = bundle.shortcuts(atom);
            if shortcuts.is_empty() {
                uncommon.push(AtomRow { atom, vocabulary, norms });
            }
            for shortcut in shortcuts {
                let (entries, atoms) =
                    drafts.entry((shortcut.test.kind(), shortcut.subject.clone())).or_default();
                entries.push((shortcut, vocabulary, norms));
                atoms.push(AtomRow { atom, vocabulary, norms });
            }
        }
        let mut columns: Vec<Column> = Vec::with_capacity(drafts.len() + usize::from(!uncommon.is_empty()));
        for ((kind, subject), (entries, atoms)) in drafts {
            let table = Table::new(bundle, kind, &subject, &entries);
            columns.push(Column::new(subject, table, atoms.into()));
        }
        if !uncommon.is_empty() {
            columns.push(Column::new(Subject::Action, Table::Empty, uncommon.into()));
        }
        Group { columns: columns.into(), norms: norms.into() }
    }
}

impl Column {
    fn new(subject: Subject, table: Table, atoms: Box<[AtomRow]>) -> Column {
        Column { users: atoms.iter().fold(0, |users, row| users | row.norms), subject, table, atoms }
    }
}

impl Bundle {
    /// The atoms of a norm that are left to test once a plan has chosen it for an action.
    pub(super) fn open_atoms(&self, norm: &NormRecord) -> impl Iterator<Item = Atom> {
        self.atoms_of(norm).filter(|atom| !matches!(atom, Atom::Action(Pattern::Name(_))))
    }

    /// Whether an atom can hold under one vocabulary and not under another with the same parameters.
    fn reads_hierarchy(&self, atom: Atom) -> bool {
        match atom {
            Atom::Agent(role) => role < self.catalog.kind_count,
            Atom::Condition(index) => {
                let mut parts = self
                    .catalog
                    .conditions
                    .get(index.index())
                    .into_iter()
                    .flat_map(|test| test.walk(&self.catalog.definitions));
                parts.any(|part| {
                    matches!(part, Expr::Call(Operator::Under, _) | Expr::Calls(..) | Expr::Called(..))
                })
            }
            _ => matches!(atom.pattern(), Some(Pattern::Name(_) | Pattern::List(_))),
        }
    }
}
