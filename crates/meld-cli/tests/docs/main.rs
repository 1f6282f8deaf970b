//! Runs the examples in README.md and docs/. Each page is one test, in one scratch folder that starts
//! with a copy of corpus/. `cargo test -p meld-cli --test docs -- commands` runs the pages of that name,
//! and `--skip=commands` leaves them out.
//!
//! - A fenced block after `<!-- file: NAME -->` is written to NAME.
//! - In a `console` block, each `$ ` line is run by bash, and what it writes to either stream must be the
//!   lines below it, where `...` stands for any lines. The current folder, `$?`, exported variables and
//!   functions carry over. What a page leaves running is ended.
//! - A block after `<!-- needs: PROGRAMS -->`, and a page that starts with that, run only with `--ignored`.
//! - Any other `lisp` block must compile alone, and its `expect` forms must hold.
//! - A block after `<!-- from: PATH -->` must stand in that file of the checkout, which cargo builds and runs.

// A helper that cannot set up a test should stop it.
#![allow(clippy::unwrap_used)]

mod page;
mod shell;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

const NEEDS: &str = "<!-- needs:";

/// A page whose every example is wrong. Unless each is caught, a pass means nothing.
const WRONG_PAGE: &str = "\
```lisp\n(forbidenToDo a b)\n```\n
```lisp\n(expect permitted a (b))\n```\n
```console\n$ echo one\ntwo\n```\n
```console\n$ echo one >&2\n```\n
```console\n$ seq 3\n1\n...\n2\n```\n
```console\n$ seq 3\n...\n2\n...\n2\n3\n```\n
```console\nmeldc check\n```\n
<!-- from: Cargo.toml -->\n```toml\n[workspace]\nabsent = 1\n```\n
<!-- file: lost.meld -->\n\nNo block follows.\n";

fn main() -> ExitCode {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let (options, filters): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|argument| argument.starts_with('-'));
    let mut pages = pages(checkout);
    pages.retain(|page| filters.is_empty() || filters.iter().any(|filter| page.contains(filter)));
    for skipped in options.iter().filter_map(|option| option.strip_prefix("--skip=")) {
        pages.retain(|page| !page.contains(skipped));
    }
    let has_programs = options.iter().any(|option| option == "--ignored");
    let read = |page: &str| fs::read_to_string(checkout.join(page)).unwrap();
    pages.retain(
        |page| if has_programs { read(page).contains(NEEDS) } else { !read(page).starts_with(NEEDS) },
    );
    if options.iter().any(|option| option == "--list") {
        pages.iter().for_each(|page| println!("{page}: test"));
        return ExitCode::SUCCESS;
    }

    assert_eq!(page::run(WRONG_PAGE, checkout, has_programs).len(), 9, "a wrong example went unnoticed");
    let architecture = read("ARCHITECTURE.md");
    for entry in fs::read_dir(checkout.join("crates")).unwrap() {
        let name = entry.unwrap().file_name();
        assert!(architecture.contains(&format!("`{}`", name.display())), "ARCHITECTURE.md lacks {name:?}");
    }
    let mut failed = 0;
    for page in &pages {
        let faults = page::run(&read(page), checkout, has_programs);
        println!("test {page} ... {}", if faults.is_empty() { "ok" } else { "FAILED" });
        faults.iter().for_each(|(line, fault)| println!("\n{page}:{line}: {fault}\n"));
        failed += usize::from(!faults.is_empty());
    }
    let result = if failed == 0 { "ok" } else { "FAILED" };
    println!("\ntest result: {result}. {} passed; {failed} failed\n", pages.len() - failed);
    ExitCode::from(u8::from(failed > 0))
}

fn pages(checkout: &Path) -> Vec<String> {
    let entries = fs::read_dir(checkout.join("docs")).unwrap();
    let names = entries.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    let mut pages: Vec<String> = names.filter(|name| name.ends_with(".md")).collect();
    pages.push("README.md".to_owned());
    pages.sort();
    pages
}
