//! Reading format 1, by turning what differs into the form that format 2 stores.
//!
//! Its index is not read at all, so a bundle decides by the norms that it shows.

use super::Image;
use super::Section;
use super::catalog::{Catalog, CheckEntry};
use super::codec::{Codec, MALFORMED, Reader};
use super::records::{NormRecord, Record};
use crate::BundleError;
use crate::expr::{Expr, Operator};

/// Its sections in their stored order. Those of its index have no counterpart.
pub(super) const SECTIONS: &[Option<Section>] = &[
    Some(Section::Catalog),
    Some(Section::Text),
    None,
    None,
    Some(Section::Names),
    Some(Section::Parents),
    Some(Section::Profiles),
    Some(Section::Blocks),
    Some(Section::Lists),
    Some(Section::ListItems),
    Some(Section::Details),
    Some(Section::Overrides),
    Some(Section::Conjuncts),
    None,
    None,
    None,
    None,
    Some(Section::Norms),
    Some(Section::Signature),
];

const COMPARISONS: [Operator; 6] = [
    Operator::Equal,
    Operator::Unequal,
    Operator::Less,
    Operator::AtMost,
    Operator::Greater,
    Operator::AtLeast,
];

pub(super) fn read_catalog(reader: &mut Reader<'_>) -> Result<Catalog, BundleError> {
    let kind_count: u32 = reader.read()?;
    // The longest name, two seeds and the roots, which all belong to the index.
    let _: ((u32, u32), (u32, Vec<u32>)) = reader.read()?;
    Ok(Catalog {
        definitions: Vec::new(),
        queries: Vec::new(),
        reasons: Vec::new(),
        kind_count,
        layers: reader.read()?,
        files: reader.read()?,
        codes: reader.read()?,
        signatures: reader.read()?,
        numbers: reader.read()?,
        matchers: reader.read()?,
        containments: reader.read()?,
        constants: reader.read()?,
        conditions: reader.series(read_test)?,
        times: reader.read()?,
        constraints: reader.read()?,
        checks: reader.series(read_check)?,
        settings: reader.read()?,
        canonical_globs: Vec::new(),
    })
}

fn read_check(reader: &mut Reader<'_>) -> Result<CheckEntry, BundleError> {
    let (kind, key) = reader.read()?;
    let cost = match u32::read(reader)? {
        0 => None,
        1 => Some(read_value(reader)?),
        _ => return Err(MALFORMED),
    };
    Ok(CheckEntry { limit_key: None, kind, key, cost })
}

fn read_test(reader: &mut Reader<'_>) -> Result<Expr, BundleError> {
    let (operator, operands) = match u32::read(reader)? {
        0 => (Operator::And, reader.series(read_test)?),
        1 => (Operator::Or, reader.series(read_test)?),
        2 => (Operator::Not, vec![reader.nested(read_test)?]),
        3 => {
            let comparison = *COMPARISONS.get(u32::read(reader)? as usize).ok_or(MALFORMED)?;
            (comparison, vec![read_value(reader)?, read_value(reader)?])
        }
        4 => (Operator::In, vec![read_value(reader)?, read_value(reader)?]),
        5 => (Operator::Under, vec![read_value(reader)?, Expr::Name(reader.read()?)]),
        6 => (Operator::Present, vec![read_value(reader)?]),
        7 => (Operator::Matches, vec![read_value(reader)?, Expr::Matcher(reader.read()?)]),
        8 => (Operator::Mentions, vec![read_value(reader)?, read_value(reader)?]),
        _ => return Err(MALFORMED),
    };
    Ok(Expr::Call(operator, operands))
}

fn read_value(reader: &mut Reader<'_>) -> Result<Expr, BundleError> {
    Ok(match u32::read(reader)? {
        0 => Expr::Constant(reader.read()?),
        1 => Expr::Agent,
        2 => Expr::Position(reader.read()?, reader.read()?),
        3 => Expr::Argument(reader.read()?),
        4 => Expr::Context(reader.read()?),
        5 => Expr::Call(Operator::Field, vec![reader.nested(read_value)?, Expr::Keys(reader.read()?)]),
        6 => Expr::Call(Operator::Count, vec![reader.nested(read_value)?]),
        7 => Expr::Call(Operator::List, reader.series(read_value)?),
        _ => return Err(MALFORMED),
    })
}

/// Sorts the norms by action, and likewise the checks that follow them.
pub(crate) fn sort_norms(image: &mut Image, check_count: usize) {
    let mut records: Vec<NormRecord> = image.all().collect();
    let norm_count = records.len().saturating_sub(check_count);
    let (norms, checks) = records.split_at_mut(norm_count);
    norms.sort_by_key(NormRecord::sort_key);
    checks.sort_by_key(NormRecord::sort_key);
    let mut bytes: Vec<u8> = Vec::new();
    records.iter().for_each(|record| record.write(&mut bytes));
    image.replace(Section::Norms, &bytes);
}
