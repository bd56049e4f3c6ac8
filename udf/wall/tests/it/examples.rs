//! The worked examples in `examples.jsonl`.

use prost::Message;
use serde_json::{Value, json};
use wall::proto::{Bond, Segment, WallDesign};

use crate::designs::{brick, path};

fn encode(design: &Value) -> Vec<u8> {
    let list = |value: &Value| value.as_array().unwrap().clone().into_iter();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let number = |value: &Value| value.as_i64().unwrap() as i32;
    let brick_defs = list(&design["brick_defs"]).map(|b| {
        let size = ["length_mm", "width_mm", "height_mm"].map(|key| number(&b[key]) as u32);
        brick(&text(&b["name"]), size)
    });
    let segments = list(&design["segments"]).map(|s| Segment {
        id: text(&s["id"]),
        name: text(&s["name"]),
        bond: Bond::from_str_name(&text(&s["bond"])).unwrap().into(),
        path: path(list(&s["path"]).map(|p| (number(&p["x_mm"]), number(&p["y_mm"])))),
        base_mm: number(&s["base_mm"]),
        height_mm: number(&s["height_mm"]) as u32,
        joint_mm: number(&s["joint_mm"]) as u32,
        brick_defs: list(&s["brick_defs"]).map(|name| text(&name)).collect(),
    });
    let design = WallDesign {
        name: text(&design["name"]),
        brick_defs: brick_defs.collect(),
        segments: segments.collect(),
    };
    design.encode_to_vec()
}

#[test]
fn worked_examples() {
    let lines = include_str!("../examples.jsonl").lines();
    assert_eq!(lines.clone().count(), 6);
    for line in lines {
        let example: Value = serde_json::from_str(line).unwrap();
        let name = &example["design"]["name"];
        let bytes = encode(&example["design"]);
        let found = wall::summarize(&bytes).unwrap();
        let parse = |json: &String| serde_json::from_str::<Value>(json).unwrap();
        let ids = |at: &Vec<usize>| Value::from_iter(at.iter().map(|&p| found.id[p].as_str()));
        let summary = json!({
            "id": found.id,
            "name": found.name,
            "bond": Value::from_iter(found.bond.iter().map(|bond| bond.name())),
            "courses": found.courses,
            "bricks": found.bricks,
            "brick_defs": found.brick_defs,
            "faces": Value::from_iter(found.faces.iter().map(parse)),
            "parents": Value::from_iter(found.parents.iter().map(ids)),
        });
        assert_eq!(summary, example["summary"], "{name}");
        let volumes: Value = wall::volumes(&bytes).unwrap().into_iter().collect();
        assert_eq!(volumes, example["volumes"], "{name}");
        assert_eq!(wall::validate(&bytes), Ok(()), "{name}");
    }
}
