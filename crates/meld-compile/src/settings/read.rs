//! One YAML file to a tree of settings.

use std::collections::HashMap;
use std::sync::Arc;

use ddic_engine::normalize;
use meld_syntax::{Diagnostic, FileId, Span};
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput, Tag};

use super::{Data, Entries, Entry, MAX_ALIASED_VALUES, MAX_DEPTH, MAX_FILE_BYTES, Setting, scalar, shown};

/// An error after which the rest of the file is not read.
type Fatal = Box<Diagnostic>;

/// The file's top-level map, or `None` if it has errors.
pub(super) fn read(file: FileId, text: &str, diagnostics: &mut Vec<Diagnostic>) -> Option<Entries> {
    let before = diagnostics.len();
    let entries = check_text(file, text).and_then(|()| Reader::new(file, text, diagnostics).stream());
    let entries = entries.map_err(|error| diagnostics.push(*error)).ok();
    entries.filter(|_| !diagnostics[before..].iter().any(Diagnostic::is_error))
}

/// Whether an editor would hide the character, or show other lines for it than the parser sees.
pub(super) fn is_hidden(character: char) -> bool {
    matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

fn check_text(file: FileId, text: &str) -> Result<(), Fatal> {
    if text.len() > MAX_FILE_BYTES {
        let message = format!("this settings file is larger than {} MiB", MAX_FILE_BYTES >> 20);
        return Err(Diagnostic::error("settings-too-large", Span::new(file, 0, 0), message).into());
    }
    let is_refused = |&(offset, character): &(usize, char)| match character {
        '\t' | '\n' => false,
        '\r' => !text[offset + 1..].starts_with('\n'),
        _ => character.is_control() || is_hidden(character),
    };
    let Some((offset, character)) = text.char_indices().find(is_refused) else { return Ok(()) };
    let span = Span::new(file, offset, offset + character.len_utf8());
    Err(invisible(character, span).into())
}

fn invisible(character: char, span: Span) -> Diagnostic {
    let code = u32::from(character);
    let (what, help) = match character {
        '\r' => ("carriage return", "save the file with LF or CRLF line endings".to_owned()),
        _ => ("character", format!("remove it, or write `\\u{code:04X}` inside double quotes")),
    };
    Diagnostic::error("settings-invisible-character", span, format!("stray invisible {what} U+{code:04X}"))
        .help(help)
}

/// A value, with the measures that an alias of it adds to the file.
#[derive(Clone)]
struct Node {
    setting: Setting,
    size: usize,
    height: usize,
}

struct Reader<'a> {
    file: FileId,
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    /// The parser counts characters, and spans count bytes.
    offsets: Vec<u32>,
    anchors: HashMap<usize, Node>,
    aliased: usize,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    fn new(file: FileId, text: &'a str, diagnostics: &'a mut Vec<Diagnostic>) -> Reader<'a> {
        let offsets = text.char_indices().map(|(offset, _)| offset as u32).collect();
        let parser = Parser::new_from_str(text);
        Reader { file, text, parser, offsets, anchors: HashMap::new(), aliased: 0, diagnostics }
    }

    fn offset(&self, marker: Marker) -> usize {
        self.offsets.get(marker.index()).map_or(self.text.len(), |&offset| offset as usize)
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Fatal> {
        match self.parser.next() {
            Some(Ok((event, span))) => {
                let start = self.offset(span.start);
                let written = self.text.get(start..self.offset(span.end)).unwrap_or_default();
                let length = match event {
                    Event::Scalar(_, ScalarStyle::SingleQuoted, ..) => quoted_length(written, b'\''),
                    Event::Scalar(_, ScalarStyle::DoubleQuoted, ..) => quoted_length(written, b'"'),
                    _ => written.trim_end_matches([' ', '\r', '\n']).len(),
                };
                Ok((event, Span::new(self.file, start, start + length)))
            }
            Some(Err(error)) => {
                let start = self.offset(*error.marker());
                Err(self.syntax_error(start, error.info()).into())
            }
            None => Ok((Event::StreamEnd, Span::new(self.file, self.text.len(), self.text.len()))),
        }
    }

    fn syntax_error(&self, start: usize, cause: &str) -> Diagnostic {
        let span = Span::new(self.file, start, self.text.ceil_char_boundary(start + 1));
        let error = Diagnostic::error("settings-syntax", span, format!("invalid YAML: {}", shown(cause)));
        let (before, after) = self.text.split_at(start);
        if after.starts_with('*') {
            error.help("`*` starts an alias; put a glob in quotes, as in `\"*.pem\"`")
        } else if after.starts_with("```") {
            error.help("remove the Markdown fence")
        } else if let Some(colon) = before.rfind(":\u{a0}") {
            let space = Span::new(self.file, colon + 1, colon + 3);
            error.label(space, "this is a no-break space").help("replace the no-break space with a plain one")
        } else {
            error
        }
    }

    fn stream(&mut self) -> Result<Entries, Fatal> {
        let mut found: Option<Arc<Entries>> = None;
        loop {
            let (event, span) = self.next()?;
            let Setting { data, span } = match event {
                Event::StreamEnd => return Ok(found.map(Arc::unwrap_or_clone).unwrap_or_default()),
                Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd => continue,
                _ => self.node(event, span, 0, false)?.setting,
            };
            let error = match data {
                Data::Null => continue,
                _ if found.is_some() => {
                    Diagnostic::error("settings-several-documents", span, "this is a second YAML document")
                        .help(
                            "a settings file holds one; remove the `---`, or move this part to its own file",
                        )
                }
                Data::Map(entries) => {
                    found = Some(entries);
                    continue;
                }
                _ => Diagnostic::error(
                    "settings-not-a-map",
                    span,
                    "a settings file must be a map of keys to values",
                )
                .help("write lines like `key: value`, with a space after the colon"),
            };
            return Err(error.into());
        }
    }

    /// Reads the value that `event` starts, inside `depth` collections.
    fn node(&mut self, event: Event<'a>, span: Span, depth: usize, is_in_list: bool) -> Result<Node, Fatal> {
        let too_deep = || {
            let message = format!("settings are nested more than {MAX_DEPTH} deep");
            Err(Diagnostic::error("settings-too-deep", span, message).into())
        };
        let (node, anchor) = match event {
            Event::Alias(anchor) => {
                let node = self.alias(anchor, span)?;
                return if depth + node.height > MAX_DEPTH { too_deep() } else { Ok(node) };
            }
            Event::Scalar(written, style, anchor, tag) => {
                let data = self.scalar(&written, style, tag.as_deref(), span, is_in_list);
                let height = usize::from(matches!(data, Data::List { .. }));
                (Node { setting: Setting { data, span }, size: text_size(&written), height }, anchor)
            }
            Event::SequenceStart(..) | Event::MappingStart(..) if depth == MAX_DEPTH => return too_deep(),
            Event::SequenceStart(anchor, tag) => (self.list(tag.as_deref(), span, depth + 1)?, anchor),
            Event::MappingStart(anchor, tag) => (self.map(tag.as_deref(), span, depth + 1)?, anchor),
            _ => {
                return Err(
                    Diagnostic::error("settings-syntax", span, "invalid YAML: expected a value").into()
                );
            }
        };
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Result<Node, Fatal> {
        let Some(mut node) = self.anchors.get(&anchor).cloned() else {
            let message = "this alias stands inside the value that it names";
            return Err(Diagnostic::error("settings-recursive-alias", span, message).into());
        };
        self.aliased += node.size;
        if self.aliased > MAX_ALIASED_VALUES {
            let message = format!("the aliases of this file expand to more than {MAX_ALIASED_VALUES} values");
            return Err(Diagnostic::error("settings-too-large", span, message).into());
        }
        node.setting.span = span;
        Ok(node)
    }

    fn scalar(
        &mut self,
        written: &str,
        style: ScalarStyle,
        tag: Option<&Tag>,
        span: Span,
        is_in_list: bool,
    ) -> Data {
        let tag = tag.map(tag_name);
        let is_plain = style == ScalarStyle::Plain;
        if is_plain {
            self.check_edges(written, span);
        }
        match tag.as_deref() {
            None if !is_plain => return scalar::text(written),
            Some("!" | "!!str") => return scalar::text(written),
            // Every item of the list is commented out.
            Some("!append") if is_plain && written.is_empty() => {
                return Data::List { items: Arc::default(), appends: true };
            }
            _ => {}
        }
        let data = scalar::resolve(written, span).map_err(|error| self.diagnostics.push(*error));
        let Ok(data) = data else { return Data::Null };
        match (tag.as_deref(), &data) {
            (None, _) => self.diagnostics.extend(scalar::lint(written, &data, is_in_list, span)),
            (Some("!!null"), Data::Null) | (Some("!!float"), Data::Number(_)) => {}
            (Some("!!int"), Data::Number(number)) if !number.to_string().contains('.') => {}
            (Some("!!bool"), Data::Boolean(_)) => {}
            (Some(tag), _) => self.refuse_tag(tag, span),
        }
        data
    }

    fn list(&mut self, tag: Option<&Tag>, mut span: Span, depth: usize) -> Result<Node, Fatal> {
        let appends = self.check_tag(tag, &["!", "!!seq", "!append"], span).as_deref() == Some("!append");
        let (mut items, mut size, mut height) = (Vec::new(), 1, 1);
        loop {
            let (event, place) = self.next()?;
            if event == Event::SequenceEnd {
                let data = Data::List { items: Arc::new(items), appends };
                return Ok(Node {
                    setting: Setting { data, span: self.close(span, place, ']') },
                    size,
                    height,
                });
            }
            let item = self.node(event, place, depth, true)?;
            span.end = span.end.max(item.setting.span.end);
            (size, height) = (size + item.size, height.max(item.height + 1));
            items.push(item.setting);
        }
    }

    fn map(&mut self, tag: Option<&Tag>, mut span: Span, depth: usize) -> Result<Node, Fatal> {
        self.check_tag(tag, &["!", "!!map"], span);
        let (mut entries, mut size, mut height) = (Entries::new(), 1, 1);
        loop {
            let (event, key_span) = self.next()?;
            if event == Event::MappingEnd {
                let setting =
                    Setting { data: Data::Map(Arc::new(entries)), span: self.close(span, key_span, '}') };
                return Ok(Node { setting, size, height });
            }
            let key = self.key(event, key_span)?;
            let (event, place) = self.next()?;
            // A value that is left out has no place of its own.
            let is_absent =
                matches!(&event, Event::Scalar(text, ScalarStyle::Plain, 0, None) if text.is_empty());
            let value = self.node(event, if is_absent { key_span } else { place }, depth, false)?;
            span.end = span.end.max(value.setting.span.end);
            (size, height) = (size + text_size(&key) + value.size, height.max(value.height + 1));
            if let Some(first) = entries.get(&key) {
                let message = format!("the key `{}` is given twice", shown(&key));
                let error = Diagnostic::error("settings-duplicate-key", key_span, message);
                self.diagnostics
                    .push(error.label(first.key_span, "first given here").help("keep one of them"));
            } else {
                entries.insert(key, Entry { key_span, setting: value.setting });
            }
        }
    }

    /// Takes in a closing bracket. A block has none, and its end is reported at whatever comes next.
    fn close(&self, span: Span, end: Span, bracket: char) -> Span {
        let is_bracket = end.start < end.end && self.text[end.range()].starts_with(bracket);
        if is_bracket { Span { end: end.start + 1, ..span } } else { span }
    }

    /// A key is its text as written: `404` and `"404"` are one key.
    fn key(&mut self, event: Event<'a>, span: Span) -> Result<String, Fatal> {
        let Event::Scalar(written, style, anchor, tag) = event else {
            let error =
                Diagnostic::error("settings-bad-key", span, "a key must be text, not a list, map or alias");
            return Err(error.help("put it in quotes if it is text").into());
        };
        if style == ScalarStyle::Plain {
            self.check_edges(&written, span);
            if written == "<<" && tag.is_none() {
                let error = Diagnostic::error("settings-merge-key", span, "YAML 1.2 has no merge key `<<`");
                self.diagnostics
                    .push(error.help("write the keys out, or alias the whole map, as in `key: *name`"));
            }
        }
        self.check_tag(tag.as_deref(), &["!", "!!str"], span);
        if anchor != 0 {
            let data = self.scalar(&written, style, tag.as_deref(), span, true);
            self.anchors.insert(
                anchor,
                Node { setting: Setting { data, span }, size: text_size(&written), height: 0 },
            );
        }
        Ok(normalize(&written).into_owned())
    }

    /// Text pasted from a web page is often indented with no-break spaces, which YAML takes as part of a word.
    fn check_edges(&mut self, written: &str, span: Span) {
        let edges = written.chars().take(1).chain(written.chars().next_back());
        let mut blanks =
            edges.filter(|&edge| edge.is_whitespace() || matches!(edge, '\u{200b}' | '\u{2060}'));
        self.diagnostics.extend(blanks.next().map(|blank| invisible(blank, span)));
    }

    fn check_tag(&mut self, tag: Option<&Tag>, allowed: &[&str], span: Span) -> Option<String> {
        let name = tag_name(tag?);
        if !allowed.contains(&name.as_str()) {
            self.refuse_tag(&name, span);
        }
        Some(name)
    }

    fn refuse_tag(&mut self, tag: &str, span: Span) {
        let error = |code, message: String| Diagnostic::error(code, span, message);
        self.diagnostics.push(match tag {
            "!append" => error("settings-bad-append", "`!append` must be followed by a list".to_owned())
                .help("write `key: !append [item]`"),
            "!!null" | "!!bool" | "!!int" | "!!float" | "!!str" | "!!seq" | "!!map" => {
                error("settings-bad-tag", format!("the tag `{tag}` does not fit here")).help("remove the tag")
            }
            _ => error("settings-bad-tag", format!("unknown tag `{}`", shown(tag)))
                .help("the one tag beyond YAML's own is `!append`; put text that starts with `!` in quotes"),
        });
    }
}

/// The parser's span for a quoted scalar runs on over a comment that follows it.
fn quoted_length(written: &str, quote: u8) -> usize {
    let mut bytes = written.bytes().enumerate().skip_while(|&(_, byte)| byte != quote).skip(1).peekable();
    while let Some((offset, byte)) = bytes.next() {
        let is_escape = match quote {
            b'"' => byte == b'\\',
            _ => byte == quote && bytes.peek().is_some_and(|&(_, next)| next == quote),
        };
        if is_escape {
            bytes.next();
        } else if byte == quote {
            return offset + 1;
        }
    }
    written.len()
}

fn tag_name(tag: &Tag) -> String {
    let name = format!("{}{}", tag.handle, tag.suffix);
    name.strip_prefix("tag:yaml.org,2002:").map_or_else(|| name.clone(), |suffix| format!("!!{suffix}"))
}

fn text_size(text: &str) -> usize {
    1 + text.len() / 64
}
