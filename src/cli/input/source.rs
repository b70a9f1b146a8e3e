//! From the paths on the command line to text.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

const LARGEST_FILE: u64 = 64 << 20;
/// What counts in a folder. A file that is named is read whatever it is called.
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

pub struct Source {
    pub name: String,
    pub text: String,
}

pub fn read(paths: &[PathBuf], recursive: bool) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for path in paths {
        if path == Path::new("-") {
            sources.push(Source::read("<stdin>".into(), Ok(io::stdin()))?);
            continue;
        }
        let files = match path.is_dir() {
            true => manifests_in(path, recursive)?,
            false => vec![path.clone()],
        };
        for file in files {
            sources.push(Source::read(file.display().to_string(), File::open(file))?);
        }
    }
    Ok(sources)
}

/// In the order of their names. Links to folders are not followed, so there can be no loop.
fn manifests_in(folder: &Path, recursive: bool) -> Result<Vec<PathBuf>> {
    let unreadable = || format!("cannot read {}", folder.display());
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).with_context(unreadable)? {
        let path = entry.with_context(unreadable)?.path();
        if !path.is_dir() {
            let extension = path.extension().unwrap_or_default();
            if EXTENSIONS.iter().any(|known| extension == *known) {
                files.push(path);
            }
        } else if recursive && !path.is_symlink() {
            files.extend(manifests_in(&path, recursive)?);
        }
    }
    files.sort();
    Ok(files)
}

impl Source {
    fn read(name: String, file: io::Result<impl Read>) -> Result<Self> {
        let mut bytes = Vec::new();
        file.and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {name}"))?;
        ensure!(
            bytes.len() as u64 <= LARGEST_FILE,
            "{name} is larger than {} MiB; split it",
            LARGEST_FILE >> 20
        );
        // It follows a byte order mark, as kubectl does.
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let text = text.into_owned();
        let source = Self { name, text };
        if is_malformed {
            let offset = source.text.find(char::REPLACEMENT_CHARACTER);
            let place = source.place(offset.unwrap_or_default());
            bail!("{place}: this is not UTF-8; save the file as UTF-8");
        }
        Ok(source)
    }

    pub fn line(&self, offset: usize) -> usize {
        let before = self.text.get(..offset).unwrap_or(&self.text);
        before.matches('\n').count() + 1
    }

    /// `file:line` of a byte offset.
    pub fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.name, self.line(offset))
    }
}
