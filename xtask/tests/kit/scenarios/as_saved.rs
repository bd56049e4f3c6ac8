//! Files as people and spreadsheets save them give the clean file's rows, or say what is unclear.

use clickhouse_udf_kit::testing::{self, DEFAULT_VERSION};

use super::shop::Shop;
use crate::support::for_long_runs;

const COLUMNS: &str = "id UInt8, full_name String, price Decimal(9, 3), paid Bool, day Date";
const CLEAN: &str = r#"id,full_name,price,paid,day
1,"Zoë, ""Z""",1234.5,true,2026-03-24
2,Bob,-1.234,false,2026-11-25
"#;
/// In SQL, so that no reader of files has a part in what is right.
const ROWS: &str =
    r#"(1, 'Zoë, "Z"', 1234.5, true, '2026-03-24'), (2, 'Bob', -1.234, false, '2026-11-25')"#;
const QUOTED: &str = r#""id","full_name","price","paid","day"
"1","Zoë, ""Z""","1234.5","true","2026-03-24"
"2","Bob","-1.234","false","2026-11-25"
"#;
const TSV: &str = "id\tfull_name\tprice\tpaid\tday
1\tZoë, \"Z\"\t1234.5\ttrue\t2026-03-24
2\tBob\t-1.234\tfalse\t2026-11-25
";
const JSONL: &str = r#"{"id":1.0,"full_name":"Zoë, \"Z\"","price":"1234.50","paid":"TRUE","day":"24 Mar 2026"}
{"id":"2","full_name":"Bob","price":-1234e-3,"paid":0,"day":"2026/11/25"}
"#;

/// Each has the rows of `CLEAN`. The name is a scenario's, and ends with the file's extension.
#[rustfmt::skip]
fn variants() -> Vec<(&'static str, String)> {
    let with = |separator: &str| CLEAN.replace(',', separator).replace(&format!("ë{separator}"), "ë,");
    let header = |names: &str| CLEAN.replace("id,full_name,price,paid,day", names);
    let numbers = |first: &str, second: &str| with(";").replace("1234.5", first).replace("-1.234", second);
    let days = |first: &str, second: &str| CLEAN.replace("2026-03-24", first).replace("2026-11-25", second);
    vec![
        ("quoted.csv", QUOTED.into()),
        ("quoted.tsv", QUOTED.replace("\",\"", "\"\t\"")),
        ("semicolons.csv", with(";")),
        ("bare-comma.csv", TSV.replace('\t', ";")),
        ("tabs.csv", with("\t")),
        ("commas.tsv", CLEAN.into()),
        ("aligned.csv", with("  , ")),
        ("header.csv", header("ID,Full Name ,Price,PAID,Day")),
        ("trailing.csv", CLEAN.replace('\n', ",\n")),
        ("trailing-in-rows.tsv", TSV.replace('\n', "\t\n").replace("day\t", "day")),
        ("empty-rows.csv", format!(",,,,\n{},,,,\n\"\",\"\",,,\n", CLEAN.replace("\n2", "\n,,,,\n2"))),
        ("title.csv", format!("sep=;\nOrders, 5\" pipes;;;;\n;;;;\n{}", with(";"))),
        ("notes.tsv", format!("# Exported: 2026-12-01\nWho\t\tHow much\n{TSV}")),
        ("fence.csv", format!("```csv\n{CLEAN}```\n")),
        ("markdown.csv", "| id | full_name | price | paid | day |\n|---|:--|--:|:-:| --- |\n| 1 | Zoë, \"Z\" | 1234.5 | true | 2026-03-24 |\n| 2 | Bob | -1.234 | false | 2026-11-25 |\n".into()),
        ("midnight.csv", days("2026-03-24T00:00:00+09:00", "2026-11-25 00:00 -05")),
        ("mac.csv", CLEAN.replace('\n', "\r")),
        ("mac.tsv", TSV.replace('\n', "\r")),
        ("mac.jsonl", JSONL.replace('\n', "\r")),
        ("decimal-comma.csv", numbers("1.234,5", "-1,234")),
        ("thousands-spaces.csv", numbers("1\u{a0}234,50", "−1,234")),
        ("thousands-commas.csv", numbers("1,234.5", "-1.234")),
        ("mark-comes-later.csv", "price;id;full_name;paid;day\n-1,234;2;Bob;no;20261125\n1234,5;1;Zoë, \"Z\";yes;20260324".into()),
        ("day-first.csv", days("24.03.2026", "25/11/2026 00:00")),
        ("month-first.csv", days("3/24/2026", "\"Nov 25, 2026\"")),
    ]
}

