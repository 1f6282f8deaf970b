//! What is sent of a hold or an answer.

use meld_guard::{ApprovalEvent, ApprovalState, Event, Finding, Secrets, Time};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use super::endpoint::Format;
use crate::masking::masked_json;

/// Slack shows so many characters of each part.
const MAX_SHOWN: usize = 600;

#[derive(Serialize)]
struct Message {
    #[serde(rename = "type")]
    kind: &'static str,
    timestamp: Time,
    data: Data,
}

/// It is taken from the trail, where a request is masked and cut.
#[derive(Serialize)]
struct Data {
    id: String,
    record: u64,
    link: Option<String>,
    state: Option<ApprovalState>,
    expires: Option<Time>,
    agent: Option<String>,
    session: Option<String>,
    request: Option<Box<RawValue>>,
    redacted: bool,
    findings: Vec<Finding>,
    by: Option<String>,
    because: Option<String>,
}

/// The same for each attempt and each instance, and another in each store.
pub(super) fn id(event: &ApprovalEvent) -> String {
    format!("msg_{}_{:.32}", event.record.number, event.record.hash.as_deref().unwrap_or_default())
}

/// `page` is the address of the approvers' page.
pub(super) fn body(
    event: ApprovalEvent,
    format: Format,
    page: Option<&str>,
    secrets: &Secrets,
) -> serde_json::Result<String> {
    let ApprovalEvent { record, call, approval } = event;
    let (kind, what) = match record.event {
        Event::Approved => ("approval.approved", "was approved"),
        Event::Denied => ("approval.denied", "was denied"),
        _ => ("approval.held", "waits for approval"),
    };
    let mask = |text: Option<String>| text.map(|text| secrets.mask(&text).into_owned());
    let id = record.approval.unwrap_or_default();
    let mut data = Data {
        link: page.map(|page| format!("{page}/#approval={id}")),
        id,
        record: record.number,
        state: approval.as_ref().map(|approval| approval.state),
        expires: approval.map(|approval| approval.expires),
        agent: mask(record.agent),
        session: None,
        request: None,
        redacted: false,
        findings: Vec::new(),
        by: record.by,
        because: mask(record.because),
    };
    if let Some(call) = call {
        let request = call.request.clone().map(|request| masked_json(request, secrets)).transpose()?;
        data.redacted = call.redacted
            || request.as_deref().map(RawValue::get) != call.request.as_deref().map(RawValue::get);
        (data.request, data.session, data.findings) = (request, mask(call.session), call.findings);
        data.findings.iter_mut().for_each(|finding| finding.mask(secrets));
    }
    match format {
        Format::Json => serde_json::to_string(&Message { kind, timestamp: record.time, data }),
        Format::Slack => for_slack(&data, what),
    }
}

/// Only our own words stand in `text`, which Slack reads as markup. All else is in a code block of literal text.
fn for_slack(data: &Data, what: &str) -> serde_json::Result<String> {
    #[derive(Default, Deserialize)]
    struct Call {
        action: Option<Box<RawValue>>,
        args: Option<Box<RawValue>>,
    }
    let call: Call =
        data.request.as_ref().map_or(Ok(Call::default()), |request| serde_json::from_str(request.get()))?;
    let text = |text: Option<&String>| text.map(to_raw_value).transpose();
    let first = data.findings.first();
    let parts = [
        ("agent", text(data.agent.as_ref())?),
        ("action", call.action),
        ("arguments", call.args),
        ("held because", text(first.map(|finding| finding.because.as_ref().unwrap_or(&finding.message)))?),
        ("answered by", text(data.by.as_ref())?),
        ("their reason", text(data.because.as_ref())?),
    ];
    let mut lines = Vec::new();
    for (name, json) in parts.into_iter().filter_map(|(name, json)| Some((name, json?))) {
        // This escapes what a person would not see.
        let json = meld_json::to_string(&json).map_err(serde_json::Error::io)?;
        lines.push(format!("{name}: {}", inert(&json)));
    }

    let title = format!("MELD: call {} {what}.", data.id);
    let mut heading = vec![json!({ "type": "text", "text": format!("{title} "), "style": { "bold": true } })];
    heading.extend(
        data.link.iter().map(|url| json!({ "type": "link", "url": url, "text": "See the whole call" })),
    );
    let elements = json!([
        { "type": "rich_text_section", "elements": heading },
        { "type": "rich_text_preformatted", "elements": [{ "type": "text", "text": lines.join("\n") }] },
    ]);
    let blocks = json!([{ "type": "rich_text", "elements": elements }]);
    Ok(json!({ "text": title, "blocks": blocks, "unfurl_links": false, "unfurl_media": false }).to_string())
}

/// JSON on one line. What a client might still take for a mention, a link or the block's end is spelt with JSON's escapes.
fn inert(json: &str) -> String {
    let cut = if json.chars().nth(MAX_SHOWN).is_some() { "… (cut)" } else { "" };
    let escapes = [("<", r"\u003c"), (">", r"\u003e"), ("`", r"\u0060"), ("://", r":\/\/")];
    let shown = format!("{json:.MAX_SHOWN$}{cut}");
    escapes.into_iter().fold(shown, |shown, (plain, escaped)| shown.replace(plain, escaped))
}
