//! Times the host by its clock, and the device by events.

use std::time::{Duration, Instant};

use anyhow::Result;
use gpu::{Device, Event, Stream};

use crate::fold::fold_if_many;
use crate::{Report, Span, Stage};

/// Collects the spans of one run on one device.
#[derive(Debug)]
pub struct Recorder {
    started: Instant,
    /// An event and the time at which it passed, which puts both clocks on one axis.
    origin: Option<(Event, Duration)>,
    /// The driver's handles, in order of first use.
    streams: Vec<usize>,
    /// Device spans whose events have not been read.
    pending: Vec<(Span, [Event; 2])>,
    spare_events: Vec<[Event; 2]>,
    spans: Vec<Span>,
}

impl Recorder {
    /// Starts the clock.
    pub fn start() -> Self {
        Self {
            started: Instant::now(),
            origin: None,
            streams: Vec::new(),
            pending: Vec::new(),
            spare_events: Vec::new(),
            spans: Vec::new(),
        }
    }

    /// An empty recorder on the same clock, for another device. See [`Report::merge`].
    pub fn fork(&self) -> Self {
        Self { started: self.started, ..Self::start() }
    }

    /// Times work on the host.
    pub fn host<T>(&mut self, stage: Stage, bytes: usize, work: impl FnOnce() -> T) -> T {
        fold_if_many(&mut self.spans);
        let start = self.started.elapsed();
        let result = work();
        let end = self.started.elapsed();
        self.spans.push(Span { stage, label: stage.name(), stream: None, start, end, bytes });
        result
    }

    /// Times what `queue` puts on `stream`, without waiting for it.
    pub fn queue<E: Into<anyhow::Error>>(
        &mut self,
        stream: &Stream,
        stage: Stage,
        bytes: usize,
        queue: impl FnOnce() -> Result<(), E>,
    ) -> Result<()> {
        self.labelled(stream, stage, stage.name(), bytes, || queue().map_err(Into::into))
    }

    /// As [`queue`](Self::queue), for a launch that the timeline shows by name.
    pub fn kernel(
        &mut self,
        stream: &Stream,
        name: &'static str,
        bytes: usize,
        launch: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.labelled(stream, Stage::Kernel, name, bytes, launch)
    }

    /// As [`queue`](Self::queue), and then waits. Gives the time that the work took.
    pub fn blocking<E: Into<anyhow::Error>>(
        &mut self,
        stream: &Stream,
        stage: Stage,
        bytes: usize,
        queue: impl FnOnce() -> Result<(), E>,
    ) -> Result<Duration> {
        self.queue(stream, stage, bytes, queue)?;
        self.wait(stream)?;
        Ok(self.spans.last().map_or(Duration::ZERO, |span| span.end - span.start))
    }

    /// Waits for `stream`, and reads its events so that they can be used again.
    pub fn wait(&mut self, stream: &Stream) -> Result<()> {
        self.host(Stage::Wait, 0, || stream.synchronize())?;
        let number = self.number(stream);
        self.read_events(|span| span.stream == Some(number))
    }

    /// Reads the last events, closes the device and gives the report.
    pub fn close(mut self, device: Device, elements: usize) -> Result<Report> {
        self.read_events(|_| true)?;
        let (backend, traffic) = (device.backend(), device.traffic());
        let name = device.properties().name.clone();
        let events = (self.origin.take(), std::mem::take(&mut self.spare_events));
        self.host(Stage::Release, 0, || {
            drop(events);
            device.close()
        })?;
        let total = self.started.elapsed();
        Ok(Report { backend, device: name, elements, traffic, total, spans: self.spans })
    }

    fn labelled(
        &mut self,
        stream: &Stream,
        stage: Stage,
        label: &'static str,
        bytes: usize,
        queue: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let device = stream.device();
        if self.origin.is_none() {
            let mut event = device.event()?;
            stream.record(&mut event)?;
            event.synchronize()?;
            self.origin = Some((event, self.started.elapsed()));
        }
        let mut events = match self.spare_events.pop() {
            Some(events) => events,
            None => [device.event()?, device.event()?],
        };
        stream.record(&mut events[0])?;
        queue()?;
        stream.record(&mut events[1])?;
        let (start, end, stream) = (Duration::ZERO, Duration::ZERO, Some(self.number(stream)));
        self.pending.push((Span { stage, label, stream, start, end, bytes }, events));
        Ok(())
    }

    fn read_events(&mut self, wanted: impl Fn(&Span) -> bool) -> Result<()> {
        let Some((origin, passed)) = &self.origin else { return Ok(()) };
        for (span, events) in self.pending.extract_if(.., |(span, _)| wanted(span)) {
            let start = *passed + events[0].since(origin)?;
            // The driver's milliseconds are an f32, so a short span is measured on its own.
            self.spans.push(Span { start, end: start + events[1].since(&events[0])?, ..span });
            self.spare_events.push(events);
        }
        Ok(())
    }

    fn number(&mut self, stream: &Stream) -> usize {
        let handle = stream.as_raw() as usize;
        self.streams.iter().position(|&known| known == handle).unwrap_or_else(|| {
            self.streams.push(handle);
            self.streams.len() - 1
        })
    }
}

impl Report {
    /// Times a last step on the host, after the device is closed.
    pub fn then<T>(&mut self, stage: Stage, work: impl FnOnce() -> T) -> T {
        let (clock, start) = (Instant::now(), self.total);
        let result = work();
        self.total += clock.elapsed();
        let label = stage.name();
        self.spans.push(Span { stage, label, stream: None, start, end: self.total, bytes: 0 });
        result
    }
}
