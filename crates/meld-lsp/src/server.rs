//! The session: its start and end, the editor's notifications, and when to check again.

mod requests;

use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::document::{Change, Document};
use crate::position::Encoding;
use crate::uri::path_of;
use crate::workspace::Workspace;
use crate::{diagnostics, transport};

/// Edits that follow each other sooner than this are checked once.
const PAUSE: Duration = Duration::from_millis(100);

/// How a session ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The editor asked the server to shut down.
    Orderly,
    /// It left without asking.
    Abrupt,
}

/// Serves one editor until it leaves.
///
/// # Errors
///
/// When `output` cannot be written. No message and no file can end a session.
pub fn serve(input: impl BufRead + Send + 'static, output: impl Write) -> io::Result<Ending> {
    let incoming = transport::listen(input);
    let mut server = Server {
        output,
        capabilities: None,
        is_shut_down: false,
        workspace: Workspace::default(),
        is_stale: false,
        published: BTreeMap::new(),
    };
    loop {
        match incoming.recv_timeout(if server.is_stale { PAUSE } else { Duration::MAX }) {
            Ok(Ok(Message::Notification(notification))) if notification.method == "exit" => break,
            Ok(Ok(Message::Notification(notification))) => server.notification(notification)?,
            Ok(Ok(Message::Request(request))) => server.request(request)?,
            Ok(Ok(Message::Response(_))) => {}
            Ok(Err(unreadable)) => unreadable.answer(&mut server.output)?,
            Err(RecvTimeoutError::Timeout) => server.refresh()?,
            Err(RecvTimeoutError::Disconnected) => {
                server.refresh()?;
                break;
            }
        }
    }
    Ok(if server.is_shut_down { Ending::Orderly } else { Ending::Abrupt })
}

struct Server<Output> {
    output: Output,
    /// The editor's, once it has sent `initialize`.
    capabilities: Option<Value>,
    is_shut_down: bool,
    workspace: Workspace,
    /// Whether anything has changed since the last analysis.
    is_stale: bool,
    /// What the editor shows for each file, and the version that it was told of.
    published: BTreeMap<String, (Option<i64>, Vec<Value>)>,
}

/// Why a message was not acted on.
struct Refusal(ErrorCode, String);

/// The part of a message's parameters at a JSON pointer.
fn field<T: DeserializeOwned>(parameters: &Value, pointer: &str) -> Result<T, Refusal> {
    T::deserialize(parameters.pointer(pointer).unwrap_or(&Value::Null))
        .map_err(|error| Refusal(ErrorCode::InvalidParams, format!("cannot read `{pointer}`: {error}")))
}

#[derive(Deserialize)]
struct Folder {
    uri: String,
}

impl<Output: Write> Server<Output> {
    fn request(&mut self, Request { id, method, params }: Request) -> io::Result<()> {
        // Answers are about the text as it is now.
        self.refresh()?;
        let invalid = |cause: &str| Err(Refusal(ErrorCode::InvalidRequest, cause.to_owned()));
        let answer = match (method.as_str(), &self.capabilities) {
            _ if self.is_shut_down => invalid("the server has shut down"),
            ("initialize", None) => Ok(self.initialize(&params)),
            ("initialize", Some(_)) => invalid("the server is already initialized"),
            (_, None) => {
                Err(Refusal(ErrorCode::ServerNotInitialized, "`initialize` must come first".to_owned()))
            }
            ("shutdown", _) => {
                self.is_shut_down = true;
                Ok(Value::Null)
            }
            (method, Some(capabilities)) => catch_unwind(AssertUnwindSafe(|| {
                requests::answer(&self.workspace, capabilities, method, &params)
            }))
            .unwrap_or_else(|_| Err(Refusal(ErrorCode::InternalError, "internal fault".to_owned()))),
        };
        let response = match answer {
            Ok(result) => Response { id, response_result: Ok(result) },
            Err(Refusal(code, cause)) => {
                Response::new_err(id, code as i32, meld_syntax::printable(&cause).into())
            }
        };
        Message::from(response).write(&mut self.output)
    }

    fn initialize(&mut self, parameters: &Value) -> Value {
        let offered: Vec<String> =
            field(parameters, "/capabilities/general/positionEncodings").unwrap_or_default();
        self.workspace.encoding = offered.iter().find_map(|name| Encoding::named(name)).unwrap_or_default();
        let mut folders: Vec<Folder> = field(parameters, "/workspaceFolders").unwrap_or_default();
        if folders.is_empty() {
            folders.extend(field(parameters, "/rootUri").map(|uri| Folder { uri }));
        }
        self.workspace.folders = folders.iter().filter_map(|folder| path_of(&folder.uri)).collect();
        self.capabilities = Some(parameters["capabilities"].clone());
        json!({
            "serverInfo": { "name": "meldc", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": self.workspace.encoding.name(),
                // Whole texts, so that one lost message does not spoil all later ones.
                "textDocumentSync": { "openClose": true, "change": 1, "save": true },
                "codeActionProvider": { "codeActionKinds": ["quickfix"] },
                "completionProvider": { "triggerCharacters": ["(", ":", "?"] },
                "definitionProvider": true,
                "documentFormattingProvider": true,
                "documentSymbolProvider": true,
                "hoverProvider": true,
                "referencesProvider": true,
                "renameProvider": { "prepareProvider": true },
                "signatureHelpProvider": { "triggerCharacters": [" "] },
                "workspaceSymbolProvider": true,
                "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
            },
        })
    }

