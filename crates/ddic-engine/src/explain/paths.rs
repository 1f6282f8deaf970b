//! The way through the hierarchy from a request's names to a norm's.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};

use super::Explanation;
use crate::decide::{EvalContext, Given, SITUATION_KEY};
use crate::format::records::{Parent, Pattern};
use crate::{Norm, Request, Value};

impl<'a> Explanation<'a> {
    /// For each name of `norm` that the request reaches only through the hierarchy, a shortest
    /// path up to it, such as `ada`, `night-nurse`, `nurse`.
    pub(super) fn paths(&self, norm: &Norm<'a>, request: &Request<'_>) -> Vec<Vec<&'a str>> {
        let view = request.view();
        let Some(mut context) = EvalContext::new(self.bundle, &view) else { return Vec::new() };
        context.set_vocabulary(self.vocabulary);
        let mut paths = Vec::new();
        let mut add = |name: u32, pattern: Pattern| match pattern {
            Pattern::Name(ancestor) if name != ancestor => paths.extend(self.path(name, ancestor)),
            _ => {}
        };
        let agent = Pattern::from_word(norm.record.agent);
        let is_holder = |&symbol: &_| matches!(agent, Pattern::Name(role) if context.is_under(symbol, role));
        add(context.agent_and_roles().find(is_holder).unwrap_or(context.agent).name, agent);
        add(context.action.name, Pattern::from_word(norm.record.action));

        let arguments = (0..).map(|position| context.argument(position));
        let mut pairs: VecDeque<(Pattern, Given<'_>)> =
            self.bundle.argument_patterns(&norm.record).zip(arguments).collect();
        pairs.push_back((Pattern::from_word(norm.details().situation), context.context(SITUATION_KEY)));
        while let Some(pair) = pairs.pop_front() {
            match pair {
                (pattern, Ok(Value::Text(text))) => add(self.bundle.symbol(text).name, pattern),
                (Pattern::List(list), Ok(Value::List(items))) => {
                    pairs.extend(self.bundle.items(list).zip(items.iter().map(Ok)))
                }
                _ => {}
            }
        }
        paths
    }

    fn path(&self, from: u32, to: u32) -> Option<Vec<&'a str>> {
        let image = &self.bundle.image;
        let edge_count = image.count::<Parent>();
        let mut reached_from: HashMap<u32, Option<u32>> = HashMap::from([(from, None)]);
        let mut queue = VecDeque::from([from]);
        while !reached_from.contains_key(&to) {
            let child = queue.pop_front()?;
            let first = image.search(0, edge_count, |edge: Parent| edge.child < child);
            let edges = image.run::<Parent>(first, edge_count - first).take_while(|edge| edge.child == child);
            for edge in edges.filter(|edge| edge.vocabulary <= self.vocabulary) {
                if let Entry::Vacant(unreached) = reached_from.entry(edge.parent) {
                    unreached.insert(Some(child));
                    queue.push_back(edge.parent);
                }
            }
        }
        let downward = std::iter::successors(Some(to), |name| *reached_from.get(name)?);
        let mut path: Vec<&str> = downward.map(|name| self.bundle.text_of(name)).collect();
        path.reverse();
        Some(path)
    }
}
