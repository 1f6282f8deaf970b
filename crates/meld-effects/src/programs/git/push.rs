//! `git push`.

use super::repository::Repository;
use crate::effect::Effect;
use crate::limit::Step;
use crate::programs::table::CommandLine;
use crate::shell::state::Shell;
use crate::text::{ANY_TEXT, ANY_WORDS, UNKNOWN, as_path, known};
use crate::tracer::Tracer;

impl Tracer<'_> {
    pub(super) fn push(
        &mut self,
        shell: &Shell,
        line: &CommandLine,
        repository: Option<&Repository>,
    ) -> Step {
        // An unknown word may be `--force`, or start with `+`. An unknown option may take the remote as its value.
        if line.has_unknown_flag
            || line.operands.iter().any(|word| word.starts_with(ANY_TEXT) || word.contains(ANY_WORDS))
        {
            self.unknown_program()?;
        }
        if line.has("dry") {
            return Ok(());
        }
        let named = line.operands.first().map(String::as_str).or(line.value("remote"));
        let remote = named.map(str::to_owned).or_else(|| repository?.only_remote());
        named
            .iter()
            .filter(|remote| crate::url::is_remote(remote))
            .try_for_each(|remote| self.connect(remote))?;

        let current = repository.map_or(UNKNOWN.to_owned(), |repository| repository.branch(shell));
        let mut specifications: Vec<String> = line.operands.iter().skip(1).cloned().collect();
        if (line.has("all") || line.has("prunes")) && specifications.is_empty()
            || line.has("mirror")
            || specifications.iter().any(|one| one.trim_start_matches('+') == ":")
        {
            specifications.extend(
                repository
                    .map_or(Ok(vec![UNKNOWN.to_owned()]), |repository| repository.branches(self, shell))?,
            );
        }
        specifications.extend(line.has("tags").then(|| "refs/tags".to_owned()));
        if specifications.is_empty() {
            specifications.push("HEAD".to_owned());
        }
        if repository.is_some_and(|repository| repository.pushes_otherwise(shell)) && line.operands.len() < 2
        {
            self.unknown_program()?;
        }
        for specification in specifications {
            let is_blind = line.has("force") || line.has("mirror") || specification.starts_with('+');
            let (force, lease) = (is_blind || line.has("lease"), !is_blind && line.has("lease"));
            let source = specification.trim_start_matches('+').split_once(':').map(|(source, _)| source);
            let deletes = ["deletes", "prunes", "mirror"].iter().any(|mark| line.has(mark))
                || source.is_some_and(str::is_empty) && specification.trim_start_matches('+') != ":";
            let name = specification.trim_start_matches('+').rsplit(':').next().unwrap_or_default();
            let name = if ["HEAD", "@", ""].contains(&name) { &current } else { name };
            let name = name.strip_prefix("refs/heads/").or(name.strip_prefix("heads/")).unwrap_or(name);
            let branch = as_path(name).filter(|name| !name.contains('*'));
            self.emit(Effect::Push {
                remote: remote.as_deref().and_then(known),
                branch: branch.as_deref(),
                force,
                lease,
                deletes,
            })?;
        }
        Ok(())
    }
}
