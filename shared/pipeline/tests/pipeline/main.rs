mod decisions;
mod invariance;
mod panel;
mod regression;
mod saved;
mod shapes;
mod support;
mod values;
