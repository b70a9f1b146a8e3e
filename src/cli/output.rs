//! Writing to a terminal, a file or a pipe.

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use serde::Serialize;
use terminal_size::{Height, Width, terminal_size_of};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const RED: Style = AnsiColor::Red.on_default();

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Yaml,
    Json,
}

impl Format {
    pub fn encode(self, value: &impl Serialize) -> Result<String> {
        Ok(match self {
            Self::Yaml => serde_saphyr::to_string(value)?,
            Self::Json => serde_json::to_string_pretty(value)? + "\n",
        })
    }

    /// In the shape of kubectl's lists, so that `jq '.items[]'` works on every command.
    pub fn encode_list(self, items: &[impl Serialize]) -> Result<String> {
        #[derive(Serialize)]
        struct List<'a, T> {
            items: &'a [T],
        }
        self.encode(&List { items })
    }
}

/// The size of the terminal that standard output goes to.
#[derive(Clone, Copy)]
pub struct Screen {
    pub columns: usize,
    pub rows: usize,
}

impl Screen {
    pub fn get() -> Option<Self> {
        let (Width(columns), Height(rows)) = terminal_size_of(io::stdout())?;
        Some(Self {
            columns: columns.into(),
            rows: rows.into(),
        })
    }

    /// A file or a pipe takes lines of any length.
    pub fn width() -> usize {
        Self::get().map_or(usize::MAX, |screen| screen.columns)
    }
}

/// Whether anyone still reads standard output. A reader such as `head` may leave at any time.
#[derive(PartialEq)]
pub enum Reader {
    Present,
    Gone,
}

/// Prints `text` byte for byte.
pub fn print(text: &str) -> Result<Reader> {
    write(io::stdout().lock(), text)
}

/// Prints `text`, with its styles only where colour is wanted.
pub fn print_styled(text: &str) -> Result<Reader> {
    write(AutoStream::auto(io::stdout().lock()), text)
}

fn write(mut stream: impl Write, text: &str) -> Result<Reader> {
    let written = stream.write_all(text.as_bytes());
    match written.and_then(|()| stream.flush()) {
        Ok(()) => Ok(Reader::Present),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(Reader::Gone),
        Err(error) => Err(error).context("cannot write the output"),
    }
}

/// Says something on standard error. If that fails too, there is nobody left to tell.
pub fn note(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn fail(error: &anyhow::Error, code: u8) -> ExitCode {
    for line in format!("{error:#}").lines() {
        note(&format!("{} {line}", paint(RED.bold(), "error:")));
    }
    code.into()
}

/// Styles one line. It blanks control characters, which text from a cluster or a cloud may hold.
pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", text.replace(char::is_control, " "))
}

/// Breaks `text` between words. Only a word that no line could hold is split.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        let letters: Vec<_> = word.chars().collect();
        match lines.last_mut() {
            Some(line) if line.chars().count() + 1 + letters.len() <= width => {
                line.extend([" ", word]);
            }
            _ => lines.extend(letters.chunks(width.max(1)).map(String::from_iter)),
        }
    }
    lines
}
