//! Functions for a whole block: barriers, votes and shuffles, with branches round and between them.
//!
//! Each variable is the same throughout one [`Scope`], and a statement is only made where all
//! threads that it needs will reach it. So every such function is a legal CUDA program.

use super::Generator;
use crate::Type;

const WORD: Type = Type::Unsigned(32);

/// The threads that share a value, or that reach a statement together.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Block,
    Warp,
    Thread,
}

/// The variable of each scope.
const VARIABLES: [(&str, Type); 3] = [("u", WORD), ("w", WORD), ("v", WORD)];

/// What `p` and `q` stand for. The same test is made many times, which invites jump threading.
const TESTS: [&str; 7] = [
    "t == 0",
    "t == 0",
    "t % 32 == 0",
    "t < 16",
    "t % 2 == 1",
    "t < u as usize % 64",
    "v & 4 == 0",
];

/// In these, `#p` is a condition and `#v` a word, which both differ between threads. `#u` is a word
/// that all threads at the statement share.
#[rustfmt::skip]
const FOR_THREAD: &[&str] = &[
    "v = v * 3 + #v;", "*own += v;", "*own.add(THREADS) ^= #v;", "own.write_volatile(v);",
    "v += own.read_volatile();", "v ^= AtomicU32::from_ptr(own).fetch_add(1, Relaxed);",
    "AtomicU32::from_ptr(total).fetch_add(v, Relaxed);",
];

/// A value `mine` that only some threads fetch, and what all then do with it. In a loop, LLVM may
/// peel an iteration for the threads whose value is constant.
const TAKEN: &[&str] = &["own.read_volatile()", "AtomicU32::from_ptr(own).fetch_add(1, Relaxed)"];
const USES: &[&str] = &["v += mine;", "*own.add(THREADS) = mine;", "own.write_volatile(mine);"];

#[rustfmt::skip]
const FOR_WARP: &[&str] = &[
    "sync_warp(!0).await;",
    "w += warp_vote_ballot(!0, #p).await;",
    "w += warp_vote_any(!0, #p).await as u32;",
    "w ^= warp_vote_all(!0, #p).await as u32;",
    "w = warp_shuffle_idx(!0, v, #u % 32, 32).await.0;",
    "v += warp_shuffle_idx(!0, v, #v % 32, 32).await.0;",
    "v += warp_shuffle_xor(!0, v, #u % 32, 32).await.0;",
    "v += warp_shuffle_up(!0, v, 1, 32).await.0;",
    "v ^= warp_shuffle_down(!0, #v, 16, 32).await.0;",
    "v += from_next_lane(v).await;",
    "{ let joins = #p; let mask = warp_vote_ballot(!0, joins).await;
        if joins { v += warp_shuffle_idx(mask, v, mask.trailing_zeros(), 32).await.0 } }",
];

