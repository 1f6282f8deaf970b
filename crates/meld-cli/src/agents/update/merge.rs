//! Merging a user's edits of a starter file with a newer starter.

use diffy::{ConflictStyle, MergeOptions};

/// Longer than any that the files themselves may hold.
const MARKER_LENGTH: usize = 12;
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// `own` with what has changed from its origin to `new`; or else the same with conflicts marked. Its origin is the one
/// that it is most like, of `released` and `new`.
pub(super) fn merge(own: &str, released: &[&str], new: &str) -> Result<String, String> {
    let mark = if own.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
    let line_end = if own.contains("\r\n") { "\r\n" } else { "\n" };
    let plain: String = own[mark.len()..].lines().map(|line| format!("{line}\n")).collect();
    let origins = [new].into_iter().chain(released.iter().copied());
    let origin = origins.min_by_key(|origin| distance(origin, &plain)).unwrap_or(new);
    if origin == new {
        return Ok(own.to_owned());
    }
    let mut options = MergeOptions::new();
    options.set_conflict_style(ConflictStyle::Diff3).set_conflict_marker_length(MARKER_LENGTH);
    let merged = options.merge(origin, &plain, new).or_else(|marked| settle(&marked));
    let as_saved = |text: String| format!("{mark}{}", text.replace('\n', line_end));
    merged.map(as_saved).map_err(as_saved)
}

/// Whether a text still has marks that `merge` has set.
pub(super) fn has_conflicts(text: &str) -> bool {
    text.lines()
        .any(|line| ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(|it| line.starts_with(it)))
}

/// In lines.
fn distance(from: &str, to: &str) -> usize {
    let patch = diffy::create_patch(from, to);
    patch
        .hunks()
        .iter()
        .flat_map(|hunk| hunk.lines())
        .filter(|line| !matches!(line, diffy::Line::Context(_)))
        .count()
}

/// Settles the conflicts in which one side has only added lines, as when both add rules at the end.
fn settle(marked: &str) -> Result<String, String> {
    let (mut text, mut is_settled) = (String::new(), true);
    let mut parts: Vec<String> = Vec::new();
    let is_marker = |line: &str, sign: &str| line.starts_with(&sign.repeat(MARKER_LENGTH));
    for line in marked.split_inclusive('\n') {
        if ["<", "|", "="].get(parts.len()).is_some_and(|sign| is_marker(line, sign)) {
            parts.push(String::new());
        } else if let [own, origin, new] = &parts[..]
            && is_marker(line, ">")
        {
            let both = keep_both(own, origin, new);
            is_settled &= both.is_some();
            text += &both.unwrap_or_else(|| {
                format!("<<<<<<< yours\n{own}||||||| the old starter\n{origin}=======\n{new}>>>>>>> the new starter\n")
            });
            parts.clear();
        } else {
            parts.last_mut().unwrap_or(&mut text).push_str(line);
        }
    }
    if is_settled && parts.is_empty() { Ok(text) } else { Err(text) }
}

fn indent(lines: &str) -> usize {
    let first = lines.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    first.len() - first.trim_start().len()
}

/// Indented lines belong to what stands before them, so they must not land under something else.
fn keep_both(own: &str, origin: &str, new: &str) -> Option<String> {
    if origin.is_empty() {
        return Some(if indent(new) > indent(own) { [new, own] } else { [own, new] }.concat());
    }
    let is_apart = |added: &&str| {
        indent(added) == 0 || indent(added) <= indent(origin) && !added.trim_start().starts_with([':', '-'])
    };
    for (grown, other) in [(own, new), (new, own)] {
        if let Some(added) = grown.strip_prefix(origin).filter(is_apart) {
            return Some([other, added].concat());
        }
        if let Some(added) = grown.strip_suffix(origin).filter(|added| added.ends_with('\n')) {
            return Some([added, other].concat());
        }
    }
    None
}
