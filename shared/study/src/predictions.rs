//! A run's predictions: gathered while it goes on, and packed for the store when it ends.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use swarmsift_stats::Roc;
use swarmsift_types::Predictions;

/// The predictions that a run reports so far, search by search, with the rows' true classes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PooledPredictions {
    truth: Vec<u32>,
    by_search: Vec<Predictions>,
}

impl PooledPredictions {
    /// Adds one search's predictions. `truth` has each of those rows' class, and is not used for a continuous target.
    pub fn push(&mut self, truth: impl IntoIterator<Item = u32>, predictions: Predictions) {
        self.truth.extend(truth);
        self.by_search.push(predictions);
    }

    /// The area under the ROC curve of all rows. With more than two classes it is the mean of each against the rest.
    ///
    /// `None` if the model gives no probabilities, or all rows are of one class.
    pub fn auc(&self) -> Option<f64> {
        let mut rows: Vec<&[f64]> = Vec::with_capacity(self.truth.len());
        for predictions in &self.by_search {
            let Predictions::Classes { labels, probabilities } = predictions else {
                return None;
            };
            let probabilities = probabilities.as_ref()?;
            let classes = probabilities.len().checked_div(labels.len()).filter(|&n| n > 0)?;
            rows.extend(probabilities.chunks_exact(classes));
        }
        let area = |class: usize| {
            let forecast = |(row, &truth): (&&[f64], &u32)| (row[class], truth as usize == class);
            Roc::of(rows.iter().zip(&self.truth).map(forecast)).map(|roc| roc.auc())
        };
        let areas: Vec<f64> = match rows.iter().map(|row| row.len()).min()? {
            2 => return area(1),
            classes => (0..classes).filter_map(area).collect(),
        };
        (!areas.is_empty()).then(|| areas.iter().sum::<f64>() / areas.len() as f64)
    }

    pub fn pack(&self) -> PackedPredictions {
        PackedPredictions::new(&self.by_search)
    }
}

/// The predictions of each search that the protocol reports, as bytes that cost a reader nothing until it unpacks them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PackedPredictions(#[serde(with = "serde_bytes")] Vec<u8>);

/// One search's predictions in postcard. It is part of the store's format: variants may only be added at the end.
#[derive(Serialize, Deserialize)]
enum Packed {
    Classes(Vec<u32>, Option<Dictionary>),
    Values(Dictionary),
}

/// Numbers in dictionary encoding. Shares of a few votes then take one byte each.
#[derive(Serialize, Deserialize)]
struct Dictionary {
    distinct: Vec<f64>,
    codes: Vec<u32>,
}

impl Dictionary {
    fn encode(numbers: &[f64]) -> Self {
        let (mut distinct, mut known) = (Vec::new(), HashMap::new());
        let code = |&number: &f64| {
            *known.entry(number.to_bits()).or_insert_with(|| {
                distinct.push(number);
                distinct.len() as u32 - 1
            })
        };
        let codes = numbers.iter().map(code).collect();
        Self { distinct, codes }
    }

    fn decode(self) -> Option<Vec<f64>> {
        let number = |&code: &u32| self.distinct.get(code as usize).copied();
        self.codes.iter().map(number).collect()
    }
}

impl PackedPredictions {
    pub fn new(by_search: &[Predictions]) -> Self {
        let pack = |predictions: &Predictions| match predictions {
            Predictions::Classes { labels, probabilities } => {
                Packed::Classes(labels.clone(), probabilities.as_deref().map(Dictionary::encode))
            }
            Predictions::Values(values) => Packed::Values(Dictionary::encode(values)),
        };
        let packed: Vec<Packed> = by_search.iter().map(pack).collect();
        Self(postcard::to_stdvec(&packed).expect("predictions serialise"))
    }

    /// `None` if the run kept no predictions, as those of swarmsift 0.1.0 did not, or the bytes are damaged.
    pub fn unpack(&self) -> Option<Vec<Predictions>> {
        let unpack = |packed| match packed {
            Packed::Classes(labels, probabilities) => Some(Predictions::Classes {
                labels,
                probabilities: match probabilities {
                    Some(probabilities) => Some(probabilities.decode()?),
                    None => None,
                },
            }),
            Packed::Values(values) => values.decode().map(Predictions::Values),
        };
        let packed: Vec<Packed> = postcard::from_bytes(&self.0).ok()?;
        packed.into_iter().map(unpack).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn classes(labels: &[u32], probabilities: &[f64]) -> Predictions {
        Predictions::Classes {
            labels: labels.to_vec(),
            probabilities: Some(probabilities.to_vec()),
        }
    }

    #[test]
    fn vote_shares_take_a_byte_each_and_unpack_exactly() {
        let shares: Vec<f64> = (0..3000).map(|cell| f64::from(cell % 4) / 3.0).collect();
        let by_search = [classes(&[2; 1000], &shares), Predictions::Values(vec![0.1, -7.0])];
        let packed = PackedPredictions::new(&by_search);
        assert!(rmp_serde::to_vec_named(&packed).unwrap().len() < 4100);
        assert_eq!(packed.unpack().unwrap(), by_search);
        assert_eq!(PackedPredictions::default().unpack(), None);
    }

    #[test]
    fn the_auc_pools_the_searches_and_averages_the_classes() {
        let mut pooled = PooledPredictions::default();
        pooled.push([0, 1], classes(&[0, 0], &[0.6, 0.4, 0.0, 0.6, 0.2, 0.2]));
        pooled.push([2, 0], classes(&[2, 0], &[0.0, 0.0, 1.0, 1.0, 0.0, 0.0]));
        let by_class = [3.5 / 4.0, 2.0 / 3.0, 1.0];
        assert!((pooled.auc().unwrap() - by_class.iter().sum::<f64>() / 3.0).abs() < 1e-12);
    }
}
