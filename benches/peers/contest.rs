//! Times several ways to do the same work, and prints a table of them.

use std::time::{Duration, Instant};

use kernel_runtime::{Device, Error};

use crate::Result;
use crate::cuda::Cuda;

/// The timings of each entrant. Entrants take turns, so that a drift in the clocks meets them all.
const ROUNDS: usize = 21;

/// What one timing covers.
#[derive(Clone, Copy)]
pub enum Clock {
    /// This many runs, by the device's clock, queued behind one that is not timed.
    Device(u32),
    /// This many runs and the wait for them, by the host's clock.
    Host(u32),
}

/// One piece of work, and those who do it.
pub struct Contest<'a> {
    title: String,
    clock: Clock,
    /// How much work a run is, and the unit of that much each second.
    rate: Option<(f64, &'static str)>,
    entrants: Vec<Entrant<'a>>,
}

struct Entrant<'a> {
    name: String,
    /// Of the entrants with one name, only the quickest setting is shown.
    setting: String,
    is_baseline: bool,
    time: Box<dyn FnMut() -> Result<Duration> + 'a>,
    times: Vec<Duration>,
}

impl<'a> Contest<'a> {
    pub fn new(title: impl Into<String>, clock: Clock) -> Self {
        Contest { title: title.into(), clock, rate: None, entrants: Vec::new() }
    }

    /// Also shows `amount` over the time of a run, as in `rate(bytes / 1e9, "GB/s")`.
    pub fn rate(self, amount: f64, unit: &'static str) -> Self {
        Contest { rate: Some((amount, unit)), ..self }
    }

    /// Enters one setting of a baseline. `run` queues the work on `cuda`.
    pub fn baseline(
        &mut self,
        cuda: &'a Cuda,
        name: &str,
        setting: String,
        run: impl FnMut() -> Result + 'a,
    ) {
        self.peer(cuda, &format!("CUDA C++, {name}"), setting, run)
    }

    /// The same, for a baseline that is not plain CUDA C++.
    pub fn peer(
        &mut self,
        cuda: &'a Cuda,
        name: &str,
        setting: String,
        mut run: impl FnMut() -> Result + 'a,
    ) {
        let clock = self.clock;
        self.enter(name.to_owned(), setting, true, move || match clock {
            Clock::Device(runs) => {
                run()?;
                Ok(cuda.time(|| (0..runs).try_for_each(|_| run()))? / runs)
            }
            Clock::Host(runs) => {
                let start = Instant::now();
                (0..runs).try_for_each(|_| run())?;
                cuda.sync()?;
                Ok(start.elapsed() / runs)
            }
        });
    }

    /// Enters a baseline that another process has timed.
    pub fn peer_timed(&mut self, name: &str, time: Duration) {
        self.enter(name.to_owned(), String::new(), true, move || Ok(time));
    }

    /// Enters our kernel. `run` queues the work on `device`.
    pub fn ours(
        &mut self,
        device: &'a Device,
        run: impl FnMut() -> std::result::Result<(), Error> + 'a,
    ) {
        self.ours_as(device, "", run)
    }

    /// Enters one of several forms of our kernel, with `form` after its name.
    pub fn ours_as(
        &mut self,
        device: &'a Device,
        form: &str,
        mut run: impl FnMut() -> std::result::Result<(), Error> + 'a,
    ) {
        let clock = self.clock;
        let name = format!("Rust on {}{form}", device.backend());
        self.enter(name, String::new(), false, move || match clock {
            Clock::Device(runs) => {
                run()?;
                let time = device.time(|| (0..runs).try_for_each(|_| run()))?;
                device.sync()?;
                Ok(time / runs)
            }
            Clock::Host(runs) => {
                let start = Instant::now();
                (0..runs).try_for_each(|_| run())?;
                device.sync()?;
                Ok(start.elapsed() / runs)
            }
        });
    }

