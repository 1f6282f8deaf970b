//! Resolving the vocabulary of each layer into depths, bitsets and signatures.

mod bitsets;
mod containment;
mod graph;
mod signatures;

use ddic_engine::write::{Catalog, Hierarchy, Layer, Profile};
use foldhash::HashMap;
use meld_syntax::Diagnostic;

pub(crate) use graph::Graph;

use crate::RuleBase;
use crate::problems::Problems;
use crate::program::{Expr, Operator, Part, Program, Table, intern};
use crate::unreadable::warn_of_unreadable;
use bitsets::Bitsets;
use signatures::Signatures;

/// A name needs a bit only if something asks what is under it.
const ASKED_ABOUT: &[Part] = &[Part::Role, Part::Action, Part::Value, Part::Type];

/// The hierarchy, and a catalog with the parts that follow from it. Times are renumbered in `program`.
pub(crate) fn resolve(
    rule_base: &RuleBase,
    program: &mut Program<'_>,
    problems: &mut Problems,
) -> Option<(Hierarchy, Catalog)> {
    let cycle = ("hierarchy-cycle", "the hierarchy has a cycle", "is under");
    let names =
        Graph::acyclic(program.names.len(), &program.edges, cycle, |name| program.text(name), problems);
    let cycle = ("time-cycle", "times follow each other in a circle", "is after");
    let times = Graph::acyclic(
        program.times.len(),
        &program.time_edges,
        cycle,
        |time| &program.times[time as usize],
        problems,
    );
    let (names, times) = (names?, times?);

    let layers = layers(rule_base, program);
    let is_first =
        |&(index, layer): &(usize, &Layer)| index == 0 || layers[index - 1].vocabulary != layer.vocabulary;
    let first_layers: Vec<u32> =
        layers.iter().enumerate().filter(is_first).map(|(index, _)| index as u32).collect();

    let mut dated = vec![false; program.times.len()];
    program
        .norms
        .iter()
        .filter_map(|norm| norm.target.details.as_ref()?.time)
        .for_each(|time| dated[time as usize] = true);
    let dated = times.chain_order(|time| dated[time as usize]);
    let time_bits = bits(&dated, program.times.len());

    let Some((hierarchy, catalog)) =
        tabulate(program, &names, (&times, &dated, &time_bits), &first_layers, problems)
    else {
        let span = program.edges.last().or(program.time_edges.last()).map(|edge| edge.span);
        let error = Diagnostic::error(
            "too-large",
            span.or(program.usages.last().map(|usage| usage.first))?,
            "the hierarchy is too tangled to compile",
        );
        return problems
            .fail(error.help("its tables would pass 16 million entries; give fewer names many parents"));
    };
    let vocabulary = |layer: u32| layers[layer as usize].vocabulary;
    let edges = program.edges.iter().map(|edge| (edge.child, edge.parent, vocabulary(edge.layer))).collect();
    for details in program.norms.iter_mut().filter_map(|norm| norm.target.details.as_mut()) {
        details.time = details.time.and_then(|time| time_bits[time as usize]);
    }
    Some((Hierarchy { edges, ..hierarchy }, Catalog { layers, ..catalog }))
}

/// The layers, each with a new vocabulary if it adds to the one before.
fn layers(rule_base: &RuleBase, program: &Program<'_>) -> Vec<Layer> {
    let mut adds = vec![false; rule_base.layers.len().max(1)];
    let edges = program.edges.iter().chain(&program.time_edges).map(|edge| edge.layer);
    let parameters = program.parameters.values().flatten().map(|parameter| parameter.layer);
    let requirements = program.requirements.iter().map(|requirement| requirement.layer);
    edges.chain(parameters).chain(requirements).for_each(|layer| adds[layer as usize] = true);
    let mut vocabulary = 0;
    let layer = |(index, adds): (usize, bool)| {
        vocabulary += u32::from(adds && index > 0);
        Layer {
            name: rule_base.layers.get(index).map(|layer| layer.name.clone()).unwrap_or_default(),
            vocabulary,
        }
    };
    adds.into_iter().enumerate().map(layer).collect()
}

