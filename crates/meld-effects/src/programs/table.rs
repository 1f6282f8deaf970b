//! Reading `table.txt`, and a command line by it.

use crate::text::known;

const TABLE: &str = concat!(include_str!("table.txt"), include_str!("git/table.txt"));

/// Marks that make a run do less. `--no-NAME` takes back the one that `--NAME` gave.
const NARROWING_MARKS: [&str; 4] = ["dry", "names", "staged", "standard"];

/// One entry.
#[derive(Clone, Copy)]
pub(super) struct ProgramSpec {
    pub(super) kind: &'static str,
    pub(super) operands: &'static str,
    options: &'static str,
}

pub(super) fn find(name: &str) -> Option<ProgramSpec> {
    let mut rest = TABLE;
    while let Some((line, after)) = rest.split_once('\n') {
        if let Some((names, _)) = line.split_once(" | ").filter(|_| !line.starts_with('#'))
            && names.split(' ').any(|listed| listed == name)
        {
            let more: usize =
                after.split_inclusive('\n').take_while(|line| line.starts_with(' ')).map(str::len).sum();
            let mut columns = rest[names.len() + 2..line.len() + more].splitn(3, '|').map(str::trim);
            return Some(ProgramSpec {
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
pub(super) struct CommandLine {
    pub(super) operands: Vec<String>,
    /// How many operands stand before `--`, if there is one.
    pub(super) before_dashes: Option<usize>,
    /// Each mark or role that an option gave, with its value, and how many operands came before it.
    pub(super) given: Vec<(&'static str, String, usize)>,
    pub(super) has_unknown_flag: bool,
    /// Whether an option was taken for a longer one.
    has_abbreviation: bool,
}

/// One way in which a program may read its words.
#[derive(Clone, Copy)]
struct ParseMode {
    /// The first operand ends the options.
    in_order: bool,
    abbreviates: bool,
}

impl CommandLine {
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

impl ProgramSpec {
    fn flags(self) -> Vec<(&'static str, Flag)> {
        let mut flags = Vec::new();
        for option in self.options.split_ascii_whitespace() {
            if option.starts_with('@') {
                flags.extend(find(option).into_iter().flat_map(ProgramSpec::flags));
                continue;
            }
            let (option, mark) =
                option.split_once('>').map_or((option, None), |(option, mark)| (option, Some(mark)));
            let (spellings, role) =
                option.split_once(['=', '?']).map_or((option, None), |(all, role)| (all, Some(role)));
            let flag = Flag { role, is_attached_only: option.contains('?'), mark };
            flags.extend(spellings.split(',').map(|spelling| (spelling, flag)));
        }
        flags
    }

    /// Each way in which the program may read `words`. Nothing here tells an abbreviation from an option that the
    /// table lacks, so such words have two readings. `may_be_in_order` adds the reading of a POSIX program.
    pub(super) fn readings(
        self,
        words: &[String],
        in_order: bool,
        may_be_in_order: bool,
    ) -> Vec<CommandLine> {
        let flags = if words.iter().any(|word| word.starts_with('-')) { self.flags() } else { Vec::new() };
        let mut lines = Vec::new();
        for in_order in [in_order].into_iter().chain((may_be_in_order && !in_order).then_some(true)) {
            let line = read(&flags, words, ParseMode { in_order, abbreviates: true });
            let other = line
                .has_abbreviation
                .then(|| read(&flags, words, ParseMode { in_order, abbreviates: false }));
            lines.extend([line].into_iter().chain(other));
        }
        lines
    }
}

fn exact(flags: &[(&str, Flag)], written: &str) -> Option<Flag> {
    flags.iter().find(|(spelling, _)| *spelling == written).map(|&(_, flag)| flag)
}

/// Where an abbreviation fits several options the program fails, so any but a dry run will do.
fn abbreviated(flags: &[(&str, Flag)], written: &str) -> Option<Flag> {
    let longer = flags.iter().filter(|(spelling, _)| spelling.starts_with(written));
    longer.map(|&(_, flag)| flag).min_by_key(|flag| flag.mark == Some("dry"))
}

fn read(flags: &[(&str, Flag)], words: &[String], reading: ParseMode) -> CommandLine {
    let (mut line, mut rest) = (CommandLine::default(), words.iter());
    while let Some(word) = rest.next() {
        if word == "--" {
            line.before_dashes = Some(line.operands.len());
            break;
        } else if word.starts_with("--") {
            line.long_option(flags, word, reading, &mut rest);
        } else if word.starts_with('-') && word.len() > 1 {
            for (at, letter) in word.char_indices().skip(1) {
                let (flag, after) = (exact(flags, &format!("-{letter}")), &word[at + letter.len_utf8()..]);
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
        } else {
            line.operands.push(word.clone());
            if reading.in_order {
                break;
            }
        }
    }
    line.operands.extend(rest.cloned());
    line
}

impl CommandLine {
    fn long_option(
        &mut self,
        flags: &[(&str, Flag)],
        word: &str,
        reading: ParseMode,
        rest: &mut std::slice::Iter<'_, String>,
    ) {
        let (name, attached) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let mut flag = exact(flags, name);
        if flag.is_none() && reading.abbreviates {
            flag = abbreviated(flags, name);
            self.has_abbreviation |= flag.is_some();
        }
        if flag.is_none()
            && let Some(positive) = name.strip_prefix("--no-").map(|name| format!("--{name}"))
            && let Some(negated) = exact(flags, &positive).or_else(|| abbreviated(flags, &positive))
        {
            self.given.retain(|given| Some(given.0) != negated.mark || !NARROWING_MARKS.contains(&given.0));
            return;
        }
        self.note(flag, name, attached, rest);
    }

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

/// One run of a program that the table knows.
pub(super) struct Invocation<'a> {
    pub(super) name: &'a str,
    pub(super) entry: ProgramSpec,
    /// All that follows the name.
    pub(super) words: &'a [String],
    pub(super) line: CommandLine,
    pub(super) input: &'a str,
}
