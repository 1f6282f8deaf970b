//! The files that a recursive search would open.

use std::path::Path;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::overrides::{Override, OverrideBuilder};
use ignore::types::{Types, TypesBuilder};

use super::disk::read_text;
use super::pattern;
use super::view::{FileView, Kind};
use super::walk::Entry;
use crate::effect::Access;
use crate::limit::Step;
use crate::order::Mark;
use crate::text::{OPTIONAL_LINE, below, has_gap, join, parent};
use crate::tracer::Tracer;

/// A search of a file or a tree. The default skips what ripgrep skips, and the filters mean what its flags do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Search {
    /// The file or folder; the working folder if empty.
    pub path: String,
    /// Also open files and folders whose names start with a dot (`--hidden`).
    pub hidden: bool,
    /// Also open what `.gitignore`, `.ignore` and `.rgignore` name (`--no-ignore`).
    pub ignored: bool,
    /// Which of those files count otherwise.
    pub ignore_files: IgnoreFiles,
    /// Follow links below the top (`--follow`).
    pub follow_links: bool,
    /// Globs that select files, or with `!` exclude them (`--glob`). A selected file is opened even if it is
    /// hidden or ignored.
    pub globs: Vec<String>,
    /// File types that select files, such as `rust`, or with `!` exclude them (`--type`, `--type-not`).
    pub types: Vec<String>,
    /// How many levels to go down (`--max-depth`).
    pub max_depth: Option<usize>,
}

/// The files that tell a search what to leave out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IgnoreFiles {
    /// Git's, `.ignore` and `.rgignore`.
    #[default]
    Ripgrep,
    /// Only git's.
    Git,
    /// Each `.gitignore` in a folder that is searched. A line with `!` prevails wherever it stands.
    Ugrep,
}

/// One of grep's filters on base names.
pub(crate) enum NameFilter<'a> {
    Include(&'a str),
    Exclude(&'a str),
    ExcludeFolder(&'a str),
}

/// Ignore files, from the one that yields to the one that prevails.
const IGNORE_FILES: [&str; 4] = [".git/info/exclude", ".gitignore", ".ignore", ".rgignore"];

struct Filter<'a> {
    search: &'a Search,
    names: &'a [NameFilter<'a>],
    globs: Override,
    types: Types,
    /// Each with its place in `IGNORE_FILES` and the depth of the entries beside it; the one that prevails is last.
    ignores: Vec<(usize, usize, Gitignore)>,
    /// The depth from which entries lie in a git repository, and the user's ignore file.
    repository: Option<usize>,
    global: Option<String>,
}

