//! An index for the engines that have none, and would otherwise try every rule on every request.

use std::collections::HashMap;

use meld_benches::Query;

/// One part of a rule base for each action and resource.
pub(crate) struct Slices<T>(HashMap<String, HashMap<String, T>>);

impl<T> Slices<T> {
    pub(crate) fn new() -> Slices<T> {
        Slices(HashMap::new())
    }

    /// The slices for `action`, by resource.
    pub(crate) fn of_action(&mut self, action: &str) -> &mut HashMap<String, T> {
        self.0.entry(action.to_owned()).or_default()
    }

    /// The only slice whose rules can apply to `query`.
    pub(crate) fn find(&self, query: &Query) -> Option<&T> {
        self.0.get(&query.action)?.get(&query.argument)
    }
}
