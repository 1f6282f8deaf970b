//! From the start of the service to its end.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use meld_runtime::Loader;

use crate::error::Error;
use crate::follower::Follower;
use crate::listen::{Listeners, Port};
use crate::options::Options;
use crate::service::Service;
use crate::tls::Tls;
use crate::webhooks::{Endpoint, Webhooks};
use crate::{proxy, routes, watch};

/// Serves until SIGTERM or SIGINT, and then lets open requests finish. `ready` gets the addresses that were
/// bound: that of the routes, and that of the proxy.
pub fn serve(options: &Options, ready: impl FnOnce(SocketAddr, Option<SocketAddr>)) -> Result<(), Error> {
    let mut addresses = [Some(options.listen), options.proxy].into_iter().flatten();
    if let Some(open) = addresses.find(|address| options.tokens.is_none() && !address.ip().is_loopback()) {
        return Err(Error::OpenWithoutTokens(open));
    }
    let tls = options.tls.as_ref().map(Tls::open).transpose()?.map(Arc::new);
    let endpoints = options.webhooks.as_deref().map(Endpoint::read_all).transpose()?.unwrap_or_default();
    let mut loader = Loader::new(&options.rules, &options.trust);
    let service = Arc::new(Service::open(loader.load()?, options)?);
    let cannot_start = |error: io::Error| Error::Start(error.kind());
    let runtime = tokio::runtime::Runtime::new().map_err(cannot_start)?;
    let served = runtime.block_on(async {
        let stop = meld_runtime::stop_signal().map_err(cannot_start)?;
        let routes = Port::bind(options.listen, service.clients.clone(), tls.clone())?;
        let proxy = options
            .proxy
            .map(|address| Port::bind(address, service.proxy_clients.clone(), None))
            .transpose()?;
        if let Some(url) = page_url(options, routes.address) {
            service.page_url.get_or_init(|| url);
        }
        tokio::task::block_in_place(|| service.record_rules())?;
        let follower = Follower::start(&service).map_err(cannot_start)?;
        let webhooks = Webhooks::start(&service, endpoints).map_err(cannot_start)?;
        watch::start(&service, loader, tls, options).map_err(cannot_start)?;
        ready(routes.address, proxy.as_ref().map(|port| port.address));

        let mut listeners = Listeners::new(options.timeout);
        let (router, shared) = (routes::router(service.clone()), service.clone());
        listeners.serve(routes, options.timeout, move |request, slot| {
            routes::answer(&shared, router.clone(), request, slot)
        });
        if let Some(port) = proxy {
            let shared = service.clone();
            listeners.serve(port, proxy::IDLE_TIMEOUT, move |request, slot| {
                proxy::answer(shared.clone(), request, slot)
            });
        }
        stop.await;
        service.waits.stop();
        listeners.drain().await;
        tokio::task::block_in_place(|| webhooks.stop());
        tokio::task::block_in_place(|| follower.stop());
        Ok(())
    });
    runtime.shutdown_background();
    service.close();
    served
}

/// `0.0.0.0` names no machine. A request's `Host` is the agent's to choose, so it is never used.
fn page_url(options: &Options, bound: SocketAddr) -> Option<String> {
    let scheme = if options.tls.is_some() { "https" } else { "http" };
    options
        .public_url
        .clone()
        .or_else(|| (!bound.ip().is_unspecified()).then(|| format!("{scheme}://{bound}")))
}
