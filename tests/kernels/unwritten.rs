//! Memory that nothing has written is zeros to every safe call, and a replay gives what direct calls
//! give. The simulator fills new memory with other bytes, and names any read of them.

#![forbid(unsafe_code)]

use std::ops::Range;

use fixture_kernels::safe::{STENCIL, saxpy};
use gpu::{DeviceBuffer, Result, Slice, Stream, launch};
use tokio::runtime::Builder;

use crate::fixture::{Gpu, assert_refused, in_subprocess, on_simulator};

const LEN: usize = 24;
/// Of the buffers, the first so many outlive a round of steps.
const KEPT: usize = 3;
const BUFFERS: usize = 5;

type Model = [[f32; LEN]; BUFFERS];

/// A fill, a copy or a launch, from a range of one buffer to a range of another.
struct Step {
    kind: u8,
    from: (usize, Range<usize>),
    to: (usize, Range<usize>),
}

impl Step {
    fn random(random: &mut fastrand::Rng, buffers: usize) -> Self {
        let (len, from) = (random.usize(..=LEN), random.usize(..buffers));
        let to = (from + random.usize(1..buffers)) % buffers;
        let [from, to] = [from, to].map(|it| (it, random.usize(..=LEN - len)));
        let [from, to] = [from, to].map(|(buffer, at)| (buffer, at..at + len));
        Self { kind: random.u8(..4), from, to }
    }

    fn queue(&self, stream: &Stream, buffers: &mut [&mut DeviceBuffer<f32>]) -> Result<()> {
        let [from, to] = buffers.get_disjoint_mut([self.from.0, self.to.0]).unwrap();
        let (from, to) = (from.slice(self.from.1.clone())?, to.slice_mut(self.to.1.clone())?);
        match self.kind {
            0 => stream.fill(to, 1.0),
            1 => stream.copy(from, to),
            _ => launch!(stream, saxpy(0.5, from, to)),
        }
    }

    fn apply(&self, model: &mut Model) {
        let from = model[self.from.0];
        for (y, x) in model[self.to.0][self.to.1.clone()].iter_mut().zip(&from[self.from.1.clone()])
        {
            *y = [1.0, *x, *y + 0.5 * x][usize::from(self.kind.min(2))];
        }
    }
}

/// Queues the steps, with two temporary buffers of its own.
fn round(stream: &Stream, steps: &[Step], kept: &mut [DeviceBuffer<f32>; KEPT]) -> Result<()> {
    let mut temporary = [stream.alloc_scratch(LEN)?, stream.device().alloc(LEN)?];
    let mut buffers: Vec<_> = kept.iter_mut().chain(&mut temporary).collect();
    steps.iter().try_for_each(|step| step.queue(stream, &mut buffers))
}

/// The elements, by one of the ways that safe code has to see them.
fn look(gpu: &Gpu, from: Slice<'_, f32>, way: u8) -> Result<Vec<f32>> {
    let (stream, len) = (&gpu.stream, from.len());
    match way {
        0 => stream.to_vec(from),
        1 => {
            let mut values = vec![9.0; len];
            stream.download(from, &mut values).map(|()| values)
        }
        2 => Builder::new_current_thread().build().unwrap().block_on(stream.to_vec_async(from)),
        3 => {
            let mut pinned = gpu.device.to_pinned(&vec![9.0; len])?;
            stream.copy(from, &mut pinned).and_then(|()| Ok(pinned.read()?.to_vec()))
        }
        4 => {
            let mut managed = gpu.device.alloc_managed(len)?;
            stream.copy(from, &mut managed).and_then(|()| Ok(managed.read()?.to_vec()))
        }
        _ => {
            from.address();
            stream.to_vec(from)
        }
    }
}

