//! Access control: keeps out other users of the machine, cross-site requests (CSRF) and DNS rebinding.
//!
//! The secret is the first part of every path. A cookie would be sent to every port of the host, and so to other users'
//! servers, and would be added to the requests of other pages.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use swarmsift::node::Connection;

use crate::error::{OrFail, Result};

/// Required on requests that change anything. A page of another origin cannot send a custom header without CORS
/// approval, which we never give.
const OWN_PAGE_HEADER: &str = "x-swarmsift-dashboard";

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// Security headers, added to every response that does not set them itself.
const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
];

/// Decides which requests are served. It has no `Debug`, so that the secret cannot be logged by accident.
pub struct Guard {
    address: Authority,
    secret: String,
}

impl Guard {
    /// Makes a guard with a new secret, for browsers that connect to `address`.
    pub fn new(address: &str) -> Result<Self> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).or_fail()?;
        Ok(Self {
            address: address.parse().or_bad_input()?,
            secret: hex::encode(secret),
        })
    }

    /// The dashboard's URL, with the secret.
    pub fn link(&self) -> String {
        format!("http://{}/{}/", self.address, self.secret)
    }

    fn reason_to_reject(&self, request: &Request) -> Option<&'static str> {
        let given = request.uri().path().split('/').nth(1).unwrap_or_default();
        let host = request
            .headers()
            .get(header::HOST)
            .and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let only_reads = matches!(*request.method(), Method::GET | Method::HEAD);
        // Comparing hashes takes constant time.
        if blake3::hash(given.as_bytes()) != blake3::hash(self.secret.as_bytes()) {
            Some("Open the link that `swarmsift dashboard` printed. It is a new one each time the dashboard starts.")
        } else if !host.is_some_and(|host| self.is_allowed_host(host.host())) {
            Some("The dashboard does not go by this host name. Give the name with --advertise, or use an IP address.")
        } else if !only_reads && !request.headers().contains_key(OWN_PAGE_HEADER) {
            Some("Only the dashboard's own page may do this.")
        } else {
            None
        }
    }

    /// Checks the `Host` header against DNS rebinding. Another site can point a name of its own at this machine, but
    /// not an IP address or `localhost`. The port may differ, as it does through a tunnel or out of a container.
    fn is_allowed_host(&self, host: &str) -> bool {
        host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || ["localhost", self.address.host()]
                .iter()
                .any(|own| own.eq_ignore_ascii_case(host))
    }
}

/// Middleware that rejects what the guard does not allow, and adds the security headers.
pub async fn check_request(
    State(guard): State<Arc<Guard>>,
    ConnectInfo(connection): ConnectInfo<Connection>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match guard.reason_to_reject(&request) {
        Some(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
        None => {
            connection.admit();
            connection.keep_open_during(next.run(request)).await
        }
    };
    for (name, value) in HEADERS {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    response
}
