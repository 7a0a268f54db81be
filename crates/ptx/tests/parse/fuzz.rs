//! Mutated text gives a module or an error on one of its lines, and never a panic.

use fastrand::Rng;

const SAMPLE: &str = include_str!("sample.ptx");
const INSERTIONS: &str = "{ } ( ) [ ] < > , ; : | @ ! - _ \" \\ /* // é \0 0 -1 4294967296 \
    9223372036854775808 0f 1e999 .v8 .b128 .pred .extern .reg .param [] = generic( 0xFF(";

fn check(text: &str) -> bool {
    let outline = ptx::outline(text);
    match ptx::parse(text) {
        Ok(_) => outline.map(|_| true).unwrap_or_else(|error| panic!("{error} in:\n{text}")),
        Err(error) => {
            let lines = text.split('\n').count() as u32;
            assert!((1..=lines).contains(&error.line), "{error} in:\n{text}");
            false
        }
    }
}

#[test]
fn every_prefix() {
    let whole = (0..=SAMPLE.len()).filter(|&end| check(&SAMPLE[..end])).count();
    assert!(whole > 10, "only {whole} prefixes parse");
}

#[test]
fn seeded_mutations() {
    let pieces: Vec<_> = SAMPLE.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
    let insertions: Vec<_> = INSERTIONS.split(' ').collect();
    let mut rng = Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..5000 {
        let mut text = pieces.clone();
        for _ in 0..rng.usize(1..4) {
            let (at, other) = (rng.usize(..text.len()), rng.usize(..text.len()));
            match rng.u8(..4) {
                0 => drop(text.remove(at)),
                1 => text.swap(at, other),
                2 => text[at] = text[other],
                _ => text.insert(at, insertions[rng.usize(..insertions.len())]),
            }
        }
        accepted += usize::from(check(&text.concat()));
    }
    assert!((100..4900).contains(&accepted), "{accepted} mutants parse");
}
