//! Seeded random histories in which the source table and the models change too, against a plain
//! model of what the source means. Its key can be NULL, and its columns have the package's own names.

use std::collections::BTreeMap;

use clickhouse_udf_kit::testing::DEFAULT_VERSION;
use proptest::prelude::*;

use super::notes::{self, CHANGED, SIZE};
use super::{Dice, STORED, Turn, older_versions};

const COLUMNS: &str = "(
    _state LowCardinality(String), _rank Nullable(UInt8), _as_of UInt32, _deleted Nullable(UInt8),
    _argument_2 String, _argument_1 Nullable(String), _fingerprint UInt8, _answer UInt8, _result UInt8
)";

type Key = Option<u8>;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Row {
    version: u32,
    /// Of the body. A delete marker has none.
    length: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Engine {
    /// Read with FINAL, so of two rows with one version the later wins. On the others, a marker does.
    ReplacingByKey,
    ReplacingByKeyAndBody,
    KeepingAll,
}

#[derive(Clone, Copy, Debug)]
enum Upheaval {
    RenameAnotherTableIn,
    ExchangeTables,
    DropAndCreate,
    Truncate,
    DeleteKeys,
    Merge,
    DropTheFeed,
    EditTheFeed,
    ChangeMaterialization,
}

const UPHEAVALS: [Upheaval; 9] = [
    Upheaval::RenameAnotherTableIn,
    Upheaval::ExchangeTables,
    Upheaval::DropAndCreate,
    Upheaval::Truncate,
    Upheaval::DeleteKeys,
    Upheaval::Merge,
    Upheaval::DropTheFeed,
    Upheaval::EditTheFeed,
    Upheaval::ChangeMaterialization,
];

/// Each comes in turn, with whether it drops a repeated insert.
const TABLES: [(Engine, bool); 4] = [
    (Engine::ReplacingByKey, true),
    (Engine::KeepingAll, false),
    (Engine::ReplacingByKey, false),
    (Engine::ReplacingByKeyAndBody, true),
];

struct History {
    dbt: Turn,
    dice: Dice,
    tables_made: usize,
    engine: Engine,
    deduplicates: bool,
    newest: BTreeMap<Key, Row>,
    /// The source as it was before the last run, which a new table is restored from.
    backup: BTreeMap<Key, Row>,
    is_changed: bool,
}

impl History {
    fn create_table(&mut self, name: &str) {
        (self.engine, self.deduplicates) = TABLES[self.tables_made % TABLES.len()];
        self.tables_made += 1;
        let engine = match self.engine {
            Engine::ReplacingByKey => "ReplacingMergeTree(_as_of) ORDER BY (_state, _rank)",
            Engine::ReplacingByKeyAndBody => {
                "ReplacingMergeTree(_as_of) ORDER BY (_state, _rank, _argument_2)"
            }
            Engine::KeepingAll => "MergeTree ORDER BY tuple()",
        };
        // The server's default is to deduplicate.
        let window = match self.deduplicates {
            true => "",
            false => ", non_replicated_deduplication_window = 0",
        };
        self.dbt.sql(&format!(
            "CREATE OR REPLACE TABLE app.{name} {COLUMNS} ENGINE = {engine}
             SETTINGS allow_nullable_key = 1{window}"
        ));
        self.newest = self.backup.clone();
        self.write(name, &Vec::from_iter(self.backup.clone()));
    }

    fn write(&self, table: &str, rows: &[(Key, Row)]) {
        let values = rows.iter().map(|(key, row)| {
            let key = key.map_or("NULL".to_owned(), |key| key.to_string());
            let (deleted, length) = row.length.map_or(("0", 0), |length| ("NULL", length));
            let body = "x".repeat(length);
            format!(
                "('a', {key}, {}, {deleted}, '{body}', NULL, 0, 0, 0)",
                row.version
            )
        });
        if !rows.is_empty() {
            self.dbt.sql(&format!(
                "INSERT INTO app.{table}
                 SETTINGS async_insert = 0, deduplicate_blocks_in_dependent_materialized_views = 1
                 VALUES {}",
                Vec::from_iter(values).join(", ")
            ));
        }
    }

    fn keep(&mut self, rows: &[(Key, Row)]) {
        for &(key, row) in rows {
            let kept = self.newest.entry(key).or_insert(row);
            let wins_a_tie = self.engine == Engine::ReplacingByKey || row.length.is_none();
            if row.version > kept.version || row.version == kept.version && wins_a_tie {
                *kept = row;
            }
        }
    }

    /// Versions grow with the rounds but overlap, so many rows are late, or tie with an earlier one.
    fn insert(&mut self, round: u32) -> Vec<(Key, Row)> {
        let key = prop::option::weighted(0.85, 0..12u8);
        let length = prop::option::weighted(0.7, 1..40usize);
        let drawn = (self.dice).roll(prop::collection::vec(
            (key, round..round + 2, length),
            8..16,
        ));
        let mut rows = Vec::new();
        for (key, version, mut length) in drawn {
            // Only FINAL says which of two bodies with one version counts.
            let kept = self.newest.get(&key).filter(|kept| kept.version == version);
            if self.engine != Engine::ReplacingByKey && length.is_some() {
                length = kept.and_then(|kept| kept.length).or(length);
            }
            rows.push((key, Row { version, length }));
            self.keep(&rows[rows.len() - 1..]);
        }
        self.write("events", &rows);
        rows
    }

    fn upheave(&mut self, upheaval: Upheaval) {
        println!("{upheaval:?}");
        let feed = "SELECT name FROM system.tables WHERE name LIKE 'events_live__feed%'";
        let feed = self.dbt.sql(feed);
        let statements = match upheaval {
            Upheaval::RenameAnotherTableIn => {
                self.create_table("next");
                "DROP TABLE IF EXISTS app.old; RENAME TABLE app.events TO app.old, app.next TO app.events"
                    .to_owned()
            }
            Upheaval::ExchangeTables => {
                self.create_table("next");
                "EXCHANGE TABLES app.events AND app.next".to_owned()
            }
            Upheaval::DropAndCreate => {
                self.dbt.sql("DROP TABLE app.events");
                self.create_table("events");
                return;
            }
            Upheaval::Truncate => {
                self.newest.clear();
                "TRUNCATE TABLE app.events".to_owned()
            }
            Upheaval::DeleteKeys => {
                let least = self.dice.roll(2..6u8);
                self.newest.retain(|key, _| *key >= Some(least));
                format!(
                    "ALTER TABLE app.events DELETE WHERE ifNull(_rank, 0) < {least} SETTINGS mutations_sync = 1"
                )
            }
            Upheaval::Merge => format!(
                "OPTIMIZE TABLE app.events FINAL; OPTIMIZE TABLE {} FINAL",
                self.dbt.storage_of("events_live")
            ),
            Upheaval::DropTheFeed => format!("DROP VIEW {feed}"),
            Upheaval::EditTheFeed if feed.is_empty() => return,
            Upheaval::EditTheFeed => format!(
                "ALTER TABLE {feed} MODIFY QUERY SELECT _state, _rank, _as_of + 9 AS _as_of FROM app.events"
            ),
            Upheaval::ChangeMaterialization => {
                self.is_changed = !self.is_changed;
                return;
            }
        };
        for statement in statements.split("; ") {
            self.dbt.sql(statement);
        }
    }

    fn run(&mut self) {
        let options: &[&str] = if self.is_changed { &[CHANGED] } else { &[] };
        self.dbt.run(&[&["of_events"], options].concat(), SIZE);
        self.assert_current(&STORED);
        let kept = self.dbt.behind("events_switching").len();
        assert_eq!(kept, if self.is_changed { 0 } else { 2 });
    }

    #[track_caller]
    fn assert_current(&self, modes: &[&str]) {
        let live = (self.newest.iter()).filter_map(|(key, row)| Some((*key, row.length?)));
        let found: Vec<(Key, usize)> = (self.dbt.client())
            .rows("SELECT row, toUInt32(is_own) FROM events ORDER BY row NULLS FIRST")
            .unwrap();
        assert_eq!(found, live.collect::<Vec<_>>());
        self.dbt
            .assert_equal_to_view("events", &[modes, &["switching"]].concat());
    }
}

fn follow_history(version: &str, seed: u8) -> History {
    println!("ClickHouse {version}, seed {seed}");
    let mut dice = Dice::new(seed);
    let upheavals = dice.roll(Just(UPHEAVALS.to_vec()).prop_shuffle());
    let mut history = History {
        dbt: notes::session(version),
        tables_made: dice.roll(0..TABLES.len()),
        dice,
        engine: Engine::KeepingAll,
        deduplicates: false,
        newest: BTreeMap::new(),
        backup: BTreeMap::new(),
        is_changed: false,
    };
    history.create_table("events");
    let rounds = [&[][..]].into_iter().chain(upheavals.chunks(2));
    for (round, upheavals) in (0..).zip(rounds) {
        for upheaval in upheavals {
            history.upheave(*upheaval);
        }
        history.insert(round);
        history.backup = history.newest.clone();
        history.run();

        let repeated = history.insert(round);
        history.insert(round);
        history.write("events", &repeated);
        if !history.deduplicates {
            history.keep(&repeated);
        }
        history.assert_current(&["live"]);
    }
    history
}

#[test]
#[ignore = "slow tier: a long run of dbt"]
fn stored_models_follow_a_source_through_upheavals() {
    let mut history = follow_history(DEFAULT_VERSION, 0);

    // The package's test, which meets columns named as its own are. Only the view has this row.
    let test = ["test", "--select", "events_cached"];
    let late = Row {
        version: 99,
        length: Some(1),
    };
    history.dbt.run(&["events_cached"], SIZE);
    history.dbt.dbt(&test).unwrap();
    history.write("events", &[(Some(99), late)]);
    let error = history.dbt.dbt(&test).unwrap_err().to_string();
    assert!(error.contains("Got 1 result"), "{error}");
}

#[test]
#[ignore = "slow tier: other histories, on the other engines"]
fn stored_models_follow_upheavals_on_older_engines() {
    for (seed, version) in (1..).zip(older_versions()) {
        follow_history(version, seed);
    }
}
