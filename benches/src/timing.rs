//! What every Rust worker does: it reads a count, and answers with a figure.

use std::{hint::black_box, io, time::Instant};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Answers each count on standard input with a figure.
pub fn serve(mut measure: impl FnMut(usize) -> Result<f64>) -> Result<()> {
    for line in io::stdin().lines() {
        println!("{}", measure(line?.parse()?)?);
    }
    Ok(())
}

/// Serves the microseconds that `work` takes, over `inputs` in turn.
pub fn timed<I, T>(inputs: &[I], mut work: impl FnMut(&I) -> Result<T>) -> Result<()> {
    let mut inputs = inputs.iter().cycle();
    serve(|count| {
        let start = Instant::now();
        for input in inputs.by_ref().take(count) {
            black_box(work(black_box(input))?);
        }
        Ok(start.elapsed().as_secs_f64() * 1e6 / count as f64)
    })
}
