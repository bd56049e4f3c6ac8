//! `cargo run -p bench --bin protobuf`: prints the protobuf tables of `docs/performance.md`.

mod arena;
mod framing;

use std::thread;

use anyhow::{Result, ensure};
use bench::events::{self, Case};
use bench::{median, seconds};
use clap::Parser;

use arena::{ANSWER_ROWS, Arena};

/// For the figure of memory, the longer query reads the table this many times.
const REPEATS: usize = 10;
/// A difference of a few percent takes more turns to show.
const FRAMING_ROUNDS: u32 = 3;

const TIMES: &str = "table: protobuf
| milliseconds | decoder | `try_` | floor | generated Rust | `Protobuf` format | ptars | Python | decoder ÷ floor |
| --- | --: | --: | --: | --: | --: | --: | --: | --: |
";
const UNDER_LOAD: &str = "table: protobuf-load
| messages | every core busy: decoder, ms | `Protobuf` format, ms | a worker, MiB | at ten times the rows |
| --- | --: | --: | --: | --: |
";
const FRAMING: &str = "table: framing
| messages | table | no framing, ms | id in front, ms | ÷ no framing | GUID in a header, ms | ÷ no framing | the floor of these three, ms |
| --- | --- | --: | --: | --: | --: | --: | --: |
";

/// Times the decoder against the floor, generated Rust, ClickHouse's Protobuf format, ptars and Python.
#[derive(Parser)]
struct Options {
    /// Messages in each case, in whole thousands.
    #[arg(long, default_value_t = 1_000_000)]
    rows: u64,
    /// Turns for each contender. Python has one.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Measure only what Confluent's framing costs.
    #[arg(long)]
    only_framing: bool,
}

fn main() -> Result<()> {
    let Options {
        rows,
        rounds,
        only_framing,
    } = Options::parse();
    ensure!(
        rows.is_multiple_of(ANSWER_ROWS),
        "--rows must be a multiple of {ANSWER_ROWS}"
    );
    let arena = Arena::start()?;
    let [mut times, mut under_load, mut framing] = [TIMES, UNDER_LOAD, FRAMING].map(String::from);
    for case in events::all() {
        if only_framing && case.indexes.is_none() {
            continue;
        }
        eprintln!("measuring {}", case.title);
        arena.load(&case, rows)?;
        let row = |cells: String| format!("| {} | {cells} |\n", case.title);
        if !only_framing {
            times += &row(race(&arena, &case, rounds)?);
            under_load += &row(race_under_load(&arena, &case, rounds)?);
        }
        if let Some(indexes) = case.indexes {
            for (table, engine) in framing::TABLES {
                framing::load(&arena.loading_client(), indexes, engine)?;
                let cells = race_framings(&arena, &case, rounds)?;
                framing += &row(format!("{table} | {cells}"));
            }
            arena.client().execute("DROP TABLE framed SYNC")?;
        }
    }
    if !only_framing {
        println!("{times}\n{under_load}");
    }
    print!("{framing}");
    Ok(())
}

fn race(arena: &Arena, case: &Case, rounds: u32) -> Result<String> {
    let by = |function: &str| case.query(function, "input");
    let (decoder, format, python) = (by(case.decoder), arena.by_format(case), by(&case.python()));
    let attempt = by(&format!("try_{}", case.decoder));
    let (floor, generated) = (by(&case.floor()), by(case.generated));
    let in_turns = [&decoder, &attempt, &floor, &generated, &format];
    arena.check_agreement(&[&in_turns[..], &[&python]].concat())?;

    let [ours, attempt, floor, generated, own] = times(arena, in_turns, 1, rounds)?;
    let ptars = (arena.ptars(case, rounds)?).map(|it| format!("{:.0}", median(it)));
    let [python] = times(arena, [&python], 1, 1)?;
    Ok(format!(
        "{ours:.0} | {attempt:.0} | {floor:.0} | {generated:.0} | {own:.0} | {} | {python:.0} | {:.2}",
        ptars.unwrap_or_default(),
        ours / floor
    ))
}

fn race_under_load(arena: &Arena, case: &Case, rounds: u32) -> Result<String> {
    let peak = arena.worker_peak_mib(case)?;
    let repeated = format!("({})", ["SELECT x FROM input"; REPEATS].join(" UNION ALL "));
    times(arena, [&case.query(case.decoder, &repeated)], 1, 1)?;
    let peak_repeated = arena.worker_peak_mib(case)?;

    let (decoder, format) = (case.query(case.decoder, "input"), arena.by_format(case));
    let cores = thread::available_parallelism()?.get();
    let [ours, own] = times(arena, [&decoder, &format], cores, rounds)?;
    Ok(format!(
        "{ours:.0} | {own:.0} | {peak:.1} | {peak_repeated:.1}"
    ))
}

fn race_framings(arena: &Arena, case: &Case, rounds: u32) -> Result<String> {
    let queries = framing::queries(case);
    let queries = queries.each_ref();
    arena.check_agreement(&queries[..3])?;
    let [
        bare,
        in_front,
        in_header,
        floor,
        floor_in_front,
        floor_in_header,
    ] = times(arena, queries, 1, rounds * FRAMING_ROUNDS)?;
    Ok(format!(
        "{bare:.0} | {in_front:.0} | {:.2} | {in_header:.0} | {:.2} | \
         {floor:.0}, {floor_in_front:.0}, {floor_in_header:.0}",
        in_front / bare,
        in_header / bare
    ))
}

/// Each query's median in milliseconds, with this many copies of it at once. They take turns.
fn times<const N: usize>(
    arena: &Arena,
    queries: [&String; N],
    copies: usize,
    rounds: u32,
) -> Result<[f64; N]> {
    let (client, mut all) = (arena.client(), [const { Vec::new() }; N]);
    for _ in 0..rounds {
        for (query, times) in std::iter::zip(queries, &mut all) {
            let run = || client.execute(&format!("{query} FORMAT Null"));
            let together = || {
                thread::scope(|scope| {
                    let others = Vec::from_iter((1..copies).map(|_| scope.spawn(run)));
                    run()?;
                    (others.into_iter())
                        .try_for_each(|it| it.join().expect("a query does not panic"))
                })
            };
            times.push(seconds(together)? * 1e3);
        }
    }
    Ok(all.map(median))
}
