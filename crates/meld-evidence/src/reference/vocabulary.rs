//! The hierarchy, parameters, required context and times.

use std::collections::{BTreeMap, BTreeSet};

/// A transitive relation: for each name, all names strictly above it.
#[derive(Clone, Default)]
pub(super) struct Order(BTreeMap<String, BTreeSet<String>>);

impl Order {
    pub(super) fn add(&mut self, lower: &str, upper: &str) {
        if lower == upper {
            return;
        }
        let gained: Vec<String> = self.above(upper).chain([upper]).map(String::from).collect();
        self.0.entry(lower.into()).or_default();
        for (name, above) in &mut self.0 {
            if name == lower || above.contains(lower) {
                above.extend(gained.iter().cloned());
            }
        }
    }

    fn above(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.get(name).into_iter().flatten().map(String::as_str)
    }

    pub(super) fn below(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(_, above)| above.contains(name)).map(|(lower, _)| lower.as_str())
    }

    pub(super) fn holds(&self, lower: &str, upper: &str) -> bool {
        self.0.get(lower).is_some_and(|above| above.contains(upper))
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
    depths: BTreeMap<String, usize>,
}

impl Vocabulary {
    pub(super) fn under(&self, lower: &str, upper: &str) -> bool {
        lower == upper || self.strictly_under.holds(lower, upper)
    }

    /// A name has more ancestors than any of its ancestors has, so this order measures those first.
    pub(super) fn measure_depths(&mut self) {
        let mut names: Vec<_> = self.strictly_under.0.iter().collect();
        names.sort_by_key(|(_, above)| above.len());
        for (name, above) in names {
            let deepest = above.iter().map(|upper| self.depth(upper)).max().unwrap_or(0);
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
