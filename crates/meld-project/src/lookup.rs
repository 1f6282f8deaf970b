//! The `[[lookup]]` tables of a `meld.toml`: where the records of a table come from.

use std::path::PathBuf;

use unicode_normalization::UnicodeNormalization;

use crate::manifest::{Checker, Value};

/// What stands for the key in a URL.
pub const KEY_MARK: &str = "{key}";

const SHAPE: &str = "write a lookup as\n  [[lookup]]\n  table = \"orders\"\n  file = \"orders.json\"";

/// One table's source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lookup {
    /// The table, in NFC.
    pub table: String,
    /// Its source.
    pub source: LookupSource,
}

/// Where records come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LookupSource {
    /// A JSON map by key.
    File(PathBuf),
    /// It has [`KEY_MARK`] after its host.
    Url(String),
    /// A tool of the MCP server behind the proxy.
    Tool {
        /// Its name.
        name: String,
        /// The argument that takes the key.
        argument: String,
    },
}

/// A key must not be able to choose the server.
fn is_lookup_url(url: &str) -> bool {
    let Some(rest) = url.strip_prefix("http://").or_else(|| url.strip_prefix("https://")) else {
        return false;
    };
    let Some((host, path)) = rest.split_once('/') else { return false };
    !host.is_empty() && !host.contains(KEY_MARK) && path.contains(KEY_MARK) && !url.contains([' ', '#'])
}

impl Checker<'_> {
    pub(crate) fn lookups(&mut self, value: &Value) -> Vec<Lookup> {
        let mut lookups: Vec<Lookup> = Vec::new();
        let Some(values) = value.get_ref().as_array() else {
            self.wrong_type(value, "`lookup`", "a list of tables", Some(SHAPE));
            return lookups;
        };
        for value in values {
            let Some(lookup) = self.lookup(value) else { continue };
            if lookups.iter().any(|earlier| earlier.table == lookup.table) {
                let message = format!("two lookups are for the table `{}`", lookup.table);
                self.error("duplicate-key", value.span(), message, Some("a table has one source"));
            }
            lookups.push(lookup);
        }
        lookups
    }

    fn lookup(&mut self, value: &Value) -> Option<Lookup> {
        let Some(table) = value.get_ref().as_table() else {
            self.wrong_type(value, "a lookup", "a table", Some(SHAPE));
            return None;
        };
        let names = ["table", "file", "url", "tool", "argument"];
        let given = self.keys(table, names, "a lookup");
        let fault = match given {
            [None, ..] => Some("has no `table`"),
            [_, file, url, tool, _] if [file, url, tool].iter().flatten().count() != 1 => {
                Some("needs just one of `file`, `url` and `tool`")
            }
            [.., tool, argument] if tool.is_some() != argument.is_some() => {
                Some("needs both `tool` and `argument`, or neither")
            }
            _ => None,
        };
        if let Some(fault) = fault {
            self.error("missing-key", value.span(), format!("this lookup {fault}"), Some(SHAPE));
        }
        let [table, file, url, tool, argument] =
            std::array::from_fn(|index| self.text(given[index]?, &format!("`{}`", names[index])));
        let source = match (file, url, tool.zip(argument)) {
            (Some((path, _)), ..) => LookupSource::File(path.into()),
            (_, Some((url, _)), _) if is_lookup_url(&url) => LookupSource::Url(url),
            (_, Some((_, span)), _) => {
                let message =
                    format!("`url` must be an HTTP or HTTPS address with `{KEY_MARK}` after its host");
                let help = "write one such as `http://127.0.0.1:8000/orders/{key}`";
                self.error("wrong-type", span.range(), message, Some(help));
                return None;
            }
            (.., tool) => tool.map(|((name, _), (argument, _))| LookupSource::Tool { name, argument })?,
        };
        Some(Lookup { table: table?.0.nfc().collect(), source })
    }
}
