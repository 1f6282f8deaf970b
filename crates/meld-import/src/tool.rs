//! A tool, whichever format described it.

use std::collections::{BTreeSet, HashMap};

use ddic_engine::normalize;
use meld_syntax::printable;
use sha2::{Digest, Sha256};

use crate::error::{Error, abridged};

pub(crate) const MAX_TOOLS: usize = 10_000;
/// As many as the compiler takes.
const MAX_PARAMETERS: usize = 1_024;
/// A longer enum is declared as text.
pub(crate) const MAX_ENUM_VALUES: usize = 1_000;
const MAX_NAME_BYTES: usize = 512;

/// What a parameter takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The name of a type without members.
    Plain(&'static str),
    Enum(BTreeSet<String>),
}

pub(crate) const TEXT: Kind = Kind::Plain("Text");
pub(crate) const ANY: Kind = Kind::Plain("Any");

pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) kind: Kind,
}

#[derive(Default)]
pub(crate) struct Tool {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) is_read_only: bool,
    /// The required ones first, since a rule's patterns go by position.
    pub(crate) parameters: Vec<Parameter>,
    /// Of all that describes the tool, but for its description.
    pub(crate) sha256: String,
    /// What the user should know of how it was read.
    pub(crate) notes: BTreeSet<String>,
}

/// The tools of one server or document, each under a name of its own that a rule can spell.
#[derive(Default)]
pub struct Tools {
    pub(crate) all: Vec<Tool>,
    /// What cannot be imported, and why.
    pub(crate) left_out: Vec<(String, &'static str)>,
    places: HashMap<String, usize>,
}

/// MELD has no escapes for characters that cannot be seen, so no rule could show such a name as it is.
pub(crate) fn is_writable(name: &str) -> bool {
    !name.is_empty() && name.len() <= MAX_NAME_BYTES && printable(name) == name
}

pub(crate) fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Tool {
    /// Two parameters of one name, such as one in the path and one in the body, become one.
    pub(crate) fn add_parameter(&mut self, name: &str, kind: Kind) -> Result<(), Error> {
        let name = normalize(name).into_owned();
        if !is_writable(&name) {
            self.notes.insert("a parameter is left out, since no rule can spell its name".to_owned());
        } else if let Some(known) = self.parameters.iter_mut().find(|known| known.name == name) {
            if known.kind != kind {
                known.kind = ANY;
            }
        } else if self.parameters.len() == MAX_PARAMETERS {
            let tool = abridged(&self.name, 60);
            return Err(Error::input(format!("`{tool}` has over {MAX_PARAMETERS} parameters")));
        } else {
            self.parameters.push(Parameter { name, kind });
        }
        Ok(())
    }

    /// Rules cannot tell two tools of one name apart, so neither counts as read-only.
    fn absorb(&mut self, other: Tool) -> Result<(), Error> {
        self.is_read_only = false;
        self.sha256 = sha256(&format!("{} {} {}", self.sha256, other.sha256, other.description));
        self.notes.insert("several tools have this name".to_owned());
        other.parameters.into_iter().try_for_each(|it| self.add_parameter(&it.name, it.kind))
    }
}

impl Tools {
    pub(crate) fn add(&mut self, mut tool: Tool) -> Result<(), Error> {
        tool.name = normalize(&tool.name).into_owned();
        if !is_writable(&tool.name) {
            return self.leave_out(
                &tool.name,
                "its name is empty, too long, or has a character that cannot be seen",
            );
        }
        if let Some(known) = self.places.get(&tool.name).and_then(|&place| self.all.get_mut(place)) {
            return known.absorb(tool);
        }
        self.places.insert(tool.name.clone(), self.all.len());
        self.all.push(tool);
        self.check_count()
    }

    pub(crate) fn leave_out(&mut self, name: &str, cause: &'static str) -> Result<(), Error> {
        self.left_out.push((abridged(name, 60), cause));
        self.check_count()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.places.contains_key(name)
    }

    fn check_count(&self) -> Result<(), Error> {
        if self.all.len() + self.left_out.len() > MAX_TOOLS {
            return Err(Error::input(format!("it has over {MAX_TOOLS} tools")));
        }
        Ok(())
    }

    /// An empty list is likelier a fault than a server that has lost all its tools.
    pub(crate) fn finish(self) -> Result<Tools, Error> {
        match (self.all.is_empty(), self.left_out.first()) {
            (false, _) => Ok(self),
            (true, None) => Err(Error::input("it lists no tools")),
            (true, Some((name, cause))) => {
                Err(Error::input(format!("none of its tools can be imported; of `{name}`, {cause}")))
            }
        }
    }
}
