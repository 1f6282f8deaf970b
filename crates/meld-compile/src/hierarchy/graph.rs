//! An acyclic graph of names, times or norms, and the diagnostic for one that has a cycle.

use std::cmp::Reverse;
use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use meld_syntax::Diagnostic;
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};

use crate::problems::Problems;
use crate::program::Edge;

/// A longer cycle shows only its first edges.
const MOST_LABELS: usize = 100;

/// Edges lead from child to parent. Only algorithms that do not recurse are used, as chains can be long.
pub(crate) struct Graph<'edges> {
    graph: DiGraph<(), &'edges Edge>,
    /// Every node, parents before their children.
    pub(crate) downward: Vec<u32>,
}

impl<'edges> Graph<'edges> {
    /// Builds the graph, or reports one cycle of each tangle with this code, message and verb.
    pub(crate) fn acyclic<'text>(
        nodes: usize,
        edges: &'edges [Edge],
        (code, message, verb): (&'static str, &str, &str),
        text: impl Fn(u32) -> &'text str,
        problems: &mut Problems,
    ) -> Option<Graph<'edges>> {
        let mut graph = DiGraph::with_capacity(nodes, edges.len());
        for _ in 0..nodes {
            graph.add_node(());
        }
        graph.extend_with_edges(edges.iter().map(|edge| (edge.child, edge.parent, edge)));
        if let Ok(upward) = toposort(&graph, None) {
            return Some(Graph {
                graph,
                downward: upward.iter().rev().map(|node| node.index() as u32).collect(),
            });
        }
        for cycle in kosaraju_scc(&graph).iter().filter_map(|tangle| shortest_cycle(&graph, tangle)) {
            let closing = cycle.iter().map(|edge| edge.span).max().unwrap_or(cycle[0].span);
            let mut names: Vec<&str> = cycle.iter().take(8).map(|edge| text(edge.child)).collect();
            names.extend((cycle.len() > 8).then_some("…"));
            names.push(names[0]);
            let error = Diagnostic::error(code, closing, format!("{message}: `{}`", names.join("` → `")));
            let labelled = cycle.iter().take(MOST_LABELS).fold(error, |error, edge| {
                error.label(edge.span, format!("`{}` {verb} `{}`", text(edge.child), text(edge.parent)))
            });
            problems.report(labelled.help(match cycle.len() {
                1 => "remove this".to_owned(),
                length => format!("remove or reverse one of these {length}"),
            }));
        }
        None
    }

    /// A node's parents by the edges of the layers up to `layer`.
    pub(crate) fn parents(&self, node: u32, layer: u32) -> impl Iterator<Item = u32> {
        let edges = self.graph.edges_directed(node.into(), Outgoing).map(|edge| *edge.weight());
        edges.filter(move |edge| edge.layer <= layer).map(|edge| edge.parent)
    }

    pub(crate) fn children(&self, node: u32, layer: u32) -> impl Iterator<Item = u32> {
        let edges = self.graph.edges_directed(node.into(), Incoming).map(|edge| *edge.weight());
        edges.filter(move |edge| edge.layer <= layer).map(|edge| edge.child)
    }

    /// The wanted nodes, depth first along the longest chains, so that a node's ancestors lie close together.
    pub(crate) fn chain_order(&self, is_wanted: impl Fn(u32) -> bool) -> Vec<u32> {
        // For each node, the most wanted nodes on one way down from it.
        let mut heights = vec![0u32; self.downward.len()];
        for &node in self.downward.iter().rev() {
            let below = self.children(node, u32::MAX).map(|child| heights[child as usize]).max();
            heights[node as usize] = below.unwrap_or(0) + u32::from(is_wanted(node));
        }
        let mut order = Vec::new();
        let mut stack: Vec<u32> =
            self.downward.iter().rev().copied().filter(|&node| heights[node as usize] > 0).collect();
        while let Some(node) = stack.pop() {
            // A height of 0 also marks a node as visited.
            if std::mem::take(&mut heights[node as usize]) > 0 {
                order.extend(is_wanted(node).then_some(node));
                let start = stack.len();
                stack.extend(self.children(node, u32::MAX).filter(|&child| heights[child as usize] > 0));
                stack[start..].sort_unstable_by_key(|&child| (heights[child as usize], Reverse(child)));
            }
        }
        order
    }
}

/// A shortest cycle through the first node of a strongly connected component, if it has any.
fn shortest_cycle<'edges>(
    graph: &DiGraph<(), &'edges Edge>,
    tangle: &[NodeIndex],
) -> Option<Vec<&'edges Edge>> {
    let start = tangle.iter().min()?.index() as u32;
    let members: HashSet<u32> = tangle.iter().map(|node| node.index() as u32).collect();
    let mut arrivals: HashMap<u32, &Edge> = HashMap::default();
    let mut queue = VecDeque::from([start]);
    while !arrivals.contains_key(&start) {
        for edge in graph.edges(queue.pop_front()?.into()).map(|edge| *edge.weight()) {
            if members.contains(&edge.parent) && !arrivals.contains_key(&edge.parent) {
                arrivals.insert(edge.parent, edge);
                queue.push_back(edge.parent);
            }
        }
    }
    let back = |edge: &&Edge| arrivals.get(&edge.child).copied().filter(|_| edge.child != start);
    let mut cycle: Vec<&Edge> = std::iter::successors(arrivals.get(&start).copied(), back).collect();
    cycle.reverse();
    Some(cycle)
}
