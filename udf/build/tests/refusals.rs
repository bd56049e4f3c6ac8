//! What can't be compiled, and where the error points. `udf/tests/messages` builds and runs what can.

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
            &b"// New.\nedition = \"2099\";"[..],
            "a.proto:2: edition \"2099\" is not supported",
        ),
        (
            b"edition = '2023';\nmessage A {\n  int32 a = 1\n}",
            "a.proto:4: expected ';' or '['",
        ),
        (
            b"edition = '2023';\nmessage A {\n  int32 a = 1;\n  bool b = 1;\n}",
            "a.proto:4: field number '1' is already used",
        ),
        (b"\xff\xfes\0y\0", "a.proto: this looks like UTF-16"),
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
fn stated_indexes_need_a_message_and_a_number() {
    let text = b"syntax = 'proto3'; message A {}";
    let unknown = refusal(text, |protos| protos.confluent_indexes("B", &[1]));
    assert_eq!(
        unknown,
        "the indexes of B: the .proto files have no such message"
    );
    assert!(refusal(text, |protos| protos.confluent_indexes("A", &[])).contains("at least one"));
}

fn code(files: &[(&str, &[u8])]) -> String {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    Protos::new(directory.path()).to_rust().unwrap()
}

#[test]
fn other_spellings_of_a_schema_are_not_refused() {
    let spellings: [(&[u8], &[u8]); 4] = [
        (
            b"// caf\xe9\nmessage A { optional bytes b = 1 [default = '\xe9']; optional bool c = 2 [(note) = '\xe9']; }",
            b"// caf\xc3\xa9\nmessage A { optional bytes b = 1 [default = '\\xe9']; optional bool c = 2; }",
        ),
        (b"// A.\rmessage A {}\r", b"// A.\nmessage A {}\n"),
        (
            b"edition = '2026'; import option 'b.proto';\n// A.\nexport message A { local enum E { Z = 0; } E e = 1; }",
            b"edition = '2023';\n// A.\nmessage A { enum E { Z = 0; } E e = 1; }",
        ),
        (
            b"edition = '2023'; message local { local message = 1; }",
            b"message local { optional local message = 1; }",
        ),
    ];
    for (spelled, plain) in spellings {
        assert_eq!(code(&[("a.proto", spelled)]), code(&[("a.proto", plain)]));
    }
}

#[test]
fn a_file_of_the_user_under_googles_name_is_compiled_as_any_other() {
    let text =
        b"syntax = 'proto3'; package google.protobuf; message MoneyValue { int64 cents = 1; }";
    assert!(code(&[("google/protobuf/money.proto", text)]).contains("pub struct MoneyValue"));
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

#[test]
fn a_message_whose_indexes_can_be_its_neighbours_gets_the_reason_to_refuse_it() {
    let directory = tempfile::tempdir().unwrap();
    let text = "syntax = 'proto3'; message A { message B {} message C {} map<bool, bool> m = 1; }";
    fs::write(directory.path().join("a.proto"), text).unwrap();
    let protos = || Protos::new(directory.path());
    let reasons = |protos: Protos| {
        let code = protos.to_rust().unwrap();
        let reasons = code
            .split("ambiguity: Some(\"in Confluent's header, ")
            .skip(1);
        Vec::from_iter(reasons.map(|it| it.split(',').next().unwrap().to_owned()))
    };
    assert_eq!(
        reasons(protos()),
        ["A.C can have the message indexes of A.B"]
    );
    assert!(reasons(protos().confluent_indexes("A.C", &[0, 1])).is_empty());
    assert!(reasons(protos().confluent_indexes("A.B", &[0, 0])).is_empty());
}
