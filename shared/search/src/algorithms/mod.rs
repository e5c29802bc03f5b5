//! The registry. Each `mod` line adds the `ALGORITHM` of that file (see `build/main.rs`); listings keep this order.

// Capuchin search.
mod capsa;
mod ecapsa;

// Chimp optimization.
mod ali_choash;
mod choa;
mod schoa;

// Rivals that the papers on those two run.
mod bda;
mod bes;
mod bpso;
mod de;
mod gmpbsa;
mod gwo;
mod hho;
mod sca;
mod sma;
mod ssa;

// Rivals whose results they quote, a genetic algorithm and particle swarm.
mod bba;
mod bbo;
mod bgoa;
mod cisa;
mod ecwsa;
mod ga;
mod pso;
mod sbo;
mod woa;
mod woa_cm;

// Controls.
mod all_features;
mod random;
mod sparse_random;

// Methods made for feature selection.
mod nsga2;
mod sbs;
mod sfe;
mod sfe_pso;
mod sffs;
mod sfs;
mod sparse_ea;

// Filters.
mod anova;
mod mrmr;
mod mutual_info;
mod relieff;
mod sift;

include!(concat!(env!("OUT_DIR"), "/registry.rs"));
