//! `--root`: arguments of type `Path` under the names that a hook would give them.

use ddic_engine::{Bundle, Entry, Value, normalize};
use meld_effects::Place;

/// A call's arguments, once for each way to name its paths.
pub(super) struct Resolved<'a> {
    /// Each path is where it leads.
    pub(super) targets: Vec<Entry<'a>>,
    /// Each path is the link by which it is reached, if any is one.
    pub(super) links: Option<Vec<Entry<'a>>>,
}

pub(super) fn resolve<'a>(
    place: &Place,
    rules: &Bundle,
    tool: &str,
    arguments: Vec<Entry<'a>>,
) -> Result<Resolved<'a>, String> {
    let (mut targets, mut links) = (Vec::new(), Vec::new());
    for (name, value) in arguments {
        let is_path = rules.path_parameters(tool).any(|parameter| parameter == normalize(&name));
        let names = if is_path { names_of(place, value) } else { Some((value.clone(), value)) };
        let (target, link) = names.ok_or_else(|| format!("the path in `{name}` cannot be resolved"))?;
        targets.push((name.clone(), target));
        links.push((name, link));
    }
    let links = (links != targets).then_some(links);
    Ok(Resolved { targets, links })
}

fn names_of<'a>(place: &Place, value: Value<'a>) -> Option<(Value<'a>, Value<'a>)> {
    match value {
        Value::Text(path) => {
            let names: Vec<String> = place.names_of(&path).into_iter().collect::<Option<_>>()?;
            // A harmless device such as `/dev/null` has no name of its own.
            let name =
                |name: Option<&String>| Value::Text(name.map_or(path.clone(), |name| name.clone().into()));
            Some((name(names.first()), name(names.last())))
        }
        Value::List(items) => {
            let (targets, links) =
                items.into_iter().map(|item| names_of(place, item)).collect::<Option<_>>()?;
            Some((Value::List(targets), Value::List(links)))
        }
        other => Some((other.clone(), other)),
    }
}
