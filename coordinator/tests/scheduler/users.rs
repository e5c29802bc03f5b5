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
