//! Compares the scanner and the reader of simple expressions with hcl-edit's parser of whole files, for tests and fuzzing.

use hcl_edit::Span as _;
use hcl_edit::structure::Body as FullBody;

use super::{Body, File, parse, simple};

/// Returns false if either refuses the file, since they are known to differ in what they accept.
pub fn assert_agrees_with_full_parser(file: &File) -> bool {
    assert_simple_reading_is_right(file, &file.top);
    if file.error.is_some() || !file.check(&file.top).is_empty() {
        return false;
    }
    hcl_edit::parser::parse_body(file.text())
        .map(|full| assert_same(file, &file.top, &full))
        .is_ok()
}

fn assert_same(file: &File, ours: &Body, full: &FullBody) {
    let attributes: Vec<_> =
        ours.attributes.iter().map(|one| Some(one.name.start()..one.value.end())).collect();
    assert_eq!(
        attributes,
        full.attributes()
            .map(|one| Some(one.key.span()?.start..one.value.span()?.end))
            .collect::<Vec<_>>(),
        "{}",
        file.text()
    );
    let blocks: Vec<_> =
        ours.blocks.iter().map(|one| Some(one.kind.start()..one.body.end())).collect();
    assert_eq!(blocks, full.blocks().map(|one| one.span()).collect::<Vec<_>>(), "{}", file.text());
    for (block, full) in ours.blocks.iter().zip(full.blocks()) {
        assert_eq!(block.label_count, full.labels.len());
        file.body(block).iter().for_each(|inner| assert_same(file, inner, &full.body));
    }
}

fn assert_simple_reading_is_right(file: &File, ours: &Body) {
    for span in ours.attributes.iter().map(|attribute| attribute.value) {
        if let Some(simple) = simple::expression(file.text(), span, parse::in_full) {
            let in_full = parse::in_full(file.text(), span);
            assert_eq!(
                format!("{:?}", Ok::<_, ()>(simple)),
                format!("{in_full:?}"),
                "{}",
                file.slice(span)
            );
        }
    }
}
