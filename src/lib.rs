//! Trains and applies protein secondary structure predictors.
