//! The scanner and the mended parse must agree with hcl-edit on whole files.

use fastrand::Rng;

use super::agreement::assert_agrees_with_full_parser;
use super::{File, Strings};

const AWKWARD_TEXT: [&str; 14] =
    ["}", "{", "]", "#", "//", "/*", "*/", "<<EOT", "$${", "%%{", "é", "$ ", "% ", "a = 1"];

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn some(
    random: &mut Rng,
    most: usize,
    mut one: impl FnMut(&mut Rng, usize) -> String,
) -> Vec<String> {
    (0..random.usize(..=most)).map(|at| one(random, at)).collect()
}

fn comment(random: &mut Rng) -> String {
    let text = pick(random, &["\"", "}", "{", "<<EOT", "${", "'"]);
    [String::new(), format!(" # {text}"), format!(" // {text}"), format!(" /* {text}\n{text} */")]
        [random.usize(..4)]
    .clone()
}

fn template(random: &mut Rng, depth: usize) -> String {
    let parts = some(random, 3, |random, _| match random.u8(..5) {
        0 => format!("${{{}\n}}", expression(random, depth + 1)),
        1 => format!("%{{ if a }}{}%{{ endif }}", pick(random, &AWKWARD_TEXT)),
        _ => pick(random, &AWKWARD_TEXT).into(),
    });
    parts.concat()
}

fn expression(random: &mut Rng, depth: usize) -> String {
    let inner = |random: &mut Rng| expression(random, depth + 1);
    match random.u8(..if depth > 3 { 2 } else { 9 }) {
        0 => pick(random, &["1", "a.b[0]", "a / b", "a < b", "a[*].b", "-1.5e3", "null"]).into(),
        1 => format!("\"{}{}\"", pick(random, &AWKWARD_TEXT), pick(random, &["", "\\\"", "\\\\"])),
        2 => format!("\"{}\"", template(random, depth)),
        3 => format!("(<<-EOT{depth}\n  \"{}\n  EOT{depth}\n)", template(random, depth)),
        4 => format!(
            "[{}]",
            some(random, 3, |random, _| format!("{},{}\n", inner(random), comment(random)))
                .concat()
        ),
        5 => format!(
            "{{\n{}}}",
            some(random, 3, |random, at| format!("k{at} = {}{}\n", inner(random), comment(random)))
                .concat()
        ),
        6 => format!("f({})", some(random, 3, |random, _| inner(random)).join(",\n")),
        7 => format!("(a ? {} : {})", inner(random), inner(random)),
        _ => format!("{{ for k, v in a : k => {} }}", inner(random)),
    }
}

fn body(random: &mut Rng, depth: usize) -> String {
    let items = some(random, 4, |random, at| {
        let labels = pick(random, &["", " a", " \"a{\"", " \"a\" \"b\"", " /* } */ a b c"]);
        let item = match random.u8(..if depth > 2 { 1 } else { 4 }) {
            0 => format!("a{at} = {}", expression(random, 0)),
            1 => format!("b{labels} {{ c = {} }}", expression(random, 3)),
            _ => format!("b{labels} {{\n{}}}", body(random, depth + 1)),
        };
        format!("{item}{}\n", comment(random))
    });
    items.concat()
}

#[test]
fn the_scanner_finds_the_boundaries_that_the_full_parser_finds() {
    let mut compared = 0;
    for seed in 0..3000 {
        let random = &mut Rng::with_seed(seed);
        let text = body(random, 0);
        let text = if random.bool() { text.replace('\n', "\r\n") } else { text };
        let file = File::scan("a.tf".into(), text.clone().into_bytes());
        assert_eq!(
            (&file.error, file.check(&file.top)),
            (&None, Vec::new()),
            "seed {seed}:\n{text}"
        );
        for attribute in &file.top.attributes {
            assert!(
                file.expression(attribute.value, Strings::Templates).is_ok(),
                "seed {seed}:\n{text}"
            );
        }
        compared += usize::from(assert_agrees_with_full_parser(&file));
    }
    assert!(compared > 2500, "hcl-edit took only {compared} files");
}

#[test]
fn damaged_files_give_errors_and_no_panic() {
    let mut refused = 0;
    for seed in 0..3000 {
        let random = &mut Rng::with_seed(seed);
        let mut bytes = body(random, 0).into_bytes();
        for _ in 0..bytes.len().min(2) {
            let at = random.usize(..bytes.len());
            bytes[at] = b"\"{}[]()\n$\\<=\xff"[random.usize(..13)];
        }
        let file = File::scan("a.tf".into(), bytes);
        let errors: Vec<_> =
            file.error.as_deref().cloned().into_iter().chain(file.check(&file.top)).collect();
        assert!(errors.iter().all(|error| file.place(error.span).line >= 1));
        assert_agrees_with_full_parser(&file);
        refused += usize::from(!errors.is_empty());
    }
    assert!(refused > 1000, "only {refused} were refused");
}

#[test]
fn operators_and_conditionals_bind_as_in_the_full_parser() {
    let signs = [" ? ", " : ", " - ", " * ", " == ", " && ", " <= ", " / ", " -", ", "];
    let mut compared = 0;
    for number in 0..10_000 {
        let [a, b, c, d] = [1, 10, 100, 1000].map(|place| signs[number / place % 10]);
        let chains = [format!("x{a}1{b}f(y)"), format!("x{a}1{b}f(y){c}z[2]{d}\"t\"")];
        for chain in &chains[usize::from(number >= 100)..] {
            for value in
                [chain.clone(), format!("[{chain}]"), format!("{{ k = \"${{{chain}}}\" }}")]
            {
                let file = File::scan("a.tf".into(), format!("a = {value}\n").into_bytes());
                compared += usize::from(assert_agrees_with_full_parser(&file));
            }
        }
    }
    assert!(compared > 5000, "hcl-edit took only {compared} files");
}

#[test]
fn a_line_that_is_not_simple_reads_the_same_in_any_object() {
    let hard = ["!a", "a + b + c", "[for a in b : a]", "(a)[*].b", "1.5", "\"\\n\"", "{ x.y = 1 }"];
    let ends = ["\n", ",\n", " , # a, b\n", " /* c */\n", "\r\n", ", z = 1\n"];
    for (value, end) in hard.iter().flat_map(|value| ends.map(|end| (value, end))) {
        let object = format!("{{\n  k = {value}{end}  h = <<-E\n    ${{k}}\n  E\n}}");
        for whole in [object.clone(), format!("f({{\n  o = {object}\n  p = {object}[0]\n}})")] {
            let file = File::scan("a.tf".into(), format!("a = {whole}\n").into_bytes());
            assert!(assert_agrees_with_full_parser(&file), "{whole}");
        }
    }
}
