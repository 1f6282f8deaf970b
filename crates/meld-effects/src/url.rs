//! The host that an address names.

use std::net::{Ipv4Addr, Ipv6Addr};

use crate::effect::{Access, Effect};
use crate::files::view::FileView;
use crate::limit::Step;
use crate::text::{ANY_TEXT, ANY_WORDS};
use crate::tracer::Tracer;

impl Tracer<'_> {
    /// Fetches a URL, which for `file:` is a read.
    pub(crate) fn fetch(&mut self, view: &FileView, url: &str) -> Step {
        match local_file(url) {
            Some(path) => self.file(view, Access::Read, &path),
            None => self.connect(url),
        }
    }

    /// Connects to a URL, or to `[user@]host[:port or path]`.
    pub(crate) fn connect(&mut self, address: &str) -> Step {
        self.emit(Effect::Connect(host(address).as_deref()))
    }
}

/// The path in a `file:` URL.
pub(crate) fn local_file(url: &str) -> Option<String> {
    let (scheme, rest) = url.trim().split_once(':')?;
    if !scheme.eq_ignore_ascii_case("file") {
        return None;
    }
    let path = rest.strip_prefix("//").map_or(rest, |rest| rest.find('/').map_or(rest, |at| &rest[at..]));
    let path = path.split(['?', '#']).next().unwrap_or(path);
    // Escapes, and the ranges that curl expands, are left in doubt.
    Some(path.replace(['%', '{', '['], &ANY_TEXT.to_string()))
}

/// Whether an operand of `scp`, `rsync` or `git` is on another machine.
pub(crate) fn is_remote(operand: &str) -> bool {
    operand.split_once(':').is_some_and(|(host, _)| !host.is_empty() && !host.contains('/'))
}

/// Clients disagree on escapes, backslashes, octal addresses and names beyond ASCII, so those give `None`.
fn host(address: &str) -> Option<String> {
    let address = address.trim();
    let is_scheme = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    let rest = match address.split_once(":/") {
        Some((scheme, rest)) if rest.starts_with('/') && is_scheme(scheme) => rest.trim_start_matches('/'),
        Some((scheme, rest)) if ["http", "https", "ftp"].contains(&&*scheme.to_lowercase()) => rest,
        _ => address,
    };
    let authority = rest.split(['/', '?', '#']).next()?;
    if authority.contains(['\\', ANY_TEXT, ANY_WORDS]) {
        return None;
    }
    let host = authority.rsplit('@').next()?;
    if let Some(inner) = host.strip_prefix('[') {
        let address: Ipv6Addr = inner.split_once(']')?.0.parse().ok()?;
        return Some(address.to_canonical().to_string());
    }
    let host = host.split(':').next()?.trim_end_matches('.').to_ascii_lowercase();
    let last = host.rsplit('.').next()?;
    if last.starts_with("0x") || last.bytes().all(|byte| byte.is_ascii_digit()) {
        return host.parse::<Ipv4Addr>().ok().map(|_| host);
    }
    let is_name = host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
    (is_name && !["http", "https"].contains(&&*host)).then_some(host)
}
