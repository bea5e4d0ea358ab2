//! Rotates, resizes and blurs a PNG or a JPEG.

mod files;
mod filter;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::ExitCode;
use std::str::FromStr;

use kernel_runtime::Device;

use crate::filter::Settings;

const USAGE: &str =
    "usage: image_filter INPUT OUTPUT [--angle DEGREES] [--scale FACTOR] [--radius PIXELS]";

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    match run(std::env::args_os().skip(1).map(PathBuf::from)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn run(mut args: impl Iterator<Item = PathBuf>) -> Result {
    let (mut paths, mut settings) = (Vec::new(), Settings { angle: 30.0, scale: 0.75, radius: 2 });
    while let Some(arg) = args.next() {
        match arg.to_str().filter(|arg| arg.starts_with("--")) {
            Some(flag @ "--angle") => settings.angle = number(flag, args.next(), -360.0..=360.0)?,
            Some(flag @ "--scale") => settings.scale = number(flag, args.next(), 0.01..=100.0)?,
            Some(flag @ "--radius") => settings.radius = number(flag, args.next(), 0..=100)?,
            Some(_) => return Err(USAGE.into()),
            None => paths.push(arg),
        }
    }
    let [input, output] = &paths[..] else { return Err(USAGE.into()) };

    let picture =
        files::read(input).map_err(|why| format!("cannot read {}: {why}", input.display()))?;
    let device = Device::best()?;
    let result = filter::apply(&device, &picture.to_rgba16(), settings)?;
    let (width, height) = result.dimensions();
    let is_deep = picture.color().bytes_per_pixel() > picture.color().channel_count();
    files::write(output, result, is_deep)
        .map_err(|why| format!("cannot write {}: {why}", output.display()))?;
    println!("wrote {}, {width} x {height} pixels, on {device}", output.display());
    Ok(())
}

fn number<T>(flag: &str, text: Option<PathBuf>, range: RangeInclusive<T>) -> Result<T>
where
    T: FromStr + PartialOrd + std::fmt::Display,
{
    let number = text.and_then(|text| text.to_str()?.parse().ok()).filter(|it| range.contains(it));
    Ok(number.ok_or(format!("{flag} takes a number from {} to {}", range.start(), range.end()))?)
}
