use std::path::PathBuf;

use anyhow::Result;

use super::Outcome;
use super::framing::FramingFlag;
use super::maps_flag::MapsFlag;
use crate::work::project::Project;
use crate::work::scaffold::{self, WantedDecoders, WantedTopic};

#[derive(clap::Args)]
pub struct Add {
    /// The message to decode, such as pay.v1.Refund; repeat it for several
    #[arg(long, value_name = "NAME", required_unless_present = "topic")]
    message: Vec<String>,
    /// Copy its schema from this .proto file, directory of them, or descriptor set
    #[arg(long, value_name = "PATH")]
    proto: Option<PathBuf>,
    /// What comes before each message's bytes [default: as in the message's decoder, else none]
    #[arg(long, value_enum)]
    framing: Option<FramingFlag>,
    #[command(flatten)]
    maps: MapsFlag,
    /// The decoder's name in SQL [default: the message's, in snake case]
    #[arg(long)]
    name: Option<String>,
    /// Pull this topic's schemas, and write a model for each new message
    #[arg(long, conflicts_with_all = ["proto", "framing", "name"])]
    topic: Option<String>,
    /// The brokers of a topic that the project lacks
    #[arg(long, value_name = "HOST:PORT", requires = "topic")]
    brokers: Option<String>,
    /// The topic's subject; repeat it for several [default: TOPIC-value]
    #[arg(long, requires = "topic")]
    subject: Vec<String>,
}

impl Add {
    pub fn run(self, project: &Project) -> Result<Outcome> {
        let added = match self.topic {
            Some(topic) => {
                let wanted = WantedTopic {
                    topic,
                    brokers: self.brokers,
                    subjects: self.subject,
                    messages: self.message,
                    maps: self.maps.get()?,
                };
                scaffold::add_topic(project, &wanted)?
            }
            None => {
                let wanted = WantedDecoders {
                    proto: self.proto,
                    messages: self.message,
                    framing: self.framing.map(Into::into),
                    maps: self.maps.get()?,
                    name: self.name,
                };
                scaffold::add(project, &wanted)?
            }
        };
        match (&added.names[..], &added.files[..]) {
            ([], []) => println!("the topic has no new message"),
            ([], _) => println!("the topic has no new message; changed:\n"),
            (names, _) => println!("added {}, in:\n", names.join(", ")),
        }
        for path in &added.files {
            println!("    {}", project.relative(path).display());
        }
        if let Some(path) = &added.tables {
            let path = project.relative(path).display();
            println!("\nTo consume the topic, run the statements of {path} on your server, once.");
        }
        Ok(Outcome::Success)
    }
}
