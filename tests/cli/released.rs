//! Files that a release wrote open, whole, and give what they gave then.
