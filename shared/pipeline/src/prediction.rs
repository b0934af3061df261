//! From a model and chains to predictions and scores.
