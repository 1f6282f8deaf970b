//! What an action takes and needs, on any side.

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use meld_compile::program::Parameter;

use super::Names;
use crate::Rules;

/// The `actionParameter` and `requiredContext` forms, by action and then by side.
pub(crate) struct Declarations<'a>(pub(crate) IndexMap<u32, [Declaration<'a>; 2], RandomState>);

#[derive(Default)]
pub(crate) struct Declaration<'a> {
    /// Each parameter, and its type among the joint names.
    pub(crate) parameters: Vec<(&'a Parameter, u32)>,
    /// Each context key, and the layer that requires it.
    pub(crate) required: Vec<(&'a str, u32)>,
}

/// The declarations that an action has or inherits.
#[derive(Default)]
pub(crate) struct Signature<'a> {
    /// The parameters' names, by side.
    pub(super) names: [Vec<&'a str>; 2],
    /// The types that each position has.
    pub(crate) types: Vec<Vec<u32>>,
    pub(super) required: Vec<&'a str>,
}

impl<'a> Declarations<'a> {
    pub(super) fn new(sides: &[&Rules<'a>], names: &Names<'a>) -> Declarations<'a> {
        let mut all: IndexMap<u32, [Declaration<'a>; 2], RandomState> = IndexMap::default();
        for (side, Rules { program, .. }) in sides.iter().enumerate() {
            let joint = |name: u32| names.find(program.text(name)).unwrap_or_default();
            for (&action, parameters) in &program.parameters {
                let typed = parameters.iter().map(|parameter| (parameter, joint(parameter.kind)));
                all.entry(joint(action)).or_default()[side].parameters = typed.collect();
            }
            for requirement in &program.requirements {
                let required = &mut all.entry(joint(requirement.action)).or_default()[side].required;
                required.push((&requirement.key, requirement.layer));
            }
        }
        Declarations(all)
    }

    pub(crate) fn signature(&self, names: &Names<'a>, action: &str) -> Signature<'a> {
        let mut signature = Signature::default();
        for sides in names.all_above(names.find(action)).keys().filter_map(|name| self.0.get(name)) {
            for (side, Declaration { parameters, required }) in sides.iter().enumerate() {
                if parameters.len() > signature.names[side].len() {
                    signature.names[side] =
                        parameters.iter().map(|(parameter, _)| &*parameter.name).collect();
                }
                signature.types.resize(signature.types.len().max(parameters.len()), Vec::new());
                for (types, (_, kind)) in signature.types.iter_mut().zip(parameters) {
                    types.extend(Some(kind).filter(|kind| !types.contains(kind)));
                }
                signature.required.extend(required.iter().map(|&(key, _)| key));
            }
        }
        signature.required.sort_unstable();
        signature.required.dedup();
        signature
    }
}

impl Signature<'_> {
    /// A value that the parameter's type knows, if it knows any.
    pub(crate) fn known_value<'a>(&self, names: &Names<'a>, position: usize) -> Option<&'a str> {
        let &(child, _) = self.types.get(position)?.iter().find_map(|&kind| names.children(kind).first())?;
        Some(names.text(child))
    }
}
