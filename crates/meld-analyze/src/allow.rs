//! Comments that silence a warning: `; allow: unresolved-conflict, never-wins`.

use std::cell::RefCell;

use foldhash::HashMap;
use meld_syntax::{FileId, Sources, Span, parse_each};

const MARK: &str = "allow:";

pub(crate) struct Allowed<'a> {
    sources: &'a Sources,
    /// The comments of each file that has had a finding.
    comments: RefCell<HashMap<FileId, Vec<Span>>>,
}

impl<'a> Allowed<'a> {
    pub(crate) fn new(sources: &'a Sources) -> Allowed<'a> {
        Allowed { sources, comments: RefCell::default() }
    }

    /// Whether a comment names `code`: within the form, after it on its last line, or on the lines just above.
    pub(crate) fn silences(&self, form: Span, code: &str) -> bool {
        let source = self.sources.get(form.file);
        let mut by_file = self.comments.borrow_mut();
        let comments = by_file.entry(form.file).or_insert_with(|| match source.text().contains(MARK) {
            true => parse_each(self.sources, form.file, |_| {}).comments,
            false => Vec::new(),
        });
        let (before, after) =
            comments.split_at(comments.partition_point(|comment| comment.start < form.start));
        let lines_above = (1..source.line(form.start)).rev();
        let above = before.iter().rev().zip(lines_above).take_while(|&(comment, line)| {
            let start = source.line_starts()[source.line(comment.start) as usize - 1];
            source.line(comment.start) == line
                && source.text()[start as usize..comment.start as usize].trim().is_empty()
        });
        let within = after.iter().take_while(|comment| source.line(comment.start) <= source.line(form.end));
        above.map(|(comment, _)| comment).chain(within).any(|&comment| {
            let codes = self.sources.text(comment).trim_start_matches(';').trim_start().strip_prefix(MARK);
            let is_gap = |character: char| !character.is_alphanumeric() && character != '-';
            codes.is_some_and(|codes| codes.split(is_gap).any(|word| word == code))
        })
    }
}
