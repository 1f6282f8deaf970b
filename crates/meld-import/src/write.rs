//! The MELD that an import adds. A server's text leaves only through [`atom`] and [`string`], and never as a comment.
//!
//! Edges are written with `genls`. An `isa` would also make its name a form that changes nothing, so that after an enum
//! value `deny`, a mistaken `(deny * pay)` would compile.

use std::collections::BTreeSet;

use ddic_engine::Quoted;
use meld_syntax::printable;

use crate::error::abridged;
use crate::existing::Existing;
use crate::tool::{Kind, Parameter, Tool, Tools};

/// The parent of the types without members. As declared names, they are not taken for slips, as `Text` would be for
/// the enum value `test`.
pub(crate) const PLAIN_TYPES: &str = "ParameterType";
const MAX_DESCRIPTION: usize = 200;

pub(crate) const HEADER: &str = "\
; `meldc import` wrote this file, and it is yours to edit. A later import only appends to it.
;
; To let a tool run without asking, delete its `requireApproval`.
; To refuse a tool, delete its `permittedToDo-WRT`.
; To refuse some calls, add a prohibition such as (forbiddenToDo * (TOOL (glob \"**/.env\"))).
";

pub(crate) struct Writer<'a> {
    pub(crate) existing: Existing,
    tools: &'a Tools,
    pub(crate) policy: String,
    pub(crate) declarations: String,
    plain_types: BTreeSet<&'static str>,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(existing: Existing, tools: &'a Tools) -> Writer<'a> {
        let (policy, declarations, plain_types) = Default::default();
        Writer { existing, tools, policy, declarations, plain_types }
    }

    /// Starts a paragraph of the policy.
    pub(crate) fn remark(&mut self, words: &str) {
        self.policy += &format!("\n; {words}\n");
    }

    pub(crate) fn permit(&mut self, tool: &str) {
        self.policy += &permission(tool);
    }

    /// Writes the permission as a comment. A tool's name has no line break, so it cannot end that.
    pub(crate) fn offer_permission(&mut self, tool: &str) {
        self.policy += &format!("; {}", permission(tool));
    }

    pub(crate) fn hold(&mut self, tool: &str, because: &str) {
        self.policy += &format!("(requireApproval * {} :because {})\n", atom(tool), string(because));
    }

    /// Declares what the file lacks of `tool`. New parameters come last, so patterns keep their meaning.
    pub(crate) fn declare(&mut self, tool: &Tool) {
        if self.existing.declared_elsewhere.contains(&tool.name) {
            return;
        }
        let (name, mut forms) = (atom(&tool.name), String::new());
        let known = self.existing.own.remove(&tool.name);
        if known.is_none() {
            if self.existing.can_take_parent(&tool.name) {
                self.existing.place(&tool.name, "ActionType");
                forms += &format!("(genls {name} ActionType)\n");
            }
            let words = tool.description.split_whitespace().collect::<Vec<_>>().join(" ");
            if !words.is_empty() {
                let description = string(&printable(&abridged(&words, MAX_DESCRIPTION)));
                forms += &format!("(actionDescription {name} {description})\n");
            }
        }
        let mut members = String::new();
        for parameter in &tool.parameters {
            let enum_type = format!("{}.{}", tool.name, parameter.name);
            match known.as_ref().and_then(|known| known.get(&parameter.name)) {
                None => {
                    let kind = atom(&self.new_type(parameter, enum_type, &mut members));
                    forms += &format!("(actionParameter {name} {} {kind})\n", atom(&parameter.name));
                }
                // Under a type that the user chose or gave a parent, a new value could gain their permissions.
                Some(kind) if *kind == enum_type && !self.existing.is_placed(kind) => {
                    members += &self.members(parameter, kind);
                }
                Some(_) => {}
            }
        }
        if !forms.is_empty() || !members.is_empty() {
            self.declarations += &format!("\n{forms}{members}");
        }
    }

    /// The type of a new parameter. An enum is plain text if its type's name is taken.
    fn new_type(&mut self, parameter: &Parameter, enum_type: String, members: &mut String) -> String {
        if !self.existing.used.contains(&enum_type) && !self.tools.has(&enum_type) {
            let edges = self.members(parameter, &enum_type);
            if !edges.is_empty() {
                members.push_str(&edges);
                return enum_type;
            }
        }
        let plain = if let Kind::Plain(name) = parameter.kind { name } else { "Text" };
        self.plain_types.insert(plain);
        plain.to_owned()
    }

    fn members(&mut self, parameter: &Parameter, enum_type: &str) -> String {
        let Kind::Enum(values) = &parameter.kind else { return String::new() };
        let mut edges = String::new();
        for value in values.iter().filter(|value| ![enum_type, PLAIN_TYPES].contains(&value.as_str())) {
            if self.existing.can_take_parent(value) && self.existing.place(value, enum_type) {
                edges += &format!("(genls {} {})\n", atom(value), atom(enum_type));
            }
        }
        edges
    }

    /// The policy and then the declarations, each under its heading if it has anything.
    pub(crate) fn finish(mut self) -> String {
        let mut text = self.policy;
        if !self.declarations.is_empty() {
            text += "\n; Declarations. The patterns of a rule follow the order of the parameters.\n";
            text += &self.declarations;
        }
        self.plain_types
            .retain(|name| self.existing.can_take_parent(name) && self.existing.place(name, PLAIN_TYPES));
        if !self.plain_types.is_empty() {
            text.push('\n');
            text.extend(self.plain_types.iter().map(|name| format!("(genls {name} {PLAIN_TYPES})\n")));
        }
        text
    }
}

fn permission(tool: &str) -> String {
    format!("(permittedToDo-WRT Imported * {})\n", atom(tool))
}

/// Only plain words go bare. Quotes never change a name, and they show a reader where it ends.
fn atom(name: &str) -> String {
    let is_plain = name.chars().all(|character| character.is_alphanumeric() || "-_./".contains(character));
    if is_plain { Quoted(name).to_string() } else { string(name) }
}

fn string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
