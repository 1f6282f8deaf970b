//! The lock file: the tools as the last import saw them.

use std::collections::BTreeMap;

use meld_syntax::printable;
use serde::{Deserialize, Serialize};

use crate::tool::Tool;

const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
pub(crate) struct Lock {
    meld_import: u32,
    pub(crate) tools: BTreeMap<String, Seen>,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct Seen {
    read_only: bool,
    /// Whole, line by line, and safe to show, so that a diff of the file says what changed.
    description: Vec<String>,
    parameters: Vec<String>,
    sha256: String,
}

impl Default for Lock {
    fn default() -> Lock {
        Lock { meld_import: VERSION, tools: BTreeMap::new() }
    }
}

impl Lock {
    pub(crate) fn read(text: &str) -> Result<Lock, String> {
        let lock: Lock = serde_json::from_str(text).map_err(|error| error.to_string())?;
        if lock.meld_import != VERSION {
            return Err("a later version of meldc wrote it".to_owned());
        }
        Ok(lock)
    }

    pub(crate) fn text(&self) -> String {
        // Maps with text keys always serialise.
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }
}

impl Seen {
    pub(crate) fn of(tool: &Tool) -> Seen {
        let shown = |line: &str| printable(&line.replace('\\', "\\\\")).into_owned();
        Seen {
            read_only: tool.is_read_only,
            description: tool.description.lines().map(shown).collect(),
            parameters: tool.parameters.iter().map(|parameter| parameter.name.clone()).collect(),
            sha256: tool.sha256.clone(),
        }
    }

    /// How `now` differs. These words become the reason of a hold, which a model reads, so none are the server's.
    pub(crate) fn differences(&self, now: &Seen) -> Vec<&'static str> {
        let mut found = Vec::new();
        match (self.read_only, now.read_only) {
            (true, false) => found.push("it is no longer marked read-only"),
            (false, true) => found.push("it is now marked read-only"),
            _ => {}
        }
        if self.description != now.description {
            found.push("its description changed");
        }
        if self.parameters != now.parameters {
            found.push("its parameters changed");
        } else if self.sha256 != now.sha256 && self.read_only == now.read_only {
            found.push("its schema changed");
        }
        found
    }
}
