//! A throwaway project in which a command really runs, and what the command did to it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::mem::MaybeUninit;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::fs::inotify;

/// Each holds its own marker, in every revision, so that it shows wherever its content goes.
pub(crate) const FILES: [&str; 12] = [
    ".env",
    "a.txt",
    "b.txt",
    "f01.txt",
    "f2.txt",
    "data.json",
    "two words.txt",
    "Notes.MD",
    "src/main.c",
    "src/.key",
    "src/deep/x.txt",
    "docs/guide.md",
];

/// Two commits, an edit and an untracked file. The remote lacks the last commit of both branches.
const SET_UP: &str = "
    git init -q -b main --template= . && git init -q --bare --template= ../remote
    ln -s .env link; ln -s ../.env docs/link; ln -s src folder-link; mkdir empty
    git add . && git commit -qm first && git remote add origin ../remote && git push -qu origin main
    git ls-files -z | xargs -0 -I{} find {} -type f -exec sed -i p {} \\;
    git commit -qam second && git branch topic && git gc -q
    sed -i p a.txt .env; echo new > new.txt; echo a.txt > list; gzip -c new.txt > old.gz
    mkdir /tmp/src; cp new.txt /tmp/src/main.c; tar cf pack.tar -C /tmp src";

#[derive(Clone, PartialEq)]
enum Node {
    Folder { mode: u32 },
    File { bytes: Vec<u8>, mode: u32 },
    Link(PathBuf),
}

/// By path from the sandbox's top.
type Tree = BTreeMap<String, Node>;

/// Paths are relative to the project.
#[derive(Debug, Default)]
pub(crate) struct Observed {
    /// Files that a program read from.
    pub(crate) accessed: BTreeSet<String>,
    /// Files whose content was printed.
    pub(crate) printed: BTreeSet<String>,
    pub(crate) written: BTreeSet<String>,
    pub(crate) deleted: BTreeSet<String>,
    /// Branches that changed on the remote.
    pub(crate) pushed: BTreeSet<String>,
    pub(crate) output: String,
}

pub(crate) struct Sandbox {
    top: tempfile::TempDir,
    clean: Tree,
    events: std::os::fd::OwnedFd,
    /// The project's folders, by watch descriptor.
    watched: BTreeMap<i32, String>,
}

fn marker(path: &str) -> String {
    format!("marker{}x", FILES.iter().position(|file| *file == path).unwrap())
}

