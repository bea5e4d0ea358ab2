use kernel_runtime::prelude::*;

/// Civil dates, weekdays and ISO 8601 text.
#[device]
pub mod calendar {
    use core::num::NonZeroU8;
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    #[repr(i8)]
    enum Weekday {
        Monday = -2,
        Tuesday,
        Wednesday,
        Thursday,
        Friday,
        Saturday = 1 << 3,
        Sunday,
    }
    impl Weekday {
        const ALL: [Self; 7] = [
            Self::Monday,
            Self::Tuesday,
            Self::Wednesday,
            Self::Thursday,
            Self::Friday,
            Self::Saturday,
            Self::Sunday,
        ];
    }
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    struct Date {
        year: i32,
        month: u8,
        day: u8,
    }
    const FEBRUARY: u8 = 2;
    const EPOCH: Date = Date { year: 1970, month: 1, day: 1 };
    const fn is_leap(year: i32) -> bool {
        matches!((year % 4, year % 100, year % 400), (0, 1.. | ..=-1, _) | (_, _, 0))
    }
    const fn month_length(year: i32, month: u8) -> Option<NonZeroU8> {
        NonZeroU8::new(match month {
            FEBRUARY if is_leap(year) => 29,
            FEBRUARY => 28,
            4 | 6 | 9 | 11 => 30,
            1..13 => 31,
            _ => 0,
        })
    }
    impl Date {
        fn from_days(days: i32) -> Self {
            let z = days + 719_468;
            let (era, doe) = (z.div_euclid(146_097), z.rem_euclid(146_097));
            let yoe = (doe - doe / 1460 + doe / 36_524 - doe / 146_096) / 365;
            let doy = doe - (365 * yoe + yoe / 4 - yoe / 100);
            let mp = (5 * doy + 2) / 153;
            let month;
            let year;
            if mp < 10 {
                month = mp + 3;
                year = yoe
            } else {
                (month, year) = (mp - 9, yoe + 1)
            }
            Date {
                year: year + era * 400,
                month: month as u8,
                day: (doy - (153 * mp + 2) / 5 + 1) as u8,
            }
        }
        fn ordinal(&self) -> u16 {
            (1..self.month)
                .flat_map(|m| month_length(self.year, m))
                .map(|n| u16::from(n.get()))
                .sum::<u16>()
                + self.day as u16
        }
        fn parse(text: &[u8]) -> Option<Self> {
            let mut fields = text.split(|&c| c == b'-').map(|digits| {
                digits
                    .iter()
                    .try_fold(0i32, |n, c| c.is_ascii_digit().then(|| n * 10 + (c - b'0') as i32))
            });
            let (Some(year), Some(month @ 1..=12), Some(day)) =
                (fields.next()?, fields.next()?, fields.next()?)
            else {
                return None;
            };
            let date = Date { year, month: month as _, day: u8::try_from(day).ok()? };
            (1..=month_length(year, date.month)?.get()).contains(&date.day).then_some(date)
        }
    }
    fn zone(name: &[u8]) -> i8 {
        match name {
            b"UTC" | b"Z" => 0,
            b"CET" => 1,
            [b'E' | b'P', .., b'T'] => -5,
            [] => i8::MIN,
            _ => i8::MAX,
        }
    }
    pub fn run(a: i16, b: u32) -> u64 {
        let date = Date::from_days(a.into());
        let weekday = Weekday::ALL[(a as i32 + 3).rem_euclid(7) as usize];
        let mut text = *b"2024-02-29";
        text[b as usize % 10] = b'0' + (b >> 4) as u8 % 12;
        let order = match Date::parse(&text) {
            _ if matches!(date, EPOCH) => 5,
            Some(other) => date.clamp(EPOCH, other.max(EPOCH)).cmp(&other) as i8,
            None => 9,
        };
        let names: [&[u8]; 4] = [b"Z", b"CET", b"EST", b""];
        u64::from_le_bytes([
            date.ordinal() as u8,
            date.month,
            weekday as u8,
            (weekday >= Weekday::Saturday).into(),
            order as u8,
            zone(names[b as usize % 4]) as u8,
            date.year as u8,
            0,
        ])
    }
}
