//! What the ranks do together. Every rank must make each of these calls, even after an error of its
//! own, or the others wait for ever. [`Ranks::agree`] is where they all learn of it, and stop.

use std::ops::Range;

use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::request::WaitGuard;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Root, Source};

/// Some rank has failed, and has said why.
pub struct Stopped;

pub struct Ranks(pub SimpleCommunicator);

impl Ranks {
    pub fn own(&self) -> usize {
        self.0.rank() as usize
    }

    pub fn count(&self) -> usize {
        self.0.size() as usize
    }

    /// This rank's number among those on its machine.
    pub fn local(&self) -> u32 {
        self.0.split_shared(0).rank() as u32
    }

    /// The rows that `rank` has of `total`. Shares differ by at most one row.
    pub fn share(&self, rank: usize, total: usize) -> Range<usize> {
        rank * total / self.count()..(rank + 1) * total / self.count()
    }

    /// Goes on only if every rank succeeded. Otherwise the first that did not prints its error.
    pub fn agree<T>(&self, result: anyhow::Result<T>) -> Result<T, Stopped> {
        let (own, mut first) = (if result.is_ok() { i32::MAX } else { self.0.rank() }, 0);
        self.0.all_reduce_into(&own, &mut first, SystemOperation::min());
        match result {
            Ok(value) if first == i32::MAX => return Ok(value),
            Err(error) if first == own => eprintln!("error: rank {own}: {error:#}"),
            _ => {}
        }
        // The launcher ends all ranks once one exits, so none may before the error is out.
        self.0.barrier();
        Err(Stopped)
    }

    /// Sends the two rows of `edges` up and down, and receives those of `halos` from there. A halo
    /// with no rank beyond it stays as it is.
    pub fn exchange(&self, edges: &[f32], halos: &mut [f32]) {
        let width = edges.len() / 2;
        let neighbours = [self.0.rank() - 1, self.0.rank() + 1]
            .map(|rank| (0..self.0.size()).contains(&rank).then(|| self.0.process_at_rank(rank)));
        mpi::request::scope(|scope| {
            let mut sends = Vec::new();
            for (neighbour, edge) in neighbours.iter().zip(edges.chunks(width)) {
                sends.extend(
                    neighbour.as_ref().map(|to| WaitGuard::from(to.immediate_send(scope, edge))),
                );
            }
            for (neighbour, halo) in neighbours.iter().zip(halos.chunks_mut(width)) {
                if let Some(from) = neighbour {
                    from.receive_into(halo);
                }
            }
        });
    }

    /// The largest of all ranks' values.
    pub fn max(&self, value: f32) -> f32 {
        let mut largest = 0.0;
        self.0.all_reduce_into(&value, &mut largest, SystemOperation::max());
        largest
    }

    /// All ranks' cells, in order, on rank 0.
    pub fn gather(&self, cells: &[f32], rows: usize, width: usize) -> Option<Vec<f32>> {
        let root = self.0.process_at_rank(0);
        if self.own() != 0 {
            root.gather_varcount_into(cells);
            return None;
        }
        let shares = (0..self.count()).map(|rank| self.share(rank, rows));
        let (counts, starts): (Vec<i32>, Vec<i32>) =
            shares.map(|it| ((it.len() * width) as i32, (it.start * width) as i32)).unzip();
        let mut plate = vec![0.0; rows * width];
        root.gather_varcount_into_root(
            cells,
            &mut PartitionMut::new(&mut plate[..], counts, starts),
        );
        Some(plate)
    }
}
