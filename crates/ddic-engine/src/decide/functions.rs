//! What each form that gives a value means.

use std::borrow::Cow;
use std::net::IpAddr;

use ipnet::IpNet;
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use super::context::{NoValue, look_up};
use super::fault::{Place, Problem};
use super::frames::{Outcome, weight};
use super::operand::{Found, Gap, Item, List, Operand};
use super::{EvalContext, Truth};
use crate::expr::{Expr, Operator};
use crate::{Entry, Number, TextType, Value, normalize};

/// The whole seconds since 1970 of a time in RFC 3339, or of a date. With no offset it is UTC.
pub fn seconds_of(text: &str) -> Option<i64> {
    let read = |ending: &str| OffsetDateTime::parse(&[text, ending].concat(), &Rfc3339).ok();
    // No time is that long, and a long text is not worth three copies.
    if text.len() > 64 {
        None
    } else {
        ["", "Z", "T00:00:00Z"].into_iter().find_map(read).map(OffsetDateTime::unix_timestamp)
    }
}

/// Whether a text is a range of addresses, such as `10.0.0.0/8`.
#[cfg(feature = "write")]
pub fn is_network(text: &str) -> bool {
    text.parse::<IpNet>().is_ok()
}

impl<'a> EvalContext<'a> {
    pub(super) fn operand(&self, expr: &'a Expr) -> Found<'a> {
        self.charge(expr, || 1)?;
        let given = match expr {
            Expr::Constant(index) => {
                self.bundle.catalog.constants.get(index.index()).ok_or(NoValue::Ambiguous)
            }
            Expr::Agent => return Ok(Operand::text(self.request.agent.into(), TextType::Plain)),
            Expr::Position(argument, items) => {
                self.charge(expr, || self.request.named.len())?;
                let argument = self.argument(*argument as usize);
                items.iter().fold(argument, |list, &position| Self::item(list, position as usize))
            }
            Expr::Argument(name) => {
                self.charge(expr, || self.request.named.len()).map(|()| self.named_argument(name))?
            }
            Expr::Context(key) => {
                self.charge(expr, || self.request.context.len()).map(|()| self.context(key))?
            }
            Expr::Variable(index) => return self.variable(expr, *index),
            Expr::Use(id, arguments) => {
                let Outcome::Value(found) = self.use_definition(expr, *id, arguments)? else {
                    return Err(Gap::malformed(expr));
                };
                return found;
            }
            Expr::Call(operator, operands) => return self.function(expr, *operator, operands),
            Expr::Calls(..) => return self.list_of_calls(&self.select(expr)?),
            Expr::Name(_) | Expr::Keys(_) | Expr::Matcher(_) | Expr::Called(..) => {
                return Err(Gap::malformed(expr));
            }
        };
        Operand::given(expr, given, self.text_type(Place::Operand(expr)))
    }

    fn function(&self, call: &'a Expr, operator: Operator, operands: &'a [Expr]) -> Found<'a> {
        match (operator, operands) {
            (Operator::Field, [map, Expr::Keys(keys)]) => {
                keys.iter().try_fold(self.operand(map)?, |whole, key| match whole {
                    Operand::Plain(Cow::Borrowed(Value::Map(entries)), _) => {
                        self.look_up(call, entries, key.into())
                    }
                    Operand::Record(record) => self.entry_of(call, record, key),
                    Operand::Built(_) => self.certain_list(map, &whole).and(Err(Gap::absent(call))),
                    Operand::Plain(..) => Err(Gap::absent(call)),
                })
            }
            (Operator::Count, [calls @ Expr::Calls(..)]) => self.count_calls(calls),
            (Operator::Count, [source]) => {
                let list = self.operand(source)?;
                list.as_list(source).map_err(|gap| Gap { is_unknown: false, ..gap })?;
                Ok(Operand::number(self.certain_list(source, &list)?.len() as u64))
            }
            (Operator::List, items) => {
                Ok(Operand::Built(items.iter().map(|item| Item::certain(self.operand(item))).collect()))
            }
            (Operator::At, [calls @ Expr::Calls(..), first, keys @ ..]) => keys
                .iter()
                .try_fold(self.call_at(call, calls, first)?, |whole, key| self.at(call, &whole, key)),
            (Operator::Lookup, [table, key]) => self.look_up_record(call, table, key),
            (Operator::Now, []) => {
                let time = self.facts().and_then(|facts| facts.time);
                time.map(Operand::number).ok_or(Gap::unknown(call, Problem::Missing))
            }
            (Operator::Session, []) => {
                let id = self.facts().and_then(|facts| facts.session.as_deref());
                id.map(|id| Operand::text(id.into(), TextType::Plain))
                    .ok_or(Gap::unknown(call, Problem::Missing))
            }
            (Operator::At, [whole, keys @ ..]) => {
                keys.iter().try_fold(self.operand(whole)?, |whole, key| self.at(call, &whole, key))
            }
            (Operator::If, [test, yes, no]) => match self.test(test) {
                Truth::Yes => self.operand(yes),
                Truth::No => self.operand(no),
                Truth::Doubt => Err(Gap::unknown(call, Problem::Inherited)),
            },
            _ => self.strict_function(call, operator, operands).map_err(Gap::into_unknown),
        }
    }

