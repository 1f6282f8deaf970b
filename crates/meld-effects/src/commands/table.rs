//! Reading `table.txt`.

const TABLE: &str = include_str!("table.txt");

/// What an entry says of a program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// It has these options before its next word.
    Leading,
    /// It has these options from here on.
    Options,
    /// It is another name for the words in the last column.
    Alias,
    /// It starts a command, after so many operands.
    Starts(Start, usize),
    /// It sends statements to a database, and so many of its operands are no statements.
    Client(&'static str, usize),
}

/// How a program starts another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    Here,
    /// Here, as the value of an option such as `-m`.
    ByOption,
    /// Here, unless the word is a subcommand of its own.
    Perhaps,
    /// In a container, or on another machine.
    There,
    /// The same, by a shell that gets the words joined.
    ThereAsText,
}

/// One entry, for one of its subcommands.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// Words joined by `+`.
    subcommand: &'static str,
    pub(super) kind: Kind,
    pub(super) options: &'static str,
}

/// What an option is known to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Switch,
    /// A switch that is short for this one.
    ShortFor(&'static str),
    /// It takes a value, which has this use.
    Value(&'static str),
}

/// The names and the other columns of each entry.
fn rows() -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut rest = TABLE;
    let row = move || {
        let line = rest.split_inclusive('\n').next()?;
        let more = rest[line.len()..].split_inclusive('\n').take_while(|line| line.starts_with(' '));
        let (row, after) = rest.split_at(line.len() + more.map(str::len).sum::<usize>());
        rest = after;
        Some(row)
    };
    std::iter::from_fn(row).filter(|row| !row.starts_with('#')).filter_map(|row| row.split_once('|'))
}

pub(super) fn entries(program: &str) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (_, columns) in rows().filter(|(names, _)| names.split_ascii_whitespace().any(|name| name == program))
    {
        let mut columns = columns.splitn(3, '|').map(str::trim);
        let [subcommands, kind, options] = [(); 3].map(|()| columns.next().unwrap_or_default());
        let kind = kind_of(kind);
        entries.extend(subcommands.split(' ').map(|subcommand| Entry { subcommand, kind, options }));
    }
    entries
}

fn kind_of(column: &'static str) -> Kind {
    let (name, count) = column.split_once(' ').unwrap_or((column, "0"));
    let count = count.parse().unwrap_or(usize::MAX);
    match name {
        "leading" => Kind::Leading,
        "options" => Kind::Options,
        "alias" => Kind::Alias,
        "here" => Kind::Starts(Start::Here, count),
        "perhaps" => Kind::Starts(Start::Perhaps, count),
        "there" => Kind::Starts(Start::There, count),
        "there-text" => Kind::Starts(Start::ThereAsText, count),
        language => Kind::Client(language, count),
    }
}

impl Entry {
    /// How many of `words` follow the subcommand, if they start with it.
    pub(super) fn operand_count(&self, words: &[&str]) -> Option<usize> {
        let mut rest = words.iter();
        let mut subcommand = self.subcommand.split('+').filter(|word| !word.is_empty());
        subcommand.all(|word| rest.next() == Some(&word)).then_some(rest.len())
    }

    /// The role of an option that comes after `words`.
    pub(super) fn role(&self, words: &[&str], option: &str) -> Option<Role> {
        let count = self.operand_count(words)?;
        if self.kind == Kind::Alias || self.kind == Kind::Leading && count > 0 {
            return None;
        }
        self.options.split_ascii_whitespace().find_map(|item| {
            let (spellings, role) = match (item.split_once('='), item.split_once('>')) {
                (Some((spellings, purpose)), _) => (spellings, Role::Value(purpose)),
                (_, Some((spellings, long))) => (spellings, Role::ShortFor(long)),
                _ => (item, Role::Switch),
            };
            spellings.split(',').any(|spelling| spelling == option).then_some(role)
        })
    }
}