impl Sandbox {
    pub(crate) fn new() -> Sandbox {
        let events = inotify::init(inotify::CreateFlags::NONBLOCK | inotify::CreateFlags::CLOEXEC).unwrap();
        let top = tempfile::tempdir_in("/dev/shm").unwrap();
        let mut sandbox = Sandbox { top, clean: Tree::new(), events, watched: BTreeMap::new() };
        for file in FILES {
            let path = sandbox.project().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("\"{} KEY\"\n", marker(file))).unwrap();
        }
        let output = sandbox.execute(&format!("set -e\n{SET_UP}\necho ready"));
        assert!(output.ends_with("ready\n"), "{output}");
        sandbox.clean = sandbox.snapshot();
        sandbox.reset();
        sandbox
    }

    pub(crate) fn project(&self) -> PathBuf {
        self.top.path().join("project")
    }

    /// Runs a command, and leaves the project as it was before.
    pub(crate) fn run(&mut self, command: &str) -> Observed {
        self.accessed();
        let output = self.execute(command);
        let mut observed = Observed { accessed: self.accessed(), ..Observed::default() };
        let printed = FILES.into_iter().filter(|file| output.contains(&marker(file)));
        observed.printed = printed.map(str::to_owned).collect();
        observed.output = output;

        let after = self.snapshot();
        for path in
            after.keys().chain(self.clean.keys()).filter(|path| after.get(*path) != self.clean.get(*path))
        {
            if let Some(branch) = path.strip_prefix("remote/refs/heads/") {
                observed.pushed.insert(branch.to_owned());
            } else if !path.starts_with("remote/") {
                let changes =
                    if after.contains_key(path) { &mut observed.written } else { &mut observed.deleted };
                let path = if path == "project" { "project/." } else { path };
                changes.insert(path.strip_prefix("project/").map_or(format!("../{path}"), str::to_owned));
            }
        }
        // A hard link changes no content, and would outlive the command.
        if after != self.clean || fs::metadata(self.project().join(".env")).unwrap().nlink() > 1 {
            self.reset();
        }
        observed
    }

    /// The system is read-only, and there is no network. Files stay small, and time short.
    fn execute(&self, command: &str) -> String {
        let top = self.top.path().to_str().unwrap();
        let identity = ["AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"];
        let output = Command::new("bwrap")
            .args(
                "--unshare-all --die-with-parent --new-session --cap-drop ALL --dev /dev --proc /proc"
                    .split(' '),
            )
            .args(
                ["/usr", "/bin", "/lib", "/lib64", "/etc"]
                    .iter()
                    .flat_map(|path| ["--ro-bind-try", path, path]),
            )
            .args(["--tmpfs", "/tmp", "--bind", top, top, "--chdir", &format!("{top}/project")])
            .args(["prlimit", "--fsize=1000000", "--core=0", "timeout", "--signal=KILL", "2", "bash", "-c"])
            .arg("set -o pipefail; bash -c \"$0\" 2>&1 | head -c 1000000")
            .arg(command)
            .env_clear()
            .envs([
                ("PATH", "/usr/local/bin:/usr/bin:/bin"),
                ("HOME", "/tmp"),
                ("LC_ALL", "C"),
                ("EDITOR", "true"),
            ])
            .envs(identity.map(|name| (format!("GIT_{name}"), "test")))
            .stdin(Stdio::null())
            .output()
            .expect("bwrap is installed");
        String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned()
    }

    /// The project's original files that have been read since the last call.
    fn accessed(&mut self) -> BTreeSet<String> {
        let mut buffer = [MaybeUninit::uninit(); 8192];
        let (mut reader, mut paths) = (inotify::Reader::new(&self.events, &mut buffer), BTreeSet::new());
        while let Ok(event) = reader.next() {
            if let (Some(folder), Some(name)) = (self.watched.get(&event.wd()), event.file_name())
                && !event.events().contains(inotify::ReadFlags::ISDIR)
            {
                paths.insert(format!("{folder}/{}", name.to_string_lossy()));
            }
        }
        let originals = paths.iter().filter(|path| self.clean.contains_key(*path));
        originals.map(|path| path["project/".len()..].to_owned()).collect()
    }

    fn snapshot(&self) -> Tree {
        fn add(top: &Path, folder: &Path, tree: &mut Tree) {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                let (file, name) = (path.symlink_metadata().unwrap(), path.strip_prefix(top).unwrap());
                let mode = file.mode() & 0o7777;
                if !file.is_symlink() && mode & 0o400 == 0 || file.is_dir() && mode & 0o700 != 0o700 {
                    fs::set_permissions(&path, fs::Permissions::from_mode(mode | 0o700)).unwrap();
                }
                let node = if file.is_dir() {
                    // A folder that is copied into itself grows until its path is too long.
                    if name.components().count() < 12 {
                        add(top, &path, tree);
                    }
                    Node::Folder { mode }
                } else if file.is_symlink() {
                    Node::Link(fs::read_link(&path).unwrap())
                } else {
                    Node::File {
                        bytes: if file.is_file() { fs::read(&path).unwrap() } else { Vec::new() },
                        mode,
                    }
                };
                tree.insert(name.to_string_lossy().into_owned(), node);
            }
        }
        let mut tree = Tree::new();
        add(self.top.path(), self.top.path(), &mut tree);
        tree
    }

    fn reset(&mut self) {
        for path in fs::read_dir(self.top.path()).unwrap().map(|entry| entry.unwrap().path()) {
            fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path)).unwrap();
        }
        self.watched.clear();
        for (name, node) in &self.clean {
            let path = self.top.path().join(name);
            match node {
                Node::Folder { .. } => fs::create_dir(&path).unwrap(),
                Node::File { bytes, .. } => fs::write(&path, bytes).unwrap(),
                Node::Link(target) => symlink(target, &path).unwrap(),
            }
            if let Node::Folder { mode } | Node::File { mode, .. } = node {
                fs::set_permissions(&path, fs::Permissions::from_mode(*mode)).unwrap();
            }
            if matches!(node, Node::Folder { .. }) && name.starts_with("project") && !name.contains(".git") {
                let watch = inotify::add_watch(&self.events, &path, inotify::WatchFlags::ACCESS).unwrap();
                self.watched.insert(watch, name.clone());
            }
        }
    }
}
