//! Annotations, which GitHub Actions shows on the file and line of a failure.

use std::path::Path;

/// Prints an error annotation when running in GitHub Actions, and otherwise nothing.
pub fn annotate(file: &Path, line: Option<usize>, title: &str, message: &str) {
    if std::env::var_os("GITHUB_ACTIONS").is_none() {
        return;
    }
    // GitHub wants paths from the root of the checkout, which may be above the project's.
    let checkout = std::env::var_os("GITHUB_WORKSPACE")
        .map_or_else(std::env::current_dir, |path| {
            Path::new(&path).canonicalize()
        })
        .unwrap_or_default();
    let file = file.strip_prefix(checkout).unwrap_or(file);
    println!("{}", command(file, line, title, message));
}

fn command(file: &Path, line: Option<usize>, title: &str, message: &str) -> String {
    format!(
        "::error file={},line={},title={}::{}",
        property(&file.to_string_lossy()),
        line.unwrap_or(1),
        property(title),
        data(message)
    )
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_end_a_property_or_the_command() {
        assert_eq!(
            command(Path::new("a,b::c"), Some(3), "50%: x", "one\r\n::two, 5%"),
            "::error file=a%2Cb%3A%3Ac,line=3,title=50%25%3A x::one%0D%0A::two, 5%25"
        );
    }
}
