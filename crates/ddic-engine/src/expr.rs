//! Conditions as trees, and the one table of their operators.
//!
//! The compiler reads and checks a call by its row here, the bundle stores it by the row's number, and editors
//! take their hints from it. What an operator means is in `decide/interpreter.rs` and `decide/functions.rs`.

use std::collections::BTreeSet;
use std::fmt;

use crate::format::codec::{Codec, MALFORMED, Reader, codec};
use crate::format::ids::{ConstantId, MatcherId, NamedId, QueryId};
use crate::{BundleError, Value};

/// A test or a value. Variables are known by position, so equal conditions are equal trees.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// A literal or a setting, by its index among the constants.
    Constant(ConstantId),
    /// The variable in the agent's place.
    Agent,
    /// A variable in the action: its argument, then its position in each nested list.
    Position(u32, Vec<u32>),
    /// `(arg name)`.
    Argument(String),
    /// `(context key)`.
    Context(String),
    /// An operand of [`Type::Name`].
    Name(String),
    /// An operand of [`Type::Keys`].
    Keys(Vec<String>),
    /// An operand of [`Type::Matcher`], by its index among the matchers.
    Matcher(MatcherId),
    /// An operator with its operands.
    Call(Operator, Vec<Expr>),
    /// A variable of `some`, `every`, `each` or `define`. They are counted from the outermost, within one condition
    /// or one definition.
    Variable(u32),
    /// A use of a definition, with its arguments.
    Use(NamedId, Vec<Expr>),
    /// `calls`, with the operands of its query.
    Calls(QueryId, Vec<Expr>),
    /// `called`, likewise.
    Called(QueryId, Vec<Expr>),
}

/// What a `define` says. It uses only definitions that come before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Named {
    /// Its name, for messages.
    pub name: String,
    /// Its parameters are its first variables.
    pub body: Expr,
}

/// How deep a condition may be, with its definitions written out.
pub const MAX_EXPANDED_DEPTH: u32 = 128;

codec!(struct Named { name, body });
codec!(enum Expr {
    0 => Constant(index), 1 => Agent, 2 => Position(argument, items), 3 => Argument(name), 4 => Context(key),
    5 => Name(name), 6 => Keys(keys), 7 => Matcher(index), 8 => Call(operator, operands),
    9 => Variable(index), 10 => Use(definition, arguments), 11 => Calls(query, operands),
    12 => Called(query, operands),
});
codec!(enum Option<Expr> { 0 => None, 1 => Some(expr) });

/// What an operator takes or gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// True, false or in doubt.
    Test,
    /// A value of any kind.
    Any,
    /// A text.
    Text,
    /// A number.
    Number,
    /// A list.
    List,
    /// A map.
    Map,
    /// Null, which only a setting can be known to be.
    Null,
    /// A name of the hierarchy, written out or computed.
    Name,
    /// A dotted path of keys, written out.
    Keys,
    /// A glob or a regular expression.
    Matcher,
}

