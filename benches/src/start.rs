//! `start INPUTS PROGRAM ARGUMENTS…`: a worker that runs a program to its exit, with the next
//! line of the file `INPUTS` on its standard input.

mod timing;

use std::{
    env, fs,
    io::{self, Write},
    process::{Command, Stdio},
};

use timing::{Result, timed};

fn main() -> Result<()> {
    let words: Vec<String> = env::args().skip(1).collect();
    let [inputs, program, arguments @ ..] = &words[..] else {
        return Err("usage: INPUTS PROGRAM ARGUMENTS...".into());
    };
    let inputs = fs::read_to_string(inputs)?;
    let inputs: Vec<&str> = inputs.trim_end().split('\n').collect();
    timed(&inputs, |input| {
        let (reader, mut writer) = io::pipe()?;
        writer.write_all(input.as_bytes())?;
        drop(writer);
        let status =
            Command::new(program).args(arguments).stdin(reader).stdout(Stdio::null()).status()?;
        if status.success() { Ok(()) } else { Err(format!("{program}: {status}").into()) }
    })
}
