//! `[workspace.metadata.clickhouse-udf.targets.NAME]`: the nodes that a deploy goes to.

use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct NodeSet {
    pub nodes: Vec<NodeSettings>,
    /// These four serve the nodes that have none of their own.
    pub scripts_dir: Option<String>,
    pub config_dir: Option<String>,
    pub user_env: Option<String>,
    pub password_env: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct NodeSettings {
    pub url: String,
    pub name: Option<String>,
    /// The arguments of `ssh`, as typed in a shell.
    pub ssh: Option<String>,
    /// A command that runs the words after it on the node, as typed in a shell.
    pub exec: Option<String>,
    pub scripts_dir: Option<String>,
    pub config_dir: Option<String>,
    /// The variables that hold the credentials.
    pub user_env: Option<String>,
    pub password_env: Option<String>,
}
