//! What is taken for granted of developers' tools: that their folders hold what they have installed, and that the
//! code which they print to set up a shell does only that.
//!
//! Both are gaps with a tag, so all code that does not ask here takes them for unknown text.

use super::spelling::KnownPlace;
use super::state::Shell;
use crate::effect::Access;
use crate::environment::Environment;
use crate::files::view::FileView;
use crate::limit::Step;
use crate::order::Shape;
use crate::text::{ANY_WORDS, OPTIONAL_LINE, TAG, UNKNOWN, below, known};
use crate::tracer::Tracer;

/// A folder with nothing but packages. Between its two tags may stand what takes its place if it is empty.
const PACKAGES: &str = "\0\u{4}p\u{4}";
/// A folder in which a tool is installed. It may hold settings and credentials too.
const PREFIX: &str = "\0\u{4}i\u{4}";
/// Code that sets variables, functions and completions.
const SETUP: &str = "\0\u{4}s";

/// What a prefix holds beside settings and the user's own work.
const INSTALLED: &str = "bin sbin lib lib64 libexec include share/doc share/man share/zsh opt Cellar Library \
    etc/profile.d pkg registry git toolchains versions pyvenv.cfg release VERSION env nvm.sh bash_completion asdf.sh \
    completions node_modules";

const PACKAGE_VARIABLES: &str = "GOMODCACHE GOROOT GEM_HOME";
const PREFIX_VARIABLES: &str = "VIRTUAL_ENV CONDA_PREFIX GOPATH CARGO_HOME RUSTUP_HOME JAVA_HOME NVM_DIR PYENV_ROOT \
    RBENV_ROOT ASDF_DIR SDKMAN_DIR HOMEBREW_PREFIX";

/// Commands that print a folder. `*` is any one plain word.
const PACKAGE_COMMANDS: &str = "go env GOMODCACHE|go env GOROOT|npm root|npm root -g|npm root --global|npm -g root|\
    pnpm root|pnpm root -g|pnpm store path|yarn cache dir|yarn global dir|rustc --print sysroot|rustc --print=sysroot|\
    python -m site --user-site|gem env gemdir|gem env home|gem environment gemdir|bundle show *|bundle info * --path|\
    bundle info --path *|brew --cellar|brew --cellar *|brew --prefix *|xcrun --show-sdk-path|uv python dir|uv tool dir|\
    uv cache dir|pip cache dir|composer config vendor-dir";
const PREFIX_COMMANDS: &str = "go env GOPATH|npm prefix -g|npm config get prefix|brew --prefix|brew --repository|\
    pyenv root|pyenv prefix|pyenv prefix *|rbenv root|rbenv prefix|rustup show home|conda info --base|\
    poetry env info -p|poetry env info --path|pipenv --venv|python -m site --user-base|asdf where *|mise where *|\
    xcode-select -p|xcode-select --print-path|java_home";

/// Python that prints a folder, after its imports and without blanks.
const PYTHON_PACKAGES: [&str; 7] = [
    "site.getsitepackages()[0]",
    "site.getusersitepackages()",
    "sysconfig.get_paths()['purelib']",
    "sysconfig.get_paths()['stdlib']",
    "sysconfig.get_path('purelib')",
    "sysconfig.get_path('stdlib')",
    "sysconfig.get_path('include')",
];

/// The starts of commands that print code for the shell.
const SETUP_COMMANDS: &str = "pyenv init|pyenv virtualenv-init|rbenv init|nodenv init|goenv init|jenv init|plenv init|\
    fnm env|mise activate|mise env|mise hook-env|rtx activate|direnv hook|direnv export|brew shellenv|opam env|\
    opam config env|luarocks path|conda shell.bash hook|conda shell.zsh hook|conda shell.posix hook|\
    conda shell.bash activate|mamba shell hook|micromamba shell hook|pixi shell-hook|poetry env activate|\
    pdm venv activate|devbox shellenv|minikube docker-env|docker-machine env|starship init|zoxide init|dircolors|\
    kubectl completion|helm completion|gh completion|npm completion|rustup completions|uv generate-shell-completion";

/// Parts of the names of the variables by which a command could send a tool elsewhere.
const STEERING: [&str; 9] = ["HOME", "PATH", "ROOT", "PREFIX", "CACHE", "DIR", "ENV", "CONFIG", "BASE"];

/// The variables that name a tool's folder, with their values.
pub(super) fn variables() -> impl Iterator<Item = (&'static str, &'static str)> {
    let packages = PACKAGE_VARIABLES.split(' ').map(|name| (name, PACKAGES));
    packages.chain(PREFIX_VARIABLES.split(' ').map(|name| (name, PREFIX)))
}

pub(super) fn is_folder(text: &str) -> bool {
    text == PACKAGES || text == PREFIX
}

/// `${FOLDER:-fallback}`.
pub(super) fn with_fallback(folder: &str, fallback: &str) -> String {
    match folder.strip_suffix(TAG).zip(known(fallback)) {
        Some((start, fallback)) if is_plain(fallback) => format!("{start}{fallback}{TAG}"),
        _ => UNKNOWN.to_owned(),
    }
}

/// What the commands `text` print, given that they may print each of `lines`: for `go env GOROOT || echo /usr/go`.
pub(super) fn folder_or_fallback(text: &str, lines: &str) -> Option<String> {
    let (folder, fallback) = lines.strip_prefix(OPTIONAL_LINE)?.split_once('\n')?;
    let prints_one = text.matches("||").count() == 1 && !text.contains([';', '&', '\n']);
    (is_folder(folder) && prints_one)
        .then(|| with_fallback(folder, fallback.trim_start_matches(OPTIONAL_LINE)))
}

