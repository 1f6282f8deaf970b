//! From JSON to a [`Form`].

use std::collections::BTreeSet;

use ddic_engine::{Modality, Value, normalize};

use crate::fields::{Field, FormError, Result, abridged, advice};
use crate::form::{Condition, Form, MAX_POSITION, MODALITIES, Operand, PRESENT, Pattern, TESTS};
use crate::{Kind, Names, Vocabulary};

impl Form {
    /// Reads a filled form. Whether the norm then compiles is for the compiler to say.
    ///
    /// # Errors
    ///
    /// When the JSON does not fit the [`schema`](crate::schema) for the same `vocabulary` and `names`.
    pub fn read(json: &[u8], vocabulary: &Vocabulary, names: Names) -> Result<Form> {
        let value = meld_json::read_value(json).map_err(|error| FormError {
            field: String::new(),
            message: format!("cannot be read: {error}"),
            help: None,
        })?;
        let form = Field { path: String::new(), value: &value };
        let [modality, code, axiom, agent, action, arguments, when, id, overrides, because] = form.keys([
            "modality",
            "code",
            "axiom",
            "agent",
            "action",
            "args",
            "when",
            "id",
            "overrides",
            "because",
        ])?;
        let modality = form.required(modality, "modality")?.choose(&MODALITIES, Modality::as_str)?;
        let code = match (code, axiom.map_or(Ok(false), |axiom| axiom.flag())?) {
            (Some(code), false) => {
                Some(known(&code, "a code", names, vocabulary.codes.iter().map(String::as_str).collect())?)
            }
            (None, true) => None,
            (Some(code), true) => return Err(code.error("must be left out of an axiom")),
            (None, false) => {
                let help =
                    "name a code of conduct, or set `axiom` to `true` for a rule that nothing can defeat";
                return Err(form.error("lacks `code`").help(help));
            }
        };
        let subject = |field: &Field<'_>, what: &str, kind: Kind| match (pattern(field), kind) {
            _ if field.value.as_text().is_some() => {
                known(field, what, names, vocabulary.choices(kind)).map(Pattern::Name)
            }
            (Ok(found @ Pattern::Any), _) | (Ok(found @ Pattern::Glob(_)), Kind::Action) => Ok(found),
            (Err(error), _) => Err(error),
            _ => Err(field.must_be(&format!("the name of {what}, or `{{\"any\": true}}`"))),
        };
        let agent = subject(&form.required(agent, "agent")?, "a role", Kind::Role)?;
        let action = subject(&form.required(action, "action")?, "an action", Kind::Action)?;

        let declared = if let Pattern::Name(action) = &action { vocabulary.parameters(action) } else { &[] };
        let mut reader = Reader {
            vocabulary,
            names,
            parameters: declared.iter().map(|parameter| (&*parameter.name, &*parameter.kind)).collect(),
            arguments: Vec::new(),
        };
        arguments.map_or(Ok(()), |arguments| reader.read_arguments(&arguments))?;
        let conditions = when.map_or(Ok(Vec::new()), |when| when.items(|item| reader.condition(&item)))?;
        while reader.arguments.last() == Some(&Pattern::Any) {
            reader.arguments.pop();
        }
        Ok(Form {
            modality,
            code,
            agent,
            action,
            arguments: reader.arguments,
            conditions,
            id: id.map(|id| id.name()).transpose()?,
            overrides: overrides.map_or(Ok(Vec::new()), |ids| ids.items(|id| id.name()))?,
            because: because.map(|because| because.text()).transpose()?.filter(|text| !text.is_empty()),
        })
    }
}

/// A misspelt name would give a norm that binds nobody.
fn known(field: &Field<'_>, what: &str, names: Names, choices: BTreeSet<&str>) -> Result<String> {
    let name = field.name()?;
    if names == Names::Any || choices.is_empty() || choices.contains(name.as_str()) {
        return Ok(name);
    }
    let help =
        if name == "*" { "write `{\"any\": true}` for all".to_owned() } else { advice(&name, choices) };
    Err(field.error(format!("holds `{}`, which the rules do not know as {what}", abridged(&name))).help(help))
}

fn pattern(field: &Field<'_>) -> Result<Pattern> {
    match field.value {
        Value::Text(_) => field.text().map(Pattern::Name),
        Value::Number(number) => Ok(Pattern::Number(*number)),
        Value::List(_) => field.items(|item| pattern(&item)).map(Pattern::List),
        Value::Map(_) => match field.keys(["any", "glob"])? {
            [Some(any), None] if any.flag()? => Ok(Pattern::Any),
            [None, Some(glob)] => glob.text().map(Pattern::Glob),
            _ => Err(field.error("must be either `{\"any\": true}` or `{\"glob\": …}`")),
        },
        Value::Null => Err(field.must_be("a value").help("write `{\"any\": true}` to accept anything")),
    }
}

/// Reads the parts that depend on the action.
struct Reader<'a> {
    vocabulary: &'a Vocabulary,
    names: Names,
    /// Each parameter's name and type.
    parameters: Vec<(&'a str, &'a str)>,
    arguments: Vec<Pattern>,
}

