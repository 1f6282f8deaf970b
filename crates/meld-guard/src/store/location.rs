//! What the name of a store stands for.

use std::path::PathBuf;
#[cfg(feature = "postgres")]
use std::sync::Arc;

use super::database::{Database, Options};
#[cfg(feature = "postgres")]
use super::postgres;
use super::sqlite;
use crate::error::{Error, ErrorKind, Result};

/// The words that start the parts of libpq's `host=… dbname=…`, and of its like in .NET.
const CONNECTION_KEYS: [&str; 11] = [
    "host", "hostaddr", "port", "dbname", "user", "password", "sslmode", "service", "server", "database",
    "username",
];

#[derive(Clone)]
pub(super) enum Location {
    Folder(PathBuf),
    #[cfg(feature = "postgres")]
    Postgres(Arc<postgres::Server>),
    /// Some other way to name a database. Taken for a folder, it would give each machine of a fleet limits of its own.
    Refused(Error),
}

impl Location {
    pub(super) fn of(location: PathBuf) -> Location {
        let text = location.to_str().unwrap_or_default();
        let is_key = |part: &str| {
            part.split_once('=')
                .is_some_and(|(key, _)| CONNECTION_KEYS.iter().any(|it| key.trim().eq_ignore_ascii_case(it)))
        };
        if !text.starts_with(['/', '.'])
            && !text.contains("://")
            && (is_key(text) || text.split([' ', ';']).any(is_key))
        {
            // The text is not quoted, since it may hold a password.
            let message = "the store is named by `KEY=VALUE` pairs, which is neither a folder nor a URL";
            return Location::Refused(Error::new(ErrorKind::InvalidLocation, message));
        }
        let is_scheme =
            |scheme: &&str| scheme.len() > 1 && scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
        // `pathlib` and its like fold the two slashes into one.
        let scheme = text.trim_start().split_once(":/").map(|(scheme, _)| scheme).filter(is_scheme);
        match scheme.or(text.starts_with("jdbc:").then_some("jdbc")) {
            None => Location::Folder(location),
            #[cfg(feature = "postgres")]
            Some("postgres" | "postgresql") => postgres::Server::new(text.trim())
                .map_or_else(Location::Refused, |server| Location::Postgres(server.into())),
            Some(scheme) => Location::Refused(Error::new(
                ErrorKind::InvalidLocation,
                format!("this build has no store for a `{scheme}:` URL"),
            )),
        }
    }

    pub(super) fn open(&self, options: Options) -> Result<Box<dyn Database>> {
        Ok(match self {
            Location::Folder(folder) => Box::new(sqlite::Sqlite::open(folder, options)?),
            #[cfg(feature = "postgres")]
            Location::Postgres(server) => Box::new(postgres::Postgres::open(server.clone(), options)?),
            Location::Refused(error) => return Err(error.clone()),
        })
    }

    pub(super) fn has_been_made(
        &self,
        #[cfg_attr(not(feature = "postgres"), expect(unused))] options: Options,
    ) -> Result<bool> {
        match self {
            Location::Folder(folder) => Ok(sqlite::has_been_made(folder)),
            #[cfg(feature = "postgres")]
            Location::Postgres(server) => postgres::has_been_made(server, options),
            Location::Refused(error) => Err(error.clone()),
        }
    }
}
