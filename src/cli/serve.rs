//! Serves a page to one person on this computer, and saves their responses as they come.

use std::io::Read;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};

use rand::RngExt;
use tiny_http::{Header, Method, Request, Response, Server};

use crate::error::{Error, Result};
use crate::exec::Progress;
use crate::people::People;
use crate::report::Folder;
use crate::report::page::Page;

/// The largest file of responses, in bytes.
const LARGEST: u64 = 16 << 20;

/// Returns the file of responses in `out`, once the person has finished.
pub fn serve(page: &Page, port: u16, out: &Path) -> Result<PathBuf> {
    // Finds out now if the responses could not be saved.
    Folder::claim(out, &[])?;
    let server = Server::http((Ipv4Addr::LOCALHOST, port)).map_err(|cause| {
        Error::new(format!("cannot listen on port {port}: {cause}")).hint("choose another with `--port`")
    })?;
    // Other users of the computer, and other pages in the browser, do not know this.
    let root = format!("/{:032x}/", rand::rng().random::<u128>());
    let address = format!("http://{}{root}", server.server_addr());
    Progress::Shown.say(format!(
        "Put on your headphones, and open {address}\nYour responses are saved in {} as you go.",
        out.display()
    ));
    if console::user_attended() {
        // The address is on the screen, in case there is no browser to open.
        let _ = webbrowser::open(&address);
    }
    let html = page.html(true, &[]);
    loop {
        let mut request =
            server.recv().map_err(|cause| Error::new(format!("the page could not be served: {cause}")))?;
        let path = request.url().strip_prefix(&root).map(String::from);
        let sound =
            path.as_ref().and_then(|path| path.strip_prefix("sounds/")?.strip_suffix(".js")?.parse().ok());
        match (request.method().clone(), path.as_deref(), sound) {
            (Method::Get, Some(""), _) => reply(request, "text/html", Some(html.clone())),
            (Method::Get, _, Some(index)) => reply(request, "text/javascript", page.sound(index)?),
            (Method::Post, Some(stage @ ("responses" | "finished")), _) => {
                let saved = save(&mut request, out)?;
                reply(request, "text/plain", saved.as_ref().map(|_| "saved".into()));
                if let Some(file) = saved.filter(|_| stage == "finished") {
                    return Ok(file);
                }
            }
            _ => reply(request, "text/plain", None),
        }
    }
}

fn reply(request: Request, kind: &str, body: Option<String>) {
    let header = Header::from_bytes("Content-Type", format!("{kind}; charset=utf-8")).expect("it is ASCII");
    let status = if body.is_some() { 200 } else { 404 };
    // A browser that has gone away will ask again.
    let _ = request.respond(
        Response::from_string(body.unwrap_or_default()).with_status_code(status).with_header(header),
    );
}

/// `None` if the request does not hold one person's responses.
fn save(request: &mut Request, out: &Path) -> Result<Option<PathBuf>> {
    let mut bytes = Vec::new();
    let sitter =
        request.as_reader().take(LARGEST).read_to_end(&mut bytes).ok().and_then(|_| People::author(&bytes));
    let Some(sitter) = sitter
        .filter(|own| own.code.len() <= 32 && own.code.chars().all(|letter| letter.is_ascii_alphanumeric()))
    else {
        return Ok(None);
    };
    let name = format!("{}.csv", sitter.code);
    Folder::claim(out, std::slice::from_ref(&name))?.write(&name, bytes)?;
    Ok(Some(out.join(name)))
}
