//! The shell's options, as `set`, `shopt`, `setopt` and its own command line give them.

use super::state::Shell;
use crate::limit::Step;
use crate::order::Mark;
use crate::tracer::Tracer;

/// Those that change nothing that is followed here, or whose effect is allowed for at all times.
const HARMLESS: &str = "allexport braceexpand checkhash checkjobs checkwinsize cmdhist completefullquote emacs \
    errexit errtrace expandaliases extglob extquote failglob forcefignore functrace globasciiranges globstar hashall \
    histappend histexpand history hostcomplete huponexit ignoreeof inheriterrexit interactivecomments \
    interactive-comments lastpipe monitor nocasematch noclobber nomatch nonomatch notify nounset \
    patsubreplacement pipefail posix progcomp promptvars shwordsplit sourcepath verbose vi xpgecho xtrace";

impl Tracer<'_> {
    /// An option that is not known could change what any later word means.
    pub(crate) fn set_option(&mut self, shell: &mut Shell, name: &str, is_on: bool) -> Step {
        let options = &mut shell.options;
        // Zsh heeds neither case nor underscores.
        match name.to_lowercase().replace('_', "").as_str() {
            "dotglob" | "globdots" => options.globs_dots = is_on,
            "nocaseglob" => options.globs_any_case = is_on,
            "globskipdots" => options.globs_parent = !is_on,
            "nullglob" => options.drops_unmatched = is_on,
            "noglob" => options.has_no_globs = is_on,
            "physical" | "chaselinks" => options.is_physical = is_on,
            "noexec" => self.outline.mark(Mark::Obscures),
            name if name.is_empty() || HARMLESS.split(' ').any(|harmless| harmless == name) => {}
            _ => self.unknown_program()?,
        }
        Ok(())
    }

    /// The builtin `set`.
    pub(super) fn set(&mut self, shell: &mut Shell, words: &[String]) -> Step {
        let mut rest = words.iter();
        while let Some(word) = rest.as_slice().first() {
            let is_on = word.starts_with('-');
            let Some(letters) = word.strip_prefix(['-', '+']).filter(|letters| !["", "-"].contains(letters))
            else {
                // Unknown words may be options too.
                shell.options.are_unknown |=
                    word.starts_with([crate::text::ANY_TEXT, crate::text::ANY_WORDS]);
                shell.arguments = Some(rest.skip(usize::from(is_on)).cloned().collect());
                break;
            };
            rest.next();
            for letter in letters.chars() {
                match letter {
                    'o' => self.set_option(shell, rest.next().map_or("", String::as_str), is_on)?,
                    'f' => shell.options.has_no_globs = is_on,
                    'P' => shell.options.is_physical = is_on,
                    // The commands that follow are not run.
                    'n' | 't' => self.outline.mark(Mark::Obscures),
                    _ if "abehmpuvxCEHT".contains(letter) => {}
                    _ => self.unknown_program()?,
                }
            }
        }
        Ok(())
    }
}
