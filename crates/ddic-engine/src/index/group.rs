//! Up to 64 norms, tested together. Each has a bit, one for each vocabulary that it is read under.
//!
//! All start out as applying. Each column reads one value of the request and clears the bits of the norms that it
//! rules out. A column whose norms are all ruled out already is skipped.

use std::collections::BTreeMap;

use super::shortcut::{Kind, Shortcut, Test};
use super::subject::Subject;
use crate::Bundle;
use crate::decide::{Atom, EvalContext, Match, Matches, Truth};
use crate::expr::{Expr, Operator};
use crate::format::ids::MatcherId;
use crate::format::records::{NormRecord, Pattern};
use crate::names::Symbol;
use crate::text::is_same;

/// A bit for each norm of a group.
type Bits = u64;
pub(super) const MAX_NORMS: usize = Bits::BITS as usize;
/// Up to here a scan beats a search.
const FEW_TEXTS: usize = 12;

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

enum Table {
    Names(Box<[NameRow]>),
    Ranges(Box<[RangeRow]>),
    /// The norms that each text rules out, sorted by text, and those that any other text rules out.
    Texts(Box<[(Box<str>, Bits)]>, Bits),
    Globs(Box<[GlobRow]>),
    /// For the atoms that have no shortcut.
    Empty,
}

struct NameRow {
    name: u32,
    vocabulary: u8,
    is_negated: bool,
    norms: Bits,
}

struct RangeRow {
    low: i64,
    high: i64,
    is_negated: bool,
    norms: Bits,
}

struct GlobRow {
    glob: MatcherId,
    is_negated: bool,
    norms: Bits,
}

struct AtomRow {
    atom: Atom,
    vocabulary: u32,
    norms: Bits,
}

