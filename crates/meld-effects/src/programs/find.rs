//! `find`. Tests of names, paths and types are worked out; any other may go either way.

use super::search::MAX_LISTED;
use super::table::Invocation;
use crate::effect::Access;
use crate::files::pattern::matches;
use crate::files::view::Kind;
use crate::limit::{Limit, Step};
use crate::shell::state::Shell;
use crate::text::{
    ANY_WORDS, OPTIONAL_LINE, UNKNOWN, base_name, below, has_gap, join, optional_lines, parent,
};
use crate::tracer::Tracer;

const WITH_VALUE: &str = "amin anewer atime cmin cnewer ctime fstype gid group ilname inum iregex links lname mmin mtime \
                          newer newermt newerat newerct perm regex regextype samefile size uid used user xtype";

enum Expression<'a> {
    All(Vec<Expression<'a>>),
    Any(Vec<Expression<'a>>),
    Not(Box<Expression<'a>>),
    /// A test and its value.
    Test(&'a str, &'a str),
    /// An action, by its place among all.
    Action(usize),
    Prune,
    True,
    Maybe,
}

enum Action<'a> {
    Print,
    Delete,
    /// Its name, and its words up to `;` or `+`.
    Run(&'a str, &'a [String], bool),
}

#[derive(Default)]
struct Parser<'a> {
    rest: &'a [String],
    actions: Vec<Action<'a>>,
    written: Vec<&'a str>,
    depths: (usize, Option<usize>),
    prints_otherwise: bool,
    /// With `-depth` or `-delete`, `-prune` does nothing.
    goes_deep_first: bool,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> &'a str {
        self.rest.split_off_first().map_or("", String::as_str)
    }

    fn any(&mut self) -> Expression<'a> {
        let mut alternatives = vec![Vec::new()];
        while let Some(word) = self.rest.first() {
            match word.as_str() {
                ")" => break,
                "-o" | "-or" | "," => {
                    // After a comma the next part runs whatever came of this one.
                    let last = alternatives.len() - 1;
                    alternatives[last].extend((self.next() == ",").then_some(Expression::Maybe));
                    alternatives.push(Vec::new());
                }
                _ => {
                    let (last, next) = (alternatives.len() - 1, self.primary());
                    alternatives[last].push(next);
                }
            }
        }
        self.next();
        Expression::Any(alternatives.into_iter().map(Expression::All).collect())
    }

    fn primary(&mut self) -> Expression<'a> {
        let action = match self.next() {
            "(" => return self.any(),
            "!" | "-not" => return Expression::Not(Box::new(self.primary())),
            "-a" | "-and" | "-true" | "-xdev" | "-mount" => return Expression::True,
            "-prune" => return Expression::Prune,
            test @ ("-name" | "-iname" | "-path" | "-ipath" | "-wholename" | "-type") => {
                return Expression::Test(test, self.next());
            }
            option @ ("-maxdepth" | "-mindepth" | "-depth") => {
                match option {
                    "-maxdepth" => self.depths.1 = self.next().parse().ok(),
                    "-mindepth" => self.depths.0 = self.next().parse().unwrap_or(0),
                    _ => self.goes_deep_first = true,
                }
                return Expression::True;
            }
            "-print" | "-print0" => Action::Print,
            "-delete" => {
                self.goes_deep_first = true;
                Action::Delete
            }
            name @ ("-exec" | "-execdir" | "-ok" | "-okdir") => {
                let ends = |at: &usize| {
                    self.rest[*at] == ";" || self.rest[*at] == "+" && *at > 0 && self.rest[*at - 1] == "{}"
                };
                let (words, rest) =
                    self.rest.split_at((0..self.rest.len()).find(ends).unwrap_or(self.rest.len()));
                self.rest = rest;
                Action::Run(name, words, self.next() == "+")
            }
            other => {
                let name = other.trim_start_matches('-');
                self.prints_otherwise |= ["printf", "ls"].contains(&name);
                if ["fprint", "fprint0", "fprintf", "fls"].contains(&name) {
                    let path = self.next();
                    self.written.push(path);
                }
                if name.ends_with("printf") || WITH_VALUE.split_whitespace().any(|listed| listed == name) {
                    self.next();
                }
                return Expression::Maybe;
            }
        };
        self.actions.push(action);
        Expression::Action(self.actions.len() - 1)
    }
}

/// One file under test.
struct Candidate<'a> {
    path: &'a str,
    kind: Option<Kind>,
    /// The actions that may be taken on it.
    actions: Vec<usize>,
    is_pruned: bool,
}

impl Expression<'_> {
    /// `None` is either way. `is_sure` says whether this part is reached for sure.
    fn test(&self, file: &mut Candidate<'_>, mut is_sure: bool, actions: &[Action<'_>]) -> Option<bool> {
        match self {
            Expression::All(parts) | Expression::Any(parts) => {
                let (decisive, mut is_known) = (matches!(self, Expression::Any(_)), true);
                for part in parts {
                    match part.test(file, is_sure, actions) {
                        Some(result) if result == decisive => return Some(decisive),
                        Some(_) => {}
                        None => (is_known, is_sure) = (false, false),
                    }
                }
                is_known.then_some(!decisive)
            }
            Expression::Not(inner) => inner.test(file, is_sure, actions).map(|result| !result),
            Expression::Test(_, value) if has_gap(value) || has_gap(file.path) => None,
            Expression::Test(test, value) => match (*test, file.kind) {
                ("-name", _) => Some(matches(value, base_name(file.path))),
                ("-iname", _) => Some(matches(&value.to_lowercase(), &base_name(file.path).to_lowercase())),
                ("-ipath", _) => Some(matches(&value.to_lowercase(), &file.path.to_lowercase())),
                ("-type", Some(Kind::Folder)) => Some(value.contains('d')),
                ("-type", Some(Kind::Link)) => Some(value.contains('l')),
                ("-type", kind) => {
                    (kind.is_some() && ["f", "d", "l"].contains(value)).then_some(*value == "f")
                }
                _ => Some(matches(value, file.path)),
            },
            Expression::Action(action) => {
                file.actions.push(*action);
                matches!(actions[*action], Action::Print).then_some(true)
            }
            Expression::Prune => {
                file.is_pruned |= is_sure;
                Some(true)
            }
            Expression::True => Some(true),
            Expression::Maybe => None,
        }
    }
}

