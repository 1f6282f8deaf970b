//! Rules as they were read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ddic_engine::Bundle;
use meld_compile::program::Program;
use meld_compile::{Compiled, Layer, RuleBase, RuleFile, style_profile_names};
use meld_syntax::{Diagnostic, FileId, MAX_FILE_BYTES, Span};
use xxhash_rust::xxh3::Xxh3Default;

use crate::disk::{Disk, Entry, folder_of, real_path};
use crate::names::unique_names;
use crate::search::{Findings, Found};
use crate::{GuardOptions, LoadError, Lookup, Secret};

/// What a `RULES` argument led to.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "a program holds one or two")]
pub enum Rules {
    /// A bundle that passed every check.
    Bundle(Bundle),
    /// Texts to compile.
    Sources(Project),
}

impl Rules {
    /// The `[guard]` table. A bundle has the defaults.
    pub fn guard(&self) -> GuardOptions {
        if let Rules::Sources(project) = self { project.guard } else { GuardOptions::default() }
    }

    /// A hash of all that was read, which tells whether anything has changed.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> u128 {
        let mut hash = Xxh3Default::new();
        let mut add = |text: &str| {
            hash.update(&text.len().to_le_bytes());
            hash.update(text.as_bytes());
        };
        match self {
            Rules::Bundle(bundle) => add(&bundle.digest()),
            Rules::Sources(Project { rule_base, diagnostics, .. }) => {
                rule_base
                    .sources
                    .iter()
                    .flat_map(|(_, source)| [source.path(), source.text()])
                    .for_each(&mut add);
                for layer in &rule_base.layers {
                    add(&layer.name);
                    layer.files.iter().for_each(|file| add(&file.name));
                }
                // A fault in reading may leave no other trace.
                diagnostics.iter().for_each(|diagnostic| add(diagnostic.code));
            }
        }
        hash.digest128()
    }

    /// The bundle, compiled now if need be.
    ///
    /// # Errors
    ///
    /// As for [`Project::bundle`].
    pub fn into_bundle(self) -> Result<Bundle, LoadError> {
        match self {
            Rules::Bundle(bundle) => Ok(bundle),
            Rules::Sources(project) => project.bundle(),
        }
    }
}

/// The texts of a rule base, and where each came from.
///
/// ```
/// use meld_project::{Rules, load};
///
/// # let scratch = tempfile::tempdir()?;
/// # let folder = scratch.path().to_owned();
/// std::fs::write(folder.join("shop.meld"), "(permitedToDo clerk refund)")?;
/// let Rules::Sources(project) = load(&[folder])? else { return Err("it is a bundle".into()) };
/// assert_eq!(project.compile().diagnostics[0].code, "unknown-form");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Project {
    /// The compiler's input. With an error in `diagnostics` it is incomplete, and must decide nothing.
    pub rule_base: RuleBase,
    /// The faults found in reading. They point into `rule_base.sources`.
    pub diagnostics: Vec<Diagnostic>,
    /// The `meld.toml`, if there is one.
    pub manifest: Option<PathBuf>,
    /// Its `[guard]` table.
    pub guard: GuardOptions,
    /// Its `[[secret]]` tables.
    #[doc(hidden)]
    pub secrets: Vec<Secret>,
    /// Its `[[lookup]]` tables.
    #[doc(hidden)]
    pub lookups: Vec<Lookup>,
    /// Where records go when their retention ends.
    #[doc(hidden)]
    pub archive_folder: Option<PathBuf>,
    /// The overlays that it lists, whether they exist or not.
    pub overlays: Vec<PathBuf>,
    pub(crate) paths: BTreeMap<FileId, PathBuf>,
    /// The real paths of the folders that were searched.
    pub(crate) folders: Vec<PathBuf>,
}

impl From<RuleBase> for Project {
    fn from(rule_base: RuleBase) -> Project {
        Project { rule_base, ..Project::default() }
    }
}

impl Project {
    /// Compiles the rules. The faults found in reading come first among the diagnostics, and an error
    /// among them means that there is no bundle.
    pub fn compile(&self) -> Compiled {
        self.compile_program().0
    }

    /// Compiles the rules, for a caller that shows no diagnostics.
    ///
    /// # Errors
    ///
    /// The first error of the rules, on one line.
    pub fn bundle(&self) -> Result<Bundle, LoadError> {
        let compiled = self.compile();
        compiled.bundle.ok_or_else(|| {
            let error = compiled.diagnostics.iter().find(|diagnostic| diagnostic.is_error());
            let report = error.map(|error| error.report(&self.rule_base.sources));
            let (path, first) = report.map_or_else(Default::default, |error| {
                (error.file.into(), format!("{}:{}: {}", error.line, error.column, error.message))
            });
            LoadError::NotCompiled { path, first }
        })
    }

