//! Users' own workers, and limits on their cores.

use super::capabilities::{ended, submit};
use super::*;

#[test]
fn a_suspect_that_may_use_no_shared_worker_holds_up_none() {
    let own = Machine {
        user: Some("ada"),
        ..LOW_LATENCY
    };
    let mut simulation = simulation(Dispatch::Runs, &[own], vec![run_of(millis(1000))]);
    simulation.limit_cores("ada", 0);
    // Her worker is lost twice, and is back at 800 ms.
    for at in [100, 500] {
        simulation.schedule(millis(at), Event::Fault(0, Fault::Kill));
    }
    simulation.run_until(millis(550));
    simulation.schedule(NOW, Event::Join(LOW_LATENCY));
    submit(&mut simulation, 1, vec![run_of(millis(10)); 10]);
    simulation.run_until(millis(750));
    assert_eq!((ended(&simulation, 0), ended(&simulation, 1)), (0, 10));
    simulation.run_to_end();
}

/// The cores that Ada gets on average of two workers with 8 threads each.
fn cores_used(limit: usize, own: Duration, others: Option<Duration>) -> f64 {
    // Each study would keep the cluster busy for longer than it is watched.
    let span = (40 * own).max(millis(4000));
    let runs = |each: Duration| vec![run_of(each); 20 * span.div_duration_f64(each) as usize];
    let machine = Machine {
        threads: 8,
        ..LOW_LATENCY
    };
    let mut simulation = simulation(Dispatch::Runs, &[machine; 2], runs(own));
    simulation.limit_cores("ada", limit);
    if let Some(others) = others {
        submit(&mut simulation, 1, runs(others));
    }
    simulation.run_until(span);
    (own * ended(&simulation, 0) as u32).div_duration_f64(span)
}

#[test]
fn a_limited_user_gets_most_of_their_cores_and_no_more_however_short_the_runs() {
    let cases = [
        (10, None),
        (10, Some(10)),
        (5, Some(50)),
        (100, Some(100)),
        (1000, None),
    ];
    let mut wrong = Vec::new();
    for (own, others) in cases {
        for limit in [1, 4] {
            let share = cores_used(limit, millis(own), others.map(millis)) / limit as f64;
            if !(0.5..=1.1).contains(&share) {
                wrong.push((own, others, limit, share));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn a_study_that_no_worker_can_run_takes_nothing_from_its_owners_share() {
    let runs = vec![run_of(millis(100)); 1000];
    let mut simulation = simulation(Dispatch::Runs, &[LOW_LATENCY], runs.clone());
    submit(&mut simulation, 1, runs);
    let lacks_code = RunProfile {
        code: 1,
        ..run_of(millis(100))
    };
    submit(&mut simulation, 2, vec![lacks_code]);
    simulation.run_until(millis(90_000));
    let (ada, bo) = (ended(&simulation, 0), ended(&simulation, 1));
    assert!(ada.abs_diff(bo) < (ada + bo) / 8, "{ada} and {bo}");
}