/// Whether these words for `eval`, or this stream for `source`, are just what a tool has printed for that.
pub(super) fn is_setup(text: &str) -> bool {
    text.trim_end_matches('\n').replace(ANY_WORDS, UNKNOWN) == SETUP
}

/// A tool's folder is taken to have no blanks, so a path in it is one word even without quotes.
pub(super) fn as_one_word(pattern: String) -> String {
    match pattern.strip_prefix(ANY_WORDS).map(|rest| format!("{UNKNOWN}{rest}")) {
        Some(word) if installed_path(&word).is_some() => word,
        _ => pattern,
    }
}

/// If `word` is a path to something that a tool has installed: the path that it is if the tool names no folder.
pub(crate) fn installed_path(word: &str) -> Option<String> {
    let after = |folder: &str| word.strip_prefix(folder.strip_suffix(TAG)?)?.split_once(TAG);
    let (fallback, tail) = after(PACKAGES).or_else(|| after(PREFIX))?;
    let inner = known(tail)?.strip_prefix('/')?;
    let is_installed =
        after(PACKAGES).is_some() || INSTALLED.split(' ').any(|folder| below(folder, inner).is_some());
    // `.*` matches `..` in some shells.
    let may_leave = |name: &str| name == ".." || name.starts_with('.') && name.contains(['*', '?', '[']);
    let is_within = !inner.trim_matches(['/', '.']).is_empty() && !inner.split('/').any(may_leave);
    (is_installed && is_within).then(|| format!("{fallback}{tail}"))
}

fn is_plain(word: &str) -> bool {
    word.chars().all(|character| character.is_ascii_alphanumeric() || "-_./=+@".contains(character))
}

/// What a tool prints, if that is its folder or code for the shell.
pub(crate) fn output(shell: &Shell, environment: &Environment, name: &str, words: &[&str]) -> Option<String> {
    let name = if name.starts_with("python") { "python" } else { name };
    let command: Vec<&str> = [name].into_iter().chain(words.iter().copied()).collect();
    let starts_as = |listed: &str| {
        let fits = |(listed, word): (&str, &&str)| listed == *word || listed == "*" && !word.starts_with('-');
        listed.split(' ').count() <= command.len() && listed.split(' ').zip(&command).all(fits)
    };
    let is_among = |list: &str| {
        list.split('|').any(|listed| starts_as(listed) && listed.split(' ').count() == command.len())
    };
    let text = match command[..] {
        ["python", "-c", code] => match printed_by_python(code)?.as_str() {
            "sys.prefix" | "sys.base_prefix" => PREFIX,
            printed => PYTHON_PACKAGES.contains(&printed).then_some(PACKAGES)?,
        },
        // Some tools put their arguments into the code.
        _ if !words.iter().all(|word| is_plain(word)) => return None,
        // With an operand, it runs that.
        ["ssh-agent", ..] => words.iter().all(|word| ["-s", "-k"].contains(word)).then_some(SETUP)?,
        _ if SETUP_COMMANDS.split('|').any(starts_as) => SETUP,
        _ if is_among(PACKAGE_COMMANDS) => PACKAGES,
        _ if is_among(PREFIX_COMMANDS) => PREFIX,
        _ => return None,
    };
    (text == SETUP || !is_steered(shell, environment)).then(|| format!("{text}\n"))
}

/// The `X` of `import a, b; print(X)`, without blanks and with single quotes.
pub(crate) fn printed_by_python(code: &str) -> Option<String> {
    let (imports, statement) = code.split_once(';')?;
    let modules = imports.strip_prefix("import ")?;
    if !modules.split(',').all(|module| module.trim().chars().all(|letter| letter.is_ascii_lowercase())) {
        return None;
    }
    let statement = statement.replace(' ', "").replace('"', "'");
    Some(statement.strip_prefix("print(")?.strip_suffix(')')?.to_owned())
}

/// Whether the command has exported something that may change which folder a tool names.
fn is_steered(shell: &Shell, environment: &Environment) -> bool {
    let is_as_given = |name: &str, value: &str| {
        is_folder(value) || environment.variables.iter().any(|given| given.0 == name && given.1 == value)
    };
    let may_steer = |name: &&str| STEERING.iter().any(|part| name.to_uppercase().contains(part));
    let mut names = shell.exported_names().filter(may_steer);
    names.any(|name| !shell.scalar(name).is_some_and(|value| is_as_given(name, &value)))
}

impl Tracer<'_> {
    /// Reads `word`, if it is a path to something that a tool has installed. Gives whether it is.
    pub(crate) fn read_installed(&mut self, view: &FileView, word: &str) -> Step<bool> {
        // A folder that is there could be searched, and holds who knows what.
        let Some(bare) = installed_path(word).filter(|bare| !view.is_folder(bare)) else { return Ok(false) };
        self.read_by_name(view, (word, &bare), KnownPlace::ToolFolder).map(|()| true)
    }

    /// Reads `word`, of which the file's name is known. `bare` is the path that it is if its gaps are empty.
    pub(crate) fn read_by_name(
        &mut self,
        view: &FileView,
        (word, bare): (&str, &str),
        place: KnownPlace,
    ) -> Step {
        self.within(Shape::Unchecked, |tracer| tracer.file(view, Access::Read, bare))?;
        self.spelling.blame_path(word);
        self.spelling.place = Some(place);
        self.emit_file(Access::Read, None)
    }
}
