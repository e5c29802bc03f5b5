//! A least-recently-used cache with a budget in bytes.

use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hashlink::LruCache;

/// Keeps the most recently used values that fit in a budget of bytes.
///
/// A few are kept whatever their size: what is in use would otherwise be built again for every job. Where
/// memory is short, [`MemoryCache::limit_idle`] overrides that for the values that nobody holds.
pub struct MemoryCache<K, V> {
    budget: usize,
    always_kept: usize,
    entries: Mutex<Entries<K, V>>,
}

struct Entries<K, V> {
    by_use: LruCache<K, Entry<V>>,
    bytes: usize,
    idle_limit: usize,
}

struct Entry<V> {
    slot: Arc<Mutex<Option<Arc<V>>>>,
    bytes: usize,
}

impl<K: Eq + Hash + Clone, V> MemoryCache<K, V> {
    pub fn new(budget: usize, always_kept: usize) -> Self {
        Self {
            budget,
            always_kept,
            entries: Mutex::new(Entries {
                by_use: LruCache::new_unbounded(),
                bytes: 0,
                idle_limit: usize::MAX,
            }),
        }
    }

    /// From now on, [`Self::get`] first drops values that nobody holds until at most `bytes` of them are left. It
    /// spares the one that is asked for.
    pub fn limit_idle(&self, bytes: usize) {
        lock(&self.entries).idle_limit = bytes;
    }

    /// Drops the least recently used values that nobody holds, down to their limit, apart from those to be `spared`.
    pub(crate) fn trim(&self, spared: impl Fn(&K, Option<&V>) -> bool) {
        let entries = &mut *lock(&self.entries);
        if entries.bytes <= entries.idle_limit {
            return;
        }
        let is_idle = |(key, entry): &(&K, &Entry<V>)| {
            // Nobody else has the slot, so its lock is free.
            Arc::strong_count(&entry.slot) == 1 && {
                let value = lock(&entry.slot);
                value.as_ref().is_none_or(|value| Arc::strong_count(value) == 1) && !spared(key, value.as_deref())
            }
        };
        let idle = entries.by_use.iter().filter(is_idle);
        let idle: Vec<(K, usize)> = idle.map(|(key, entry)| (key.clone(), entry.bytes)).collect();
        let mut idle_bytes: usize = idle.iter().map(|(_, bytes)| bytes).sum();
        for (key, bytes) in idle {
            if idle_bytes <= entries.idle_limit {
                break;
            }
            entries.by_use.remove(&key);
            entries.bytes -= bytes;
            idle_bytes -= bytes;
        }
    }

    /// `build` gives a value and its size in bytes. Others who ask for that key meanwhile wait for it.
    pub fn get<E>(&self, key: &K, build: impl FnOnce() -> Result<(V, usize), E>) -> Result<Arc<V>, E> {
        self.trim(|other, _| other == key);
        let slot = {
            let entries = &mut lock(&self.entries).by_use;
            if !entries.contains_key(key) {
                entries.insert(
                    key.clone(),
                    Entry {
                        slot: Arc::default(),
                        bytes: 0,
                    },
                );
            }
            entries.get(key).expect("it was just put there").slot.clone()
        };
        let mut slot = lock(&slot);
        if let Some(value) = &*slot {
            return Ok(value.clone());
        }
        let (value, bytes) = build()?;
        self.account(key, bytes);
        Ok(slot.insert(Arc::new(value)).clone())
    }

    fn account(&self, key: &K, bytes: usize) {
        let entries = &mut *lock(&self.entries);
        if let Some(entry) = entries.by_use.get_mut(key) {
            entry.bytes += bytes;
            entries.bytes += bytes;
        }
        while entries.bytes > self.budget && entries.by_use.len() > self.always_kept {
            entries.bytes -= entries.by_use.remove_lru().map_or(0, |(_, entry)| entry.bytes);
        }
    }
}

/// A build that panicked leaves its slot empty, which is a sound state.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_goes_first_and_the_newest_always_stays() {
        let cache = MemoryCache::new(10, 1);
        let get = |key, bytes, value| *cache.get(&key, || Ok::<_, ()>((value, bytes))).unwrap();
        assert_eq!(
            [get("a", 5, 1), get("b", 5, 2), get("a", 5, 0), get("c", 5, 3)],
            [1, 2, 1, 3]
        );
        assert_eq!([get("a", 5, 0), get("b", 5, 4)], [1, 4]);
        assert_eq!([get("huge", 99, 5), get("huge", 99, 0), get("b", 5, 6)], [5, 5, 6]);
    }

    #[test]
    fn a_limit_drops_only_what_is_idle_and_not_asked_for() {
        let cache = MemoryCache::new(100, 3);
        let get = |key, value| cache.get(&key, || Ok::<_, ()>((value, 10))).unwrap();
        let _held = get("held", 1);
        assert_eq!([*get("idle", 2), *get("next", 3)], [2, 3]);
        cache.limit_idle(9);
        assert_eq!([*get("next", 0), *get("held", 0), *get("idle", 0)], [3, 1, 0]);
    }

    #[test]
    fn a_failure_is_not_kept() {
        let cache = MemoryCache::new(10, 1);
        assert_eq!(cache.get(&"a", || Err("offline")), Err("offline"));
        assert_eq!(cache.get(&"a", || Ok::<_, ()>((7, 1))), Ok(Arc::new(7)));
    }
}
