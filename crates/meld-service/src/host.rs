//! The one form in which hosts are compared.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr};

use ddic_engine::{Bundle, Spelling, TextType};

use crate::error::Error;

/// The action of each connection through the proxy.
pub(crate) const ACTION: &str = "connect";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Host {
    /// In lower case and ASCII, with no dot at its end.
    Name(String),
    /// Never IPv4 in the guise of IPv6.
    Address(IpAddr),
}

impl Host {
    /// An IPv6 address is in brackets.
    pub(crate) fn parse(text: &str) -> Option<Host> {
        if text.contains(':') && !text.starts_with('[') {
            return None;
        }
        let host = TextType::Host.canonical(text)?;
        Some(host.parse().map_or_else(|_| Host::Name(host.into_owned()), Host::Address))
    }

    /// `0.0.0.0` and `::` lead to loopback, past any ban on it, so they are no hosts.
    pub(crate) fn of_address(address: IpAddr) -> Option<Host> {
        Some(address.to_canonical()).filter(|address| !address.is_unspecified()).map(Host::Address)
    }

    pub(crate) fn is_private(&self) -> bool {
        matches!(self, Host::Address(address) if is_private(*address))
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Host::Name(name) => name.fmt(formatter),
            Host::Address(address) => address.fmt(formatter),
        }
    }
}

/// Whether an address is anything but that of a host on the internet.
fn is_private(address: IpAddr) -> bool {
    let embedded =
        |high: u16, low: u16| is_private(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into());
    match address {
        IpAddr::V4(address) => {
            address.is_loopback()
                || address.is_private()
                || address.is_link_local()
                // This network, carriers' NAT, protocol assignments, benchmarking, multicast and the reserve.
                || matches!(address.octets(), [0, ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18 | 19, ..] | [224..=255, ..])
        }
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 lead to an IPv4 address, and Teredo to any.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => embedded(high, low),
            [0x2001, 0, ..] => true,
            [first, ..] => !(0x2000..0x4000).contains(&first),
        },
    }
}

/// Refuses rules that spell a host in another form. It would never match, and a ban on it would stop nothing.
pub(crate) fn check_spellings(bundle: &Bundle) -> Result<(), Error> {
    for (norm, spelling) in bundle.spellings(ACTION) {
        let (written, meant) = match spelling {
            // A word without a dot or a colon may well name a kind of host that has no members yet.
            Spelling::Text(text) if !text.contains(['.', ':']) && !text.eq_ignore_ascii_case("localhost") => {
                continue;
            }
            Spelling::Text(text) => (text, canonical(text)),
            Spelling::Glob { source, regex } if is_misspelt(regex) => (source, None),
            Spelling::Glob { .. } => continue,
        };
        if meant.as_deref() != Some(written) {
            let place = format!("{}:{}", norm.file(), norm.line());
            return Err(Error::MisspeltHost { place, written: written.to_owned(), meant });
        }
    }
    Ok(())
}

/// As rules must spell a host: an IPv6 address has no brackets there.
fn canonical(text: &str) -> Option<String> {
    match text.parse::<IpAddr>() {
        Ok(address) => Some(address.to_canonical().to_string()),
        Err(_) => Host::parse(text).map(|host| host.to_string()),
    }
}

/// Whether a glob asks for a capital, a letter beyond ASCII, a scheme or a last dot.
fn is_misspelt(regex: &str) -> bool {
    // The ends of a negated class are no letters that the author wrote.
    let bounds = [r"\A", r"\u{0}", r"\u{10ffff}"];
    let plain = bounds.iter().fold(regex.to_owned(), |regex, bound| regex.replace(bound, ""));
    plain.contains(|c: char| c.is_ascii_uppercase())
        || [r"\u{", r"\.\z", ":/"].iter().any(|part| plain.contains(part))
}
