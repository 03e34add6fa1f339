//! A small HTTP server on loopback, which can also misbehave.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

const MAX_HEADERS: usize = 64;

pub struct Request {
    pub method: String,
    /// The path, with its query.
    pub path: String,
    /// The names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    /// Returns a header's value, which is empty if there is no such header.
    pub fn header(&self, name: &str) -> &str {
        let found = self.headers.iter().find(|(own, _)| own == name);
        found.map_or("", |(_, value)| value)
    }

    /// Returns the path and the query apart.
    pub fn target(&self) -> (&str, &str) {
        self.path.split_once('?').unwrap_or((&self.path, ""))
    }
}

/// Starts a server, and returns its URL. Each request's path, body and connection go to `handle`,
/// on a thread of their own.
pub fn serve(handle: impl Fn(&str, &[u8], &mut TcpStream) + Send + Sync + 'static) -> String {
    serve_requests(move |request, stream| handle(&request.path, &request.body, stream))
}

/// Does the same for a server that needs the method and the headers too.
pub fn serve_requests(handle: impl Fn(&Request, &mut TcpStream) + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let handle = Arc::new(handle);
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let handle = Arc::clone(&handle);
            std::thread::spawn(move || {
                if let Some(request) = read_request(&mut stream) {
                    handle(&request, &mut stream);
                }
            });
        }
    });
    url
}

/// Reads one whole request. Returns `None` if it is malformed, or the client hangs up first.
fn read_request(stream: &mut TcpStream) -> Option<Request> {
    let mut received = Vec::new();
    let mut chunk = [0; 65536];
    while let Ok(size @ 1..) = stream.read(&mut chunk) {
        received.extend(&chunk[..size]);

        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut head = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(head_length) = head.parse(&received).ok()? else {
            continue;
        };
        let body = &received[head_length..];
        if body.len() >= content_length(&head)? {
            let headers = head.headers.iter().map(|header| {
                let value = String::from_utf8_lossy(header.value).into_owned();
                (header.name.to_lowercase(), value)
            });
            return Some(Request {
                method: head.method?.to_owned(),
                path: head.path?.to_owned(),
                headers: headers.collect(),
                body: body.to_vec(),
            });
        }
    }
    None
}

/// Returns the length that the request announces for its body, or `None` if that is no number.
fn content_length(head: &httparse::Request) -> Option<usize> {
    for header in head.headers.iter() {
        if header.name.eq_ignore_ascii_case("content-length") {
            return String::from_utf8_lossy(header.value).parse().ok();
        }
    }
    Some(0)
}

/// Sends a whole response. It asks clients not to retry, so that a failure reaches Ralph at once.
pub fn respond(stream: &mut TcpStream, status: u16, content_type: &str, body: impl AsRef<[u8]>) {
    respond_with(stream, status, content_type, &[], body);
}

/// Does the same, with more lines in the response's head.
pub fn respond_with(
    stream: &mut TcpStream,
    status: u16,
    content_type: &str,
    headers: &[String],
    body: impl AsRef<[u8]>,
) {
    // A client that has been killed in the meantime is part of many tests.
    let _ = stream.write_all(&response(status, content_type, headers, body));
}

/// Returns the bytes of such a response.
pub fn response(
    status: u16,
    content_type: &str,
    headers: &[String],
    body: impl AsRef<[u8]>,
) -> Vec<u8> {
    let body = body.as_ref();
    let more: String = headers.iter().map(|line| format!("{line}\r\n")).collect();
    let head = format!(
        "HTTP/1.1 {status} X\r\n\
         content-type: {content_type}\r\n\
         content-length: {}\r\n\
         x-should-retry: false\r\n\
         {more}connection: close\r\n\r\n",
        body.len()
    );
    [head.as_bytes(), body].concat()
}

/// Begins a response, and then holds the connection until the client gives up.
pub fn stall(stream: &mut TcpStream, content_type: &str) {
    let head = format!("HTTP/1.1 200 OK\r\ncontent-type: {content_type}\r\n\r\n");
    if stream.write_all(head.as_bytes()).is_ok() {
        let _ = stream.read(&mut [0]);
    }
}
