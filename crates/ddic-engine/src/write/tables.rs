//! Turning a draft into the sections of a bundle.

use std::borrow::Cow;
use std::collections::HashMap;

use super::{Catalog, Draft, ListId, Target};
use crate::Modality;
use crate::format::records::{
    Conjunct, Details, List, ListItem, NONE, NameRecord, NormRecord, Override, Parent, Pattern, Record,
};
use crate::format::{STORED_SECTIONS, Section, accelerator, frame};

#[derive(Default)]
struct Sections([Vec<u8>; STORED_SECTIONS]);

impl Sections {
    fn bytes(&mut self, section: Section) -> &mut Vec<u8> {
        &mut self.0[section as usize]
    }

    fn count<R: Record>(&mut self) -> u32 {
        (self.bytes(R::SECTION).len() / R::BYTES) as u32
    }

    /// Appends records, and gives their start and number.
    fn extend<R: Record>(&mut self, records: impl IntoIterator<Item = R>) -> (u32, u32) {
        let start = self.count::<R>();
        let bytes = self.bytes(R::SECTION);
        records.into_iter().for_each(|record| record.write(bytes));
        (start, self.count::<R>() - start)
    }

    fn text(&mut self, text: &str) -> (u32, u32) {
        let pool = self.bytes(Section::Text);
        pool.extend_from_slice(text.as_bytes());
        ((pool.len() - text.len()) as u32, text.len() as u32)
    }
}

struct Writer<'a> {
    draft: &'a Draft<'a>,
    sections: Sections,
    /// The bundle's number for each of the draft's names. Kinds come first, so a kind's number is its bit.
    numbers: Vec<u32>,
}

/// The bundle's bytes, and the draft's norms in the order in which they are stored.
pub(super) fn write(draft: &Draft<'_>) -> Option<(Vec<u8>, Vec<u32>)> {
    let kinds = &draft.hierarchy.kinds;
    let mut numbers = vec![NONE; draft.names.len()];
    for (bit, &kind) in (0..).zip(kinds) {
        numbers[kind as usize] = bit;
    }
    for (number, next) in numbers.iter_mut().filter(|number| **number == NONE).zip(kinds.len() as u32..) {
        *number = next;
    }
    let mut writer = Writer { draft, sections: Sections::default(), numbers };
    writer.names()?;
    let order = writer.norms();
    let catalog = writer.catalog();
    let features = catalog.write_section(writer.sections.bytes(Section::Catalog));
    Some((frame(&writer.sections.0, features)?, order))
}

