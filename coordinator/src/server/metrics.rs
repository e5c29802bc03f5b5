//! Metrics for Prometheus, on the coordinator's own port and behind its tokens.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;
use swarmsift_study::status::{ClusterStatus, StudyState};

use super::auth::Authenticator;
use crate::engine::{EngineHandle, Totals};

pub const PATH: &str = "/metrics";
const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Gauges = Family<[(&'static str, String); 1], Gauge>;

pub async fn scrape(State((engine, authenticator)): State<(EngineHandle, Arc<Authenticator>)>) -> Response {
    let Ok((status, totals)) = engine.call(|engine| (engine.status(None), engine.totals())).await else {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    };
    let registry = registry(&status, totals, authenticator.refusals.load(Ordering::Relaxed));
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry).expect("a string takes any text");
    ([(header::CONTENT_TYPE, MEDIA_TYPE)], text).into_response()
}

fn registry(status: &ClusterStatus, totals: Totals, refusals: u64) -> Registry {
    let mut registry = Registry::with_prefix("swarmsift");

    let (studies, pending) = (Gauges::default(), Gauges::default());
    for state in [
        StudyState::Running,
        StudyState::Finished,
        StudyState::Cancelled,
        StudyState::Outdated,
        StudyState::Damaged,
    ] {
        let count = status.studies.iter().filter(|study| study.state == state).count();
        studies.get_or_create(&[("state", state.to_string())]).set(count as i64);
    }
    for study in &status.studies {
        let is_running = study.state == StudyState::Running;
        let left = if is_running {
            study.runs - study.finished - study.failed
        } else {
            0
        };
        pending
            .get_or_create(&[("owner", study.owner.clone())])
            .inc_by(left as i64);
    }
    registry.register("studies", "Studies by their state", studies);
    registry.register("runs_pending", "Runs that are queued or under way, by owner", pending);

    let workers = || status.workers.iter();
    for (name, help, value) in [
        ("workers", "Connected workers", workers().len()),
        (
            "worker_threads",
            "Threads of the connected workers",
            workers().map(|worker| worker.info.threads).sum(),
        ),
        (
            "jobs_assigned",
            "Jobs that workers hold",
            workers().map(|worker| worker.jobs).sum(),
        ),
        (
            "on_hold",
            "1 while all work is held, as on a full disk",
            usize::from(status.problem.is_some()),
        ),
    ] {
        registry.register(name, help, ConstGauge::new(value as i64));
    }
    for (name, help, value) in [
        ("runs_finished", "Runs that finished", totals.runs_finished),
        ("runs_failed", "Runs that failed", totals.runs_failed),
        ("masks_scored", "Subsets that workers scored", totals.masks),
        ("workers_left", "Workers whose connection ended", totals.workers_left),
        (
            "workers_evicted",
            "Workers dropped for silence or a bad reply",
            totals.workers_evicted,
        ),
        ("calls_refused", "Calls refused for their token or role", refusals),
    ] {
        registry.register(name, help, ConstCounter::new(value));
    }
    registry
}
