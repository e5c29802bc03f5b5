mod dependence;
mod findings;
mod regression;
mod support;