    /// Enters a baseline that uses up its input. A timing is of one run by the device's clock,
    /// queued behind another, and each follows a `prepare` that is not timed.
    pub fn peer_after(
        &mut self,
        cuda: &'a Cuda,
        name: &str,
        mut prepare: impl FnMut() -> Result + 'a,
        mut run: impl FnMut() -> Result + 'a,
    ) {
        self.enter(name.to_owned(), String::new(), true, move || {
            prepare().and_then(|()| run()).and_then(|()| prepare())?;
            cuda.time(&mut run)
        });
    }

    /// The same, for our work on `data`.
    pub fn ours_after<D: 'a>(
        &mut self,
        device: &'a Device,
        mut data: D,
        prepare: impl Fn(&mut D) -> std::result::Result<(), Error> + 'a,
        run: impl Fn(&mut D) -> std::result::Result<(), Error> + 'a,
    ) {
        self.enter(format!("Rust on {}", device.backend()), String::new(), false, move || {
            prepare(&mut data).and_then(|()| run(&mut data)).and_then(|()| prepare(&mut data))?;
            let time = device.time(|| run(&mut data))?;
            device.sync()?;
            Ok(time)
        });
    }

    fn enter(
        &mut self,
        name: String,
        setting: String,
        is_baseline: bool,
        time: impl FnMut() -> Result<Duration> + 'a,
    ) {
        let (time, times) = (Box::new(time), Vec::new());
        self.entrants.push(Entrant { name, setting, is_baseline, time, times });
    }

    /// Prints each entrant's median time and the spread of its middle half, and for ours, how many
    /// times as fast as each baseline it is.
    pub fn run(self) -> Result {
        self.speeds().map(drop)
    }

    /// [`run`](Self::run), which also gives each of ours' speed as a multiple of the best baseline's.
    pub fn speeds(mut self) -> Result<Vec<f64>> {
        self.take_turns()?;
        let settings = self.entrants.chunk_by(|a, b| a.name == b.name);
        let rows: Vec<_> =
            settings.filter_map(|s| s.iter().min_by_key(|e| e.quartile(2))).collect();
        println!("\n{}", self.title);
        for row in &rows {
            let seconds = row.quartile(2).as_secs_f64();
            let spread = (row.quartile(3) - row.quartile(1)).as_secs_f64() / seconds;
            print!("  {:<28}{:>10.2} us  ±{:>4.1}%", row.name, seconds * 1e6, spread * 50.0);
            if let Some((amount, unit)) = self.rate {
                print!("{:>8.0} {unit}", amount / seconds);
            }
            let baselines = rows.iter().filter(|other| other.is_baseline && !row.is_baseline);
            let ratios = baselines.map(|other| {
                format!("{:.3}x {}", other.quartile(2).as_secs_f64() / seconds, other.name)
            });
            println!("  {}{}", row.setting, ratios.collect::<Vec<_>>().join("; "));
        }
        let median = |row: &&Entrant| row.quartile(2).as_secs_f64();
        let best = rows.iter().filter(|row| row.is_baseline).map(median).fold(f64::MAX, f64::min);
        Ok(rows.iter().filter(|row| !row.is_baseline).map(|row| best / median(row)).collect())
    }

    /// Prints nothing, and gives the median times in the order of entry.
    pub fn medians(mut self) -> Result<Vec<Duration>> {
        self.take_turns()?;
        Ok(self.entrants.iter().map(|entrant| entrant.quartile(2)).collect())
    }

    fn take_turns(&mut self) -> Result {
        for entrant in &mut self.entrants {
            (entrant.time)()?;
        }
        for _ in 0..ROUNDS {
            for entrant in &mut self.entrants {
                entrant.times.push((entrant.time)()?);
            }
        }
        self.entrants.iter_mut().for_each(|entrant| entrant.times.sort());
        Ok(())
    }
}

impl Entrant<'_> {
    fn quartile(&self, quarters: usize) -> Duration {
        self.times[(ROUNDS - 1) * quarters / 4]
    }
}