/// The operands that an operator takes.
#[derive(Clone, Copy, Debug)]
pub enum Operands {
    /// One of each of these types.
    Fixed(&'static [Type]),
    /// At least so many, all of one type.
    AtLeast(usize, Type),
}

/// A row of the operator table.
#[derive(Clone, Copy, Debug)]
pub struct Definition {
    /// The word that starts a call.
    pub name: &'static str,
    /// The operands, as messages and hints show them.
    pub usage: &'static str,
    /// What it takes.
    pub operands: Operands,
    /// What it gives.
    pub result: Type,
}

macro_rules! operators {
    ($($number:literal $variant:ident $name:literal $usage:literal $operands:expr => $result:ident,)+) => {
        /// The head of a call. Its number is stored in bundles, and so never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Operator { $(#[doc = concat!("`", $name, "`.")] $variant = $number,)+ }

        impl Operator {
            /// Every operator.
            pub const ALL: &[Operator] = &[$(Operator::$variant),+];

            /// Its row of the table.
            pub const fn definition(self) -> Definition {
                use Operands::{AtLeast, Fixed};
                use Type::{Any, Keys, List, Map, Matcher, Name, Number, Test, Text};
                match self {
                    $(Operator::$variant => {
                        Definition { name: $name, usage: $usage, operands: $operands, result: $result }
                    })+
                }
            }
        }
    };
}

operators! {
    0 And "and" "test …" AtLeast(1, Test) => Test,
    1 Or "or" "test …" AtLeast(1, Test) => Test,
    2 Not "not" "test" Fixed(&[Test]) => Test,
    3 Equal "=" "value value" Fixed(&[Any, Any]) => Test,
    4 Unequal "!=" "value value" Fixed(&[Any, Any]) => Test,
    5 Less "<" "number number" Fixed(&[Number, Number]) => Test,
    6 AtMost "<=" "number number" Fixed(&[Number, Number]) => Test,
    7 Greater ">" "number number" Fixed(&[Number, Number]) => Test,
    8 AtLeast ">=" "number number" Fixed(&[Number, Number]) => Test,
    9 In "in" "value list" Fixed(&[Any, List]) => Test,
    10 Under "under" "value name" Fixed(&[Text, Name]) => Test,
    11 Present "present" "value" Fixed(&[Any]) => Test,
    12 Matches "matches" "text \"regex\"" Fixed(&[Text, Matcher]) => Test,
    13 Mentions "mentions" "text terms" Fixed(&[Text, Any]) => Test,
    14 Field "field" "value a.b" Fixed(&[Map, Keys]) => Any,
    15 Count "count" "list" Fixed(&[List]) => Number,
    16 List "list" "value …" AtLeast(0, Any) => List,
    17 At "at" "value key …" AtLeast(2, Any) => Any,
    18 Keys "keys" "map" Fixed(&[Map]) => List,
    19 Add "+" "number …" AtLeast(1, Number) => Number,
    20 Subtract "-" "number number" Fixed(&[Number, Number]) => Number,
    21 Multiply "*" "number …" AtLeast(1, Number) => Number,
    22 Min "min" "number …" AtLeast(1, Number) => Number,
    23 Max "max" "number …" AtLeast(1, Number) => Number,
    24 Sum "sum" "list" Fixed(&[List]) => Number,
    25 Length "length" "text" Fixed(&[Text]) => Number,
    26 Lower "lower" "text" Fixed(&[Text]) => Text,
    27 Seconds "seconds" "text" Fixed(&[Text]) => Number,
    28 If "if" "test value value" Fixed(&[Test, Any, Any]) => Any,
    29 InNetwork "in-network" "text \"10.0.0.0/8\"" Fixed(&[Text, Text]) => Test,
    // The first operand of these is a `list` of the lists that are walked in step.
    30 Each "each" "(?x list …) value [:where test]" Fixed(&[List, Any, Test]) => List,
    31 Some "some" "(?x list …) test" Fixed(&[List, Test]) => Test,
    32 Every "every" "(?x list …) test" Fixed(&[List, Test]) => Test,
    33 Now "now" "" Fixed(&[]) => Number,
    34 Session "session" "" Fixed(&[]) => Text,
    35 Lookup "lookup" "table key" Fixed(&[Text, Any]) => Any,
}

impl Operator {
    /// The operators that give a truth.
    pub fn tests() -> impl Iterator<Item = Operator> {
        Operator::ALL.iter().copied().filter(|operator| operator.is_test())
    }

    /// The operators that give a value.
    pub fn functions() -> impl Iterator<Item = Operator> {
        Operator::ALL.iter().copied().filter(|operator| !operator.is_test())
    }

    /// The operator that is written with this word.
    pub fn named(name: &str) -> Option<Operator> {
        Operator::ALL.iter().copied().find(|operator| operator.definition().name == name)
    }

    /// Whether it gives variables the items of lists.
    pub fn binds(self) -> bool {
        matches!(self, Operator::Each | Operator::Some | Operator::Every)
    }

