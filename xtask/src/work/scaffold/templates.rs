//! The files of a new project, in parts that are each written whole or not at all.

/// A file's path in the project, and its text.
pub type Template = (&'static str, &'static str);

/// What a project can do without, and so an existing repository may have its own of.
pub struct OptionalPart {
    pub files: &'static [Template],
    /// A directory that the part needs to itself.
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
    "proto/shop/v1/order.proto",
    "src/main.rs",
    "tests/sql/order_total.slt",
    "xtask/Cargo.toml.in" => "xtask/Cargo.toml",
    "xtask/src/main.rs",
];

pub const OPTIONAL: [OptionalPart; 6] = [
    OptionalPart {
        files: templates!["README.md"],
        directory: None,
        advice: "`cargo udf --help` lists the commands",
    },
    OptionalPart {
        files: templates!["gitignore" => ".gitignore"],
        directory: None,
        advice: concat!(
            "add these lines to it:\n",
            include_str!("../../../templates/gitignore")
        ),
    },
    OptionalPart {
        files: templates!["cargo/config.toml" => ".cargo/config.toml"],
        directory: None,
        advice: concat!(
            "for `cargo xtask`, add this to cargo's configuration:\n",
            include_str!("../../../templates/cargo/config.toml")
        ),
    },
    OptionalPart {
        files: templates![
            "dbt/dbt_project.yml",
            "dbt/models/order_totals.sql",
            "dbt/models/schema.yml",
            "dbt/scenarios/orders/01-placed/expected/order_totals.jsonl",
            "dbt/scenarios/orders/01-placed/shop.orders.jsonl",
            "dbt/sources/shop.sql",
        ],
        directory: Some("dbt"),
        advice: "the dbt example is left out, so `test-dbt` needs a scenario of your own",
    },
    OptionalPart {
        files: templates![
            "flake.lock",
            "flake.nix",
            "nix/functions.nix",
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