impl<'a> Writer<'a> {
    /// The draft's catalog, with the parts that refer to the bundle's own numbers.
    fn catalog(&self) -> Cow<'a, Catalog> {
        let mut catalog = Cow::Borrowed(self.draft.catalog);
        let targets =
            self.draft.norms.iter().map(|norm| norm.target).chain(self.draft.checks.iter().copied());
        for (index, details) in (1..).zip(targets.filter_map(|target| target.details.as_ref())) {
            if !details.reason.is_empty() {
                catalog.to_mut().reasons.push((index, details.reason.clone()));
            }
        }
        if !catalog.queries.is_empty() {
            let queries = catalog.to_mut().queries.iter_mut();
            for selector in queries.flat_map(|query| [&mut query.calls].into_iter().chain(&mut query.since)) {
                for pattern in selector.arguments.iter_mut().chain([&mut selector.action]) {
                    *pattern = Pattern::from_word(self.word(*pattern));
                }
            }
        }
        catalog
    }

    fn names(&mut self) -> Option<()> {
        let Draft { names, hierarchy, .. } = self.draft;
        let mut by_number: Vec<(&str, u32)> = vec![("", 0); names.len()];
        for ((text, &profile), &name) in names.iter().zip(&hierarchy.profile_of).zip(&self.numbers) {
            by_number[name as usize] = (text, profile);
        }
        for &(text, profile) in &by_number {
            let (text_start, text_length) = self.sections.text(text);
            self.sections.extend([NameRecord { text_start, text_length, profile }]);
        }
        *self.sections.bytes(Section::Accelerator) = accelerator::build(&by_number)?;
        self.sections.extend(hierarchy.profiles.iter().copied());
        self.sections.extend(hierarchy.blocks.iter().copied());

        let number = |name: u32| self.numbers[name as usize];
        let parent = |&(child, parent, vocabulary)| Parent {
            child: number(child),
            parent: number(parent),
            vocabulary,
        };
        let mut parents: Vec<Parent> = hierarchy.edges.iter().map(parent).collect();
        parents.sort_unstable();
        self.sections.extend(parents);
        Some(())
    }

    /// Writes the norms and checks, and gives the draft's place of each.
    fn norms(&mut self) -> Vec<u32> {
        let draft = self.draft;
        // List 0 is the empty one, so each of the draft's lists is stored one place later.
        self.list(&[]);
        for items in draft.lists {
            self.list(items);
        }
        let details = self.details();
        let mut rests: HashMap<&[Pattern], u32> = HashMap::new();
        let mut records: Vec<NormRecord> = Vec::with_capacity(details.len());
        let norms = draft
            .norms
            .iter()
            .map(|norm| (norm.target, NormRecord::traits(norm.modality, norm.is_axiom, norm.code)));
        // A check is matched as a prohibition is, and has its place in the catalog where a norm has its code.
        let checks = draft
            .checks
            .iter()
            .zip(0..)
            .map(|(&target, place)| (target, NormRecord::traits(Modality::Forbidden, false, place)));
        for ((target, traits), details) in norms.chain(checks).zip(details) {
            let Target { agent, action, ref arguments, place, .. } = *target;
            let (&first, rest) = arguments.split_first().unwrap_or((&Pattern::Any, &[]));
            let rest =
                if rest.is_empty() { 0 } else { *rests.entry(rest).or_insert_with(|| self.list(rest)) };
            let [agent, action, first] = [agent, action, first].map(|pattern| self.word(pattern));

            records.push(NormRecord { agent, action, first, rest, traits, details, place });
        }
        let mut keys: Vec<(u32, u32)> = records.iter().map(NormRecord::sort_key).zip(0..).collect();
        let (norms, checks) = keys.split_at_mut(draft.norms.len());
        norms.sort_unstable();
        checks.sort_unstable();
        self.sections.bytes(Section::Norms).reserve(records.len() * NormRecord::BYTES);
        self.sections.extend(keys.iter().map(|&(_, place)| records[place as usize]));
        keys.into_iter().map(|(_, place)| place).collect()
    }

    fn word(&self, pattern: Pattern) -> u32 {
        match pattern {
            Pattern::Name(name) => Pattern::Name(self.numbers[name as usize]),
            Pattern::List(list) => Pattern::List(ListId(list.0 + 1)),
            other => other,
        }
        .to_word()
    }

    fn list(&mut self, items: &[Pattern]) -> u32 {
        let items: Vec<ListItem> = items.iter().map(|&item| ListItem { pattern: self.word(item) }).collect();
        let (start, length) = self.sections.extend(items);
        self.sections.extend([List { start, length }]).0
    }

    /// Writes the details, and gives the index of each norm's.
    fn details(&mut self) -> Vec<u32> {
        let norms = self.draft.norms.iter().map(|norm| norm.target).chain(self.draft.checks.iter().copied());
        let mut next = 1..;
        let indexes: Vec<u32> =
            norms.clone().map(|norm| norm.details.as_ref().and_then(|_| next.next()).unwrap_or(0)).collect();
        let sorted = |mut numbers: Vec<u32>| {
            numbers.sort_unstable();
            numbers.dedup();
            numbers.into_iter()
        };
        self.sections.extend([Details { time: NONE, ..Details::default() }]);
        for details in norms.filter_map(|norm| norm.details.as_ref()) {
            let situation = self.word(details.situation.map_or(Pattern::Any, Pattern::Name));
            let sections = &mut self.sections;
            let [(source_start, source_length), (id_start, id_length), (because_start, because_length)] =
                [&details.source, &details.id, &details.because].map(|text| sections.text(text));
            let overridden = sorted(details.overrides.iter().map(|&norm| indexes[norm as usize]).collect());
            let (overrides_start, overrides_length) =
                sections.extend(overridden.map(|details| Override { details }));
            let (conjuncts_start, conjuncts_length) = sections.extend(
                sorted(details.conjuncts.iter().map(|id| id.0).collect())
                    .map(|condition| Conjunct { condition }),
            );
            sections.extend([Details {
                source_start,
                source_length,
                id_start,
                id_length,
                because_start,
                because_length,
                situation,
                time: details.time.unwrap_or(NONE),
                overrides_start,
                overrides_length,
                conjuncts_start,
                conjuncts_length,
            }]);
        }
        indexes
    }
}
