//! Answering the editor's questions.

use lsp_server::ErrorCode;
use meld_syntax::{FileId, Span};
use serde_json::{Value, json};

use super::{Refusal, field};
use crate::analysis::Analysis;
use crate::workspace::Workspace;
use crate::{completion, diagnostics, hover, navigation, rename};

pub(super) fn answer(
    workspace: &Workspace,
    capabilities: &Value,
    method: &str,
    parameters: &Value,
) -> Result<Value, Refusal> {
    let question = Question { workspace, parameters };
    let supports = &capabilities["textDocument"];
    let failed = |cause: String| Refusal(ErrorCode::RequestFailed, cause);
    match method {
        "textDocument/hover" => question.about_word(|analysis, word| {
            let formats = supports["hover"]["contentFormat"].as_array();
            Ok(hover::hover(
                analysis,
                word,
                formats.is_some_and(|formats| formats.contains(&json!("markdown"))),
            ))
        }),
        "textDocument/definition" => {
            question.about_word(|analysis, word| Ok(navigation::definition(analysis, word)))
        }
        "textDocument/references" => question.about_word(|analysis, word| {
            Ok(navigation::references(analysis, word, parameters["context"]["includeDeclaration"] != false))
        }),
        "textDocument/prepareRename" => question.about_word(|analysis, word| {
            rename::prepare(analysis, word).map(|_| json!(analysis.range(word.span))).map_err(failed)
        }),
        "textDocument/rename" => question.about_word(|analysis, word| {
            rename::rename(analysis, word, &field::<String>(parameters, "/newName")?).map_err(failed)
        }),
        "textDocument/completion" => question.about_rules(|analysis, file| {
            Ok(completion::complete(analysis, file, analysis.offset(file, field(parameters, "/position")?)))
        }),
        "textDocument/signatureHelp" => question.about_rules(|analysis, file| {
            let offset = analysis.offset(file, field(parameters, "/position")?);
            Ok(completion::signature(analysis, file, offset).unwrap_or_default())
        }),
        "textDocument/documentSymbol" => question.about_rules(|analysis, file| {
            let is_hierarchical = supports["documentSymbol"]["hierarchicalDocumentSymbolSupport"] == true;
            Ok(navigation::outline(analysis, file, is_hierarchical))
        }),
        "textDocument/formatting" => question.about_rules(|analysis, file| Ok(formatting(analysis, file))),
        "textDocument/codeAction" => {
            let (range, kinds) = (field(parameters, "/range")?, parameters["context"]["only"].as_array());
            let file = question
                .file(false)?
                .filter(|_| kinds.is_none_or(|kinds| kinds.contains(&json!("quickfix"))));
            Ok(file.map_or(json!([]), |(analysis, file)| diagnostics::quick_fixes(analysis, file, range)))
        }
        "workspace/symbol" => {
            let query: String = field(parameters, "/query")?;
            Ok(workspace.analyses.iter().flat_map(|analysis| navigation::search(analysis, &query)).collect())
        }
        _ => Err(Refusal(ErrorCode::MethodNotFound, format!("unknown method `{method}`"))),
    }
}

struct Question<'a> {
    workspace: &'a Workspace,
    parameters: &'a Value,
}

impl Question<'_> {
    fn file(&self, as_rules: bool) -> Result<Option<(&Analysis, FileId)>, Refusal> {
        let uri: String = field(self.parameters, "/textDocument/uri")?;
        let analysis = self.workspace.analyses.iter().find(|analysis| analysis.holds(&uri, as_rules));
        Ok(analysis.and_then(|analysis| Some((analysis, analysis.file(&uri)?))))
    }

    fn about_rules(
        &self,
        answer: impl FnOnce(&Analysis, FileId) -> Result<Value, Refusal>,
    ) -> Result<Value, Refusal> {
        self.file(true)?.map_or(Ok(Value::Null), |(analysis, file)| answer(analysis, file))
    }

    fn about_word(
        &self,
        answer: impl FnOnce(&Analysis, &crate::index::Word) -> Result<Value, Refusal>,
    ) -> Result<Value, Refusal> {
        let position = field(self.parameters, "/position")?;
        self.about_rules(|analysis, file| {
            let word = analysis.index().word_at(file, analysis.offset(file, position));
            word.map_or(Ok(Value::Null), |word| answer(analysis, word))
        })
    }
}

/// A file with syntax errors is left as it is.
fn formatting(analysis: &Analysis, file: FileId) -> Value {
    let text = analysis.sources().get(file).text();
    match meld_syntax::format(analysis.sources(), file) {
        Ok(formatted) if formatted != text => {
            json!([{ "range": analysis.range(Span::new(file, 0, text.len())), "newText": formatted }])
        }
        _ => json!([]),
    }
}
