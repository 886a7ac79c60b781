//! Answers of the API server that all clusters share for a while.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use super::Result;

/// How long the lack of a right is believed.
pub(super) const REFUSAL_LIFETIME: Duration = Duration::from_secs(60);

pub(super) struct Answers<K, V>(Mutex<HashMap<K, (Instant, V)>>);

impl<K, V> Default for Answers<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Answers<K, V> {
    pub(super) fn lock(&self) -> MutexGuard<'_, HashMap<K, (Instant, V)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One pass renews an old answer, and the others go on with it meanwhile. So does that one if the call fails: an
    /// old answer only delays a drain, where a failed pass would also keep an intent in force.
    pub(super) async fn get(
        &self,
        key: K,
        lifetime: impl Fn(&V) -> Duration,
        ask: impl Future<Output = Result<V>>,
    ) -> Result<V> {
        let known = match self.lock().get_mut(&key) {
            Some((at, known)) if at.elapsed() < lifetime(known) => return Ok(known.clone()),
            Some((at, known)) => {
                *at = Instant::now();
                Some(known.clone())
            }
            None => None,
        };
        let answer = ask.await.or_else(|error| known.ok_or(error))?;
        self.lock().insert(key, (Instant::now(), answer.clone()));
        Ok(answer)
    }
}
