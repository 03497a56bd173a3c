//! Remembers what was made of a text lately. Roots are often copies of each other, so the same
//! expressions and data files come up again and again.

use rustc_hash::FxHashMap;

/// It forgets everything when it is full, which is cheap and keeps what is in use now.
pub struct Memo<T> {
    by_text: FxHashMap<Box<str>, T>,
    weight: usize,
    capacity: usize,
}

impl<T> Memo<T> {
    /// `capacity` is in whichever unit the weights have.
    pub fn new(capacity: usize) -> Memo<T> {
        Memo { by_text: FxHashMap::default(), weight: 0, capacity }
    }

    pub fn get(&self, text: &str) -> Option<&T> {
        self.by_text.get(text)
    }

    /// Something so heavy that it would crowd out the rest is not kept.
    pub fn keep(&mut self, text: &str, made: T, weight: usize) {
        if weight > self.capacity / 8 {
            return;
        }
        if self.weight + weight > self.capacity {
            *self = Memo::new(self.capacity);
        }
        self.weight += weight;
        self.by_text.insert(text.into(), made);
    }
}

#[cfg(test)]
mod tests {
    use super::Memo;

    #[test]
    fn it_never_holds_more_than_its_capacity() {
        let mut memo = Memo::new(16);
        memo.keep("heavy", 0, 3);
        for number in 1..=8 {
            memo.keep(&number.to_string(), number, 2);
        }
        assert_eq!([memo.get("heavy"), memo.get("1"), memo.get("8")], [None, Some(&1), Some(&8)]);
        memo.keep("9", 9, 2);
        assert_eq!([memo.get("8"), memo.get("9")], [None, Some(&9)]);
    }
}
