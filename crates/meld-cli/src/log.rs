//! Where the logs of long-running commands and hooks go: to standard error, one line each.

use std::fmt;

use clap::Args;
use ddic_engine::printable;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use crate::output::Format;

// `--log`, to flatten into a command's arguments. A doc comment would become the command's help.
#[derive(Args, Clone, Copy, Debug)]
pub(crate) struct LogOption {
    /// Write the log on standard error for a person, or as JSON
    #[arg(long = "log", id = "log", value_name = "FORMAT", value_enum, default_value = "text")]
    pub(crate) format: Format,
}

pub(crate) fn start(format: Format) {
    // If standard error is gone, there is nowhere left to say so.
    let logs = tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .log_internal_errors(false)
        .with_max_level(Level::INFO);
    // The only error is that logs have been started already.
    let _ = match format {
        Format::Text => logs.event_format(PlainLine).try_init(),
        Format::Json => logs.json().flatten_event(true).with_target(false).try_init(),
    };
}

/// Like the other messages of `meldc`.
struct PlainLine;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N>
    for PlainLine
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let label = match *event.metadata().level() {
            Level::ERROR => "error: ",
            Level::WARN => "warning: ",
            _ => "",
        };
        let mut text = String::new();
        context.format_fields(Writer::new(&mut text), event)?;
        writeln!(writer, "{label}{}", printable(&text))
    }
}
