//! A Markdown page, as its blocks of code.

/// A fenced block.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    /// The text between the last block and this one.
    pub prose: &'a str,
    pub language: &'a str,
    pub code: &'a str,
}

pub fn blocks(page: &str) -> Vec<Block<'_>> {
    let parts: Vec<&str> = page.split("```").collect();
    let blocks = parts.chunks_exact(2).map(|pair| {
        let (language, code) = pair[1].split_once('\n').unwrap_or_default();
        Block { prose: pair[0], language, code }
    });
    blocks.collect()
}

impl<'a> Block<'a> {
    /// The file, the old text and the new of each "In `file`, change `old` to `new`" before it.
    pub fn changes(&self) -> impl Iterator<Item = [&'a str; 3]> {
        self.prose.split("In `").skip(1).filter_map(|rest| {
            match rest.split('`').take(5).collect::<Vec<_>>()[..] {
                [file, verb, old, _, new] if verb.contains("change") => Some([file, old, new]),
                _ => None,
            }
        })
    }
}
