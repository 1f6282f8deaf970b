//! Turning a draft into the sections of a bundle.

use std::collections::HashMap;

use super::index::Index;
use super::{Draft, Norm};
use crate::format::catalog::Layout;

use crate::format::hashing::{hash_edge, hash_name, place, print_of};
use crate::format::records::{
    Conjunct, Details, Edge, List, ListItem, NONE, NameRecord, NameSlot, NormRecord, Override, Parent,
    Pattern, Record,
};
use crate::format::{SECTION_COUNT, Section, frame};

#[derive(Default)]
struct Sections([Vec<u8>; SECTION_COUNT]);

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
    layout: Layout,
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
    let layout = Layout { kind_count: kinds.len() as u32, ..Layout::default() };
    let mut writer = Writer { draft, sections: Sections::default(), numbers, layout };
    let index = Index::build(draft, &writer.numbers);
    writer.names(&index.entries(draft.names.len()))?;
    let order = writer.index(index)?;
    writer.norms(&order);
    let features = draft.catalog.write_section(&writer.layout, writer.sections.bytes(Section::Catalog));
    Some((frame(&writer.sections.0, features)?, order))
}

impl Writer<'_> {
    fn names(&mut self, entries: &[u32]) -> Option<()> {
        let Draft { names, hierarchy, .. } = self.draft;
        let mut records = vec![NameRecord::default(); names.len()];
        for ((text, &profile), &name) in names.iter().zip(&hierarchy.profile_of).zip(&self.numbers) {
            let (text_start, text_length) = self.sections.text(text);
            records[name as usize] = NameRecord { text_start, text_length, profile };
            self.layout.longest_name = self.layout.longest_name.max(text_length);
        }
        self.sections.extend(records);

        let hash = |text: &[u8], seed: u32| hash_name(text, print_of(text), seed);
        let placement = place(names.len(), |name, seed| hash(names[name].as_bytes(), seed))?;
        self.sections.extend(placement.keys.iter().map(|&key| {
            let Some(text) = names.get(key as usize) else {
                return NameSlot { length: NONE, name: NONE, ..NameSlot::default() };
            };
            let [print_0, print_1, print_2, print_3] = print_of(text.as_bytes());
            let (name, profile) = (self.numbers[key as usize], hierarchy.profile_of[key as usize]);
            let (length, entry) = (text.len() as u32, entries[name as usize]);
            NameSlot { print_0, print_1, print_2, print_3, length, name, profile, entry }
        }));
        self.layout.name_seed = placement.seed;
        *self.sections.bytes(Section::NamePilots) = placement.pilots;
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

    fn index(&mut self, Index { roots, order, nodes, node_kinds, edges }: Index) -> Option<Vec<u32>> {
        let placement = place(edges.len(), |edge, seed| hash_edge(edges[edge].node, edges[edge].key, seed))?;
        let empty = Edge { node: NONE, ..Edge::default() };
        self.sections
            .extend(placement.keys.iter().map(|&edge| edges.get(edge as usize).copied().unwrap_or(empty)));
        self.sections.extend(nodes);
        self.sections.extend(node_kinds);
        *self.sections.bytes(Section::EdgePilots) = placement.pilots;
        self.layout.edge_seed = placement.seed;
        self.layout.roots = roots;
        Some(order)
    }

    fn norms(&mut self, order: &[u32]) {
        let draft = self.draft;
        // List 0 is the empty one, so each of the draft's lists is stored one place later.
        self.list(&[]);
        for items in draft.lists {
            self.list(items);
        }
        let details = self.details();
        let mut rests: HashMap<&[Pattern], u32> = HashMap::new();
        self.sections.bytes(Section::Norms).reserve(order.len() * NormRecord::BYTES);
        for &index in order {
            let Norm { modality, is_axiom, code, agent, action, ref arguments, place, .. } =
                *draft.record(index);
            let (&first, rest) = arguments.split_first().unwrap_or((&Pattern::Any, &[]));
            let rest =
                if rest.is_empty() { 0 } else { *rests.entry(rest).or_insert_with(|| self.list(rest)) };
            let [agent, action, first] = [agent, action, first].map(|pattern| self.word(pattern));
            let (traits, details) = (NormRecord::traits(modality, is_axiom, code), details[index as usize]);
            self.sections.extend([NormRecord { agent, action, first, rest, traits, details, place }]);
        }
    }

    fn word(&self, pattern: Pattern) -> u32 {
        match pattern {
            Pattern::Name(name) => Pattern::Name(self.numbers[name as usize]),
            Pattern::List(list) => Pattern::List(list + 1),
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
        let norms = self.draft.norms.iter().chain(self.draft.checks);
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
            let (conjuncts_start, conjuncts_length) =
                sections.extend(sorted(details.conjuncts.clone()).map(|test| Conjunct { test }));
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