#[test]
fn random_calls_and_their_replays_agree_with_a_model() -> Result<()> {
    let gpu = Gpu::with("safe");
    let streams = [gpu.device.stream()?, gpu.device.stream()?];
    for (seed, replays) in (0..80).flat_map(|seed| [(seed, false), (seed, true)]) {
        let (mut random, mut model) = (fastrand::Rng::with_seed(seed), Model::default());
        let steps: Vec<_> =
            (0..random.u8(1..9)).map(|_| Step::random(&mut random, BUFFERS)).collect();
        let mut kept =
            [gpu.device.alloc(LEN)?, streams[0].alloc_pooled(LEN)?, gpu.device.alloc(LEN)?];
        let capture = || gpu.device.capture(|stream| round(stream, &steps, &mut kept));
        let graph = replays.then(capture).transpose()?;
        for iteration in 0..10 {
            let (stream, buffer) = (&streams[random.usize(..2)], random.usize(..KEPT));
            let range = random.usize(..LEN / 2)..random.usize(LEN / 2..=LEN);
            match random.u8(..8) {
                0..3 => {
                    match &graph {
                        Some(graph) => stream.replay(graph)?,
                        None => round(stream, &steps, &mut kept)?,
                    }
                    model[KEPT..].fill([0.0; LEN]);
                    steps.iter().for_each(|step| step.apply(&mut model));
                }
                3 => {
                    let step = Step::random(&mut random, KEPT);
                    step.queue(stream, &mut kept.each_mut())?;
                    step.apply(&mut model);
                }
                4 => {
                    let new = gpu.device.alloc(range.len())?;
                    stream.copy(&new, kept[buffer].slice_mut(range.clone())?)?;
                    model[buffer][range].fill(0.0);
                }
                5 => {
                    stream
                        .upload(&vec![3.0; range.len()], kept[buffer].slice_mut(range.clone())?)?;
                    model[buffer][range].fill(3.0);
                }
                _ => {
                    let got = look(&gpu, kept[buffer].slice(range.clone())?, random.u8(..6))?;
                    assert_eq!(got, model[buffer][range], "seed {seed}, {replays}, at {iteration}");
                }
            }
        }
        for (buffer, expected) in kept.iter().zip(model) {
            assert_eq!(gpu.get(buffer), expected, "seed {seed}, {replays}");
        }
    }
    Ok(())
}

#[test]
fn a_buffer_that_outlives_its_capture_keeps_its_values_unless_it_is_scratch() -> Result<()> {
    let gpu = Gpu::with("safe");
    let (x, mut made) = (gpu.put(&[1.0_f32]), Vec::new());
    let graph = gpu.device.capture(|stream| {
        made = vec![gpu.device.alloc(1)?, stream.alloc_scratch(1)?];
        made.iter_mut().try_for_each(|y| launch!(stream, saxpy(1.0, &x, y)))
    })?;
    assert_eq!([gpu.get(&made[0]), gpu.get(&made[1])], [[0.0], [0.0]]);
    (0..3).try_for_each(|_| gpu.stream.replay(&graph))?;
    assert_eq!([gpu.get(&made[0]), gpu.get(&made[1])], [[3.0], [1.0]]);

    // No replay could bring this buffer's first value back.
    let changes =
        gpu.device.capture(|stream| launch!(stream, saxpy(1.0, &x, &mut gpu.put(&[5.0]))));
    assert_refused(changes, "a second replay would start from other values");
    let reads =
        gpu.device.capture(|stream| launch!(stream, saxpy(1.0, &gpu.put(&[5.0]), &mut made[0])))?;
    (0..2).try_for_each(|_| gpu.stream.replay(&reads))?;
    assert_eq!(gpu.get(&made[0]), [13.0]);
    Ok(())
}

#[test]
fn the_host_cannot_come_between_two_parts_of_a_graph() -> Result<()> {
    let gpu = Gpu::with("safe");
    let (mut x, mut y) = (gpu.device.alloc_pinned(1)?, gpu.device.alloc_pinned(1)?);
    let graph = gpu.device.capture(|stream| {
        x.write()?[0] = 2.0;
        launch!(stream, saxpy(1.0, &x, &mut y))?;
        assert_eq!(*x.read()?, [2.0]);
        let refused = [
            x.write().map(drop),
            y.read().map(drop),
            gpu.stream.to_vec(&y).map(drop),
            gpu.stream.upload(&[1.0], &mut x),
            gpu.device.write_constant(&STENCIL, &[[0; 3]; 3]),
        ];
        refused.into_iter().for_each(|result| assert_refused(result, "cannot be captured"));
        Result::Ok(())
    })?;
    gpu.stream.replay(&graph)?;
    assert_eq!(*y.read()?, [2.0]);
    Ok(())
}

#[test]
fn an_input_that_nothing_wrote_is_noted_on_the_simulator() {
    let printed = in_subprocess(&[], 0, |_| {
        let gpu = Gpu::with("safe");
        for _ in 0..2 {
            let [mut x, mut y] = [(); 2].map(|()| gpu.room::<f32>(4));
            gpu.stream.upload(&[1.0], x.slice_mut(..1).unwrap()).unwrap();
            launch!(gpu.stream, saxpy(1.0, &x, &mut y)).unwrap();
            launch!(gpu.stream, saxpy(1.0, &y, &mut x)).unwrap();
        }
    });
    let note = "note: nothing has written 12 of the 16 bytes of parameter 2 of kernel `saxpy`";
    let notes = usize::from(on_simulator());
    let counts =
        [note, "nothing has written", "unwritten.rs:"].map(|it| printed.matches(it).count());
    assert_eq!(counts, [notes; 3], "{printed}");
}
