//! The hosts that a URL names, and which of them to try first.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::{Client, Config, NoTls};

use super::session::{Driver, Session, explain, silent};
use super::tls::{Mode, Tls};
use crate::error::{Error, ErrorKind, Result};

/// The time for an answer, beyond the wait for a lock.
const ANSWER_TIME: Duration = Duration::from_secs(2);
/// How long a host may take to let us in, where there is another to try and the URL has no `connect_timeout`.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);

pub(in crate::store) struct Server {
    /// One for each host. The library's own turns do not get past a host that accepts and then says nothing.
    hosts: Vec<Config>,
    /// The host that last worked, or the one after a host that has failed. All connections share it.
    current: AtomicUsize,
    tls: Tls,
}

impl Server {
    pub(in crate::store) fn new(url: &str) -> Result<Server> {
        let invalid =
            |cause: &str| Error::new(ErrorKind::InvalidLocation, format!("the store's URL {cause}"));
        let (mut tls, url) = Tls::take_from(url).map_err(|cause| invalid(&cause))?;
        let mut config: Config =
            url.parse().map_err(|_| invalid("cannot be read: check its port and options"))?;
        // As in libpq, a local socket needs no TLS.
        if !config.get_hosts().iter().any(|host| matches!(host, Host::Tcp(_))) {
            tls.mode = Mode::Disable;
        }
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        let count = config.get_hosts().len();
        if count == 0 {
            return Err(invalid("names no host"));
        }
        if ![0, 1, count].contains(&config.get_ports().len())
            || ![0, count].contains(&config.get_hostaddrs().len())
        {
            return Err(invalid("must have one port or address for each host"));
        }
        let hosts: Vec<Config> = (0..count).map(|index| for_one_host(&config, index)).collect();
        // The library ends the password at the first `@`, so the rest of it would be shown as the host.
        if hosts.iter().any(|host| name_of(host).contains('@')) {
            return Err(invalid("has an `@` in its user or password, which must be written `%40`"));
        }
        Ok(Server { hosts, current: AtomicUsize::new(0), tls })
    }

    /// Whether new connections go to `host`.
    pub(super) fn is_current(&self, host: usize) -> bool {
        self.current.load(Ordering::Relaxed) == host
    }

    /// Has new connections start with the host after this one.
    pub(super) fn pass_over(&self, host: usize) {
        let next = (host + 1) % self.hosts.len();
        let _ = self.current.compare_exchange(host, next, Ordering::Relaxed, Ordering::Relaxed);
    }

    /// A session with the first host that answers, and that host. `wait` is how long a lock is waited for.
    pub(super) fn connect(&self, wait: Duration) -> Result<(Session, usize)> {
        let (first, mut failure) = (self.current.load(Ordering::Relaxed), None);
        for host in (first..self.hosts.len()).chain(0..first) {
            match self.connect_to(&self.hosts[host], wait + ANSWER_TIME) {
                Ok(session) => {
                    self.current.store(host, Ordering::Relaxed);
                    return Ok((session, host));
                }
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        Err(failure.unwrap_or_else(|| silent("postgres")))
    }

    fn connect_to(&self, config: &Config, timeout: Duration) -> Result<Session> {
        let name = name_of(config);
        let driver = Driver::new()
            .map_err(|error| Error::of_store(ErrorKind::Unavailable, &name, &error.to_string()))?;
        let usual = if self.hosts.len() > 1 { CONNECT_TIMEOUT } else { timeout };
        let client = driver.finish(config.get_connect_timeout().copied().unwrap_or(usual), async {
            let (first, second) = match self.tls.mode {
                Mode::Disable => (SslMode::Disable, None),
                Mode::Allow => (SslMode::Disable, Some(SslMode::Require)),
                Mode::Prefer => (SslMode::Prefer, Some(SslMode::Disable)),
                Mode::VerifyCa | Mode::VerifyFull => (SslMode::Require, None),
            };
            match (self.attempt(config, first).await, second) {
                (Err(error), Some(second)) => self.attempt(config, second).await.map_err(|_| error),
                (result, _) => result,
            }
        });
        let client = client.ok_or_else(|| silent(&name))??;
        Ok(Session::new(client, driver, name, timeout))
    }

    async fn attempt(&self, config: &Config, mode: SslMode) -> Result<Client> {
        let (name, mut config) = (name_of(config), config.clone());
        let failed = |error: tokio_postgres::Error| explain(&error, &name);
        config.ssl_mode(mode);
        if mode == SslMode::Disable {
            let (client, connection) = config.connect(NoTls).await.map_err(failed)?;
            tokio::spawn(connection);
            return Ok(client);
        }
        let tls =
            self.tls.connector().map_err(|cause| Error::of_store(ErrorKind::Unavailable, &name, &cause))?;
        let (client, connection) = config.connect(tls).await.map_err(failed)?;
        tokio::spawn(connection);
        Ok(client)
    }
}

/// The host and the database. The URL is never shown, since it may hold a password.
fn name_of(config: &Config) -> String {
    let host = match config.get_hosts().first() {
        Some(Host::Tcp(host)) => host.clone(),
        #[cfg(unix)]
        Some(Host::Unix(folder)) => folder.display().to_string(),
        None => String::new(),
    };
    format!("postgres://{host}/{}", config.get_dbname().unwrap_or_default())
}

/// The library cannot take a host out of a `Config`, so all else is copied.
fn for_one_host(all: &Config, index: usize) -> Config {
    let mut one = Config::new();
    match &all.get_hosts()[index] {
        Host::Tcp(host) => one.host(host),
        #[cfg(unix)]
        Host::Unix(folder) => one.host_path(folder),
    };
    all.get_hostaddrs().get(index).map(|address| one.hostaddr(*address));
    all.get_ports().get(index).or(all.get_ports().first()).map(|port| one.port(*port));
    all.get_user().map(|user| one.user(user));
    all.get_password().map(|password| one.password(password));
    all.get_dbname().map(|name| one.dbname(name));
    all.get_options().map(|options| one.options(options));
    all.get_application_name().map(|name| one.application_name(name));
    all.get_connect_timeout().map(|time| one.connect_timeout(*time));
    all.get_tcp_user_timeout().map(|time| one.tcp_user_timeout(*time));
    all.get_keepalives_interval().map(|time| one.keepalives_interval(time));
    all.get_keepalives_retries().map(|count| one.keepalives_retries(count));
    one.keepalives(all.get_keepalives())
        .keepalives_idle(all.get_keepalives_idle())
        .ssl_negotiation(all.get_ssl_negotiation())
        .target_session_attrs(all.get_target_session_attrs())
        .channel_binding(all.get_channel_binding())
        .load_balance_hosts(all.get_load_balance_hosts());
    one
}
