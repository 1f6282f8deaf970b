//! `diff`, which looks into a folder even without `-r`.

use super::table::Invocation;
use crate::effect::Access;
use crate::files::view::Kind;
use crate::limit::Step;
use crate::shell::state::Shell;
use crate::text::{base_name, join};
use crate::tracer::Tracer;

impl Tracer<'_> {
    pub(super) fn compare(&mut self, shell: &Shell, run: &Invocation<'_>) -> Step {
        let (line, view) = (&run.line, &shell.view);
        let paths = line.operands.iter().map(String::as_str).chain(line.values("compared"));
        let (folders, files): (Vec<&str>, Vec<&str>) = paths.partition(|path| view.is_folder(path));
        files.iter().try_for_each(|file| self.operand(shell, "read", file, false))?;
        for folder in &folders {
            // With `-N` a path that is missing counts as an empty folder.
            let meets_folder = folders.len() > 1 || files.iter().any(|file| view.kind_behind(file).is_none());
            if line.has("deep") && meets_folder {
                self.tree(view, Access::Read, folder, true)?;
            } else if meets_folder && let Some(resolved) = view.resolve(folder, true) {
                for (name, _) in self.list(view, &resolved)?.iter().filter(|(_, kind)| *kind != Kind::Folder)
                {
                    self.file(view, Access::Read, &join(folder, name))?;
                }
            }
            // A file is compared with the one of its name in the folder.
            files
                .iter()
                .try_for_each(|file| self.file(view, Access::Read, &join(folder, base_name(file))))?;
        }
        Ok(())
    }
}
