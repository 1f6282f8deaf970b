//! What a shell knows at one point of a text.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use brush_parser::ast::FunctionDefinition;

use crate::Place;
use crate::files::View;
use crate::text::UNKNOWN;

/// Past so many possible states, only what they all agree on is kept.
const MOST_STATES: usize = 16;

#[derive(Clone, PartialEq)]
pub(crate) struct Shell {
    pub(crate) view: View,
    /// The branch that the text has checked out, by repository. It may have gaps.
    pub(crate) branches: BTreeMap<String, String>,
    /// Whether the text has changed how git pushes.
    pub(crate) has_configured_git: bool,
    /// Each is an array. One that is not here is unknown.
    variables: Rc<BTreeMap<String, Vec<String>>>,
    exported: Rc<BTreeSet<String>>,
    /// Those of the running function.
    pub(super) locals: Vec<String>,
    functions: BTreeMap<String, Function>,
    /// `$1` and on.
    pub(crate) arguments: Option<Vec<String>>,
    pub(super) pushed_folders: Vec<Option<Rc<str>>>,
    pub(super) globs_dots: bool,
}

#[derive(Clone)]
struct Function(Rc<FunctionDefinition>);

impl PartialEq for Function {
    fn eq(&self, other: &Function) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Shell {
    pub(crate) fn new(place: &Place) -> Shell {
        let (branches, variables, exported, locals, functions, pushed_folders) = Default::default();
        let mut shell = Shell {
            view: View::new(place),
            branches,
            has_configured_git: false,
            variables,
            exported,
            locals,
            functions,
            arguments: None,
            pushed_folders,
            globs_dots: false,
        };
        place.variables.iter().for_each(|(name, value)| shell.export(name, Some(value.clone())));
        shell
    }

    pub(crate) fn get(&self, name: &str) -> Option<Vec<String>> {
        match name {
            "PWD" => Some(vec![self.view.cwd.as_deref().unwrap_or(UNKNOWN).to_owned()]),
            "RANDOM" | "SECONDS" | "LINENO" | "BASHPID" | "PPID" | "UID" => {
                Some(vec![crate::text::RANDOM.into()])
            }
            _ => self.variables.get(name).cloned(),
        }
    }

    pub(crate) fn scalar(&self, name: &str) -> Option<String> {
        self.get(name).map(|values| values.into_iter().next().unwrap_or_default())
    }

    pub(crate) fn set(&mut self, name: &str, values: Option<Vec<String>>) {
        let variables = Rc::make_mut(&mut self.variables);
        match values {
            Some(values) => variables.insert(name.to_owned(), values),
            None => variables.remove(name),
        };
    }

    pub(crate) fn export(&mut self, name: &str, value: Option<String>) {
        Rc::make_mut(&mut self.exported).insert(name.to_owned());
        value.into_iter().for_each(|value| self.set(name, Some(vec![value])));
    }

    /// Whether the text or the environment has set a variable whose name starts so.
    pub(crate) fn has_variable_like(&self, start: &str) -> bool {
        self.variables.keys().any(|name| name.starts_with(start))
    }

    pub(super) fn define(&mut self, definition: &FunctionDefinition) {
        self.functions.insert(definition.fname.value.clone(), Function(Rc::new(definition.clone())));
    }

    pub(super) fn function(&self, name: &str) -> Option<Rc<FunctionDefinition>> {
        self.functions.get(name).map(|function| function.0.clone())
    }

    /// The state of a new shell that this one starts.
    pub(crate) fn child(&self, arguments: Vec<String>) -> Shell {
        let mut child = Shell { arguments: Some(arguments), ..self.clone() };
        Rc::make_mut(&mut child.variables).retain(|name, _| self.exported.contains(name));
        child
    }

    /// Takes over what another process has done to files and branches.
    pub(crate) fn adopt_world(&mut self, other: Shell) {
        (self.view.made, self.branches, self.has_configured_git) =
            (other.view.made, other.branches, other.has_configured_git);
    }

    fn blur(mut self, other: Shell) -> Shell {
        self.view.blur(&other.view);
        for repository in self.branches.clone().keys().chain(other.branches.keys()) {
            if self.branches.get(repository) != other.branches.get(repository) {
                self.branches.insert(repository.clone(), UNKNOWN.to_owned());
            }
        }
        let names: BTreeSet<String> = self.variables.keys().chain(other.variables.keys()).cloned().collect();
        for name in names {
            if self.variables.get(&name) != other.variables.get(&name) {
                self.set(&name, Some(vec![UNKNOWN.to_owned()]));
            }
        }
        self.functions.extend(other.functions);
        self.arguments = self.arguments.filter(|own| other.arguments.as_ref() == Some(own));
        if self.pushed_folders != other.pushed_folders {
            self.pushed_folders.clear();
        }
        self.globs_dots |= other.globs_dots;
        self.has_configured_git |= other.has_configured_git;
        self
    }
}

/// One state that holds only what all of these agree on.
pub(super) fn merge(shells: Vec<Shell>) -> Option<Shell> {
    shells.into_iter().reduce(Shell::blur)
}

pub(super) fn union(mut shells: Vec<Shell>, more: Vec<Shell>) -> Vec<Shell> {
    for shell in more {
        if !shells.contains(&shell) {
            shells.push(shell);
        }
    }
    if shells.len() > MOST_STATES { merge(shells).into_iter().collect() } else { shells }
}

/// The states after a command, by how it ended.
#[derive(Default)]
pub(crate) struct Flow {
    pub(super) succeeded: Vec<Shell>,
    pub(super) failed: Vec<Shell>,
}

impl Flow {
    pub(crate) fn either(shell: Shell) -> Flow {
        Flow { succeeded: vec![shell.clone()], failed: vec![shell] }
    }

    pub(super) fn all(self) -> Vec<Shell> {
        union(self.succeeded, self.failed)
    }

    pub(super) fn join(self, other: Flow) -> Flow {
        Flow { succeeded: union(self.succeeded, other.succeeded), failed: union(self.failed, other.failed) }
    }
}
