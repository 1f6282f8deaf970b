//! The table's options against each program's `--help`.

use crate::help::{self, Real};
use crate::sandbox::Sandbox;
use crate::table::{Entry, entries};

/// Programs that every machine for these tests has, and whose help can be read.
const PROGRAMS: &str = "cat tac nl od strings md5sum sha1sum sha256sum b2sum cksum sum base32 base64 basenc fmt fold \
    expand unexpand pr paste join comm cmp ptx head tail sort shuf uniq wc cut xxd iconv diff sdiff diff3 jq gawk sed \
    split csplit touch tee truncate fallocate mkfifo mkdir chmod chown chgrp patch rm rmdir shred cp install mv ln rsync \
    tar gzip gunzip bzip2 xz unxz grep rg fdfind ls curl wget env timeout nice ionice setsid stdbuf taskset flock xargs";

/// Their options are read by code of their own, or an option that is not listed makes the whole run unknown.
const KINDS_THAT_NEED_NO_LIST: [&str; 4] = ["wrapper", "env", "xargs", "ls"];

/// Their help reads as if a value were needed, or as if it were not, and the programs do otherwise.
const MISLEADING_HELP: &str = "curl -h,curl --help,fdfind -x,fdfind --exec,fdfind -X,fdfind --exec-batch,\
    diff --GTYPE-group-format,diff --LTYPE-line-format,sort --check,sort -C,ptx -O,ptx -T";

fn faults(entry: &Entry, real: &[Real]) -> Vec<String> {
    // A value that is taken for one more operand is at worst one more effect.
    let is_plain = entry.kind == "files"
        && !entry.operands.contains(' ')
        && entry.options.iter().all(|option| !option.has_mark);
    let mut faults = Vec::new();
    for Real { spelling, value, .. } in real {
        if MISLEADING_HELP.split(',').any(|option| option == format!("{} {spelling}", entry.command)) {
            continue;
        }
        let listed = entry.options.iter().find(|listed| listed.spelling == *spelling);
        let is_start = |other: &str| spelling.len() > 2 && other.starts_with(spelling.as_str());
        let fault = match (listed, value) {
            (Some(listed), Some(value)) if !listed.takes_word => {
                format!("takes {value}, and is listed without")
            }
            (Some(listed), None) if listed.takes_word => "takes no value, and is listed with one".to_owned(),
            (Some(_), _) => continue,
            (None, _) if entry.options.iter().any(|listed| is_start(&listed.spelling)) => {
                "is not listed, and so passes for another that is cut short".to_owned()
            }
            (None, _) if KINDS_THAT_NEED_NO_LIST.contains(&entry.kind.as_str()) => continue,
            (None, Some(value)) if !is_plain || value.to_lowercase().contains("file") => {
                format!("takes {value}, and is not listed")
            }
            (None, _) => continue,
        };
        faults.push(format!("{} {spelling} {fault}", entry.command));
    }
    faults
}

#[test]
#[ignore = "needs bwrap and the programs"]
fn the_table_agrees_with_each_programs_help() {
    let (mut sandbox, mut wrong, mut compared) = (Sandbox::new(), Vec::new(), 0);
    for entry in entries() {
        let is_named = PROGRAMS.split_whitespace().any(|program| program == entry.command);
        if is_named || entry.command.starts_with("git ") {
            let real = help::options(&mut sandbox, &entry.command);
            assert!(
                !is_named || !real.is_empty(),
                "`{}` is missing, or its help cannot be read",
                entry.command
            );
            compared += real.len();
            wrong.extend(faults(&entry, &real));
        }
    }
    println!("{compared} options compared");
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
