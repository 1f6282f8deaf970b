//! `table.txt`, read apart from the tracer's own reader.

/// The entry of one program, or of one subcommand such as `git push`.
pub(crate) struct Entry {
    pub(crate) command: String,
    pub(crate) kind: String,
    pub(crate) operands: String,
    pub(crate) options: Vec<Listed>,
}

/// One spelling of an option.
pub(crate) struct Listed {
    pub(crate) spelling: String,
    /// Whether it takes the next word as its value.
    pub(crate) takes_word: bool,
    pub(crate) has_mark: bool,
}

pub(crate) fn entries() -> Vec<Entry> {
    let text = concat!(
        include_str!("../../src/programs/table.txt"),
        include_str!("../../src/programs/git/table.txt")
    )
    .replace("\n ", " ");
    let rows: Vec<Vec<&str>> = text
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| line.splitn(4, '|').map(str::trim).collect())
        .collect();
    let mut entries = Vec::new();
    for row in &rows {
        for name in row[0].split(' ') {
            entries.push(Entry {
                command: name.replace('+', " "),
                kind: row[1].to_owned(),
                operands: row[2].to_owned(),
                options: listed(row[3], &rows),
            });
        }
    }
    entries
}

fn listed(column: &str, rows: &[Vec<&str>]) -> Vec<Listed> {
    let mut options = Vec::new();
    for option in column.split_whitespace() {
        if option.starts_with('@') {
            options.extend(listed(rows.iter().find(|row| row[0] == option).unwrap()[3], rows));
            continue;
        }
        let spellings = option.split(['=', '?', '>']).next().unwrap().split(',');
        options.extend(spellings.map(|spelling| Listed {
            spelling: spelling.to_owned(),
            takes_word: option.contains('='),
            has_mark: option.contains('>'),
        }));
    }
    options
}
