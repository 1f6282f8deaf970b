//! A [`Form`] in plain English. The form's own text stands in quotes, so it cannot pose as ours.

use ddic_engine::Modality;

use crate::form::{Condition, Form, Operand, Pattern};
use crate::write::string;

impl Form {
    /// What the norm says, as one paragraph on one line.
    pub fn reading(&self) -> String {
        let standing = match &self.code {
            Some(code) => format!("Under the code {}", string(code)),
            None => "As an axiom, which no code can overrule".to_owned(),
        };
        let agent = match &self.agent {
            Pattern::Name(role) => format!("any {}", string(role)),
            _ => "any agent".to_owned(),
        };
        let verb = match self.modality {
            Modality::Permitted => "may",
            Modality::Obligatory => "must",
            Modality::Forbidden => "must not",
        };
        let action = match &self.action {
            Pattern::Name(action) => string(action),
            Pattern::Glob(glob) => format!("any action whose name fits the glob {}", string(glob)),
            _ => "any action".to_owned(),
        };
        let restricted = self.arguments.iter().enumerate();
        let restricted =
            restricted.filter(|(_, argument)| !matches!(argument, Pattern::Any | Pattern::Tested));
        let clauses: Vec<String> = restricted
            .map(|(position, argument)| format!("{} is {}", self.argument(position), pattern(argument)))
            .chain(self.conditions.iter().map(|condition| self.condition(condition)))
            .collect();
        let when =
            if clauses.is_empty() { String::new() } else { format!(" when {}", clauses.join(", and ")) };

        let mut sentences = vec![format!("{standing}, {agent} {verb} do {action}{when}.")];
        sentences.extend(self.id.as_deref().map(|id| format!("This norm is called {}.", string(id))));
        if !self.overrides.is_empty() {
            let ids: Vec<String> = self.overrides.iter().map(|id| string(id)).collect();
            sentences.push(format!("It wins against {}.", ids.join(" and ")));
        }
        sentences
            .extend(self.because.as_deref().map(|reason| format!("The reason given is {}.", string(reason))));
        sentences.join(" ")
    }

    fn argument(&self, position: usize) -> String {
        self.parameters.get(position).map_or_else(|| format!("argument {}", position + 1), |name| named(name))
    }

    fn condition(&self, condition: &Condition) -> String {
        let joined = |parts: &[Condition], word: &str| {
            let parts: Vec<String> = parts.iter().map(|part| self.condition(part)).collect();
            format!("({})", parts.join(word))
        };
        match condition {
            Condition::All(parts) => joined(parts, " and "),
            Condition::Any(parts) => joined(parts, " or "),
            Condition::Not(inner) => format!("it is false that {}", self.condition(inner)),
            Condition::Test((word, verb), left, right) => {
                let right = match right {
                    None => String::new(),
                    Some(Operand::Text(regex)) if *word == "matches" => {
                        format!(" the regular expression {} anywhere", string(regex))
                    }
                    Some(right) => format!(" {}", self.operand(right)),
                };
                format!("{} {verb}{right}", self.operand(left))
            }
        }
    }

    fn operand(&self, operand: &Operand) -> String {
        match operand {
            Operand::Text(text) => string(text),
            Operand::Number(number) => number.to_string(),
            Operand::List(items) => bracketed(items.iter().map(|item| self.operand(item))),
            Operand::Position(position) => self.argument(*position),
            Operand::Argument(name) => named(name),
            Operand::Context(key) => format!("the context's {}", string(key)),
            Operand::Setting(key) => format!("the setting {}", string(key)),
            Operand::Glob(glob) => format!("the glob {}", string(glob)),
            Operand::Count(list) => format!("the number of items in {}", self.operand(list)),
            Operand::Field(map, path) => format!("the field {} of {}", string(path), self.operand(map)),
        }
    }
}

fn named(parameter: &str) -> String {
    format!("the argument {}", string(parameter))
}

fn pattern(given: &Pattern) -> String {
    match given {
        Pattern::Any | Pattern::Tested => "anything".to_owned(),
        Pattern::Name(name) => format!("{} or under it", string(name)),
        Pattern::Number(number) => number.to_string(),
        Pattern::Glob(glob) => format!("a text that fits the glob {}", string(glob)),
        Pattern::List(items) => format!("a list that starts with {}", bracketed(items.iter().map(pattern))),
    }
}

fn bracketed(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}
