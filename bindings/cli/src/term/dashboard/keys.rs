//! What each key does in `top`.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::Dashboard;

const LONGEST_QUERY: usize = 256;

/// What a key asks for that takes the terminal or the table.
pub enum Request {
    Quit,
    Suspend,
    Redraw,
    Jump,
    MarkSeen,
}

impl Dashboard {
    pub fn press(&mut self, key: KeyEvent) -> Option<Request> {
        self.notice = None;
        let control = key.modifiers.contains(KeyModifiers::CONTROL);
        match key.code {
            KeyCode::Char('c') if control => return Some(Request::Quit),
            KeyCode::Char('z') if control => return Some(Request::Suspend),
            KeyCode::Char('l') if control => return Some(Request::Redraw),
            KeyCode::Char('u') if control => self.edit_query(String::clear),
            // Some terminals send this for Backspace.
            KeyCode::Char('h') if control => return self.press(KeyCode::Backspace.into()),
            KeyCode::Char(_) if control => {}

            KeyCode::Esc if self.is_typing || !self.query.is_empty() => {
                self.is_typing = false;
                self.edit_query(String::clear);
            }
            KeyCode::Enter if self.is_typing => self.is_typing = false,
            KeyCode::Backspace if self.is_typing => self.edit_query(|query| _ = query.pop()),
            KeyCode::Char(_) if self.is_typing && self.query.len() >= LONGEST_QUERY => {}
            KeyCode::Char(letter) if self.is_typing => self.edit_query(|query| query.push(letter)),

            KeyCode::Char('q' | 'Q') | KeyCode::Esc => return Some(Request::Quit),
            KeyCode::Enter => return Some(Request::Jump),
            KeyCode::Char('s') => return Some(Request::MarkSeen),
            KeyCode::Char('/') => self.is_typing = true,
            KeyCode::Char('d') => self.wants_detail = Some(!self.has_detail()),
            KeyCode::Up | KeyCode::Char('k') => self.select(self.selected.saturating_sub(1)),
            KeyCode::Down | KeyCode::Char('j') => self.select(self.selected + 1),
            KeyCode::PageUp => self.select(self.selected.saturating_sub(self.page)),
            KeyCode::PageDown | KeyCode::Char(' ') => self.select(self.selected + self.page),
            KeyCode::Home | KeyCode::Char('g') => self.select(0),
            KeyCode::End | KeyCode::Char('G') => self.select(usize::MAX),
            _ => {}
        }
        None
    }

    fn select(&mut self, place: usize) {
        self.selected = place.min(self.listed.len().saturating_sub(1));
        self.is_steered = true;
    }

    fn edit_query(&mut self, edit: impl FnOnce(&mut String)) {
        edit(&mut self.query);
        // If the selected session does not pass, the first that does is the best guess.
        if self.selection().is_some_and(|it| !super::matches(it, &self.query.to_lowercase())) {
            self.listed.clear();
        }
        self.is_steered = true;
        self.arrange();
    }
}