    /// Whether it gives a truth, and not a value.
    pub fn is_test(self) -> bool {
        self.definition().result == Type::Test
    }
}

impl Type {
    /// The type of a value.
    pub fn of(value: &Value<'_>) -> Type {
        match value {
            Value::Null => Type::Null,
            Value::Text(_) => Type::Text,
            Value::Number(_) => Type::Number,
            Value::List(_) => Type::List,
            Value::Map(_) => Type::Map,
        }
    }
}

/// Words it for a message.
impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Type::Test => "a test",
            Type::Any => "a value",
            Type::Text => "text",
            Type::Number => "a number",
            Type::List => "a list",
            Type::Map => "a map",
            Type::Null => "null",
            Type::Name => "a name",
            Type::Keys => "a dotted key",
            Type::Matcher => "a pattern",
        })
    }
}

impl Operands {
    /// The type of each of `count` operands, or `None` if that is the wrong number.
    pub fn types(self, count: usize) -> Option<Vec<Type>> {
        match self {
            Operands::Fixed(types) => (types.len() == count).then(|| types.to_vec()),
            Operands::AtLeast(least, each) => (count >= least).then(|| vec![each; count]),
        }
    }
}

impl Codec for Operator {
    fn read(reader: &mut Reader<'_>) -> Result<Operator, BundleError> {
        let number: u32 = reader.read()?;
        Operator::ALL.iter().copied().find(|&operator| operator as u32 == number).ok_or(MALFORMED)
    }

    #[cfg(feature = "write")]
    fn write(&self, output: &mut Vec<u8>) {
        (*self as u32).write(output);
    }
}

impl Expr {
    /// Its operator and operands, if it is a call.
    #[inline]
    pub fn as_call(&self) -> Option<(Operator, &[Expr])> {
        if let Expr::Call(operator, operands) = self { Some((*operator, operands)) } else { None }
    }

    /// This expression and all within it, each before its operands. Each definition that it uses is visited once.
    pub fn walk<'a>(&'a self, definitions: &'a [Named]) -> impl Iterator<Item = &'a Expr> {
        let (mut pending, mut seen): (Vec<&Expr>, BTreeSet<usize>) = (vec![self], BTreeSet::new());
        std::iter::from_fn(move || {
            let expr = pending.pop()?;
            if let Expr::Use(id, _) = expr
                && seen.insert(id.index())
            {
                pending.extend(definitions.get(id.index()).map(|named| &named.body));
            }
            pending.extend(expr.operands().iter().rev());
            Some(expr)
        })
    }

    /// Whether it gives a truth, and not a value.
    pub fn is_test(&self, definitions: &[Named]) -> bool {
        match self {
            Expr::Use(id, _) => match definitions.split_at_checked(id.index()) {
                Some((earlier, [named, ..])) => named.body.is_test(earlier),
                _ => false,
            },
            Expr::Called(..) => true,
            _ => self.as_call().is_some_and(|(operator, _)| operator.is_test()),
        }
    }

    pub(crate) fn operands(&self) -> &[Expr] {
        match self {
            Expr::Call(_, operands) | Expr::Use(_, operands) => operands,
            Expr::Calls(_, operands) | Expr::Called(_, operands) => operands,
            _ => &[],
        }
    }

    /// Whether this form itself reads the time, the session, the history or a record.
    pub fn reads_facts(&self) -> bool {
        matches!(
            self,
            Expr::Calls(..)
                | Expr::Called(..)
                | Expr::Call(Operator::Now | Operator::Session | Operator::Lookup, _)
        )
    }

    /// Its depth with definitions written out, given the depth of each of those.
    pub fn depth(&self, of_definitions: &[u32]) -> u32 {
        let body = match self {
            Expr::Use(id, _) => of_definitions.get(id.index()).copied().unwrap_or(u32::MAX),
            _ => 0,
        };
        self.operands()
            .iter()
            .map(|operand| operand.depth(of_definitions))
            .fold(body, u32::max)
            .saturating_add(1)
    }

    /// Whether it has a form that computes a value or walks a list. Those need a feature of the bundle.
    pub fn computes(&self) -> bool {
        match self {
            Expr::Use(..) | Expr::Variable(_) | Expr::Calls(..) | Expr::Called(..) => true,
            Expr::Call(Operator::Under, operands) if !matches!(operands.last(), Some(Expr::Name(_))) => true,
            Expr::Call(operator, operands) => {
                *operator as u32 > Operator::List as u32 || operands.iter().any(Expr::computes)
            }
            _ => false,
        }
    }
}