    fn notification(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        let Some(capabilities) = self.capabilities.as_ref().filter(|_| !self.is_shut_down) else {
            return Ok(());
        };
        if method == "initialized"
            && capabilities["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true
        {
            let watch = json!({ "registrations": [{
                "id": "files",
                "method": "workspace/didChangeWatchedFiles",
                "registerOptions": { "watchers": [{ "globPattern": "**/*.{meld,toml,yaml,yml,md}" }] },
            }] });
            let request = Request::new(1.into(), "client/registerCapability".to_owned(), watch);
            return Message::from(request).write(&mut self.output);
        }
        match self.change(&method, &params) {
            Ok(()) => Ok(()),
            Err(Refusal(_, cause)) => self
                .notify("window/logMessage", json!({ "type": 1, "message": format!("{method}: {cause}") })),
        }
    }

    fn change(&mut self, method: &str, parameters: &Value) -> Result<(), Refusal> {
        let Workspace { documents, folders, encoding, .. } = &mut self.workspace;
        let uri = || field::<String>(parameters, "/textDocument/uri");
        let version = parameters["textDocument"]["version"].as_i64();
        match method {
            "textDocument/didOpen" => {
                let (uri, text) = (uri()?, field(parameters, "/textDocument/text")?);
                let is_rules = match Path::new(&uri).extension().map(|ending| ending.to_ascii_lowercase()) {
                    Some(ending) if ending == "meld" => true,
                    Some(ending) if ending == "toml" || ending == "yaml" || ending == "yml" => false,
                    _ => parameters["textDocument"]["languageId"] == "meld",
                };
                documents.insert(uri.clone(), Document { path: path_of(&uri), text, version, is_rules });
            }
            "textDocument/didChange" => {
                let changes: Vec<Change> = field(parameters, "/contentChanges")?;
                let document = documents.get_mut(&uri()?);
                let document =
                    document.ok_or(Refusal(ErrorCode::InvalidParams, "the file is not open".to_owned()))?;
                changes.into_iter().for_each(|change| document.apply(change, *encoding));
                document.version = version;
            }
            "textDocument/didClose" => _ = documents.remove(&uri()?),
            "workspace/didChangeWorkspaceFolders" => {
                let paths = |pointer| -> Result<Vec<_>, Refusal> {
                    Ok(field::<Vec<Folder>>(parameters, pointer)?
                        .iter()
                        .filter_map(|each| path_of(&each.uri))
                        .collect())
                };
                let (removed, added) = (paths("/event/removed")?, paths("/event/added")?);
                folders.retain(|folder| !removed.contains(folder));
                folders.extend(added);
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {}
            _ => return Ok(()),
        }
        self.is_stale = true;
        Ok(())
    }

    /// Checks the rules if anything has changed, and tells the editor of each file whose state is new.
    fn refresh(&mut self) -> io::Result<()> {
        if !std::mem::take(&mut self.is_stale) {
            return Ok(());
        }
        let checked = catch_unwind(AssertUnwindSafe(|| {
            self.workspace.analyse();
            diagnostics::by_file(&self.workspace)
        }));
        let Ok(mut files) = checked else {
            let message =
                "internal fault: the rules could not be checked, and the diagnostics are out of date";
            return self.notify("window/showMessage", json!({ "type": 1, "message": message }));
        };
        let mut previous = std::mem::take(&mut self.published);
        previous.keys().for_each(|uri| _ = files.entry(uri.clone()).or_default());
        for (uri, diagnostics) in files {
            let document = self.workspace.documents.get(&uri);
            let (is_open, state) =
                (document.is_some(), (document.and_then(|open| open.version), diagnostics));
            if previous.remove(&uri).as_ref() != Some(&state) {
                let mut parameters = json!({ "uri": uri, "diagnostics": state.1 });
                if let Some(version) = state.0 {
                    parameters["version"] = version.into();
                }
                self.notify("textDocument/publishDiagnostics", parameters)?;
            }
            if is_open || !state.1.is_empty() {
                self.published.insert(uri, state);
            }
        }
        Ok(())
    }

    fn notify(&mut self, method: &str, params: Value) -> io::Result<()> {
        Message::from(Notification { method: method.to_owned(), params }).write(&mut self.output)
    }
}
