//! The cheapest flow through a network, by successive shortest paths.

use std::collections::VecDeque;

/// Each arc is followed by its reverse, whose room is the arc's flow.
struct Arc {
    to: usize,
    room: f64,
    cost: f64,
}

pub(super) struct Network {
    arcs: Vec<Arc>,
    /// For each node, the arcs that leave it.
    leaving: Vec<Vec<usize>>,
    /// What each node has yet to send, or below zero to receive.
    supplies: Vec<f64>,
}

impl Network {
    pub fn new(nodes: usize) -> Network {
        Network { arcs: Vec::new(), leaving: vec![Vec::new(); nodes], supplies: vec![0.0; nodes] }
    }

    pub fn supply(&mut self, node: usize, amount: f64) {
        self.supplies[node] += amount;
    }

    /// Adds an arc, and gives its number.
    pub fn arc(&mut self, from: usize, to: usize, room: f64, cost: f64) -> usize {
        for (from, arc) in
            [(from, Arc { to, room, cost }), (to, Arc { to: from, room: 0.0, cost: -cost })]
        {
            self.leaving[from].push(self.arcs.len());
            self.arcs.push(arc);
        }
        self.arcs.len() - 2
    }

    pub fn flow(&self, arc: usize) -> f64 {
        self.arcs[arc ^ 1].room
    }

    /// Sends as much of the supplies as can reach a node that needs it.
    pub fn balance(&mut self) {
        // Most of it can go along a single arc that costs nothing, which needs no search.
        for arc in (0..self.arcs.len()).step_by(2) {
            if self.arcs[arc].cost == 0.0 {
                self.send(self.arcs[arc ^ 1].to, self.arcs[arc].to, &[arc]);
            }
        }
        for source in 0..self.supplies.len() {
            while self.supplies[source] > 0.0
                && let Some((sink, path)) = self.cheapest_path(source)
            {
                self.send(source, sink, &path);
            }
        }
    }

    /// Sends as much as the source has, the sink needs and the path has room for.
    fn send(&mut self, source: usize, sink: usize, path: &[usize]) {
        let most = self.supplies[source].min(-self.supplies[sink]);
        let amount = path.iter().fold(most, |most, &arc| most.min(self.arcs[arc].room)).max(0.0);
        self.supplies[source] -= amount;
        self.supplies[sink] += amount;
        for &arc in path {
            self.arcs[arc].room -= amount;
            self.arcs[arc ^ 1].room += amount;
        }
    }

    /// The nearest node that needs flow, and the arcs to it.
    fn cheapest_path(&self, source: usize) -> Option<(usize, Vec<usize>)> {
        let mut best = vec![(f64::INFINITY, None::<usize>); self.supplies.len()];
        best[source].0 = 0.0;
        let mut queue = VecDeque::from([(source, 0.0)]);
        while let Some((node, cost)) = queue.pop_front() {
            let is_latest = cost == best[node].0;
            for &number in self.leaving[node].iter().filter(|_| is_latest) {
                let arc = &self.arcs[number];
                if arc.room > 0.0 && cost + arc.cost < best[arc.to].0 {
                    best[arc.to] = (cost + arc.cost, Some(number));
                    queue.push_back((arc.to, cost + arc.cost));
                }
            }
        }
        let sinks =
            (0..best.len()).filter(|&node| self.supplies[node] < 0.0 && best[node].1.is_some());
        let sink = sinks.min_by(|&a, &b| best[a].0.total_cmp(&best[b].0))?;
        let path = std::iter::successors(best[sink].1, |&arc| best[self.arcs[arc ^ 1].to].1);
        Some((sink, path.collect()))
    }
}
