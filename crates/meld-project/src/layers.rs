//! Reading the files that a `meld.toml` lists.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use meld_syntax::{Diagnostic, FileId, Span};

use crate::disk::{Entry, Kind, folder_of};
use crate::load::{is_bundle, is_manifest};
use crate::manifest::{Manifest, Text};
use crate::names::tidied;
use crate::project::Reader;
use crate::search::{Found, ends_with, is_dropping, search};
use crate::secret::Origin;
use crate::{LoadError, LookupSource, MANIFEST_NAME};

/// For each rule file's real path, the layer that lists it, and where.
type Owners = HashMap<PathBuf, (usize, Span)>;

pub(crate) fn read_project(reader: &mut Reader, entry: &Entry) -> Result<(), LoadError> {
    reader.project.manifest = Some(entry.path.clone());
    let Some(file) = reader.read(entry)? else { return Ok(()) };
    let (manifest, diagnostics) = Manifest::parse(&reader.project.rule_base.sources, file);
    reader.project.diagnostics.extend(diagnostics);
    reader.project.guard = manifest.guard;
    let folder = reader.disk.entry(folder_of(&entry.path))?;
    reader.project.archive_folder = manifest.archive_folder.map(|path| folder.path.join(path));
    reader.project.lookups = manifest.lookups;
    for lookup in &mut reader.project.lookups {
        if let LookupSource::File(path) = &mut lookup.source {
            // A long-lived process may change its folder before it reads the file.
            *path = std::path::absolute(folder.path.join(&path)).unwrap_or_else(|_| folder.path.join(&path));
        }
    }
    reader.project.secrets = manifest.secrets;
    for secret in &mut reader.project.secrets {
        if let Origin::File(path) = &mut secret.origin {
            *path = folder.path.join(&*path);
        }
    }
    let mut listing = Listing { reader, manifest: entry, folder };

    let mut owners = Owners::new();
    let mut layers = Vec::new();
    for (index, layer) in manifest.layers.iter().enumerate() {
        let mut files = Vec::new();
        for path in &layer.rules {
            let mut shared = None;
            for found in listing.rule_files(path)? {
                match owners.get(&found.entry.real) {
                    Some(&(owner, _)) if owner == index => {}
                    Some(&(owner, span)) => shared = shared.or(Some((found.entry.path, owner, span))),
                    None => {
                        owners.insert(found.entry.real.clone(), (index, path.1));
                        files.push(found);
                    }
                }
            }
            if let Some((file, owner, span)) = shared {
                listing
                    .report_shared(&file, [(&manifest.layers[owner].name.0, span), (&layer.name.0, path.1)]);
            }
        }
        layers.push((layer.name.0.clone(), files));
    }
    if !listing.reader.project.diagnostics.iter().any(Diagnostic::is_error) {
        listing.warn_unlisted(&owners);
    }
    listing.reader.read_layers(layers)?;

    let files = listing.settings_files(&manifest.files, false)?;
    let overlays = listing.settings_files(&manifest.overlays, true)?;
    let listed = manifest.overlays.iter().map(|(path, _)| listing.folder.path.join(path)).collect();
    reader.project.overlays = listed;
    let settings = &mut reader.project.rule_base.settings;
    (settings.files, settings.overlays, settings.locked) = (files, overlays, manifest.locked);
    Ok(())
}

/// Resolves the paths in one `meld.toml`.
struct Listing<'a, 'unsaved> {
    reader: &'a mut Reader<'unsaved>,
    manifest: &'a Entry,
    folder: Entry,
}

