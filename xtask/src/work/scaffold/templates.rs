//! The files of a new project, in parts that are each written whole or not at all.

/// A file's path in the project, and its text.
pub type Template = (&'static str, &'static str);

/// A file's path in the project, and its content.
pub type ProjectFile = (String, Vec<u8>);

/// Puts each value in the place of its `@KEY@`, in one pass, since a value may be the user's text.
pub fn fill(templates: &[Template], values: &[(&str, &str)]) -> Vec<ProjectFile> {
    let fill = |mut rest: &str| {
        let mut text = String::new();
        while let Some((before, after)) = rest.split_once('@') {
            let found = values.iter().find_map(|(key, value)| {
                Some((*value, after.strip_prefix(key)?.strip_prefix('@')?))
            });
            let value;
            (value, rest) = found.unwrap_or(("@", after));
            text.extend([before, value]);
        }
        text + rest
    };
    templates
        .iter()
        .map(|(path, text)| (fill(path), fill(text).into_bytes()))
        .collect()
}

/// What a project can do without, and so an existing repository may have its own of.
pub struct OptionalPart {
    pub files: &'static [Template],
    /// A directory that the part needs to itself. The example's files in it are left out with it.
    pub directory: Option<&'static str>,
    /// What to do when it is left out.
    pub advice: &'static str,
}

/// Cargo leaves hidden files, and folders with a Cargo.toml, out of a crate: those have other names.
macro_rules! templates {
    ($($template:literal $(=> $path:literal)?),* $(,)?) => {
        &[$((
            [$($path,)? $template][0],
            include_str!(concat!("../../../templates/", $template)),
        )),*]
    };
}

/// A link to the workspace's lock file. `cargo package` stores the content.
pub const TESTED_LOCK: &str = include_str!("../../../templates/tested.lock");

pub const ESSENTIAL: &[Template] = templates![
    "Cargo.toml.in" => "Cargo.toml",
    "build.rs",
    "xtask/Cargo.toml.in" => "xtask/Cargo.toml",
    "xtask/src/main.rs",
];

/// The example of a project that is not made around the user's own message.
pub const SHOP: &[Template] = templates![
    "dbt/models/order_totals.sql",
    "dbt/models/schema.yml",
    "dbt/scenarios/orders/01-placed/expected/order_totals.jsonl",
    "dbt/scenarios/orders/01-placed/shop.orders.jsonl",
    "dbt/sources/shop.sql",
    "proto/shop/v1/order.proto",
    "src/main.rs",
    "tests/sql/order_total.slt",
];

/// Their paths have placeholders too.
pub const AROUND_A_MESSAGE: &[Template] = templates![
    "message/errors.sql" => "dbt/models/@FUNCTION@_errors.sql",
    "message/expand_fields.sql" => "dbt/macros/expand_fields.sql",
    "message/fields.sql" => "dbt/models/@FUNCTION@_fields.sql",
    "message/main.rs.in" => "src/main.rs",
    "message/rows.jsonl" => "dbt/scenarios/sample/01-received/app.raw_@FUNCTION@.jsonl",
    "message/schema.yml" => "dbt/models/schema.yml",
    "message/source.sql" => "dbt/sources/app.sql",
    "message/test.slt" => "tests/sql/@FUNCTION@.slt",
];

/// In place of the essential one, for a message that is nested beside a map.
pub const STATED_INDEXES: &[Template] = templates!["message/build.rs.in" => "build.rs"];

pub const DECODER_SETTINGS: &[Template] =
    templates!["decoder/settings.toml" => "clickhouse-udf.toml"];

pub const DECODER_TEST: &[Template] = templates!["decoder/test.slt" => "@TESTS@/@FUNCTION@.slt"];

/// No two decoders share a file, so that one can be added without an edit.
pub const DECODER_MODELS: &[Template] = templates![
    "decoder/errors.sql" => "@MODELS@/@FUNCTION@_errors.sql",
    "decoder/fields.sql" => "@MODELS@/@FUNCTION@_fields.sql",
    "decoder/schema.yml" => "@MODELS@/@FUNCTION@.yml",
    "message/rows.jsonl" => "@STEP@/app.raw_@FUNCTION@.jsonl",
    "message/source.sql" => "@SOURCES@/raw_@FUNCTION@.sql",
];

pub const EXPAND_FIELDS: &[Template] =
    templates!["message/expand_fields.sql" => "@MACROS@/expand_fields.sql"];

pub const TOPIC: &[Template] = templates![
    "topic/damaged.jsonl" => "@STEP@/kafka.@BASE@_queue.jsonl",
    "topic/decoded.sql" => "@MODELS@/@BASE@_decoded.sql",
    "topic/errors.jsonl" => "@STEP@/expected/@BASE@_errors.jsonl",
    "topic/errors.sql" => "@MODELS@/@BASE@_errors.sql",
    "topic/gaps.sql" => "@MODELS@/@BASE@_gaps.sql",
    "topic/schema.yml" => "@MODELS@/@BASE@.yml",
    "topic/source.sql" => "@SOURCES@/@BASE@.sql",
    "topic/test.slt" => "@TESTS@/@FUNCTION@.slt",
];

