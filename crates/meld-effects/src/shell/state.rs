//! What a shell knows at one point of a text.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use brush_parser::ast::FunctionDefinition;

use crate::environment::Environment;
use crate::files::view::FileView;
use crate::text::UNKNOWN;

/// Past so many possible states, only what they all agree on is kept.
const MAX_STATES: usize = 16;

#[derive(Clone, PartialEq)]
pub(crate) struct Shell {
    pub(crate) view: FileView,
    /// The branch that the text has checked out, by repository. It may have gaps.
    pub(crate) branches: BTreeMap<String, String>,
    /// Whether the text has changed how git pushes.
    pub(crate) has_configured_git: bool,
    /// Whether `grep` is surely the host's function.
    pub(super) has_own_grep: bool,
    /// Each is an array. One that is not here is unknown.
    variables: Rc<BTreeMap<String, Vec<String>>>,
    exported: Rc<BTreeSet<String>>,
    /// Those of the running function.
    pub(super) locals: Vec<String>,
    /// Where ways have joined, a name may have several.
    functions: BTreeMap<String, Vec<Function>>,
    /// `$1` and on.
    pub(crate) arguments: Option<Vec<String>>,
    pub(super) pushed_folders: Vec<Option<Rc<str>>>,
    pub(super) options: Options,
}

/// The options that change what a word means.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Options {
    /// `*` matches a leading dot.
    pub(super) globs_dots: bool,
    pub(super) globs_any_case: bool,
    /// `.*` matches `.` and `..`.
    pub(super) globs_parent: bool,
    /// A pattern that matches nothing leaves no word.
    pub(super) drops_unmatched: bool,
    pub(super) has_no_globs: bool,
    /// `cd` follows links before it takes `..`.
    pub(super) is_physical: bool,
    /// The shell may be one that knows only what POSIX defines.
    pub(super) is_posix: bool,
    /// The ways that led here have set them differently.
    pub(super) are_unknown: bool,
}

#[derive(Clone)]
pub(super) struct Function {
    pub(super) definition: Rc<FunctionDefinition>,
    /// If not, its name may still run the program of that name.
    pub(super) is_certain: bool,
}

impl PartialEq for Function {
    fn eq(&self, other: &Function) -> bool {
        Rc::ptr_eq(&self.definition, &other.definition) && self.is_certain == other.is_certain
    }
}

impl Shell {
    pub(crate) fn new(environment: &Environment) -> Shell {
        let (branches, variables, exported, locals, functions, pushed_folders) = Default::default();
        let mut shell = Shell {
            view: environment.view(),
            branches,
            has_configured_git: false,
            has_own_grep: environment.has_own_grep,
            variables,
            exported,
            locals,
            functions,
            arguments: None,
            pushed_folders,
            options: Options::default(),
        };
        super::tools::variables().for_each(|(name, folder)| shell.export(name, Some(folder.to_owned())));
        environment.variables.iter().for_each(|(name, value)| shell.export(name, Some(value.clone())));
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

    pub(super) fn exported_names(&self) -> impl Iterator<Item = &str> {
        self.exported.iter().map(String::as_str)
    }

    /// Whether the text or the environment has set a variable whose name starts so.
    pub(crate) fn has_variable_like(&self, start: &str) -> bool {
        self.variables.keys().any(|name| name.starts_with(start))
    }

    pub(super) fn define(&mut self, definition: &FunctionDefinition) {
        let function = Function { definition: Rc::new(definition.clone()), is_certain: true };
        self.functions.insert(definition.fname.value.clone(), vec![function]);
    }

    pub(super) fn functions(&self, name: &str) -> &[Function] {
        self.functions.get(name).map_or(&[], Vec::as_slice)
    }

    /// Notes that the functions whose names are `chosen` may be gone.
    pub(super) fn doubt_functions(&mut self, chosen: impl Fn(&str) -> bool) {
        let functions = self.functions.iter_mut().filter(|(name, _)| chosen(name)).flat_map(|(_, all)| all);
        functions.for_each(|function| function.is_certain = false);
    }

    /// The state of a new shell that this one starts. `arguments` start with `$0`.
    pub(crate) fn child(&self, mut arguments: Vec<String>, is_posix: bool) -> Shell {
        let name = (!arguments.is_empty()).then(|| arguments.remove(0));
        let mut child = Shell { arguments: Some(arguments), has_own_grep: false, ..self.clone() };
        Rc::make_mut(&mut child.variables).retain(|name, _| self.exported.contains(name));
        child.set("0", name.map(|name| vec![name]));
        child.doubt_functions(|_| true);
        let inherits = ["BASHOPTS", "SHELLOPTS"].iter().any(|name| self.exported.contains(*name));
        let are_unknown = inherits && self.options != Options::default();
        child.options = Options { is_posix, globs_parent: is_posix, are_unknown, ..Options::default() };
        child
    }

    /// Takes over what another process has done to files and branches.
    pub(crate) fn take_side_effects(&mut self, other: Shell) {
        (self.view.made, self.branches, self.has_configured_git) =
            (other.view.made, other.branches, other.has_configured_git);
    }

    fn keep_common(mut self, other: Shell) -> Shell {
        self.view.keep_common(&other.view);
        self.has_own_grep &= other.has_own_grep;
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
        let differing: Vec<String> = (self.functions.keys().chain(other.functions.keys()))
            .filter(|name| self.functions(name) != other.functions(name))
            .cloned()
            .collect();
        for name in &differing {
            let own = self.functions.entry(name.clone()).or_default();
            for function in other.functions(name) {
                // A loop defines its function anew in each turn.
                if own.iter().all(|known| known.definition.to_string() != function.definition.to_string()) {
                    own.push(function.clone());
                }
            }
        }
        self.doubt_functions(|name| differing.iter().any(|other| other == name));
        self.arguments = self.arguments.filter(|own| other.arguments.as_ref() == Some(own));
        if self.pushed_folders != other.pushed_folders {
            self.pushed_folders.clear();
        }
        self.options.are_unknown |= self.options != other.options;
        self.has_configured_git |= other.has_configured_git;
        self
    }
}

/// One state that holds only what all of these agree on.
pub(super) fn merge(shells: Vec<Shell>) -> Option<Shell> {
    shells.into_iter().reduce(Shell::keep_common)
}

pub(super) fn union(mut shells: Vec<Shell>, more: Vec<Shell>) -> Vec<Shell> {
    for shell in more {
        if !shells.contains(&shell) {
            shells.push(shell);
        }
    }
    if shells.len() > MAX_STATES { merge(shells).into_iter().collect() } else { shells }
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
