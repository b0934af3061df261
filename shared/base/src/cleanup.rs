//! What a signal must not leave behind.
