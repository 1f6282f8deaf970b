//! Questions to a repository. libgit2 starts no program, whatever the repository's settings name.

use git2::{Error, ErrorCode, Oid, Repository, RepositoryOpenFlags, Status, StatusOptions, Tree};

/// The references that keep commits for good.
const LASTING: [&str; 3] = ["refs/heads/", "refs/remotes/", "refs/tags/"];

pub(crate) fn open(top: &str) -> Result<Repository, Error> {
    Repository::open_ext(top, RepositoryOpenFlags::NO_SEARCH, [""; 0])
}

/// `None` before the first commit.
pub(crate) fn last_tree(repository: &Repository) -> Result<Option<Tree<'_>>, Error> {
    match repository.head() {
        Err(error) if error.code() == ErrorCode::UnbornBranch => Ok(None),
        head => head?.peel_to_tree().map(Some),
    }
}

/// What `git status` lists at or below some paths. All paths are from the top, which is itself the empty one.
pub(crate) fn changes(
    repository: &Repository,
    paths: &[&str],
    with_untracked: bool,
) -> Result<Vec<(String, Status)>, Error> {
    let mut options = StatusOptions::new();
    options.update_index(false).include_ignored(false).exclude_submodules(true).disable_pathspec_match(true);
    options.include_untracked(with_untracked).recurse_untracked_dirs(with_untracked);
    if !paths.contains(&"") {
        for path in paths {
            options.pathspec(*path)?;
        }
    }
    let statuses = repository.statuses(Some(&mut options))?;
    Ok(statuses
        .iter()
        .map(|entry| (String::from_utf8_lossy(entry.path_bytes()).into(), entry.status()))
        .collect())
}

/// The files in which a revision differs from the last commit.
pub(crate) fn changed_by(repository: &Repository, revision: &str) -> Result<Vec<String>, Error> {
    let tree = repository.revparse_single(revision)?.peel_to_tree()?;
    let diff = repository.diff_tree_to_tree(last_tree(repository)?.as_ref(), Some(&tree), None)?;
    let paths = diff.deltas().filter_map(|delta| delta.new_file().path_bytes());
    Ok(paths.map(|path| String::from_utf8_lossy(path).into()).collect())
}

pub(crate) fn submodules(repository: &Repository) -> Result<Vec<String>, Error> {
    Ok(repository.submodules()?.iter().map(|submodule| submodule.path().to_string_lossy().into()).collect())
}

pub(crate) fn commit(repository: &Repository, revision: &str) -> Result<Oid, Error> {
    Ok(repository.revparse_single(revision)?.peel_to_commit()?.id())
}

/// The commits of the branches, remote branches and tags for whose full names `is_wanted` holds.
pub(crate) fn tips(repository: &Repository, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Oid>, Error> {
    let mut tips = Vec::new();
    for reference in repository.references()? {
        let reference = reference?;
        let name = String::from_utf8_lossy(reference.name_bytes());
        // A symbolic one goes with its target.
        if reference.target().is_some()
            && LASTING.iter().any(|start| name.starts_with(start))
            && is_wanted(&name)
        {
            tips.extend(reference.peel_to_commit().ok().map(|commit| commit.id()));
        }
    }
    Ok(tips)
}

/// Whether `tips` lead to a commit that `kept` do not.
pub(crate) fn leads_further(repository: &Repository, tips: &[Oid], kept: &[Oid]) -> Result<bool, Error> {
    let mut walk = repository.revwalk()?;
    tips.iter().try_for_each(|tip| walk.push(*tip))?;
    kept.iter().try_for_each(|tip| walk.hide(*tip))?;
    Ok(walk.next().transpose()?.is_some())
}

pub(crate) fn has_stash(repository: &Repository) -> Result<bool, Error> {
    match repository.find_reference("refs/stash") {
        Err(error) if error.code() == ErrorCode::NotFound => Ok(false),
        found => found.map(|_| true),
    }
}

/// Whether commits would go with a checkout's `.git`. The branches of a linked worktree are kept elsewhere.
pub(super) fn has_unpushed_commits(repository: &Repository) -> Result<bool, Error> {
    let is_linked = repository.is_worktree();
    if !is_linked && has_stash(repository)? {
        return Ok(true);
    }
    let goes = |name: &str| !is_linked && name.starts_with("refs/heads/");
    let mut own = tips(repository, goes)?;
    if last_tree(repository)?.is_some() {
        own.push(commit(repository, "HEAD")?);
    }
    let stays = |name: &str| is_linked || name.starts_with("refs/remotes/");
    leads_further(repository, &own, &tips(repository, stays)?)
}
