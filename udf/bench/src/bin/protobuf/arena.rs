//! A server with every contender, and the messages of one case at a time.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use bench::events::Case;
use bench::{output, repository};
use clickhouse_udf_kit::testing::{self, DEFAULT_VERSION, TestServer};
use serde_json::{Value, json};

use crate::framing;

const PINS: &str = include_str!("../../../../tests/messages/tests/it/requirements.txt");
const PTARS_PINS: &str = include_str!("../../../contenders/python/ptars-requirements.txt");
/// The floor answers this many rows at a time.
pub const ANSWER_ROWS: u64 = 1000;
/// About the server's default, and a multiple of those.
const BLOCK_ROWS: u64 = 65 * ANSWER_ROWS;

pub struct Arena {
    server: TestServer,
    python: PathBuf,
}

impl Arena {
    pub fn start() -> Result<Self> {
        let project = tempfile::tempdir()?;
        framing::write_project(project.path())?;
        let binaries = [
            testing::build_release(repository(), "decoders")?,
            testing::write_decoder(project.path(), project.path())?,
        ];
        let server = TestServer::without_worker_files(DEFAULT_VERSION, &binaries)?;
        let python = testing::python_with("protobuf", PINS)?;
        let (contenders, scripts) = (
            repository().join("udf/bench/contenders"),
            server.scripts_dir(),
        );
        fs::copy(
            testing::build_release(repository(), "floor")?,
            scripts.join("floor"),
        )?;
        for file in [
            "python/decode.py",
            "python/to_arrow.py",
            "proto/events.proto",
        ]
        .map(Path::new)
        {
            fs::copy(
                contenders.join(file),
                scripts.join(file.file_name().unwrap_or_default()),
            )?;
        }
        output(
            Command::new(&python)
                .args([
                    "-m",
                    "grpc_tools.protoc",
                    "-I.",
                    "--python_out=.",
                    "events.proto",
                ])
                .current_dir(scripts),
        )?;
        Ok(Self { server, python })
    }

    pub fn client(&self) -> testing::Client {
        self.server.client().with("max_threads", 1)
    }

    /// Its tables get blocks of `BLOCK_ROWS`.
    pub fn loading_client(&self) -> testing::Client {
        (self.client().with("max_block_size", BLOCK_ROWS))
            .with("min_insert_block_size_rows", 0)
            .with("min_insert_block_size_bytes", 0)
    }

    fn schema(&self, case: &Case) -> String {
        let file = self.server.scripts_dir().join("events.proto");
        format!(
            "SETTINGS format_schema = '{}:{}'",
            file.display(),
            case.message
        )
    }

    /// Puts the same messages in the table `input` and in a file.
    pub fn load(&self, case: &Case, rows: u64) -> Result<()> {
        let (values, schema) = (case.values(rows), self.schema(case));
        let client = (self.loading_client()).with("engine_file_truncate_on_insert", 1);
        client.execute(&format!(
            "INSERT INTO FUNCTION file('input.pb', Protobuf) SELECT * FROM {values} {schema}"
        ))?;
        let encoded = case.encoded(rows);
        client.execute(&format!(
            "CREATE OR REPLACE TABLE input ENGINE = Memory AS {encoded} {schema}"
        ))?;
        self.declare_python(case)?;
        self.declare_floor(case)
    }

    fn declare_python(&self, case: &Case) -> Result<()> {
        let script = self.server.scripts_dir().join("decode.py");
        let program = [&self.python, &script].map(|path| Path::to_string_lossy(path));
        let words = program.iter().map(AsRef::as_ref).chain([case.message]);
        let command = shell_words::join(words.chain(case.wanted().map(|(name, ..)| name.as_str())));
        self.declare(
            &case.python(),
            1,
            json!({
                "command": format!("exec {command}"),
                "execute_direct": 0,
                "format": "RowBinary",
                "send_chunk_header": 1,
                "command_read_timeout": 600_000,
                "command_write_timeout": 600_000,
                "return_type": format!("Tuple({})", case.structure()),
            }),
        )
    }

    /// Its answer is the decoder's, for the first rows.
    fn declare_floor(&self, case: &Case) -> Result<()> {
        let (client, decoder) = (self.client(), case.decoder);
        let answer = self.server.scripts_dir().join(format!("{decoder}.answer"));
        let first = format!(
            "SELECT {decoder}(x) FROM (SELECT x FROM input LIMIT {ANSWER_ROWS}) FORMAT Buffers"
        );
        fs::write(&answer, client.bytes(&first)?)?;
        let types: Vec<(String,)> = client.rows(&format!(
            "SELECT toTypeName({decoder}(x)) FROM input LIMIT 1"
        ))?;
        let floor = json!({
            "command": format!("floor {}", answer.display()),
            "format": "Buffers",
            "command_pipe_capacity": 128 << 10,
            "return_type": types[0].0,
        });
        self.declare(&case.floor(), 1, floor.clone())?;
        self.declare(&case.floor_with_header(), 2, floor)
    }

    /// A pool that takes so many `String`s.
    fn declare(&self, name: &str, arguments: usize, mut function: Value) -> Result<()> {
        function["name"] = name.into();
        function["type"] = "executable_pool".into();
        function["argument"] = vec![json!({ "type": "String" }); arguments].into();
        let xml =
            quick_xml::se::to_string_with_root("functions", &json!({ "function": function }))?;
        fs::write(
            self.server
                .functions_dir()
                .join(format!("{name}_function.xml")),
            xml,
        )?;
        self.client().execute("SYSTEM RELOAD FUNCTIONS")
    }

    pub fn by_format(&self, case: &Case) -> String {
        let (structure, schema) = (case.structure(), self.schema(case));
        format!("SELECT * FROM file('input.pb', Protobuf, '{structure}') {schema}")
    }

    /// Its milliseconds in each round. `None` where only some fields are wanted, which it can't do.
    pub fn ptars(&self, case: &Case, rounds: u32) -> Result<Option<Vec<f64>>> {
        if case.wanted.len() < case.fields.len() {
            return Ok(None);
        }
        let (client, scripts) = (
            self.client()
                .with("output_format_arrow_string_as_string", 0),
            self.server.scripts_dir(),
        );
        fs::write(
            scripts.join("input.arrow"),
            client.bytes("SELECT x FROM input FORMAT Arrow")?,
        )?;
        let mut command = Command::new(testing::python_with("ptars", PTARS_PINS)?);
        command.args([
            "to_arrow.py",
            case.message,
            "input.arrow",
            &rounds.to_string(),
        ]);
        let printed = output(command.current_dir(scripts))?;
        Ok(Some(
            printed.lines().map(str::parse).collect::<Result<_, _>>()?,
        ))
    }

    pub fn worker_peak_mib(&self, case: &Case) -> Result<f64> {
        Ok(
            bench::worker_peak_bytes(self.server.process_id(), case.decoder)? as f64
                / f64::from(1 << 20),
        )
    }

    /// On the first rows. Only the kit's functions have `has_address`, which is always true here.
    pub fn check_agreement(&self, queries: &[&String]) -> Result<()> {
        let rows = |query: &str| {
            let text = self.client().with("limit", ANSWER_ROWS).text(query)?;
            anyhow::Ok(text.replace("),true)", "))"))
        };
        let first = rows(queries[0])?;
        for query in &queries[1..] {
            ensure!(
                !first.is_empty() && rows(query)? == first,
                "this disagrees with the decoder: {query}"
            );
        }
        Ok(())
    }
}
