//! Asking a remote server for its tools.

use std::sync::Arc;
use std::time::Duration;

use hyper::HeaderMap;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use tokio::time::timeout;

use super::failure::Failure;
use super::link::Link;
use super::remote::Remote;
use super::routing::Routing;
use crate::answer::Answer;
use crate::error::Error;
use crate::incoming::{INITIALIZE, TOOL_LIST};
use crate::lookup::{CLIENT_CAPABILITIES, CLIENT_INFO, OwnRequest, PROTOCOL_VERSION, Protocol};

const LIST_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_PAGES: usize = 1_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    tools: Vec<Box<RawValue>>,
    next_cursor: Option<String>,
}

/// Each tool as the server describes it, under whichever revision that speaks. This blocks.
pub fn list_tools(remote: Remote) -> Result<Vec<Box<RawValue>>, Error> {
    super::run(async {
        let mut link = Link::new(Arc::new(remote), HeaderMap::new());
        let listed = async {
            let protocol = link.greet().await?;
            let tools = link.tools(&protocol).await;
            link.leave().await;
            tools
        };
        match timeout(LIST_TIMEOUT, listed).await {
            Ok(tools) => tools.map_err(|failure| Error::List(failure.to_string())),
            Err(_) => Err(Error::List(format!("it has not answered in {LIST_TIMEOUT:?}"))),
        }
    })
}

impl Link {
    /// Opens a session or, if the server has none, gives what each request must say instead.
    async fn greet(&mut self) -> Result<Protocol, Failure> {
        let client = json!({ "name": "meldc", "version": env!("CARGO_PKG_VERSION") });
        let offer = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
        match self.request(OwnRequest::new(INITIALIZE, offer, &Protocol::new())).await {
            Ok((answer, messages)) if Answer::all_in(&answer).iter().all(|it| it.error.is_none()) => {
                self.join(&messages, &answer);
                let notice = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
                self.post(notice.to_string(), &Routing::default()).await?;
                Ok(Protocol::new())
            }
            Ok(_) | Err(Failure::Status(..)) => {
                let entries = [
                    (PROTOCOL_VERSION, json!("2026-07-28")),
                    (CLIENT_INFO, client),
                    (CLIENT_CAPABILITIES, json!({})),
                ];
                Ok(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
            }
            Err(failure) => Err(failure),
        }
    }

    async fn tools(&self, protocol: &Protocol) -> Result<Vec<Box<RawValue>>, Failure> {
        let (mut tools, mut parameters) = (Vec::new(), json!({}));
        for _ in 0..MAX_PAGES {
            let (answer, _) = self.request(OwnRequest::new(TOOL_LIST, parameters, protocol)).await?;
            self.remote.mirrors.learn(&answer);
            let result = Answer::all_in(&answer).first().and_then(|answer| answer.result);
            let page: Page =
                result.and_then(|it| serde_json::from_str(it.get()).ok()).ok_or(Failure::NotMcp)?;
            tools.extend(page.tools);
            match page.next_cursor {
                Some(cursor) => parameters = json!({ "cursor": cursor }),
                None => return Ok(tools),
            }
        }
        Err(Failure::NotMcp)
    }

    /// Lists the tools, if the call of one that is not known yet may need headers for its arguments.
    pub(super) async fn learn_headers(&self, call: &Routing) {
        if call.is_stateless() && call.tool().is_some_and(|tool| !self.remote.mirrors.knows(tool)) {
            // If this fails, the server says what the call lacks.
            let _ = timeout(LIST_TIMEOUT, self.tools(&call.protocol)).await;
        }
    }
}
