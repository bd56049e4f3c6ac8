//! What can't be compiled, and where the error points. `udf/messages` builds and runs what can.

use std::fs;

use clickhouse_udf_build::Protos;

fn refusal(text: &[u8], configure: fn(Protos) -> Protos) -> String {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("a.proto"), text).unwrap();
    let error = configure(Protos::new(directory.path()))
        .to_rust()
        .err()
        .unwrap();
    error
        .to_string()
        .replace(&format!("{}/", directory.path().display()), "")
}

#[test]
fn a_schema_is_refused_with_its_file_line_and_reason() {
    for (text, expected) in [
        (
            &b"// New.\nedition = \"2024\";"[..],
            "a.proto:2: edition \"2024\" is not supported",
        ),
        (
            b"edition = '2023';\nmessage A {\n  int32 a = 1\n}",
            "a.proto:4: expected ';' or '['",
        ),
        (
            b"edition = '2023';\nmessage A {\n  int32 a = 1;\n  bool b = 1;\n}",
            "a.proto:4: field number '1' is already used",
        ),
        (
            b"syntax = 'proto3';\n// caf\xe9",
            "a.proto:2: this is not UTF-8",
        ),
        (
            b"syntax = 'proto3';\nimport 'a.proto';",
            "a.proto: it imports itself",
        ),
        (
            b"\xef\xbb\xbfsyntax = 'proto3';\r\nimport 'b.proto';\r\nmessage A { B b = 1; }",
            "a.proto:3: name 'B' is not defined; no file was found for the import \"b.proto\"",
        ),
    ] {
        let error = refusal(text, |protos| protos);
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn a_subset_names_what_it_could_have() {
    let text = b"syntax = 'proto3'; package p; message A { int32 id = 1; oneof how { bool x = 2; bool y = 3; } }";
    assert_eq!(
        refusal(text, |protos| protos.subset("B", "p.A", &["x"])),
        "the subset B: p.A has no field or oneof x, only id, how"
    );
    assert_eq!(
        refusal(text, |protos| protos.subset("B", "A", &["id"])),
        "the subset B: there is no message A"
    );
    assert!(
        refusal(text, |protos| protos.subset("A", "p.A", &["id"])).contains("that no message has")
    );
}

#[test]
fn messages_that_multiply_or_all_hold_each_other_give_little_code() {
    let mut text = "syntax = 'proto3'; message Doubling60 { int32 a = 1; }".to_owned();
    for level in 0..60 {
        let next = level + 1;
        text +=
            &format!("message Doubling{level} {{ Doubling{next} a = 1; Doubling{next} b = 2; }}");
    }
    for (name, count) in [("Knot", 8), ("Tangle", 30)] {
        let fields = String::from_iter((1..=count).map(|it| format!("{name}{it} f{it} = {it};")));
        text.extend((1..=count).map(|it| format!("message {name}{it} {{ {fields} }}")));
    }
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("a.proto"), text).unwrap();
    let code = Protos::new(directory.path()).to_rust().unwrap();
    assert!(code.len() < 8 << 20, "{} bytes", code.len());
}
