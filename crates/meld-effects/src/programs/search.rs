//! Programs that search or list files.

use super::table::Invocation;
use crate::effect::Access;
use crate::files::search::{IgnoreFiles, NameFilter, Search};
use crate::limit::Step;
use crate::shell::state::Shell;
use crate::text::{ANY_WORDS, OPTIONAL_LINE, UNKNOWN, has_gap, join, optional_lines};
use crate::tracer::Tracer;

/// A longer listing counts as unknown.
pub(super) const MAX_LISTED: usize = 20_000;

impl Tracer<'_> {
    pub(super) fn searcher(&mut self, shell: &mut Shell, run: &Invocation<'_>) -> Step<Option<String>> {
        let (line, kind) = (&run.line, run.entry.kind);
        if kind == "ls" {
            return self.ls(shell, run);
        }
        let has_pattern = !line.has("given") && !line.has("lists");
        let command = line.given.iter().find(|given| given.0 == "runs").map(|given| given.2);
        let operands = &line.operands[..command.unwrap_or(line.operands.len())];
        let paths = operands.get(usize::from(has_pattern)..).unwrap_or_default();
        if kind != "fd" && operands.iter().any(|word| word.contains(ANY_WORDS)) {
            self.emit_file(Access::Read, None)?;
        }
        let is_deep = kind != "grep"
            || line.has("deep")
            || line.has("follow")
            || line.values("directories").any(|how| how.starts_with("rec"));
        // With a pipe to read and no path, ripgrep is a filter.
        let is_piped = run.input != UNKNOWN;
        if line.has("dry")
            || !is_deep
            || paths.is_empty() && is_piped && kind == "ripgrep" && !line.has("lists")
        {
            paths.iter().try_for_each(|path| self.operand(shell, "read", path, false))?;
            return Ok(match (line.has("names"), paths.is_empty()) {
                (true, _) => Some(optional_lines(&paths.join("\n"))),
                (_, true) if !line.has("other") && !has_gap(run.input) => Some(optional_lines(run.input)),
                _ => None,
            });
        }

        let (mut search, filters) = (search_of(run), name_filters(run));
        if self.runs_own_grep {
            (search.ignored, search.ignore_files) = (false, IgnoreFiles::Ugrep);
        }
        let here = [if kind == "grep" { "." } else { "" }.to_owned()];
        let paths = if paths.is_empty() { &here[..] } else { paths };
        if kind != "fd" && !line.has("lists") {
            paths
                .iter()
                .filter(|path| *path != "-")
                .try_for_each(|path| self.search(&shell.view, path, &search, &filters))?;
        }
        let prints_names = line.has("names") || line.has("lists") || kind == "fd";
        if !(prints_names && self.printed.is_some() || command.is_some()) {
            return Ok(None);
        }
        let listing = self.listing(shell, paths, &search, &filters, &|_| true)?;
        if command.is_some() {
            let mut words = run
                .words
                .iter()
                .skip_while(|word| !["-x", "-X", "--exec", "--exec-batch"].contains(&word.as_str()));
            let words: Vec<String> =
                words.by_ref().skip(1).take_while(|word| *word != ";").cloned().collect();
            if words.is_empty() {
                self.unknown_program()?;
            }
            // Its pattern is not worked out, so only a search by extension has known results.
            let is_known = operands.first().is_none_or(|pattern| pattern == ".") && line.has("extension");
            for path in
                listing.as_deref().filter(|_| is_known).unwrap_or(UNKNOWN).replace(OPTIONAL_LINE, "").lines()
            {
                let filled = words.iter().map(|word| {
                    if word.contains("{}") { word.replace("{}", path) } else { word.replace('{', UNKNOWN) }
                });
                let last = (!words.iter().any(|word| word.contains('{'))).then(|| path.to_owned());
                self.repeated_program(shell, &filled.chain(last).collect::<Vec<_>>())?;
            }
        }
        Ok(listing.filter(|_| kind != "fd" || line.has("extension")))
    }

    /// The files that a search of `paths` meets and that are `wanted`, each of which may be left out.
    pub(super) fn listing(
        &mut self,
        shell: &Shell,
        paths: &[String],
        search: &Search,
        filters: &[NameFilter<'_>],
        wanted: &dyn Fn(&str) -> bool,
    ) -> Step<Option<String>> {
        let mut found: Vec<String> = Vec::new();
        for path in paths {
            let folder = if path.is_empty() { "." } else { path };
            if !shell.view.is_folder(folder) {
                found.push(if shell.view.absolute(folder).is_some() {
                    path.clone()
                } else {
                    UNKNOWN.to_owned()
                });
                continue;
            }
            self.walk_search(&shell.view, folder, search, filters, &mut |_, _, relative| {
                found.extend(
                    Some(join(path, relative)).filter(|path| found.len() <= MAX_LISTED && wanted(path)),
                );
                Ok(())
            })?;
        }
        Ok((found.len() <= MAX_LISTED).then(|| optional_lines(&found.join("\n"))))
    }

    fn ls(&mut self, shell: &Shell, run: &Invocation<'_>) -> Step<Option<String>> {
        let (line, view) = (&run.line, &shell.view);
        let folder = match &line.operands[..] {
            _ if self.printed.is_none() || line.has_unknown_flag => return Ok(None),
            all if !all.is_empty()
                && (line.has("itself") || !all.iter().any(|path| view.is_folder(path))) =>
            {
                return Ok(Some(optional_lines(&all.join("\n"))));
            }
            [] => view.resolve(".", true),
            [folder] => view.resolve(folder, true),
            _ => None,
        };
        let Some(folder) = folder else { return Ok(None) };
        let names = self.list(view, &folder)?.into_iter().map(|(name, _)| name);
        let shown: Vec<String> = names.filter(|name| line.has("hidden") || !name.starts_with('.')).collect();
        Ok(Some(optional_lines(&shown.join("\n"))))
    }
}

fn search_of(run: &Invocation<'_>) -> Search {
    let line = &run.line;
    let unrestricted =
        if run.entry.kind == "grep" || line.has("all") { 2 } else { line.values("unrestricted").count() };
    let globs = line.values("glob").chain(line.values("any-glob").map(|_| UNKNOWN)).map(str::to_owned);
    let types =
        line.values("type").map(str::to_owned).chain(line.values("not-type").map(|name| format!("!{name}")));
    Search {
        path: String::new(),
        hidden: line.has("hidden") || unrestricted > 1,
        ignored: line.has("ignored") || unrestricted > 0,
        ignore_files: IgnoreFiles::Ripgrep,
        follow_links: line.has("follow"),
        globs: globs.chain(line.values("extension").map(|ending| format!("*.{ending}"))).collect(),
        types: types.collect(),
        max_depth: line.value("depth").and_then(|depth| depth.parse().ok()),
    }
}

fn name_filters<'a>(run: &'a Invocation<'_>) -> Vec<NameFilter<'a>> {
    let filter = |(role, glob, _): &'a (&str, String, usize)| match *role {
        // To ugrep, which may stand in for grep, a glob with a `/` selects by the whole path.
        "include" => Some(NameFilter::Include(glob.rsplit('/').next().unwrap_or(glob))),
        "exclude" => Some(NameFilter::Exclude(glob)),
        "exclude-folder" => Some(NameFilter::ExcludeFolder(glob)),
        _ => None,
    };
    run.line.given.iter().filter_map(filter).collect()
}
