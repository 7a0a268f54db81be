//! A Markdown page, as its blocks of code.

/// A fenced block.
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
