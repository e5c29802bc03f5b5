//! Damage, readers that never let go, and deletion.

use std::fs;
use std::path::Path;

use rusqlite::Connection;
use swarmsift_store::{Change, DAMAGED_RUN, FILE_NAME, Store, StoreErrorKind, StoredStudy, Writer};
use swarmsift_study::{EncodedRun, Judgement, Plan, RunKey};
use tempfile::TempDir;

const OLD_STORE: &str = "../../tests/stored/0.1.0/finished";

fn old_study() -> (Store, StoredStudy) {
    let store = Store::open(OLD_STORE.as_ref()).unwrap();
    let study = store.study(store.latest_study().unwrap()).unwrap();
    (store, study)
}

/// Every intact run of `plan`.
fn runs_of(store: &Store, plan: &Plan) -> Vec<(RunKey, EncodedRun)> {
    let of_cell = |cell| {
        let runs = store.runs_after(cell, 0, 0).unwrap().into_iter();
        runs.filter_map(move |(seed, run)| Some((RunKey { cell, seed }, run?)))
    };
    plan.cells().flat_map(of_cell).collect()
}

fn put(writer: &mut Writer, runs: &[(RunKey, EncodedRun)]) {
    let changes = Vec::from_iter(runs.iter().map(|(key, run)| (key, Change::Finished(run.clone()))));
    writer
        .commit(changes.iter().map(|(key, change)| (*key, change)))
        .unwrap();
}

/// A store of the newest format with the old store's study.
fn new_store() -> (TempDir, StoredStudy, Vec<(RunKey, EncodedRun)>) {
    let ((old, study), folder) = (old_study(), TempDir::new().unwrap());
    let targets = Vec::from_iter(
        study
            .plan
            .datasets
            .iter()
            .map(|entry| old.targets(entry.digest).unwrap()),
    );
    let (mut writer, runs) = (Writer::open(folder.path()).unwrap(), runs_of(&old, &study.plan));
    writer
        .put_study(study.id, &study.owner, &study.plan, &Vec::from_iter(&targets))
        .unwrap();
    put(&mut writer, &runs);
    (folder, study, runs)
}

fn browse(folder: &Path) -> Connection {
    Connection::open(folder.join(FILE_NAME)).unwrap()
}

fn count_runs(connection: &Connection) -> u32 {
    connection
        .query_row("SELECT count(*) FROM runs", [], |row| row.get(0))
        .unwrap()
}

#[test]
fn no_flipped_bit_changes_a_run_and_nearly_all_are_mended() {
    let (original, study, runs) = new_store();
    let clean = fs::read(original.path().join(FILE_NAME)).unwrap();
    // Rows and index entries start with the cell, so the bytes around one are keys, lengths and the start of a result.
    let cell = runs[0].0.cell.0;
    let keys = Vec::from_iter((0..clean.len() - 32).filter(|&at| clean[at..at + 32] == cell));
    // A flip in the unused part of a page would test nothing.
    let used = Vec::from_iter((0..clean.len()).filter(|&at| clean[at] != 0));
    let flips: usize = std::env::var("SWARMSIFT_TEST_FLIPS").map_or(60, |count| count.parse().unwrap());
    let (mut random, mut noticed, mut refused) = (1_u64, 0, 0);
    for flip in 0..flips {
        random = random
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        let draw = (random >> 33) as usize;
        let at = match flip % 2 {
            0 => used[draw % used.len()],
            _ => (keys[draw % keys.len()] - 12 + draw / 64 % 50).min(clean.len() - 1),
        };
        let (mut bytes, folder) = (clean.clone(), TempDir::new().unwrap());
        bytes[at] ^= 1 << (random >> 30 & 7);
        fs::write(folder.path().join(FILE_NAME), bytes).unwrap();

        let Ok(mut writer) = Writer::open(folder.path()) else {
            refused += 1;
            continue;
        };
        if let Ok(stored) = writer.reader().study(study.id) {
            assert_eq!(stored.plan, study.plan, "byte {at}");
        }
        for cell in study.plan.cells() {
            for (seed, run) in writer.reader().runs_after(cell, 0, 0).unwrap_or_default() {
                assert!(
                    run.is_none_or(|run| runs.contains(&(RunKey { cell, seed }, run))),
                    "byte {at}"
                );
            }
        }
        if writer.discard_damaged(&study.plan).is_err() {
            refused += 1;
            continue;
        }
        let unfinished = writer.reader().unfinished(&study.plan).unwrap();
        // Damage to an index costs no run: the store is rebuilt, and its file becomes a link.
        let is_rebuilt = folder.path().join(FILE_NAME).is_symlink();
        noticed += usize::from(is_rebuilt || !unfinished.is_empty());
        let lost = runs
            .iter()
            .filter(|(key, _)| unfinished.iter().any(|&(run, _)| study.plan.key(run) == *key));
        put(&mut writer, &Vec::from_iter(lost.cloned()));
        let mut mended = runs_of(writer.reader(), &study.plan);
        mended.retain(|(key, _)| study.plan.seeds.contains(&key.seed));
        assert!(mended == runs, "byte {at}");
    }
    assert!(
        noticed > flips / 3 && refused <= flips / 20,
        "{noticed} noticed, {refused} refused"
    );
}

