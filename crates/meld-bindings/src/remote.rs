//! The client of `meldc serve`. It sends nothing twice, since a call whose answer was lost may have been counted.

use std::time::Duration;

use ddic_engine::{Status, printable};
use meld_guard::{Answer, Approval, Judgement};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use ureq::http::{HeaderValue, Method, Request, Uri, header};

use crate::{Attempt, Error, Written, value_of, without_place};

/// Well under the time after which the service closes an idle connection.
const MAX_IDLE_AGE: Duration = Duration::from_secs(2);
/// Under the timeouts of the usual proxies.
const MAX_WAIT_SECONDS: u64 = 20;
const MAX_ANSWER_BYTES: u64 = 64 << 20;
/// The service takes a body of 1 MiB, and a report has a few more fields.
const MAX_RESULT_BYTES: usize = (1 << 20) - 128;

pub(crate) struct Remote {
    /// With no slash at its end.
    url: String,
    authorization: Option<HeaderValue>,
    timeout: Duration,
    client: ureq::Agent,
}

struct Response {
    status: u16,
    body: Vec<u8>,
}

impl Remote {
    pub(crate) fn new(url: &str, token: Option<&str>, timeout: Duration) -> Result<Remote, Error> {
        let is_plain =
            |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https")) && !url.contains(['?', '#', '@']);
        if !url.parse().is_ok_and(is_plain) {
            return Err(Error::invalid("the service's address must be like `http://127.0.0.1:6353`"));
        }
        // A token that was read from a file ends with a line break.
        let authorization = token.map(|token| HeaderValue::try_from(format!("Bearer {}", token.trim())));
        let mut authorization =
            authorization.transpose().map_err(|_| Error::invalid("the token has a control character"))?;
        authorization.iter_mut().for_each(|value| value.set_sensitive(true));
        let client = meld_runtime::http_client().max_idle_age(MAX_IDLE_AGE).build().into();
        Ok(Remote { url: url.trim_end_matches('/').to_owned(), authorization, timeout, client })
    }

    pub(crate) fn judge(&self, attempt: &Attempt<'_>) -> Judgement {
        // The service may know the agent by its token.
        let json = attempt.request.as_deref().map_err(Clone::clone);
        if let Err(error) = json.and_then(|json| meld_json::read_request_by(json, Some(attempt.agent))) {
            return Judgement::unreadable(&without_place(error).to_string());
        }
        if !attempt.lookups.is_empty() {
            let help = "name each table's source in the service's `meld.toml`";
            return Judgement::unrecorded(&"a service cannot call a lookup function", Some(help));
        }
        let route = if attempt.is_dry_run { "/v1/dry-run" } else { "/v1/guard?omit_unread_context=true" };
        let judged = self.post(route, attempt.request.as_deref().unwrap_or_default()).and_then(|response| {
            let judgement: Judgement =
                serde_json::from_slice(&response.body).map_err(|_| response.error())?;
            let is_as_asked = if attempt.is_dry_run { judgement.dry_run } else { judgement.record.is_some() };
            if judgement.is_allowed() && !(response.status == 200 && is_as_asked) {
                return Err(response.error());
            }
            Ok(judgement)
        });
        judged.unwrap_or_else(|error| Judgement::unrecorded(&error, None))
    }

