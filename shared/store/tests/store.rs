use swarmsift_data::Digest;
use swarmsift_store::{Change, FILE_NAME, Store, StoreErrorKind, Writer};
use swarmsift_study::{EncodedRun, Evaluation, Judgement, PackedPredictions, Residuals, RunKey};
use swarmsift_types::Predictions;
use tempfile::TempDir;

fn key(seed: u64) -> RunKey {
    RunKey {
        cell: Digest::of(b"cell"),
        seed,
    }
}

fn finished(byte: u8) -> Change {
    Change::Finished(EncodedRun {
        result: vec![byte],
        detail: vec![],
    })
}

fn seeds_after(store: &Store, serial: u64, first_seed: u64) -> Vec<u64> {
    store
        .runs_after(key(0).cell, serial, first_seed)
        .unwrap()
        .into_iter()
        .map(|(seed, _)| seed)
        .collect()
}

fn tamper(folder: &TempDir, sql: &str) {
    rusqlite::Connection::open(folder.path().join(FILE_NAME))
        .unwrap()
        .execute_batch(sql)
        .unwrap();
}

#[test]
fn a_result_ends_a_runs_checkpoint_and_failure_and_is_never_replaced() {
    let folder = TempDir::new().unwrap();
    let mut writer = Writer::open(folder.path()).unwrap();
    let checkpoint = Change::Checkpoint {
        build: "one".into(),
        state: vec![7],
    };
    writer
        .commit([
            (&key(0), &checkpoint),
            (&key(1), &Change::Failed { reason: "why".into() }),
        ])
        .unwrap();

    let reader = Store::open(folder.path()).unwrap();
    let cell = key(0).cell;
    assert_eq!(reader.checkpoints(cell, "one").unwrap(), [(0, vec![7])]);
    assert_eq!(reader.checkpoints(cell, "another").unwrap(), []);
    assert_eq!(reader.failures(cell).unwrap(), [(1, "why".to_owned())]);

    writer
        .commit([
            (&key(0), &finished(1)),
            (&key(1), &finished(2)),
            (&key(0), &finished(3)),
        ])
        .unwrap();
    assert_eq!(
        reader.runs_after(cell, 0, 0).unwrap()[0].1.as_ref().unwrap().result,
        [1]
    );
    assert!(reader.checkpoints(cell, "one").unwrap().is_empty() && reader.failures(cell).unwrap().is_empty());
}

#[test]
fn runs_stored_after_a_serial_are_found_even_once_the_last_ones_are_deleted() {
    let folder = TempDir::new().unwrap();
    let mut writer = Writer::open(folder.path()).unwrap();
    assert_eq!(writer.reader().last_serial().unwrap(), 0);
    writer
        .commit([(&key(5), &finished(1)), (&key(6), &finished(1))])
        .unwrap();
    let serial = writer.reader().last_serial().unwrap();
    assert_eq!(seeds_after(writer.reader(), serial, 0), [0; 0]);

    writer.forget([key(6)]).unwrap();
    writer
        .commit([(&key(0), &finished(1)), (&key(5), &finished(2))])
        .unwrap();
    assert_eq!(seeds_after(writer.reader(), serial, 0), [0]);
}

#[test]
fn large_runs_come_in_pages() {
    let folder = TempDir::new().unwrap();
    let mut writer = Writer::open(folder.path()).unwrap();
    let large = Change::Finished(EncodedRun {
        result: vec![],
        detail: vec![0; 600_000],
    });
    writer
        .commit([9, 2, 4].map(key).iter().map(|key| (key, &large)))
        .unwrap();
    assert_eq!(
        [0, 5, 10, u64::MAX].map(|first| seeds_after(writer.reader(), 0, first)),
        [vec![2, 4], vec![9], vec![], vec![]]
    );
}

#[test]
fn a_folder_has_one_writer_at_a_time() {
    let folder = TempDir::new().unwrap();
    let first = Writer::open(folder.path()).unwrap();
    assert!(matches!(
        Writer::open(folder.path()).err().unwrap().kind,
        StoreErrorKind::Locked
    ));
    drop(first);
    assert!(Writer::open(folder.path()).is_ok());
}

#[test]
fn what_is_not_a_store_of_ours_is_refused_and_left_alone() {
    let folder = TempDir::new().unwrap();
    let cause = || Writer::open(folder.path()).err().unwrap().kind;
    assert!(matches!(
        Store::open(folder.path()).err().unwrap().kind,
        StoreErrorKind::Missing
    ));

    tamper(&folder, "CREATE TABLE notes (text)");
    assert!(matches!(cause(), StoreErrorKind::Foreign));

    tamper(&folder, "PRAGMA application_id = 0x73777366; PRAGMA user_version = 99");
    assert!(matches!(cause(), StoreErrorKind::Newer(99)));

    let text = "not a database ".repeat(100);
    std::fs::write(folder.path().join(FILE_NAME), &text).unwrap();
    assert!(matches!(cause(), StoreErrorKind::Damaged(_)));
    assert_eq!(std::fs::read_to_string(folder.path().join(FILE_NAME)).unwrap(), text);
}

#[test]
fn the_journal_is_one_that_network_file_systems_can_bear() {
    let folder = TempDir::new().unwrap();
    Writer::open(folder.path())
        .unwrap()
        .commit([(&key(0), &finished(1))])
        .unwrap();
    let connection = rusqlite::Connection::open(folder.path().join(FILE_NAME)).unwrap();
    assert_eq!(
        connection
            .pragma_query_value(None, "journal_mode", |row| row.get::<_, String>(0))
            .unwrap(),
        "delete"
    );
}

#[test]
fn an_old_store_takes_judgements_of_either_kind_of_target_and_drops_them_with_their_run() {
    let folder = TempDir::new().unwrap();
    std::fs::copy(
        "../../tests/stored/0.1.0/finished/swarmsift.db",
        folder.path().join(FILE_NAME),
    )
    .unwrap();
    let reader = Store::open(folder.path()).unwrap();
    let cell = reader.study(reader.latest_study().unwrap()).unwrap().plan.cell(0, 0);
    let (runs, judge) = (reader.results(cell).unwrap(), Digest::of(b"judge"));
    assert_eq!(reader.judgements(cell, judge).unwrap(), []);

    let classes = Judgement {
        evaluation: runs[0].1.evaluation.clone(),
        auc: Some(0.5),
        predictions: PackedPredictions::new(&[Predictions::Classes {
            labels: vec![1],
            probabilities: Some(vec![0.25, 0.75]),
        }]),
    };
    let residuals = Residuals {
        rows: 1,
        squared_error: 4.0,
        absolute_error: 2.0,
        mean: 1.0,
        total_squares: 9.0,
    };
    let values = Judgement {
        evaluation: Evaluation::Residuals(residuals),
        auc: None,
        predictions: PackedPredictions::new(&[Predictions::Values(vec![1.5])]),
    };
    let mut writer = Writer::open(folder.path()).unwrap();
    writer.put_judgement(RunKey { cell, seed: 0 }, judge, &classes).unwrap();
    writer.put_judgement(RunKey { cell, seed: 1 }, judge, &values).unwrap();
    assert_eq!(reader.results(cell).unwrap(), runs);
    assert_eq!(
        reader.judgements(cell, judge).unwrap(),
        [(0, classes), (1, values.clone())]
    );

    writer.forget([RunKey { cell, seed: 0 }]).unwrap();
    assert_eq!(reader.judgements(cell, judge).unwrap(), [(1, values)]);
}
