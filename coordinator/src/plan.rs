pub use pipeline::CostedTask as Planned;
