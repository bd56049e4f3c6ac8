//! Build a model file into the binary.
//!
//! ```sql
//! SELECT round(crack_risk([4, 1]), 2) -- 0.73
//! SELECT crack_risk([4]) -- error: expected 2 features
//! ```

use clickhouse_udf_sdk::udf;
use serde::Deserialize;

/// A logistic regression. The weights in the file are made up.
#[derive(Deserialize)]
struct Model {
    bias: f64,
    weights: Vec<f64>,
}

fn load_model() -> Result<Model, serde_json::Error> {
    serde_json::from_slice(include_bytes!("model.json"))
}

#[udf(deterministic, state = load_model)]
fn crack_risk(model: &Model, features: &[f64]) -> Result<f64, String> {
    if features.len() != model.weights.len() {
        return Err(format!("expected {} features", model.weights.len()));
    }
    let score: f64 = features
        .iter()
        .zip(&model.weights)
        .map(|(x, weight)| x * weight)
        .sum();
    Ok(1.0 / (1.0 + (-model.bias - score).exp()))
}

clickhouse_udf_sdk::main!(crack_risk);
