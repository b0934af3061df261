//! Fetching a language model's weights, from a mock hub on loopback.
