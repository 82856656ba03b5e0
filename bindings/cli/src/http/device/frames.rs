//! `/device/v1/events`: the board and its differences, for as long as the device is enrolled.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use presence_devices::__private::{Device, Gate};
use presence_fleet::__private::Missing;
use presence_host::{
    __private::{
        board::{BoardChange, BoardEvent, Differences, Reading, Readings},
        closed,
        outage::sit_out,
        signal,
    },
    Result,
};
use serde::Serialize;
use tokio::sync::Semaphore;

use crate::{
    http::{
        server::Server,
        sse::{Queue, write_frame},
    },
    runtime::blocking,
    term::board::rows,
};

/// Readings are up to two seconds apart, and a frame is promised every five.
const BEAT: Duration = Duration::from_millis(2_900);

#[derive(Serialize)]
struct Frame<'a> {
    #[serde(flatten)]
    change: BoardChange,
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<&'a [Place]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    missing: Option<&'a [Missing]>,
}

#[derive(PartialEq, Serialize)]
struct Place {
    session: String,
    depth: usize,
}

pub struct Frames {
    server: Arc<Server>,
    gate: Arc<Gate>,
    device: Device,
    readings: Box<dyn Iterator<Item = Result<Reading>> + Send>,
    differences: Differences,
    /// What the device was last told, and when.
    order: Option<Vec<Place>>,
    missing: Option<Vec<Missing>>,
    sent: Instant,
}

impl Frames {
    pub fn new(server: Arc<Server>, gate: Arc<Gate>, device: Device) -> Result<Self> {
        let (watcher, source, sight) = (server.table.watch(None)?, server.clone(), device.sight());
        server.remotes.as_ref().inspect(|remotes| remotes.wake(&signal(&watcher)));
        let readings = Box::new(Readings::new(watcher, move || source.board(sight)));
        let (differences, order, missing) = Default::default();
        Ok(Self {
            server,
            gate,
            device,
            readings,
            differences,
            order,
            missing,
            sent: Instant::now(),
        })
    }

    /// Ends when the device leaves or is revoked, or the table fails for good.
    pub async fn fill(mut self, queue: Queue) {
        // The board is read only once the last frame is written, so a slow device gets fewer.
        let turn = Arc::new(Semaphore::new(1));
        while let Ok(room) = turn.clone().acquire_owned().await {
            let Ok((frames, text)) = blocking(move || self.next().map(|it| (self, it))).await
            else {
                return;
            };
            self = frames;
            if !text.is_empty() && !queue.send(text, room) {
                return;
            }
        }
    }

    /// Waits for the next reading. It gives no text if there is nothing to say.
    fn next(&mut self) -> Result<Vec<u8>> {
        let reading = self.readings.next().ok_or_else(|| closed("table"))?;
        // Checked after the reading, so that nothing that followed a revocation is sent. With other
        // scopes the device must connect again.
        if !self.gate.registry.find(&self.device.id).is_ok_and(|it| it.scopes == self.device.scopes)
        {
            return Err(closed("stream"));
        }
        let mut text = Vec::new();
        match reading {
            Ok(reading) => self.write(reading, &mut text)?,
            // No beat either: it would vouch for a board that nobody has read.
            Err(error) => sit_out(error)?,
        }
        Ok(text)
    }

    fn write(&mut self, reading: Reading, text: &mut Vec<u8>) -> Result<()> {
        let now = reading.now;
        let rows = rows(reading.entries.iter().collect(), now).into_iter();
        let places =
            rows.map(|it| Place { session: it.entry.record.session.clone(), depth: it.depth });
        let order = Some(places.collect());
        let missing = self.server.remotes.as_ref().map(|it| it.missing(true));
        let has_moved = order != self.order;
        let is_due = has_moved || missing != self.missing || self.sent.elapsed() >= BEAT;
        let (event, entries, removed) = (BoardEvent::Difference, Vec::new(), Vec::new());
        let empty = is_due.then_some(BoardChange { event, now, entries, removed });
        let Some(change) = self.differences.of(reading).or(empty) else { return Ok(()) };
        (self.order, self.missing, self.sent) = (order, missing, Instant::now());
        let name = if change.event == BoardEvent::Board { "board" } else { "difference" };
        let order = self.order.as_deref().filter(|_| has_moved);
        write_frame(text, name, &Frame { change, order, missing: self.missing.as_deref() })
    }
}
