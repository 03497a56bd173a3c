//! `terraci affected`.

use super::changed::ChangeArgs;
use super::output::Format;
use super::{Context, Outcome, output};
use crate::analysis::Depth;
use crate::changes::{Request, Scope};
use crate::report::affected;

/// List the roots that a change affects, in execution order
#[derive(clap::Args)]
#[command(after_help = "Examples:
  terraci affected -v
  terraci affected --base-ref origin/main --format json")]
pub struct Args {
    #[command(flatten)]
    changes: ChangeArgs,
    /// Ids a line, or JSON with reasons, deleted roots and changed edges
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

pub fn run(context: &Context, args: Args) -> Outcome {
    let comparison = args.changes.comparison();
    let request = Request { scope: Scope::Changed, comparison, ..Request::default() };
    let analysis = context.analyse_to_select(&context.options()?, Depth::Warnings)?;
    // A list made from files that could not be read would be too short, so there is none.
    context.require_readable(&analysis, &[])?;
    let changes = context.select(&analysis, &request)?.changes;
    context.warn_of_doubts(&analysis);
    if context.verbose && args.format == Format::Text {
        output::say_rendered(&affected::edges(&changes));
    }
    let text = match args.format {
        Format::Text => affected::text(&analysis, &changes, context.verbose),
        Format::Json => affected::json(&analysis, &changes),
    };
    output::emit(None, text.as_bytes())
}
