//! The formatter. It changes only the white space between tokens.

use unicode_width::UnicodeWidthStr;

use crate::{Diagnostic, FileId, Kind, Node, Severity, Sources, Span, parse};

const WIDTH: usize = 100;
const INDENT: usize = 2;

/// The file in the standard layout.
///
/// Atoms stay as written, comments stay where they are attached, and one blank line stays wherever
/// there were any between forms. A form that does not fit in 100 columns is broken, with each option
/// on its own line, and a scenario has a line for each step. Lines end as the file's first line does, in LF or CRLF.
///
/// ```
/// let mut sources = meld_syntax::Sources::default();
/// let file = sources.add("ward.meld", "( genls nurse\n  staff ) ; roles");
/// assert_eq!(meld_syntax::format(&sources, file), Ok("(genls nurse staff) ; roles\n".to_owned()));
/// ```
///
/// # Errors
///
/// The file's syntax errors, if it has any.
pub fn format(sources: &Sources, file: FileId) -> Result<String, Vec<Diagnostic>> {
    let mut tree = parse(sources, file);
    // Spacing the tokens would wipe out the only sign that a string has swallowed some forms.
    for diagnostic in tree.diagnostics.iter_mut().filter(|diagnostic| diagnostic.code == "runaway-string") {
        diagnostic.severity = Severity::Error;
    }
    tree.diagnostics.retain(Diagnostic::is_error);
    if !tree.diagnostics.is_empty() {
        return Err(tree.diagnostics);
    }
    let text = sources.get(file).text();
    let mut printer = Printer { text, comments: &tree.comments, output: String::new(), column: 0 };
    printer.file(&tree.forms);
    let uses_crlf = text.find('\n').is_some_and(|end| text[..end].ends_with('\r'));
    Ok(if uses_crlf { printer.output.replace('\n', "\r\n") } else { printer.output })
}

/// How a list is broken.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    Plain,
    /// Its first operand stays on the first line, and the others have a line each.
    Headed,
    /// The same, even if it would fit on one line.
    Steps,
    /// The variables of a loop, each on a line with its list.
    Pairs,
    /// The parts of a reason, as many on a line as fit.
    Filled,
}

impl Layout {
    fn of(node: &Node) -> Layout {
        let is_step = |node: &Node| matches!(node.call(), Some(("expect" | "given" | "stub", _)));
        match node.call() {
            Some(("scenario", [name, steps @ ..])) if name.list().is_none() && steps.iter().any(is_step) => {
                Layout::Steps
            }
            Some(("define" | "if", [first, ..])) if first.call().is_some() => Layout::Headed,
            _ if has_binders(node) => Layout::Headed,
            _ => Layout::Plain,
        }
    }

    /// That of `items[index]`, in the list `owner`.
    fn within(owner: &Node, items: &[Node], index: usize) -> Layout {
        match index.checked_sub(1).and_then(|before| items[before].name()) {
            Some(":because") => Layout::Filled,
            _ if index == 1 && has_binders(owner) => Layout::Pairs,
            _ => Layout::of(&items[index]),
        }
    }
}

fn has_binders(node: &Node) -> bool {
    let Some(("some" | "every" | "each", [binders, ..])) = node.call() else { return false };
    matches!(binders.list(), Some([Node { kind: Kind::Variable(_), .. }, _, ..]))
}

struct Printer<'a> {
    text: &'a str,
    /// Those not yet written.
    comments: &'a [Span],
    output: String,
    column: usize,
}

impl<'a> Printer<'a> {
    fn file(&mut self, forms: &[Node]) {
        for form in forms {
            self.top_level_comments(form.span.start);
            self.start_top_level_line(form.span);
            self.node(form, Layout::of(form), 0, 0);
        }
        self.top_level_comments(u32::MAX);
        if !self.output.is_empty() {
            self.output.push('\n');
        }
    }

    fn top_level_comments(&mut self, before: u32) {
        while let Some(comment) = self.take_comment(before) {
            if !self.write_if_trailing(comment) {
                self.start_top_level_line(comment);
                self.write(self.text[comment.range()].trim_end());
            }
        }
    }

    fn start_top_level_line(&mut self, item: Span) {
        if self.output.is_empty() {
            return;
        }
        self.keep_gap(item, true);
        self.new_line(0);
    }

    /// Leaves one blank line if there were any before `item`.
    fn keep_gap(&mut self, item: Span, is_wanted: bool) {
        if is_wanted && self.space_before(item).matches('\n').nth(1).is_some() {
            self.new_line(0);
        }
    }

    /// Writes `node` where the output stands, on a line indented by `indent`. `closers` brackets follow it.
    fn node(&mut self, node: &Node, layout: Layout, indent: usize, closers: usize) {
        match node.list() {
            Some(items) if layout == Layout::Steps || !self.fits(node, self.column + closers) => {
                self.broken((node, items), layout, indent, closers)
            }
            _ => self.flat(node),
        }
    }

