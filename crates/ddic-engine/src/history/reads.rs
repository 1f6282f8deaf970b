//! Which parts of earlier calls the rules can read. If this missed a part, that part would be unknown, and so in doubt.

use std::collections::{BTreeMap, BTreeSet};

use crate::Bundle;
use crate::expr::{Expr, Operator};
use crate::format::ids::QueryId;

/// A longer dotted key counts as a reading of all that is under its start.
const MAX_KEYS: usize = 8;
/// Past so many steps, all of every call counts as read.
const MAX_STEPS: usize = 1_000_000;

/// What the rules do with the items of one query.
#[derive(Clone, Default)]
pub(crate) struct Reads {
    /// Whether it is a `calls` anywhere, and not only a `called`.
    pub(crate) is_listed: bool,
    /// The dotted keys under which all is read. The empty one is the whole call.
    pub(crate) keys: BTreeSet<Vec<String>>,
    /// The dotted key of a field that is added up, or none.
    pub(crate) summed: Vec<String>,
}

/// What an expression may give, alone or in lists: the part under a dotted key of a query's items.
type Sources = BTreeSet<(QueryId, Vec<String>)>;

struct Analysis<'a> {
    bundle: &'a Bundle,
    reads: Vec<Reads>,
    /// What each definition gives for some arguments.
    uses: BTreeMap<(usize, Vec<Sources>), Sources>,
    steps: usize,
}

impl Bundle {
    /// Whether some rule has `calls` or `called`.
    #[doc(hidden)]
    pub fn reads_history(&self) -> bool {
        !self.catalog.queries.is_empty()
    }

    /// For each query.
    pub(crate) fn reads(&self) -> &[Reads] {
        self.reads.get_or_init(|| {
            let reads = vec![Reads::default(); self.catalog.queries.len()];
            let mut analysis = Analysis { bundle: self, reads, uses: BTreeMap::new(), steps: 0 };
            self.catalog.expressions().for_each(|expr| analysis.read_all(expr, &mut Vec::new()));
            if analysis.steps > MAX_STEPS {
                analysis.reads.fill(Reads { is_listed: true, keys: [Vec::new()].into(), summed: Vec::new() });
            }
            analysis.reads
        })
    }
}

impl Expr {
    /// The `calls`, the variable and the dotted key of an `(each (?c (calls …)) (field ?c a.b))`.
    pub(crate) fn as_field_of_calls(&self) -> Option<(&Expr, u32, &[String])> {
        let (Operator::Each, [lists, value, filter]) = self.as_call()? else { return None };
        match (lists.as_call()?, value.as_call()?, filter.as_call()?) {
            (
                (_, [calls @ Expr::Calls(..)]),
                (Operator::Field, [Expr::Variable(variable), Expr::Keys(keys)]),
                (Operator::Present, [Expr::Constant(_)]),
            ) => Some((calls, *variable, keys)),
            _ => None,
        }
    }
}

impl Analysis<'_> {
    fn read_all(&mut self, expr: &Expr, variables: &mut Vec<Sources>) {
        let sources = self.follow(expr, variables);
        self.note(sources);
    }

    fn note(&mut self, sources: impl IntoIterator<Item = (QueryId, Vec<String>)>) {
        for (query, keys) in sources {
            self.reads.get_mut(query.index()).into_iter().for_each(|it| _ = it.keys.insert(keys.clone()));
        }
    }

    /// For a form that takes items from a list, or counts them. Calls are passed on, and their parts are read.
    fn items(&mut self, list: &Expr, variables: &mut Vec<Sources>) -> Sources {
        let (calls, parts): (Sources, Sources) =
            self.follow(list, variables).into_iter().partition(|(_, keys)| keys.is_empty());
        self.note(parts);
        calls
    }

    fn follow(&mut self, expr: &Expr, variables: &mut Vec<Sources>) -> Sources {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return Sources::new();
        }
        match expr {
            Expr::Variable(index) => variables.get(*index as usize).cloned().unwrap_or_default(),
            Expr::Use(id, arguments) => {
                let given = (id.index(), arguments.iter().map(|it| self.follow(it, variables)).collect());
                if let Some(known) = self.uses.get(&given) {
                    return known.clone();
                }
                let body = self.bundle.catalog.definitions.get(id.index()).map(|named| &named.body);
                let sources = body.map(|body| self.follow(body, &mut given.1.clone())).unwrap_or_default();
                self.uses.insert(given, sources.clone());
                sources
            }
            Expr::Calls(query, operands) => {
                operands.iter().for_each(|operand| self.read_all(operand, variables));
                self.reads.get_mut(query.index()).into_iter().for_each(|reads| reads.is_listed = true);
                [(*query, Vec::new())].into()
            }
            Expr::Called(_, operands) => {
                operands.iter().for_each(|operand| self.read_all(operand, variables));
                Sources::new()
            }
            Expr::Call(operator, operands) => self.call(*operator, operands, variables),
            _ => Sources::new(),
        }
    }

    fn call(&mut self, operator: Operator, operands: &[Expr], variables: &mut Vec<Sources>) -> Sources {
        if let (Operator::Sum, [list]) = (operator, operands)
            && let Some((Expr::Calls(query, _), _, keys)) = list.as_field_of_calls()
            && let Some(reads) = self.reads.get_mut(query.index())
        {
            reads.summed = keys.to_vec();
        }
        match (operator, operands) {
            (Operator::Field, [map, Expr::Keys(keys)]) => {
                let sources = self.follow(map, variables);
                self.under(sources, keys)
            }
            (Operator::At, [whole, keys @ ..]) => {
                let sources = self.follow(whole, variables);
                keys.iter().fold(sources, |sources, key| self.at(sources, key, variables))
            }
            (Operator::Count | Operator::Present, [list]) => {
                self.items(list, variables);
                Sources::new()
            }
            (Operator::List | Operator::If, _) => {
                operands.iter().flat_map(|operand| self.follow(operand, variables)).collect()
            }
            (_, [lists, bodies @ ..]) if operator.binds() => {
                let (outer, lists) = (variables.len(), lists.as_call().map_or(&[][..], |(_, lists)| lists));
                let items: Vec<Sources> = lists.iter().map(|list| self.items(list, variables)).collect();
                variables.extend(items);
                let sources = bodies.iter().flat_map(|body| self.follow(body, variables)).collect();
                variables.truncate(outer);
                sources
            }
            _ => {
                operands.iter().for_each(|operand| self.read_all(operand, variables));
                Sources::new()
            }
        }
    }

    fn under(&mut self, sources: Sources, more: &[String]) -> Sources {
        self.steps += sources.len();
        let (short, long): (Sources, Sources) =
            sources.into_iter().partition(|(_, keys)| keys.len() + more.len() <= MAX_KEYS);
        self.note(long.into_iter().map(|(query, keys)| (query, [&keys, more].concat())));
        short.into_iter().map(|(query, keys)| (query, [&keys, more].concat())).collect()
    }

    fn at(&mut self, sources: Sources, key: &Expr, variables: &mut Vec<Sources>) -> Sources {
        self.read_all(key, variables);
        let constant = self.bundle.constant(key);
        if let Some(text) = constant.and_then(|key| key.as_text()) {
            return self.under(sources, &[crate::normalize(text).into_owned()]);
        }
        let (calls, parts): (Sources, Sources) =
            sources.into_iter().partition(|(_, keys)| keys.is_empty() && constant.is_some());
        self.note(parts);
        calls
    }
}