impl Tracer<'_> {
    pub(super) fn find(&mut self, shell: &mut Shell, run: &Invocation<'_>) -> Step<Option<String>> {
        let options = run
            .words
            .iter()
            .take_while(|word| ["-H", "-L", "-P", "-E", "--"].contains(&word.as_str()))
            .count();
        let is_start = |word: &&String| !word.starts_with(['-', '(', '!']);
        let (starts, rest) =
            run.words[options..].split_at(run.words[options..].iter().take_while(is_start).count());
        Limit::Nesting
            .check(rest.iter().filter(|word| ["(", "!", "-not"].contains(&word.as_str())).count() / 8)?;
        let mut parser = Parser { rest, ..Parser::default() };
        let mut expression = parser.any();
        if rest.iter().any(|word| word.contains(ANY_WORDS)) || !parser.rest.is_empty() {
            self.unknown_program()?;
        }
        parser.written.iter().try_for_each(|path| self.file(&shell.view, Access::Write, path))?;
        if parser.actions.is_empty() {
            parser.actions.push(Action::Print);
            expression = Expression::All(vec![expression, Expression::Action(0)]);
        }
        let only_prints = parser.actions.iter().all(|action| matches!(action, Action::Print));
        if only_prints && (self.printed.is_none() || parser.prints_otherwise) {
            return Ok(None);
        }

        let deletes = parser.actions.iter().any(|action| match action {
            Action::Run(_, words, _) => words.first().is_some_and(|program| base_name(program) == "rm"),
            other => matches!(other, Action::Delete),
        });
        let here = [".".to_owned()];
        let starts = if starts.is_empty() { &here[..] } else { starts };
        let follows = run.words.iter().any(|word| word == "-L" || word == "-follow");
        let (mut found, mut visited) = (vec![Vec::<String>::new(); parser.actions.len()], 0);
        let mut enter = |path: &str, kind: Option<Kind>, depth: usize| {
            let mut file = Candidate { path, kind, actions: Vec::new(), is_pruned: false };
            if depth >= parser.depths.0 {
                expression.test(&mut file, true, &parser.actions);
            }
            file.actions.iter().for_each(|&action| found[action].push(path.to_owned()));
            visited += 1;
            let is_cut_short = only_prints && visited > 10 * MAX_LISTED;
            !(file.is_pruned && !parser.goes_deep_first || is_cut_short)
                && parser.depths.1.is_none_or(|maximum| depth < maximum)
        };
        for start in starts.iter().map(|start| start.replace(OPTIONAL_LINE, "")) {
            let Some(top) = shell.view.resolve(&start, true) else {
                enter(UNKNOWN, None, usize::MAX);
                continue;
            };
            if deletes && self.wipes(Access::Delete, &top)? {
                continue;
            }
            if enter(&start, shell.view.kind(&top), 0) {
                self.walk(&shell.view, &top, follows, &mut |_, entry| {
                    let path = join(&start, below(&top, entry.path).unwrap_or(entry.name));
                    Ok(enter(&path, Some(entry.kind), entry.depth))
                })?;
            }
        }

        let mut printed = Vec::new();
        for (action, paths) in parser.actions.iter().zip(found) {
            match *action {
                Action::Print => printed.extend(paths),
                // The start counts too, as it may hold more by the time that the command runs.
                Action::Delete => starts
                    .iter()
                    .chain(&paths)
                    .try_for_each(|path| self.file(&shell.view, Access::Delete, path))?,
                Action::Run(name, words, is_batch) => {
                    self.run_on(shell, words, &paths, is_batch, name.ends_with("dir"))?
                }
            }
        }
        let is_known = only_prints && visited <= 10 * MAX_LISTED && printed.len() <= MAX_LISTED;
        Ok(is_known.then(|| optional_lines(&printed.join("\n"))))
    }

    fn run_on(
        &mut self,
        shell: &mut Shell,
        words: &[String],
        paths: &[String],
        is_batch: bool,
        is_in_folder: bool,
    ) -> Step {
        let without_mark: Vec<String> = words.iter().filter(|word| *word != "{}").cloned().collect();
        // With no file found now, the rest of the command still counts.
        if is_batch && !is_in_folder
            || paths.is_empty() && !words.iter().any(|word| word.contains("{}") && word != "{}")
        {
            return self.repeated_program(shell, &[&without_mark, paths].concat());
        }
        for path in paths {
            let mut child = shell.clone();
            let name = if is_in_folder { join(".", base_name(path)) } else { path.clone() };
            if is_in_folder {
                child.view = child.view.within(parent(path));
            }
            self.repeated_program(
                &mut child,
                &words.iter().map(|word| word.replace("{}", &name)).collect::<Vec<_>>(),
            )?;
        }
        Ok(())
    }
}