#[rustfmt::skip]
const FOR_BLOCK: &[&str] = &[
    "sync_threads().await;", "sync_threads().await;", "sync_threads().await;",
    "u += sync_threads_count(#p as u32).await;",
    "u += sync_threads_or(#p as u32).await;",
    "u ^= sync_threads_and(#p as u32).await;",
    "v += from_thread(v, #v).await;",
    "*tile().add(t) = v; sync_threads().await;
        u = *tile().add(#u as usize % THREADS); sync_threads().await;",
];

impl Generator {
    /// The whole body of a function.
    pub(super) fn block(&mut self) {
        let (u, v) = (self.expression(WORD, 0), self.expression(WORD, 0));
        let [p, q] = [(); 2].map(|()| self.pick(&TESTS));
        // Expressions read the first 128 bytes of `memory`, so no thread writes those.
        self.line("let (t, total) = (thread_idx_x() as usize, memory.cast::<u32>().add(32));");
        self.line("let own = memory.cast::<u32>().add(THREADS + t);");
        self.line("let ticks = own.add(2 * THREADS);");
        self.line(&format!("let (mut u, mut v) = ({u}, {v} + view::<u32>(input, THREADS)[t]);"));
        self.line("let mut w = u + t as u32 / 32;");
        self.line(&format!("let (p, q) = ({p}, {q});"));
        let scope = self.pick(&[Scope::Block, Scope::Block, Scope::Block, Scope::Warp]);
        self.steps(scope, 2);
        self.line("*ticks += v + 3 * w + 5 * u;");
    }

    /// A few statements, which the threads of `scope` reach together.
    fn steps(&mut self, scope: Scope, depth: u32) {
        for _ in 0..self.rng.u32(1..=depth + 1) {
            match self.rng.u8(if depth == 0 { 0..4 } else { 0..10 }) {
                0 => self.divergent(None),
                1..4 => self.meeting(scope),
                4 | 5 => self.uniform_branch(scope, depth - 1),
                6 | 7 => self.uniform_loop(scope, depth - 1),
                _ => self.queue(scope, depth - 1),
            }
        }
    }

    /// Work for only some threads: those for which `condition`, or a new one, holds.
    fn divergent(&mut self, condition: Option<&str>) {
        let condition = condition.map_or_else(|| self.condition(Scope::Thread), str::to_owned);
        let [then, otherwise] = [(); 2].map(|()| self.pick(FOR_THREAD));
        let template = match self.rng.u8(..10) {
            0 | 1 => format!("if {condition} {{ {then} }} else {{ {otherwise} }}"),
            2 => format!("if {condition} {{ for _ in 0..v % 3 {{ {then} }} }}"),
            3..6 => {
                let (value, then) = (self.pick(TAKEN), self.pick(USES));
                format!("let mine = if {condition} {{ {value} }} else {{ 0 }}; {then}")
            }
            _ => format!("if {condition} {{ {then} }}"),
        };
        self.filled(&template, Scope::Thread);
    }

    /// A call that waits for other threads, often between two branches on one condition.
    fn meeting(&mut self, scope: Scope) {
        let is_barrier = scope == Scope::Block && self.rng.u8(..3) != 0;
        let template = self.pick(if is_barrier { FOR_BLOCK } else { FOR_WARP });
        let scope = if is_barrier { Scope::Block } else { Scope::Warp };
        self.between_branches(3, |generator| generator.filled(template, scope));
    }

    /// Writes `inside`, one time in `odds` with a branch on the same condition at either end.
    fn between_branches(&mut self, odds: u8, inside: impl FnOnce(&mut Self)) {
        let condition = (self.rng.u8(..odds) == 0).then(|| self.pick(&["p", "p", "q"]));
        condition.inspect(|it| self.divergent(Some(it)));
        inside(self);
        condition.inspect(|it| self.divergent(Some(it)));
    }

    fn narrower(&mut self, scope: Scope) -> Scope {
        if self.rng.u8(..4) == 0 { Scope::Warp } else { scope }
    }

    fn uniform_branch(&mut self, scope: Scope, depth: u32) {
        let scope = self.narrower(scope);
        let condition = self.condition(scope);
        self.line(&format!("if {condition} {{"));
        self.steps(scope, depth);
        if self.rng.bool() {
            self.line("} else {");
            self.steps(scope, depth);
        }
        self.line("}");
    }

    fn uniform_loop(&mut self, scope: Scope, depth: u32) {
        let scope = self.narrower(scope);
        let header = self.pick(&["for _ in 0..3", "for _ in 0..#u % 5", "loop", "loop"]);
        self.filled(&format!("let mut left = 1 + #u % 4; {header} {{"), scope);
        self.between_branches(2, |generator| {
            generator.meeting(scope);
            if header == "loop" {
                generator.line("if left == 0 { break } left -= 1;");
            } else if generator.rng.bool() {
                let condition = generator.condition(scope);
                let jump = generator.pick(&["break", "continue"]);
                generator.line(&format!("if {condition} {{ {jump} }}"));
            }
            generator.steps(scope, depth);
        });
        self.line("}");
    }

    /// A loop as round a work queue: its state is in memory, and a vote ends it. It carries no value
    /// in a register, so LLVM can thread a jump from its last branch through its header.
    fn queue(&mut self, scope: Scope, depth: u32) {
        let scope = self.narrower(scope);
        self.filled("let last = *ticks + 1 + #u % 4; loop {", scope);
        self.line("let (mut u, mut w, mut v) = (u, w, v);");
        self.between_branches(1, |generator| {
            generator.line("*ticks += 1;");
            generator.line(match scope {
                Scope::Block => "if sync_threads_or((*ticks > last) as u32).await != 0 { break }",
                _ => "if warp_vote_any(!0, *ticks > last).await { break }",
            });
            generator.steps(scope, depth);
            generator.line("*own += v + 3 * w + 5 * u;");
        });
        self.line("}");
    }

    /// A `bool` on which the threads of `scope` agree.
    fn condition(&mut self, scope: Scope) -> String {
        match self.rng.u8(..4) {
            0 => self.with(&VARIABLES[..=scope as usize], Type::Bool, 1),
            _ if scope == Scope::Thread => self.pick(&["p", "p", "q", "!p", "v % 3 == 0"]).into(),
            _ => format!("{} >> {} & 1 == 0", VARIABLES[scope as usize].0, self.rng.u8(..3)),
        }
    }

    /// Writes a statement from a template, for the threads of `scope`.
    fn filled(&mut self, template: &str, scope: Scope) {
        let mut parts = template.split('#');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (hole, rest) = part.split_at(1);
            let depth = u32::from(self.rng.u8(..4) == 0);
            let filling = match hole {
                "p" => self.condition(Scope::Thread),
                "v" => self.with(&VARIABLES, WORD, depth),
                _ => self.with(&VARIABLES[..=scope as usize], WORD, depth),
            };
            text += &format!("({filling}){rest}");
        }
        self.line(&text);
    }
}
