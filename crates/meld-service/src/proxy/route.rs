//! From a host to a connection: judge the name, look it up once, judge a private address, dial that address.

use std::net::SocketAddr;

use axum::http::StatusCode;
use ddic_engine::Request;
use meld_guard::{Call, Judgement};

use super::host::Host;
use super::network::Network;
use crate::reply::Refusal;
use crate::service::{Entrance, Service};

const MOST_ATTEMPTS: usize = 4;

/// `agent` is a request to connect that has only its agent and roles.
pub(super) async fn open<N: Network>(
    service: &Service,
    network: &N,
    agent: &Request<'static>,
    host: &Host,
    port: u16,
) -> Result<N::Stream, Refusal> {
    let policy = service.policy();
    let connect = |host: &Host| {
        agent
            .clone()
            .arg(host.to_string())
            .context("port", u64::from(port))
            .context("private", host.is_private())
    };
    let (entrance, request) =
        (if host.is_private() { Entrance::PrivateNetwork } else { Entrance::Proxy }, connect(host));
    require(
        service.judge(&policy, entrance, move |rules| Call::new(rules, &request)).await,
        &format!("`{host}`, port {port}"),
    )?;

    let unreachable =
        |cause: &str| Refusal::new(StatusCode::BAD_GATEWAY, format!("`{host}` cannot be reached: {cause}"));
    let addresses = match host {
        Host::Address(address) => vec![*address],
        Host::Name(name) => {
            network.resolve(name).await.map_err(|_| unreachable("its name cannot be looked up"))?
        }
    };
    let (private, public): (Vec<Host>, Vec<Host>) =
        addresses.into_iter().filter_map(Host::of_address).partition(Host::is_private);
    // One private address that the norms permit will do, as with `localhost`. If there is none, the guard says why.
    let is_permitted =
        |address: &&Host| policy.bundle.explain(&connect(address)).before_checks.is_permitted();
    let mut chosen: Vec<&Host> = private.iter().filter(is_permitted).collect();
    if chosen.is_empty() {
        chosen.extend(private.first());
    }

    let mut cause = "its name leads to no address".to_owned();
    for target in chosen.into_iter().chain(&public).take(MOST_ATTEMPTS) {
        if target.is_private() && target != host {
            let (allowed, request) = (connect(host), connect(target));
            let judgement = service.judge(&policy, Entrance::PrivateNetwork, move |rules| {
                Call::following(rules, &allowed, &request)
            });
            require(
                judgement.await,
                &format!("`{host}`, port {port}, which leads to the private address `{target}`"),
            )?;
        }
        let Host::Address(address) = target else { continue };
        match network.dial(SocketAddr::new(*address, port)).await {
            Ok(stream) => return Ok(stream),
            Err(error) => cause = error.kind().to_string(),
        }
    }
    Err(unreachable(&cause))
}

fn require(judgement: Judgement, target: &str) -> Result<(), Refusal> {
    if judgement.is_allowed() {
        Ok(())
    } else {
        Err(Refusal::forbidden(format!("{judgement}\nThe connection was for {target}.")))
    }
}