    /// Like [`Project::compile`], and also gives what the compiler read.
    #[doc(hidden)]
    pub fn compile_program(&self) -> (Compiled, Program<'_>) {
        let (mut compiled, program) = meld_compile::compile_program(&self.rule_base);
        if self.diagnostics.iter().any(Diagnostic::is_error) {
            compiled.bundle = None;
        }
        compiled.diagnostics.splice(0..0, self.diagnostics.iter().cloned());
        (compiled, program)
    }

    /// The path by which a file was read. It is absolute if the path given to [`load`](crate::load) was.
    pub fn path_of(&self, file: FileId) -> Option<&Path> {
        self.paths.get(&file).map(PathBuf::as_path)
    }

    /// The file at `path`, however that is spelt, if it is part of the project.
    pub fn file_of(&self, path: &Path) -> Option<FileId> {
        let find = |is_same: &dyn Fn(&Path) -> bool| self.paths.iter().find(|(_, known)| is_same(known));
        let real = real_path(path);
        find(&|known| known == path)
            .or_else(|| find(&|known| real_path(known) == real))
            .map(|(&file, _)| file)
    }
}

/// Reads files into a [`Project`].
pub(crate) struct Reader<'a> {
    pub(crate) disk: Disk<'a>,
    pub(crate) project: Project,
    /// The folder that diagnostics leave out of the paths that they show.
    pub(crate) shown_from: PathBuf,
}

impl Reader<'_> {
    /// Adds a text file. `None` means that a diagnostic says why not.
    pub(crate) fn read(&mut self, entry: &Entry) -> Result<Option<FileId>, LoadError> {
        let shown = self.shown(&entry.path);
        let sources = &mut self.project.rule_base.sources;
        let added = match self.disk.read(entry, MAX_FILE_BYTES as u64)? {
            Some(bytes) => sources.add_bytes(shown, bytes),
            None => Err(sources.add_too_large(shown)),
        };
        let file = added.as_ref().map_or_else(|diagnostic| diagnostic.span.file, |&file| file);
        self.project.paths.insert(file, entry.path.clone());
        Ok(added.map_err(|diagnostic| self.project.diagnostics.push(diagnostic)).ok())
    }

    /// Names and reads the files of all layers, each layer's in order of name.
    pub(crate) fn read_layers(&mut self, layers: Vec<(String, Vec<Found>)>) -> Result<(), LoadError> {
        let all: Vec<&Found> = layers.iter().flat_map(|(_, files)| files).collect();
        let mut names = unique_names(&all).into_iter();
        for (name, found) in &layers {
            let mut named: Vec<(&Found, String)> = found.iter().zip(&mut names).collect();
            named.sort_by(|left, right| left.1.cmp(&right.1));
            let mut files = Vec::new();
            for (found, name) in named {
                let Some(file) = self.read(&found.entry)? else { continue };
                self.read_style_profiles(file, &found.entry)?;
                files.push(RuleFile { file, name });
            }
            self.project.rule_base.layers.push(Layer { name: name.clone(), files });
        }
        Ok(())
    }

    /// Reads the profiles that a rule file names, from beside it or else from beside `meld.toml`.
    fn read_style_profiles(&mut self, rules: FileId, entry: &Entry) -> Result<(), LoadError> {
        for name in style_profile_names(&self.project.rule_base.sources, rules) {
            let neighbours = [Some(&entry.path), self.project.manifest.as_ref()];
            let places =
                neighbours.into_iter().flatten().map(|file| self.disk.entry(&folder_of(file).join(&name)));
            let found = places.into_iter().find(|place| !place.as_ref().is_err_and(LoadError::is_absent));
            let Some(profile) = found.transpose()? else { continue };
            let known =
                self.project.paths.iter().find(|(_, path)| **path == profile.path).map(|(&file, _)| file);
            if let Some(file) = known.map_or_else(|| self.read(&profile), |file| Ok(Some(file)))? {
                self.project.rule_base.style_files.insert((rules, name), file);
            }
        }
        Ok(())
    }

    /// Warns of a file that looks like rules and is not read.
    pub(crate) fn warn_unread(&mut self, path: &Path, why: &str, help: &str) {
        let shown = self.shown(path);
        let message = format!("`{shown}` is not read, because {why}");
        let file = self.project.rule_base.sources.add(shown, "");
        self.project.paths.insert(file, path.to_owned());
        self.project
            .diagnostics
            .push(Diagnostic::warning("unread-file", Span::new(file, 0, 0), message).help(help));
    }

    /// Notes what a search has met, and gives its rule files.
    pub(crate) fn adopt(&mut self, findings: Findings) -> Vec<Found> {
        for path in &findings.misnamed {
            self.warn_unread(path, "its name ends in `.txt`", "rename it so that it ends in `.meld`");
        }
        self.project.folders.extend(findings.folders);
        findings.rules
    }

    pub(crate) fn shown(&self, path: &Path) -> String {
        let short = path.strip_prefix(&self.shown_from).unwrap_or(path);
        short.components().collect::<PathBuf>().to_string_lossy().into_owned()
    }
}
