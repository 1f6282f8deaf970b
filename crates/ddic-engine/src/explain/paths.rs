//! The way through the hierarchy from a request's names to a norm's.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};

use super::Explanation;
use crate::decide::{Given, SITUATION_KEY, Scene};
use crate::format::records::{Parent, Pattern};
use crate::{Norm, Request};

impl<'a> Explanation<'a> {
    /// For each name of `norm` that the request reaches only through the hierarchy, a shortest
    /// path up to it, such as `ada`, `night-nurse`, `nurse`.
    pub(super) fn paths(&self, norm: &Norm<'a>, request: &Request<'_>) -> Vec<Vec<&'a str>> {
        let Some(mut scene) = Scene::of_request(self.bundle, request) else { return Vec::new() };
        scene.adopt(self.vocabulary);
        let agent = Pattern::from_word(norm.record.agent);
        let mut holders = std::iter::once(scene.agent).chain(scene.roles.iter().copied());
        let holder = holders.find(|&term| matches!(agent, Pattern::Name(role) if scene.is_under(term, role)));

        let mut pairs = VecDeque::from([
            (agent, Given::Text(holder.unwrap_or(scene.agent))),
            (Pattern::from_word(norm.record.action), Given::Text(scene.action)),
        ]);
        pairs.extend(
            self.bundle.argument_patterns(&norm.record).zip((0..).map(|position| scene.argument(position))),
        );
        pairs.push_back((Pattern::from_word(norm.details().situation), scene.context(SITUATION_KEY)));
        let mut paths = Vec::new();
        while let Some(pair) = pairs.pop_front() {
            match pair {
                (Pattern::Name(ancestor), Given::Text(term) | Given::Stranger(term))
                    if term.name != ancestor =>
                {
                    paths.extend(self.path(term.name, ancestor));
                }
                (Pattern::List(list), given @ Given::Other(_)) => {
                    pairs.extend(
                        self.bundle.items(list).zip((0..).map(|position| scene.item(given, position))),
                    );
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
