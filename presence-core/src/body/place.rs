//! Lines and columns of a text.

pub(crate) struct Place {
    pub line: usize,
    pub column: usize,
    pub offset: usize,
}

/// Turns byte offsets into places. LF, CRLF and a lone CR each end a line.
pub(crate) struct Locator<'a> {
    text: &'a str,
    /// Where each line starts, in bytes and in code points.
    lines: Vec<(usize, usize)>,
}

impl<'a> Locator<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut lines = vec![(0, 0)];
        for (offset, (at, c)) in text.char_indices().enumerate() {
            if c == '\n' || (c == '\r' && !text[at + 1..].starts_with('\n')) {
                lines.push((at + 1, offset + 1));
            }
        }
        Self { text, lines }
    }

    pub fn find(&self, at: usize) -> Place {
        let line = self.lines.partition_point(|&(start, _)| start <= at);
        let (start, offset) = self.lines[line - 1];
        let before = self.text[start..at].chars().count();
        Place { line, column: before + 1, offset: offset + before }
    }
}
