//! Saving and loading.

use ndarray::Array2;
use serde_json::{Value, json};
use swarmsift_pipeline::{Decision, FittedPipeline, PipelineSpec};

use crate::support::{MODELS, Table, with_model};

/// The JSON pointer of each part of `value`, with only the first two elements of an array.
fn pointers(value: &Value, path: &str, found: &mut Vec<String>) {
    found.push(path.to_owned());
    match value {
        Value::Array(items) => (items.iter().take(2).enumerate())
            .for_each(|(index, item)| pointers(item, &format!("{path}/{index}"), found)),
        Value::Object(fields) => {
            (fields.iter()).for_each(|(key, item)| pointers(item, &format!("{path}/{key}"), found))
        }
        _ => {}
    }
}

#[test]
fn a_saved_pipeline_loads_whole_and_a_damaged_one_never_panics() {
    let continuous = Table::continuous(40, 5, 0, |x, _| x[0] * x[1] + x[2]);
    let tables = [Table::mixed(40, 5, 0), continuous];
    for (table, model) in tables.iter().flat_map(|table| MODELS.map(|model| (table, model))) {
        let fitted = table.fit_with(&PipelineSpec {
            max_features: Some(4),
            exact_size: true,
            decision: Decision::Sensitivity { class: 2, target: 0.8 },
            ..with_model(model)
        });
        assert_eq!(
            fitted,
            serde_json::from_str(&serde_json::to_string(&fitted).unwrap()).unwrap()
        );

        let (saved, mut parts) = (serde_json::to_value(&fitted).unwrap(), Vec::new());
        pointers(&saved, "", &mut parts);
        let damages = [
            json!(0),
            json!(1),
            json!(-1),
            json!(u32::MAX),
            json!(u64::MAX),
            json!(1e308),
            json!([]),
            json!([0]),
            json!(null),
            json!("knn"),
        ];
        for (part, damage) in parts
            .iter()
            .flat_map(|part| damages.iter().map(move |damage| (part, damage)))
        {
            let mut damaged = saved.clone();
            *damaged.pointer_mut(part).unwrap() = damage.clone();
            if let Ok(loaded) = serde_json::from_value::<FittedPipeline>(damaged) {
                let predictions = loaded.predict(Array2::ones((2, loaded.features().len())).view());
                let mut labels = predictions.labels().into_iter().flatten();
                assert!(labels.all(|&label| (label as usize) < loaded.classes()));
                let _ = (loaded.effects(), loaded.threshold(), loaded.intervals(&predictions));
            }
        }
    }
}
