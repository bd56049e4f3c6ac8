//! Engines that one test hands on to the next, since starting one costs more than most tests.

use std::fs;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use clickhouse_udf_kit::testing::{DEFAULT_VERSION, TestServer};

/// An idle engine still takes processor time, for as long as the other tests run.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

static IDLE: Mutex<Vec<(Instant, TestServer)>> = Mutex::new(Vec::new());

/// The default version, with no function, table or file.
pub fn take() -> TestServer {
    let idle = IDLE.lock().unwrap().pop();
    idle.map_or_else(
        || TestServer::start(DEFAULT_VERSION, &[]).unwrap(),
        |it| it.1,
    )
}

pub fn hand_on(engine: TestServer) {
    let client = engine.client();
    let drops = client.rows::<(String,)>(
        "SELECT concat('DROP TABLE IF EXISTS `', name, '` SYNC') FROM system.tables
         WHERE database = 'default' AND NOT startsWith(name, '.inner')
         UNION ALL
         SELECT concat('DROP FUNCTION `', name, '`') FROM system.functions WHERE origin = 'SQLUserDefined'",
    );
    for (statement,) in drops.unwrap() {
        client.execute(&statement).unwrap();
    }
    fs::remove_dir_all(engine.functions_dir()).unwrap();
    fs::create_dir_all(engine.scripts_dir()).unwrap();
    client.execute("SYSTEM RELOAD FUNCTIONS").unwrap();
    IDLE.lock().unwrap().push((Instant::now(), engine));
    thread::spawn(|| {
        thread::sleep(LONGEST_WAIT);
        (IDLE.lock().unwrap()).retain(|(since, _)| since.elapsed() < LONGEST_WAIT);
    });
}