    fn flat(&mut self, node: &Node) {
        let Some(items) = node.list() else { return self.write(&self.text[node.span.range()]) };
        self.write("(");
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.write(" ");
            }
            self.flat(item);
        }
        self.write(")");
    }

    fn broken(&mut self, (node, items): (&Node, &[Node]), layout: Layout, indent: usize, closers: usize) {
        let is_list = |item: &Node| item.list().is_some();
        // A list of lists has no head to indent under, so its items line up.
        let is_aligned =
            items.first().is_some_and(is_list) || matches!(layout, Layout::Pairs | Layout::Filled);
        let inner = if is_aligned { self.column + 1 } else { indent + INDENT };
        // The operands of `and` and its like go one to a line.
        let is_stacked = layout == Layout::Plain
            && items.iter().take_while(|item| !is_option(item)).filter(|item| is_list(item)).count() > 1;
        let mut line_indent = if is_aligned { inner } else { indent };
        let mut line_is_full = false;
        self.write("(");
        for (index, item) in items.iter().enumerate() {
            let closers = if index + 1 == items.len() { closers + 1 } else { 0 };
            let keeps_gaps = layout == Layout::Steps && index > 1;
            let follows_comment = self.inner_comments(item.span.start, inner, keeps_gaps);
            let is_option_value = index > 1 && is_option(&items[index - 1]);
            let starts_line = if follows_comment || index == 0 {
                follows_comment
            } else if is_option(item) || line_is_full {
                true
            } else if layout == Layout::Pairs {
                index % 2 == 0
            } else if matches!(layout, Layout::Headed | Layout::Steps) {
                index > 1 && !is_option_value
            } else if is_option_value || (items.len() == 2 && !is_list(&items[0]) && self.can_hang(item)) {
                false
            } else {
                (is_stacked && is_list(item)) || !self.fits(item, self.column + 1 + closers)
            };
            if starts_line {
                self.keep_gap(item.span, keeps_gaps);
                self.new_line(inner);
                line_indent = inner;
            } else if index > 0 {
                self.write(" ");
            }
            line_is_full = is_list(item) && (is_stacked || !self.fits(item, self.column + closers));
            // What is broken on the first line stands further in than the lines after it.
            let is_heading = layout == Layout::Headed && index == 1 && !starts_line;
            let item_indent = if is_heading { inner } else { line_indent };
            self.node(item, Layout::within(node, items, index), item_indent, closers);
        }
        if self.inner_comments(node.span.end, inner, layout == Layout::Steps) {
            self.new_line(indent);
        }
        self.write(")");
    }

    /// Whether `node` is a list whose head fits on this line, so that `(not (or` can stay together.
    fn can_hang(&self, node: &Node) -> bool {
        node.call().is_some_and(|(head, _)| self.column + " (".len() + head.width() <= WIDTH)
    }

    /// Writes the comments before the offset `before`, and says whether there were any.
    fn inner_comments(&mut self, before: u32, indent: usize, keeps_gaps: bool) -> bool {
        let count = self.comments.len();
        while let Some(comment) = self.take_comment(before) {
            if !self.write_if_trailing(comment) {
                self.keep_gap(comment, keeps_gaps);
                self.new_line(indent);
                self.write(self.text[comment.range()].trim_end());
            }
        }
        self.comments.len() < count
    }

    fn take_comment(&mut self, before: u32) -> Option<Span> {
        let (&comment, rest) = self.comments.split_first().filter(|(comment, _)| comment.start < before)?;
        self.comments = rest;
        Some(comment)
    }

    /// Writes a comment that follows code on its line. It keeps its distance, for authors align them.
    fn write_if_trailing(&mut self, comment: Span) -> bool {
        let space = self.space_before(comment);
        let is_trailing = !self.output.is_empty() && !space.contains('\n');
        if is_trailing {
            let distance = space.chars().filter(|character| character.is_whitespace()).count();
            self.write(&" ".repeat(distance.max(1)));
            self.write(self.text[comment.range()].trim_end());
        }
        is_trailing
    }

    fn space_before(&self, span: Span) -> &'a str {
        let before = &self.text[..span.start as usize];
        &before[before.trim_end_matches(|space: char| space.is_whitespace() || space == '\u{feff}').len()..]
    }

    /// Whether `node` can stand on one line of which `taken` columns are used otherwise.
    fn fits(&self, node: &Node, taken: usize) -> bool {
        let holds_comment = self.comments.first().is_some_and(|comment| comment.start < node.span.end);
        !holds_comment && WIDTH.checked_sub(taken).and_then(|room| self.room_after(node, room)).is_some()
    }

    /// What is left of `room` after `node` on one line. It gives up early, so long lists cost little.
    fn room_after(&self, node: &Node, room: usize) -> Option<usize> {
        let Some(items) = node.list() else {
            let written = &self.text[node.span.range()];
            let is_hopeless = written.len() > 16 * WIDTH || written.contains('\n');
            return if is_hopeless { None } else { room.checked_sub(written.width()) };
        };
        let room = room.checked_sub(items.len().max(1) + 1)?;
        items.iter().try_fold(room, |room, item| self.room_after(item, room))
    }

    fn write(&mut self, text: &str) {
        for (index, line) in text.lines().enumerate() {
            if index > 0 {
                self.new_line(0);
            }
            self.output.push_str(line);
            self.column += line.width();
        }
    }

    fn new_line(&mut self, indent: usize) {
        self.output.push('\n');
        self.output.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
    }
}

fn is_option(node: &Node) -> bool {
    node.name().is_some_and(|name| name.len() > 1 && name.starts_with(':'))
}