    /// The forms that give unknown for any operand that is absent, unknown or of the wrong kind.
    fn strict_function(&self, call: &'a Expr, operator: Operator, operands: &'a [Expr]) -> Found<'a> {
        let inexact = Gap::unknown(call, Problem::Inexact);
        let fold = |first: &'a Expr, rest: &'a [Expr], join: fn(Number, Number) -> Option<Number>| {
            let next =
                |total: Number, operand: &'a Expr| join(total, self.number_of(operand)?).ok_or(inexact);
            rest.iter().try_fold(self.number_of(first)?, next).map(Operand::number)
        };
        match (operator, operands) {
            (Operator::Add, [first, rest @ ..]) => fold(first, rest, Number::checked_add),
            (Operator::Subtract, [first, rest @ ..]) => fold(first, rest, Number::checked_sub),
            (Operator::Multiply, [first, rest @ ..]) => fold(first, rest, Number::checked_mul),
            (Operator::Min, [first, rest @ ..]) => fold(first, rest, |one, other| Some(one.min(other))),
            (Operator::Max, [first, rest @ ..]) => fold(first, rest, |one, other| Some(one.max(other))),
            (Operator::Sum, [source]) if let Some(sum) = self.indexed_sum(source) => Ok(Operand::number(sum)),
            (Operator::Sum, [source]) => {
                let list = self.certain_list(source, &self.operand(source)?)?;
                self.charge(call, || list.len())?;
                let add = |total: Number, item: Item<'a>| {
                    let number = item
                        .found?
                        .as_number(source)
                        .map_err(|_| Gap::unknown(source, Problem::NotA("a list of numbers")))?;
                    total.checked_add(number).ok_or(inexact)
                };
                list.items().try_fold(Number::ZERO, add).map(Operand::number)
            }
            (Operator::Length | Operator::Lower | Operator::Seconds, [source]) => {
                let operand = self.operand(source)?;
                let text = operand.as_text(source)?;
                self.charge_text(call, text)?;
                match operator {
                    Operator::Length => Ok(Operand::number(normalize(text).chars().count() as u64)),
                    Operator::Lower => {
                        Ok(Operand::text(normalize(text).to_lowercase().into(), operand.text_type()))
                    }
                    _ => seconds_of(text)
                        .map(Operand::number)
                        .ok_or(Gap::unknown(source, Problem::NotA("a date, or a time in RFC 3339"))),
                }
            }
            (Operator::Keys, [source]) => self.keys(source),
            (Operator::Each, [lists, value, filter]) => {
                let mut items: Vec<Item<'a>> = Vec::new();
                self.walk_in_step(lists, |is_doubtful| {
                    let passes = self.test(filter);
                    if passes != Truth::No {
                        let found = self.operand(value).map_err(Gap::into_unknown);
                        items.push(Item { found, is_doubtful: is_doubtful || passes == Truth::Doubt });
                    }
                    true
                })?;
                Ok(Operand::Built(items.into()))
            }
            _ => Err(Gap::malformed(call)),
        }
    }

    pub(super) fn number_of(&self, expr: &'a Expr) -> Result<Number, Gap<'a>> {
        self.operand(expr)?.as_number(expr)
    }

    /// The items of `operand`, unless one is doubtful.
    pub(super) fn certain_list(&self, source: &'a Expr, operand: &Operand<'a>) -> Result<List<'a>, Gap<'a>> {
        if let Operand::Built(items) = operand {
            self.charge(source, || items.len() / 16)?;
        }
        operand.as_certain_list(source)
    }

    /// The operand as one value, in which whatever is absent or unknown is null.
    pub(super) fn flatten(
        &self,
        source: &'a Expr,
        operand: Operand<'a>,
    ) -> Result<Cow<'a, Value<'a>>, Gap<'a>> {
        match operand {
            Operand::Plain(value, _) => return self.charge(source, || weight(&value)).map(|()| value),
            Operand::Record(record) => return self.flatten_record(source, record).map(Cow::Owned),
            Operand::Built(_) => {}
        }
        let mut values = Vec::new();
        for item in self.certain_list(source, &operand)?.items() {
            let value = item.found.and_then(|operand| self.flatten(source, operand));
            // Built lists share their parts, so a small one may stand for a huge value.
            if self.frames.get().is_some() {
                self.charge_always(source, || value.as_deref().map_or(1, weight))?;
            }
            values.push(value.map_or(Value::Null, Cow::into_owned));
        }
        Ok(Cow::Owned(Value::List(values)))
    }

    /// `key` is in NFC.
    fn look_up(&self, call: &'a Expr, entries: &'a [Entry<'a>], key: Cow<'a, str>) -> Found<'a> {
        self.charge(call, || entries.iter().map(|(name, _)| 1 + name.len() / 8).sum::<usize>() / 4)?;
        let given = look_up(entries, &key);
        self.note_key(entries, || key);
        Operand::given(call, given, TextType::Plain)
    }

    fn at(&self, call: &'a Expr, whole: &Operand<'a>, key: &'a Expr) -> Found<'a> {
        if let Operand::Plain(Cow::Borrowed(Value::Map(_)), _) | Operand::Record(_) = whole {
            let name = self.operand(key).map_err(Gap::into_unknown)?;
            let name = name.as_text(key)?;
            self.charge_text(key, name)?;
            return match *whole {
                Operand::Plain(Cow::Borrowed(Value::Map(entries)), _) => {
                    self.look_up(call, entries, normalize(name).into_owned().into())
                }
                Operand::Record(record) => self.entry_of(call, record, &normalize(name)),
                _ => Err(Gap::malformed(call)),
            };
        }
        let list = whole.as_list(call).map_err(|_| Gap::absent(call))?;
        let (is_from_end, distance) = self.distance(key)?;
        let position = |distance: usize| {
            if is_from_end { list.len().checked_sub(distance)?.checked_sub(1) } else { Some(distance) }
        };
        if let List::Built(items) = &list {
            let passed = items.len().min(distance.saturating_add(1));
            self.charge(call, || passed / 16)?;
            if (0..passed).filter_map(|distance| items.get(position(distance)?)).any(|item| item.is_doubtful)
            {
                return Err(Gap::unknown(call, Problem::Inherited));
            }
        }
        let found =
            position(distance).and_then(|position| list.get(position)).ok_or(Gap::absent(call))?.found;
        self.charge_copy(call, &found).and(found)
    }

    /// Whether an index counts from the end, and how many items lie before it from there.
    pub(super) fn distance(&self, key: &'a Expr) -> Result<(bool, usize), Gap<'a>> {
        let index = self.number_of(key).map_err(Gap::into_unknown)?.to_i64();
        let index = index.ok_or(Gap::unknown(key, Problem::NotA("a whole number")))?;
        Ok((index < 0, usize::try_from(if index < 0 { -(index + 1) } else { index }).unwrap_or(usize::MAX)))
    }

    fn keys(&self, source: &'a Expr) -> Found<'a> {
        let entries: Vec<&'a str> = match self.operand(source)? {
            Operand::Plain(Cow::Borrowed(Value::Map(entries)), _) => {
                entries.iter().map(|(key, _)| &**key).collect()
            }
            Operand::Record(record) => self.keys_of(source, record)?,
            other => return Err(other.mismatch(source, "a map")),
        };
        self.charge(source, || entries.iter().map(|key| 1 + key.len() / 32).sum())?;
        let mut keys: Vec<Cow<'a, str>> = entries.iter().map(|key| normalize(key)).collect();
        keys.sort_unstable();
        keys.dedup();
        if keys.len() < entries.len() {
            return Err(Gap::unknown(source, Problem::Untestable));
        }
        Ok(Operand::Built(
            keys.into_iter().map(|key| Item::certain(Ok(Operand::text(key, TextType::Plain)))).collect(),
        ))
    }

    pub(super) fn is_in_network(&self, address: &'a Expr, network: &'a Expr) -> Result<Truth, Gap<'a>> {
        let (given, range) = (self.operand(address)?, self.operand(network)?);
        let (text, range) = (given.as_text(address)?, range.as_text(network)?);
        self.charge_text(address, text)?;
        let range: IpNet =
            range.parse().map_err(|_| Gap::unknown(network, Problem::NotA("a range of addresses")))?;
        let found = given.text_type().canonical(text).and_then(|text| text.parse::<IpAddr>().ok());
        // `::ffff:10.0.0.1` reaches the same host as `10.0.0.1`.
        let found = found.ok_or(Gap::unknown(address, Problem::NotA("an IP address")))?.to_canonical();
        let as_ipv6 = if let IpAddr::V4(short) = found { short.to_ipv6_mapped().into() } else { found };
        Ok((range.contains(&found) || range.prefix_len() >= 96 && range.contains(&as_ipv6)).into())
    }
}
