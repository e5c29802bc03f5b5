//! Finds out who makes each call, and whether their role allows it.

use std::collections::HashMap;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use swarmsift_proto::Access;
use swarmsift_proto::pb::coordinator_server::SERVICE_NAME;
use swarmsift_study::status::Limits;
use tokio::sync::Semaphore;
use tonic::{Code, Status};

use super::accounts::{ADMIN, Accounts, Role};
use super::gate::Connection;
use super::{AuditAction, AuditEntry, ServerError, lock, metrics};

/// How many of a user's transfers are served at once. Each holds a thread, and others wait for their turn.
const MAX_TRANSFERS: usize = 32;

/// The gRPC method that a path names, after a slash.
fn method(path: &str) -> Option<&str> {
    path.strip_prefix('/')?.strip_prefix(SERVICE_NAME)
}

/// Whether a role may make the call at `path`. One that is not listed is the admin's alone.
fn allows(role: Role, path: &str) -> bool {
    let method = method(path);
    match role {
        Role::Admin => true,
        Role::User => matches!(
            method,
            Some(
                "/Work"
                    | "/Download"
                    | "/Upload"
                    | "/Submit"
                    | "/Status"
                    | "/UnderWay"
                    | "/Cancel"
                    | "/Delete"
                    | "/Fetch"
            )
        ),
        Role::Worker => matches!(method, Some("/Work" | "/Download")),
        Role::Monitor => path == metrics::PATH,
    }
}

/// The account that makes a call.
#[derive(Clone)]
pub struct Caller {
    pub name: String,
    pub role: Role,
    pub limits: Limits,
    address: Option<IpAddr>,
    transfers: Arc<Semaphore>,
}

impl Caller {
    pub fn of<T>(request: &tonic::Request<T>) -> Self {
        let caller = request.extensions().get::<Self>();
        caller.expect("every call is authenticated").clone()
    }

    /// The caller's name, if they are a user, and so confined to what is theirs.
    pub fn user(&self) -> Option<&str> {
        (self.role == Role::User).then_some(&self.name)
    }

    /// The audit log's entry for something that the caller did.
    pub fn audit_entry(&self, action: AuditAction, target: impl ToString, detail: impl ToString) -> AuditEntry {
        AuditEntry {
            address: self.address,
            ..AuditEntry::now(&self.name, action, target, detail)
        }
    }
}

/// A valid token, with the connections on which it has been used.
struct Token {
    caller: Caller,
    connections: Vec<Connection>,
}

#[derive(Default)]
struct Tokens {
    accounts: Accounts,
    /// By the hash of the header, so that the time of a lookup says nothing of any token.
    valid: HashMap<blake3::Hash, Token>,
}

pub struct Authenticator {
    state: PathBuf,
    pub admin: Access,
    tokens: Mutex<Tokens>,
    /// How many calls were refused for their token or role.
    pub refusals: AtomicU64,
}

impl Authenticator {
    pub fn new(state: PathBuf, admin: Access) -> Self {
        Self {
            state,
            admin,
            tokens: Mutex::default(),
            refusals: AtomicU64::new(0),
        }
    }

    /// Reads the accounts again, and closes every connection on which a revoked token was used.
    pub fn reload(&self) -> Result<Accounts, ServerError> {
        let mut tokens = self.tokens();
        let accounts = Accounts::read(&self.state)?;
        if accounts == tokens.accounts {
            return Ok(accounts);
        }
        let granted = accounts.iter().filter_map(|(name, account)| {
            Some((accounts.access(name, &self.admin)?, name, account.role, account.limits))
        });
        let mut revoked = std::mem::take(&mut tokens.valid);
        for (access, name, role, limits) in granted.chain([(self.admin.clone(), ADMIN, Role::Admin, Limits::default())])
        {
            let key = header_hash(&access);
            let (connections, transfers) = match revoked.remove(&key) {
                Some(known) => (known.connections, known.caller.transfers),
                None => (Vec::new(), Arc::new(Semaphore::new(MAX_TRANSFERS))),
            };
            let caller = Caller {
                transfers,
                name: name.to_owned(),
                role,
                limits,
                address: None,
            };
            tokens.valid.insert(key, Token { caller, connections });
        }
        for Token { caller, connections } in revoked.into_values() {
            tracing::info!(account = caller.name, "an access file was revoked");
            connections.iter().for_each(Connection::close);
        }
        tokens.accounts = accounts.clone();
        Ok(accounts)
    }

    fn check(&self, request: &Request) -> Result<Caller, Status> {
        let given = request.headers().get(header::AUTHORIZATION);
        let key = blake3::hash(given.map_or(&[], |value| value.as_bytes()));
        // A change to the accounts holds from the next call on. The admin gets in whatever has become of them.
        if key != header_hash(&self.admin) && self.reload().is_err() {
            return Err(Status::unavailable(
                "the coordinator cannot read its accounts; its log says why",
            ));
        }
        let mut tokens = self.tokens();
        let Token { caller, connections } = tokens.valid.get_mut(&key).ok_or_else(|| {
            Status::unauthenticated(
                "the coordinator refused the token: the access file is stale, damaged or revoked; get a current one",
            )
        })?;
        if !allows(caller.role, request.uri().path()) {
            return Err(Status::permission_denied(match caller.role {
                Role::Worker => "this is a worker's access file, which can only compute",
                Role::Monitor => "this is a monitor's access file, which can only read the metrics",
                _ => "a user's access file does not allow this; ask the admin",
            }));
        }
        let connection = request
            .extensions()
            .get::<Connection>()
            .expect("every connection passes the gate");
        connections.retain(|other| other.is_open() && other != connection);
        connections.push(connection.clone());
        connection.admit();
        Ok(Caller {
            address: Some(connection.peer()),
            ..caller.clone()
        })
    }

    fn tokens(&self) -> MutexGuard<'_, Tokens> {
        lock(&self.tokens)
    }
}

fn header_hash(access: &Access) -> blake3::Hash {
    blake3::hash(format!("Bearer {}", access.token).as_bytes())
}

/// Middleware that refuses a call unless its token allows it, and adds its [`Caller`] to it.
pub async fn authenticate(State(authenticator): State<Arc<Authenticator>>, request: Request, next: Next) -> Response {
    let refusal = match authenticator.check(&request) {
        Ok(caller) => return serve(caller, request, next).await,
        Err(refusal) => refusal,
    };
    authenticator.refusals.fetch_add(1, Ordering::Relaxed);
    if request.uri().path() != metrics::PATH {
        return refusal.into_http();
    }
    let code = match refusal.code() {
        Code::Unauthenticated => StatusCode::UNAUTHORIZED,
        Code::PermissionDenied => StatusCode::FORBIDDEN,
        _ => StatusCode::SERVICE_UNAVAILABLE,
    };
    (code, refusal.message().to_owned()).into_response()
}

async fn serve(caller: Caller, mut request: Request, next: Next) -> Response {
    let is_transfer = matches!(
        method(request.uri().path()),
        Some("/Upload" | "/Submit" | "/Download" | "/Fetch")
    );
    request.extensions_mut().insert(caller.clone());
    if caller.role != Role::User || !is_transfer {
        return next.run(request).await;
    }
    let turn = caller.transfers.acquire_owned().await;
    // The closure owns the turn, which thus lasts as long as the response.
    let keep_turn = move |error| {
        let _turn = &turn;
        error
    };
    next.run(request).await.map(|body| Body::new(body.map_err(keep_turn)))
}
