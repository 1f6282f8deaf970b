//! Forms that describe names: the hierarchy, parameters, required context, code ranks and times.

use ddic_engine::Number;
use ddic_engine::write::Code;
use foldhash::HashMap;
use meld_syntax::{Diagnostic, Kind, Node, Span};

use super::Reader;
use super::forms::{Form, Meaning};
use super::shape::{Call, each, misplaced, repeated};
use crate::program::{Edge, Parameter, Part, Requirement, Usage, intern};

/// The most parameters that one action may have.
const MAX_PARAMETERS: usize = 1024;

impl<'text> Reader<'_, 'text> {
    pub(super) fn edges(&mut self, call: Call<'_, 'text>, form: Form) -> Option<()> {
        let (child, parents) = if form.meaning == Meaning::Intersection {
            let [parents @ .., child] = self.problems.exactly::<3>(call, form.arguments)?;
            (child, parents.as_slice())
        } else {
            let [first, second] = self.problems.exactly(call, form.arguments)?;
            let (child, parent) =
                if form.meaning == Meaning::Over { (second, first) } else { (first, second) };
            (child, std::slice::from_ref(parent))
        };
        if call.arguments.iter().all(|argument| argument.list().is_some()) {
            call.arguments.iter().for_each(|argument| self.warn_of_norms_in(argument));
            return Some(());
        }
        let child = self.name(child, Part::Child);
        let parents: Option<smallvec::SmallVec<[u32; 2]>> =
            each(parents, |parent| self.name(parent, Part::Parent));
        let (child, layer) = (child?, self.layer.index);
        if form.meaning == Meaning::Instance {
            self.introduced.insert(child);
        }
        let parents = parents?.into_iter().filter(|&parent| parent != child);
        self.program.edges.extend(parents.map(|parent| Edge { child, parent, layer, span: call.span }));
        Some(())
    }

    pub(super) fn parameter(&mut self, call: Call<'_, 'text>, form: Form) -> Option<()> {
        let [action, name, kind] = self.problems.exactly(call, form.arguments)?;
        let (action, name, kind) = (
            self.name(action, Part::Signed),
            self.problems.text(name, "a name"),
            self.name(kind, Part::Type),
        );
        let (action, name, kind, span) = (action?, name?, kind?, call.span);
        let action_text = self.program.names[action as usize].clone();
        let list = self.program.parameters.entry(action).or_default();
        if let Some(first) =
            list.first().filter(|first| first.span.file != span.file || first.layer != self.layer.index)
        {
            let message = format!("the parameters of `{action_text}` are declared in two files");
            let error = repeated("split-parameters", message, first.span, span);
            return self
                .problems
                .fail(error.help("their order matters and that of files does not, so keep them in one"));
        }
        if let Some(first) = self.parameter_spans.insert((action, name.clone()), span) {
            let message = format!("`{action_text}` has two parameters called `{name}`");
            return self.problems.fail(repeated("duplicate-parameter", message, first, span));
        }
        if list.len() == MAX_PARAMETERS {
            let message = format!("`{action_text}` has over {MAX_PARAMETERS} parameters");
            return self.problems.fail(Diagnostic::error("too-large", span, message));
        }
        list.push(Parameter { name: name.into_owned(), kind, layer: self.layer.index, span });
        Some(())
    }

    pub(super) fn requirement(&mut self, call: Call<'_, 'text>, form: Form) -> Option<()> {
        let ([action, key] | [action, key, _]) = call.arguments else {
            return self.problems.fail(call.miscounted(3, "2 or 3", &form.shape()));
        };
        let (action, key) = (self.name(action, Part::Signed), self.problems.text(key, "a context key"));
        if let Some(kind) = call.arguments.get(2) {
            self.problems.text(kind, "a type")?;
        }
        self.program.requirements.push(Requirement {
            action: action?,
            key: key?.into_owned(),
            layer: self.layer.index,
        });
        Some(())
    }

    pub(super) fn prevalence(&mut self, call: Call<'_, 'text>, form: Form) -> Option<()> {
        if call.arguments.is_empty() {
            return self.problems.fail(call.miscounted(1, "at least 1", &form.shape()));
        }
        if let Some(first) = self.layer.prevalence {
            let error = repeated(
                "duplicate-prevalence",
                "codes are ranked twice in one layer".to_owned(),
                first,
                call.span,
            );
            return self
                .problems
                .fail(error.help("list all codes in one `codePrevalence`, the highest first"));
        }
        self.layer.prevalence = Some(call.span);
        let mut listed: HashMap<u32, Span> = HashMap::default();
        for (node, rank) in call.arguments.iter().zip((1..=call.arguments.len() as u32).rev()) {
            let Some(code) = self.code(node, Part::Ranked) else { continue };
            let entry = &mut self.program.codes[code as usize];
            entry.rank = rank;
            if let Some(first) = listed.insert(code, node.span) {
                self.problems.report(repeated(
                    "duplicate-code",
                    format!("`{}` is ranked twice", entry.name),
                    first,
                    node.span,
                ));
            }
        }
        Some(())
    }

    /// Reads a code of the current layer.
    pub(super) fn code(&mut self, node: &Node<'text>, part: Part) -> Option<u32> {
        let text = self.problems.text(node, "the name of a code")?;
        if text.is_empty() {
            return self
                .problems
                .fail(misplaced(node, "the name of a code").help("a code's name cannot be empty"));
        }
        let name = intern(&mut self.code_names, text);
        Usage::note(&mut self.code_usages, name, part, node.span);
        Some(self.code_named(Some(name)))
    }

    pub(super) fn code_named(&mut self, name: Option<u32>) -> u32 {
        *self.layer.codes.entry(name).or_insert_with(|| {
            let name = name.map(|name| self.code_names[name as usize].to_string()).unwrap_or_default();
            self.program.codes.push(Code { name, rank: 0 });
            self.program.codes.len() as u32 - 1
        })
    }

    pub(super) fn time(&mut self, node: &Node<'text>) -> Option<u32> {
        Some(intern(&mut self.program.times, self.problems.text(node, "the name of a time")?))
    }

    pub(super) fn before(&mut self, call: Call<'_, 'text>, form: Form) -> Option<()> {
        let [earlier, later] = self.problems.exactly(call, form.arguments)?;
        let (earlier, later) = (self.time(earlier), self.time(later));
        self.program.time_edges.push(Edge {
            child: later?,
            parent: earlier?,
            layer: self.layer.index,
            span: call.span,
        });
        Some(())
    }

    pub(super) fn header(&mut self, call: Call<'_, 'text>, form: Form) -> Option<()> {
        let [value] = self.problems.exactly(call, form.arguments)?;
        if form.meaning == Meaning::Case {
            self.warn_of_norms_in(value);
            return Some(());
        }
        match value.kind {
            Kind::Number(text) if matches!(text.parse().ok().and_then(Number::to_i64), Some(1 | 2)) => {
                Some(())
            }
            _ => self.problems.fail(
                Diagnostic::error("unknown-schema-version", value.span, "unknown schema version")
                    .label(value.span, "this must be 1 or 2"),
            ),
        }
    }
}
