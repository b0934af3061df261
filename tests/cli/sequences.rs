//! Sequences as people have them: each record is predicted as meant, or named with the reason.
