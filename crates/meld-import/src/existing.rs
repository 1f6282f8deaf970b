//! What the rules say before an import. It is read from their forms, so they need not compile.

use std::collections::{HashMap, HashSet};

use meld_compile::program::ACTION_TYPES;
use meld_syntax::{Diagnostic, FileId, Kind, Node, Sources};

#[derive(Default)]
pub(crate) struct Existing {
    /// The actions that the imported file declares, each with the types of its parameters.
    pub(crate) own: HashMap<String, HashMap<String, String>>,
    /// The actions that other files declare.
    pub(crate) declared_elsewhere: HashSet<String>,
    /// The actions that the imported file holds for every agent and every call.
    pub(crate) held: HashSet<String>,
    /// Each name, and those directly under it.
    children: HashMap<String, HashSet<String>>,
    /// The names that are under another.
    placed: HashSet<String>,
    /// All names in the hierarchy and in rules.
    pub(crate) used: HashSet<String>,
}

impl Existing {
    /// Takes in one file. Gives its first syntax error, if it has any.
    pub(crate) fn read(&mut self, sources: &Sources, file: FileId, is_own: bool) -> Option<Diagnostic> {
        let tree = meld_syntax::parse(sources, file);
        for form in &tree.forms {
            let Some((head, arguments)) = form.call() else { continue };
            let texts: Vec<&str> = arguments.iter().map_while(Node::text).collect();
            match (head, &texts[..]) {
                ("actionParameter", &[action, name, kind]) => {
                    if let Some(parameters) = self.declare(action, is_own) {
                        parameters.insert(name.to_owned(), kind.to_owned());
                    }
                    self.used.insert(kind.to_owned());
                }
                (
                    "isa" | "genls" | "genlPreds" | "narrowerThan" | "behavior-subsumes" | "context-subsumes",
                    &[child, parent],
                )
                | ("broaderThan", &[parent, child]) => self.read_edge(child, parent, is_own),
                ("behavior-intersects" | "context-intersects", &[one, other, child]) => {
                    [one, other].into_iter().for_each(|parent| self.read_edge(child, parent, is_own));
                }
                ("actionDescription", _) => {}
                _ => {
                    if is_own && head == "requireApproval" {
                        self.held.extend(always_held(arguments).map(str::to_owned));
                    }
                    self.read_names(arguments);
                }
            }
        }
        tree.diagnostics.into_iter().find(Diagnostic::is_error)
    }

    fn declare(&mut self, action: &str, is_own: bool) -> Option<&mut HashMap<String, String>> {
        self.used.insert(action.to_owned());
        if !is_own {
            self.declared_elsewhere.insert(action.to_owned());
            return None;
        }
        Some(self.own.entry(action.to_owned()).or_default())
    }

    fn read_edge(&mut self, child: &str, parent: &str, is_own: bool) {
        if ACTION_TYPES.contains(&parent) {
            self.declare(child, is_own);
        }
        self.place(child, parent);
    }

    fn read_names(&mut self, nodes: &[Node<'_>]) {
        let mut pending: Vec<&Node<'_>> = nodes.iter().collect();
        while let Some(node) = pending.pop() {
            self.used.extend(node.text().map(str::to_owned));
            pending.extend(node.list().unwrap_or_default());
        }
    }

    /// Notes an edge of the hierarchy. Gives whether it is new.
    pub(crate) fn place(&mut self, child: &str, parent: &str) -> bool {
        self.used.extend([child, parent].map(str::to_owned));
        self.placed.insert(child.to_owned());
        self.children.entry(parent.to_owned()).or_default().insert(child.to_owned())
    }

    /// Whether a rule about `name` is also about other names.
    pub(crate) fn is_kind(&self, name: &str) -> bool {
        self.children.contains_key(name) || ACTION_TYPES.contains(&name)
    }

    pub(crate) fn is_placed(&self, name: &str) -> bool {
        self.placed.contains(name)
    }

    /// Whether `name` can go under a type without effect on other rules. A first parent makes a name deeper,
    /// and that would change which rule wins if it is a role.
    pub(crate) fn can_take_parent(&self, name: &str) -> bool {
        !self.is_kind(name) && (self.is_placed(name) || !self.used.contains(name))
    }
}

/// The action of `(requireApproval * action)`, if the form has no condition.
fn always_held<'a>(arguments: &'a [Node<'_>]) -> Option<&'a str> {
    match arguments {
        [Node { kind: Kind::Wildcard, .. }, action] => action.text(),
        [Node { kind: Kind::Wildcard, .. }, action, option, _] if option.name() == Some(":because") => {
            action.text()
        }
        _ => None,
    }
}
