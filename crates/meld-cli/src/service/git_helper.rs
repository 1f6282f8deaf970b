//! Making sure that git keeps no copy of a secret. It offers a credential that worked to every helper that it has.

use std::io::{IsTerminal, Read};
use std::process::Command;

use crate::outcome::Failure;

/// Git's request is a few short lines.
const MAX_REQUEST_BYTES: u64 = 1 << 16;

/// Fails if git has another helper for the address that it asks about, such as `store`.
pub(super) fn require_no_other() -> Result<(), Failure> {
    let (input, mut request) = (std::io::stdin(), String::new());
    if !input.is_terminal() {
        input.take(MAX_REQUEST_BYTES).read_to_string(&mut request).map_err(Failure::new)?;
    }
    let field = |key: &str| request.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
    let (Some(protocol), Some(host)) = (field("protocol"), field("host")) else { return Ok(()) };
    let site = format!("{protocol}://{host}");
    let url = format!("{site}/{}", field("path").unwrap_or_default());

    let mut helpers: Vec<&str> = Vec::new();
    let settings = git(&["config", "--null", "--get-regexp", r"^credential\.(.*\.)?helper$"])?;
    for (key, helper) in settings.split('\0').filter_map(|setting| setting.split_once('\n')) {
        if !applies(key, &url)? {
            continue;
        }
        // An empty value takes back the helpers before it.
        if helper.is_empty() {
            helpers.clear();
        } else {
            helpers.push(helper);
        }
    }
    if helpers.iter().all(|helper| helper.contains("secret get")) {
        return Ok(());
    }
    // The other helper is not quoted, since its line may hold a password.
    Err(Failure::new("git has another credential helper for this address, which could save the secret").help(format!(
        "run `git config --replace-all credential.{site}.helper ''`, and then add this helper with `git config --add`"
    )))
}

/// Whether a key such as `credential.https://*.example.com.helper` counts for `url`. Git itself is asked.
fn applies(key: &str, url: &str) -> Result<bool, Failure> {
    let pattern = key.strip_prefix("credential.").and_then(|rest| rest.strip_suffix(".helper"));
    let Some(pattern) = pattern.filter(|pattern| pattern.contains("://") && !pattern.contains('=')) else {
        return Ok(pattern.is_none_or(|host| url.contains(host)));
    };
    Ok(!git(&["-c", &format!("meld.{pattern}.probe=1"), "config", "--get-urlmatch", "meld.probe", url])?
        .is_empty())
}

fn git(arguments: &[&str]) -> Result<String, Failure> {
    let output =
        Command::new("git").args(arguments).output().map_err(Failure::cannot("run", "git".as_ref()))?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
