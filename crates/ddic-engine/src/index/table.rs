//! All the tests that a group makes of one value, laid out to be answered together and with few branches.

use super::group::{Bits, bits_if};
use super::shortcut::{Kind, Shortcut, Test};
use super::subject::Subject;
use crate::Bundle;
use crate::decide::EvalContext;
use crate::format::hashing::{PRINT_BYTES, print_of};
use crate::format::ids::MatcherId;
use crate::matrix::Cell;
use crate::names::Symbol;
use crate::text::is_nfc;

/// Up to here a scan beats a search.
const FEW_TEXTS: usize = 12;

pub(super) enum Table {
    /// For the agent together with its extra roles.
    Roles(Box<[NameRow]>),
    Names(Box<[NameRow]>),
    Ranges(Box<[RangeRow]>),
    /// Sorted by text, and then the norms that any other text rules out.
    Texts(Box<[TextRow]>, Bits),
    Globs(Box<[GlobRow]>),
    /// For the atoms that have no shortcut.
    Empty,
}

pub(super) struct NameRow {
    name: u32,
    vocabulary: u32,
    cell: Cell,
    norms: Bits,
}

pub(super) struct RangeRow {
    low: i64,
    high: i64,
    is_negated: bool,
    norms: Bits,
}

pub(super) struct TextRow {
    print: [u32; 4],
    text: Box<str>,
    ruled_out: Bits,
}

pub(super) struct GlobRow {
    glob: MatcherId,
    is_negated: bool,
    norms: Bits,
}

/// A shortcut, the vocabulary that it is read under, and the norms that have it.
pub(super) type Entry = (Shortcut, u32, Bits);

impl Table {
    /// The norms that a value rules out, or `None` if it is not an ordinary one.
    #[inline(always)]
    pub(super) fn look_up(
        &self,
        subject: &Subject,
        context: &EvalContext<'_>,
        vocabularies: u32,
        possible: Bits,
    ) -> Option<Bits> {
        let bundle = context.bundle;
        let mut ruled_out: Bits = 0;
        match self {
            Table::Roles(rows) => {
                // A norm names one agent, so it stays if the agent or any extra role passes that one test.
                ruled_out = ruled_out_by_name(bundle, rows, context.agent);
                for role in context.request.roles {
                    ruled_out &= ruled_out_by_name(bundle, rows, bundle.symbol(role));
                }
            }
            Table::Names(rows) => {
                ruled_out =
                    ruled_out_by_name(bundle, rows, subject.symbol(context, vocabularies.trailing_zeros())?);
            }
            Table::Ranges(rows) => {
                let number = subject.number(context)?;
                for row in rows {
                    let is_inside = (row.low <= number) & (number <= row.high);
                    ruled_out |= bits_if(is_inside == row.is_negated, row.norms);
                }
            }
            Table::Texts(rows, otherwise) => {
                ruled_out = ruled_out_by_text(rows, *otherwise, subject.plain_text(context)?)?
            }
            Table::Globs(rows) => {
                let (text, text_type) = subject.path(context)?;
                for row in rows.iter().filter(|row| row.norms & possible != 0) {
                    let fits = bundle.fits_glob(bundle.canonical_glob(text_type, row.glob), text)?;
                    ruled_out |= bits_if(fits == row.is_negated, row.norms);
                }
            }
            Table::Empty => return None,
        }
        Some(ruled_out)
    }
}

#[inline(always)]
fn ruled_out_by_name(bundle: &Bundle, rows: &[NameRow], symbol: Symbol) -> Bits {
    let mut ruled_out: Bits = 0;
    if let Some(kinds) = bundle.matrix.rows_from(symbol.profile) {
        for row in rows {
            ruled_out |= bits_if(!((symbol.name == row.name) | row.cell.is_set(kinds)), row.norms);
        }
    } else {
        for row in rows {
            ruled_out |= bits_if(!bundle.is_under(symbol, row.name, row.vocabulary), row.norms);
        }
    }
    ruled_out
}

/// `None` if the text is not in NFC, and so may be another spelling of a row's.
#[inline(always)]
fn ruled_out_by_text(rows: &[TextRow], otherwise: Bits, text: &str) -> Option<Bits> {
    if !is_nfc(text) {
        return None;
    }
    if rows.len() > FEW_TEXTS || text.len() > PRINT_BYTES {
        let found = rows.binary_search_by(|row| (*row.text).cmp(text));
        return Some(found.ok().and_then(|index| rows.get(index)).map_or(otherwise, |row| row.ruled_out));
    }
    let (print, mut ruled_out) = (print_of(text.as_bytes()), otherwise);
    for row in rows {
        ruled_out ^=
            bits_if((row.print == print) & (row.text.len() == text.len()), row.ruled_out ^ otherwise);
    }
    Some(ruled_out)
}

impl Table {
    /// `entries` are all of one kind, and about one subject.
    pub(super) fn new(bundle: &Bundle, kind: Kind, subject: &Subject, entries: &[Entry]) -> Table {
        let (mut names, mut ranges, mut globs): (Vec<NameRow>, Vec<RangeRow>, Vec<GlobRow>) =
            Default::default();
        // An allowance and a prohibition have different atoms, which are alike on an ordinary value.
        for &(Shortcut { ref test, is_negated, .. }, vocabulary, norms) in entries {
            match *test {
                Test::Name(name) => {
                    match names.iter_mut().find(|row| (row.name, row.vocabulary) == (name, vocabulary)) {
                        Some(row) => row.norms |= norms,
                        None => names.push(NameRow {
                            name,
                            vocabulary,
                            cell: bundle.matrix.cell(name, vocabulary),
                            norms,
                        }),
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
            Kind::Name if *subject == Subject::Roles => Table::Roles(names.into()),
            Kind::Name => Table::Names(names.into()),
            Kind::Range => Table::Ranges(ranges.into()),
            Kind::Glob => Table::Globs(globs.into()),
            Kind::Texts => Table::of_texts(entries),
        }
    }

    fn of_texts(entries: &[Entry]) -> Table {
        let lists = || {
            entries.iter().filter_map(|(shortcut, _, norms)| match &shortcut.test {
                Test::Texts(texts) => Some((texts, shortcut.is_negated, *norms)),
                _ => None,
            })
        };
        let ruled_out = |text: Option<&str>| {
            let mut ruled_out: Bits = 0;
            for (texts, is_negated, norms) in lists() {
                let is_listed =
                    text.is_some_and(|text| texts.binary_search_by(|listed| (**listed).cmp(text)).is_ok());
                ruled_out |= bits_if(is_listed == is_negated, norms);
            }
            ruled_out
        };
        let mut texts: Vec<&str> = lists().flat_map(|(texts, ..)| texts).map(|text| &**text).collect();
        texts.sort_unstable();
        texts.dedup();
        let row = |text: &str| TextRow {
            print: print_of(text.as_bytes()),
            text: text.into(),
            ruled_out: ruled_out(Some(text)),
        };
        Table::Texts(texts.into_iter().map(row).collect(), ruled_out(None))
    }
}
