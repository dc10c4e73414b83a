//! The language server: what an editor asks about a script as it is typed.

mod completion;
mod document;

use std::collections::HashMap;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use crate::error::{Error, Result};
use document::Document;

/// Serves on standard input and output until the editor says to stop.
pub fn serve() -> Result<()> {
    let failed =
        |cause: &dyn std::fmt::Display| Error::new(format!("the editor could not be served: {cause}"));
    let (connection, threads) = Connection::stdio();
    let capabilities = json!({
        "textDocumentSync": { "openClose": true, "change": 1, "save": true },
        "hoverProvider": true,
        "completionProvider": {},
        "definitionProvider": true,
        "documentFormattingProvider": true,
    });
    connection.initialize(capabilities).map_err(|cause| failed(&cause))?;
    let mut documents = HashMap::new();
    for message in &connection.receiver {
        let replies = match message {
            Message::Request(request)
                if connection.handle_shutdown(&request).map_err(|cause| failed(&cause))? =>
            {
                break;
            }
            Message::Request(request) => vec![answer(request, &documents).into()],
            Message::Notification(news) => note(news, &mut documents),
            Message::Response(_) => Vec::new(),
        };
        for reply in replies {
            connection.sender.send(reply).map_err(|cause| failed(&cause))?;
        }
    }
    drop(connection);
    threads.join().map_err(|cause| failed(&cause))
}

fn answer(Request { id, method, params }: Request, documents: &HashMap<String, Document>) -> Response {
    let ask: fn(&Document, usize) -> Option<Value> = match &*method {
        "textDocument/hover" => Document::hover,
        "textDocument/definition" => Document::definition,
        "textDocument/completion" => {
            |document, offset| Some(completion::offers(&document.text, offset).into())
        }
        "textDocument/formatting" => |document, _| document.formatting(),
        _ => {
            return Response::new_err(
                id,
                ErrorCode::MethodNotFound as i32,
                format!("locx does not answer {method}"),
            );
        }
    };
    let document = params["textDocument"]["uri"].as_str().and_then(|uri| documents.get(uri));
    Response::new_ok(id, document.and_then(|document| ask(document, document.offset(&params["position"]))))
}

/// Follows a change, and returns the diagnostics that it alters.
fn note(
    Notification { method, params }: Notification,
    documents: &mut HashMap<String, Document>,
) -> Vec<Message> {
    let Some(uri) = params["textDocument"]["uri"].as_str() else { return Vec::new() };
    let publish = |uri: &str, diagnostics: Vec<Value>| {
        Notification::new(
            "textDocument/publishDiagnostics".into(),
            json!({ "uri": uri, "diagnostics": diagnostics }),
        )
        .into()
    };
    let changed = params["contentChanges"].as_array().and_then(|changes| changes.last());
    match (&*method, changed.unwrap_or(&params["textDocument"])["text"].as_str()) {
        ("textDocument/didOpen" | "textDocument/didChange", Some(text)) => {
            documents.insert(uri.into(), Document { uri: uri.into(), text: text.into() });
            vec![publish(uri, documents[uri].diagnostics())]
        }
        // Any of the others may use it as a module.
        ("textDocument/didSave", _) => {
            documents.values().map(|own| publish(&own.uri, own.diagnostics())).collect()
        }
        ("textDocument/didClose", _) => {
            documents.remove(uri);
            vec![publish(uri, Vec::new())]
        }
        _ => Vec::new(),
    }
}
