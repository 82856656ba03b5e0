//! What a reader in another process costs a writer.

use std::{
    env,
    hint::black_box,
    io::{self, BufRead, BufReader, Write},
    process::{Command, Stdio},
    sync::mpsc::{self, TryRecvError},
    thread,
    time::{Duration, Instant},
};

use presence_host::{Options, Presence};

use crate::{
    filled,
    timing::{Result, serve},
};

/// The 90th percentile of a report's microseconds, with `pause` before each report.
pub fn p90(bodies: &[&str], store: &str, pause: Duration, with_reader: bool) -> Result<()> {
    // Enough reports to fill the journal.
    let table = filled("shared", store, &bodies.repeat(5))?;
    let mut reader = with_reader.then(|| reader_switch(store)).transpose()?;
    let mut switch_reader = || reader.as_mut().map_or(Ok(()), |switch| switch());
    let mut bodies = bodies.iter().cycle();
    serve(|count| {
        let mut times = Vec::new();
        // It rests between batches, or it would slow the baseline too.
        switch_reader()?;
        for body in bodies.by_ref().take(count) {
            thread::sleep(pause);
            let start = Instant::now();
            black_box(table.report(body)?);
            times.push(start.elapsed());
        }
        switch_reader()?;
        times.sort();
        Ok(times[count * 9 / 10].as_secs_f64() * 1e6)
    })
}

/// Starts a resting reader. Each call sets it going or stops it, and waits until it has obeyed.
fn reader_switch(store: &str) -> Result<impl FnMut() -> Result<()>> {
    let mut reader = Command::new(env::current_exe()?)
        .args(["/dev/null", "read", store])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut orders = reader.stdin.take().ok_or("no pipe")?;
    let mut answers = BufReader::new(reader.stdout.take().ok_or("no pipe")?).lines();
    Ok(move || {
        writeln!(orders)?;
        answers.next().ok_or("the reader failed")??;
        Ok(())
    })
}

/// Reads the table flat out from one line of input to the next, and answers each line.
pub fn read(store: &str) -> Result<()> {
    let table = Presence::open(Options::new().store(store))?;
    let (sender, orders) = mpsc::channel();
    thread::spawn(move || io::stdin().lines().try_for_each(|_| sender.send(())));
    while orders.recv().is_ok() {
        println!("reading");
        while orders.try_recv() == Err(TryRecvError::Empty) {
            black_box(table.entries()?);
        }
        println!("resting");
    }
    Ok(())
}