/// A file's name, its text, and the complaint after that name.
#[rustfmt::skip]
const UNCLEAR: &[(&str, &str, &str)] = &[
    ("t.csv", "id,day\n1,01/02/2024", r#":2: column day: write "01/02/2024" with its year first: it could be 2024-02-01 or 2024-01-02"#),
    ("t.csv", "id,day\n1,24-Mar-26", r#":2: column day: "24-Mar-26" is not a Date: write a day and a time that exist"#),
    ("t.csv", "id,time\n1,46085.5", r#":2: column time: "46085.5" is not a DateTime: it could be a spreadsheet's count of days"#),
    ("t.csv", "id;price\n1;7\n2;1.234", r#":3: column price: "1.234" could be 1234 or 1.234, and no other number shows the file's decimal mark: write 1234, or 1.2340"#),
    ("t.csv", "id;price\n1;0,5\n2;0.5", r#":3: column price: "0.5" needs a decimal point, but line 2 needs a decimal comma"#),
    ("t.csv", "id,price\n1,1.234\n2,\"0,5\"", r#":2: column price: "1.234" could be 1234 or 1.234, and line 3 has a decimal comma: write 1234, or 1,2340"#),
    ("t.csv", "id;price\n1;0.5\n2;1,234", r#":3: column price: "1,234" could be 1234 or 1.234, and line 2 has a decimal point"#),
    ("t.tsv", "id\tnote\n1.000\ta\n95\tb", r#":2: column id: "1.000" could be 1000 or 1.000, and no other number shows"#),
    ("t.csv", "id,time\n1,20026-03-04", r#":2: column time: "20026-03-04" is not a DateTime"#),
    ("t.csv", "id,day\n1,2026-03-03T19:00:00-05:00", r#":2: column day: "2026-03-03T19:00:00-05:00" is not a Date: its time of day would be dropped"#),
    ("t.csv", "full_name,note\na,b\nfull_name,note\nc,d", ":3: this line repeats the header"),
    ("t.csv", "full_name,note\n---------,----\na,b", ":2: this line could be a rule under the header"),
    ("t.csv", "Ann,\nfull_name,note\na,b", ":1: this could be a row, but the columns are named on line 2"),
    ("t.csv", "id,price\n1,(3.10)", r#":2: column price: "(3.10)" is not a Decimal(9, 3): write a plain number"#),
    ("t.csv", "id,note\n\"1\",\"\"", r#":2: column note: "" could be NULL or the empty string"#),
    ("t.csv", "full_name,note\na,b\n,", ":3: a line of only separators could be a row here"),
    ("t.csv", "Orders\nID;Prize;Day\n1;2;3", r#":2: default.t has no column "Prize""#),
    ("t.csv", "1,a\nid,note\n2,b", ":1: this could be a row, but the columns are named on line 2"),
    ("t.csv", ",id\n0,1", r#":2: "0" is in column 1, which has no name"#),
    ("t.csv", "id,full_name,note\n1,a,b\n2,a,b,", ":3: values in this row: 4, in the first row: 3"),
    ("t.csv", "id,ID\n1,1", r#":1: the row has "id" twice"#),
    ("t.csv", "id,note\n1,\"a\"b\"", ":2: text follows a closing quote"),
    ("t.tsv", "id\tnote\n1\t\"a \"\"b\"\"\"", r#":2: column note: the quotes of "\"a \"\"b\"\"\"" could be text, or a spreadsheet's"#),
    ("t.tsv", "id\tnote\n1\t\"a, b\"", r#":2: column note: the quotes of "\"a, b\"" could be text"#),
    ("t.tsv", "id\tnote\n\"1\"\t\"a\"", r#":2: column note: the quotes of "\"a\"" could be text"#),
    ("t.jsonl", "[\n{\"id\":1}\n]", ":1: each line must be an object"),
    ("expected/default.t.jsonl", r#"{"day":"01/02/2024"}"#, r#":1: column day: write "01/02/2024" with its year first"#),
    ("expected/default.t.csv", "Title\nID;Price\n1;0,5", ":3: default.t differs"),
];

/// A file's name, and its text in Windows-1252.
const NOT_UTF_8: [(&str, &[u8]); 3] = [
    ("bare.csv", b"id,note\n1,Zo\xeb\n"),
    ("quoted.csv", b"id,note\r\n1,\"Zo\xeb\"\r\n"),
    ("tabs.tsv", b"id\tnote\r\n1\tZo\xeb\r\n"),
];

fn check(version: &str) {
    let shop = Shop::new();
    shop.write(
        "dbt/sources/shop.sql",
        format!(
            "CREATE TABLE t ({COLUMNS}, note Nullable(String), time DateTime) ENGINE = Memory;
             CREATE TABLE clean ({COLUMNS}) ENGINE = Memory;
             INSERT INTO clean VALUES {ROWS}"
        ),
    );
    let rows = |table| {
        format!("(SELECT arraySort(groupArray((id, full_name, price, paid, day))) FROM {table})")
    };
    let same = format!("SELECT {} = {} AS same", rows("t"), rows("clean"));
    for (name, text) in variants() {
        let (_, extension) = name.split_once('.').unwrap();
        shop.step(name, &format!("t.{extension}"), &text);
        shop.query(name, &same, r#"{"same":1}"#);
        shop.step(name, &format!("expected/default.clean.{extension}"), &text);
    }
    for (number, (file, text, _)) in UNCLEAR.iter().enumerate() {
        shop.step(&number.to_string(), file, text);
        shop.step(&number.to_string(), "step.toml", "dbt = false");
    }
    let file_of = |name: &str| format!("t.{}", name.split_once('.').unwrap().1);
    for (name, bytes) in NOT_UTF_8 {
        shop.step(&format!("1252-{name}"), &file_of(name), bytes);
        shop.step(&format!("1252-{name}"), "step.toml", "dbt = false");
    }

    let mut ran = shop.test(&["--clickhouse", version]).exited(1);
    for (number, (file, _, complaint)) in UNCLEAR.iter().enumerate() {
        ran = ran.said(&format!("scenarios/{number}/01/{file}{complaint}"));
    }
    for (name, _) in NOT_UTF_8 {
        ran = ran.said(&format!(
            r#"1252-{name}/01/{}:2: column note: "Zo\xeb" is not UTF-8, and may be Windows-1252"#,
            file_of(name)
        ));
    }
    let (passed, failed) = (variants().len(), UNCLEAR.len() + NOT_UTF_8.len());
    ran.said(&format!("\n{passed} passed, {failed} failed"));
}

#[test]
fn each_variant_gives_the_clean_rows_or_names_what_is_unclear() {
    check(DEFAULT_VERSION);
}

#[test]
#[ignore = "slow tier: the other engines"]
fn on_the_other_versions_too() {
    let others = testing::versions().filter(|version| *version != DEFAULT_VERSION);
    for_long_runs(others).into_iter().for_each(check);
}
