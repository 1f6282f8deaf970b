//! The examples of one page.

use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::shell::Shell;

/// A line of the page, and what is wrong there.
type Fault = (usize, String);

struct Block {
    /// The line of its opening fence.
    line: usize,
    language: String,
    mark: Option<Mark>,
    text: String,
}

/// What a comment says of the next block.
enum Mark {
    /// It is written to this file.
    File(String),
    /// It is quoted from this file.
    From(String),
    /// It needs programs beside `meldc` and those of every system.
    Needs,
}

impl Mark {
    /// At the very start, `needs` speaks of the page.
    fn read(html: &str, is_first: bool) -> Option<Mark> {
        match html.trim().strip_prefix("<!--")?.strip_suffix("-->")?.trim().split_once(':')? {
            ("file", name) => Some(Mark::File(name.trim().to_owned())),
            ("from", name) => Some(Mark::From(name.trim().to_owned())),
            ("needs", _) if !is_first => Some(Mark::Needs),
            _ => None,
        }
    }
}

pub(crate) fn run(markdown: &str, checkout: &Path, has_programs: bool) -> Vec<Fault> {
    let mut faults = Vec::new();
    let mut shell = Shell::new();
    shell.copy_in(&checkout.join("corpus"));
    for block in blocks(markdown, &mut faults) {
        match (&block.mark, block.language.as_str()) {
            (Some(Mark::File(name)), _) => shell.write(name, &block.text),
            (Some(Mark::From(name)), _) if !is_quoted_from(&block.text, &checkout.join(name)) => {
                faults.push((block.line, format!("{name} does not have these lines")));
            }
            (Some(Mark::Needs), _) if !has_programs => {}
            (None | Some(Mark::Needs), "console") => run_console(&mut shell, &block, &mut faults),
            (None, "lisp") => faults.extend(lisp_fault(&block.text).map(|fault| (block.line, fault))),
            _ => {}
        }
    }
    faults
}

fn blocks(markdown: &str, faults: &mut Vec<Fault>) -> Vec<Block> {
    let mut blocks = Vec::new();
    let (mut mark, mut open): (Option<Mark>, Option<Block>) = (None, None);
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        let line = || markdown[..range.start].matches('\n').count() + 1;
        match (event, &mut open) {
            (Event::Html(html), _) => mark = Mark::read(&html, range.start == 0).or(mark),
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))), _) => {
                let language = language.into_string();
                open = Some(Block { line: line(), language, mark: mark.take(), text: String::new() });
            }
            (Event::Text(text), Some(block)) => block.text.push_str(&text),
            (Event::Text(_), None) => {
                faults.extend(mark.take().map(|_| (line(), "no block follows the mark".to_owned())));
            }
            (Event::End(TagEnd::CodeBlock), _) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}

/// Indentation and the marks of a doc comment do not count.
fn is_quoted_from(text: &str, path: &Path) -> bool {
    let bare = |text: &str| -> String {
        text.lines().flat_map(|line| [line.trim_start_matches("//!").trim(), "\n"]).collect()
    };
    std::fs::read_to_string(path).is_ok_and(|source| bare(&source).contains(&bare(text)))
}

fn lisp_fault(text: &str) -> Option<String> {
    let mut shell = Shell::new();
    shell.write("example.meld", text);
    let has_tests = text.lines().any(|line| line.trim_start().starts_with("(expect"));
    let output = shell.run(if has_tests { "meldc test example.meld" } else { "meldc check example.meld" });
    (shell.status != 0).then(|| format!("the rules fail:\n{output}"))
}

fn run_console(shell: &mut Shell, block: &Block, faults: &mut Vec<Fault>) {
    let mut lines = (block.line + 1..).zip(block.text.lines()).peekable();
    while let Some((number, line)) = lines.next() {
        let Some(mut command) = line.strip_prefix("$ ").map(str::to_owned) else {
            return faults.push((number, "a console block starts with `$ `".to_owned()));
        };
        while let Some((_, more)) = lines.next_if(|_| command.ends_with('\\')) {
            command.extend(["\n", more]);
        }
        let shown = std::iter::from_fn(|| lines.next_if(|(_, line)| !line.starts_with("$ ")));
        let shown = shown.map(|(_, line)| line).collect::<Vec<_>>().join("\n");
        let output = shell.run(&command);
        if !fits(&visible_lines(&shown), &visible_lines(&output)) {
            faults
                .push((number, format!("$ {command}\n--- the page shows\n{shown}\n--- it wrote\n{output}")));
        }
    }
}

/// Editors strip white space from the ends of lines, and a reader cannot see it.
fn visible_lines(text: &str) -> Vec<&str> {
    text.trim_end().lines().map(str::trim_end).collect()
}

fn fits(shown: &[&str], output: &[&str]) -> bool {
    match shown.split_first() {
        None => output.is_empty(),
        Some((line, rest)) if line.trim() == "..." => {
            (0..=output.len()).any(|skip| fits(rest, &output[skip..]))
        }
        Some((line, rest)) => output.first() == Some(line) && fits(rest, &output[1..]),
    }
}
