//! The user's own arguments for dbt.

use anyhow::{Result, bail};

pub const BUILD: &str = "build";

/// What keeps dbt on the test server and out of the user's files, and what to use instead.
const RESERVED: [(&str, &str); 6] = [
    ("--profiles-dir", "dbt runs only against the test server"),
    ("--profile", "use the setting `dbt-profile`"),
    ("--target", "use the setting `dbt-target`"),
    ("-t", "use the setting `dbt-target`"),
    ("--project-dir", "use the setting `dbt-dir`"),
    ("--log-path", "use --logs DIR"),
];

pub fn check(words: &[String]) -> Result<()> {
    for word in words {
        // A value may follow a long option after `=`, and a short one directly.
        let option = match word.starts_with("--") {
            true => word.split('=').next().unwrap_or_default(),
            false => word.get(..2).unwrap_or_default(),
        };
        if let Some((_, advice)) = RESERVED.iter().find(|(reserved, _)| *reserved == option) {
            bail!("the kit sets dbt's {option} itself: {advice}");
        }
    }
    Ok(())
}

/// Words that start with an option go to `dbt build`. Every build also gets `for_builds`.
pub fn command(words: &[String], for_builds: &[String]) -> Vec<String> {
    match words {
        [first, rest @ ..] if first == BUILD => command(rest, for_builds),
        [first, ..] if !first.starts_with('-') => words.to_vec(),
        options => [&[BUILD.to_owned()], for_builds, options].concat(),
    }
}