/// Whether some `under` has a value in place of a name.
fn has_computed_kind(program: &Program<'_>) -> bool {
    let targets = program.norms.iter().map(|norm| &norm.target);
    let targets = targets.chain(program.checks.iter().map(|check| &check.target));
    let reasons = targets.flat_map(|target| &target.details).flat_map(|details| &details.reason);
    let limits =
        program.checks.iter().flat_map(|check| check.entry.cost.iter().chain(&check.entry.limit_key));
    let bodies = program.definitions.iter().map(|named| &named.body);
    let expressions = program.conditions.iter().chain(bodies).chain(limits).chain(reasons);
    let mut calls = expressions.flat_map(|expr| expr.walk(&[])).filter_map(Expr::as_call);
    calls.any(|call| matches!(call, (Operator::Under, [_, kind]) if !matches!(kind, Expr::Name(_))))
}

/// Each node's place in `order`, if it has one.
fn bits(order: &[u32], nodes: usize) -> Vec<Option<u32>> {
    let mut bits = vec![None; nodes];
    (0..).zip(order).for_each(|(bit, &node)| bits[node as usize] = Some(bit));
    bits
}

/// Builds the tables of every vocabulary, each given by the layer that starts it. `None` past a size limit.
fn tabulate(
    program: &Program<'_>,
    graph: &Graph<'_>,
    (time_graph, dated, time_bits): (&Graph<'_>, &[u32], &[Option<u32>]),
    first_layers: &[u32],
    problems: &mut Problems,
) -> Option<(Hierarchy, Catalog)> {
    let name_count = program.names.len();
    let may_ask_about_any = has_computed_kind(program);
    let kinds = graph.chain_order(|name| {
        (may_ask_about_any || program.usages[name as usize].plays(ASKED_ABOUT))
            && graph.children(name, u32::MAX).next().is_some()
    });
    let bits = bits(&kinds, name_count);
    let mut bitsets = Bitsets::new();
    let mut signatures = Signatures::new(program, graph, &bits);
    let mut times = vec![(0, 0); dated.len() * first_layers.len()];
    // Names are sorted into classes, which each vocabulary splits further. Class 0 is that of unnamed texts.
    let mut class_of = vec![0u32; name_count];
    let mut classes: Vec<Vec<Profile>> = vec![Vec::new()];
    for (vocabulary, &layer) in first_layers.iter().enumerate() {
        let row_of = bitsets.close(graph, layer, &bits)?;
        let signature_of = signatures.resolve(layer, problems)?;
        let mut depths = vec![0u32; name_count];
        let mut split: Table<(u32, u32, u32, u32)> = Table::from_iter([(0, 0, 1, 0)]);
        for &name in &graph.downward {
            let depth =
                graph.parents(name, layer).map(|parent| depths[parent as usize]).max().unwrap_or(0) + 1;
            let name = name as usize;
            depths[name] = depth;
            class_of[name] = intern(&mut split, (class_of[name], row_of[name], depth, signature_of[name]));
        }
        let mut bit_counts: HashMap<u32, u32> = HashMap::default();
        let extend = |(class, row, depth, signature): (u32, u32, u32, u32)| {
            let (row_start, row_length) = bitsets.place(row);
            let kind_count = *bit_counts.entry(row).or_insert_with(|| bitsets.bit_count(row));
            [&classes[class as usize][..], &[Profile { row_start, row_length, kind_count, depth, signature }]]
                .concat()
        };
        classes = split.into_iter().map(extend).collect();

        let time_rows = bitsets.close(time_graph, layer, time_bits)?;
        for (bit, &time) in dated.iter().enumerate() {
            times[bit * first_layers.len() + vocabulary] = bitsets.place(time_rows[time as usize]);
        }
    }
    warn_of_unreadable(program, |action| signatures.parameters(action), problems);
    let catalog = Catalog {
        signatures: signatures.table.into_iter().collect(),
        containments: containment::containments(program, graph, &bits, first_layers),
        times,
        ..Catalog::default()
    };
    let profile_of = class_of.into_iter().map(|class| class * first_layers.len() as u32).collect();
    let hierarchy = Hierarchy {
        kinds,
        profile_of,
        profiles: classes.concat(),
        blocks: bitsets.into_blocks(),
        edges: Vec::new(),
    };
    Some((hierarchy, catalog))
}
