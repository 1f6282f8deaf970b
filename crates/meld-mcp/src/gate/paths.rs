//! `--root`: arguments of type `Path` under the names that a hook would give them.

use ddic_engine::{Bundle, Entry, Value, normalize};
use meld_effects::Environment;

use crate::error::Invalid;

/// A call's arguments, once for each way to name its paths.
pub(crate) struct Resolved<'a> {
    /// Each path is where it leads.
    pub(crate) targets: Vec<Entry<'a>>,
    /// Each path is the link by which it is reached, if any is one.
    pub(crate) links: Option<Vec<Entry<'a>>>,
}

pub(crate) fn resolve<'a>(
    environment: &Environment,
    rules: &Bundle,
    tool: &str,
    arguments: Vec<Entry<'a>>,
) -> Result<Resolved<'a>, Invalid> {
    let mut targets = arguments;
    // Only paths are copied, unless one is a link.
    let mut linked: Vec<(usize, Value<'a>)> = Vec::new();
    for (index, (name, value)) in targets.iter_mut().enumerate() {
        if rules.path_parameters(tool).any(|parameter| parameter == normalize(name)) {
            let names = names_of(environment, std::mem::replace(value, Value::Null));
            let (target, link) = names.ok_or_else(|| Invalid::UnresolvedPath(name.to_string()))?;
            if link != target {
                linked.push((index, link));
            }
            *value = target;
        }
    }
    let mut links = None;
    for (index, link) in linked {
        links.get_or_insert_with(|| targets.clone())[index].1 = link;
    }
    Ok(Resolved { targets, links })
}

fn names_of<'a>(environment: &Environment, value: Value<'a>) -> Option<(Value<'a>, Value<'a>)> {
    match value {
        Value::Text(path) => {
            let names: Vec<String> = environment.names_of(&path).into_iter().collect::<Option<_>>()?;
            // A harmless device such as `/dev/null` has no name of its own.
            let name =
                |name: Option<&String>| Value::Text(name.map_or(path.clone(), |name| name.clone().into()));
            Some((name(names.first()), name(names.last())))
        }
        Value::List(items) => {
            let (targets, links) =
                items.into_iter().map(|item| names_of(environment, item)).collect::<Option<_>>()?;
            Some((Value::List(targets), Value::List(links)))
        }
        other => Some((other.clone(), other)),
    }
}
