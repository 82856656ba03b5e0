//! The built binary on a pseudo-terminal, and the screen that a person would see.
#![cfg(unix)] // These tests have no pseudo-console for Windows.

use std::{
    io::{Read, Write},
    num::NonZeroU16,
    process::{Child, Command, ExitStatus},
    sync::{Arc, Mutex},
    thread,
};

use pty_process::{Size, blocking::Pty};

use crate::support::eventually;

pub struct Terminal {
    pub child: Child,
    pty: Arc<Pty>,
    parser: Arc<Mutex<vt100::Parser>>,
}

fn cells(count: u16) -> NonZeroU16 {
    count.try_into().unwrap()
}

impl Terminal {
    pub fn start(command: &Command, columns: u16, rows: u16) -> Self {
        let (pty, pts) = pty_process::blocking::open().unwrap();
        pty.resize(Size::new(rows, columns)).unwrap();
        let child = pty_process::blocking::Command::new(command.get_program())
            .args(command.get_args())
            .env_clear()
            .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .current_dir(command.get_current_dir().unwrap())
            .spawn(pts)
            .unwrap();
        let parser = Arc::new(Mutex::new(vt100::Parser::new(cells(rows), cells(columns), 0)));
        let terminal = Self { child, pty: Arc::new(pty), parser };
        let (pty, parser) = (terminal.pty.clone(), terminal.parser.clone());
        thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = (&*pty).read(&mut bytes) {
                parser.lock().unwrap().process(&bytes[..length]);
            }
        });
        terminal
    }

    pub fn press(&self, keys: &str) {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
    }

    pub fn resize(&self, columns: u16, rows: u16) {
        self.parser.lock().unwrap().screen_mut().set_size(cells(rows), cells(columns));
        self.pty.resize(Size::new(rows, columns)).unwrap();
    }

    /// The screen, once it passes a check.
    #[track_caller]
    pub fn until(&self, what: &str, check: impl Fn(&vt100::Screen) -> bool) -> vt100::Screen {
        eventually(what, || Some(self.parser.lock().unwrap().screen().clone()).filter(&check))
    }

    /// The screen, once it holds some text.
    #[track_caller]
    pub fn shows(&self, text: &str) -> vt100::Screen {
        self.until(&format!("the screen shows {text:?}"), |screen| screen.contents().contains(text))
    }

    /// Whether typed keys are shown, as they are for a shell.
    pub fn echoes(&self) -> bool {
        use rustix::termios::{LocalModes, tcgetattr};
        tcgetattr(&*self.pty).unwrap().local_modes.contains(LocalModes::ECHO)
    }

    #[track_caller]
    pub fn exit(&mut self) -> ExitStatus {
        eventually("the command ends", || self.child.try_wait().unwrap())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
