//! The one spelling in which paths and hosts are compared, in rules and requests alike.

use std::borrow::Cow;
use std::net::{IpAddr, Ipv6Addr};

use crate::normalize;

/// The longest name that DNS can carry.
const LONGEST_HOST: usize = 253;

/// What a parameter's type says about how its values are spelt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum TextType {
    /// Each spelling is a value of its own.
    #[default]
    Plain,
    /// The type `Path`.
    Path,
    /// The type `Host`.
    Host,
}

impl TextType {
    /// What the type with this name stands for.
    pub fn named(name: &str) -> TextType {
        match name {
            "Path" => TextType::Path,
            "Host" => TextType::Host,
            _ => TextType::Plain,
        }
    }

    /// The canonical spelling of `text`, or `None` if the text alone does not tell what it names.
    pub fn canonical(self, text: &str) -> Option<Cow<'_, str>> {
        match self {
            TextType::Plain => Some(normalize(text)),
            TextType::Path => match normalize(text) {
                Cow::Borrowed(text) => canonical_path(text),
                Cow::Owned(text) => canonical_path(&text).map(|path| path.into_owned().into()),
            },
            TextType::Host => canonical_host(text),
        }
    }
}

/// Drops empty and `.` segments. Where `..` leads depends on links, so such a path has no canonical form.
fn canonical_path(text: &str) -> Option<Cow<'_, str>> {
    let is_odd = |pair: &[u8]| matches!(pair, b"//" | b"/.");
    if !(text.starts_with('.') || text.ends_with('/') || text.as_bytes().windows(2).any(is_odd)) {
        return Some(Cow::Borrowed(text));
    }
    let (scheme, path) = text.split_at(scheme_length(text));
    let root = if path.starts_with('/') { "/" } else { "" };
    let segments = || path.split('/').filter(|segment| !matches!(*segment, "" | "."));
    if segments().any(|segment| segment == "..") {
        return None;
    }
    // A dot file is canonical, and must not cost an allocation.
    let kept = segments().map(|segment| segment.len() + 1).sum::<usize>().saturating_sub(1);
    if root.len() + kept == path.len() {
        return Some(Cow::Borrowed(text));
    }
    let tidy = format!("{scheme}{root}{}", segments().collect::<Vec<_>>().join("/"));
    Some(if tidy.is_empty() { Cow::Borrowed(".") } else { Cow::Owned(tidy) })
}

/// The length of a leading `scheme://`, or 0. One letter is a drive, and no scheme.
fn scheme_length(text: &str) -> usize {
    let length =
        text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
    let has_slashes = text.get(length..).is_some_and(|rest| rest.starts_with("://"));
    if length > 1 && has_slashes { length + "://".len() } else { 0 }
}

/// A name in lower-case ASCII without a last dot, or an address as `std` writes it.
fn canonical_host(text: &str) -> Option<Cow<'_, str>> {
    // A last label that starts with a digit may make the whole an address, such as `0x7f.1`.
    let may_be_address =
        || text.rsplit('.').next().is_some_and(|last| last.starts_with(|c: char| c.is_ascii_digit()));
    if is_host_name(text) && !may_be_address() {
        return Some(Cow::Borrowed(text));
    }
    // Percent-encoding and Unicode can make a name several times longer, and no more.
    if text.len() > 16 * LONGEST_HOST {
        return None;
    }
    let address: IpAddr =
        match text.parse::<Ipv6Addr>().map(url::Host::Ipv6).or_else(|_| url::Host::parse(text)).ok()? {
            url::Host::Ipv4(address) => address.into(),
            url::Host::Ipv6(address) => address.to_canonical(),
            url::Host::Domain(name) => {
                let name = name.strip_suffix('.').unwrap_or(&name);
                return is_host_name(name).then(|| name.to_owned().into());
            }
        };
    // `0.0.0.0` and `::` lead to loopback, past any ban on it.
    (!address.is_unspecified()).then(|| address.to_string().into())
}

/// Resolvers disagree on any other name.
fn is_host_name(text: &str) -> bool {
    let is_label = |label: &[u8]| {
        !label.is_empty() && label.iter().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
    };
    text.len() <= LONGEST_HOST && text.as_bytes().split(|&byte| byte == b'.').all(is_label)
}

#[cfg(test)]
mod tests {
    use super::TextType;

    #[test]
    fn paths_lose_empty_and_dot_segments() {
        for (text, canonical) in [
            ("data//secrets/key", Some("data/secrets/key")),
            ("./payroll.csv", Some("payroll.csv")),
            ("payroll.csv/.", Some("payroll.csv")),
            ("//etc/./passwd/", Some("/etc/passwd")),
            ("s3://bucket//key", Some("s3://bucket/key")),
            ("file:///etc//hosts", Some("file:///etc/hosts")),
            ("C://Users", Some("C:/Users")),
            ("a/.env", Some("a/.env")),
            ("cafe\u{301}/", Some("café")),
            ("./", Some(".")),
            (".", Some(".")),
            ("//", Some("/")),
            ("", Some("")),
            ("data/../payroll.csv", None),
        ] {
            assert_eq!(TextType::Path.canonical(text).as_deref(), canonical, "{text}");
        }
    }

    #[test]
    fn hosts_are_spelt_as_a_resolver_reads_them() {
        for (text, canonical) in [
            ("Paste.Example.", Some("paste.example")),
            ("paste%2eexample", Some("paste.example")),
            ("bücher.example", Some("xn--bcher-kva.example")),
            ("0x7f.1", Some("127.0.0.1")),
            ("2130706433", Some("127.0.0.1")),
            ("[::ffff:127.0.0.1]", Some("127.0.0.1")),
            ("0:0::1", Some("::1")),
            ("0.0.0.0", None),
            ("paste.example:443", None),
            ("a..example", None),
            ("", None),
        ] {
            assert_eq!(TextType::Host.canonical(text).as_deref(), canonical, "{text}");
        }
    }
}
