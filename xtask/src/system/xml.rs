//! XML documents, always written by a serializer.

use anyhow::Result;
use serde::Serialize;

pub fn document(root: &impl Serialize) -> Result<String> {
    let mut xml = String::new();
    let mut serializer = quick_xml::se::Serializer::new(&mut xml);
    serializer.indent(' ', 4);
    root.serialize(serializer)?;
    xml.push('\n');
    Ok(xml)
}
