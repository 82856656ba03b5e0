//! A process's command line, folder and environment, which Windows keeps in its own memory.

use std::{
    ffi::{OsString, c_void},
    mem::offset_of,
    os::windows::{ffi::OsStringExt, io::AsRawHandle},
    path::PathBuf,
    ptr,
};

use windows_sys::Win32::{
    System::{
        Diagnostics::Debug::ReadProcessMemory,
        Threading::{PEB, PROCESS_VM_READ, RTL_USER_PROCESS_PARAMETERS},
    },
    UI::Shell::CommandLineToArgvW,
};

use super::{
    calls::{Local, check, until_zero, wide},
    proc::Process,
};

const WORD: usize = size_of::<usize>();
/// Where things are in `RTL_USER_PROCESS_PARAMETERS`. The headers name only the first.
const COMMAND_LINE: usize = offset_of!(RTL_USER_PROCESS_PARAMETERS, CommandLine);
const FOLDER: usize = COMMAND_LINE - 7 * WORD;
const ENVIRONMENT: usize = COMMAND_LINE + 2 * WORD;
const ENVIRONMENT_BYTES: usize = if WORD == 8 { 0x3f0 } else { 0x290 };
const MAX_BYTES: usize = 1 << 20;

/// Its name and its command line.
pub fn command_of(pid: u32) -> Option<(String, Vec<String>)> {
    Some((Process::open(pid, 0).ok()?.name()?, words_of(pid).unwrap_or_default()))
}

fn words_of(pid: u32) -> Option<Vec<String>> {
    // For an empty line, the system would give this process's own path.
    let line = Parameters::of(pid)?.text(COMMAND_LINE).filter(|line| !line.is_empty())?;
    let mut count = 0;
    // SAFETY: the line ends with a zero. The answer is null, or that many texts which do too.
    unsafe {
        let words = Local(CommandLineToArgvW(wide(line).as_ptr(), &raw mut count));
        let word = |at| until_zero(*words.0.add(at));
        (!words.0.is_null()).then(|| (0..count as usize).map(word).collect())
    }
}

/// Its current folder.
pub fn folder_of(pid: u32) -> Option<PathBuf> {
    Parameters::of(pid)?.text(FOLDER).map(PathBuf::from)
}

/// Its settings, each ended by a zero.
pub fn environment_of(pid: u32) -> Vec<u8> {
    let read = || {
        let it = Parameters::of(pid)?;
        it.units(it.field(ENVIRONMENT)?, it.field(ENVIRONMENT_BYTES)?)
    };
    String::from_utf16_lossy(&read().unwrap_or_default()).into_bytes()
}

/// A process, and an address in it.
struct Parameters(Process, usize);

impl Parameters {
    fn of(pid: u32) -> Option<Self> {
        let process = Process::open(pid, PROCESS_VM_READ).ok()?;
        let block = process.basics()?.PebBaseAddress.addr();
        let block = Self(process, block);
        let address = block.field(offset_of!(PEB, ProcessParameters))?;
        Some(Self(block.0, address))
    }

    /// The pointer or size at this offset.
    fn field(&self, offset: usize) -> Option<usize> {
        let mut value = [0];
        self.read(self.1.checked_add(offset)?, &mut value).map(|()| value[0])
    }

    /// The `UNICODE_STRING` at this offset: 16 bits of length, and a word later the address.
    fn text(&self, offset: usize) -> Option<OsString> {
        let units = self.units(self.field(offset + WORD)?, self.field(offset)? & 0xffff)?;
        Some(OsString::from_wide(&units))
    }

    fn units(&self, address: usize, bytes: usize) -> Option<Vec<u16>> {
        let mut units = vec![0; bytes.min(MAX_BYTES) / 2];
        self.read(address, &mut units).map(|()| units)
    }

    /// Only integers are `Into<usize>`, and any bytes are one.
    fn read<T: Into<usize>>(&self, address: usize, into: &mut [T]) -> Option<()> {
        let (process, size) = (self.0.0.as_raw_handle(), size_of_val(into));
        let (from, into) = (ptr::without_provenance::<c_void>(address), into.as_mut_ptr().cast());
        // SAFETY: the system checks the other process's address, and ours has that size.
        check(unsafe { ReadProcessMemory(process, from, into, size, ptr::null_mut()) }).ok()
    }
}
