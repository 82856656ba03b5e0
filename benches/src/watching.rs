//! A watcher: how soon it hears, what a change costs it, and what it costs when nothing happens.

use std::{
    env,
    fs::File,
    hint::black_box,
    io::{BufRead, BufReader, Read, Write},
    os::unix::net::UnixStream,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use presence_host::{Options, Presence};
use rustix::time::{ClockId, clock_gettime};

use crate::{
    filled,
    timing::{Result, serve},
};

fn microseconds(clock: ClockId) -> f64 {
    let now = clock_gettime(clock);
    now.tv_sec as f64 * 1e6 + now.tv_nsec as f64 / 1e3
}

/// The median time from the start of a write until a blocked listener has it. With `redis`, that
/// socket's server carries the write.
pub fn latency(bodies: &[&str], redis: Option<&str>) -> Result<()> {
    let table = Presence::open(Options::new())?;
    let mut server = redis.map(Redis::connect).transpose()?;
    let mut listener = Command::new(env::current_exe()?)
        .args(["/dev/null", "listen"])
        .args(redis)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut answers = BufReader::new(listener.stdout.take().ok_or("no pipe")?).lines();
    let mut heard_at = || -> Result<f64> { Ok(answers.next().ok_or("no listener")??.parse()?) };
    heard_at()?;
    let mut bodies = bodies.iter().cycle();
    serve(|count| {
        let mut times = Vec::new();
        for body in bodies.by_ref().take(count) {
            // Lets the listener block again.
            thread::sleep(Duration::from_millis(1));
            let start = microseconds(ClockId::Monotonic);
            match &mut server {
                Some(server) => {
                    server
                        .call(&["XADD", "journal", "MAXLEN", "~", "4096", "*", "record", body])?;
                }
                None => drop(table.report(body)?),
            }
            times.push(heard_at()? - start);
        }
        times.sort_by(f64::total_cmp);
        Ok(times[count / 2])
    })
}

/// Prints the time once it is ready, and again as each write arrives.
pub fn listen(redis: Option<&str>) -> Result<()> {
    // The pipe closes when the writer has gone.
    thread::spawn(|| std::process::exit(std::io::stdin().lines().count() as i32));
    let heard = || println!("{}", microseconds(ClockId::Monotonic));
    let Some(socket) = redis else {
        for change in Presence::open(Options::new())?.watch(None)? {
            change?;
            heard();
        }
        return Ok(());
    };
    let (mut server, mut last) = (Redis::connect(socket)?, "0".to_owned());
    loop {
        heard();
        last = server.call(&["XREAD", "BLOCK", "0", "STREAMS", "journal", &last])?.swap_remove(1);
    }
}

/// The median time from the start of a report until a `presence watch --json` has printed it to
/// the pipe at `output`.
pub fn printed(bodies: &[&str], store: &str, output: &str) -> Result<()> {
    let table = Presence::open(Options::new().store(store))?;
    let mut lines = BufReader::new(File::open(output)?).lines();
    lines.next().ok_or("no hello")??;
    let mut bodies = bodies.iter().cycle().enumerate();
    serve(|count| {
        let mut times = Vec::new();
        for (number, body) in bodies.by_ref().take(count) {
            let task = format!("Run test {number} again");
            let body = body.replace("Run the unit tests", &task);
            // Lets every process on the way block again, and a mirror finish its rest.
            thread::sleep(Duration::from_millis(20));
            let start = Instant::now();
            table.report(body.as_str())?;
            while !lines.next().ok_or("no watcher")??.contains(&task) {}
            times.push(start.elapsed().as_secs_f64() * 1e6);
        }
        times.sort_by(f64::total_cmp);
        Ok(times[count / 2])
    })
}

/// The microseconds that a poll takes to deliver the one report made before it.
pub fn change(bodies: &[&str], view: &str) -> Result<()> {
    let bodies: Vec<String> = bodies.iter().map(|body| with_paths(body)).collect::<Result<_>>()?;
    let bodies: Vec<&str> = bodies.iter().map(String::as_str).collect();
    let table = filled("shared", view, &bodies)?;
    let cursor = table.cursor()?;
    let watcher = match view {
        "redacted" => table.redacted().watch(Some(&cursor))?,
        _ => table.watch(Some(&cursor))?,
    };
    let mut bodies = bodies.iter().cycle();
    serve(|count| {
        let mut total = Duration::ZERO;
        for body in bodies.by_ref().take(count) {
            table.report(body)?;
            let start = Instant::now();
            black_box(watcher.poll()?.ok_or("the poll missed a change")?);
            total += start.elapsed();
        }
        Ok(total.as_secs_f64() * 1e6 / count as f64)
    })
}

/// Gives redaction something to find in the text.
fn with_paths(body: &str) -> Result<String> {
    let mut report: serde_json::Value = serde_json::from_str(body)?;
    let checkout = report["checkout"]["path"].as_str().ok_or("no checkout")?.to_owned();
    report["task"] = format!("Run the unit tests in {checkout}/tests").into();
    report["needs_you"][0]["reason"] = format!("{checkout}/deploy.key has expired").into();
    Ok(report.to_string())
}

/// The percentage of one core that a watcher uses over so many quiet milliseconds.
pub fn idle() -> Result<()> {
    let table = Presence::open(Options::new())?;
    let watcher = table.watch(Some(&table.cursor()?))?;
    watcher.next_timeout(Duration::from_millis(10))?;
    serve(|millis| {
        let start = microseconds(ClockId::ProcessCPUTime);
        if watcher.next_timeout(Duration::from_millis(millis as u64))?.is_some() {
            return Err("the table changed".into());
        }
        Ok((microseconds(ClockId::ProcessCPUTime) - start) / 10.0 / millis as f64)
    })
}

/// Speaks the wire protocol directly, so that no client library slows the baseline.
struct Redis(BufReader<UnixStream>);

impl Redis {
    fn connect(socket: &str) -> Result<Self> {
        Ok(Self(BufReader::new(UnixStream::connect(socket)?)))
    }

    /// The strings of the reply, however they are nested.
    fn call(&mut self, words: &[&str]) -> Result<Vec<String>> {
        let request: String = words.iter().map(|it| format!("${}\r\n{it}\r\n", it.len())).collect();
        self.0.get_mut().write_all(format!("*{}\r\n{request}", words.len()).as_bytes())?;
        let (mut strings, mut awaited) = (Vec::new(), 1);
        while awaited > 0 {
            awaited -= 1;
            let mut line = String::new();
            self.0.read_line(&mut line)?;
            match line.trim_end().split_at_checked(1) {
                Some(("*", count)) => awaited += count.parse::<usize>()?,
                Some(("$", length)) => {
                    let mut bytes = vec![0; length.parse::<usize>()? + 2];
                    self.0.read_exact(&mut bytes)?;
                    bytes.truncate(bytes.len() - 2);
                    strings.push(String::from_utf8(bytes)?);
                }
                _ => return Err(format!("Redis said {line:?}").into()),
            }
        }
        Ok(strings)
    }
}
