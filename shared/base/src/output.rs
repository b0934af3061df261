//! The one gate before every write to a path that a user named.
