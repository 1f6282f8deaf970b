//! Diagnostics as text for a terminal.
//!
//! ariadne indexes all of a text before it draws any, so it is given an [`Excerpt`], and the line
//! numbers of its drawing are then replaced by the file's own.

use ariadne::{Color, Config, Fmt, ReportKind};

use crate::excerpt::Excerpt;
use crate::{Diagnostic, Severity, Source, Sources, Span, printable};

/// How many labels are drawn. [`Diagnostic::report`] gives all.
const MOST_LABELS: usize = 24;
/// How many characters of a message, label or line of help are shown.
const LONGEST_TEXT: usize = 1000;
const MARGIN: Color = Color::Fixed(246);

struct Note<'a> {
    span: Span,
    message: &'a str,
    color: Option<Color>,
}

impl Diagnostic {
    /// The diagnostic with the source lines that it points at, ending in a line break.
    /// With `color`, it holds ANSI colour codes; it never holds other control characters.
    pub fn render(&self, sources: &Sources, color: bool) -> String {
        let paint = |wanted: Color| color.then_some(wanted);
        let (severity, accent) = match self.severity {
            Severity::Error => ("error", paint(Color::Red)),
            Severity::Warning => ("warning", paint(Color::Yellow)),
        };
        let notes = self.notes(accent, paint(Color::Blue));
        let last_line = notes.iter().map(|note| sources.get(note.span.file).line(note.span.end)).max();
        let width = last_line.unwrap_or(1).to_string().len();
        let margin =
            |number: &str, rest: &str| format!(" {number:>width$} {rest}").fg(paint(MARGIN)).to_string();

        let mut lines =
            vec![format!("{}: {}", format!("{severity}[{}]", self.code).fg(accent), shown(&self.message))];
        let mut places = vec![self.span];
        for note in &notes {
            if places.iter().all(|place| place.file != note.span.file) {
                places.push(note.span);
            }
        }
        for (index, place) in places.iter().enumerate() {
            let source = sources.get(place.file);
            let (line, column) = (source.line(place.start), source.column(place.start));
            let corner = margin("", if index == 0 { "╭─[" } else { "├─[" });
            lines.push(format!(
                "{corner} {}:{line}:{column} {}",
                shown(source.path()),
                "]".fg(paint(MARGIN))
            ));
            let in_file: Vec<&Note> = notes.iter().filter(|note| note.span.file == place.file).collect();
            for (number, bar, row) in draw(source, &in_file) {
                let number = number.map(|number| number.to_string()).unwrap_or_default();
                lines.push(margin(&number, &bar.to_string()) + row.trim_end());
            }
        }
        if let Some(more) = self.labels.len().checked_sub(MOST_LABELS).filter(|&more| more > 0) {
            lines.push(format!("{} and {more} more", margin("", "│")));
        }
        for (index, line) in self.help.iter().flat_map(|help| help.lines()).enumerate() {
            let title = if index == 0 { "help:" } else { "     " };
            lines.push(format!("{} {} {}", margin("", "│"), title.fg(paint(Color::Cyan)), shown(line)));
        }
        lines.push(format!("{}╯", "─".repeat(width + 2)).fg(paint(MARGIN)).to_string());
        lines.join("\n") + "\n"
    }

    /// The labels to draw, with one for the diagnostic's own place.
    fn notes(&self, primary: Option<Color>, secondary: Option<Color>) -> Vec<Note<'_>> {
        let holds = |outer: Span, inner: Span| {
            outer.file == inner.file && outer.start <= inner.start && inner.end <= outer.end
        };
        let is_own = |span: Span| holds(span, self.span) || holds(self.span, span);
        let mut notes = Vec::new();
        for label in self.labels.iter().take(MOST_LABELS) {
            let color = if is_own(label.span) { primary } else { secondary };
            notes.push(Note { span: label.span, message: &label.message, color });
        }
        if !notes.iter().any(|note| is_own(note.span)) {
            notes.push(Note { span: self.span, message: "here", color: primary });
        }
        notes
    }
}

/// The rows that show `notes` in `source`: a line number, the margin's bar, and the rest.
fn draw(source: &Source, notes: &[&Note]) -> Vec<(Option<u32>, char, String)> {
    if source.text().is_empty() {
        return Vec::new();
    }
    let excerpt = Excerpt::new(source, notes.iter().map(|note| note.span.range()));
    let mut located: Vec<_> =
        notes.iter().map(|note| (excerpt.locate(source, note.span.range()), note)).collect();
    // ariadne starts a new section whenever a label ends on an earlier line than the one before it.
    located.sort_by_key(|(range, _)| range.end);
    let labels = located.into_iter().map(|(range, note)| {
        let label = ariadne::Label::new(range).with_message(shown(note.message));
        note.color.into_iter().fold(label, ariadne::Label::with_color)
    });
    // Labels keep their colours when they are added before the configuration; the margin stays plain.
    let report = ariadne::Report::build(ReportKind::Error, 0..0)
        .with_labels(labels)
        .with_config(Config::new().with_color(false))
        .finish();
    let mut drawing = Vec::new();
    if report.write(ariadne::Source::from(excerpt.text.as_str()), &mut drawing).is_err() {
        return Vec::new();
    }
    let drawing = String::from_utf8_lossy(&drawing);
    let rows = drawing.lines().filter_map(|row| {
        let rest = row.trim_start_matches(|margin: char| margin == ' ' || margin.is_ascii_digit());
        let bar = rest.chars().next().filter(|bar| matches!(bar, '│' | '┆'))?;
        let index = row[..row.len() - rest.len()].trim().parse::<usize>().ok();
        let number = index.and_then(|index| *excerpt.line_numbers.get(index - 1)?);
        Some((number, bar, rest[bar.len_utf8()..].to_owned()))
    });
    rows.chain([(None, '│', String::new())]).collect()
}

fn shown(text: &str) -> String {
    match text.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => format!("{}…", printable(&text[..end])),
        None => printable(text).into_owned(),
    }
}
