//! Inputs that were fetched once, kept for later tasks while memory allows.

use std::sync::Arc;

use base::Digest;
use bytes::Bytes;
use tokio::sync::OnceCell;

/// Tasks that need the same input share one slot, and so one download.
pub type Slot = Arc<OnceCell<Bytes>>;

#[derive(Default)]
pub struct Cache {
    /// The least recently used comes first.
    slots: Vec<(Digest, Slot)>,
}

impl Cache {
    pub fn slot(&mut self, key: Digest) -> Slot {
        let known = self.slots.iter().position(|(other, _)| *other == key);
        let slot = known.map_or_else(Slot::default, |index| self.slots.remove(index).1);
        self.slots.push((key, slot.clone()));
        slot
    }

    /// Drops inputs that no task is using until all the rest take at most `room` bytes.
    pub fn trim(&mut self, room: u64) {
        let spare = |slot: &Slot| match slot.get() {
            Some(bytes) if Arc::strong_count(slot) == 1 => bytes.len() as u64,
            _ => 0,
        };
        let filled = self.slots.iter().filter_map(|(_, slot)| slot.get());
        let mut held: u64 = filled.map(|bytes| bytes.len() as u64).sum();
        self.slots.retain(|(_, slot)| {
            let freed = if held > room { spare(slot) } else { 0 };
            held = held.saturating_sub(freed);
            freed == 0
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_unused_input_goes_first() {
        let mut cache = Cache::default();
        let keys = [b"a", b"b", b"c"].map(|name| Digest::of(name));
        let [in_use, ..] = keys.map(|key| {
            let slot = cache.slot(key);
            slot.set(Bytes::from_static(&[0; 10])).unwrap();
            (key == keys[0]).then_some(slot)
        });
        cache.trim(20);
        assert_eq!(
            keys.map(|key| cache.slot(key).initialized()),
            [true, false, true]
        );
        drop(in_use);
    }
}