#[test]
fn a_row_under_another_key_or_with_other_bytes_is_not_given_out() {
    let (folder, study, runs) = new_store();
    let (key, mut writer) = (runs[0].0, Writer::open(folder.path()).unwrap());
    let judgement = Judgement {
        evaluation: writer.reader().results(key.cell).unwrap().remove(0).1.evaluation,
        auc: None,
        predictions: Default::default(),
    };
    writer.put_judgement(key, key.cell, &judgement).unwrap();
    let checkpoint = Change::Checkpoint {
        build: "build".into(),
        state: vec![1],
    };
    writer.commit([(&RunKey { seed: 70, ..key }, &checkpoint)]).unwrap();
    browse(folder.path())
        .execute_batch(
            "UPDATE checkpoints SET seed = 71; UPDATE judgements SET seed = 1; UPDATE studies SET owner = 'other';
             UPDATE datasets SET targets = (SELECT max(targets) FROM datasets), checksum = checksum + 1;
             UPDATE runs SET result = (SELECT result FROM runs AS next WHERE next.serial = runs.serial + 1) WHERE seed = 0",
        )
        .unwrap();

    let store = writer.reader();
    assert_eq!(store.checkpoints(key.cell, "build").unwrap(), []);
    assert_eq!(store.judgements(key.cell, key.cell).unwrap(), []);
    assert!(matches!(
        store.study(study.id).err().unwrap().kind,
        StoreErrorKind::DamagedStudy(_)
    ));
    assert!(store.targets(study.plan.datasets[0].digest).unwrap_err().is_damage());
    let (finished, failed) = store.outcomes(key.cell).unwrap();
    assert_eq!((finished.len(), failed), (5, vec![(key.seed, DAMAGED_RUN.to_owned())]));
    assert_eq!(store.detail(key).unwrap(), None);
}

#[test]
fn checkpoints_count_as_storage() {
    let (folder, _, runs) = new_store();
    let (key, mut writer) = (runs[0].0, Writer::open(folder.path()).unwrap());
    let finished = writer.reader().run_bytes(key.cell).unwrap();
    let checkpoint = Change::Checkpoint {
        build: "build".into(),
        state: vec![0; 5000],
    };
    writer.commit([(&RunKey { seed: 70, ..key }, &checkpoint)]).unwrap();
    assert!(finished > 0);
    assert_eq!(writer.reader().run_bytes(key.cell).unwrap(), finished + 5000);
}

#[test]
#[cfg(unix)]
fn readers_that_never_let_go_hold_up_nothing() {
    use std::os::unix::fs::PermissionsExt;

    let (folder, study, runs) = new_store();
    let file = folder.path().join(FILE_NAME);
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    let (mut writer, ours) = (
        Writer::open(folder.path()).unwrap(),
        Store::open(folder.path()).unwrap(),
    );
    let mut browsers = Vec::new();
    for forgotten in [35, 34] {
        let browser = browse(folder.path());
        browser.execute_batch("BEGIN").unwrap();
        count_runs(&browser);
        browsers.push(browser);
        writer.forget([runs[forgotten].0]).unwrap();
    }
    assert_eq!(Vec::from_iter(browsers.iter().map(count_runs)), [36, 35]);
    assert!(runs_of(&ours, &study.plan) == runs[..34]);
    // A journal shared with an old file could be deleted by that file's reader.
    assert!(browsers.iter().all(|old| old.path() != browse(folder.path()).path()));

    put(&mut writer, &runs[34..]);
    assert_eq!(ours.last_serial().unwrap(), 38);
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(
        fs::read_dir(folder.path()).unwrap().count(),
        3,
        "the lock, the link and one copy"
    );
}

#[test]
fn deleting_a_study_leaves_none_of_its_names_and_shrinks_the_file() {
    let ((new, study, _), old) = (new_store(), TempDir::new().unwrap());
    fs::copy(Path::new(OLD_STORE).join(FILE_NAME), old.path().join(FILE_NAME)).unwrap();
    for folder in [new, old] {
        let contents = || String::from_utf8_lossy(&fs::read(folder.path().join(FILE_NAME)).unwrap()).into_owned();
        let names = ["breast-cancer", "malignant", "proline", "selected"];
        assert!(names.iter().all(|name| contents().contains(name)));
        let mut released = 0;
        Writer::open(folder.path())
            .unwrap()
            .delete_study(study.id, |_| released += 1)
            .unwrap();
        assert_eq!(released, 2);
        assert_eq!(names.iter().find(|&name| contents().contains(name)), None);
        let free: u32 = browse(folder.path())
            .pragma_query_value(None, "freelist_count", |row| row.get(0))
            .unwrap();
        assert_eq!(free, 0);
    }
}
