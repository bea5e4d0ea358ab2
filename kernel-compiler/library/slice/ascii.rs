impl [u8] {
    pub fn is_ascii(&self) -> bool {
        self.iter().all(|byte| byte.is_ascii())
    }

    pub fn eq_ignore_ascii_case(&self, other: &[u8]) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(a, b)| a.eq_ignore_ascii_case(b))
    }

    pub fn make_ascii_uppercase(&mut self) {
        for byte in self {
            byte.make_ascii_uppercase();
        }
    }

    pub fn make_ascii_lowercase(&mut self) {
        for byte in self {
            byte.make_ascii_lowercase();
        }
    }

    pub fn trim_ascii_start(&self) -> &[u8] {
        let mut start: usize = 0;
        while start < self.len() && intrinsics::element(self, start).is_ascii_whitespace() {
            start += 1;
        }
        tail(self, start)
    }

    pub fn trim_ascii_end(&self) -> &[u8] {
        let mut end = self.len();
        while end > 0 && intrinsics::element(self, end - 1).is_ascii_whitespace() {
            end -= 1;
        }
        head(self, end)
    }

    pub fn trim_ascii(&self) -> &[u8] {
        self.trim_ascii_start().trim_ascii_end()
    }
}
