//! The names that a rule base offers an author, sorted into roles, actions and values.

use std::collections::{BTreeSet, HashMap, HashSet};

use meld_compile::program::{ACTION_TYPES, Part, Program, Table};

/// What a name is used for. One name may be of several kinds, or of none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An agent or a role.
    Role,
    /// An action.
    Action,
    /// An argument or a situation.
    Value,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Kind; 3] = [Kind::Role, Kind::Action, Kind::Value];

    fn bit(self) -> u8 {
        1 << self as u8
    }

    fn parts(self) -> &'static [Part] {
        match self {
            Kind::Role => &[Part::Role],
            Kind::Action => &[Part::Action, Part::Signed],
            Kind::Value => &[Part::Value, Part::Type],
        }
    }
}

/// One parameter of an action.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// The name of its type.
    pub kind: String,
}

/// The names of all layers, and how they are related.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    names: Table<String>,
    parents: Vec<Vec<u32>>,
    children: Vec<Vec<u32>>,
    /// For each name, a bit for each [`Kind`].
    kinds: Vec<u8>,
    parameters: HashMap<u32, Vec<Parameter>>,
    /// The codes of conduct.
    pub codes: BTreeSet<String>,
}

impl Vocabulary {
    /// Reads the vocabulary off a program, which may have errors, cycles included.
    pub fn new(program: &Program<'_>) -> Vocabulary {
        let count = program.names.len();
        let (mut parents, mut children) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for edge in &program.edges {
            parents[edge.child as usize].push(edge.parent);
            children[edge.parent as usize].push(edge.child);
        }
        let parameter = |declared: &meld_compile::program::Parameter| Parameter {
            name: declared.name.clone(),
            kind: program.text(declared.kind).to_owned(),
        };
        let lists = program.parameters.iter();
        let mut vocabulary = Vocabulary {
            names: program.names.iter().map(ToString::to_string).collect(),
            parents,
            children,
            kinds: vec![0; count],
            parameters: lists.map(|(&action, list)| (action, list.iter().map(parameter).collect())).collect(),
            codes: program
                .codes
                .iter()
                .map(|code| code.name.clone())
                .filter(|name| !name.is_empty())
                .collect(),
        };
        vocabulary.sort_into_kinds(program);
        vocabulary
    }

    /// MELD declares no kinds, so a name takes that of its use, and hands it on to its relatives. The
    /// way up stops at a name such as `Thing`, which has several kinds under it.
    fn sort_into_kinds(&mut self, program: &Program<'_>) {
        let mut kinds_below = vec![0u8; self.names.len()];
        let used = Kind::ALL.map(|kind| {
            let is_used = |&name: &u32| {
                program.usages[name as usize].plays(kind.parts())
                    || kind == Kind::Action && ACTION_TYPES.contains(&program.text(name))
            };
            let used: Vec<u32> = (0..self.names.len() as u32).filter(is_used).collect();
            for name in reach(&self.parents, used.iter().copied()) {
                kinds_below[name as usize] |= kind.bit();
            }
            (kind, used)
        });
        for (kind, used) in used {
            let above = (0..).zip(&kinds_below).filter(|&(_, &below)| below == kind.bit());
            for name in reach(&self.children, used.into_iter().chain(above.map(|(name, _)| name))) {
                self.kinds[name as usize] |= kind.bit();
            }
        }
    }

    /// Whether the hierarchy or a norm has this name.
    pub fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// The kinds that a name is known to be of.
    pub fn kinds(&self, name: &str) -> Vec<Kind> {
        let bits = self.number(name).map_or(0, |name| self.kinds[name as usize]);
        Kind::ALL.into_iter().filter(|kind| bits & kind.bit() != 0).collect()
    }

    /// The names of a kind, with those that nothing gives a kind yet, in alphabetical order.
    pub fn choices(&self, kind: Kind) -> BTreeSet<&str> {
        let fits = |&(name, &bits): &(&String, &u8)| {
            bits & kind.bit() != 0 || bits == 0 && !self.codes.contains(name)
        };
        self.names.iter().zip(&self.kinds).filter(fits).map(|(name, _)| name.as_str()).collect()
    }

    /// The names strictly above `name`, the nearest first.
    pub fn ancestors(&self, name: &str) -> Vec<&str> {
        self.relatives(&self.parents, name)
    }

    /// The names strictly under `name`, the nearest first.
    pub fn descendants(&self, name: &str) -> Vec<&str> {
        self.relatives(&self.children, name)
    }

    /// 1 for a name with no parent, and otherwise 1 more than its deepest parent. Under a cycle there is none.
    pub fn depth(&self, name: &str) -> Option<usize> {
        let Some(name) = self.number(name) else { return Some(1) };
        let mut waiting: HashMap<u32, usize> = HashMap::new();
        for ancestor in reach(&self.parents, [name]) {
            self.parents[ancestor as usize]
                .iter()
                .for_each(|&parent| *waiting.entry(parent).or_default() += 1);
        }
        // A name joins the next level once all the names under it have had theirs.
        let (mut level, mut depth) = (if waiting.contains_key(&name) { vec![] } else { vec![name] }, 0);
        while !level.is_empty() {
            depth += 1;
            let parents = level.iter().flat_map(|&name| &self.parents[name as usize]).copied();
            let is_ready =
                |parent: &u32| *waiting.entry(*parent).and_modify(|count| *count -= 1).or_default() == 0;
            level = parents.filter(is_ready).collect();
        }
        waiting.values().all(|&count| count == 0).then_some(depth)
    }

    /// An action's parameters, its own or inherited.
    pub fn parameters(&self, action: &str) -> &[Parameter] {
        let lineage = reach(&self.parents, self.number(action));
        let lists = lineage.iter().filter_map(|name| self.parameters.get(name));
        lists.max_by_key(|list| list.len()).map_or(&[], Vec::as_slice)
    }

    /// The actions that declare parameters of their own, in the order of first use.
    pub fn signatures(&self) -> impl Iterator<Item = (&str, &[Parameter])> {
        let own = |(number, name): (u32, _)| Some((String::as_str(name), &self.parameters.get(&number)?[..]));
        (0..).zip(&self.names).filter_map(own)
    }

    fn number(&self, name: &str) -> Option<u32> {
        self.names.get_index_of(name).map(|number| number as u32)
    }

    fn relatives(&self, links: &[Vec<u32>], name: &str) -> Vec<&str> {
        let reached = reach(links, self.number(name));
        reached.into_iter().skip(1).map(|name| self.names[name as usize].as_str()).collect()
    }
}

/// The `starts` and all that `links` lead to from them, breadth first.
fn reach(links: &[Vec<u32>], starts: impl IntoIterator<Item = u32>) -> Vec<u32> {
    let mut seen: HashSet<u32> = HashSet::new();
    let mut order: Vec<u32> = starts.into_iter().filter(|&start| seen.insert(start)).collect();
    let mut next = 0;
    while let Some(&name) = order.get(next) {
        order.extend(links[name as usize].iter().filter(|&&linked| seen.insert(linked)));
        next += 1;
    }
    order
}
