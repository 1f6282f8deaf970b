//! Where a test's store lies: in a new folder, or, if `MELD_TEST_POSTGRES` has a URL, in a new schema there.

use std::path::PathBuf;
use std::process::Command;

use meld_guard::Store;
use tempfile::TempDir;

pub(crate) struct Place {
    pub(crate) folder: TempDir,
    /// The URL, and the schema that it selects.
    postgres: Option<(String, String)>,
}

impl Place {
    pub(crate) fn new() -> Place {
        let postgres = std::env::var("MELD_TEST_POSTGRES").ok().map(|url| {
            let schema = format!("test_{}", fastrand::u64(..));
            let joint = if url.contains('?') { '&' } else { '?' };
            (format!("{url}{joint}options=-csearch_path%3D{schema}"), schema)
        });
        let place = Place { postgres, folder: TempDir::new().unwrap() };
        place.postgres.iter().for_each(|(_, schema)| _ = place.sql(&format!("CREATE SCHEMA {schema}")));
        place
    }

    pub(crate) fn sqlite() -> Place {
        Place { folder: TempDir::new().unwrap(), postgres: None }
    }

    pub(crate) fn is_postgres(&self) -> bool {
        self.postgres.is_some()
    }

    pub(crate) fn store(&self) -> Store {
        Store::new(self.postgres.as_ref().map_or(self.folder.path().to_owned(), |(url, _)| url.into()))
    }

    /// The table and the condition that select the approvals.
    pub(crate) fn approvals(&self) -> (&'static str, &'static str) {
        if self.is_postgres() { ("@approvals", "true") } else { ("@documents", "shelf = 'approvals'") }
    }

    pub(crate) fn file(&self) -> PathBuf {
        self.folder.path().join("guard.db")
    }

    /// Runs one statement behind the guard's back, and gives the number that it selects. `@` starts a table's name.
    pub(crate) fn sql(&self, statement: &str) -> Option<i64> {
        if self.is_postgres() {
            return self.psql(&statement.replace('@', "meld_")).trim().parse().ok();
        }
        let connection = rusqlite::Connection::open(self.file()).unwrap();
        let mut statement = connection.prepare(&statement.replace('@', "")).unwrap();
        statement.query([]).unwrap().next().unwrap().map(|row| row.get(0).unwrap())
    }

    pub(crate) fn psql(&self, statements: &str) -> String {
        let (url, _) = self.postgres.as_ref().unwrap();
        let output = Command::new("psql").args(["-XAtq", "-c", statements, url]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// All that is stored.
    pub(crate) fn content(&self) -> String {
        if self.is_postgres() {
            return self
                .psql("SET bytea_output = escape; TABLE meld_audit; TABLE meld_approvals; TABLE meld_documents; TABLE meld_usage");
        }
        let files =
            self.folder.path().read_dir().unwrap().map(|entry| std::fs::read(entry.unwrap().path()).unwrap());
        String::from_utf8_lossy(&files.collect::<Vec<_>>().concat()).into_owned()
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        if let Some((_, schema)) = self.postgres.as_ref().filter(|_| !std::thread::panicking()) {
            self.sql(&format!("DROP SCHEMA {schema} CASCADE"));
        }
    }
}
