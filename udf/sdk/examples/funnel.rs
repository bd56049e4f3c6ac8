//! A funnel: an aggregate whose rows come in order, configured by a JSON parameter.
//!
//! ```sql
//! SELECT funnel('{"steps": ["view", "cart", "buy"], "window": 60}', time, event) FROM values('time UInt32, event String', (30, 'cart'), (10, 'view'), (200, 'buy')) -- (2,[20])
//! SELECT funnelArray('{"steps": ["view", "buy"], "window": 60}')([1, 9], ['view', 'buy']) -- (2,[8])
//! SELECT funnel('{"steps": []}', 1, 'view') -- error: parameter `config`: missing field `window`
//! ```

use clickhouse_udf_sdk::{Json, Record, udf};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    steps: Vec<String>,
    /// The most seconds from the first step to the last.
    window: u32,
}

#[derive(Record)]
struct Progress {
    steps: usize,
    /// From each step to the next.
    seconds: Vec<u32>,
}

#[derive(Default)]
pub struct Funnel {
    /// For each step, the times of the attempt that reached it and began last, and so has the most time left.
    attempts: Vec<Vec<u32>>,
}

/// How far one user got.
#[udf(aggregate, order_by = time)]
impl Funnel {
    fn add(&mut self, #[parameter] config: &Json<Config>, time: u32, event: &str) {
        // Backwards, so that one event is never two steps of an attempt.
        for step in (0..config.steps.len().min(self.attempts.len() + 1)).rev() {
            let earlier = step
                .checked_sub(1)
                .map_or(&[][..], |last| &self.attempts[last]);
            let is_in_time = (earlier.first()).is_none_or(|start| time - start <= config.window);
            if config.steps[step] == event && is_in_time {
                let attempt = [earlier, &[time]].concat();
                match self.attempts.get_mut(step) {
                    Some(older) => *older = attempt,
                    None => self.attempts.push(attempt),
                }
            }
        }
    }

    fn finish(self) -> Progress {
        let times = self.attempts.last().map_or(&[][..], Vec::as_slice);
        Progress {
            steps: times.len(),
            seconds: times.windows(2).map(|pair| pair[1] - pair[0]).collect(),
        }
    }
}

clickhouse_udf_sdk::main!(Funnel);
