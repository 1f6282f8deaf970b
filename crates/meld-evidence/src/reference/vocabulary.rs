//! The hierarchy, parameters, required context and times.

use std::collections::{BTreeMap, HashMap, HashSet};

/// A transitive relation without cycles.
#[derive(Clone, Default)]
pub(super) struct Order {
    parents: HashMap<String, Vec<String>>,
    /// For each name that has a parent, all names strictly above it.
    above: HashMap<String, HashSet<String>>,
}

impl Order {
    pub(super) fn add(&mut self, lower: &str, upper: &str) {
        if lower != upper {
            self.parents.entry(lower.into()).or_default().push(upper.into());
        }
    }

    fn close(&mut self) {
        for (name, parents) in &self.parents {
            let (mut above, mut pending) = (HashSet::new(), parents.clone());
            while let Some(upper) = pending.pop() {
                if above.insert(upper.clone()) {
                    pending.extend(self.parents.get(&upper).into_iter().flatten().cloned());
                }
            }
            self.above.insert(name.clone(), above);
        }
    }

    pub(super) fn below(&self, name: &str) -> impl Iterator<Item = &str> {
        self.above.iter().filter(move |(_, above)| above.contains(name)).map(|(lower, _)| lower.as_str())
    }

    /// The names that have others below them, some more than once.
    pub(super) fn uppers(&self) -> impl Iterator<Item = &str> {
        self.parents.values().flatten().map(String::as_str)
    }

    pub(super) fn holds(&self, lower: &str, upper: &str) -> bool {
        self.above.get(lower).is_some_and(|above| above.contains(upper))
    }
}

#[derive(Clone)]
pub(super) struct Parameter {
    pub(super) name: String,
    pub(super) type_name: String,
}

#[derive(Clone, Default)]
pub(super) struct Vocabulary {
    pub(super) strictly_under: Order,
    pub(super) before: Order,
    pub(super) own_parameters: BTreeMap<String, Vec<Parameter>>,
    /// Actions, and a key that each needs.
    pub(super) required_context: Vec<(String, String)>,
    depths: HashMap<String, usize>,
}

impl Vocabulary {
    pub(super) fn under(&self, lower: &str, upper: &str) -> bool {
        lower == upper || self.strictly_under.holds(lower, upper)
    }

    /// Works out what follows from the edges so far.
    pub(super) fn complete(&mut self) {
        self.strictly_under.close();
        self.before.close();
        // A name has more ancestors than any of its parents has, so this order measures those first.
        let mut names: Vec<_> = self.strictly_under.parents.iter().collect();
        names.sort_by_key(|(name, _)| self.strictly_under.above[*name].len());
        for (name, parents) in names {
            let deepest = parents.iter().map(|parent| self.depth(parent)).max().unwrap_or(0);
            self.depths.insert(name.clone(), deepest + 1);
        }
    }

    pub(super) fn depth(&self, name: &str) -> usize {
        self.depths.get(name).copied().unwrap_or(1)
    }

    pub(super) fn parameters(&self, action: &str) -> &[Parameter] {
        let inherited = self.own_parameters.iter().filter(|(owner, _)| self.under(action, owner));
        inherited.map(|(_, list)| list.as_slice()).max_by_key(|list| list.len()).unwrap_or_default()
    }

    pub(super) fn declares(&self, action: &str) -> bool {
        !self.parameters(action).is_empty()
            || self.strictly_under.holds(action, "ActionType")
            || self.strictly_under.holds(action, "MissionActionType")
    }
}
