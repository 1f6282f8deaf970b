//! From a host to a connection: judge the name, look it up once, judge a private address, dial that address.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::http::StatusCode;
use ddic_engine::Request;
use meld_guard::{Call, Judgement};
use meld_runtime::Policy;

use super::network::Network;
use crate::host::Host;
use crate::metrics::Entrance;
use crate::reply::Refusal;
use crate::service::Service;

const MAX_ATTEMPTS: usize = 4;

/// `agent` is a request to connect that has only its agent and roles. With the connection come the requests that
/// were allowed for it, each with whether it is for a private address.
pub(super) async fn open<N: Network>(
    service: &Service,
    policy: &Arc<Policy>,
    network: &N,
    agent: &Request<'static>,
    host: &Host,
    port: u16,
) -> Result<(N::Stream, Vec<(Request<'static>, bool)>), Refusal> {
    let connect = |host: &Host| {
        agent
            .clone()
            .arg(host.to_string())
            .context("port", u64::from(port))
            .context("private", host.is_private())
    };
    let entrance = if host.is_private() { Entrance::PrivateNetwork } else { Entrance::Proxy };
    let call = service.assess(policy, entrance, Call::of(&policy.bundle, connect(host)));
    require(service.judge(call).await, &format!("`{host}`, port {port}"))?;

    let unreachable =
        |cause: &str| Refusal::new(StatusCode::BAD_GATEWAY, format!("`{host}` cannot be reached: {cause}"));
    let addresses = match host {
        Host::Address(address) => vec![*address],
        Host::Name(name) => {
            network.resolve(name).await.map_err(|_| unreachable("its name cannot be looked up"))?
        }
    };
    let (private, public): (Vec<Host>, Vec<Host>) =
        alternate(addresses).filter_map(Host::of_address).partition(Host::is_private);
    // One private address that the norms permit will do, as with `localhost`. If there is none, the guard says why.
    let is_permitted =
        |address: &&Host| policy.bundle.explain(&connect(address)).before_checks.is_permitted();
    let mut chosen: Vec<&Host> = private.iter().filter(is_permitted).collect();
    if chosen.is_empty() {
        chosen.extend(private.first());
    }

    let mut cause = "its name leads to no address".to_owned();
    for target in chosen.into_iter().chain(&public).take(MAX_ATTEMPTS) {
        let mut allowed = vec![(connect(host), host.is_private())];
        if target.is_private() && target != host {
            // In shadow mode the name has passed no check in earnest.
            let call = if policy.options.shadow {
                Call::of(&policy.bundle, connect(target))
            } else {
                Call::following(&policy.bundle, &connect(host), &connect(target))
            };
            let judgement = service.judge(service.assess(policy, Entrance::PrivateNetwork, call));
            allowed.push((connect(target), true));
            require(
                judgement.await,
                &format!("`{host}`, port {port}, which leads to the private address `{target}`"),
            )?;
        }
        let Host::Address(address) = target else { continue };
        match network.dial(SocketAddr::new(*address, port)).await {
            Ok(stream) => return Ok((stream, allowed)),
            Err(error) => cause = error.kind().to_string(),
        }
    }
    Err(unreachable(&cause))
}

/// IPv4 and IPv6 in turns, so that the attempts do not all go to a family that has no route.
fn alternate(addresses: Vec<IpAddr>) -> impl Iterator<Item = IpAddr> {
    let mut counts = [0; 2];
    let mut turn = |address: IpAddr| {
        let count = &mut counts[usize::from(address.is_ipv6())];
        *count += 1;
        (*count, address)
    };
    let mut turns: Vec<(usize, IpAddr)> = addresses.into_iter().map(&mut turn).collect();
    turns.sort_by_key(|&(turn, _)| turn);
    turns.into_iter().map(|(_, address)| address)
}

fn require(judgement: Judgement, target: &str) -> Result<(), Refusal> {
    if judgement.is_allowed() {
        Ok(())
    } else {
        Err(Refusal::forbidden(format!("{judgement}\nThe connection was for {target}.")))
    }
}