impl Reader<'_> {
    fn read_arguments(&mut self, field: &Field<'_>) -> Result<()> {
        let placed: Vec<(usize, Field<'_>)> = match field.value {
            Value::Map(_) => {
                let place = |(name, item)| Ok((self.position(&item, &normalize(name))?, item));
                field.entries()?.into_iter().map(place).collect::<Result<_>>()?
            }
            _ => field.items(Ok)?.into_iter().enumerate().collect(),
        };
        for (position, item) in placed {
            let mut read = pattern(&item)?;
            if let (Pattern::Name(_), Some(&(_, kind))) = (&read, self.parameters.get(position)) {
                let mut choices: BTreeSet<&str> = self.vocabulary.descendants(kind).into_iter().collect();
                choices.extend((!choices.is_empty()).then_some(kind));
                read = Pattern::Name(if choices.is_empty() {
                    item.text()?
                } else {
                    known(&item, &format!("a `{kind}`"), self.names, choices)?
                });
            }
            *self.argument(position) = read;
        }
        Ok(())
    }

    fn argument(&mut self, position: usize) -> &mut Pattern {
        self.arguments.resize(self.arguments.len().max(position + 1), Pattern::Any);
        &mut self.arguments[position]
    }

    fn position(&self, field: &Field<'_>, name: &str) -> Result<usize> {
        self.parameters.iter().position(|&(known, _)| known == name).ok_or_else(|| {
            field.error("names no parameter of the action").help(match self.parameters.as_slice() {
                [] => "the action declares no parameters, so give `args` as a list".to_owned(),
                parameters => advice(name, parameters.iter().map(|&(name, _)| name)),
            })
        })
    }

    fn condition(&mut self, field: &Field<'_>) -> Result<Condition> {
        let mut several = |list: Field<'_>| {
            let conditions = list.items(|item| self.condition(&item))?;
            if conditions.is_empty() { Err(list.error("is empty")) } else { Ok(conditions) }
        };
        match field.keys(["all", "any", "not", "left", "test", "right"])? {
            [Some(all), None, None, None, None, None] => several(all).map(Condition::All),
            [None, Some(any), None, None, None, None] => several(any).map(Condition::Any),
            [None, None, Some(not), None, None, None] => Ok(Condition::Not(Box::new(self.condition(&not)?))),
            [None, None, None, left, test, right] => {
                let test = field.required(test, "test")?.choose(&TESTS, |word| word)?;
                let left = self.operand(&field.required(left, "left")?)?;
                let right = match right {
                    Some(right) if test == PRESENT => {
                        return Err(right.error("must be left out for `present`"));
                    }
                    None if test == PRESENT => None,
                    right => Some(self.operand(&field.required(right, "right")?)?),
                };
                Ok(Condition::Test(test, left, right))
            }
            _ => Err(field.error("must hold just one of `all`, `any`, `not` and a test")),
        }
    }

    fn operand(&mut self, field: &Field<'_>) -> Result<Operand> {
        match field.value {
            Value::Text(_) => return field.text().map(Operand::Text),
            Value::Number(number) => return Ok(Operand::Number(*number)),
            Value::List(_) => return field.items(|item| self.operand(&item)).map(Operand::List),
            Value::Null => return Err(field.must_be("a value")),
            Value::Map(_) => {}
        }
        let given = field.keys(["arg", "context", "setting", "glob", "count", "field", "of"])?;
        match (given.iter().flatten().count(), given) {
            (1, [Some(argument), ..]) => self.argument_operand(&argument),
            (1, [_, Some(key), ..]) => key.name().map(Operand::Context),
            (1, [_, _, Some(key), ..]) => key.name().map(Operand::Setting),
            (1, [_, _, _, Some(glob), ..]) => glob.text().map(Operand::Glob),
            (1, [.., Some(list), _, _]) => Ok(Operand::Count(Box::new(self.operand(&list)?))),
            (2, [.., Some(path), Some(map)]) => {
                Ok(Operand::Field(Box::new(self.operand(&map)?), path.name()?))
            }
            _ => Err(field.error(
                "must hold just one of `arg`, `context`, `setting`, `glob`, `count`, and `field` with `of`",
            )),
        }
    }

    fn argument_operand(&mut self, field: &Field<'_>) -> Result<Operand> {
        let Some(number) = field.value.as_number() else {
            let name = field.name()?;
            if !self.parameters.is_empty() && self.names == Names::Known {
                self.position(field, &name)?;
            }
            return Ok(Operand::Argument(name));
        };
        let position = number.to_i64().and_then(|number| usize::try_from(number).ok());
        let position = position.filter(|position| (1..=MAX_POSITION).contains(position));
        let position =
            position.ok_or_else(|| field.error(format!("must be a position from 1 to {MAX_POSITION}")))?;
        let argument = self.argument(position - 1);
        if !matches!(argument, Pattern::Any | Pattern::Tested) {
            let help = "give `{\"any\": true}` in `args`, and add a condition for what stood there";
            return Err(field.error("tests an argument that `args` already restricts").help(help));
        }
        *argument = Pattern::Tested;
        Ok(Operand::Position(position - 1))
    }
}
