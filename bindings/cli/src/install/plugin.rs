//! A plugin on disk. Unlike a settings file it is wholly ours, or else not ours at all.

use std::{fs, io, path::Path};

use presence_harness::__private::{Plugin, Wiring};

use super::{
    file::{Receipt, SettingsFile},
    installation::{EditResult, Edited},
};

const FOREIGN: &str = "it is not a plugin that presence wrote";

/// What the plugin in this file runs; none if the file is empty.
pub fn wiring(bytes: &[u8]) -> Result<Option<Wiring>, String> {
    match Wiring::read(&String::from_utf8_lossy(bytes)) {
        None if Plugin::is_ours(bytes) => Err("it has been changed, so install it again".into()),
        None if !bytes.is_empty() => Err(FOREIGN.into()),
        wiring => Ok(wiring),
    }
}

/// Whether the plugin that has these bytes is what this release would write, with all its files.
pub fn is_current(plugin: &Plugin, path: &Path, bytes: &[u8], wiring: &Wiring) -> bool {
    let has = |&(name, text): &(&str, &str)| {
        SettingsFile::read(&path.with_file_name(name)).is_ok_and(|it| is_same(it.bytes(), text))
    };
    // Manifests are written after the plugin, so a dry run has neither.
    is_same(bytes, &plugin.text(wiring)) && (!path.exists() || plugin.manifests.iter().all(has))
}

/// Git and editors may change the line endings, or add a byte order mark.
fn is_same(bytes: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').lines().eq(text.lines())
}

/// Whether somebody else's plugin has the name of ours.
fn is_taken(plugin: &Plugin, path: &Path, bytes: &[u8]) -> io::Result<bool> {
    for (name, text) in plugin.manifests {
        let manifest = SettingsFile::read(&path.with_file_name(name))?;
        if !manifest.bytes().is_empty() && !is_same(manifest.bytes(), text) {
            return Ok(true);
        }
    }
    Ok(!bytes.is_empty())
}

pub fn install(plugin: &Plugin, path: &Path, wanted: &Wiring, dry_run: bool) -> EditResult {
    let file = SettingsFile::read(path)?;
    let is_installed = Plugin::is_ours(file.bytes());
    if !is_installed && is_taken(plugin, path, file.bytes())? {
        return Err(FOREIGN.into());
    }
    let changed = !is_current(plugin, path, file.bytes(), wanted);
    let bytes = plugin.text(wanted).into_bytes();
    let receipt = if is_installed { file.receipt() } else { Receipt::default() };
    if changed {
        file.check_writable(&receipt)?;
    }
    if changed && !dry_run {
        file.install(&bytes, receipt)?;
        for (name, text) in plugin.manifests {
            SettingsFile::read(&path.with_file_name(name))?.write(text.as_bytes())?;
        }
    }
    Ok(Edited { changed, bytes })
}

pub fn uninstall(plugin: &Plugin, path: &Path, dry_run: bool) -> EditResult {
    let file = SettingsFile::read(path)?;
    let receipt = file.receipt();
    // A plugin that was deleted by hand has left its receipt.
    let changed = Plugin::is_ours(file.bytes())
        || receipt != Receipt::default() && !is_taken(plugin, path, file.bytes())?;
    if changed {
        file.check_writable(&Receipt::default())?;
    }
    if changed && !dry_run {
        // A link goes, and what it leads to stays: that may be among the person's dotfiles.
        let manifests = plugin.manifests.iter().map(|(name, _)| path.with_file_name(name));
        for path in manifests.chain([path.to_owned()]) {
            match fs::remove_file(path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error.into()),
                _ => {}
            }
        }
        file.tidy(&receipt)?;
    }
    Ok(Edited { changed, bytes: Vec::new() })
}