impl Listing<'_, '_> {
    fn rule_files(&mut self, path: &Text) -> Result<Vec<Found>, LoadError> {
        let (written, span) = path;
        let Some(entry) = self.entry(path, false)? else { return Ok(Vec::new()) };
        let name = if Path::new(written).has_root() {
            let own_name = entry.real.file_name().map_or(Path::new(""), Path::new);
            entry.real.strip_prefix(&self.folder.real).unwrap_or(own_name).to_owned()
        } else {
            tidied(Path::new(written))
        };
        if is_bundle(&entry) || is_manifest(&entry) {
            let message = format!("`{written}` is a whole rule base, and cannot be part of a layer");
            self.error("not-rules", *span, message, "list `.meld` files, or folders of them");
            return Ok(Vec::new());
        }
        if entry.kind != Kind::Folder {
            return Ok(vec![Found { entry, name }]);
        }
        match search(&self.reader.disk, &entry, &name, Some(&self.manifest.real)) {
            Ok(findings) => return Ok(self.reader.adopt(findings)),
            Err(LoadError::NoRules(_)) => {
                let help =
                    "the names of rule files end in `.meld`; a layer with no rules yet says `rules = []`";
                self.error("no-rules", *span, format!("there are no rule files in `{written}`"), help);
            }
            Err(LoadError::NestedManifest(nested)) => {
                let message = format!("`{written}` holds another project, `{}`", self.reader.shown(&nested));
                self.error(
                    "nested-manifest",
                    *span,
                    message,
                    "list that project's layers and settings here instead",
                );
            }
            Err(error) => return Err(error),
        }
        Ok(Vec::new())
    }

    fn settings_files(&mut self, paths: &[Text], may_be_absent: bool) -> Result<Vec<FileId>, LoadError> {
        let mut files = Vec::new();
        for path in paths {
            match self.entry(path, may_be_absent)? {
                Some(entry) if entry.kind == Kind::Folder => {
                    let message = format!("`{}` is a folder, not a YAML file", path.0);
                    self.error(
                        "not-a-file",
                        path.1,
                        message,
                        "list each file, in the order in which they merge",
                    );
                }
                Some(entry) => files.extend(self.reader.read(&entry)?),
                None => {}
            }
        }
        Ok(files)
    }

    fn entry(&mut self, (written, span): &Text, may_be_absent: bool) -> Result<Option<Entry>, LoadError> {
        // Elsewhere such a path names no file, and an overlay would be taken for absent.
        if written.contains('\\') && !cfg!(windows) {
            let message = format!("the path `{written}` has a backslash");
            self.error(
                "backslash-in-path",
                *span,
                message,
                "separate folders with `/`, which works on every system",
            );
            return Ok(None);
        }
        match self.reader.disk.entry(&self.folder.path.join(written)) {
            Err(error) if error.is_absent() => {
                if !may_be_absent {
                    let help = "paths are relative to the folder that holds `meld.toml`";
                    self.error("missing-file", *span, format!("`{written}` does not exist"), help);
                }
                Ok(None)
            }
            entry => entry.map(Some),
        }
    }

    /// In the earlier layer, the later layer's file could lift refusals that are meant to bind it.
    fn report_shared(&mut self, file: &Path, layers: [(&str, Span); 2]) {
        let message = format!("`{}` is in two layers", self.reader.shown(file));
        let mut diagnostic = Diagnostic::error("file-in-two-layers", layers[1].1, message).help(
            "keep each layer's files apart; a later layer already has the vocabulary of the earlier ones",
        );
        for (name, span) in layers {
            diagnostic = diagnostic.label(span, format!("in `{name}` through this"));
        }
        self.reader.project.diagnostics.push(diagnostic);
    }

    /// Looks only beside `meld.toml`: its folder is often the root of a large repository.
    fn warn_unlisted(&mut self, owners: &Owners) {
        if !self.manifest.path.ends_with(MANIFEST_NAME) {
            return;
        }
        for (name, entry) in self.reader.disk.list(&self.folder).unwrap_or_default() {
            let Ok(entry) = entry else { continue };
            let is_rule = entry.kind == Kind::File && ends_with(&name, ".meld") && !is_dropping(&name);
            if is_rule && !owners.contains_key(&entry.real) {
                let help = "add it to a layer's `rules` in `meld.toml`, or move it away";
                self.reader.warn_unread(&entry.path, "no layer lists it", help);
            }
        }
    }

    fn error(&mut self, code: &'static str, span: Span, message: String, help: &str) {
        self.reader
            .project
            .diagnostics
            .push(Diagnostic::error(code, span, message).label(span, "listed here").help(help));
    }
}