/// `norms` if a test ruled them out, and otherwise none. It takes no branch, as no predictor could learn one.
#[inline(always)]
fn bits_if(is_ruled_out: bool, norms: Bits) -> Bits {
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
            match column.look_up(context, vocabularies.trailing_zeros(), possible) {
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
    /// The norms that the value rules out, or `None` if it is not an ordinary one.
    #[inline(always)]
    fn look_up(&self, context: &EvalContext<'_>, first_vocabulary: u32, possible: Bits) -> Option<Bits> {
        let bundle = context.bundle;
        let mut ruled_out: Bits = 0;
        match &self.table {
            Table::Names(rows) if matches!(self.subject, Subject::Roles) => {
                // A norm names one agent, so it stays if the agent or any extra role passes that one test.
                ruled_out = ruled_out_by_name(bundle, rows, context.agent);
                for role in context.request.roles {
                    ruled_out &= ruled_out_by_name(bundle, rows, bundle.symbol(role));
                }
            }
            Table::Names(rows) => {
                ruled_out = ruled_out_by_name(bundle, rows, self.subject.symbol(context, first_vocabulary)?)
            }
            Table::Ranges(rows) => {
                let number = self.subject.number(context)?;
                for row in rows {
                    ruled_out |=
                        bits_if(((row.low <= number) & (number <= row.high)) == row.is_negated, row.norms);
                }
            }
            Table::Texts(rows, otherwise) => {
                let text = self.subject.exact_text(context)?;
                let row = if rows.len() <= FEW_TEXTS {
                    rows.iter().find(|row| is_same(&*row.0, text))
                } else {
                    rows.binary_search_by(|row| (*row.0).cmp(text)).ok().and_then(|index| rows.get(index))
                };
                ruled_out = row.map_or(*otherwise, |row| row.1);
            }
            Table::Globs(rows) => {
                let (text, text_type) = self.subject.path(context)?;
                for row in rows.iter().filter(|row| row.norms & possible != 0) {
                    let fits = bundle.fits_glob(bundle.canonical_glob(text_type, row.glob), text)?;
                    ruled_out |= bits_if(fits == row.is_negated, row.norms);
                }
            }
            Table::Empty => return None,
        }
        Some(ruled_out)
    }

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

#[inline(always)]
fn ruled_out_by_name(bundle: &Bundle, rows: &[NameRow], symbol: Symbol) -> Bits {
    let mut ruled_out: Bits = 0;
    for row in rows {
        ruled_out |=
            bits_if(bundle.is_under(symbol, row.name, row.vocabulary.into()) == row.is_negated, row.norms);
    }
    ruled_out
}

/// A column that is being built: each atom, with one of its shortcuts.
type Draft = Vec<(AtomRow, Shortcut)>;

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
        let mut drafts: BTreeMap<(Kind, Subject), Draft> = BTreeMap::new();
        let mut uncommon: Vec<AtomRow> = Vec::new();
        for ((atom, vocabulary), norms) in users {
            let shortcuts = bundle.shortcuts(atom);
            if shortcuts.is_empty() {
                uncommon.push(AtomRow { atom, vocabulary, norms });
            }
            for shortcut in shortcuts {
                let draft = drafts.entry((shortcut.test.kind(), shortcut.subject.clone())).or_default();
                draft.push((AtomRow { atom, vocabulary, norms }, shortcut));
            }
        }
        let mut columns: Vec<Column> = Vec::with_capacity(drafts.len() + usize::from(!uncommon.is_empty()));
        for ((kind, subject), draft) in drafts {
            columns.push(Column::new(
                subject,
                Table::new(kind, &draft),
                draft.into_iter().map(|(row, _)| row).collect(),
            ));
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

impl Table {
    fn new(kind: Kind, draft: &Draft) -> Table {
        let (mut names, mut ranges, mut globs): (Vec<NameRow>, Vec<RangeRow>, Vec<GlobRow>) =
            Default::default();
        for (AtomRow { vocabulary, norms, .. }, Shortcut { test, is_negated, .. }) in draft {
            let (vocabulary, norms, is_negated) = (*vocabulary as u8, *norms, *is_negated);
            match *test {
                Test::Name(name) => {
                    // An allowance and a prohibition have different atoms, which are alike on an ordinary value.
                    let key = (name, vocabulary, is_negated);
                    match names.iter_mut().find(|row| (row.name, row.vocabulary, row.is_negated) == key) {
                        Some(row) => row.norms |= norms,
                        None => names.push(NameRow { name, vocabulary, is_negated, norms }),
                    }
                }
                Test::Range(low, high) => ranges.push(RangeRow { low, high, is_negated, norms }),
                Test::Glob(glob) => {
                    match globs.iter_mut().find(|row| (row.glob, row.is_negated) == (glob, is_negated)) {
                        Some(row) => row.norms |= norms,
                        None => globs.push(GlobRow { glob, is_negated, norms }),
                    }
                }
                Test::Texts(_) => {}
            }
        }
        match kind {
            Kind::Name => Table::Names(names.into()),
            Kind::Range => Table::Ranges(ranges.into()),
            Kind::Glob => Table::Globs(globs.into()),
            Kind::Texts => Table::of_texts(draft),
        }
    }

    fn of_texts(draft: &Draft) -> Table {
        let lists = || {
            draft.iter().filter_map(|(row, shortcut)| match &shortcut.test {
                Test::Texts(texts) => Some((texts, shortcut.is_negated, row.norms)),
                _ => None,
            })
        };
        let ruled_out = |text: Option<&str>| {
            lists().fold(0, |ruled_out, (texts, is_negated, norms)| {
                ruled_out | bits_if(texts.iter().any(|listed| Some(&**listed) == text) == is_negated, norms)
            })
        };
        let mut texts: Vec<&str> = lists().flat_map(|(texts, ..)| texts).map(|text| &**text).collect();
        texts.sort_unstable();
        texts.dedup();
        Table::Texts(
            texts.into_iter().map(|text| (text.into(), ruled_out(Some(text)))).collect(),
            ruled_out(None),
        )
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
                let mut parts = self.catalog.conditions.get(index.index()).into_iter().flat_map(Expr::walk);
                parts.any(|part| matches!(part, Expr::Call(Operator::Under, _)))
            }
            _ => matches!(atom.pattern(), Some(Pattern::Name(_) | Pattern::List(_))),
        }
    }
}
