//! Which judgements a store has, lacks or has failed to get.

use std::collections::{HashMap, HashSet};

use rusqlite::params;
use swarmsift_data::Digest;
use swarmsift_study::status::JudgementCounts;
use swarmsift_study::{JudgingId, Plan, RunId, judging_cell};

use crate::runs::{BySeed, JUDGEMENTS};
use crate::{Store, StoreError};

impl Store {
    /// How far the judges of `plan` are, and the judgings that can begin now.
    /// `unfinished` is what [`Self::unfinished`] gave. All judgements of those runs count as missing.
    pub fn judging_progress(
        &self,
        plan: &Plan,
        unfinished: &[(RunId, bool)],
    ) -> Result<(JudgementCounts, Vec<JudgingId>), StoreError> {
        let (mut counts, mut ready) = (JudgementCounts::default(), Vec::new());
        if plan.judges.is_empty() {
            return Ok((counts, ready));
        }
        let has_failed: HashMap<RunId, bool> = unfinished.iter().copied().collect();
        for of_cell in Vec::from_iter(plan.runs()).chunks(plan.seeds.len()) {
            for judge in 0..plan.judges.len() {
                let (cell, identity) = (plan.key(of_cell[0]).cell, plan.judge_id(judge));
                let judged = self.judged_seeds(cell, identity)?;
                let failed: HashMap<u64, String> = self.failures(judging_cell(cell, identity))?.into_iter().collect();
                for (&run, seed) in of_cell.iter().zip(&plan.seeds) {
                    match has_failed.get(&run) {
                        Some(true) => continue,
                        Some(false) => {}
                        None if judged.contains(seed) => counts.finished += 1,
                        None if failed.contains_key(seed) => counts.failed += 1,
                        None => ready.push(JudgingId { run, judge }),
                    }
                    counts.total += 1;
                }
            }
        }
        Ok((counts, ready))
    }

    fn judged_seeds(&self, cell: Digest, judge: Digest) -> Result<HashSet<u64>, StoreError> {
        self.query(|connection| {
            let mut query = connection.prepare_cached("SELECT seed FROM judgements WHERE cell = ? AND judge = ?")?;
            let seeds = query.query_map([cell.0, judge.0], |row| Ok(row.get::<_, i64>(0)? as u64))?;
            Ok(seeds.collect::<Result<_, _>>()?)
        })
    }

    /// As [`Self::last_serial`], for judgements.
    pub fn last_judgement_serial(&self) -> Result<u64, StoreError> {
        self.last_rowid(JUDGEMENTS)
    }

    /// A page of a judge's encoded judgements of a cell, as [`Self::runs_after`] gives one of runs.
    pub fn judgements_after(
        &self,
        (cell, judge): (Digest, Digest),
        serial: u64,
        first_seed: u64,
    ) -> Result<BySeed<Option<Vec<u8>>>, StoreError> {
        let Ok(first_seed) = i64::try_from(first_seed) else {
            return Ok(Vec::new());
        };
        let values = params![cell.0, judge.0, first_seed, serial as i64];
        let later = ("AND judge = ? AND seed >= ? AND +rowid > ?", values);
        self.page(JUDGEMENTS, cell, later, first_seed, |stored_judge, judgement| {
            (stored_judge == judge.0).then(|| judgement.to_vec())
        })
    }
}