pub const TOPIC_MESSAGE: &[Template] = templates![
    "topic/message.sql" => "@MODELS@/@MODEL@.sql",
    "topic/message.yml" => "@MODELS@/@MODEL@.yml",
];

/// Links to this repository's dbt package.
const DBT_PACKAGE: &[Template] = templates![
    "package/dbt_project.yml",
    "package/macros/dashboard_filter.sql",
    "package/macros/expand_fields.sql",
    "package/macros/quoting.sql",
    "package/macros/reading/current_rows.sql",
    "package/macros/reading/final.sql",
    "package/macros/reading/newest_rows.sql",
    "package/macros/reading/source_table.sql",
    "package/macros/results.sql",
    "package/macros/server.sql",
    "package/macros/storing/catch_up.sql",
    "package/macros/storing/closing.sql",
    "package/macros/storing/computing.sql",
    "package/macros/storing/feed.sql",
    "package/macros/storing/incremental.sql",
    "package/macros/storing/lineage.sql",
    "package/macros/storing/materializations.sql",
    "package/macros/storing/policies.sql",
    "package/macros/storing/progress.sql",
    "package/macros/storing/refusals.sql",
    "package/macros/storing/retiring.sql",
    "package/macros/storing/schedule.sql",
    "package/macros/storing/storage.sql",
    "package/macros/storing/waiting.sql",
    "package/macros/topics.sql",
    "package/tests/generic/same_rows_as.sql",
];

/// A copy for the dbt project in `directory`, so that it needs no repository.
pub fn dbt_package(directory: &str) -> Vec<ProjectFile> {
    let copies = DBT_PACKAGE.iter().map(|(path, text)| {
        let path = path.replacen("package", "packages/clickhouse_udf", 1);
        (format!("{directory}/{path}"), text.as_bytes().to_vec())
    });
    let list = templates!["topic/packages.yml" => "@DBT@/packages.yml"];
    copies.chain(fill(list, &[("DBT", directory)])).collect()
}

const GITIGNORE: OptionalPart = OptionalPart {
    files: templates!["gitignore" => ".gitignore"],
    directory: None,
    advice: concat!(
        "add these lines to it:\n",
        include_str!("../../../templates/gitignore")
    ),
};

const DBT_PROJECT: OptionalPart = OptionalPart {
    files: templates!["dbt/dbt_project.yml"],
    directory: Some("dbt"),
    advice: "the dbt example is left out, so `test-dbt` needs a scenario of your own",
};

/// Of a project without Rust.
pub const DECODER_OPTIONAL: &[OptionalPart] = &[
    OptionalPart {
        files: templates!["decoder/README.md" => "README.md"],
        directory: None,
        advice: "`chudf --help` lists the commands",
    },
    GITIGNORE,
    DBT_PROJECT,
];

/// Of one that starts from a topic.
pub const TOPIC_OPTIONAL: &[OptionalPart] = &[
    OptionalPart {
        files: templates!["topic/README.md" => "README.md"],
        directory: None,
        advice: "`chudf --help` lists the commands",
    },
    GITIGNORE,
    OptionalPart {
        advice: "the topic's models are added to it",
        ..DBT_PROJECT
    },
];

pub const DECODER_FLAKE: OptionalPart = OptionalPart {
    files: templates![
        "decoder/flake.nix" => "flake.nix",
        "flake.lock",
        "nix/decoders.nix",
        "nix/functions.nix",
        "nix/image.nix",
        "nix/module.nix"
    ],
    directory: None,
    advice: "the Nix build is left out",
};

pub const DECODER_WORKFLOW: OptionalPart = OptionalPart {
    files: templates!["decoder/functions.yml" => ".github/workflows/functions.yml"],
    directory: None,
    advice: "the workflow is left out",
};

pub const OPTIONAL: [OptionalPart; 6] = [
    OptionalPart {
        files: templates!["README.md"],
        directory: None,
        advice: "`cargo udf --help` lists the commands",
    },
    GITIGNORE,
    OptionalPart {
        files: templates!["cargo/config.toml" => ".cargo/config.toml"],
        directory: None,
        advice: concat!(
            "for `cargo xtask`, add this to cargo's configuration:\n",
            include_str!("../../../templates/cargo/config.toml")
        ),
    },
    DBT_PROJECT,
    OptionalPart {
        files: templates![
            "flake.lock",
            "flake.nix",
            "nix/decoders.nix",
            "nix/functions.nix",
            "nix/image.nix",
            "nix/module.nix"
        ],
        directory: None,
        advice: "the Nix build is left out",
    },
    OptionalPart {
        files: templates!["github/workflows/functions.yml" => ".github/workflows/functions.yml"],
        directory: None,
        advice: "the workflow is left out",
    },
];
