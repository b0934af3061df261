//! Structures as programs write them give the chains that they hold.