impl Tracer<'_> {
    /// Reads what a search of `path` opens.
    pub(crate) fn search(
        &mut self,
        view: &FileView,
        path: &str,
        search: &Search,
        names: &[NameFilter<'_>],
    ) -> Step {
        let path = if path.is_empty() { "." } else { path };
        if !view.is_folder(&path.replace(OPTIONAL_LINE, "")) {
            return self.file(view, Access::Read, path);
        }
        // It may stop early, or leave out more than is known here.
        self.outline.mark(Mark::Guesses);
        self.walk_search(view, path, search, names, &mut |tracer, entry, _| {
            if entry.path != entry.real {
                tracer.emit_file(Access::Read, Some(entry.path))?;
            }
            tracer.emit_file(Access::Read, Some(entry.real))
        })
    }

    /// Visits the files that a search of a folder opens, each with its path from that folder.
    pub(crate) fn walk_search(
        &mut self,
        view: &FileView,
        folder: &str,
        search: &Search,
        names: &[NameFilter<'_>],
        visit: &mut dyn FnMut(&mut Self, &Entry<'_>, &str) -> Step,
    ) -> Step {
        let Some(top) = view.resolve(&folder.replace(OPTIONAL_LINE, ""), true) else { return Ok(()) };
        let mut filter = Filter {
            search,
            names,
            globs: globs(&view.resolve(".", true).unwrap_or_default(), &search.globs),
            types: types(&search.types),
            ignores: Vec::new(),
            repository: None,
            global: self.environment.home.as_ref().map(|home| format!("{home}/.config/git/ignore")),
        };
        if !search.ignored && search.ignore_files != IgnoreFiles::Ugrep {
            filter.read_ignores_above(&top);
        }
        self.walk(view, &top, search.follow_links, &mut |tracer, entry| {
            let passes = filter.passes(entry);
            if passes && entry.kind == Kind::File {
                visit(tracer, entry, below(&top, entry.path).unwrap_or(entry.name))?;
            }
            Ok(passes && search.max_depth.is_none_or(|maximum| entry.depth < maximum))
        })
    }
}

/// A filter that cannot be read might select anything.
fn globs(cwd: &str, globs: &[String]) -> Override {
    let build = |globs: &[String]| {
        let mut builder = OverrideBuilder::new(cwd);
        for glob in globs.iter().filter(|glob| !(glob.starts_with('!') && has_gap(glob))) {
            builder.add(if has_gap(glob) { "*" } else { glob }).ok()?;
        }
        builder.build().ok()
    };
    if globs.is_empty() {
        return Override::empty();
    }
    build(globs).or_else(|| build(&["*".into()])).unwrap_or_else(Override::empty)
}

fn types(names: &[String]) -> Types {
    if names.is_empty() {
        return Types::empty();
    }
    let mut builder = TypesBuilder::new();
    builder.add_defaults();
    for name in names {
        match name.strip_prefix('!') {
            Some(name) => builder.negate(name),
            None => builder.select(name),
        };
    }
    builder.build().unwrap_or_else(|_| Types::empty())
}

impl Filter<'_> {
    fn read_ignores_above(&mut self, top: &str) {
        for folder in Path::new(top).ancestors().skip(1).collect::<Vec<_>>().into_iter().rev() {
            self.read_ignores(&folder.to_string_lossy(), 0, |name| folder.join(name).exists());
        }
    }

    fn read_ignores(&mut self, folder: &str, depth: usize, holds: impl Fn(&str) -> bool) {
        if self.search.ignore_files == IgnoreFiles::Ugrep {
            return self.add(2, depth, folder, holds(".gitignore").then(|| join(folder, ".gitignore")));
        }
        let is_repository = holds(".git");
        if is_repository {
            self.repository = Some(depth);
            self.add(0, depth, folder, self.global.clone());
        }
        for (rank, name) in IGNORE_FILES.into_iter().enumerate() {
            let counts = match rank {
                0 => is_repository,
                1 => self.repository.is_some() && holds(name),
                _ => self.search.ignore_files == IgnoreFiles::Ripgrep && holds(name),
            };
            self.add(rank, depth, folder, counts.then(|| join(folder, name)));
        }
    }

    fn add(&mut self, rank: usize, depth: usize, folder: &str, file: Option<String>) {
        let Some(text) = file.and_then(|file| read_text(&file)) else { return };
        let mut builder = GitignoreBuilder::new(folder);
        let mut lines: Vec<&str> = text.lines().collect();
        if self.search.ignore_files == IgnoreFiles::Ugrep {
            // It knows no braces.
            lines.retain(|line| !line.contains('{'));
            lines.sort_by_key(|line| line.starts_with('!'));
        }
        for line in lines {
            // ripgrep skips a line that it cannot read too.
            let _ = builder.add_line(None, line);
        }
        if let Some(ignore) = builder.build().ok().filter(|ignore| !ignore.is_empty()) {
            let position = self.ignores.partition_point(|(other, ..)| *other <= rank);
            self.ignores.insert(position, (rank, depth, ignore));
        }
    }

    /// Follows the order of ripgrep's own tests.
    fn passes(&mut self, entry: &Entry<'_>) -> bool {
        if !self.search.ignored {
            // What was read for folders that the walk has left no longer counts.
            let kept = entry.depth - usize::from(entry.listing.is_some());
            self.ignores.retain(|(_, depth, _)| *depth <= kept);
            if self.repository.is_some_and(|depth| depth > kept) {
                self.repository = self.ignores.iter().any(|(rank, ..)| *rank < 2).then_some(0);
            }
            if let Some(listing) = entry.listing {
                let holds = |name: &str| listing.iter().any(|(other, _)| other == name);
                self.read_ignores(parent(entry.path), entry.depth, holds);
            }
        }
        let is_folder = entry.kind == Kind::Folder;
        if !self.passes_names(entry.name, is_folder) {
            return false;
        }
        match self.globs.matched(entry.path, is_folder) {
            Match::None => {}
            decided => return decided.is_whitelist(),
        }
        // Git's files do not reach into a repository inside theirs.
        let floor = self.repository.unwrap_or(0);
        let ignores = self.ignores.iter().rev().filter(|(rank, depth, _)| *rank >= 2 || *depth >= floor);
        let mut matches = ignores.map(|(.., ignore)| ignore.matched(entry.path, is_folder));
        if self.search.ignore_files == IgnoreFiles::Ugrep && matches.clone().any(|found| found.is_whitelist())
        {
            return true;
        }
        let ignored = matches.find(|found| !found.is_none()).unwrap_or(Match::None);
        let typed = self.types.matched(entry.name, is_folder);
        let selected = ignored.is_whitelist() || typed.is_whitelist();
        !ignored.is_ignore()
            && !typed.is_ignore()
            && (selected || self.search.hidden || !entry.name.starts_with('.'))
    }

    /// As in GNU grep, the last filter that matches decides, and if none does, the kind of the first.
    fn passes_names(&self, name: &str, is_folder: bool) -> bool {
        let mut verdicts = self.names.iter().filter_map(|filter| match (filter, is_folder) {
            (NameFilter::Include(glob), false) => Some((true, has_gap(glob) || pattern::matches(glob, name))),
            (NameFilter::Exclude(glob), false) | (NameFilter::ExcludeFolder(glob), true) => {
                Some((false, pattern::matches(glob.trim_end_matches('/'), name)))
            }
            _ => None,
        });
        let Some((includes, matched)) = verdicts.next() else { return true };
        verdicts.rfind(|(_, matched)| *matched).map_or(includes == matched, |(includes, _)| includes)
    }
}