    pub(crate) fn report(&self, record: u64, status: Status, result: Option<&Written>) -> Result<(), Error> {
        #[derive(Serialize)]
        struct Report<'a> {
            record: u64,
            status: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            result: Option<&'a RawValue>,
        }
        let send = |result: Option<&RawValue>| {
            let report = Report { record, status: status.as_str(), result };
            self.post("/v1/result", &serde_json::to_vec(&report).map_err(Error::invalid)?)
        };
        let json =
            result.filter(|written| value_of(written).is_ok()).and_then(|written| written.as_deref().ok());
        let json = json.filter(|json| json.len() <= MAX_RESULT_BYTES);
        let mut response = send(json.and_then(|json| serde_json::from_slice(json).ok()))?;
        // Inside a report the result may be past a limit. Nothing was taken then, and the status still counts.
        if response.status == 400 && json.is_some() {
            response = send(None)?;
        }
        response.read::<IgnoredAny>().map(drop)
    }

    pub(crate) fn event(&self, event: &[u8]) -> Result<u64, Error> {
        #[derive(Deserialize)]
        struct Added {
            record: u64,
        }
        Ok(self.post("/v1/event", event)?.read::<Added>()?.record)
    }

    /// The newest first.
    pub(crate) fn approvals(&self) -> Result<Vec<Approval>, Error> {
        #[derive(Deserialize)]
        struct Page {
            approvals: Vec<Approval>,
            next: Option<u64>,
        }
        let (mut approvals, mut before) = (Vec::new(), u64::MAX);
        loop {
            let page: Page = self.get(&format!("/v1/approvals?limit=50&before={before}"), 0)?.read()?;
            approvals.extend(page.approvals);
            match page.next {
                Some(next) if next < before => before = next,
                _ => return Ok(approvals),
            }
        }
    }

    pub(crate) fn approval(&self, id: &str, wait: Duration) -> Result<Approval, Error> {
        let seconds = wait.as_secs().min(MAX_WAIT_SECONDS);
        let query = if seconds > 0 { format!("?wait={seconds}") } else { String::new() };
        self.get(&format!("{}{query}", route_of(id)?), seconds)?.read()
    }

    pub(crate) fn answer(
        &self,
        id: &str,
        answer: Answer,
        by: Option<&str>,
        because: Option<&str>,
    ) -> Result<Approval, Error> {
        let verb = if answer == Answer::Approve { "approve" } else { "deny" };
        let body = json!({ "by": by, "because": because }).to_string();
        self.post(&format!("{}/{verb}", route_of(id)?), body.as_bytes())?.read()
    }

    fn get(&self, route: &str, wait_seconds: u64) -> Result<Response, Error> {
        self.send(Method::GET, route, (), self.timeout.saturating_add(Duration::from_secs(wait_seconds)))
    }

    fn post(&self, route: &str, body: &[u8]) -> Result<Response, Error> {
        self.send(Method::POST, route, body, self.timeout)
    }

    fn send(
        &self,
        method: Method,
        route: &str,
        body: impl ureq::AsSendBody,
        timeout: Duration,
    ) -> Result<Response, Error> {
        let mut request = Request::builder().method(method).uri(format!("{}{route}", self.url));
        request = request.header(header::CONTENT_TYPE, "application/json");
        if let Some(authorization) = &self.authorization {
            request = request.header(header::AUTHORIZATION, authorization);
        }
        let request = self.client.configure_request(request.body(body).map_err(Error::invalid)?);
        let mut response =
            self.client.run(request.timeout_global(Some(timeout)).build()).map_err(unreachable)?;
        let body =
            response.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec().map_err(unreachable)?;
        Ok(Response { status: response.status().as_u16(), body })
    }
}

/// An id is a number, so nothing else may become part of an address.
fn route_of(id: &str) -> Result<String, Error> {
    if id.is_empty() || !id.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Error::Invalid(format!("there is no approval `{}`", printable(id))));
    }
    Ok(format!("/v1/approvals/{id}"))
}

fn unreachable(error: ureq::Error) -> Error {
    Error::Unavailable(match error {
        ureq::Error::Timeout(_) => "the service did not answer in time".to_owned(),
        ureq::Error::Io(error) => format!("the service cannot be reached: {error}"),
        error => format!("the service cannot be reached: {error}"),
    })
}

impl Response {
    fn read<T: DeserializeOwned>(&self) -> Result<T, Error> {
        if self.status != 200 {
            return Err(self.error());
        }
        serde_json::from_slice(&self.body).map_err(|_| self.error())
    }

    /// For an answer that is not the one asked for. It may be a proxy's page.
    fn error(&self) -> Error {
        #[derive(Deserialize)]
        struct Refusal {
            error: String,
        }
        let Ok(Refusal { error }) = serde_json::from_slice(&self.body) else {
            return Error::Unavailable(format!("the answer, with status {}, is not MELD's", self.status));
        };
        let error = printable(&error);
        match self.status {
            400 | 404 | 409 => Error::invalid(error),
            status => Error::Unavailable(format!("the service refused with status {status}: {error}")),
        }
    }
}
