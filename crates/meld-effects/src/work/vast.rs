//! Folders that are too large to go through before an answer is due.

use crate::effect::Access;
use crate::limit::Step;
use crate::text::below;
use crate::tracer::Tracer;

/// The folders that Linux and macOS keep directly in `/`.
const SYSTEM_FOLDERS: &str = "bin boot dev etc home lib lib32 lib64 libx32 media mnt nix opt proc root run sbin snap \
    srv sys usr var Applications Library System Users Volumes private private/etc private/var";
/// After so many changes outside the project and the temporary folder, the rest count as one unknown path.
const MAX_VISITED_OUTSIDE: usize = 20_000;

impl Tracer<'_> {
    /// Rules that do not know `wipeFolder` can only stop such a change by some file in the folder.
    fn knows_wipes(&self) -> bool {
        self.environment.work_actions.contains(&"wipeFolder")
    }

    /// Gives whether a change of all below a resolved path is a wipe. What the folder holds then stays unknown.
    pub(crate) fn wipes(&mut self, access: Access, top: &str) -> Step<bool> {
        if access == Access::Read || !self.knows_wipes() {
            return Ok(false);
        }
        let environment = self.environment;
        let is_vast = environment.home.as_ref().is_some_and(|home| below(top, home).is_some())
            || below(top, &environment.root).is_some()
            || SYSTEM_FOLDERS.split(' ').any(|name| top.strip_prefix('/') == Some(name))
            // The rest of `/*`, with the temporary folder, need not be visited either.
            || !self.ledger.wiped.is_empty() && top.rfind('/') == Some(0);
        if !is_vast || !environment.locate(top).outside {
            return Ok(false);
        }
        self.ledger.wiped.push(top.to_owned());
        self.emit_file(access, None)?;
        Ok(true)
    }

    /// Counts a path that is changed as part of a tree. Gives whether it is past those that are told one by one.
    pub(crate) fn is_past_telling(&mut self, access: Access, path: &str) -> Step<bool> {
        if access == Access::Read || !self.knows_wipes() {
            return Ok(false);
        }
        let path = self.environment.locate(path);
        if !path.outside || path.temporary {
            return Ok(false);
        }
        self.ledger.visited_outside += 1;
        if self.ledger.visited_outside == MAX_VISITED_OUTSIDE {
            self.emit_file(access, None)?;
        }
        Ok(self.ledger.visited_outside >= MAX_VISITED_OUTSIDE)
    }
}
