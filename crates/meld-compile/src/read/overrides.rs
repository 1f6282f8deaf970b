//! Resolving `:id` and `:overrides` within one layer.

use std::borrow::Cow;

use ddic_engine::Modality;
use indexmap::IndexMap;
use meld_syntax::{Diagnostic, Node, Span};

use super::Reader;
use super::shape::{each, misplaced, repeated};
use crate::hierarchy::Graph;
use crate::program::Edge;

type Reference<'text> = (Cow<'text, str>, Span);

#[derive(Default)]
pub(super) struct Ids<'text> {
    /// Where each id is given, and to which norm. A faulty norm has no number.
    declared: IndexMap<Cow<'text, str>, (Span, Option<u32>), foldhash::fast::RandomState>,
    /// Each norm with `:overrides`, and an id that it names.
    references: Vec<(u32, Reference<'text>)>,
}

impl<'text> Reader<'_, 'text> {
    pub(super) fn declare_id(&mut self, node: &Node<'text>) -> Option<Cow<'text, str>> {
        let id = self.problems.text(node, "an id")?;
        if id.is_empty() {
            return self.problems.fail(misplaced(node, "an id").help("an id cannot be empty"));
        }
        if let Some(&(first, _)) = self.layer.ids.declared.get(&id) {
            return self.problems.fail(repeated(
                "duplicate-id",
                format!("two rules have the id `{id}`"),
                first,
                node.span,
            ));
        }
        self.layer.ids.declared.insert(id.clone(), (node.span, None));
        Some(id)
    }

    pub(super) fn overridden_ids(&mut self, node: &Node<'text>) -> Option<Vec<Reference<'text>>> {
        each(node.list().unwrap_or(std::slice::from_ref(node)), |id| {
            Some((self.problems.text(id, "an id")?, id.span))
        })
    }

    /// Ties the norm just read to its id, and to the ids that it overrides.
    pub(super) fn attach_ids(&mut self, overrides: Vec<Reference<'text>>) {
        let norm = self.program.norms.len() - 1;
        let Some(details) = &self.program.norms[norm].target.details else { return };
        if let Some((_, owner)) = self.layer.ids.declared.get_mut(details.id.as_str()) {
            *owner = Some(norm as u32);
        }
        self.layer.ids.references.extend(overrides.into_iter().map(|reference| (norm as u32, reference)));
    }

    pub(super) fn link_overrides(&mut self) {
        let Ids { declared, references } = std::mem::take(&mut self.layer.ids);
        let mut edges = Vec::new();
        for (winner, (id, span)) in references {
            let Some(&(id_span, loser)) = declared.get(&id) else {
                let help = format!("give the other rule `:id {id}`; it must be in the same layer");
                let known = declared.keys().map(AsRef::as_ref);
                self.problems.report(self.problems.unknown(("unknown-id", "id"), (&id, span), known, help));
                continue;
            };
            let Some(loser) = loser else { continue };
            let [winning, losing] = [winner, loser].map(|norm| &self.program.norms[norm as usize]);
            if winning.is_axiom || losing.is_axiom {
                let (axiom, message) = if losing.is_axiom {
                    (loser, format!("`{id}` is an axiom, and cannot be overridden"))
                } else {
                    (winner, "an axiom cannot have `:overrides`".to_owned())
                };
                self.problems.report(
                    Diagnostic::error("axiom-override", span, message)
                        .label(span, "the override")
                        .label(self.program.norms[axiom as usize].span, "this is an axiom")
                        .help("an axiom already beats every other rule; only `-WRT` and dated rules take part in overrides"),
                );
                continue;
            }
            if winner != loser
                && (winning.modality == Modality::Forbidden) == (losing.modality == Modality::Forbidden)
            {
                self.problems.report(
                    Diagnostic::warning("idle-override", span, format!("overriding `{id}` has no effect"))
                        .label(span, "this rule does not oppose it")
                        .label(id_span, "it is on the same side")
                        .help("only a prohibition and a permission can override each other"),
                );
            }
            if let Some(details) = &mut self.program.norms[winner as usize].target.details {
                details.overrides.push(loser);
            }
            edges.push(Edge { child: winner, parent: loser, layer: 0, span });
        }
        if !edges.is_empty() {
            let norms = &self.program.norms;
            let id = |norm: u32| {
                norms[norm as usize].target.details.as_ref().map_or("", |details| details.id.as_str())
            };
            let cycle = ("override-cycle", "rules override each other in a circle", "overrides");
            Graph::acyclic(norms.len(), &edges, cycle, id, self.problems);
        }
    }
}
