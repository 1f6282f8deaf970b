//! The hierarchy of all sides and layers at once.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use ddic_engine::write::MAX_LAYERS;
use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use meld_compile::program::{Part, Table};

use crate::Rules;

/// A bit for each side and layer: the vocabularies in which something holds.
pub(crate) type Views = u32;
/// Names, the nearest first, and the views in which each is reached.
pub(crate) type Reach = IndexMap<u32, Views, RandomState>;

/// Remembered answers are dropped when they hold so many names, as a long chain would need its length squared.
const MOST_REMEMBERED: usize = 4_000_000;

pub(crate) struct Names<'a> {
    texts: Table<&'a str>,
    /// Sorted, and each parent once.
    parents: Vec<Vec<(u32, Views)>>,
    children: Vec<Vec<(u32, Views)>>,
    /// Without twins: names that no rule mentions, and that have the same parents as an earlier such name.
    distinct_children: Vec<Vec<(u32, Views)>>,
    below: RefCell<HashMap<(u32, bool), Rc<Reach>>>,
    remembered: Cell<usize>,
    values: RefCell<HashMap<(u32, bool), Rc<Values>>>,
}

/// The names strictly under a type.
#[derive(Default)]
pub(super) struct Values {
    all: Reach,
    pub(super) by_views: IndexMap<Views, Vec<u32>, RandomState>,
}

impl Values {
    /// The views in which the type has values, and `name` is not one of them.
    pub(super) fn strange_to(&self, name: Option<u32>) -> Views {
        let filled = self.by_views.keys().fold(0, |all, views| all | views);
        filled & !name.and_then(|name| self.all.get(&name)).unwrap_or(&0)
    }
}

impl<'a> Names<'a> {
    pub(super) fn new(sides: &[&Rules<'a>]) -> Names<'a> {
        let texts: Table<&str> =
            sides.iter().flat_map(|side| &side.program.names).map(AsRef::as_ref).collect();
        let mut parents = vec![Vec::<(u32, Views)>::new(); texts.len()];
        let mut is_mentioned = vec![false; texts.len()];
        for (side, Rules { program, .. }) in sides.iter().enumerate() {
            let joint: Vec<usize> =
                program.names.iter().filter_map(|name| texts.get_index_of(&**name)).collect();
            for edge in &program.edges {
                let views = Views::from(u16::MAX << edge.layer) << (side * MAX_LAYERS);
                parents[joint[edge.child as usize]].push((joint[edge.parent as usize] as u32, views));
            }
            let parts = [Part::Role, Part::Action, Part::Value, Part::Type, Part::Signed, Part::Parent];
            joint
                .iter()
                .zip(&program.usages)
                .for_each(|(&name, usage)| is_mentioned[name] |= usage.plays(&parts));
        }
        for list in &mut parents {
            list.sort_unstable();
            list.dedup_by(|later, kept| (later.0 == kept.0).then(|| kept.1 |= later.1).is_some());
        }
        let mut children = vec![Vec::new(); texts.len()];
        let (mut distinct_children, mut seen) = (children.clone(), HashSet::default());
        for (child, list) in parents.iter().enumerate() {
            let is_distinct = is_mentioned[child] || seen.insert(list.as_slice());
            for &(parent, views) in list {
                children[parent as usize].push((child as u32, views));
                distinct_children[parent as usize].extend(is_distinct.then_some((child as u32, views)));
            }
        }
        let (below, remembered, values) = Default::default();
        Names { texts, parents, children, distinct_children, below, remembered, values }
    }

    pub(crate) fn count(&self) -> u32 {
        self.texts.len() as u32
    }

    pub(crate) fn text(&self, name: u32) -> &'a str {
        self.texts[name as usize]
    }

    pub(crate) fn find(&self, text: &str) -> Option<u32> {
        self.texts.get_index_of(text).map(|name| name as u32)
    }

    pub(crate) fn parents(&self, name: u32) -> &[(u32, Views)] {
        &self.parents[name as usize]
    }

    pub(crate) fn children(&self, name: u32) -> &[(u32, Views)] {
        &self.children[name as usize]
    }

    /// `name` and the names under it. Twins matter only where their texts are looked at.
    pub(crate) fn below(&self, name: u32, with_twins: bool) -> Rc<Reach> {
        let mut known = self.below.borrow_mut();
        if self.remembered.get() > MOST_REMEMBERED {
            known.clear();
            self.remembered.set(0);
        }
        let find = || {
            let found = reach(if with_twins { &self.children } else { &self.distinct_children }, [name]);
            self.remembered.set(self.remembered.get() + found.len());
            Rc::new(found)
        };
        known.entry((name, with_twins)).or_insert_with(find).clone()
    }

    pub(super) fn values(&self, kind: u32, with_twins: bool) -> Rc<Values> {
        let find = || {
            let mut values = Values { all: Reach::clone(&self.below(kind, with_twins)), ..Values::default() };
            values.all.shift_remove(&kind);
            values
                .all
                .iter()
                .for_each(|(&name, &views)| values.by_views.entry(views).or_default().push(name));
            Rc::new(values)
        };
        self.values.borrow_mut().entry((kind, with_twins)).or_insert_with(find).clone()
    }

    pub(crate) fn all_below(&self, names: impl IntoIterator<Item = u32>) -> Reach {
        reach(&self.children, names)
    }

    pub(crate) fn all_above(&self, names: impl IntoIterator<Item = u32>) -> Reach {
        reach(&self.parents, names)
    }
}

/// Whether `views` are not the same for the old side as for the new.
pub(crate) fn differ(views: Views) -> bool {
    views as u16 != (views >> MAX_LAYERS) as u16
}

/// Two sides together may form a cycle. It ends all the same, since views are only ever added.
fn reach(links: &[Vec<(u32, Views)>], starts: impl IntoIterator<Item = u32>) -> Reach {
    let mut reached: Reach = starts.into_iter().map(|name| (name, Views::MAX)).collect();
    let mut queue: VecDeque<u32> = reached.keys().copied().collect();
    while let Some(name) = queue.pop_front() {
        let views = reached[&name];
        for &(next, link) in links[name as usize].iter().filter(|&&(_, link)| views & link != 0) {
            let known = reached.entry(next).or_default();
            if views & link & !*known != 0 {
                *known |= views & link;
                queue.push_back(next);
            }
        }
    }
    reached
}
