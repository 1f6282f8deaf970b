//! Reading `table.txt`, and a command line by it.

use crate::text::known;

const TABLE: &str = include_str!("table.txt");

/// One entry.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) kind: &'static str,
    pub(super) operands: &'static str,
    options: &'static str,
}

pub(super) fn find(name: &str) -> Option<Entry> {
    let mut rest = TABLE;
    while let Some((line, after)) = rest.split_once('\n') {
        if let Some((names, _)) = line.split_once(" | ").filter(|_| !line.starts_with('#'))
            && names.split(' ').any(|listed| listed == name)
        {
            let more: usize =
                after.split_inclusive('\n').take_while(|line| line.starts_with(' ')).map(str::len).sum();
            let mut columns = rest[names.len() + 2..line.len() + more].splitn(3, '|').map(str::trim);
            return Some(Entry {
                kind: columns.next()?,
                operands: columns.next()?,
                options: columns.next()?,
            });
        }
        rest = after;
    }
    None
}

#[derive(Clone, Copy)]
struct Flag {
    /// The role of its value, if it takes one.
    role: Option<&'static str>,
    is_attached_only: bool,
    mark: Option<&'static str>,
}

/// A command line, as its program reads it.
#[derive(Default)]
pub(super) struct Line {
    pub(super) operands: Vec<String>,
    /// How many operands stand before `--`, if there is one.
    pub(super) before_dashes: Option<usize>,
    /// Each mark or role that an option gave, with its value, and how many operands came before it.
    pub(super) given: Vec<(&'static str, String, usize)>,
    pub(super) has_unknown_flag: bool,
}

impl Line {
    pub(super) fn has(&self, mark: &str) -> bool {
        self.values(mark).next().is_some()
    }

    pub(super) fn values<'a>(&'a self, role: &str) -> impl DoubleEndedIterator<Item = &'a str> {
        self.given.iter().filter(move |given| given.0 == role).map(|given| given.1.as_str())
    }

    /// The last of several counts.
    pub(super) fn value(&self, role: &str) -> Option<&str> {
        self.values(role).next_back()
    }
}

impl Entry {
    fn flags(self) -> impl Iterator<Item = (&'static str, Flag)> + Clone {
        self.options.split_ascii_whitespace().flat_map(|option| {
            let (option, mark) =
                option.split_once('>').map_or((option, None), |(option, mark)| (option, Some(mark)));
            let (spellings, role) =
                option.split_once(['=', '?']).map_or((option, None), |(all, role)| (all, Some(role)));
            let flag = Flag { role, is_attached_only: option.contains('?'), mark };
            spellings.split(',').map(move |spelling| (spelling, flag))
        })
    }

    /// Where a cut spelling fits several options the program fails, so any but a dry run will do.
    fn flag(self, written: &str) -> Option<Flag> {
        let exact = self.flags().find(|&(spelling, _)| spelling == written);
        let mut longer =
            self.flags().filter(|(spelling, _)| written.len() > 2 && spelling.starts_with(written));
        exact
            .or_else(|| longer.clone().find(|(_, flag)| flag.mark != Some("dry")).or_else(|| longer.next()))
            .map(|(_, flag)| flag)
    }

    /// Options may follow operands, unless `in_order`: then the first operand ends them.
    pub(super) fn read(self, words: &[String], in_order: bool) -> Line {
        let (mut line, mut rest) = (Line::default(), words.iter());
        while let Some(word) = rest.next() {
            if word == "--" {
                line.before_dashes = Some(line.operands.len());
            } else if word.starts_with("--") {
                let (name, attached) =
                    word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
                if name.starts_with("--no-dry") {
                    line.given.retain(|given| given.0 != "dry");
                }
                line.note(self.flag(name), name, attached, &mut rest);
                continue;
            } else if word.starts_with('-') && word.len() > 1 {
                for (at, letter) in word.char_indices().skip(1) {
                    let (flag, after) = (self.flag(&format!("-{letter}")), &word[at + letter.len_utf8()..]);
                    line.note(
                        flag,
                        &letter.to_string(),
                        Some(after).filter(|after| !after.is_empty()),
                        &mut rest,
                    );
                    if flag.is_some_and(|flag| flag.role.is_some()) {
                        break;
                    }
                }
                continue;
            } else {
                line.operands.push(word.clone());
                if !in_order {
                    continue;
                }
            }
            line.operands.extend(rest.by_ref().cloned());
        }
        line
    }
}

impl Line {
    fn note(
        &mut self,
        flag: Option<Flag>,
        name: &str,
        attached: Option<&str>,
        rest: &mut std::slice::Iter<'_, String>,
    ) {
        let position = self.operands.len();
        let Some(Flag { role, is_attached_only, mark }) = flag else {
            self.has_unknown_flag = true;
            self.given.extend(known(name).is_none().then(|| ("unknown", String::new(), position)));
            return;
        };
        self.given.extend(mark.map(|mark| (mark, String::new(), position)));
        let Some(role) = role else { return };
        let mut next = || rest.next().cloned().unwrap_or_default();
        let value =
            attached.map_or_else(|| if is_attached_only { String::new() } else { next() }, str::to_owned);
        // These two take a name and then a value.
        self.given.push(match role {
            "pair" => ("text", next(), position),
            "named" => ("read", next(), position),
            _ => (role, value, position),
        });
    }
}
